//! The lines that a change adds and removes, as hashes. They prove nothing: they rule out the merges
//! that could not succeed.
//!
//! From the lines `a b b` to `b c`, the `Delta` is a: -1, b: -1, c: +1. Order plays no part.

use std::collections::HashSet;
use std::rc::Rc;

use bstr::ByteSlice;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

/// A line's hash. The lowest bit says that it has a letter or digit; blank lines and lone brackets
/// turn up in every change, and tell nothing of where one came from.
type LineHash = u64;

/// A bigger change is known by a sample: this many of its lines, those with the lowest hashes.
const MOST_LINES: usize = 4096;

/// For each line, how many more times the new text has it than the old. Sorted, with no zeros.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Delta(Vec<(LineHash, i32)>);

fn hash(line: &[u8]) -> LineHash {
    let distinctive = line.iter().any(|byte| byte.is_ascii_alphanumeric() || !byte.is_ascii());
    xxh3_64(line) & !1 | LineHash::from(distinctive)
}

impl Delta {
    pub fn between(old: &[u8], new: &[u8]) -> Delta {
        let (old, new) = without_common_ends(old, new);
        let removed = old.lines_with_terminator().map(|line| (hash(line), -1));
        let added = new.lines_with_terminator().map(|line| (hash(line), 1));
        Delta::total(removed.chain(added).collect())
    }

    fn total(mut counts: Vec<(LineHash, i32)>) -> Delta {
        counts.sort_unstable_by_key(|(line, _)| *line);
        let sums = counts
            .chunk_by(|one, other| one.0 == other.0)
            .map(|run| (run[0].0, run.iter().map(|(_, n)| n).sum()));
        Delta(sums.filter(|(_, count)| *count != 0).take(MOST_LINES).collect())
    }

    /// Whether it may add or remove lines that it does not list, and so rules nothing out.
    pub fn is_sample(&self) -> bool {
        self.len() == MOST_LINES
    }

    pub fn plus(&self, other: &Delta) -> Delta {
        Delta::total([&self.0[..], &other.0[..]].concat())
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn inverse(&self) -> Delta {
        Delta(self.0.iter().map(|(line, count)| (*line, -count)).collect())
    }

    /// Whether this too adds that line, or this too removes it.
    fn agrees(&self, (line, count): &(LineHash, i32)) -> bool {
        let found = self.0.binary_search_by_key(line, |(line, _)| *line);
        found.is_ok_and(|index| self.0[index].1.signum() == count.signum())
    }

    /// The lines that both add or both remove.
    pub fn common(&self, other: &Delta) -> Delta {
        Delta(self.0.iter().filter(|entry| other.agrees(entry)).copied().collect())
    }

    /// What `other` does to the lines that this changes.
    pub fn share_of(&self, other: &Delta) -> Delta {
        let is_ours =
            |(line, _): &(LineHash, i32)| self.0.binary_search_by_key(line, |(line, _)| *line).is_ok();
        Delta(other.0.iter().copied().filter(is_ours).collect())
    }

    pub fn overlaps(&self, other: &Delta) -> bool {
        let (short, long) = if self.len() < other.len() { (self, other) } else { (other, self) };
        short.0.iter().any(|entry| long.agrees(entry))
    }

    /// The lines that identify this change: those with letters or digits, where it has any.
    pub fn distinctive(&self) -> Delta {
        self.preferring(|(line, _)| line & 1 == 1)
    }

    pub fn has_distinctive_lines(&self) -> bool {
        self.0.iter().any(|(line, _)| line & 1 == 1)
    }

    pub fn adds_lines(&self) -> bool {
        self.0.iter().any(|(_, count)| *count > 0)
    }

    /// The added lines, where there are any. A rival edit removes the same old lines as ours does.
    pub fn additions(&self) -> Delta {
        self.preferring(|(_, count)| *count > 0)
    }

    fn preferring(&self, wanted: impl Fn(&(LineHash, i32)) -> bool) -> Delta {
        let chosen: Vec<_> = self.0.iter().copied().filter(wanted).collect();
        if chosen.is_empty() { self.clone() } else { Delta(chosen) }
    }

    pub fn is_within(&self, other: &Delta) -> bool {
        self.0.iter().all(|entry| other.agrees(entry))
    }

    /// Whether `other` makes three quarters of this change. Not all of it is asked for, since an
    /// unrelated edit in the same commit can cancel a line out.
    pub fn is_mostly_within(&self, other: &Delta) -> bool {
        other.len() * 4 >= self.len() * 3 && self.common(other).len() * 4 >= self.len() * 3
    }

    /// The first of the `others` by which they have, between them, made three quarters of this change.
    pub fn mostly_made_by(&self, others: &[Rc<Delta>]) -> Option<usize> {
        self.made_by(others, self.len() / 4)
    }

    /// The first of the `others` by which they have, between them, made all of this change.
    pub fn wholly_made_by(&self, others: &[Rc<Delta>]) -> Option<usize> {
        self.made_by(others, 0)
    }

    fn made_by(&self, others: &[Rc<Delta>], spared: usize) -> Option<usize> {
        let mut made = HashSet::new();
        others.iter().position(|other| {
            let (short, long) = if self.len() < other.len() { (self, &**other) } else { (&**other, self) };
            made.extend(short.0.iter().filter(|entry| long.agrees(entry)).map(|(line, _)| *line));
            other.is_sample() || made.len() + spared >= self.len()
        })
    }
}

/// Cuts the whole lines that both texts begin or end with, which is nearly all of a big, busy file.
fn without_common_ends<'a>(old: &'a [u8], new: &'a [u8]) -> (&'a [u8], &'a [u8]) {
    const BLOCK: usize = 64;
    let same = |(one, other): &(&[u8], &[u8])| one == other;
    let prefix = BLOCK * old.chunks_exact(BLOCK).zip(new.chunks_exact(BLOCK)).take_while(same).count();
    let start = old[..prefix].rfind_byte(b'\n').map_or(0, |newline| newline + 1);
    let (old, new) = (&old[start..], &new[start..]);
    let suffix = BLOCK * old.rchunks_exact(BLOCK).zip(new.rchunks_exact(BLOCK)).take_while(same).count();
    let cut = old[old.len() - suffix..].find_byte(b'\n').map_or(0, |newline| suffix - newline - 1);
    (&old[..old.len() - cut], &new[..new.len() - cut])
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn white_space_makes_another_line() {
        assert!(!Delta::between(b"", b"  w()\n").overlaps(&Delta::between(b"", b"w()\n")));
        assert!(Delta::between(b"a\nb\n", b"b\na\n").is_empty());
    }

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn cutting_the_common_ends_changes_no_count(head in "[ab\n]{0,200}", old in "[ab\n]{0,9}", new in "[ab\n]{0,9}", tail in "[ab\n]{0,200}") {
            let (old, new) = (format!("{head}{old}{tail}"), format!("{head}{new}{tail}"));
            let uncut = Delta::between(old.as_bytes(), b"").plus(&Delta::between(b"", new.as_bytes()));
            prop_assert_eq!(Delta::between(old.as_bytes(), new.as_bytes()), uncut);
        }
    }
}
