//! Puts a forecast together. What goes wrong for one worktree makes only that one unknown.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::Path;

use super::lineage::Lineage;
use super::pairs::{self, Succession};
use super::stacks::Stacks;
use super::trial_merge::{Prospect, TrialMerges};
use super::work::{Measured, Question, Work, unknown};
use super::{
    BaseConflict, Forecast, ForecastWorktree, PairConflict, Unjudged, affected_paths, order, submodules,
};
use crate::context::Context;
use crate::error::{Error, Result, contain};
use crate::model::{Oid, OsText, Uncommitted};
use crate::os::parallel;
use crate::worktree::OpenedWorktree;
use crate::worktree::discover::{self, DiscoveredWorktree};

/// The forecast for the repository around `repo`, or with none, for all that are known. Two worktrees
/// are compared if they have the same base.
pub fn of_repository(context: &Context, repo: Option<&Path>, question: &Question) -> Result<Forecast> {
    let discovery = discover::within(context, repo)?;
    let found = &discovery.found;
    let agents = context.store.agents()?;
    let surveyed = parallel::map(found, |found| match found.opened.as_ref().map_err(Clone::clone)? {
        None => Err(unknown("git has no record of this directory")),
        Some(opened) if opened.bare => Ok(None),
        Some(opened) => question.survey(context, opened, &agents),
    });
    let mut findings = Findings::default();
    let mut groups: BTreeMap<(&Path, Oid), Vec<(Measured, Uncommitted)>> = BTreeMap::new();
    for (found, surveyed) in found.iter().zip(surveyed) {
        match contain(surveyed)? {
            Ok(None) => {}
            Ok(Some((measured, uncommitted))) => {
                let group = (measured.opened.repository.common_dir.as_path(), measured.base.commit);
                findings.base_refs.insert(OsText::new(&measured.opened.dir), measured.base.reference.clone());
                groups.entry(group).or_default().push((measured, uncommitted));
            }
            Err(error) => findings.give_up(OsText::new(&found.located.dir), error),
        }
    }
    findings.stack_on_bases(&groups);
    for group in groups.into_values() {
        let dirs: Vec<OsText> = group.iter().map(|(measured, _)| OsText::new(&measured.opened.dir)).collect();
        if let Err(error) = contain(findings.judge(context, group))? {
            dirs.into_iter().for_each(|dir| findings.give_up(dir, error.clone()));
        }
    }
    Ok(findings.into_forecast(found))
}

/// All by directory.
#[derive(Default)]
struct Findings {
    /// Has each worktree with work.
    base_refs: BTreeMap<OsText, OsText>,
    with_base: BTreeMap<OsText, BTreeSet<OsText>>,
    pairs: BTreeMap<[OsText; 2], BTreeSet<OsText>>,
    stacked_on: BTreeMap<OsText, BTreeSet<OsText>>,
    unknown: BTreeMap<OsText, String>,
}

impl Findings {
    fn give_up(&mut self, dir: OsText, error: Error) {
        self.unknown.entry(dir).or_insert(error.message);
    }

    /// A worktree whose base is another's branch is stacked on that one.
    fn stack_on_bases(&mut self, groups: &BTreeMap<(&Path, Oid), Vec<(Measured, Uncommitted)>>) {
        for (lower, _) in groups.values().flatten().filter(|(lower, _)| !lower.landed.landed) {
            let uppers = groups.get(&(lower.opened.repository.common_dir.as_path(), lower.head));
            for (upper, _) in uppers.into_iter().flatten() {
                let below = self.stacked_on.entry(OsText::new(&upper.opened.dir)).or_default();
                below.insert(OsText::new(&lower.opened.dir));
            }
        }
    }

    /// Of worktrees that have one repository and one base.
    fn judge(&mut self, context: &Context, group: Vec<(Measured, Uncommitted)>) -> Result<()> {
        let heads: Vec<Oid> = group.iter().map(|(measured, _)| measured.head).collect();
        let lineages =
            Lineage::of_each(context, &group[0].0.opened.repository, &heads, group[0].0.base.commit)?;
        let mut works = Vec::new();
        for ((measured, uncommitted), lineage) in group.into_iter().zip(lineages) {
            let dir = OsText::new(&measured.opened.dir);
            match contain(measured.into_work(context, lineage, uncommitted))? {
                Ok(work) => works.push(work),
                Err(error) => self.give_up(dir, error),
            }
        }
        if works.is_empty() {
            return Ok(());
        }
        let trials = TrialMerges::new(context, &works)?;
        let (prospects, stacks) = parallel::both(|| trials.prospects(), || Stacks::find(&works));
        let prospects = self.against_the_base(&works, prospects?)?;
        for (lower, upper) in &stacks.layers {
            self.stacked_on.entry(works[*upper].dir()).or_default().insert(works[*lower].dir());
        }
        self.against_each_other(&trials, &prospects, &stacks)
    }

    /// Returns the prospects that are known.
    fn against_the_base(
        &mut self,
        works: &[Work],
        prospects: Vec<Result<Prospect>>,
    ) -> Result<BTreeMap<usize, Prospect>> {
        let mut known = BTreeMap::new();
        for (number, (work, prospect)) in works.iter().zip(prospects).enumerate() {
            match prospect {
                Err(error) => self.give_up(work.dir(), error),
                // Such as an edit that was staged and then undone, or one inside a submodule.
                Ok(prospect) if prospect.affected.is_empty() && work.lineage.commits.is_empty() => {
                    self.base_refs.remove(&work.dir());
                }
                Ok(prospect) => {
                    let mut paths = submodules::unsettled(&prospect.conflicts, &[work])?;
                    if let Some(doubt) = prospect.snapshot.take_doubtful(&mut paths) {
                        self.give_up(work.dir(), doubt);
                    }
                    self.with_base.insert(work.dir(), paths);
                    known.insert(number, prospect);
                }
            }
        }
        Ok(known)
    }

    fn against_each_other(
        &mut self,
        trials: &TrialMerges,
        prospects: &BTreeMap<usize, Prospect>,
        stacks: &Stacks,
    ) -> Result<()> {
        let all_affected: Vec<_> =
            prospects.iter().map(|(work, prospect)| (*work, &prospect.affected)).collect();
        let mut suspects = affected_paths::overlapping(&all_affected);
        // These part at a commit of their own, and since then may each have changed a file and its sum not show it.
        let both_known =
            |(one, other): &&(usize, usize)| prospects.contains_key(one) && prospects.contains_key(other);
        suspects.extend(stacks.related.iter().filter(both_known));
        let successions: Vec<Succession> =
            suspects.into_iter().flat_map(|pair| stacks.successions(pair)).collect();
        let snapshots = prospects.iter().map(|(work, prospect)| (*work, &prospect.snapshot)).collect();

        for (succession, outcome) in
            successions.iter().zip(pairs::conflicts(trials, &snapshots, &successions)?)
        {
            let numbers = [succession.first, succession.second];
            let sides = numbers.map(|number| &trials.works[number]);
            let mut paths = match outcome {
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
                if let Some(doubt) = prospects[number].snapshot.take_doubtful(&mut sure) {
                    self.give_up(work.dir(), doubt);
                    paths.retain(|path| sure.contains(path));
                }
            }
            let mut dirs = sides.map(Work::dir);
            dirs.sort();
            self.pairs.entry(dirs).or_default().extend(paths);
        }
        Ok(())
    }

    fn into_forecast(mut self, found: &[DiscoveredWorktree]) -> Forecast {
        let opened: HashMap<&Path, &OpenedWorktree> = found
            .iter()
            .filter_map(|it| Some((it.located.dir.as_path(), it.opened.as_ref().ok()?.as_ref()?)))
            .collect();
        let named: BTreeSet<&OsText> = self.base_refs.keys().chain(self.unknown.keys()).collect();
        let worktree = |dir: &OsText| {
            let opened = opened.get(dir.path());
            ForecastWorktree {
                dir: dir.clone(),
                repo_dir: opened
                    .and_then(|opened| opened.repository.dir().ok())
                    .map(OsText::new)
                    .unwrap_or_default(),
                branch: opened.and_then(|opened| opened.head.branch.clone()).unwrap_or_default(),
                base_ref: self.base_refs.get(dir).cloned().unwrap_or_default(),
                stacked_on: self.stacked_on.get(dir).into_iter().flatten().cloned().collect(),
            }
        };
        let worktrees = named.into_iter().map(worktree).collect();
        self.with_base.retain(|_, paths| !paths.is_empty());
        self.pairs.retain(|_, paths| !paths.is_empty());
        let forecast = Forecast {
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
        };
        Forecast { order: order::of(&forecast), ..forecast }
    }
}
