//! Proves how git would merge two edits of one text, where that can be told without merging them.
//!
//! Git's merge diffs the ancestor with each side. It is clean if an unchanged line stands between each hunk
//! of one side and each of the other. So 50 edits of a lock file take 50 diffs, and not 2,450 merges.
//!
//! ```text
//! old:  a } b } c }      The anchors are a and c, which both texts have once. Between them
//! new:  a } x } c }      lies a hunk. The } recurs there, so where exactly is left open.
//! ```
//!
//! A text can be diffed in many ways, so this claims only what git's histogram diff must do. That picks
//! the longest common run of lines among those whose rarest line is rarest, and repeats on either side of
//! it (`find_lcs` in xdiff/xhistogram.c). A run with an anchor has the rarest line there can be. If it is
//! also longer than any run without an anchor can be, only another run with an anchor is picked before it,
//! and that cannot cross it. So it stays matched from its first anchor to its last, and no hunk can slide
//! over an anchor afterwards.

use std::collections::HashMap;

use bstr::ByteSlice;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::{Xxh3, xxh3_64};

/// The lines `start..end` of the old text, counted from 0.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Hunk {
    start: u32,
    end: u32,
    /// A hash of the lines that replace them. `None` where git's hunks only lie somewhere within them.
    replacement: Option<u64>,
}

/// Whether two edits of the same old text conflict. `None` if it takes a merge to tell.
pub fn conflict(ours: &[Hunk], theirs: &[Hunk]) -> Option<bool> {
    let mut answer = Some(false);
    for own in theirs {
        let from = ours.partition_point(|other| other.end < own.start);
        for other in ours[from..].iter().take_while(|other| other.start <= own.end) {
            let same_lines = (own.start, own.end) == (other.start, other.end);
            match own.replacement.zip(other.replacement).filter(|_| same_lines) {
                Some((one, other)) if one != other => return Some(true),
                Some(_) => {}
                None => answer = None,
            }
        }
    }
    answer
}

/// Numbers the distinct lines of the versions of one file.
#[derive(Default)]
pub struct LineTable {
    numbers: HashMap<u64, u32>,
    hashes: Vec<u64>,
}

/// A line's index in the old text, and in the new.
type Matched = (usize, usize);

/// In the place of a line's index in a text.
const ABSENT: usize = usize::MAX;
const REPEATED: usize = usize::MAX - 1;

impl LineTable {
    pub fn read(&mut self, text: &[u8]) -> Vec<u32> {
        let number = |line| {
            *self.numbers.entry(xxh3_64(line)).or_insert_with_key(|hash| {
                self.hashes.push(*hash);
                self.hashes.len() as u32 - 1
            })
        };
        text.lines_with_terminator().map(number).collect()
    }

    /// Sorted. Git's diff changes no line outside them.
    pub fn hunks(&self, old: &[u32], new: &[u32]) -> Vec<Hunk> {
        let (in_old, in_new) = (self.indexes(old), self.indexes(new));
        let unique = old.iter().map(|line| (in_old[*line as usize], in_new[*line as usize]));
        let anchors = longest_in_order(unique.filter(|(one, other)| *one < REPEATED && *other < REPEATED));

        let end = (old.len(), new.len());
        let common_stretches = gaps(anchors.iter().map(|anchor| (*anchor, *anchor)), end)
            .flat_map(|(from, to)| old[from.0..to.0].split(|line| in_new[*line as usize] == ABSENT));
        let longest_without_anchor = common_stretches.map(<[u32]>::len).max().unwrap_or(0);
        let runs = anchors.chunk_by(|one, next| old[one.0..next.0] == new[one.1..next.1]);
        let certain = runs
            .map(|run| (run[0], run[run.len() - 1]))
            .filter(|(first, last)| last.0 - first.0 >= longest_without_anchor);
        // A certain run reaches outwards to the first difference, unless another run got there first. None
        // can if each text has a line there that the other lacks. A hunk must not slide into what is cut
        // off for this reason, so the last common line stays in the gap.
        let reach = |lines: &mut dyn Iterator<Item = (&u32, &u32)>| {
            let (common, (one, other)) = lines.enumerate().find(|(_, (one, other))| one != other)?;
            let is_barred = in_new[*one as usize] == ABSENT && in_old[*other as usize] == ABSENT;
            common.checked_sub(1).filter(|_| is_barred)
        };
        let mut hunks = Vec::new();
        for (from, to) in gaps(certain, end) {
            let (old, new) = (&old[from.0..to.0], &new[from.1..to.1]);
            if old == new {
                continue;
            }
            let before = reach(&mut old.iter().zip(new)).filter(|_| from != (0, 0)).unwrap_or(0);
            let after = reach(&mut old.iter().rev().zip(new.iter().rev())).filter(|_| to != end).unwrap_or(0);
            let (old, new) = (&old[before..old.len() - after], &new[before..new.len() - after]);
            let somewhere = || vec![Hunk { start: from.0 as u32, end: to.0 as u32, replacement: None }];
            hunks.extend(self.only_diff(from.0 + before, old, new).unwrap_or_else(somewhere));
        }
        hunks
    }

    /// For each line of the table, where `text` has it.
    fn indexes(&self, text: &[u32]) -> Vec<usize> {
        let mut indexes = vec![ABSENT; self.hashes.len()];
        for (index, line) in text.iter().enumerate() {
            let slot = &mut indexes[*line as usize];
            *slot = if *slot == ABSENT { index } else { REPEATED };
        }
        indexes
    }

    /// `old` begins at the line `offset`. Where the lines that both have occur once, and in the same order,
    /// there is only one diff.
    fn only_diff(&self, offset: usize, old: &[u32], new: &[u32]) -> Option<Vec<Hunk>> {
        let mut in_new = HashMap::new();
        for (index, line) in new.iter().enumerate() {
            in_new.entry(line).and_modify(|known| *known = REPEATED).or_insert(index);
        }
        let common: Vec<Matched> =
            old.iter().enumerate().filter_map(|(index, line)| Some((index, *in_new.get(line)?))).collect();
        if common.iter().any(|it| it.1 == REPEATED) || !common.is_sorted_by(|one, next| one.1 < next.1) {
            return None;
        }
        let hunk = |(from, to): (Matched, Matched)| Hunk {
            start: (offset + from.0) as u32,
            end: (offset + to.0) as u32,
            replacement: Some(self.hash(&new[from.1..to.1])),
        };
        let gaps = gaps(common.into_iter().map(|line| (line, line)), (old.len(), new.len()));
        Some(gaps.filter(|(from, to)| from != to).map(hunk).collect())
    }

    fn hash(&self, lines: &[u32]) -> u64 {
        let mut hasher = Xxh3::new();
        lines.iter().for_each(|line| hasher.update(&self.hashes[*line as usize].to_le_bytes()));
        hasher.digest()
    }
}

/// What lies before, between and after `runs`, each of which is given by its first line and its last.
fn gaps(
    runs: impl Iterator<Item = (Matched, Matched)>,
    end: Matched,
) -> impl Iterator<Item = (Matched, Matched)> {
    runs.chain([(end, end)])
        .scan((0, 0), |from, (first, last)| Some((std::mem::replace(from, (last.0 + 1, last.1 + 1)), first)))
}

/// The most of `lines`, which are in the old text's order, that are in the new text's order too.
fn longest_in_order(lines: impl Iterator<Item = Matched>) -> Vec<Matched> {
    let lines: Vec<Matched> = lines.collect();
    if lines.is_sorted_by_key(|line| line.1) {
        return lines;
    }
    // For each length, the best line to end on; and for each line, the one before it.
    let (mut ends, mut before) = (Vec::<usize>::new(), Vec::new());
    for (index, line) in lines.iter().enumerate() {
        let length = ends.partition_point(|end| lines[*end].1 < line.1);
        before.push(length.checked_sub(1).map(|shorter| ends[shorter]));
        match ends.get_mut(length) {
            Some(end) => *end = index,
            None => ends.push(index),
        }
    }
    let chain: Vec<usize> = std::iter::successors(ends.pop(), |index| before[*index]).collect();
    chain.into_iter().rev().map(|index| lines[index]).collect()
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;

    use super::*;

    fn proved(texts: [&str; 3]) -> Option<bool> {
        let mut table = LineTable::default();
        let [old, ours, theirs] = texts.map(|text| table.read(text.replace(' ', "\n").as_bytes()));
        conflict(&table.hunks(&old, &ours), &table.hunks(&old, &theirs))
    }

    #[test]
    fn edits_apart_are_clean_and_two_edits_of_one_line_conflict() {
        assert_eq!(proved(["a b c", "x b c", "a b y"]), Some(false));
        assert_eq!(proved(["a b c", "a x c", "a x c"]), Some(false));
        assert_eq!(proved(["a b c", "a x c", "a y c"]), Some(true));
        assert_eq!(proved(["{ a 0 } { b c d e", "{ a 1 } { b c d e", "{ a 2 } { b c d e"]), Some(true));
        assert_eq!(proved(["a b ", "a b x ", "a b y "]), Some(true));
    }

    #[test]
    fn adjacent_edits_and_those_that_could_slide_are_left_to_git() {
        assert_eq!(proved(["a b c", "x b c", "a y c"]), None);
        assert_eq!(proved(["a - - - - b", "a - - - b", "a x - - - - b"]), None);
    }

    /// (where, how many lines go, what comes). Small numbers are lines that recur, as brackets do.
    type Edit = (usize, usize, Vec<u32>);

    fn line() -> impl Strategy<Value = u32> {
        prop_oneof![0..3u32, 0..40u32, 0..1000u32]
    }

    fn edited(old: &[u32], edits: &[Edit]) -> String {
        let mut lines = old.to_vec();
        for (place, count, new) in edits {
            let start = place % (lines.len() + 1);
            let removed: Vec<u32> =
                lines.splice(start..lines.len().min(start + count), new.clone()).collect();
            // Some are moves.
            let target = place / 7 % (lines.len() + 1);
            lines.splice(target..target, removed.into_iter().filter(|_| place % 5 == 0));
        }
        lines.iter().map(|line| format!("{line} ")).collect()
    }

    /// For each (ancestor, ours, theirs), whether git's merge conflicts.
    #[expect(clippy::disallowed_methods, reason = "the truth must not come through komrad's own code")]
    fn merged_by_git(cases: &[[String; 3]]) -> Vec<bool> {
        let mut stream = String::new();
        for (side, branch) in ["old", "ours", "theirs"].into_iter().enumerate() {
            stream += &format!("commit refs/heads/{branch}\ncommitter t <> {side} +0000\ndata 0\n");
            stream += if side > 0 { "from refs/heads/old\n" } else { "" };
            for (name, text) in cases.iter().map(|texts| texts[side].replace(' ', "\n")).enumerate() {
                stream += &format!("M 100644 inline {name}\ndata {}\n{text}\n", text.len());
            }
        }
        let dir = tempfile::tempdir().unwrap();
        let script = "git init -q --bare; git fast-import --quiet; git merge-tree --name-only --no-messages ours theirs";
        let shell = duct::cmd!("sh", "-c", script).dir(dir.path()).stdin_bytes(stream).unchecked();
        let output = shell.full_env([("PATH", std::env::var_os("PATH").unwrap())]).read().unwrap();
        let conflicts: Vec<usize> = output.lines().skip(1).map(|name| name.parse().unwrap()).collect();
        (0..cases.len()).map(|name| conflicts.contains(&name)).collect()
    }

    fn case() -> impl Strategy<Value = [String; 3]> {
        let edits = || vec((0..5000usize, 0..4usize, vec(line(), 0..4)), 1..4);
        (vec(line(), 0..50), edits(), edits(), any::<bool>()).prop_map(
            |(old, ours, mut theirs, same_place)| {
                if same_place {
                    (theirs[0].0, theirs[0].1) = (ours[0].0, ours[0].1);
                }
                [edited(&old, &[]), edited(&old, &ours), edited(&old, &theirs)]
            },
        )
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 1, max_shrink_iters: 0, ..crate::testing::seeded() })]

        #[test]
        fn whatever_is_proved_is_what_git_does(cases in vec(case(), 2000)) {
            let mut counts = [0, 0];
            for (texts, conflicts) in cases.iter().zip(merged_by_git(&cases)) {
                if let Some(answer) = proved(texts.each_ref().map(String::as_str)) {
                    assert_eq!(answer, conflicts, "{texts:#?}");
                    counts[usize::from(answer)] += 1;
                }
            }
            assert!(counts.iter().all(|count| *count > 100), "too few were proved: {counts:?}");
        }
    }
}
