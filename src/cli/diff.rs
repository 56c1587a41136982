//! `komrad diff`.

use std::ffi::OsString;
use std::time::Duration;

use clap::{Args, ValueHint};

use super::arguments::Against;
use super::example;
use super::output::Exit;
use crate::context::Context;
use crate::error::Result;
use crate::model::RawText;
use crate::ops::worktree::diff::DiffRequest;
use crate::os::{Deadline, signals};

/// Show the work that has not landed, or how two worktrees differ
///
/// Uncommitted and untracked files are part of the work. What has landed is not, nor is what the base has
/// gained meanwhile. `git diff` draws it, with your settings and your pager.
#[derive(Args)]
#[command(after_help = example("komrad diff fix-login\n  komrad diff first-try second-try -- --stat src"))]
pub struct DiffArgs {
    /// A worktree, or a local branch [default: the current worktree]
    #[arg(value_hint = ValueHint::DirPath)]
    name: Option<RawText>,
    /// Show what turns the first one's files into this one's
    #[arg(value_hint = ValueHint::DirPath, conflicts_with_all = ["base", "fetch"])]
    other: Option<RawText>,
    #[command(flatten)]
    against: Against,
    /// Options and paths for `git diff`
    #[arg(last = true, value_name = "GIT OPTIONS")]
    for_git: Vec<OsString>,
}

impl DiffArgs {
    pub fn run(self, timeout: Duration) -> Result<Exit> {
        let DiffArgs { name, other, against: Against { base, fetch }, for_git } = self;
        signals::take_children_along();
        let request =
            DiffRequest { name: name.unwrap_or_else(|| RawText::new(".")), other, base, fetch, for_git };
        let diff = request.prepare(&Context::open(Deadline::after(timeout))?)?;
        signals::hand_over_keys();
        diff.show().map(Exit::success_if)
    }
}
