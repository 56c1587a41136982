//! Arguments that several commands share.

use std::path::Path;

use clap::{Args, ValueHint};

use crate::context::Context;
use crate::error::Result;
use crate::model::OsText;
use crate::ops::Operation;
use crate::ops::worktree::{GetWorktree, WorktreeAnswer};
use crate::worktree::{self, Repository};

#[derive(Default, Args)]
pub struct Against {
    /// Measure against this branch or revision
    #[arg(long)]
    pub base: Option<OsText>,
    /// Fetch the base from origin first
    #[arg(long)]
    pub fetch: bool,
}

#[derive(Args)]
pub struct OneWorktree {
    /// The worktree, or any folder in it [default: the current one]
    #[arg(value_hint = ValueHint::DirPath)]
    pub dir: Option<OsText>,
    #[command(flatten)]
    pub against: Against,
}

impl OneWorktree {
    pub fn read(self, context: &Context) -> Result<WorktreeAnswer> {
        let given = worktree::canonical(self.dir.as_ref().map_or(Path::new("."), OsText::path))?;
        // An orphan with no `.git` can lie inside another worktree, and is itself what was meant.
        let dir = match worktree::worktree_around(&given) {
            Some(around) if around != given && worktree::locate(context, &given).is_err() => around,
            _ => &given,
        };
        GetWorktree { dir: OsText::new(dir), fetch: self.against.fetch, base: self.against.base }
            .call(context)
    }
}

/// The `repo` of a listing that is to cover the current repository, if there is one.
pub fn current_repository(context: &Context) -> Option<OsText> {
    Repository::around(context, Path::new(".")).is_ok().then(|| OsText::new("."))
}
