//! Whether a worktree is finished, and why it stays.
