//! Which worktrees will conflict, with their base and with each other. docs/conflicts.md has the meaning.
//!
//! A worktree's `work` is the commits of its `lineage` that have not landed, and a `snapshot` of its files.
//! A `trial_merge` merges each into the base, and then, in `pairs`, one into the result of another: only where
//! their `affected_paths` overlap, and knowing the `stacks`. Every result is kept by hash, and `findings` gathers them.
//!
//! `alone` answers for one worktree. `touching` and `file_edits` say who changes a file, and merge nothing.

mod affected_paths;
mod alone;
mod answer;
mod file_edits;
mod findings;
mod lineage;
mod order;
mod pairs;
mod snapshot;
mod stacks;
mod submodules;
mod touching;
mod trial_merge;
mod work;

pub use alone::conflicts_with_base;
pub use answer::*;
pub use file_edits::edits_to;
pub use findings::of_repository;
pub use touching::keep_touching;
pub use work::Question;
