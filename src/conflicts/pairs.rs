//! Merges one work into what the base would be once another has landed.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::snapshot::Snapshot;
use super::trial_merge::{Attributes, TrialMerges};
use crate::error::{Result, contain};
use crate::git::tree_merge::{Conflict, Draft};
use crate::model::Oid;
use crate::os::parallel;

const PAIR: &str = "forecast-pair/1";
/// Results are kept after so many merges, so that a call which runs out of time still helps the next.
const ROUND: usize = 1000;

/// Two works, in the order in which they land.
#[derive(Clone, Copy)]
pub struct Succession {
    pub first: usize,
    pub second: usize,
    /// A commit of the second's that the first stands for, although it does not hold it.
    pub rewritten: Option<Oid>,
}

type Outcome = Result<Vec<Conflict>>;

/// `recalled` has a snapshot for each work that the successions name.
pub fn conflicts(
    trials: &TrialMerges,
    recalled: &BTreeMap<usize, &Snapshot>,
    successions: &[Succession],
) -> Result<Vec<Outcome>> {
    let key = |it: &Succession, first: &Snapshot, second: &Snapshot| {
        (trials.identity(it.first, first), trials.identity(it.second, second), it.rewritten)
    };
    let keys: Vec<_> =
        successions.iter().map(|it| key(it, recalled[&it.first], recalled[&it.second])).collect();
    let kept: Vec<Option<Vec<Conflict>>> = trials.context.cache.get_all(PAIR, &keys);
    let missing: Vec<usize> = (0..kept.len()).filter(|number| kept[*number].is_none()).collect();
    let mut outcomes: Vec<Outcome> = kept.into_iter().map(|kept| Ok(kept.unwrap_or_default())).collect();

    let each = |side: fn(&Succession) -> usize| {
        Vec::from_iter(missing.iter().map(|number| side(&successions[*number])).collect::<BTreeSet<_>>())
    };
    let (firsts, seconds) = (each(|it| it.first), each(|it| it.second));
    trials.land(&firsts)?;
    parallel::map(&seconds, |work| drop(trials.snapshot(*work)));
    let mut attributes: HashMap<usize, Attributes> = HashMap::new();
    for (work, landing) in firsts.iter().filter_map(|work| Some((*work, trials.landing(*work).ok()?))) {
        attributes.insert(work, trials.attributes_after(&landing.changes)?);
    }

    let mut batches: BTreeMap<&Attributes, Vec<_>> = BTreeMap::new();
    for number in missing {
        let it = &successions[number];
        match contain(trials.landing(it.first).and_then(|first| Ok((first, trials.snapshot(it.second)?))))? {
            Ok((first, second)) => {
                batches.entry(&attributes[&it.first]).or_default().push((number, first, second))
            }
            Err(error) => outcomes[number] = Err(error),
        }
    }
    let rounds =
        batches.iter().flat_map(|(attributes, all)| all.chunks(ROUND).map(move |it| (*attributes, it)));
    for (attributes, batch) in rounds {
        let (bench, _) = trials.bench()?;
        let mut drafts = Vec::new();
        for (number, first, _) in batch {
            let it = &successions[*number];
            let mut parents = vec![trials.base, first.snapshot.commit];
            parents.extend(trials.works[it.second].lineage.landed_tips.iter().chain(&it.rewritten));
            drafts.push(Draft { parents, tree: Some(first.merged.tree), edits: Vec::new() });
        }
        let theirs = batch.iter().map(|(_, _, second)| second.commit);
        let sides: Vec<(Oid, Oid)> = bench.commit(&drafts)?.into_iter().zip(theirs).collect();
        for ((number, first, second), merged) in batch.iter().zip(bench.merge(attributes, &sides)?) {
            outcomes[*number] = merged.map(|merged| merged.conflicts);
            if let Ok(conflicts) = &outcomes[*number] {
                trials.context.cache.put(
                    PAIR,
                    &key(&successions[*number], &first.snapshot, second),
                    conflicts,
                );
            }
        }
    }
    Ok(outcomes)
}
