//! What a branch's reflog says of which commits are its own work. The commit graph cannot tell a
//! branch that was fast-forwarded into the base from one that was only just cut from it.

use crate::git::Move;
use crate::model::{Oid, RefName};

/// The commit that the branch was cut from, unless that was the same branch on a remote.
/// `moves` are newest first.
pub fn cut_from(moves: &[Move], branch: &RefName) -> Option<Oid> {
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

#[cfg(test)]
mod tests {
    use super::*;

    fn id(digit: u8) -> Oid {
        Oid::from_hex(&[b'0' + digit; 40]).unwrap()
    }

    /// The causes come oldest first, and the Nth moves the branch to the commit `id(N)`.
    fn moves(causes: &[&str]) -> Vec<Move> {
        let numbered = causes.iter().enumerate().rev();
        numbered.map(|(number, cause)| Move { to: id(number as u8), cause: cause.to_string() }).collect()
    }

    #[test]
    fn a_branch_that_continues_its_remote_twin_was_not_cut_from_it() {
        let source = |cause| cut_from(&moves(&[cause, "commit: x"]), &RefName::new("fix"));
        assert_eq!(source("branch: Created from main"), Some(id(0)));
        assert_eq!(source("branch: Created from refs/remotes/origin/fix"), None);
    }

    #[test]
    fn a_run_of_commits_starts_at_the_last_reset_or_rebase() {
        let created = "branch: Created from main";
        assert_eq!(built_on(&moves(&[created])), None);
        assert_eq!(
            built_on(&moves(&[created, "commit: x", "reset: moving to main", "commit: y"])),
            Some(id(2))
        );
        let rebased = format!("rebase (finish): refs/heads/fix onto {}", id(9));
        assert_eq!(built_on(&moves(&[created, "commit: x", &rebased])), Some(id(9)));
    }
}
