//! Which worktrees will conflict.
