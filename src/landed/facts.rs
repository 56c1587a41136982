//! What git says of commits and blobs. Each answer depends on hashes alone, so it is asked once, in
//! a batch, and kept for good.

use std::collections::{HashMap, HashSet};
use std::hash::Hash;
use std::rc::Rc;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::lines::Delta;
use crate::error::Result;
use crate::git::{Blob, FileChange, Git, Triple};
use crate::model::{Oid, OsText};
use crate::os::parallel;
use crate::store::Cache;

/// What a tree holds at a path; `None` where it holds nothing.
pub type Version = Option<Blob>;

/// The common ancestor, ours and theirs.
pub type Merge = [Version; 3];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Merged {
    Clean(Version),
    Conflict,
}

pub struct Facts<'a> {
    pub git: &'a Git,
    cache: &'a Cache,
    deltas: HashMap<(Version, Version), Rc<Delta>>,
    merges: HashMap<Triple, Option<Oid>>,
}

impl<'a> Facts<'a> {
    pub fn new(git: &'a Git, cache: &'a Cache) -> Facts<'a> {
        Facts { git, cache, deltas: HashMap::new(), merges: HashMap::new() }
    }

    /// For each pair of commits (old, new), the files that differ.
    pub fn tree_changes(&self, pairs: &[(Oid, Oid)]) -> Result<Vec<Vec<FileChange>>> {
        let git = self.git;
        recall(self.cache, "changes/1", pairs, 128..=4096, |pairs| git.tree_changes(pairs))
    }

    pub fn renames(&self, old: Oid, new: Oid) -> Result<Vec<(OsText, OsText)>> {
        let git = self.git;
        Ok(recall(self.cache, "renames/1", &[(old, new)], 1..=1, |_| Ok(vec![git.renames(old, new)?]))?
            .concat())
    }

    /// Asks at once for what `delta` would ask for one by one.
    pub fn prepare_deltas(&mut self, pairs: impl IntoIterator<Item = (Version, Version)>) -> Result<()> {
        let (pairs, git) = (unknown(pairs, &self.deltas), self.git);
        let deltas = recall(self.cache, "delta/1", &pairs, 16..=1024, |pairs| measure_deltas(git, pairs))?;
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
        let (triples, git) = (unknown(merges.into_iter().filter_map(contested), &self.merges), self.git);
        let merged = recall(self.cache, "merge/1", &triples, 32..=128, |triples| git.merge_blobs(triples))?;
        self.merges.extend(triples.into_iter().zip(merged));
        Ok(())
    }

    pub fn merge(&mut self, merge: Merge) -> Result<Merged> {
        if let Some(version) = uncontested(merge) {
            return Ok(Merged::Clean(version));
        }
        let Some(files) = files_of(merge) else { return Ok(Merged::Conflict) };
        self.prepare_merges([merge])?;
        let ids = files.map(|file| file.id);
        let merged =
            uncontested(ids).or_else(|| self.merges[&ids]).zip(uncontested(files.map(|file| file.mode)));
        Ok(merged.map_or(Merged::Conflict, |(id, mode)| Merged::Clean(Some(Blob { mode, id }))))
    }

    /// Whether making the change from `old` to `new` in `version` would leave it as it is.
    pub fn holds(&mut self, version: Version, old: Version, new: Version) -> Result<bool> {
        Ok(self.merge([old, version, new])? == Merged::Clean(version))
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

/// Takes what the cache has, and measures the rest on all cores, in batches of a size within `batch`.
/// Each batch is kept as it ends, so a call that runs out of time still shortens the next.
fn recall<K: Serialize + Copy + Sync, V: Serialize + DeserializeOwned + Send>(
    cache: &Cache,
    kind: &str,
    keys: &[K],
    batch: std::ops::RangeInclusive<usize>,
    measure: impl Fn(&[K]) -> Result<Vec<V>> + Sync,
) -> Result<Vec<V>> {
    let cached: Vec<Option<V>> = cache.get_all(kind, keys);
    let missing: Vec<K> =
        keys.iter().zip(&cached).filter(|(_, value)| value.is_none()).map(|(key, _)| *key).collect();
    let size = missing.len().div_ceil(parallel::cores()).clamp(*batch.start(), *batch.end());
    let batches = parallel::map(&missing.chunks(size).collect::<Vec<_>>(), |keys| {
        let values = measure(keys)?;
        keys.iter().zip(&values).for_each(|(key, value)| cache.put(kind, key, value));
        Ok(values)
    });
    let mut measured = batches.into_iter().collect::<Result<Vec<_>>>()?.into_iter().flatten();
    Ok(cached.into_iter().filter_map(|value| value.or_else(|| measured.next())).collect())
}

/// Consecutive changes to one file share a blob, so blobs are read in that order and held only
/// until their last use.
fn measure_deltas(git: &Git, pairs: &[(Version, Version)]) -> Result<Vec<Delta>> {
    let text_id = |version: &Version| version.filter(Blob::is_file).map(|blob| blob.id);
    let ids_of = |(old, new): &(Version, Version)| [text_id(old), text_id(new)].into_iter().flatten();
    let last_use: HashMap<Oid, usize> =
        pairs.iter().enumerate().flat_map(|(index, pair)| ids_of(pair).map(move |id| (id, index))).collect();
    let mut texts = HashMap::new();
    let ids = unknown(pairs.iter().flat_map(ids_of), &texts);
    let mut deltas = Vec::new();
    let mut catch_up = |texts: &mut HashMap<Oid, Option<Vec<u8>>>| {
        while let Some(pair) =
            pairs.get(deltas.len()).filter(|pair| ids_of(pair).all(|id| texts.contains_key(&id)))
        {
            let text = |version: &Version| text_id(version).and_then(|id| texts[&id].as_deref());
            let (old, new) = (text(&pair.0), text(&pair.1));
            let stand_ins =
                Delta::between(stand_in(pair.0, old).as_bytes(), stand_in(pair.1, new).as_bytes());
            let delta = Delta::between(old.unwrap_or_default(), new.unwrap_or_default()).plus(&stand_ins);
            for id in ids_of(pair).filter(|id| last_use[id] == deltas.len()) {
                texts.remove(&id);
            }
            deltas.push(delta);
        }
    };
    catch_up(&mut texts);
    if !ids.is_empty() {
        git.read_texts(&ids, |id, text| {
            texts.insert(id, text);
            catch_up(&mut texts);
        })?;
    }
    Ok(deltas)
}

/// Lines that stand for what has none: a file's existence and mode, and content that is not text.
fn stand_in(version: Version, text: Option<&[u8]>) -> String {
    match (version, text) {
        (None, _) => String::new(),
        (Some(blob), Some(_)) => format!("\0{}\n", blob.mode),
        (Some(blob), None) => format!("\0{}\n\0{}\n", blob.mode, blob.id),
    }
}
