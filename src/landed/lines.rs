//! The lines that a change adds and removes, as hashes. They prove nothing: they rule out the merges
//! that could not succeed.

use std::collections::HashMap;

use bstr::ByteSlice;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

/// A line's hash. The lowest bit says that it has a letter or digit; blank lines and lone brackets
/// turn up in every change, and tell nothing of where one came from.
type Line = u64;

/// For each line, how many more times the new text has it than the old. Sorted, with no zeros.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Delta(Vec<(Line, i32)>);

fn hash(line: &[u8]) -> Line {
    let telling = line.iter().any(|byte| byte.is_ascii_alphanumeric() || !byte.is_ascii());
    xxh3_64(line) & !1 | Line::from(telling)
}

impl Delta {
    pub fn between(old: &[u8], new: &[u8]) -> Delta {
        let (old, new) = without_common_ends(old, new);
        let removed = old.lines_with_terminator().map(|line| (hash(line), -1));
        let added = new.lines_with_terminator().map(|line| (hash(line), 1));
        Delta::total(removed.chain(added).collect())
    }

    fn total(mut counts: Vec<(Line, i32)>) -> Delta {
        counts.sort_unstable_by_key(|(line, _)| *line);
        let sums = counts
            .chunk_by(|one, other| one.0 == other.0)
            .map(|run| (run[0].0, run.iter().map(|(_, n)| n).sum()));
        Delta(sums.filter(|(_, count)| *count != 0).collect())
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
    fn agrees(&self, (line, count): &(Line, i32)) -> bool {
        let found = self.0.binary_search_by_key(line, |(line, _)| *line);
        found.is_ok_and(|index| self.0[index].1.signum() == count.signum())
    }

    /// The lines that both add or both remove.
    pub fn common(&self, other: &Delta) -> Delta {
        Delta(self.0.iter().filter(|entry| other.agrees(entry)).copied().collect())
    }

    pub fn overlaps(&self, other: &Delta) -> bool {
        let (short, long) = if self.len() < other.len() { (self, other) } else { (other, self) };
        short.0.iter().any(|entry| long.agrees(entry))
    }

    /// The lines that identify this change: those with letters or digits, where it has any.
    pub fn telling(&self) -> Delta {
        self.preferring(|(line, _)| line & 1 == 1)
    }

    pub fn has_telling_lines(&self) -> bool {
        self.0.iter().any(|(line, _)| line & 1 == 1)
    }

    pub fn adds_lines(&self) -> bool {
        self.0.iter().any(|(_, count)| *count > 0)
    }

    /// The added lines, where there are any. A rival edit removes the same old lines as ours does.
    pub fn additions(&self) -> Delta {
        self.preferring(|(_, count)| *count > 0)
    }

    fn preferring(&self, wanted: impl Fn(&(Line, i32)) -> bool) -> Delta {
        let chosen: Vec<_> = self.0.iter().copied().filter(wanted).collect();
        if chosen.is_empty() { self.clone() } else { Delta(chosen) }
    }

    pub fn is_within(&self, other: &Delta) -> bool {
        self.0.iter().all(|entry| other.agrees(entry))
    }

    /// Whether the `others` between them make three quarters of this change. Not all of it is asked
    /// for, since an unrelated edit in the same commit can cancel a line out.
    pub fn is_mostly_within<'a>(&self, others: impl IntoIterator<Item = &'a Delta>) -> bool {
        let mut missing: HashMap<Line, i32> =
            self.0.iter().map(|(line, count)| (*line, count.signum())).collect();
        for (line, count) in others.into_iter().flat_map(|other| &other.0) {
            if missing.get(line) == Some(&count.signum()) {
                missing.remove(line);
            }
        }
        missing.len() * 4 <= self.len()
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
