//! Every way to remove something: it is planned, and then either shown or applied.
//!
//! A `Remover` stands for one command. A dry run and the real thing make the same calls, and only the
//! `Remover` knows which it is.

mod branch;
mod examine;
mod outcome;
mod output;
mod plan;
mod registration;
mod terms;
mod worktrees;

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use self::examine::Setting;
pub use self::outcome::{NotRemoved, Outcome, Removed};
pub use self::terms::{Finished, Terms};
use crate::context::Context;
use crate::disk::Ledger;
use crate::error::Result;
use crate::presence::{Census, Occasion};
use crate::trash::{self, Trash};
use crate::worktree::OpenedWorktree;

pub struct Remover {
    context: Context,
    /// What `undo` knows this command by. `None` for komrad's own housekeeping, which no undo goes back to.
    id: Option<String>,
    /// In a dry run, the one look at the machine. A real removal takes its own.
    dry_run: Option<Census>,
    /// Whether the time limit is for all of it, and not for each thing that it looks at.
    is_read: bool,
    /// In a dry run, the worktrees as its listing opened them.
    listed: BTreeMap<PathBuf, OpenedWorktree>,
    /// Taken when first needed, and held to the end.
    trash: Option<Trash>,
    /// The directories that have gone, or would have.
    gone: BTreeSet<PathBuf>,
    /// What a dry run would have deleted so far.
    ledger: Ledger,
}

impl Remover {
    pub fn new(context: &Context, dry_run: bool) -> Result<Remover> {
        let dry_run = dry_run.then(|| Census::take(context, Occasion::Removing));
        Ok(Remover { id: Some(trash::new_id()?), dry_run, ..Remover::for_housekeeping(context) })
    }

    /// A dry run that keeps to the time limit of a read.
    pub fn for_a_read(context: &Context) -> Result<Remover> {
        Ok(Remover { context: context.clone(), is_read: true, ..Remover::new(context, true)? })
    }

    pub fn for_housekeeping(context: &Context) -> Remover {
        Remover {
            context: context.for_a_change(),
            id: None,
            dry_run: None,
            is_read: false,
            listed: BTreeMap::new(),
            trash: None,
            gone: BTreeSet::new(),
            ledger: Ledger::default(),
        }
    }

    /// A dry run can go by what git told its listing. A removal asks git anew.
    pub fn go_by<'a>(&mut self, listed: impl Iterator<Item = &'a OpenedWorktree>) {
        if self.is_dry_run() {
            self.listed.extend(listed.map(|opened| (opened.dir.clone(), opened.clone())));
        }
    }

    pub fn id(&self) -> Option<&str> {
        self.id.as_deref()
    }

    pub fn is_dry_run(&self) -> bool {
        self.dry_run.is_some()
    }

    pub fn gone(&self) -> &BTreeSet<PathBuf> {
        &self.gone
    }

    fn setting<'a>(&'a self, census: &'a Census) -> Setting<'a> {
        let context = if self.is_read { self.context.clone() } else { self.context.renewed() };
        Setting { context, census, gone: &self.gone, listed: &self.listed, is_dry_run: self.is_dry_run() }
    }

    /// The trash is always locked first, so that two commands never each hold what the other waits for. On a
    /// full disk that can fail, and is tried again once there is room.
    fn lock(&mut self, dir: &std::path::Path) -> Outcome<Option<std::fs::File>> {
        let _ = crate::error::contain(self.hold_trash())?;
        examine::lock(&self.context, dir)
    }

    /// Keeps other removals, restores and new agents off from here on. Returns the id too.
    pub fn hold_trash(&mut self) -> Result<(&Trash, Option<&str>)> {
        let trash = match self.trash.take() {
            Some(trash) => trash,
            None => Trash::lock(&self.context)?,
        };
        Ok((self.trash.insert(trash), self.id.as_deref()))
    }
}
