//! What a branch's reflog says of which commits are its own work. The commit graph cannot tell a
//! branch that was fast-forwarded into the base from one that was only just cut from it.

use crate::git::Move;
use crate::model::{Oid, OsText};

/// The commit that the branch was cut from, unless that was the same branch on a remote.
/// `moves` are newest first.
pub fn cut_from(moves: &[Move], branch: &OsText) -> Option<Oid> {
    let first = moves.last()?;
    let source = first.cause.strip_prefix("branch: Created from ")?;
    (!source.ends_with(&format!("/{branch}"))).then_some(first.to)
}

/// The commit on which the branch made its latest run of commits.
pub fn built_on(moves: &[Move]) -> Option<Oid> {
    let makes_commit = |entry: &&Move| {
        ["commit", "cherry-pick", "revert", "am:"].iter().any(|word| entry.cause.starts_with(word))
            || entry.cause.contains(": Merge made by ")
    };
    // Renaming a branch is an entry too.
    let mut earlier = moves.iter().filter(|entry| !entry.cause.starts_with("Branch: "));
    let other = earlier.find(|entry| !makes_commit(entry))?;
    let rebased_onto = other.cause.split_once("(finish): ").and_then(|(_, rest)| rest.rsplit_once(" onto "));
    let start = rebased_onto.and_then(|(_, onto)| Oid::from_hex(onto.as_bytes())).unwrap_or(other.to);
    (start != moves[0].to).then_some(start)
}
