//! Hands a report's facts to `conflicts`, and sorts its answer by worktree.

use std::collections::HashMap;
use std::path::Path;
use std::sync::LazyLock;

use super::{Report, WorktreeReport};
use crate::conflicts::{self, ConflictInput, Forecast, Unjudged};
use crate::error::{Error, Result, contain};
use crate::model::{ConflictingWorktree, Conflicts, DiskPath, Mergeability};
use crate::os::parallel;
use crate::verdict::NO_RECORD;
use crate::worktree::compare::Comparison;

impl Report {
    /// Of all pairs, or of those that have the worktree at `only` in them.
    pub fn forecast(&self, only: Option<&Path>) -> Result<Forecast> {
        self.read_ahead(false);
        let (mut inputs, mut unknown) = (Vec::new(), Vec::new());
        for worktree in &self.worktrees {
            match worktree.conflict_input()? {
                Ok(input) => inputs.push(input),
                Err(reason) => unknown.push(Unjudged { dir: DiskPath::new(worktree.dir()), reason }),
            }
        }
        conflicts::forecast(&self.reporter.context.renewed(), &inputs, unknown, only)
    }

    /// For each worktree that has work to land, or the one at `only`. A forecast that fails leaves them unknown.
    pub fn conflicts(&self, only: Option<&Path>) -> HashMap<DiskPath, Conflicts> {
        let wanted = self.worktrees.iter().filter(|worktree| only.is_none_or(|only| only == worktree.dir()));
        let with_work = wanted.filter(|worktree| worktree.has_work());
        let mut all: HashMap<DiskPath, Conflicts> =
            with_work.map(|worktree| (DiskPath::new(worktree.dir()), Conflicts::default())).collect();
        let forecast = if all.is_empty() { Ok(Forecast::default()) } else { self.forecast(only) };
        for (dir, conflicts) in &mut all {
            *conflicts = match &forecast {
                Ok(forecast) => Conflicts {
                    with_base: forecast.base_paths(dir).to_vec(),
                    with_worktrees: Vec::new(),
                    unknown: forecast.why_unknown(dir).map(str::to_owned),
                    others_unknown: forecast.unknown.iter().filter(|other| other.dir != *dir).count(),
                },
                Err(error) => Conflicts { unknown: Some(error.message.clone()), ..Conflicts::default() },
            };
        }
        let Ok(forecast) = forecast else { return all };
        for pair in &forecast.pairs {
            for (own, other) in [(&pair.dirs[0], &pair.dirs[1]), (&pair.dirs[1], &pair.dirs[0])] {
                if let Some(conflicts) = all.get_mut(own) {
                    let branch =
                        forecast.worktree(other).map(|other| other.branch.clone()).unwrap_or_default();
                    conflicts.with_worktrees.push(ConflictingWorktree {
                        dir: other.clone(),
                        branch,
                        paths: pair.paths.clone(),
                    });
                }
            }
        }
        all
    }

    /// For each worktree, whether its work changes `path`, a file or a folder. One whose work is unknown may.
    pub fn touching(&self, path: &Path) -> Result<Vec<bool>> {
        let path = conflicts::from_top(path)?;
        let touches = |worktree: &WorktreeReport| match worktree.conflict_input()? {
            Ok(input) => Ok(contain(conflicts::touches(input, &path))?.unwrap_or(true)),
            Err(_) => Ok(true),
        };
        parallel::map(&self.worktrees, |worktree| touches(worktree)).into_iter().collect()
    }
}

impl WorktreeReport {
    /// Whether it is known to have commits that have not landed, or uncommitted files.
    pub fn has_work(&self) -> bool {
        matches!(self.conflict_input(), Ok(Ok(input)) if input.has_work())
    }

    /// Whatever branch it is on, since the caller has asked.
    pub fn mergeability(&self) -> Result<Result<Mergeability, String>> {
        match self.against_its_base()? {
            Ok(input) => conflicts::mergeability(self.context(), input),
            Err(reason) => Ok(Err(reason)),
        }
    }

    /// What is uncommitted on a release branch is meant for that branch.
    fn conflict_input(&self) -> Result<Result<ConflictInput<'_>, String>> {
        static LEVEL: LazyLock<Comparison> = LazyLock::new(Comparison::level);
        let mut input = self.against_its_base()?;
        if let Ok(input) = &mut input
            && let Some((branch, head)) = input.opened.head.branch.as_ref().zip(input.opened.head.commit)
            && !contain(self.is_to_land())?.unwrap_or(true)
        {
            input.base = Ok((branch, head, &LEVEL));
        }
        Ok(input)
    }

    fn against_its_base(&self) -> Result<Result<ConflictInput<'_>, String>> {
        let read = || {
            let Some(opened) = self.opened()? else { return Ok(Err(NO_RECORD.to_owned())) };
            let status = self.status()?.ok_or("it has no files");
            let position = self.position()?.as_ref().map_err(String::as_str);
            let base = position.map(|(base, comparison)| (&base.reference, base.commit, comparison));
            Ok(Ok(ConflictInput { opened, status, base }))
        };
        Ok(contain(read())?.unwrap_or_else(|error: Error| Err(error.message)))
    }
}
