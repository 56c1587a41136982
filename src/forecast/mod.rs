//! Which worktrees will conflict, with their base and with each other. docs/conflicts.md has the meaning.
//!
//! A worktree's `work` is the commits of its `lineage` that have not landed, and a `snapshot` of its files.
//! A `rehearsal` merges each into the base, and then, in `pairs`, one into the result of another: only where
//! their `reach` overlaps, and knowing the `stacks`. Every result is kept by hash, and `findings` gathers them.
//!
//! `alone` answers for one worktree. `touching` and `neighbours` say who changes a file, and merge nothing.

mod alone;
mod answer;
mod findings;
mod lineage;
mod neighbours;
mod order;
mod pairs;
mod reach;
mod rehearsal;
mod snapshot;
mod stacks;
mod submodules;
mod touching;
mod work;

pub use alone::conflicts_with_base;
pub use answer::*;
pub use findings::of_repository;
pub use neighbours::neighbours;
pub use touching::keep_touching;
pub use work::Question;
