//! Tells by its passages whether a later version of a file is back to how it was before a patch.
//!
//! Say that a patch turns `f(a)` into `f(b)`, a formatter makes that `f( b );`, and a later commit writes
//! `f( a );`. No merge of the inverse patch is clean there. But the passage `f b` is gone and `f a` is
//! back, so that commit undid the patch.

use std::io;

use serde::Serialize;

use crate::cache::kinds;
use crate::error::Result;
use crate::git::Git;
use crate::landed::history::objects::Objects;
use crate::landed::text::contents::{self, ContentReader, Version};
use crate::landed::text::text_match::{Counter, Difference, HashedText, Unit};

/// A patch from `old` to `new`, and what became of the file after it had `landed`.
#[derive(Clone, PartialEq, Eq, Hash, Serialize)]
pub struct LaterVersions {
    pub old: Version,
    pub new: Version,
    pub landed: Version,
    /// The version that the first of `versions` replaced.
    pub before: Version,
    pub versions: Vec<Version>,
}

/// For each question, the first of its versions that has undone the patch.
pub fn first_steps(objects: &Objects, questions: &[LaterVersions]) -> Result<Vec<Option<usize>>> {
    objects.answers(kinds::RESTORED, questions, 8..=256, read_all)
}

fn read_all(git: &Git, questions: &[LaterVersions]) -> Result<Vec<Option<usize>>> {
    let mut versions = Vec::new();
    for LaterVersions { old, new, landed, before, versions: later } in questions {
        versions.extend([old, new, landed, before].into_iter().chain(later));
    }
    contents::read(git, versions, |contents| questions.iter().map(|one| first_step(one, contents)).collect())
}

/// How often one version has each of the patch's passages, and how long it is.
struct PassageCounts {
    counts: Vec<i32>,
    length: isize,
}

struct PatchPassages {
    differences: Vec<Difference>,
    growth: isize,
    in_old: Vec<i32>,
    in_landed: Vec<i32>,
}

fn first_step(later_versions: &LaterVersions, contents: &mut dyn ContentReader) -> io::Result<Option<usize>> {
    let (old, new) = (contents.read()?, contents.read()?);
    let compared = |unit| {
        let (old, new) = (HashedText::new(&old, unit), HashedText::new(&new, unit));
        (unit, old.differences(&new), new.growth_since(&old), old)
    };
    let by_words = Some(compared(Unit::Word)).filter(|(_, differences, ..)| !differences.is_empty());
    let (unit, differences, growth, old) = by_words.unwrap_or_else(|| compared(Unit::Line));
    let counter = Counter::of(&differences);
    let mut tally = || {
        let text = HashedText::new(&contents.read()?, unit);
        io::Result::Ok(PassageCounts { counts: counter.count_in(&text), length: text.len() as isize })
    };
    let patch =
        PatchPassages { differences, growth, in_old: counter.count_in(&old), in_landed: tally()?.counts };

    let (mut before, mut was_deleted, mut found) = (tally()?, false, None);
    for (step, version) in later_versions.versions.iter().enumerate() {
        let after = tally()?;
        if version.is_none() {
            was_deleted = true;
            continue;
        }
        if found.is_none() && patch.is_undone(&before, &after, was_deleted) {
            found = Some(step);
        }
        (before, was_deleted) = (after, false);
    }
    Ok(found)
}

impl PatchPassages {
    /// Whether nothing that the patch added is left, and what it removed is back.
    fn is_undone(&self, before: &PassageCounts, after: &PassageCounts, was_deleted: bool) -> bool {
        let select = |wanted: fn(&Difference) -> bool| -> Vec<usize> {
            (0..self.differences.len()).filter(|index| wanted(&self.differences[*index])).collect()
        };
        let (added, lines) = (select(|it| it.gain > 0), select(|it| !it.is_join));
        let (removed_lines, broken_joins) =
            (select(|it| it.gain < 0 && !it.is_join), select(|it| it.gain < 0 && it.is_join));
        // Other work can add and remove the same lines elsewhere, so either of two comparisons will do.
        let reversed = |index: usize, from: &[i32], to: &PassageCounts| {
            let gain = self.differences[index].gain;
            (from[index] - to.counts[index]) * gain.signum() >= gain.abs()
        };
        let is_gone = |index: usize, tally: &PassageCounts| {
            tally.counts[index] <= self.in_old[index] || reversed(index, &self.in_landed, tally)
        };
        let reversed_now = |index: &usize| reversed(*index, &before.counts, after);
        let is_back = |index: &usize| reversed_now(index) || reversed(*index, &self.in_landed, after);

        if !added.iter().all(|index| is_gone(*index, after) || reversed_now(index)) {
            return false;
        }
        // A file that returns without the change has lost it, whatever stands in its place.
        if was_deleted && added.iter().any(|index| !is_gone(*index, before)) {
            return true;
        }
        // Lines that were reworded are gone too. Those that were taken out leave their neighbours joined
        // again or, where the neighbours have been edited, the file shorter by just so much.
        let only_inserts = !lines.is_empty() && removed_lines.is_empty();
        let rejoined = broken_joins.iter().filter(|index| is_back(index)).count();
        let is_rejoined = rejoined * 2 > broken_joins.len()
            || (rejoined > 0 && !removed_lines.is_empty())
            || (lines.is_empty() && broken_joins.iter().any(reversed_now));
        let all_at_once = !lines.is_empty()
            && lines.iter().all(reversed_now)
            && (!only_inserts || before.length - after.length == self.growth);
        // A line that recurs can be back in its place, and yet no more frequent.
        let all_in_place = rejoined > 0 && rejoined == broken_joins.len();
        all_in_place || (removed_lines.iter().all(is_back) && (is_rejoined || all_at_once))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::git::Blob;
    use crate::model::Oid;

    /// Which of the `later` texts first undoes the patch from `old` to `new`. An empty one is a deletion.
    fn undone_by(old: &str, new: &str, later: &[&str]) -> Option<usize> {
        let file = Some(Blob { mode: 0o100644, id: Oid::from_hex(&[b'a'; 40]).unwrap() });
        let versions = later.iter().map(|text| file.filter(|_| !text.is_empty())).collect();
        let question = LaterVersions { old: file, new: file, landed: file, before: file, versions };
        first_step(&question, &mut [old, new, new, new].into_iter().chain(later.iter().copied())).unwrap()
    }

    #[test]
    fn a_revert_is_seen_through_formatting() {
        assert_eq!(
            undone_by("top|f(a)|end", "top|f(b)|end", &["top|f( b );|end", "top|f( a );|end"]),
            Some(1)
        );
    }

    #[test]
    fn rewording_is_an_edit_and_so_is_undoing_a_part() {
        assert_eq!(undone_by("top|f(a)|end", "top|f(b)|end", &["top|f(c)|end"]), None);
        assert_eq!(undone_by("top|end", "top|one|end", &["top|another line|end"]), None);
        assert_eq!(undone_by("a|mid|b", "x|mid|y", &["a|mid|y"]), None);
    }

    #[test]
    fn an_added_line_is_undone_once_its_neighbours_meet_again() {
        assert_eq!(undone_by("top|end", "top|one|end", &["new|top|one|end", "new|top|end"]), Some(1));
    }

    #[test]
    fn an_order_of_lines_can_be_undone() {
        assert_eq!(undone_by("a|b|c", "b|a|c", &["b|a|c|d", "a|b|c|d"]), Some(1));
    }

    #[test]
    fn a_file_that_returns_without_the_change_has_lost_it() {
        assert_eq!(undone_by("top|f(a)", "top|f(b)", &["", "rewritten"]), Some(1));
        assert_eq!(undone_by("top|f(a)", "top|f(b)", &["", "top|f(b)"]), None);
    }
}
