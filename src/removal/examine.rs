//! The fresh look that comes before anything is taken from a worktree.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{File, TryLockError};
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::{NotRemoved, Outcome};
use crate::context::{Context, LEAST_FOR_CHECKS};
use crate::disk::{self, Inventory};
use crate::error::Result;
use crate::model::{Detail, Oid, OsText, ReasonKind, RiskKind};
use crate::presence::{Census, Occasion, Presence};
use crate::risks::{self, Assessment, Circumstances};
use crate::status;
use crate::store::AgentRow;
use crate::trash::{self, Committed};
use crate::verdict::{Against, History, Subject};
use crate::worktree::{self, LocatedWorktree, OpenedWorktree, Survey, Tracked, row};

/// What a plan is made in.
pub struct Setting<'a> {
    pub context: Context,
    pub census: &'a Census,
    pub gone: &'a BTreeSet<PathBuf>,
    /// Those about which git's earlier answers may be reused. There are none except in a dry run.
    pub listed: &'a BTreeMap<PathBuf, OpenedWorktree>,
    /// In a dry run, the verdict of the listing that chose the worktree is as good as a new one.
    pub is_dry_run: bool,
}

impl Setting<'_> {
    fn open(&self, located: &LocatedWorktree) -> Result<Option<OpenedWorktree>> {
        // It still has the listing's time limit.
        let has_time = |opened: &&OpenedWorktree| opened.git.deadline().remaining() >= LEAST_FOR_CHECKS;
        match self.listed.get(&located.dir).filter(has_time) {
            Some(opened) => Ok(Some(opened.clone())),
            None => OpenedWorktree::open(&self.context, located),
        }
    }

    fn tracked(&self, opened: &OpenedWorktree) -> Result<Tracked> {
        if !self.listed.contains_key(&opened.dir) {
            return Tracked::read(&opened.git);
        }
        let status = status::of(&self.context, opened)?;
        Ok(Tracked { status, index: status::index(&self.context, opened)? })
    }

    pub fn files_of(&self, opened: &OpenedWorktree, commit: Oid) -> Result<Vec<Committed>> {
        if !self.listed.contains_key(&opened.dir) {
            return opened.git.files_of(commit);
        }
        status::files_of(&self.context, opened, commit)
    }
}

pub struct Examination {
    pub located: LocatedWorktree,
    pub survey: Survey,
    pub inventory: Inventory,
    /// Of the registration.
    pub fingerprint: Option<u64>,
    pub presence: Presence,
    pub assessment: Assessment,
}

pub fn locate(context: &Context, dir: &Path) -> Outcome<LocatedWorktree> {
    worktree::locate(context, dir).map_err(NotRemoved::unless_absent)
}

/// Keeps off a komrad that has another state folder, and so another trash. Locking the directory itself
/// writes nothing, and holds under each of its names. Where the file system cannot, that is done without.
pub fn lock(context: &Context, dir: &Path) -> Outcome<Option<File>> {
    let (Ok(handle), deadline) = (File::open(dir), context.deadline.renewed()) else { return Ok(None) };
    while let Err(TryLockError::WouldBlock) = handle.try_lock() {
        if deadline.check().is_err() {
            return Err(ReasonKind::Risk(RiskKind::Occupied)
                .with("another program has locked the directory")
                .into());
        }
        std::thread::sleep(Duration::from_millis(10));
    }
    Ok(Some(handle))
}

impl Examination {
    /// The files and the registration are noted before git is asked, so all that git did not see shows as a change.
    pub fn take(
        setting: &Setting,
        located: LocatedWorktree,
        agents: Vec<AgentRow>,
        base: Option<&OsText>,
    ) -> Result<Examination> {
        let context = &setting.context;
        let linked = located.registration().filter(|registration| !registration.is_primary());
        let fingerprint = linked.map(|registration| trash::fingerprint(&registration.git_dir)).transpose()?;
        let (walk, inventory) = disk::walk_and_list(&located.dir, &[], &context.deadline)?;
        let opened = setting.open(&located)?;
        let tracked = opened
            .as_ref()
            .filter(|opened| !opened.bare)
            .map(|opened| setting.tracked(opened))
            .transpose()?;
        let survey = Survey { walk, opened, tracked };
        let presence = setting.census.of(&located, agents);
        let circumstances = Circumstances { occasion: Occasion::Removing, base, gone: setting.gone };
        let assessment = risks::assess(context, &located, &survey, &presence, &circumstances)?;
        Ok(Examination { located, survey, inventory, fingerprint, presence, assessment })
    }

    /// The verdict on what has just been seen.
    pub fn detail(&self, context: &Context, base: Option<&OsText>) -> Result<Detail> {
        let (opened, owner) = (self.survey.opened.as_ref(), row::owner(&self.presence.agents));
        let history = opened
            .map(|opened| History::read(context, opened, owner, Against::new(base, false)))
            .transpose()?;
        let status = self.survey.tracked.as_ref().map(|tracked| tracked.status.clone());
        Subject { located: &self.located, opened, presence: &self.presence }.detail(context, status, history)
    }
}
