//! Merges the works that share a base into it. No workbench is set up while the cache has the answers.

use std::collections::BTreeMap;
use std::sync::OnceLock;

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_128;

use super::affected_paths::{AffectedPaths, Files};
use super::snapshot::{self, Snapshot};
use super::work::Work;
use crate::context::Context;
use crate::error::{Code, Error, Result, contain};
use crate::git::FileChange;
use crate::git::tree_merge::{Conflict, Draft, Merged, Rules, Workbench};
use crate::model::{Oid, OsText};
use crate::os::parallel;

const SNAPSHOT: &str = "forecast-snapshot/1";
const WITH_BASE: &str = "forecast-base/1";

/// Works are known by their index in `works`, which is not empty.
pub struct TrialMerges<'a> {
    pub context: &'a Context,
    pub works: &'a [Work<'a>],
    pub base: Oid,
    rules: Rules,
    rules_hash: u128,
    bench: OnceLock<Result<(Workbench, Files)>>,
    snapshots: Vec<OnceLock<Result<Snapshot>>>,
    landings: Vec<OnceLock<Result<Landing>>>,
}

/// What is kept of a work's merge into the base.
#[derive(Serialize, Deserialize)]
pub struct Prospect {
    pub snapshot: Snapshot,
    pub conflicts: Vec<Conflict>,
    pub affected: AffectedPaths,
}

/// That merge itself, on the workbench.
pub struct Landing {
    pub snapshot: Snapshot,
    pub merged: Merged,
    /// What it changes on the base.
    pub changes: Vec<FileChange>,
}

/// All that a work's merges depend on.
pub type Identity<'a> = (u128, Oid, Oid, &'a [Oid]);

/// The `.gitattributes` files of a tree.
pub type Attributes = BTreeMap<OsText, Oid>;

impl<'a> TrialMerges<'a> {
    pub fn new(context: &'a Context, works: &'a [Work<'a>]) -> Result<TrialMerges<'a>> {
        let repository = &works[0].opened.repository;
        let rules = repository.git.merge_rules(&repository.common_dir)?;
        Ok(TrialMerges {
            context,
            works,
            base: works[0].base.commit,
            rules_hash: xxh3_128(&postcard::to_stdvec(&rules).unwrap_or_default()),
            rules,
            bench: OnceLock::new(),
            snapshots: works.iter().map(|_| OnceLock::new()).collect(),
            landings: works.iter().map(|_| OnceLock::new()).collect(),
        })
    }

    pub fn identity(&self, work: usize, snapshot: &Snapshot) -> Identity<'_> {
        (self.rules_hash, self.base, snapshot.commit, &self.works[work].lineage.landed_tips)
    }

    /// For each work, how it would merge into the base.
    pub fn prospects(&self) -> Result<Vec<Result<Prospect>>> {
        let numbers: Vec<usize> = (0..self.works.len()).collect();
        let recalled = parallel::map(&numbers, |work| {
            let snapshot = self.recalled_snapshot(*work)?;
            let kept = self.context.cache.get(WITH_BASE, &self.identity(*work, &snapshot));
            Ok(kept.map(|(conflicts, affected)| Prospect { snapshot, conflicts, affected }))
        });
        let missing: Vec<usize> =
            numbers.iter().copied().filter(|work| matches!(recalled[*work], Ok(None))).collect();
        self.land(&missing)?;
        let mut fresh = self.assess(&missing)?;
        let prospect = |(work, recalled): (usize, Result<Option<Prospect>>)| {
            let prospect = recalled.transpose().or_else(|| fresh.remove(&work).map(Ok));
            contain(prospect.unwrap_or_else(|| Err(self.failure_to_land(work))))
        };
        recalled.into_iter().enumerate().map(prospect).collect()
    }

    /// The prospects of those of `works` that have a landing.
    fn assess(&self, works: &[usize]) -> Result<BTreeMap<usize, Prospect>> {
        let landed: Vec<(usize, &Landing)> =
            works.iter().filter_map(|work| Some((*work, self.landing(*work).ok()?))).collect();
        if landed.is_empty() {
            return Ok(BTreeMap::new());
        }
        let (bench, base_files) = self.bench()?;
        let forks = |work: usize| &self.works[work].lineage.forks;
        let since_fork = |work: usize, to: Oid| forks(work).iter().map(move |fork| (*fork, to));
        let spans: Vec<_> =
            landed.iter().flat_map(|(work, it)| since_fork(*work, it.snapshot.commit)).collect();
        let mut own_changes = bench.changes(&spans)?.into_iter();

        let mut prospects = BTreeMap::new();
        for (work, Landing { snapshot, merged, changes }) in landed {
            let own: Vec<FileChange> = own_changes.by_ref().take(forks(work).len()).flatten().collect();
            let mut affected = AffectedPaths::new(&own, changes, &merged.conflicts, base_files);
            if affected.is_adrift() {
                affected.widen(&bench.changes(&since_fork(work, self.base).collect::<Vec<_>>())?.concat());
            }
            self.context.cache.put(
                WITH_BASE,
                &self.identity(work, snapshot),
                &(&merged.conflicts, &affected),
            );
            prospects.insert(
                work,
                Prospect { snapshot: snapshot.clone(), conflicts: merged.conflicts.clone(), affected },
            );
        }
        Ok(prospects)
    }

    /// Merges each of `works` into the base, unless that has been done.
    pub fn land(&self, works: &[usize]) -> Result<()> {
        let due: Vec<usize> =
            works.iter().copied().filter(|work| self.landings[*work].get().is_none()).collect();
        let mut ready = Vec::new();
        for (work, snapshot) in due.iter().zip(parallel::map(&due, |work| self.snapshot(*work))) {
            match contain(snapshot)? {
                Ok(snapshot) => ready.push((*work, snapshot)),
                Err(error) => drop(self.landings[*work].set(Err(error))),
            }
        }
        if ready.is_empty() {
            return Ok(());
        }
        let (bench, _) = self.bench()?;
        let on_base = |others: &[Oid], tree| Draft {
            parents: [&[self.base], others].concat(),
            tree,
            edits: Vec::new(),
        };
        let bases: Vec<Draft> =
            ready.iter().map(|(work, _)| on_base(&self.works[*work].lineage.landed_tips, None)).collect();
        let sides: Vec<_> =
            bench.commit(&bases)?.into_iter().zip(ready.iter().map(|(_, it)| it.commit)).collect();
        let outcomes = bench.merge(&self.attributes_after(&[])?, &sides)?;

        let results: Vec<Draft> =
            outcomes.iter().flatten().map(|merged| on_base(&[], Some(merged.tree))).collect();
        let spans: Vec<_> = bench.commit(&results)?.into_iter().map(|result| (self.base, result)).collect();
        let mut changes = bench.changes(&spans)?.into_iter();
        for ((work, snapshot), outcome) in ready.into_iter().zip(outcomes) {
            let landing = outcome.map(|merged| Landing {
                snapshot,
                merged,
                changes: changes.next().unwrap_or_default(),
            });
            let _ = self.landings[work].set(landing);
        }
        Ok(())
    }

    /// After `land`.
    pub fn landing(&self, work: usize) -> Result<&Landing> {
        self.landings[work]
            .get()
            .and_then(|landing| landing.as_ref().ok())
            .ok_or_else(|| self.failure_to_land(work))
    }

    fn failure_to_land(&self, work: usize) -> Error {
        let failure = self.landings[work].get().and_then(|landing| landing.as_ref().err());
        failure.cloned().unwrap_or_else(|| Code::Internal.with("it was never merged"))
    }

    /// A merge goes by the attributes of the side that is checked out: the base, with `changes` made to it.
    pub fn attributes_after(&self, changes: &[FileChange]) -> Result<Attributes> {
        let (_, base_files) = self.bench()?;
        let mut attributes = Attributes::new();
        let on_base = base_files.iter().map(|(path, blob)| (path, Some(*blob)));
        for (path, blob) in on_base.chain(changes.iter().map(|change| (&change.path, change.new))) {
            if path.bytes().ends_with(b".gitattributes") {
                match blob.filter(|blob| blob.is_file()) {
                    Some(blob) => attributes.insert(path.clone(), blob.id),
                    None => attributes.remove(path),
                };
            }
        }
        Ok(attributes)
    }

    /// The workbench, and the files of the base.
    pub fn bench(&self) -> Result<&(Workbench, Files)> {
        let open = || {
            let common_dir = &self.works[0].opened.repository.common_dir;
            let bench =
                Workbench::open(common_dir, self.base.is_sha256(), &self.rules, &self.context.deadline)?;
            let files = bench.files(self.base)?.into_iter().collect();
            Ok((bench, files))
        };
        self.bench.get_or_init(open).as_ref().map_err(Clone::clone)
    }

    /// Its hash, at least: the commit may not be on the workbench.
    fn recalled_snapshot(&self, work: usize) -> Result<Snapshot> {
        if self.works[work].is_all_committed() {
            return self.snapshot(work);
        }
        let key = || Ok((self.rules_hash, snapshot::fingerprint(&self.works[work])?));
        let before: (u128, u128) = key()?;
        if let Some(known) = self.context.cache.get(SNAPSHOT, &before) {
            return Ok(known);
        }
        let snapshot = self.snapshot(work)?;
        // Somebody may be at work there.
        if key()? == before {
            self.context.cache.put(SNAPSHOT, &before, &snapshot);
        }
        Ok(snapshot)
    }

    /// Of the files as they are now, which may be later than the recalled one.
    pub fn snapshot(&self, work: usize) -> Result<Snapshot> {
        let Work { opened, head, uncommitted, .. } = &self.works[work];
        if self.works[work].is_all_committed() {
            return Ok(Snapshot { commit: *head, unfiltered: Vec::new() });
        }
        let take = || {
            let (commit, unfiltered) = self.bench()?.0.commit_uncommitted(&opened.dir, *head, uncommitted)?;
            Ok(Snapshot { commit, unfiltered })
        };
        self.snapshots[work].get_or_init(take).clone()
    }
}
