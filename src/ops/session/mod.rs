pub mod claude_worktrees;
mod get_session_worktrees;
mod list_sessions;
pub mod notes;
mod set_session_override;

pub use get_session_worktrees::GetSessionWorktrees;
pub use list_sessions::{ListSessions, SessionRow};
pub use set_session_override::SetSessionOverride;
