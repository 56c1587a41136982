//! Knows a change by its passages, and counts them in other versions of the file.
//!
//! A *passage* is a line, or a *join* of neighbouring lines, that a change adds or removes. Putting the
//! line `x` between `a` and `b` adds the passages `x`, `a x` and `x b`, and removes `a b`. So joins show
//! the order of lines, and where one was put in or taken out. A passage is looked for as a run of words,
//! and is still found after a formatter has indented, spaced, wrapped or quoted it differently.
//!
//! Passages only ever count against a landing. Proof of one is left to merges.

use std::collections::{BTreeSet, HashMap};

use bstr::ByteSlice;
use xxhash_rust::xxh3::xxh3_64;

use super::contents::Content;

/// What a text is taken to be made of.
#[derive(Clone, Copy, PartialEq)]
pub enum Unit {
    /// Words and operators, without what formatters add and drop.
    Word,
    /// Whole lines, byte for byte, and the file's mode: for changes that words do not show.
    Line,
}

const EDGE_OF_FILE: u64 = 0x51ed_270b_7f4a_7c15;
const RADIX: u64 = 0x9e37_79b9_7f4a_7c15;

fn is_layout(byte: u8) -> bool {
    let is_quote = matches!(byte, b'"' | b'\'' | b'`' | b'\\');
    byte.is_ascii_whitespace()
        || is_quote
        || matches!(byte, b',' | b';' | b'(' | b')' | b'[' | b']' | b'{' | b'}')
}

pub struct HashedText {
    /// A rolling hash of the first N units, from which that of any run of them follows.
    sums: Vec<u64>,
    /// The unit at which each line starts, and then the end. Lines with no units are left out.
    breaks: Vec<usize>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Passage {
    /// The hash of its first `lead_length` units.
    lead: u64,
    length: usize,
    hash: u64,
}

/// At least half of a passage, which few others share, and one of few lengths, so that each can be tried.
fn lead_length(length: usize) -> usize {
    1 << length.ilog2()
}

/// A passage that one text has more often than another.
#[derive(Clone, Copy)]
pub struct Difference {
    pub passage: Passage,
    pub is_join: bool,
    /// How many more times the new text has it. Never zero.
    pub gain: i32,
}

impl HashedText {
    pub fn new(content: &Content, unit: Unit) -> HashedText {
        let mut text = HashedText { sums: vec![0], breaks: vec![0] };
        text.push(EDGE_OF_FILE);
        text.end_line();
        let traits = if unit == Unit::Line { &content.traits[..] } else { &[] };
        for line in traits.lines_with_terminator().chain(content.text.lines_with_terminator()) {
            match unit {
                Unit::Word => text.push_words(line),
                Unit::Line => text.push(xxh3_64(line)),
            }
            text.end_line();
        }
        text.push(!EDGE_OF_FILE);
        text.end_line();
        text
    }

    fn push_words(&mut self, line: &[u8]) {
        let is_letter = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_' || !byte.is_ascii();
        for word in line.chunk_by(|one, next| is_letter(one) && is_letter(next)) {
            if !is_layout(word[0]) {
                self.push(xxh3_64(word));
            }
        }
    }

    fn push(&mut self, unit: u64) {
        self.sums.push(self.sums[self.len()].wrapping_mul(RADIX).wrapping_add(unit));
    }

    fn end_line(&mut self) {
        if self.breaks.last() != Some(&self.len()) {
            self.breaks.push(self.len());
        }
    }

    /// In units.
    pub fn len(&self) -> usize {
        self.sums.len() - 1
    }

    /// How many more units `self` has than `earlier`.
    pub fn growth_since(&self, earlier: &HashedText) -> isize {
        self.len() as isize - earlier.len() as isize
    }

    fn hash(&self, start: usize, length: usize) -> u64 {
        self.sums[start + length]
            .wrapping_sub(self.sums[start].wrapping_mul(RADIX.wrapping_pow(length as u32)))
    }

    /// The hash of the run of `length` units at each place.
    fn hashes(&self, length: usize) -> impl Iterator<Item = u64> {
        let shift = RADIX.wrapping_pow(length as u32);
        let ends = self.sums.get(length..).unwrap_or_default();
        self.sums.iter().zip(ends).map(move |(start, end)| end.wrapping_sub(start.wrapping_mul(shift)))
    }

    /// Every run of `count` lines.
    fn runs(&self, count: usize) -> impl Iterator<Item = Passage> {
        self.breaks.windows(count + 1).map(move |breaks| {
            let (start, length) = (breaks[0], breaks[count] - breaks[0]);
            Passage { lead: self.hash(start, lead_length(length)), length, hash: self.hash(start, length) }
        })
    }

    /// The runs of `count` lines that the two texts do not have equally often.
    fn differing_runs(&self, new: &HashedText, count: usize) -> Vec<Passage> {
        let (old, new): (Vec<_>, Vec<_>) = (self.runs(count).collect(), new.runs(count).collect());
        let same = |(one, other): &(&Passage, &Passage)| one == other;
        let start = old.iter().zip(&new).take_while(same).count();
        let end = old[start..].iter().rev().zip(new[start..].iter().rev()).take_while(same).count();
        let mut gains: HashMap<Passage, i32> = HashMap::new();
        old[start..old.len() - end].iter().for_each(|run| *gains.entry(*run).or_default() -= 1);
        new[start..new.len() - end].iter().for_each(|run| *gains.entry(*run).or_default() += 1);
        gains.into_iter().filter(|(_, gain)| *gain != 0).map(|(run, _)| run).collect()
    }

    pub fn differences(&self, new: &HashedText) -> Vec<Difference> {
        let lines = self.differing_runs(new, 1);
        // Lines that trade places between equal neighbours show only in longer joins.
        let mut joins = [2, 3, 5, 9].into_iter().map(|count| self.differing_runs(new, count));
        let joins = joins.find(|joins| !joins.is_empty()).unwrap_or_default();
        let passages = [&lines[..], &joins[..]].concat();
        let counter = Counter::new(&passages);
        let (before, after) = (counter.count_in(self), counter.count_in(new));
        let difference = |(index, passage)| Difference {
            passage,
            is_join: index >= lines.len(),
            gain: after[index] - before[index],
        };
        passages.into_iter().enumerate().map(difference).filter(|found| found.gain != 0).collect()
    }
}

/// Counts many passages in one pass over a text.
pub struct Counter {
    /// Each distinct passage, sorted, and for each of those asked for its place among them.
    distinct: Vec<Passage>,
    places: Vec<usize>,
    /// Each distinct lead and length, sorted.
    shapes: Vec<(u64, usize)>,
    lead_lengths: BTreeSet<usize>,
    /// Marks the leads, by their hash. It turns most places of a text away without a search.
    sieve: Vec<bool>,
}

impl Counter {
    pub fn new(passages: &[Passage]) -> Counter {
        let mut distinct = passages.to_vec();
        distinct.sort_unstable();
        distinct.dedup();
        let places =
            passages.iter().map(|passage| distinct.partition_point(|other| other < passage)).collect();
        let mut shapes: Vec<_> = distinct.iter().map(|passage| (passage.lead, passage.length)).collect();
        shapes.dedup();
        let lead_lengths = shapes.iter().map(|(_, length)| lead_length(*length)).collect();
        let mut sieve = vec![false; (32 * shapes.len()).next_power_of_two()];
        for (lead, _) in &shapes {
            let hole = hole_for(*lead, &sieve);
            sieve[hole] = true;
        }
        Counter { distinct, places, shapes, lead_lengths, sieve }
    }

    pub fn of(differences: &[Difference]) -> Counter {
        Counter::new(&differences.iter().map(|difference| difference.passage).collect::<Vec<_>>())
    }

    /// How often the text has each passage, wherever its lines break.
    pub fn count_in(&self, text: &HashedText) -> Vec<i32> {
        let mut counts = vec![0; self.distinct.len()];
        for length in &self.lead_lengths {
            for (start, lead) in text.hashes(*length).enumerate() {
                if self.sieve[hole_for(lead, &self.sieve)] {
                    self.found_at(text, start, lead).for_each(|place| counts[place] += 1);
                }
            }
        }
        self.places.iter().map(|place| counts[*place]).collect()
    }

    /// The places among `distinct` of the passages that begin at `start`, and have this lead.
    fn found_at(&self, text: &HashedText, start: usize, lead: u64) -> impl Iterator<Item = usize> {
        let shapes = &self.shapes[self.shapes.partition_point(|(other, _)| *other < lead)..];
        let fits = move |(other, length): &&(u64, usize)| *other == lead && start + length <= text.len();
        shapes.iter().take_while(fits).filter_map(move |&(_, length)| {
            self.distinct.binary_search(&Passage { lead, length, hash: text.hash(start, length) }).ok()
        })
    }
}

/// The high bits of a rolling hash are the better mixed.
fn hole_for(lead: u64, sieve: &[bool]) -> usize {
    (lead >> 32) as usize & (sieve.len() - 1)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn words(text: &str) -> HashedText {
        HashedText::new(&Content { text: text.into(), traits: Vec::new() }, Unit::Word)
    }

    #[test]
    fn formatting_is_no_difference_but_order_and_operators_are() {
        let differs = |old, new| !words(old).differences(&words(new)).is_empty();
        assert!(!differs("log(user,'x')\nend\n", "\tlog(\r\n  user,\r\n  \"x\",\r\n);\r\nend"));
        assert!(differs("a < b\n", "a <= b\n"));
        assert!(differs("a\nb\n", "b\na\n"));
        assert!(differs("-\na\n-\nb\n-\n", "-\nb\n-\na\n-\n"));
    }

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn a_passage_is_counted_wherever_the_lines_break(old in "([a-c][ \n]){0,20}", new in "([a-c][ \n]){0,20}") {
            let differences = words(&old).differences(&words(&new));
            let counter = Counter::of(&differences);
            let before = counter.count_in(&words(&old.replace('\n', " ")));
            let after = counter.count_in(&words(&new.replace(' ', "\n")));
            for (index, difference) in differences.iter().enumerate() {
                prop_assert_eq!(difference.gain, after[index] - before[index]);
                let Passage { length, hash, .. } = difference.passage;
                let everywhere = words(&new).hashes(length).filter(|other| *other == hash).count();
                prop_assert_eq!(after[index] as usize, everywhere);
            }
        }
    }
}
