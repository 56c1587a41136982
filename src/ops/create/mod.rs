mod create_worktree;
mod setup_worktree;

use schemars::JsonSchema;
use serde::Serialize;

pub use create_worktree::CreateWorktree;
pub(super) use create_worktree::{branch_for, holder_of, workflow_and_base};
pub use setup_worktree::SetupWorktree;

use crate::model::DiskPath;

#[derive(Serialize, JsonSchema)]
pub struct ReadyWorktree {
    /// The top directory of the worktree.
    pub dir: DiskPath,
    /// Whether this call made it.
    pub created: bool,
    /// Sentences for a person: where it starts, what was copied, and the command that installs what was not.
    pub notes: Vec<String>,
}
