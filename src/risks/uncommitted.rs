//! Work under way, in the worktree and in its submodules.

use std::path::Path;

use super::{Scope, about};
use crate::error::Result;
use crate::model::text::counted;
use crate::model::{OsText, Risk, RiskKind};
use crate::os::files;
use crate::worktree::Tracked;
use crate::worktree::sequence::Sequence;

pub fn paths(dir: &Path, scopes: &[Scope]) -> Result<Vec<Risk>> {
    let (mut paths, mut risks) = (Vec::new(), Vec::new());
    for scope in scopes {
        let Tracked { status, index } = scope.tracked;
        paths.extend(status.modified.iter().chain(&status.untracked).map(|path| scope.within(path)));
        // Git does not look into the folder of a submodule that is not checked out.
        for submodule in index.submodules.iter().map(|path| scope.within(path)) {
            let folder = dir.join(&submodule);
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

pub fn sequences(scopes: &[Scope]) -> Result<Vec<Risk>> {
    let mut risks = Vec::new();
    for Scope { prefix, git, git_dir, tracked } in scopes {
        let submodule = Some(OsText::new(prefix)).filter(|path| !path.is_empty());
        if let Some(sequence) = Sequence::in_progress(git, git_dir, tracked.status.conflicted)? {
            let place = submodule.as_ref().map(|path| format!("in {path}, ")).unwrap_or_default();
            risks.push(RiskKind::Sequence.with(place + sequence.advice(), submodule.into_iter().collect()));
        }
    }
    Ok(risks)
}
