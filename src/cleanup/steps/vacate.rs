//! Removes a worktree that somebody is done with, once its agents have been stopped and its processes ended.
//!
//! No undo starts those again. So all else that could refuse the removal is asked first.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{DropRegistration, Gone, PlanStep, RemoveWorktree, report_on};
use crate::cleanup::{Estimate, NotRemoved, Outcome, Preview, RemoveOptions, Removed, Remover, TakenAgents};
use crate::context::Context;
use crate::error::Result;
use crate::model::text::shell_word;
use crate::model::{AcceptedRisks, AgentState, ReasonKind, RiskKind};
use crate::os::{liveness, platform};
use crate::presence::pane_process::{self, PaneProcess};
use crate::presence::{Visitor, agents};
use crate::report::{ReportOptions, Reporter};
use crate::risks;
use crate::sessions::Catalog;
use crate::store::AgentRow;
use crate::worktree::Registration;

/// Archives these agents, and ends the directory's background sessions. That is the launcher's job, so a caller
/// lends it.
pub type StopAgents = fn(&Context, &Path, &[AgentRow]) -> Result<()>;

pub struct VacateWorktree {
    pub dir: PathBuf,
    /// For a directory that is gone: git's record of it, if there still is one.
    pub registration: Option<Registration>,
    /// End the processes that use it. Otherwise they refuse it.
    pub kill: bool,
    pub stop: StopAgents,
}

/// Who has to leave first.
#[derive(Default)]
struct Occupants {
    agents: Vec<AgentRow>,
    sessions: Vec<String>,
    /// Not those of the agents or the sessions, nor the caller's shell.
    processes: Vec<(i32, String)>,
}

impl Occupants {
    fn names(&self) -> Vec<String> {
        let agents = self.agents.iter().map(|agent| format!("agent {}", agent.name));
        agents
            .chain(self.sessions.clone())
            .chain(self.processes.iter().map(|(_, name)| name.clone()))
            .collect()
    }
}

impl PlanStep for VacateWorktree {
    fn preview(&self, preview: &Preview) -> Outcome<Estimate> {
        let ended = self.occupants(preview.leaving, preview.gone)?.names();
        let mut estimate = match self.removal(!ended.is_empty()) {
            Some(removal) => removal.preview(preview)?,
            None => Estimate { removed: self.nothing(), ..Estimate::default() },
        };
        estimate.removed.ended = ended;
        Ok(estimate)
    }

    fn apply(&self, remover: &Remover) -> Outcome {
        let (context, gone) = (&remover.context(), &Gone::new());
        let leaving = &Reporter::for_one(context, ReportOptions::for_leaving(), &self.dir);
        let occupants = self.occupants(leaving, gone)?;
        let ended = occupants.names();
        if let Some(removal) = self.removal(true).filter(|_| !ended.is_empty()) {
            removal.preview(&Preview { reporter: leaving, leaving, gone })?;
        }
        (self.stop)(&remover.context(), &self.dir, &occupants.agents)?;
        liveness::end_all(&Vec::from_iter(occupants.processes.iter().map(|(pid, _)| *pid)));
        let removed = self.removal(false).map_or(Ok(self.nothing()), |removal| removal.apply(remover))?;
        Ok(Removed { ended, ..removed })
    }
}

impl VacateWorktree {
    /// `None` where neither the directory nor a record of it is left. `is_occupied` lets the occupants pass.
    fn removal(&self, is_occupied: bool) -> Option<Box<dyn PlanStep>> {
        let dir = self.dir.clone();
        if !dir.exists() {
            let registration = self.registration.clone()?;
            return Some(Box::new(DropRegistration {
                registration,
                dir,
                branch: None,
                finished: None,
                takes_agents: true,
            }));
        }
        let allow = Vec::from_iter(is_occupied.then_some(RiskKind::InUse));
        let options = RemoveOptions {
            accepted: AcceptedRisks { allow, force: true, own_shell: true },
            other_agents: if is_occupied { TakenAgents::All } else { TakenAgents::NotAtWork },
            lean: true,
            ..RemoveOptions::default()
        };
        Some(Box::new(RemoveWorktree { dir, options, listed: None }))
    }

    fn nothing(&self) -> Removed {
        Removed { dir: self.dir.clone(), is_gone: true, is_nothing: true, ..Removed::default() }
    }

    /// Refuses where one of them cannot be made to leave.
    fn occupants(&self, reporter: &Arc<Reporter>, gone: &Gone) -> Outcome<Occupants> {
        let context = &reporter.context;
        let mut agents = agents::in_dir(context, &self.dir)?;
        agents.retain(|agent| agents::is_at_work(context, agent));
        let (above_us, mut leaders) =
            (Vec::from_iter(liveness::lineage(std::process::id().cast_signed())), Vec::new());
        for agent in &agents {
            let refusal =
                |cause| Err(ReasonKind::Agent.with(format!("the agent '{}' {cause}", agent.name)).into());
            match pane_process::of(context, agent) {
                _ if agent.state == AgentState::SettingUp => {
                    return refusal("is being set up; wait for that to end");
                }
                PaneProcess::Running(pid) if above_us.contains(&pid) => {
                    return refusal("has this very pane; drop it from another terminal");
                }
                PaneProcess::Running(pid) => leaders.push(pid),
                PaneProcess::Ended | PaneProcess::Unknown => {}
            }
        }
        if !self.dir.exists() {
            return Ok(Occupants { agents, ..Occupants::default() });
        }
        let report = report_on(reporter, &self.dir)?;
        if report.located.is_primary() {
            return Ok(Occupants::default());
        }
        let presence = report.presence()?;
        NotRemoved::over(risks::of_unseen_use(presence, report.opened()?, gone)?.iter().collect(), false)?;
        let (catalog, mut sessions) = (Catalog::running(context), Vec::new());
        for session in catalog.in_background(&report.located) {
            sessions.push(format!("{} session {}", session.provider.name, session.id));
            leaders.extend(
                session.activity().and_then(|activity| activity.pid).filter(|pid| !above_us.contains(pid)),
            );
        }
        let ends_with_them = |visitor: &&Visitor| {
            liveness::lineage(visitor.pid).any(|above| leaders.contains(&above))
                || agents
                    .iter()
                    .any(|agent| platform::was_given(visitor.pid, &format!("KOMRAD_AGENT={}", agent.id)))
        };
        let others =
            presence.processes.as_ref().map_err(Clone::clone)?.iter().filter(|it| !ends_with_them(it));
        let mut processes =
            Vec::from_iter(others.map(|it| (it.pid, format!("{} (pid {})", it.name, it.pid))));
        processes.sort();
        processes.dedup();
        let in_use = |message: String| Err(ReasonKind::Risk(RiskKind::InUse).with(message).into());
        if let Some((_, name)) = processes.iter().find(|(pid, _)| above_us.contains(pid)) {
            let remedy = format!("komrad remove --force --allow in-use {}", shell_word(&self.dir));
            return in_use(format!(
                "{name} uses it, and this command runs inside that; leave that first, or run `{remedy}`"
            ));
        }
        if !processes.is_empty() && !self.kill {
            let names = Vec::from_iter(processes.iter().map(|(_, name)| name.as_str())).join(", ");
            return in_use(format!("it is in use by {names}; --kill ends that first"));
        }
        Ok(Occupants { agents, sessions, processes })
    }
}
