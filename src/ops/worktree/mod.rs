mod empty_trash;
mod forecast_conflicts;
mod get_worktree;
mod list_branches;
mod list_trash;
mod list_worktrees;
mod remove_unowned_worktrees;
mod restore_worktrees;

use schemars::JsonSchema;
use serde::Serialize;

pub use empty_trash::EmptyTrash;
pub use forecast_conflicts::*;
pub use get_worktree::*;
pub use list_branches::*;
pub use list_trash::{ListTrash, TrashItem};
pub use list_worktrees::*;
pub use remove_unowned_worktrees::{Removal, RemoveUnownedWorktrees};
pub use restore_worktrees::RestoreWorktrees;

use crate::model::OsText;

#[derive(Serialize, JsonSchema)]
pub struct Refused {
    pub dir: OsText,
    /// One line for each cause.
    pub reason: String,
}
