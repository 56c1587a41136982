//! Work under way, in the worktree and in its submodules.

use std::path::{Path, PathBuf};

use super::{Scope, about, leads_out};
use crate::error::Result;
use crate::git::Git;
use crate::model::text::counted;
use crate::model::{RepoPath, Risk, RiskKind};
use crate::os::files;
use crate::worktree::LocatedWorktree;
use crate::worktree::sequence::Sequence;

pub fn paths(dir: &Path, scopes: &[Scope]) -> Result<Vec<Risk>> {
    let (mut paths, mut risks) = (Vec::new(), Vec::new());
    for scope in scopes {
        let Scope { status, index, .. } = scope;
        for path in &status.modified {
            if !only_lags(dir, scope, path)? {
                paths.push(scope.within(path));
            }
        }
        paths.extend(
            status.untracked_work().map(|path| scope.within(path)).filter(|path| !is_no_work(dir, path)),
        );
        // Git does not look into the folder of a submodule that is not checked out.
        for submodule in index.submodules.iter().map(|path| scope.within(path)) {
            let folder = submodule.on_disk(dir);
            if !folder.join(".git").exists() && !files::children(&folder)?.is_empty() {
                paths.push(submodule);
            }
        }
        risks.extend(status.incomplete.iter().map(|gap| RiskKind::Unchecked.with(gap, Vec::new())));
    }
    risks.extend(about(RiskKind::Uncommitted, paths, |count, examples| {
        format!("{} not committed ({examples}); commit, stash or discard the work", counted(count, "path"))
    }));
    Ok(risks)
}

/// Of an untracked path. Another worktree inside this one is a risk of its own kind.
fn is_no_work(dir: &Path, path: &RepoPath) -> bool {
    if path.bytes().ends_with(b"/") {
        return LocatedWorktree::read(&path.on_disk(dir).components().collect::<PathBuf>())
            .is_ok_and(|inner| inner.is_linked());
    }
    leads_out(dir, &path.on_disk(""))
}

/// Whether `path` is a submodule that nobody has touched, and that a merge or a checkout left behind.
fn only_lags(dir: &Path, scope: &Scope, path: &RepoPath) -> Result<bool> {
    let Some(recorded) = scope.status.moved_submodules.get(path) else { return Ok(false) };
    let inner = Git::in_checkout(&scope.within(path).on_disk(dir), scope.git.deadline());
    let Some(current) = inner.head()?.commit else { return Ok(false) };
    // It may not have fetched the recorded commit yet, so the history of the record is asked too.
    Ok(inner.precedes(current, *recorded)? || scope.git.once_recorded(path, current)?)
}

pub fn sequences(scopes: &[Scope]) -> Result<Vec<Risk>> {
    let mut risks = Vec::new();
    for Scope { prefix, git, git_dir, status, .. } in scopes {
        let submodule = Some(prefix.clone()).filter(|path| !path.is_empty());
        if let Some(sequence) = Sequence::in_progress(git, git_dir, status.conflicted)? {
            let place = submodule.as_ref().map(|path| format!("in {path}, ")).unwrap_or_default();
            risks.push(RiskKind::Sequence.with(place + sequence.advice(), submodule.into_iter().collect()));
        }
    }
    Ok(risks)
}
