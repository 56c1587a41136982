//! Judges the facts about a worktree, once for every door.

mod finished;

pub use finished::{is_finished, unfinished};
