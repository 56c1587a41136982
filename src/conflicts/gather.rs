//! Reads the facts that a forecast takes, for the callers that do not have them.

use std::collections::HashMap;
use std::path::Path;

use super::{ConflictInput, Forecast, Unjudged, forecast, with_base};
use crate::context::Context;
use crate::error::{Result, contain};
use crate::git::Status;
use crate::model::{Detail, OsText, Uncommitted};
use crate::os::parallel;
use crate::store::AgentRow;
use crate::worktree::base::{Base, Unmeasurable};
use crate::worktree::detail::{self, Position};
use crate::worktree::{OpenedWorktree, discover, row};

/// What a caller wants of the base, and what it knows already.
#[derive(Default)]
pub struct Question<'a> {
    pub base: Option<&'a OsText>,
    pub fetch: bool,
    /// By directory, from a listing or `get-worktree`. Each spares a `git status`.
    pub details: HashMap<&'a Path, &'a Detail>,
}

/// The forecast for the repository around `repo`, or with none, for all that are known.
pub fn of_repository(context: &Context, repo: Option<&Path>, question: &Question) -> Result<Forecast> {
    question.ask(context, repo, None)
}

/// The conflicts of the worktree at `dir` alone.
pub fn of_worktree(context: &Context, dir: &Path, question: &Question) -> Result<Forecast> {
    question.ask(context, Some(dir), Some(dir))
}

/// The paths at which it conflicts with its base, or why that is unknown.
pub fn conflicts_with_base(
    context: &Context,
    opened: &OpenedWorktree,
    question: &Question,
) -> Result<Result<Vec<OsText>, String>> {
    let (status, position) = question.read(context, opened, &context.store.agents()?)?;
    with_base(context, ConflictInput::new(opened, &status, &position))
}

impl<'q> Question<'q> {
    /// For a caller that has just read these `details` against `base`, and has fetched if it meant to.
    pub fn after(
        base: Option<&'q OsText>,
        details: impl IntoIterator<Item = (&'q Path, &'q Detail)>,
    ) -> Question<'q> {
        Question { base, fetch: false, details: details.into_iter().collect() }
    }

    fn ask(&self, context: &Context, repo: Option<&Path>, only: Option<&Path>) -> Result<Forecast> {
        let (found, agents) = (discover::within(context, repo)?.found, context.store.agents()?);
        let (mut worktrees, mut unopened) = (Vec::new(), Vec::new());
        for one in &found {
            let unjudged =
                |reason: &str| Unjudged { dir: OsText::new(&one.located.dir), reason: reason.into() };
            match &one.opened {
                Ok(Some(opened)) => worktrees.extend((!opened.bare).then_some(opened)),
                Ok(None) => unopened.push(unjudged("git has no record of this directory")),
                Err(error) if error.ends_call() => return Err(error.clone()),
                Err(error) => unopened.push(unjudged(&error.message)),
            }
        }
        let facts = parallel::map(&worktrees, |opened| self.read(context, opened, &agents));
        let facts = facts.into_iter().collect::<Result<Vec<_>>>()?;
        let inputs: Vec<_> = (worktrees.iter().zip(&facts))
            .map(|(opened, (status, position))| ConflictInput::new(opened, status, position))
            .collect();
        forecast(context, &inputs, unopened, only)
    }

    pub(super) fn base_for(
        &self,
        context: &Context,
        opened: &OpenedWorktree,
        agents: &[AgentRow],
    ) -> Result<Result<Base, Unmeasurable>> {
        let owner = row::owner(agents.iter().filter(|agent| agent.dir.path() == opened.dir));
        detail::base_of(context, opened, owner, self.base, self.fetch)
    }

    pub(super) fn read(
        &self,
        context: &Context,
        opened: &OpenedWorktree,
        agents: &[AgentRow],
    ) -> Result<(Result<Status>, Position)> {
        let settled = |detail: &&&Detail| detail.standing.as_ref().is_some_and(|it| !it.sequence_in_progress);
        let known = self.details.get(opened.dir.as_path()).filter(settled);
        let status = match known.and_then(|detail| detail.uncommitted.clone()) {
            Some(Uncommitted { modified, untracked }) => {
                Ok(Status { modified, untracked, ..Status::default() })
            }
            None => contain(crate::status::of(context, opened))?,
        };
        let position =
            self.base_for(context, opened, agents).and_then(|base| detail::position(context, opened, base));
        Ok((status, contain(position)?.unwrap_or_else(|error| Err(error.message))))
    }
}
