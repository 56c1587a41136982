//! Merges one work into what the base would be once another has landed.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::affected_paths::{self, Overlap};
use super::file_merges;
use super::snapshot::Snapshot;
use super::stacks::{Stacks, Succession};
use super::trial_merge::{BaseMerge, MergeResult, TrialMerges};
use crate::cache::kinds;
use crate::error::{Result, contain};
use crate::git::tree_merge::{AttributeFiles, Conflict, Draft};
use crate::model::Oid;

/// What the merges of one round may write. After each round that is deleted, and the results are cached.
const ROUND_BYTES: u64 = 16 << 20;
/// What a merge writes besides files: a few trees, each in a block of its own.
const TREE_BYTES: u64 = 24 << 10;

/// The conflicts of each order in which two works that can meet could land. With `only`, that work is one
/// of the two.
pub fn conflicts(
    trials: &TrialMerges,
    merges: &BTreeMap<usize, BaseMerge>,
    stacks: &Stacks,
    only: Option<usize>,
) -> Result<Vec<(Succession, Result<Vec<Conflict>>)>> {
    let affected: Vec<_> = merges.iter().map(|(work, merge)| (*work, &merge.affected)).collect();
    let mut overlaps = affected_paths::overlaps(&affected);
    // These part at a commit of their own, and since then may each have changed a file and its sum not show it.
    let related =
        stacks.related.iter().filter(|(one, other)| merges.contains_key(one) && merges.contains_key(other));
    overlaps.extend(related.map(|pair| (*pair, Overlap::Any)));
    overlaps.retain(|(one, other), _| only.is_none_or(|only| only == *one || only == *other));

    let successions = |wanted: Overlap| -> Vec<Succession> {
        let pairs = overlaps.iter().filter(|(_, overlap)| **overlap == wanted);
        pairs.flat_map(|(pair, _)| stacks.successions(*pair)).collect()
    };
    let (in_edits, mut for_git, mut found) =
        (successions(Overlap::Edits), successions(Overlap::Any), Vec::new());
    for (succession, settled) in in_edits.iter().zip(file_merges::settle(trials, merges, &in_edits)?) {
        match settled {
            Some(conflicts) => found.push((*succession, Ok(conflicts))),
            None => for_git.push(*succession),
        }
    }
    let keys: Vec<_> = for_git
        .iter()
        .map(|it| key(trials, it, &merges[&it.first].snapshot, &merges[&it.second].snapshot))
        .collect();
    let mut missing = Vec::new();
    for (succession, cached) in for_git.iter().zip(trials.context.cache.get_all(kinds::PAIR_MERGE, &keys)) {
        match cached {
            Some(conflicts) => found.push((*succession, Ok(conflicts))),
            None => missing.push(*succession),
        }
    }
    found.extend(merge(trials, &missing)?);
    found.sort_by_key(|(it, _)| (it.first, it.second));
    Ok(found)
}

fn key<'a>(
    trials: &'a TrialMerges,
    it: &Succession,
    first: &Snapshot,
    second: &Snapshot,
) -> impl serde::Serialize + use<'a> {
    (trials.key(it.first, first), trials.key(it.second, second), it.rewritten)
}

/// A succession, and the merges of its two works into the base.
type Ready<'a> = (Succession, &'a MergeResult, &'a MergeResult);

fn merge(
    trials: &TrialMerges,
    successions: &[Succession],
) -> Result<Vec<(Succession, Result<Vec<Conflict>>)>> {
    if successions.is_empty() {
        return Ok(Vec::new());
    }
    let works = Vec::from_iter(BTreeSet::from_iter(successions.iter().flat_map(|it| [it.first, it.second])));
    trials.merge_into_base(&works)?;
    let scratch = trials.scratch()?;
    let results = || works.iter().filter_map(|work| Some((*work, trials.result(*work).ok()?)));
    let attributes: HashMap<usize, AttributeFiles> =
        results().map(|(work, result)| (work, scratch.attributes.after(&result.changes))).collect();
    let new_blobs =
        |result: &MergeResult| Vec::from_iter(result.changes.iter().filter_map(|file| Some(file.new?.id)));
    let sizes = scratch.repository.sizes(results().flat_map(|(_, result)| new_blobs(result)))?;
    // A merge writes no other files than those that its second work changes.
    let bytes: HashMap<usize, u64> = results()
        .map(|(work, result)| {
            (work, TREE_BYTES + new_blobs(result).iter().filter_map(|id| sizes.get(id)).sum::<u64>())
        })
        .collect();

    let (mut found, mut by_attributes) = (Vec::new(), BTreeMap::<&AttributeFiles, Vec<Ready>>::new());
    for it in successions {
        match contain(trials.result(it.first).and_then(|first| Ok((*it, first, trials.result(it.second)?))))?
        {
            Ok(ready) => by_attributes.entry(&attributes[&it.first]).or_default().push(ready),
            Err(error) => found.push((*it, Err(error))),
        }
    }
    for (attributes, all) in by_attributes {
        let mut rest = &all[..];
        while !rest.is_empty() {
            let mut written = 0;
            let fits = rest.iter().take_while(|(it, ..)| {
                written += bytes[&it.second];
                written <= ROUND_BYTES
            });
            let (round, later) = rest.split_at(fits.count().max(1));
            found.extend(round.iter().map(|(it, ..)| *it).zip(merge_round(trials, attributes, round)?));
            rest = later;
        }
    }
    Ok(found)
}

fn merge_round(
    trials: &TrialMerges,
    attributes: &AttributeFiles,
    round: &[Ready],
) -> Result<Vec<Result<Vec<Conflict>>>> {
    let repository = &trials.scratch()?.repository;
    let once_landed = |(it, first, _): &Ready| {
        let mut parents = vec![trials.base, first.snapshot.commit];
        parents.extend(trials.works[it.second].lineage.landed_tips.iter().chain(&it.rewritten));
        Draft { parents, tree: Some(first.merged.tree), edits: Vec::new() }
    };
    let ours = repository.commit(&Vec::from_iter(round.iter().map(once_landed)))?;
    let sides: Vec<(Oid, Oid)> =
        ours.into_iter().zip(round.iter().map(|(.., second)| second.snapshot.commit)).collect();
    let outcomes = repository.conflicts(attributes, &sides)?;
    for ((it, first, second), outcome) in round.iter().zip(&outcomes) {
        if let Ok(conflicts) = outcome {
            trials.context.cache.put(
                kinds::PAIR_MERGE,
                &key(trials, it, &first.snapshot, &second.snapshot),
                conflicts,
            );
        }
    }
    Ok(outcomes)
}
