//! The facts about one worktree. A new fact is a field here, and a method that fills it.

use std::path::Path;
use std::sync::{Arc, Mutex, OnceLock};

use super::fetching::WorkAndBase;
use super::{Reporter, StatusSource, work};
use crate::context::Context;
use crate::disk::Folder;
use crate::error::{Code, Result};
use crate::git::{Git, Status};
use crate::model::{Borrow, Detail, DiffStat, Oid, PullRequest, RefName, Worktree};
use crate::os::parallel;
use crate::presence::{self, Occasion, Presence, agents};
use crate::status;
use crate::store::AgentRow;
use crate::worktree::base::{Base, Unmeasurable};
use crate::worktree::detail::{self, Position};
use crate::worktree::discover::DiscoveredWorktree;
use crate::worktree::sequence::Sequence;
use crate::worktree::{LocatedWorktree, OpenedWorktree, row};

/// A fact, or the failure to read it. Either stands for the rest of the call.
pub(super) type Fact<T> = OnceLock<Result<T>>;

pub(super) fn once<T>(fact: &Fact<T>, read: impl FnOnce() -> Result<T>) -> Result<&T> {
    fact.get_or_init(read).as_ref().map_err(Clone::clone)
}

pub struct WorktreeReport {
    pub located: LocatedWorktree,
    pub(super) reporter: Arc<Reporter>,
    /// Whether a listing found it, and has opened it.
    is_listed: bool,
    opened: Fact<Option<OpenedWorktree>>,
    status: Fact<Option<Status>>,
    /// What reading the status saw, until a walk takes it.
    pub(super) folders_seen: Mutex<Vec<Folder>>,
    sequence: Fact<Option<Sequence>>,
    base: Fact<Result<Base, Unmeasurable>>,
    position: Fact<Position>,
    presence: Fact<Presence>,
    pub(super) holders: Fact<Holders>,
    pub(super) diff_stat: Fact<DiffStat>,
    pub(super) detail: Fact<Detail>,
}

/// What other refs hold of its commits.
pub(super) struct Holders {
    /// Whether its branch alone holds some of them.
    pub is_sole_holder: bool,
    pub unpushed: Option<i32>,
}

impl WorktreeReport {
    pub fn new(reporter: &Arc<Reporter>, located: LocatedWorktree) -> WorktreeReport {
        let (opened, status, sequence, base, position, presence, holders, diff_stat, detail) =
            Default::default();
        let (reporter, is_listed) = (reporter.clone(), false);
        WorktreeReport {
            located,
            reporter,
            is_listed,
            opened,
            status,
            folders_seen: Mutex::default(),
            sequence,
            base,
            position,
            presence,
            holders,
            diff_stat,
            detail,
        }
    }

    pub(super) fn discovered(reporter: &Arc<Reporter>, found: DiscoveredWorktree) -> WorktreeReport {
        WorktreeReport {
            is_listed: true,
            opened: found.opened.into(),
            ..WorktreeReport::new(reporter, found.located)
        }
    }

    pub fn context(&self) -> &Context {
        &self.reporter.context
    }

    pub fn dir(&self) -> &Path {
        &self.located.dir
    }

    /// `None` where it has no registration of its own.
    pub fn opened(&self) -> Result<Option<&OpenedWorktree>> {
        once(&self.opened, || self.reporter.open(&self.located)).map(Option::as_ref)
    }

    /// `None` too where it stands for a bare repository, and so has no files to compare.
    pub fn checkout(&self) -> Result<Option<&OpenedWorktree>> {
        Ok(self.opened()?.filter(|opened| !opened.bare))
    }

    /// Archived ones too.
    pub fn agents(&self) -> Result<&[AgentRow]> {
        self.reporter.agents_in(self.dir())
    }

    /// The agent that it was made for.
    pub fn owner(&self) -> Result<Option<&AgentRow>> {
        self.agents().map(row::owner)
    }

    /// Whether one of its agents runs a command.
    pub fn has_agent_at_work(&self) -> Result<bool> {
        Ok(self.agents()?.iter().any(|agent| agents::is_at_work(self.context(), agent)))
    }

    /// `None` where there is no `checkout`.
    pub fn status(&self) -> Result<Option<&Status>> {
        let context = self.context();
        let and_folders = |opened| {
            let (status, folders) = status::with_folders(context, opened)?;
            *parallel::lock(&self.folders_seen) = folders;
            Ok(status)
        };
        let read = || match self.reporter.options.status {
            StatusSource::Reused if self.is_likely_to_be_listed() => {
                self.checkout()?.map(and_folders).transpose()
            }
            StatusSource::Reused => {
                self.checkout()?.map(|opened| status::of(context, opened, self.is_listed)).transpose()
            }
            StatusSource::Fresh => self.checkout()?.map(|opened| opened.git.status()).transpose(),
            StatusSource::FreshWithoutIgnored => {
                let Some(registration) = self.located.registration() else { return Ok(None) };
                let git = Git::in_checkout(self.dir(), &context.deadline);
                let (status, opened) = parallel::both(
                    || status::without_ignored(&git, &registration.git_dir),
                    || self.checkout(),
                );
                opened?.map(|_| status).transpose()
            }
        };
        once(&self.status, read).map(Option::as_ref)
    }

    /// A plan lists the files of each worktree that it would remove.
    fn is_likely_to_be_listed(&self) -> bool {
        self.reporter.options.occasion == Occasion::Removing && self.has_landed().is_ok_and(|landed| landed)
    }

    pub(super) fn has_landed(&self) -> Result<bool> {
        let comparison = self.position()?.as_ref().map(|(_, comparison)| comparison);
        Ok(comparison.is_ok_and(|comparison| comparison.landed().is_ok_and(|landed| landed.landed)))
    }

    /// The merge, rebase or the like that is part-way.
    pub fn sequence(&self) -> Result<Option<Sequence>> {
        let read = || match self.checkout()?.zip(self.status()?) {
            Some((opened, status)) => {
                Sequence::in_progress(&opened.git, &opened.registration.git_dir, status.conflicted)
            }
            None => Ok(None),
        };
        once(&self.sequence, read).copied()
    }

    pub(super) fn base(&self) -> Result<&Result<Base, Unmeasurable>> {
        once(&self.base, || {
            let Some(opened) = self.opened()? else { return Ok(Err(crate::verdict::NO_RECORD.into())) };
            let options = &self.reporter.options;
            match detail::base_of(self.context(), opened, self.owner()?, options.base.as_ref(), options.fetch)
            {
                Err(error) if error.code == Code::Unavailable && options.is_among_many => {
                    Err(Code::FailedPrecondition.with(error.message))
                }
                Err(error) if self.is_listed => Err(detail::unless_its_own(
                    self.context(),
                    &opened.repository,
                    options.base.as_ref(),
                    error,
                )),
                base => base,
            }
        })
    }

    /// HEAD against the base, or why that cannot be measured.
    pub fn position(&self) -> Result<&Position> {
        once(&self.position, || match (self.opened()?, self.base()?.clone()) {
            (Some(opened), base) => detail::position(self.context(), opened, base),
            (None, _) => Ok(Err(crate::verdict::NO_RECORD.into())),
        })
    }

    /// As of the last fetch.
    pub fn pull_request(&self) -> Result<Option<PullRequest>> {
        let (Some(opened), Some((branch, head, base)), Ok((_, comparison))) =
            (self.opened()?, self.work_and_base(), self.position()?)
        else {
            return Ok(None);
        };
        let found = work::pull_request(self.context(), &opened.repository, branch, head, base, comparison)?;
        Ok(found.map(|found| found.shown))
    }

    /// Whether its commits are meant for its base.
    pub fn is_to_land(&self) -> Result<bool> {
        match self.opened()?.zip(self.base()?.as_ref().ok()) {
            Some((opened, base)) => detail::is_to_land(self.context(), opened, base),
            None => Ok(true),
        }
    }

    pub fn head_and_base(&self) -> Option<(Oid, Oid)> {
        self.work_and_base().map(|(_, head, base)| (head, base.commit))
    }

    pub(super) fn work_and_base(&self) -> Option<WorkAndBase<'_>> {
        let (base, head) = (self.base().ok()?.as_ref().ok()?, &self.opened().ok()??.head);
        Some((head.branch.as_ref(), head.commit?, base))
    }

    /// The branch that `keepsBranch` is about: the agent's, whatever HEAD names now.
    pub(super) fn own_branch(&self) -> Option<&RefName> {
        let checked_out = self.opened().ok()??.head.branch.as_ref();
        self.owner()
            .ok()?
            .map_or(checked_out, |agent| Some(&agent.branch))
            .filter(|branch| !branch.is_empty())
    }

    pub fn presence(&self) -> Result<&Presence> {
        once(&self.presence, || Ok(self.reporter.machine().of(&self.located, self.agents()?.to_vec())))
    }

    /// `None` where git cannot say which of its folders are ignored.
    pub fn borrows(&self) -> Result<Option<Vec<Borrow>>> {
        let Some(status) = self.status()? else { return Ok(None) };
        Ok(Some(presence::borrows(
            self.context(),
            &self.located,
            status.ignored()?.iter().chain(&status.untracked),
        )))
    }

    /// The `Worktree` that both a listing and a single answer carry, less its size.
    pub fn row(&self) -> Result<Worktree> {
        let presence = self.presence()?;
        Ok(Worktree {
            sessions: presence.sessions.unknown.is_none().then(|| presence.sessions.shown.clone()),
            sessions_error: presence.sessions.unknown.clone(),
            ..row::build(&self.located, self.opened().unwrap_or_default(), &presence.agents)?
        })
    }
}
