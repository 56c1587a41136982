//! A worktree's *work*: how its files differ from what they would be with only the landed commits.
//!
//! ```text
//! base:    F - A - S        S squashes x
//! branch:  F - x - y        and some files are edited or new
//! ```
//!
//! The work starts at x, so it is y and those files. Neither x nor A is part of it. `start` finds that point,
//! `count` gives the lines since, and `diff` has git show them.

mod count;
mod diff;
mod start;

pub use self::count::{CountInput, count};
pub use self::diff::{Diff, Side};
pub use self::start::Start;

use crate::git::Status;
use crate::model::RepoPath;

/// Another repository or worktree that lies inside this one is no part of its work.
fn untracked_files(status: &Status) -> Vec<RepoPath> {
    status.untracked_work().filter(|path| !path.bytes().ends_with(b"/")).cloned().collect()
}
