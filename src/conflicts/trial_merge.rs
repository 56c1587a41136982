//! Merges the works that share a base into it. No scratch repository is made while the cache has the answers.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::OnceLock;

use super::affected_paths::{AffectedPaths, BlobsByPath};
use super::snapshot::{self, Snapshot};
use super::work::{WorkToMerge, unknown};
use crate::cache::kinds;
use crate::context::Context;
use crate::error::{Code, Error, Result, contain};
use crate::git::FileChange;
use crate::git::tree_merge::{
    AttributeFiles, Conflict, Draft, MergeDriver, MergeRepository, MergeRules, Merged,
};
use crate::model::{Oid, RepoPath};
use crate::os::parallel;

/// Works are known by their index in `works`, which is not empty.
pub struct TrialMerges<'a> {
    pub context: &'a Context,
    pub works: &'a [WorkToMerge<'a>],
    pub base: Oid,
    rules: MergeRules,
    scratch: OnceLock<Result<BaseInScratch>>,
    snapshots: Vec<OnceLock<Result<Snapshot>>>,
    results: Vec<OnceLock<Result<MergeResult>>>,
}

/// The scratch repository, and what the base has in it.
pub struct BaseInScratch {
    pub repository: MergeRepository,
    pub attributes: AttributeFiles,
    files: BlobsByPath,
}

/// What is cached of a work's merge into the base.
pub struct BaseMerge {
    pub snapshot: Snapshot,
    pub conflicts: Vec<Conflict>,
    pub affected: AffectedPaths,
}

impl BaseMerge {
    /// A conflict proves nothing in a file that one of the user's programs would have had a hand in. This takes
    /// those out of `paths`, and says why.
    pub fn take_doubtful(&self, paths: &mut BTreeSet<RepoPath>) -> Option<Error> {
        let mut doubt = None;
        for (files, cause) in [
            (&self.affected.merged_by_program, "only its merge driver can tell, and komrad runs none"),
            (&self.snapshot.unfiltered, "only its filter can say what git would store; commit it"),
        ] {
            for path in files.iter().filter(|path| paths.remove(path)) {
                doubt.get_or_insert_with(|| unknown(format!("{path} may conflict, but {cause}")));
            }
        }
        doubt
    }
}

/// That merge itself, in the scratch repository.
pub struct MergeResult {
    pub snapshot: Snapshot,
    pub merged: Merged,
    /// What it changes on the base.
    pub changes: Vec<FileChange>,
}

impl<'a> TrialMerges<'a> {
    pub fn new(context: &'a Context, works: &'a [WorkToMerge<'a>]) -> Result<TrialMerges<'a>> {
        Ok(TrialMerges {
            context,
            works,
            base: works[0].base,
            rules: works[0].opened.repository.merge_rules()?,
            scratch: OnceLock::new(),
            snapshots: works.iter().map(|_| OnceLock::new()).collect(),
            results: works.iter().map(|_| OnceLock::new()).collect(),
        })
    }

    /// All that a work's merges depend on.
    pub fn key(&self, work: usize, snapshot: &Snapshot) -> (u128, Oid, Oid, &[Oid], &[Oid]) {
        let lineage = &self.works[work].lineage;
        (self.rules.digest, self.base, snapshot.commit, &lineage.forks, &lineage.landed_tips)
    }

    /// For each work, how it would merge into the base.
    pub fn base_merges(&self) -> Result<Vec<Result<BaseMerge>>> {
        let numbers: Vec<usize> = (0..self.works.len()).collect();
        let cached = parallel::map(&numbers, |work| {
            let snapshot = self.cached_snapshot(*work)?;
            let cached = self.context.cache.get(kinds::BASE_MERGE, &self.key(*work, &snapshot));
            Ok(cached.map(|(conflicts, affected)| BaseMerge { snapshot, conflicts, affected }))
        });
        let missing: Vec<usize> =
            numbers.iter().copied().filter(|work| matches!(cached[*work], Ok(None))).collect();
        self.merge_into_base(&missing)?;
        let mut fresh = self.summarise(&missing)?;
        let merge = |(work, cached): (usize, Result<Option<BaseMerge>>)| {
            let merge = cached.transpose().or_else(|| fresh.remove(&work).map(Ok));
            contain(merge.unwrap_or_else(|| Err(self.failure(work))))
        };
        cached.into_iter().enumerate().map(merge).collect()
    }

    /// Sums up and caches the merges of those of `works` that have a result.
    fn summarise(&self, works: &[usize]) -> Result<BTreeMap<usize, BaseMerge>> {
        let results: Vec<(usize, &MergeResult)> =
            works.iter().filter_map(|work| Some((*work, self.result(*work).ok()?))).collect();
        if results.is_empty() {
            return Ok(BTreeMap::new());
        }
        let BaseInScratch { repository, attributes, files } = self.scratch()?;
        let forks = |work: usize| &self.works[work].lineage.forks;
        let since_fork = |work: usize, to: Oid| forks(work).iter().map(move |fork| (*fork, to));
        let spans: Vec<_> =
            results.iter().flat_map(|(work, it)| since_fork(*work, it.snapshot.commit)).collect();
        let own_changes = repository.changes(&spans)?;
        // Where the base has renamed a file, the driver goes by the new name.
        let landing = results.iter().flat_map(|(_, result)| &result.changes);
        let edited = own_changes
            .iter()
            .flatten()
            .chain(landing)
            .filter(|file| file.old.is_some() && file.new.is_some());
        let conflicting = results.iter().flat_map(|(_, result)| &result.merged.conflicts).map(|it| &it.path);
        let drivers =
            repository.drivers(attributes, edited.map(|file| &file.path).chain(conflicting).collect())?;

        let (mut own_changes, mut merges) = (own_changes.iter(), BTreeMap::new());
        for (work, MergeResult { snapshot, merged, changes }) in results.iter().copied() {
            let own: Vec<FileChange> =
                own_changes.by_ref().take(forks(work).len()).flatten().cloned().collect();
            let mut affected = AffectedPaths::new(&own, changes, &merged.conflicts, files);
            if affected.has_lost_a_file() {
                affected.widen(&repository.changes(&Vec::from_iter(since_fork(work, self.base)))?.concat());
            }
            let edits = own
                .iter()
                .chain(changes)
                .map(|file| &file.path)
                .chain(merged.conflicts.iter().map(|it| &it.path));
            affected.merged_by_program =
                edits.filter(|path| drivers.get(path) == Some(&MergeDriver::Program)).cloned().collect();
            if self.works[work].lineage.has_plain_fork()
                && attributes.after(changes) == *attributes
                && self.rules.merges_as_usual()
            {
                affected.note_edits(&own, changes, &merged.conflicts, files, &drivers);
            }
            self.context.cache.put(
                kinds::BASE_MERGE,
                &self.key(work, snapshot),
                &(&merged.conflicts, &affected),
            );
            merges.insert(
                work,
                BaseMerge { snapshot: snapshot.clone(), conflicts: merged.conflicts.clone(), affected },
            );
        }
        Ok(merges)
    }

    /// Gives each of `works` its `result`, unless it has one.
    pub fn merge_into_base(&self, works: &[usize]) -> Result<()> {
        let due: Vec<usize> =
            works.iter().copied().filter(|work| self.results[*work].get().is_none()).collect();
        let mut ready = Vec::new();
        for (work, snapshot) in due.iter().zip(parallel::map(&due, |work| self.snapshot(*work))) {
            match contain(snapshot)? {
                Ok(snapshot) => ready.push((*work, snapshot)),
                Err(error) => drop(self.results[*work].set(Err(error))),
            }
        }
        if ready.is_empty() {
            return Ok(());
        }
        let BaseInScratch { repository, attributes, .. } = self.scratch()?;
        let on_base = |others: &[Oid], tree| Draft {
            parents: [&[self.base], others].concat(),
            tree,
            edits: Vec::new(),
        };
        let bases: Vec<Draft> =
            ready.iter().map(|(work, _)| on_base(&self.works[*work].lineage.landed_tips, None)).collect();
        let sides: Vec<_> =
            repository.commit(&bases)?.into_iter().zip(ready.iter().map(|(_, it)| it.commit)).collect();
        let outcomes = repository.merge(attributes, &sides)?;

        let commits: Vec<Draft> =
            outcomes.iter().flatten().map(|merged| on_base(&[], Some(merged.tree))).collect();
        let spans: Vec<_> =
            repository.commit(&commits)?.into_iter().map(|commit| (self.base, commit)).collect();
        let mut changes = repository.changes(&spans)?.into_iter();
        for ((work, snapshot), outcome) in ready.into_iter().zip(outcomes) {
            let result =
                |merged| MergeResult { snapshot, merged, changes: changes.next().unwrap_or_default() };
            let _ = self.results[work].set(outcome.map(result));
        }
        Ok(())
    }

    /// After `merge_into_base`.
    pub fn result(&self, work: usize) -> Result<&MergeResult> {
        self.results[work].get().and_then(|result| result.as_ref().ok()).ok_or_else(|| self.failure(work))
    }

    fn failure(&self, work: usize) -> Error {
        let failure = self.results[work].get().and_then(|result| result.as_ref().err());
        failure.cloned().unwrap_or_else(|| Code::Internal.with("it was never merged"))
    }

    pub fn scratch(&self) -> Result<&BaseInScratch> {
        let open = || {
            let (common_dir, deadline) =
                (&self.works[0].opened.repository.common_dir, &self.context.deadline);
            let repository = MergeRepository::open(common_dir, self.base.is_sha256(), &self.rules, deadline)?;
            let files: BlobsByPath = repository.files(self.base)?.into_iter().collect();
            Ok(BaseInScratch { repository, attributes: AttributeFiles::among(&files), files })
        };
        self.scratch.get_or_init(open).as_ref().map_err(Clone::clone)
    }

    /// Its hash, at least: the commit may not be in the scratch repository.
    fn cached_snapshot(&self, work: usize) -> Result<Snapshot> {
        if self.works[work].is_all_committed() {
            return self.snapshot(work);
        }
        let key = || Ok((self.rules.digest, snapshot::fingerprint(&self.works[work])?));
        let before: (u128, u128) = key()?;
        if let Some(known) = self.context.cache.get(kinds::SNAPSHOT, &before) {
            return Ok(known);
        }
        let snapshot = self.snapshot(work)?;
        // Somebody may be at work there.
        if key()? == before {
            self.context.cache.put(kinds::SNAPSHOT, &before, &snapshot);
        }
        Ok(snapshot)
    }

    /// Of the files as they are now, which may be later than the cached one.
    fn snapshot(&self, work: usize) -> Result<Snapshot> {
        let WorkToMerge { opened, head, uncommitted, .. } = &self.works[work];
        if self.works[work].is_all_committed() {
            return Ok(Snapshot { commit: *head, unfiltered: Vec::new() });
        }
        let take = || {
            let (commit, unfiltered) =
                self.scratch()?.repository.commit_uncommitted(&opened.dir, *head, uncommitted)?;
            Ok(Snapshot { commit, unfiltered })
        };
        self.snapshots[work].get_or_init(take).clone()
    }
}
