//! Finds, by their passages, the base's steps that brought something which the branch has withdrawn.
//!
//! Say that one commit adds `debug()` and `fix()` to a file, and the next deletes `debug()`. That line is
//! in neither the branch's first version of the file nor its last, so it is a `Piece` to look for. A step
//! of the base that adds it is a match, until a later step deletes it. `withdrawn` judges the matches.

use std::io;

use serde::{Deserialize, Serialize};

use crate::cache::kinds;
use crate::error::Result;
use crate::git::Git;
use crate::landed::history::objects::Objects;
use crate::landed::text::contents::{self, Content, ContentReader, Version};
use crate::landed::text::text_match::{Counter, Difference, HashedText, Unit};

/// One file, on the branch and on the base.
#[derive(Clone, PartialEq, Eq, Hash, Serialize)]
pub struct FileHistory {
    pub first: Version,
    pub last: Version,
    /// What the branch's commits did to it: (old, new). Newest first, and never none.
    pub patches: Vec<(Version, Version)>,
    /// The base's version at the fork, and after each step.
    pub on_base: Vec<Version>,
}

/// How much of one commit's withdrawn work a step brought.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum MatchStrength {
    /// All that the commit did to the file, none of which the branch kept.
    Patch,
    /// Every passage of it.
    Replay,
    /// Its lines, beside the same neighbours.
    Whole,
    /// Its lines, though perhaps elsewhere.
    Lines,
    /// Some of it, in the place of what it replaced.
    InPlace,
    Trace,
}

/// A step that brought something withdrawn, which no later step has taken out again.
#[derive(Clone, Serialize, Deserialize)]
pub struct WithdrawnMatch {
    pub step: usize,
    /// Its index among the file's patches.
    pub patch: usize,
    /// The branch's version that had it.
    pub version: Version,
    pub strength: MatchStrength,
}

pub fn find(objects: &Objects, files: &[FileHistory]) -> Result<Vec<Vec<WithdrawnMatch>>> {
    objects.answers(kinds::WITHDRAWN_MATCHES, files, 8..=256, read_all)
}

/// Words see through formatting. Lines see what is withdrawn of formatting, modes and binary files.
const UNITS: [Unit; 2] = [Unit::Word, Unit::Line];

/// What one commit did, or took back, that is in neither the branch's first version nor its last.
struct Piece {
    patch: usize,
    version: Version,
    unit: Unit,
    differences: Vec<Difference>,
    /// How often the first version and the last have each passage.
    ends: Vec<(i32, i32)>,
    growth: isize,
    /// Whether it is all that the commit did to the file.
    is_entire: bool,
    /// Whether it is what the commit took back.
    is_backwards: bool,
    /// Whether it is only how the base had the file when the branch began. No pick can bring that.
    is_inherited: bool,
}

fn read_all(git: &Git, files: &[FileHistory]) -> Result<Vec<Vec<WithdrawnMatch>>> {
    let mut versions = Vec::new();
    for file in files {
        let (origin, tip) = (file.patches[file.patches.len() - 1].0, file.on_base[file.on_base.len() - 1]);
        versions.extend([origin, file.first, file.last, tip]);
        versions.extend(file.patches.iter().flat_map(|(old, new)| [old, new]));
    }
    let pieces: Vec<Vec<Piece>> =
        contents::read(git, versions, |contents| files.iter().map(|file| pieces(file, contents)).collect())?;

    let wanted = files.iter().zip(&pieces).filter(|(_, pieces)| !pieces.is_empty());
    let versions = wanted.flat_map(|(file, _)| &file.on_base).copied().collect();
    contents::read(git, versions, |contents| {
        files.iter().zip(&pieces).map(|(file, pieces)| matches(file, pieces, contents)).collect()
    })
}

fn texts(content: &Content) -> [HashedText; 2] {
    UNITS.map(|unit| HashedText::new(content, unit))
}

/// The pieces of which the base's tip has any sign. For the others, its history need not be read.
fn pieces(file: &FileHistory, contents: &mut dyn ContentReader) -> io::Result<Vec<Piece>> {
    let origin = texts(&contents.read()?);
    let (first, last, tip) = (texts(&contents.read()?), texts(&contents.read()?), texts(&contents.read()?));
    let mut pieces = Vec::new();
    for (patch, &(old_version, new_version)) in file.patches.iter().enumerate() {
        let (old, new) = (texts(&contents.read()?), texts(&contents.read()?));
        for (index, unit) in UNITS.into_iter().enumerate() {
            let differences = old[index].differences(&new[index]);
            let counter = Counter::of(&differences);
            let [in_origin, in_first, in_last, in_tip, in_new] =
                [&origin, &first, &last, &tip, &new].map(|texts| counter.count_in(&texts[index]));
            // Where no line differs, the change is in the order, and the joins are all of it.
            let only_joins = differences.iter().all(|difference| difference.is_join);
            // The patch leads to its new version, and read backwards to its old one.
            for (version, direction) in [(new_version, 1), (old_version, -1)] {
                let growth = new[index].growth_since(&old[index]) * direction as isize;
                let mut piece = Piece {
                    patch,
                    version,
                    unit,
                    differences: Vec::new(),
                    ends: Vec::new(),
                    growth,
                    is_entire: false,
                    is_backwards: direction == -1,
                    is_inherited: direction == -1,
                };
                let mut is_at_tip = false;
                for (at, difference) in differences.iter().enumerate() {
                    let gain = difference.gain * direction;
                    let count = if direction == 1 { in_new[at] } else { in_new[at] + gain };
                    if exceeds(count, in_first[at], gain) && exceeds(count, in_last[at], gain) {
                        piece.differences.push(Difference { gain, ..*difference });
                        piece.ends.push((in_first[at], in_last[at]));
                        is_at_tip |= exceeds(in_tip[at], in_last[at], gain);
                        if difference.is_join == only_joins && exceeds(count, in_origin[at], gain) {
                            piece.is_inherited = false;
                        }
                    }
                }
                let size = |all: &[Difference]| all.iter().filter(|it| it.is_join == only_joins).count();
                piece.is_entire = size(&piece.differences) == size(&differences);
                pieces.extend(is_at_tip.then_some(piece));
            }
        }
    }
    Ok(pieces)
}

/// Whether `count` lies beyond `other`, in the direction of `gain`.
fn exceeds(count: i32, other: i32, gain: i32) -> bool {
    (count - other).signum() == gain.signum()
}

fn matches(
    file: &FileHistory,
    pieces: &[Piece],
    contents: &mut dyn ContentReader,
) -> io::Result<Vec<WithdrawnMatch>> {
    if pieces.is_empty() {
        return Ok(Vec::new());
    }
    let mut trackers = UNITS.map(|unit| PieceTracker::new(unit, pieces));
    for index in 0..file.on_base.len() {
        let content = contents.read()?;
        trackers.iter_mut().for_each(|watch| watch.see(index, &content));
    }
    Ok(trackers.into_iter().flat_map(|watch| watch.open).map(|(found, _)| found).collect())
}

/// Follows the pieces of one unit through the base's versions.
struct PieceTracker<'a> {
    unit: Unit,
    pieces: Vec<&'a Piece>,
    /// The differences of all the pieces, end to end.
    differences: Vec<Difference>,
    counter: Counter,
    /// The counts in the version before, and its length.
    before: (Vec<i32>, isize),
    /// The matches so far, each with the differences that it brought and that are still there.
    open: Vec<(WithdrawnMatch, Vec<usize>)>,
}

impl<'a> PieceTracker<'a> {
    fn new(unit: Unit, pieces: &'a [Piece]) -> PieceTracker<'a> {
        let pieces: Vec<_> = pieces.iter().filter(|piece| piece.unit == unit).collect();
        let differences: Vec<_> = pieces.iter().flat_map(|piece| &piece.differences).copied().collect();
        let counter = Counter::of(&differences);
        PieceTracker { unit, pieces, differences, counter, before: Default::default(), open: Vec::new() }
    }

    fn see(&mut self, index: usize, content: &Content) {
        if self.pieces.is_empty() {
            return;
        }
        let text = HashedText::new(content, self.unit);
        let (before, length) =
            std::mem::replace(&mut self.before, (self.counter.count_in(&text), text.len() as isize));
        let Some(step) = index.checked_sub(1) else { return };
        let (after, growth) = (&self.before.0, self.before.1 - length);
        self.open.retain_mut(|(_, brought)| {
            brought.retain(|at| !exceeds(before[*at], after[*at], self.differences[*at].gain));
            !brought.is_empty()
        });
        let mut offset = 0;
        for piece in &self.pieces {
            let is_brought = |own: &usize| {
                let (at, gain, (first, last)) =
                    (offset + own, piece.differences[*own].gain, piece.ends[*own]);
                let is_the_work_itself = after[at] - before[at] == last - first;
                exceeds(after[at], before[at], gain) && exceeds(after[at], last, gain) && !is_the_work_itself
            };
            let brought: Vec<usize> = (0..piece.differences.len()).filter(is_brought).collect();
            if !brought.is_empty() {
                let strength = piece.weigh(&brought, growth);
                let found = WithdrawnMatch { step, patch: piece.patch, version: piece.version, strength };
                self.open.push((found, brought.iter().map(|own| offset + own).collect()));
            }
            offset += piece.differences.len();
        }
    }
}

impl Piece {
    /// `brought` are the differences that a step made, while the file grew by `growth`.
    fn weigh(&self, brought: &[usize], growth: isize) -> MatchStrength {
        // (how many the step brought, how many the piece has)
        let share = |kind: fn(&Difference) -> bool| {
            let found = brought.iter().filter(|index| kind(&self.differences[**index])).count();
            (found, self.differences.iter().filter(|difference| kind(difference)).count())
        };
        let (lines, joins) = (share(|it| !it.is_join), share(|it| it.is_join));
        let (added, removed) = (share(|it| it.gain > 0), share(|it| it.gain < 0));
        // Lines that recur all over a file add the same passages, and rival edits remove the same ones.
        // Only the piece itself does both.
        let in_place = added.0 > 0 && (removed.0 > 0 || removed.1 == 0);
        let most_lines = lines.0 * 4 >= lines.1 * 3;
        let same_size = lines.1 > 0 && growth != 0 && growth == self.growth && self.unit == Unit::Word;
        let is_whole = most_lines && (same_size || (in_place && joins.0 * 2 >= joins.1));
        let is_exact = brought.len() == self.differences.len() && added.0 > 0 && removed.0 > 0;
        let is_repeated = (is_whole && self.is_entire) || (is_exact && self.unit == Unit::Word);
        if is_repeated && self.is_entire && !self.is_backwards {
            MatchStrength::Patch
        } else if is_repeated && !self.is_inherited {
            MatchStrength::Replay
        } else if is_repeated || is_whole {
            MatchStrength::Whole
        } else if most_lines && lines.1 > 0 && self.unit == Unit::Word {
            MatchStrength::Lines
        } else if in_place {
            MatchStrength::InPlace
        } else {
            MatchStrength::Trace
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The steps of `on_base` that brought withdrawn work which is still there. The branch takes a file
    /// from `first` to `last` by way of `middle`.
    fn steps([first, middle, last]: [&str; 3], on_base: &[&str]) -> Vec<usize> {
        let file = FileHistory {
            first: None,
            last: None,
            patches: vec![(None, None); 2],
            on_base: vec![None; on_base.len() + 1],
        };
        let tip = on_base[on_base.len() - 1];
        let pieces =
            pieces(&file, &mut [first, first, last, tip, middle, last, first, middle].into_iter()).unwrap();
        let found = matches(&file, &pieces, &mut [first].into_iter().chain(on_base.iter().copied())).unwrap();
        Vec::from_iter(found.iter().map(|it| it.step).collect::<std::collections::BTreeSet<_>>())
    }

    const DEBUG_THEN_NOT: [&str; 3] = ["top|mid|end", "top|debug()|mid|fix()|end", "top|mid|fix()|end"];

    #[test]
    fn a_squash_of_all_the_work_brings_nothing_withdrawn() {
        assert_eq!(steps(DEBUG_THEN_NOT, &["top|mid|fix()|end", "top|mid|fix()|end|more"]), [0; 0]);
    }

    #[test]
    fn a_squash_of_the_first_commit_brings_it_however_it_is_formatted_later() {
        assert_eq!(steps(DEBUG_THEN_NOT, &[DEBUG_THEN_NOT[1], "top|  debug( );|mid|fix()|end"]), [0]);
    }

    #[test]
    fn what_the_base_withdraws_too_no_longer_counts() {
        assert_eq!(steps(DEBUG_THEN_NOT, &[DEBUG_THEN_NOT[1], "top|mid|fix()|end|more"]), [0; 0]);
    }

    #[test]
    fn an_order_of_lines_can_be_withdrawn() {
        assert_eq!(steps(["a|b|c|d", "b|a|c|d|fix", "a|b|c|d|fix"], &["b|a|c|d|fix"]), [0]);
    }
}
