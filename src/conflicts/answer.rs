//! The forecast as JSON has it.

use schemars::JsonSchema;
use serde::Serialize;

use crate::model::{DiskPath, Oid, RefName, RepoPath};

#[derive(Debug, Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Forecast {
    /// The worktrees that conflict with their base, sorted by dir.
    pub with_base: Vec<BaseConflict>,
    /// The worktrees of which one conflicts once the other has been merged, sorted by dirs.
    pub pairs: Vec<PairConflict>,
    /// An order of landing: those in nobody's way first, and a stack from the bottom. It leaves out the unknown.
    pub order: Vec<DiskPath>,
    /// The worktrees that could not be judged, or not in full, sorted by dir.
    pub unknown: Vec<Unjudged>,
    /// Each worktree that the other fields name, sorted by dir.
    pub worktrees: Vec<ForecastWorktree>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct BaseConflict {
    pub dir: DiskPath,
    /// Where merging it into the base conflicts, sorted.
    pub paths: Vec<RepoPath>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct PairConflict {
    /// Sorted.
    pub dirs: [DiskPath; 2],
    /// Where they conflict, sorted. A path on which either conflicts with the base is left to withBase.
    pub paths: Vec<RepoPath>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Unjudged {
    pub dir: DiskPath,
    pub reason: String,
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ForecastWorktree {
    pub dir: DiskPath,
    /// The primary checkout or bare repository. Empty where git has no record of the directory.
    pub repo_dir: DiskPath,
    /// Empty when HEAD is detached or cannot be read.
    pub branch: RefName,
    /// What it would be merged into. Empty where that is unknown.
    pub base_ref: RefName,
    /// The worktrees that it is stacked on, sorted.
    pub stacked_on: Vec<DiskPath>,
    /// The last of its commits that need not land again. It is judged as after `git rebase --onto BASE` from there.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rebase_from: Option<Oid>,
}

impl Forecast {
    /// Where the worktree at `dir` conflicts with its base.
    pub fn base_paths(&self, dir: &DiskPath) -> &[RepoPath] {
        let found = self.with_base.binary_search_by(|conflict| conflict.dir.cmp(dir));
        found.map_or(&[], |index| &self.with_base[index].paths)
    }

    pub fn why_unknown(&self, dir: &DiskPath) -> Option<&str> {
        let index = self.unknown.binary_search_by(|unjudged| unjudged.dir.cmp(dir)).ok()?;
        Some(&self.unknown[index].reason)
    }

    pub fn worktree(&self, dir: &DiskPath) -> Option<&ForecastWorktree> {
        Some(&self.worktrees[self.worktrees.binary_search_by(|worktree| worktree.dir.cmp(dir)).ok()?])
    }
}
