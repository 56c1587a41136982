//! The tree that a branch's work starts from.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::Serialize;

use crate::conflicts::Lineage;
use crate::error::{Code, Result};
use crate::git::tree_merge::{AttributeFiles, Draft, MergeRepository};
use crate::model::Oid;
use crate::worktree::Repository;
use crate::worktree::compare::Comparison;

/// Nearly always one commit. Otherwise other commits are merged into that, in a scratch repository.
#[derive(Clone, Serialize)]
pub struct Start {
    pub(super) commit: Oid,
    /// Further merge bases, and the commits that were picked from above one that has not landed, oldest first.
    /// A picked one comes with its parent.
    additions: Vec<(Oid, Option<Oid>)>,
}

/// A tree or a commit, and the scratch repository that has it if the real one does not.
pub(super) struct Tree {
    pub id: Oid,
    pub scratch: Option<MergeRepository>,
}

impl Tree {
    pub fn objects(&self) -> Result<Option<PathBuf>> {
        self.scratch.as_ref().map(MergeRepository::all_objects).transpose()
    }
}

pub(super) fn scratch_for(repository: &Repository, sample: Oid) -> Result<MergeRepository> {
    let (rules, deadline) = (repository.merge_rules()?, repository.git.deadline());
    MergeRepository::open(&repository.common_dir, sample.is_sha256(), &rules, deadline)
}

impl Start {
    pub fn of(repository: &Repository, head: Oid, base: Oid, comparison: &Comparison) -> Result<Start> {
        Start::of_each(repository, base, &[(head, comparison)]).remove(0)
    }

    /// One git serves all the heads, and none runs for those that have landed.
    pub(super) fn of_each(
        repository: &Repository,
        base: Oid,
        heads: &[(Oid, &Comparison)],
    ) -> Vec<Result<Start>> {
        let has_landed = |comparison: &Comparison| comparison.landed().is_ok_and(|landed| landed.landed);
        let open: Vec<Oid> =
            heads.iter().filter(|(_, comparison)| !has_landed(comparison)).map(|(head, _)| *head).collect();
        let lineages = Lineage::of_each(repository, &open, base)
            .map(|lineages| BTreeMap::from_iter(open.iter().zip(lineages)));
        let start = |&(head, comparison): &(Oid, &Comparison)| {
            if has_landed(comparison) {
                return Ok(Start { commit: head, additions: Vec::new() });
            }
            let landed = &comparison.landings().map_err(|cause| Code::FailedPrecondition.with(cause))?.landed;
            let by_hash = lineages.as_ref().map_err(Clone::clone)?[&head].clone();
            let lineage = by_hash.without_landed(repository, base, comparison)?;
            let picked = lineage.commits.iter().rev().filter_map(|commit| match commit.parents[..] {
                [parent] if landed.contains(&commit.id) => Some((commit.id, Some(parent))),
                _ => None,
            });
            let other_forks = lineage.forks.iter().skip(1).map(|fork| (*fork, None));
            Ok(Start { commit: lineage.fork()?, additions: other_forks.chain(picked).collect() })
        };
        heads.iter().map(start).collect()
    }

    pub(super) fn is_a_commit(&self) -> bool {
        self.additions.is_empty()
    }

    /// An addition that conflicts is left out, so its lines count as work.
    pub(super) fn tree(&self, repository: &Repository) -> Result<Tree> {
        if self.is_a_commit() {
            return Ok(Tree { id: self.commit, scratch: None });
        }
        let scratch = scratch_for(repository, self.commit)?;
        let attributes = AttributeFiles::among(&scratch.files(self.commit)?.into_iter().collect());
        let mut tree = None;
        for &(commit, parent) in &self.additions {
            // With the picked commit's parent as the merge base, the merge is a cherry-pick.
            let parents = [self.commit].into_iter().chain(parent).collect();
            let so_far = scratch.commit(&[Draft { parents, tree, edits: Vec::new() }])?[0];
            let merged = scratch.merge(&attributes, &[(so_far, commit)])?.remove(0)?;
            if merged.conflicts.is_empty() {
                tree = Some(merged.tree);
            }
        }
        Ok(Tree { id: tree.unwrap_or(self.commit), scratch: Some(scratch) })
    }
}
