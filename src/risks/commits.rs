//! Commits that would go with the worktree's registration. Those on a branch stay.

use std::path::{Path, PathBuf};

use crate::error::Result;
use crate::git::Git;
use crate::model::text::counted;
use crate::model::{RepoPath, Risk, RiskKind};
use crate::os::files;
use crate::worktree::{OpenedWorktree, discover};

pub fn check(opened: &OpenedWorktree, has_landed: &dyn Fn() -> Result<bool>) -> Result<Vec<Risk>> {
    let mut risks = Vec::new();
    let git_dir = &opened.registration.git_dir;
    let may_have_own_refs = git_dir.join("refs/worktree").exists() || git_dir.join("reftable").exists();
    let mut count = if opened.head.branch.is_none() || may_have_own_refs {
        opened.git.count_unreferenced(None)?
    } else {
        0
    };
    if count > 0 && opened.head.branch.is_none() && has_landed()? {
        count = opened.git.count_unreferenced(opened.head.commit)?;
    }
    if count > 0 {
        let message = format!(
            "no branch or tag holds {} here; keep the work with `git branch NAME`",
            counted(count, "commit")
        );
        risks.push(RiskKind::UnreferencedCommits.with(message, Vec::new()));
    }
    for (name, module) in modules_in(&git_dir.join("modules"), Path::new(""))? {
        let (name, git) = (RepoPath::from_relative(name)?, Git::in_git_dir(&module, opened.git.deadline()));
        if git.holds_own_commits()? {
            let count = git.count_unpushed()?;
            let message =
                format!("the submodule {name} has {} on no remote; push the work", counted(count, "commit"));
            risks.push(RiskKind::UnreferencedCommits.with(message, vec![name.clone()]));
        }
        let elsewhere = discover::registered_dirs(&module);
        for dir in elsewhere.filter(|dir| dir.exists() && !dir.starts_with(&opened.dir)) {
            let message =
                format!("{} is a worktree of the submodule {name}; remove that first", dir.display());
            risks.push(RiskKind::NestedWorktree.with(message, vec![name.clone()]));
        }
    }
    Ok(risks)
}

/// The submodules' repositories as (name, git directory), whether or not they are checked out.
pub fn modules_in(folder: &Path, name: &Path) -> Result<Vec<(PathBuf, PathBuf)>> {
    let mut modules = Vec::new();
    for child in files::children(folder)?.into_iter().filter(|child| child.is_dir() && !child.is_symlink()) {
        let name = name.join(child.file_name().unwrap_or_default());
        if child.join("HEAD").is_file() {
            modules.extend(modules_in(&child.join("modules"), &name)?);
            modules.push((name, child));
        } else {
            modules.extend(modules_in(&child, &name)?);
        }
    }
    Ok(modules)
}
