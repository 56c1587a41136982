//! Diffs and merges of git's objects. Each answer depends on hashes alone, so it is asked in a batch,
//! and cached for good.

use std::collections::{HashMap, HashSet};
use std::hash::Hash;
use std::ops::RangeInclusive;
use std::rc::Rc;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::rounds::Rounds;
use crate::cache::{Cache, Kind, kinds};
use crate::error::Result;
use crate::git::{Blob, FileChange, Git, Renames, Triple};
use crate::landed::text::contents::{self, Content, Version};
use crate::landed::text::lines::Delta;
use crate::model::Oid;
use crate::os::parallel;

/// The common ancestor, ours and theirs.
pub type Merge = [Version; 3];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum FileMerge {
    Clean(Version),
    Conflict,
}

pub struct Objects<'a> {
    pub git: &'a Git,
    cache: &'a Cache,
    rounds: &'a Rounds,
    deltas: HashMap<(Version, Version), Rc<Delta>>,
    merges: HashMap<Triple, Option<Oid>>,
}

impl<'a> Objects<'a> {
    pub fn new(git: &'a Git, cache: &'a Cache, rounds: &'a Rounds) -> Objects<'a> {
        Objects { git, cache, rounds, deltas: HashMap::new(), merges: HashMap::new() }
    }

    /// For each pair of commits (old, new), the files that differ.
    pub fn tree_changes(&self, pairs: &[(Oid, Oid)]) -> Result<Vec<Vec<FileChange>>> {
        self.answers(kinds::TREE_CHANGES, pairs, 128..=4096, Git::tree_changes)
    }

    pub fn renames(&self, old: Oid, new: Oid) -> Result<Renames> {
        let each = |git: &Git, pairs: &[(Oid, Oid)]| {
            pairs.iter().map(|(old, new)| git.renames(*old, *new)).collect()
        };
        Ok(self.answers(kinds::RENAMES, &[(old, new)], 1..=1, each)?.remove(0))
    }

    /// Takes what the cache has, and asks for the rest on all cores, in batches of a size within `batch`.
    /// Each batch is cached as it ends, so a call that runs out of time still shortens the next.
    pub fn answers<Q, A>(
        &self,
        kind: Kind,
        questions: &[Q],
        batch: RangeInclusive<usize>,
        ask: fn(&Git, &[Q]) -> Result<Vec<A>>,
    ) -> Result<Vec<A>>
    where
        Q: Serialize + Clone + Eq + Hash + Send + Sync + 'static,
        A: Serialize + DeserializeOwned + Clone + Send + Sync + 'static,
    {
        let (git, cache) = (self.git, self.cache);
        let in_batches = |questions: &[Q]| {
            let size = questions.len().div_ceil(parallel::cores()).clamp(*batch.start(), *batch.end());
            let batches = parallel::map(&questions.chunks(size).collect::<Vec<_>>(), |questions| {
                let answers = ask(git, questions)?;
                questions
                    .iter()
                    .zip(&answers)
                    .for_each(|(question, answer)| cache.put(kind, question, answer));
                Ok(answers)
            });
            Ok(batches.into_iter().collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())
        };
        // The round before may have answered some of them meanwhile.
        let round = |questions: &[Q]| unless_cached(cache, kind, questions, in_batches);
        unless_cached(cache, kind, questions, |missing| self.rounds.ask(missing, round))
    }

    /// For loops that can run long on what is already known, and so never wait for a git.
    pub fn check_deadline(&self) -> Result<()> {
        self.git.deadline().check()
    }

    /// Asks at once for what `delta` would ask for one by one.
    pub fn prepare_deltas(&mut self, pairs: impl IntoIterator<Item = (Version, Version)>) -> Result<()> {
        let pairs = unknown(pairs, &self.deltas);
        let deltas = self.answers(kinds::DELTA, &pairs, 16..=1024, measure_deltas)?;
        self.deltas.extend(pairs.into_iter().zip(deltas.into_iter().map(Rc::new)));
        Ok(())
    }

    pub fn delta(&mut self, old: Version, new: Version) -> Result<Rc<Delta>> {
        if !self.deltas.contains_key(&(old, new)) {
            self.prepare_deltas([(old, new)])?;
        }
        Ok(self.deltas[&(old, new)].clone())
    }

    /// Asks at once for what `merge` would ask for one by one.
    pub fn prepare_merges(&mut self, merges: impl IntoIterator<Item = Merge>) -> Result<()> {
        let triples = unknown(merges.into_iter().filter_map(contested), &self.merges);
        let merged = self.answers(kinds::BLOB_MERGE, &triples, 32..=128, Git::merge_blobs)?;
        self.merges.extend(triples.into_iter().zip(merged));
        Ok(())
    }

    pub fn merge(&mut self, merge: Merge) -> Result<FileMerge> {
        if let Some(version) = uncontested(merge) {
            return Ok(FileMerge::Clean(version));
        }
        let Some(files) = files_of(merge) else { return Ok(FileMerge::Conflict) };
        self.prepare_merges([merge])?;
        let ids = files.map(|file| file.id);
        let merged =
            uncontested(ids).or_else(|| self.merges[&ids]).zip(uncontested(files.map(|file| file.mode)));
        Ok(merged.map_or(FileMerge::Conflict, |(id, mode)| FileMerge::Clean(Some(Blob { mode, id }))))
    }

    /// Asks at once for what `contains` would ask for one by one: (version, old, new).
    pub fn prepare_contains(
        &mut self,
        questions: impl IntoIterator<Item = (Version, Version, Version)>,
    ) -> Result<()> {
        self.prepare_merges(questions.into_iter().map(|(version, old, new)| [old, version, new]))
    }

    /// Whether making the change from `old` to `new` in `version` would leave it as it is.
    pub fn contains(&mut self, version: Version, old: Version, new: Version) -> Result<bool> {
        Ok(self.merge([old, version, new])? == FileMerge::Clean(version))
    }
}

/// The result of a merge in which at most one side changed anything, or both did the same.
fn uncontested<T: PartialEq>([ancestor, ours, theirs]: [T; 3]) -> Option<T> {
    if ours == theirs || ancestor == theirs { Some(ours) } else { (ancestor == ours).then_some(theirs) }
}

fn files_of([ancestor, ours, theirs]: Merge) -> Option<[Blob; 3]> {
    Some([ancestor?, ours?, theirs?]).filter(|blobs| blobs.iter().all(Blob::is_file))
}

/// The blobs of a merge that git has to be asked about.
fn contested(merge: Merge) -> Option<Triple> {
    Some(files_of(merge)?.map(|file| file.id)).filter(|ids| uncontested(*ids).is_none())
}

fn unknown<K: Copy + Eq + Hash, V>(keys: impl IntoIterator<Item = K>, known: &HashMap<K, V>) -> Vec<K> {
    let mut seen = HashSet::new();
    keys.into_iter().filter(|key| !known.contains_key(key) && seen.insert(*key)).collect()
}

fn unless_cached<Q: Serialize + Clone, A: DeserializeOwned>(
    cache: &Cache,
    kind: Kind,
    questions: &[Q],
    ask: impl FnOnce(&[Q]) -> Result<Vec<A>>,
) -> Result<Vec<A>> {
    let cached: Vec<Option<A>> = cache.get_all(kind, questions);
    let missing = questions.iter().zip(&cached).filter(|(_, answer)| answer.is_none());
    let missing: Vec<Q> = missing.map(|(question, _)| question.clone()).collect();
    let mut asked = if missing.is_empty() { Vec::new() } else { ask(&missing)? }.into_iter();
    Ok(cached.into_iter().filter_map(|answer| answer.or_else(|| asked.next())).collect())
}

/// Consecutive changes to one file share a version, which is read once. No more than two are held.
fn measure_deltas(git: &Git, pairs: &[(Version, Version)]) -> Result<Vec<Delta>> {
    let follows_on = |index: usize| index > 0 && pairs[index - 1].1 == pairs[index].0;
    let mut versions = Vec::new();
    for (index, (old, new)) in pairs.iter().enumerate() {
        versions.extend((!follows_on(index)).then_some(*old));
        versions.push(*new);
    }
    contents::read(git, versions, |contents| {
        let (mut deltas, mut old) = (Vec::new(), Content::default());
        for index in 0..pairs.len() {
            if !follows_on(index) {
                old = contents.read()?;
            }
            let new = contents.read()?;
            deltas.push(Delta::between(&old.text, &new.text).plus(&Delta::between(&old.traits, &new.traits)));
            old = new;
        }
        Ok(deltas)
    })
}
