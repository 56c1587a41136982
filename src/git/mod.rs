//! Git, the only engine. `run` starts it; each other file has the typed methods for a few related
//! commands, and the parsers of their output. Output stays bytes.

mod blobs;
mod checkout;
mod diff;
mod history;
mod index;
pub mod index_file;
mod merge;
mod objects;
mod packs;
mod reach;
mod ref_writes;
mod reflog;
mod refs;
mod remote;
mod run;
mod scratch;
mod status;
pub mod tree_merge;
mod unreferenced;
mod worktree;
mod worktree_diff;

use std::fmt::Display;

use bstr::ByteSlice;

pub use blobs::Texts;
pub use diff::{Blob, FileChange, MOST_RENAMES_GUESSED, Renames};
pub use history::Logged;
pub use index::{Index, Unwatched};
pub use merge::Triple;
pub use packs::{CommitSummary, Range};
pub use ref_writes::SPECIAL_REFS;
pub use reflog::ReflogEntry;
pub use refs::{BranchMove, Refs, Settings, Stash};
pub use remote::{PullRequestHead, pull_request_number};
pub use run::{Git, INHERITED};
pub use status::{Status, Tracked};
pub use worktree::{Head, WorktreeRecord};
pub use worktree_diff::{DiffSources, IndexCopy, LineCounts};

use crate::model::Oid;

/// The NUL-terminated records of `-z` output.
fn records(output: &[u8]) -> impl Iterator<Item = &[u8]> {
    output.split_inclusive(|byte| *byte == 0).map(|record| record.strip_suffix(b"\0").unwrap_or(record))
}

/// A one-line answer without its newline.
fn line(output: &[u8]) -> &[u8] {
    output.strip_suffix(b"\n").unwrap_or(output)
}

fn oids(output: &[u8]) -> Option<Vec<Oid>> {
    output.lines().map(Oid::from_hex).collect()
}

fn lines_of(items: impl IntoIterator<Item = impl Display>) -> String {
    items.into_iter().map(|item| format!("{item}\n")).collect()
}

fn count(output: &[u8]) -> Option<usize> {
    line(output).to_str().ok()?.parse().ok()
}
