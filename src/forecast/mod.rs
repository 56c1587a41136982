//! Which worktrees will conflict, with their base and with each other. docs/conflicts.md has the meaning.
//!
//! A worktree's `work` is the commits of its `lineage` that have not landed, and a `snapshot` of its files.
//! A `rehearsal` merges each into the base, and then, in `pairs`, one into the result of another: only where
//! their `reach` overlaps, and knowing the `stacks`. Every result is kept by hash.
//!
//! `touching` and `neighbours` answer the cheaper question of who changes a file, and merge nothing.

mod answer;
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
mod whole;
mod work;

pub use answer::*;
pub use neighbours::{Neighbour, untold_neighbours};
pub use touching::touches;
pub use whole::{conflicts_with_base, of_worktrees};
pub use work::Question;
