//! Which worktrees will conflict, with their base and with each other. docs/conflicts.md has the meaning.
//!
//! Say that A and B both edit `Cargo.lock`, and C edits `README`. Each one's `work` is the commits of its
//! `lineage` that have not landed, and a `snapshot` of its files. `trial_merge` merges all three into the
//! base. Their `affected_paths` show that only A and B can meet. `hunks` usually proves how that file would
//! merge. Where it cannot, `pairs` has git merge B into the result of A, and A into that of B.
//!
//! `findings` is the entry point. `touching` and `file_edits` say who changes a file, and merge nothing.

mod affected_paths;
mod answer;
mod file_edits;
mod file_merges;
mod findings;
mod hunks;
mod lineage;
mod order;
mod pairs;
mod rewrites;
mod snapshot;
mod stacks;
mod submodules;
mod touching;
mod trial_merge;
mod work;

pub use answer::*;
pub use file_edits::edits_to;
pub use findings::{forecast, mergeability, with_base};
pub use lineage::Lineage;
pub use touching::{from_top, touches};
pub use work::ConflictInput;
