//! The operations that remove things, and those of the trash.

mod apply_cleanup;
mod empty_trash;
mod list_trash;
mod plan_cleanup;
mod remove;
mod remove_unowned_worktrees;
mod restore_worktrees;
mod undo_removal;

use schemars::JsonSchema;
use serde::Serialize;

pub use apply_cleanup::{ApplyCleanup, CleanupResult};
pub use empty_trash::EmptyTrash;
pub use list_trash::{ListTrash, TrashItem};
pub use plan_cleanup::{CleanupPlan, PlanCleanup};
pub use remove::{Prune, remove};
pub use remove_unowned_worktrees::{Removal, RemoveUnownedWorktrees};
pub use restore_worktrees::RestoreWorktrees;
pub use undo_removal::{UndoRemoval, Undoing};

use crate::cleanup::NotRemoved;
use crate::model::RawText;

#[derive(Serialize, JsonSchema)]
pub struct Refused {
    pub dir: RawText,
    /// One line for each cause.
    pub reason: String,
    /// Whether git or the disk failed.
    pub failed: bool,
}

impl Refused {
    fn new(dir: RawText, why: &NotRemoved) -> Refused {
        Refused { dir, reason: why.reason(), failed: why.failed() }
    }
}
