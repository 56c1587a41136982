//! Arguments that several commands share.

use std::path::Path;

use clap::{Args, ValueHint};

use crate::context::Context;
use crate::error::Result;
use crate::model::{DiskPath, RawText, RefName};
use crate::ops::worktree::GetWorktree;
use crate::worktree::Repository;
use crate::worktree::names::Names;

#[derive(Default, Args)]
pub struct Against {
    /// Measure against this branch or revision
    #[arg(long)]
    pub base: Option<RefName>,
    /// Fetch the base and the pull requests first
    #[arg(long)]
    pub fetch: bool,
}

#[derive(Args)]
pub struct OneWorktree {
    /// The worktree: any folder in it, or a name that `list` prints [default: the current one]
    #[arg(value_hint = ValueHint::DirPath)]
    pub dir: Option<RawText>,
    #[command(flatten)]
    pub against: Against,
}

impl OneWorktree {
    pub fn request(self, context: &Context, conflicts: bool) -> Result<GetWorktree> {
        let dir = Names::new(context).within(&self.dir.unwrap_or_else(|| RawText::new(".")))?;
        Ok(GetWorktree {
            dir: DiskPath::new(dir),
            fetch: self.against.fetch,
            base: self.against.base,
            conflicts,
        })
    }
}

/// The `repo` of a listing that is to cover the current repository, if there is one.
pub fn current_repository(context: &Context) -> Option<DiskPath> {
    Repository::around(context, Path::new(".")).is_ok().then(|| DiskPath::new("."))
}
