//! The rows of a listing. Each costs at most one `git status`; all else is asked once for a repository, or is
//! in the cache.

use std::collections::HashMap;
use std::path::Path;
use std::sync::LazyLock;

use super::history::{Holders, Owned};
use super::worktrees::status_of;
use super::{Against, History, Subject};
use crate::cache::Measurement;
use crate::context::Context;
use crate::error::{Code, Error, Result, contain};
use crate::model::{Detail, ListingRow, Worktree};
use crate::os::parallel;
use crate::presence::{Census, Presence};
use crate::store::AgentRow;
use crate::worktree::discover::DiscoveredWorktree;
use crate::worktree::row;

/// A row for each of `found`, in that order, with its detail if there is an `against`. Those of
/// `agents` that are elsewhere are passed over.
pub fn rows(
    context: &Context,
    found: &[DiscoveredWorktree],
    agents: &[AgentRow],
    census: &Census,
    against: Option<Against>,
) -> Result<Vec<ListingRow>> {
    let mut agents_in: HashMap<&Path, Vec<AgentRow>> = HashMap::new();
    for agent in agents {
        agents_in.entry(agent.dir.path()).or_default().push(agent.clone());
    }
    let mut attended = Vec::new();
    for one in found {
        let agents = agents_in.remove(one.located.dir.as_path()).unwrap_or_default();
        attended.push((one, census.of(&one.located, agents)));
    }
    let mut details = against.map(|against| details(context, &attended, against)).into_iter().flatten();

    let dirs: Vec<&Path> = found.iter().map(|one| one.located.dir.as_path()).collect();
    let mut rows = Vec::new();
    for ((one, presence), measurement) in attended.iter().zip(context.cache.measurements(&dirs)) {
        let detail = contain(details.next().transpose())?;
        let error = one.opened.as_ref().err().or(detail.as_ref().err()).map(|error| error.message.clone());
        let worktree = Subject { located: &one.located, opened: one.opened(), presence }.row(measurement)?;
        rows.push(ListingRow { worktree: Worktree { error, ..worktree }, detail: detail.ok().flatten() });
    }
    Ok(rows)
}

impl Subject<'_> {
    /// The `Worktree` that both a listing and a single answer carry.
    pub fn row(&self, measurement: Option<Measurement>) -> Result<Worktree> {
        let sessions = &self.presence.sessions;
        Ok(Worktree {
            sessions: sessions.unknown.is_none().then(|| sessions.shown.clone()),
            sessions_error: sessions.unknown.clone(),
            ..row::build(self.located, self.opened, &self.presence.agents, measurement)?
        })
    }
}

fn details(
    context: &Context,
    attended: &[(&DiscoveredWorktree, Presence)],
    against: Against,
) -> Vec<Result<Detail>> {
    let mut by_repository: HashMap<&Path, Vec<Owned>> = HashMap::new();
    for (one, presence) in attended {
        if let Some(opened) = one.opened() {
            by_repository
                .entry(&opened.repository.common_dir)
                .or_default()
                .push((opened, row::owner(&presence.agents)));
        }
    }
    let own_rows_only = |error: Error| match error.code {
        Code::Unavailable if against.among_many => Code::FailedPrecondition.with(error.message),
        _ => error,
    };
    // Whichever thread first needs a repository's answer asks for it, while the others run `git status`.
    let holders: HashMap<&Path, _> = by_repository
        .iter()
        .map(|(dir, all)| {
            (*dir, LazyLock::new(|| Holders::ask(context, all, against).map_err(own_rows_only)))
        })
        .collect();

    parallel::map(attended, |(one, presence)| {
        let opened = one.opened.as_ref().map_err(Clone::clone)?.as_ref();
        let subject = Subject { located: &one.located, opened, presence };
        let Some(opened) = opened else { return subject.detail(context, None, None) };
        let status = status_of(context, opened)?;
        let holders = holders[opened.repository.common_dir.as_path()].as_ref().map_err(Clone::clone)?;
        let owned = (opened, row::owner(&presence.agents));
        let history = History::compare(context, owned, against)?.with(owned, holders);
        subject.detail(context, status, Some(history))
    })
}
