//! Reads an agent's state from the records of the session that its command runs.

use std::collections::HashSet;

use super::prompt::provider_of;
use crate::context::Context;
use crate::model::AgentState;
use crate::os::liveness;
use crate::providers::Activity;
use crate::sessions::Catalog;
use crate::store::AgentRow;
use crate::worktree::LocatedWorktree;

/// What tmux says of an agent.
pub struct Sighting<'a> {
    pub row: &'a AgentRow,
    /// Of its pane's first process, while that runs.
    pub pid: Option<i32>,
    pub state: AgentState,
    pub error: String,
}

/// The screen decides where no session is the agent's. It also shows questions that no record holds.
pub fn state_of(context: &Context, catalog: &Catalog, agent: &Sighting, all: &[AgentRow]) -> AgentState {
    match in_pane(catalog, agent).or_else(|| in_worktree(context, catalog, agent, all)) {
        Some(activity) if activity.is_exact => activity.state,
        Some(activity) if activity.state != AgentState::Uncertain => match (activity.state, agent.state) {
            (_, AgentState::Waiting) => AgentState::Waiting,
            (AgentState::Waiting, AgentState::Thinking) if activity.waiting_is_a_guess => {
                AgentState::Thinking
            }
            (recorded, _) => recorded,
        },
        _ => agent.state,
    }
}

/// The session nearest below the pane. One further down was started by that one.
fn in_pane<'a>(catalog: &'a Catalog, agent: &Sighting) -> Option<&'a Activity> {
    let depth = |activity: &Activity| liveness::lineage(activity.pid?).position(|pid| Some(pid) == agent.pid);
    agent.pid?;
    let activities = catalog.sessions.iter().filter_map(|session| session.activity());
    let below = activities.filter_map(|activity| Some((depth(activity)?, activity)));
    below
        .min_by_key(|(depth, activity)| (*depth, activity.state == AgentState::Idle))
        .map(|(_, activity)| activity)
}

/// A daemon runs its sessions outside every pane, so only the directory ties one to an agent.
fn in_worktree<'a>(
    context: &Context,
    catalog: &'a Catalog,
    agent: &Sighting,
    all: &[AgentRow],
) -> Option<&'a Activity> {
    let shares =
        |other: &AgentRow| other.id != agent.row.id && other.dir == agent.row.dir && other.pane.is_some();
    if catalog.sessions.is_empty() || all.iter().any(shares) {
        return None;
    }
    let workflow = context.config.workflow(&agent.row.workflow).unwrap_or_default();
    let started = workflow.command().and_then(provider_of);
    let located = LocatedWorktree::read(agent.row.dir.path()).ok()?;
    let is_its_own = |name: &str, activity: &Activity| match started {
        Some(provider) => provider.name == name && (activity.pid.is_none() || activity.attach.is_some()),
        // A script can start any of them.
        None => agent.pid.is_some() && agent.state == AgentState::Uncertain,
    };
    let activities: Vec<&Activity> = catalog
        .live_in(&located)
        .filter_map(|session| {
            session.activity().filter(|activity| is_its_own(session.provider.name, activity))
        })
        .filter(|activity| !activity.may_be_cleared)
        // With the pane gone, only a turn that goes on is news.
        .filter(|activity| agent.pid.is_some() || activity.state != AgentState::Idle)
        .collect();
    let states: HashSet<AgentState> = activities.iter().map(|activity| activity.state).collect();
    activities.first().copied().filter(|_| states.len() == 1)
}
