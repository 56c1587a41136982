mod empty_trash;
mod get_worktree;
mod list_trash;
mod list_worktrees;
mod remove_unowned_worktrees;
mod restore_worktrees;

use schemars::JsonSchema;
use serde::Serialize;

pub use empty_trash::EmptyTrash;
pub use get_worktree::{GetWorktree, WorktreeAnswer};
pub use list_trash::{ListTrash, TrashItem};
pub use list_worktrees::{ListWorktrees, Listing, ListingRow};
pub use remove_unowned_worktrees::{Removal, RemoveUnownedWorktrees};
pub use restore_worktrees::RestoreWorktrees;

use crate::model::OsText;

#[derive(Serialize, JsonSchema)]
pub struct Refused {
    pub dir: OsText,
    /// One line for each cause.
    pub reason: String,
}
