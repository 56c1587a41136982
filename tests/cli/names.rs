//! The words by which people name a worktree.
