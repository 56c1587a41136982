mod get_session_worktrees;
mod list_sessions;
mod set_session_override;

pub use get_session_worktrees::GetSessionWorktrees;
pub use list_sessions::{ListSessions, SessionRow};
pub use set_session_override::SetSessionOverride;
