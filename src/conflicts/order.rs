//! The order of landing.

use std::collections::{BTreeMap, BTreeSet};

use super::Forecast;
use crate::model::DiskPath;

/// Those that conflict with the base come last, since they cannot land as they are, and the others by how
/// many they get in the way of. Nothing comes before what it is stacked on.
pub fn of(forecast: &Forecast) -> Vec<DiskPath> {
    let judged =
        || forecast.worktrees.iter().filter(|worktree| forecast.why_unknown(&worktree.dir).is_none());
    let mut rivals: BTreeMap<&DiskPath, usize> = BTreeMap::new();
    forecast.pairs.iter().flat_map(|pair| &pair.dirs).for_each(|dir| *rivals.entry(dir).or_default() += 1);
    let rank = |dir| (!forecast.base_paths(dir).is_empty(), rivals.get(dir).copied(), dir);

    let (mut awaited, mut above) = (BTreeMap::new(), BTreeMap::<_, Vec<_>>::new());
    for worktree in judged() {
        let lower: Vec<_> =
            worktree.stacked_on.iter().filter(|dir| forecast.why_unknown(dir).is_none()).collect();
        awaited.insert(&worktree.dir, lower.len());
        lower.into_iter().for_each(|dir| above.entry(dir).or_default().push(&worktree.dir));
    }
    let mut waiting: BTreeSet<_> = awaited.iter().map(|(dir, count)| (*count > 0, rank(*dir))).collect();
    let mut order = Vec::new();
    // One that still waits is taken only when none is free, as when reflogs contradict each other.
    while let Some((_, (.., dir))) = waiting.pop_first() {
        order.push(dir.clone());
        for upper in above.remove(dir).unwrap_or_default() {
            let count = awaited.entry(upper).or_default();
            *count -= 1;
            if *count == 0 && waiting.remove(&(true, rank(upper))) {
                waiting.insert((false, rank(upper)));
            }
        }
    }
    order
}
