//! Puts a forecast together. What goes wrong for one worktree makes only that one unknown.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::Path;

use super::lineage::Lineage;
use super::stacks::Stacks;
use super::trial_merge::{BaseMerge, TrialMerges};
use super::work::{ConflictInput, MergeStart, Unlanded, WorkToMerge};
use super::{
    BaseConflict, Forecast, ForecastWorktree, PairConflict, Unjudged, order, pairs, rewrites, submodules,
};
use crate::context::Context;
use crate::error::{Error, Result, contain};
use crate::model::{DiskPath, Mergeability, Oid, RefName, RepoPath};
use crate::os::parallel;
use crate::worktree::OpenedWorktree;

/// The conflicts of `worktrees`, which may be of several repositories. Two are compared if they have the
/// same repository and base. `unopened` are the directories that git does not answer for.
///
/// With `only`, a worktree's directory, just the pairs that it is in are looked at, and there is no `order`.
pub fn forecast(
    context: &Context,
    worktrees: &[ConflictInput],
    unopened: Vec<Unjudged>,
    only: Option<&Path>,
) -> Result<Forecast> {
    forecast_from(MergeStart::AfterLanded, context, worktrees, unopened, only)
}

fn forecast_from(
    start: MergeStart,
    context: &Context,
    worktrees: &[ConflictInput],
    unopened: Vec<Unjudged>,
    only: Option<&Path>,
) -> Result<Forecast> {
    let unknown = unopened.into_iter().map(|Unjudged { dir, reason }| (dir, reason)).collect();
    let mut findings = ForecastBuilder { unknown, ..ForecastBuilder::default() };
    let mut groups: BTreeMap<(&Path, Oid), Vec<Unlanded>> = BTreeMap::new();
    for (input, unlanded) in worktrees.iter().zip(parallel::map(worktrees, |input| input.unlanded())) {
        let dir = DiskPath::new(&input.opened.dir);
        match contain(unlanded)? {
            Ok(None) => {}
            Ok(Some(unlanded)) => {
                findings.base_refs.insert(dir, unlanded.base_ref.clone());
                groups
                    .entry((&input.opened.repository.common_dir, unlanded.base))
                    .or_default()
                    .push(unlanded);
            }
            Err(error) => findings.give_up(dir, error),
        }
    }
    findings.stack_on_bases(&groups);
    for group in groups.into_values() {
        let dirs: Vec<DiskPath> = group.iter().map(|unlanded| DiskPath::new(&unlanded.opened.dir)).collect();
        if only.is_none_or(|only| dirs.iter().any(|dir| dir.path() == only))
            && let Err(error) = contain(findings.judge(context, group, start, only))?
        {
            dirs.into_iter().for_each(|dir| findings.give_up(dir, error.clone()));
        }
    }
    let forecast = findings.into_forecast(worktrees);
    Ok(if only.is_some() { forecast } else { Forecast { order: order::of(&forecast), ..forecast } })
}

/// The paths at which one worktree conflicts with its base, or why that is unknown. No other is looked at.
pub fn with_base(context: &Context, worktree: ConflictInput) -> Result<Result<Vec<RepoPath>, String>> {
    Ok(merge_alone(MergeStart::AfterLanded, context, worktree)?.map(|merge| merge.conflicts))
}

/// As `with_base`, but where only a rebase avoids them, the conflicts of a plain merge count.
pub fn mergeability(context: &Context, worktree: ConflictInput) -> Result<Result<Mergeability, String>> {
    match merge_alone(MergeStart::AfterLanded, context, worktree)? {
        Ok(Mergeability { conflicts, rebase_from: rebase_from @ Some(_) }) if conflicts.is_empty() => {
            Ok(merge_alone(MergeStart::Fork, context, worktree)?
                .map(|plain| Mergeability { rebase_from, ..plain }))
        }
        merge => Ok(merge.map(|merge| Mergeability { rebase_from: None, ..merge })),
    }
}

fn merge_alone(
    start: MergeStart,
    context: &Context,
    worktree: ConflictInput,
) -> Result<Result<Mergeability, String>> {
    // Merging a worktree that is not behind would be a fast-forward.
    if contain(worktree.unlanded())?.is_ok_and(|work| work.is_none_or(|work| work.comparison.behind == 0)) {
        return Ok(Ok(Mergeability::default()));
    }
    let Forecast { mut with_base, mut unknown, worktrees, .. } =
        forecast_from(start, context, &[worktree], Vec::new(), None)?;
    Ok(match (with_base.pop(), unknown.pop()) {
        (None, Some(unjudged)) => Err(unjudged.reason),
        (conflict, _) => Ok(Mergeability {
            conflicts: conflict.map(|conflict| conflict.paths).unwrap_or_default(),
            rebase_from: worktrees.first().and_then(|worktree| worktree.rebase_from),
        }),
    })
}

/// Those that conflict with the base and are built on a commit that has landed in another form, with that commit.
fn rewritten_below(
    context: &Context,
    works: &[WorkToMerge],
    merges: &[Result<BaseMerge>],
) -> Result<Vec<(usize, Oid)>> {
    let mut found = Vec::new();
    for (number, (work, merge)) in works.iter().zip(merges).enumerate() {
        let is_built_on_something = work.lineage.commits.len() + usize::from(!work.is_all_committed()) > 1;
        if is_built_on_something && merge.as_ref().is_ok_and(|merge| !merge.conflicts.is_empty()) {
            found.extend(
                contain(rewrites::landed_in_another_form(context, work))?
                    .ok()
                    .flatten()
                    .map(|tip| (number, tip)),
            );
        }
    }
    Ok(found)
}

/// All by directory.
#[derive(Default)]
struct ForecastBuilder {
    /// Has each worktree with work.
    base_refs: BTreeMap<DiskPath, RefName>,
    with_base: BTreeMap<DiskPath, BTreeSet<RepoPath>>,
    pairs: BTreeMap<[DiskPath; 2], BTreeSet<RepoPath>>,
    stacked_on: BTreeMap<DiskPath, BTreeSet<DiskPath>>,
    rebase_from: BTreeMap<DiskPath, Oid>,
    unknown: BTreeMap<DiskPath, String>,
}

impl ForecastBuilder {
    fn give_up(&mut self, dir: DiskPath, error: Error) {
        self.unknown.entry(dir).or_insert(error.message);
    }

    /// A worktree whose base is another's branch is stacked on that one.
    fn stack_on_bases(&mut self, groups: &BTreeMap<(&Path, Oid), Vec<Unlanded>>) {
        for lower in groups.values().flatten().filter(|lower| lower.has_commits) {
            let uppers = groups.get(&(lower.opened.repository.common_dir.as_path(), lower.head));
            for upper in uppers.into_iter().flatten() {
                let below = self.stacked_on.entry(DiskPath::new(&upper.opened.dir)).or_default();
                below.insert(DiskPath::new(&lower.opened.dir));
            }
        }
    }

    /// Of worktrees that have one repository and one base.
    fn judge(
        &mut self,
        context: &Context,
        group: Vec<Unlanded>,
        start: MergeStart,
        only: Option<&Path>,
    ) -> Result<()> {
        let heads: Vec<Oid> = group.iter().map(|unlanded| unlanded.head).collect();
        let lineages = Lineage::of_each(&group[0].opened.repository, &heads, group[0].base)?;
        let mut works = Vec::new();
        for (unlanded, lineage) in group.into_iter().zip(lineages) {
            let dir = DiskPath::new(&unlanded.opened.dir);
            match contain(unlanded.into_work(lineage, start))? {
                Ok(work) => works.push(work),
                Err(error) => self.give_up(dir, error),
            }
        }
        if works.is_empty() {
            return Ok(());
        }
        let mut trials = TrialMerges::new(context, &works)?;
        let mut merges = trials.base_merges()?;
        let rewritten =
            if start == MergeStart::Fork { Vec::new() } else { rewritten_below(context, &works, &merges)? };
        if !rewritten.is_empty() {
            drop(trials);
            for (number, tip) in rewritten {
                let work = &mut works[number];
                work.lineage = work.lineage.clone().above(&work.opened.repository, work.base, tip)?;
            }
            trials = TrialMerges::new(context, &works)?;
            merges = trials.base_merges()?;
        }
        let (merges, stacks) = (self.against_the_base(&works, merges)?, Stacks::find(&works));
        for (lower, upper) in &stacks.layers {
            self.stacked_on.entry(works[*upper].dir()).or_default().insert(works[*lower].dir());
        }
        match only.map(|only| works.iter().position(|work| work.opened.dir == only)) {
            Some(None) => Ok(()),
            only => self.against_each_other(&trials, &merges, &stacks, only.flatten()),
        }
    }

    /// Returns the merges that are known.
    fn against_the_base(
        &mut self,
        works: &[WorkToMerge],
        merges: Vec<Result<BaseMerge>>,
    ) -> Result<BTreeMap<usize, BaseMerge>> {
        let mut known = BTreeMap::new();
        for (number, (work, merge)) in works.iter().zip(merges).enumerate() {
            work.left_out.iter().for_each(|cause| self.give_up(work.dir(), cause.clone()));
            self.rebase_from.extend(work.lineage.landed_tips.first().map(|tip| (work.dir(), *tip)));
            match merge {
                Err(error) => self.give_up(work.dir(), error),
                // Such as an edit that was staged and then undone, or one inside a submodule.
                Ok(merge) if merge.affected.is_empty() && work.lineage.commits.is_empty() => {
                    self.base_refs.remove(&work.dir());
                }
                Ok(merge) => {
                    let mut paths = submodules::unsettled(&merge.conflicts, &[work])?;
                    if let Some(doubt) = merge.take_doubtful(&mut paths) {
                        self.give_up(work.dir(), doubt);
                    }
                    self.with_base.insert(work.dir(), paths);
                    known.insert(number, merge);
                }
            }
        }
        Ok(known)
    }

    fn against_each_other(
        &mut self,
        trials: &TrialMerges,
        merges: &BTreeMap<usize, BaseMerge>,
        stacks: &Stacks,
        only: Option<usize>,
    ) -> Result<()> {
        for (succession, outcome) in pairs::conflicts(trials, merges, stacks, only)? {
            let numbers = [succession.first, succession.second];
            let sides = numbers.map(|number| &trials.works[number]);
            let mut paths = match outcome {
                Ok(conflicts) if conflicts.is_empty() => continue,
                Ok(conflicts) => submodules::unsettled(&conflicts, &sides)?,
                Err(error) => {
                    self.give_up(sides[1].dir(), error);
                    continue;
                }
            };
            paths.retain(|path| sides.iter().all(|work| !self.with_base[&work.dir()].contains(path)));
            let found = paths.clone();
            for (number, work) in numbers.iter().zip(sides) {
                let mut sure = found.clone();
                if let Some(doubt) = merges[number].take_doubtful(&mut sure) {
                    self.give_up(work.dir(), doubt);
                    paths.retain(|path| sure.contains(path));
                }
            }
            let mut dirs = sides.map(WorkToMerge::dir);
            dirs.sort();
            self.pairs.entry(dirs).or_default().extend(paths);
        }
        Ok(())
    }

    fn into_forecast(mut self, inputs: &[ConflictInput]) -> Forecast {
        let opened: HashMap<&Path, &OpenedWorktree> =
            inputs.iter().map(|input| (input.opened.dir.as_path(), input.opened)).collect();
        let named: BTreeSet<&DiskPath> = self.base_refs.keys().chain(self.unknown.keys()).collect();
        let worktree = |dir: &DiskPath| {
            let opened = opened.get(dir.path());
            ForecastWorktree {
                dir: dir.clone(),
                repo_dir: opened
                    .and_then(|opened| opened.repository.dir().ok())
                    .map(DiskPath::new)
                    .unwrap_or_default(),
                branch: opened.and_then(|opened| opened.head.branch.clone()).unwrap_or_default(),
                base_ref: self.base_refs.get(dir).cloned().unwrap_or_default(),
                stacked_on: self.stacked_on.get(dir).into_iter().flatten().cloned().collect(),
                rebase_from: self.rebase_from.get(dir).copied(),
            }
        };
        let worktrees = named.into_iter().map(worktree).collect();
        self.with_base.retain(|_, paths| !paths.is_empty());
        self.pairs.retain(|_, paths| !paths.is_empty());
        Forecast {
            with_base: (self.with_base.into_iter())
                .map(|(dir, paths)| BaseConflict { dir, paths: Vec::from_iter(paths) })
                .collect(),
            pairs: self
                .pairs
                .into_iter()
                .map(|(dirs, paths)| PairConflict { dirs, paths: Vec::from_iter(paths) })
                .collect(),
            order: Vec::new(),
            unknown: self.unknown.into_iter().map(|(dir, reason)| Unjudged { dir, reason }).collect(),
            worktrees,
        }
    }
}
