//! Judges the facts about a worktree or a branch, once for every door.
//!
//! `finished` is the judgement, and does no I/O. `work` gathers what history says, which is the same
//! for both, and `worktrees` and `branches` gather the rest.

mod branches;
pub mod conditions;
mod finished;
mod glance;
mod history;
mod rows;
mod stacked;
mod used;
mod work;
mod worktrees;

pub use branches::{branches, is_held};
pub use finished::{DEFAULT_IDLE, is_idle};
pub use glance::{Glance, glance};
pub use history::History;
pub use rows::rows;
pub use worktrees::Subject;

use crate::model::OsText;

/// Why nothing is known of a directory, where no more can be said.
const NO_RECORD: &str = "git has no record of this directory";

/// What a caller asks of the base.
#[derive(Clone, Copy, Default)]
pub struct Against<'a> {
    pub base: Option<&'a OsText>,
    pub fetch: bool,
    /// In a listing of many repositories, one that cannot be fetched spoils only its own rows.
    pub among_many: bool,
}

impl<'a> Against<'a> {
    pub fn new(base: Option<&'a OsText>, fetch: bool) -> Against<'a> {
        Against { base, fetch, among_many: false }
    }
}
