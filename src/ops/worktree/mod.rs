mod check;
pub mod diff;
mod forecast_conflicts;
mod get_worktree;
mod list_branches;
mod list_worktrees;

pub use check::*;
pub use forecast_conflicts::*;
pub use get_worktree::*;
pub use list_branches::*;
pub use list_worktrees::*;
