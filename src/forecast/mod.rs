//! Which worktrees will conflict, with the base and with each other.
