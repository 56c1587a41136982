//! Settles, by `hunks`, the pairs that only edit the same files. The hunks are cached by their two blobs,
//! so a worktree's next edit needs no other worktree's files.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::affected_paths::ContentEdit;
use super::hunks::{self, Hunk, LineTable};
use super::stacks::Succession;
use super::trial_merge::{BaseMerge, TrialMerges};
use crate::cache::kinds;
use crate::error::{Result, contain};
use crate::git::tree_merge::{Conflict, MergeDriver};
use crate::model::{Oid, RepoPath};
use crate::os::parallel;

/// Bounds the memory that the versions of one file take. Those beyond it are left to git's merge.
const MOST_LINES: usize = 8 << 20;
/// Git takes a file for binary if it has a NUL within so many bytes.
const BINARY_PROBE: usize = 8000;

/// An old blob and a new one.
type BlobPair = (Oid, Oid);

/// `None` where either blob is binary.
type Diff = Option<Vec<Hunk>>;

/// A file that both works edit, and that neither has a conflict with the base in.
struct CommonEdit<'a> {
    path: &'a RepoPath,
    driver: MergeDriver,
    /// From the second's fork: to the base once the first has landed, and to the second's own version.
    ours: BlobPair,
    theirs: BlobPair,
}

/// For each succession, its conflicts, or `None` if it takes git's merge to tell. The works of each must
/// meet only in their `edits`.
pub fn settle(
    trials: &TrialMerges,
    merges: &BTreeMap<usize, BaseMerge>,
    successions: &[Succession],
) -> Result<Vec<Option<Vec<Conflict>>>> {
    let edits = |work: usize| &merges[&work].affected.edits;
    let shared = |it: &Succession| shared_files(edits(it.first), edits(it.second));
    let mut wanted: BTreeMap<BlobPair, (&RepoPath, usize)> = BTreeMap::new();
    for succession in successions {
        for file in shared(succession) {
            wanted.insert(file.ours, (file.path, succession.first));
            wanted.insert(file.theirs, (file.path, succession.second));
        }
    }
    let diffs = diffs(trials, wanted)?;
    let conflicts = |succession| {
        let mut conflicts = Vec::new();
        for file in shared(succession) {
            let is_conflict = match (file.driver, diffs.get(&file.ours)?, diffs.get(&file.theirs)?) {
                (MergeDriver::Text, Some(ours), Some(theirs)) => hunks::conflict(ours, theirs)?,
                (MergeDriver::Union, Some(_), Some(_)) => false,
                _ => true,
            };
            conflicts.extend(is_conflict.then(|| Conflict { path: file.path.clone(), submodule: None }));
        }
        Some(conflicts)
    };
    Ok(successions.iter().map(conflicts).collect())
}

/// Leaves out a file of which two of the three versions are the same, since that always merges.
fn shared_files<'a>(
    first: &'a BTreeMap<RepoPath, ContentEdit>,
    second: &'a BTreeMap<RepoPath, ContentEdit>,
) -> impl Iterator<Item = CommonEdit<'a>> {
    second.iter().filter_map(|(path, &ContentEdit { at_fork, own, merged, driver })| {
        let landed = first.get(path)?.merged.filter(|_| merged.is_some())?;
        let file = CommonEdit { path, driver, ours: (at_fork, landed), theirs: (at_fork, own) };
        (landed != at_fork && own != at_fork && landed != own).then_some(file)
    })
}

/// Each pair comes with its path, and the work whose merge into the base has the new blob.
/// Those that cannot be read are left out.
fn diffs(
    trials: &TrialMerges,
    wanted: BTreeMap<BlobPair, (&RepoPath, usize)>,
) -> Result<HashMap<BlobPair, Diff>> {
    let cache = &trials.context.cache;
    let (mut diffs, mut works) = (HashMap::new(), BTreeSet::new());
    let mut missing: BTreeMap<&RepoPath, Vec<BlobPair>> = BTreeMap::new();
    for ((pair, (path, work)), cached) in
        wanted.iter().zip(cache.get_all(kinds::HUNKS, &Vec::from_iter(wanted.keys())))
    {
        match cached {
            Some(diff) => drop(diffs.insert(*pair, diff)),
            None => {
                missing.entry(path).or_default().push(*pair);
                works.insert(*work);
            }
        }
    }
    if missing.is_empty() {
        return Ok(diffs);
    }
    trials.merge_into_base(&Vec::from_iter(works))?;
    let blobs_of = |pairs: &[BlobPair]| BTreeSet::from_iter(pairs.iter().flat_map(|(old, new)| [*old, *new]));
    let blobs: Vec<Oid> = missing.values().flat_map(|pairs| blobs_of(pairs)).collect();
    let read = trials.scratch()?.repository.with_texts(&blobs, |contents| {
        let mut found = Vec::new();
        for pairs in missing.values() {
            let (mut table, mut versions, mut room) = (LineTable::default(), HashMap::new(), MOST_LINES);
            for blob in blobs_of(pairs) {
                let Some(content) = contents.read_bytes()?.filter(|_| room > 0) else { continue };
                let is_text = !content[..content.len().min(BINARY_PROBE)].contains(&0);
                let lines = is_text.then(|| table.read(&content));
                room = room.saturating_sub(lines.as_ref().map_or(0, Vec::len));
                versions.insert(blob, lines);
            }
            let diff = |pair @ (old, new): &BlobPair| {
                trials.context.deadline.check().ok()?;
                let texts = versions.get(old)?.as_ref().zip(versions.get(new)?.as_ref());
                let diff = texts.map(|(old, new)| table.hunks(old, new));
                cache.put(kinds::HUNKS, pair, &diff);
                Some((*pair, diff))
            };
            found.extend(parallel::map(pairs, diff).into_iter().flatten());
        }
        Ok(found)
    });
    // A partial clone may lack a blob, or a file may have changed since its snapshot was cached.
    diffs.extend(contain(read)?.unwrap_or_default());
    Ok(diffs)
}
