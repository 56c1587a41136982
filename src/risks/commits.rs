//! Commits that would go with the worktree's registration. Those on a branch stay.

use std::path::{Path, PathBuf};

use crate::error::Result;
use crate::git::Git;
use crate::model::text::counted;
use crate::model::{Name, Risk, RiskKind};
use crate::os::files;
use crate::worktree::Working;

pub fn check(working: &Working) -> Result<Vec<Risk>> {
    let mut risks = Vec::new();
    let git_dir = &working.registration.git_dir;
    let may_have_own_refs = git_dir.join("refs/worktree").exists() || git_dir.join("reftable").exists();
    if (working.head.branch.is_none() || may_have_own_refs)
        && let count @ 1.. = working.git.count_unreferenced()?
    {
        let message = format!(
            "no branch or tag holds {} here; keep the work with `git branch NAME`",
            counted(count, "commit")
        );
        risks.push(RiskKind::UnreferencedCommits.with(message, Vec::new()));
    }
    for (name, module) in modules_in(&git_dir.join("modules"), Path::new(""))? {
        if let count @ 1.. = Git::in_git_dir(&module, working.git.deadline()).count_unpushed()? {
            let (name, commits) = (Name::new(name), counted(count, "commit"));
            let message = format!("the submodule {name} has {commits} on no remote; push the work");
            risks.push(RiskKind::UnreferencedCommits.with(message, vec![name]));
        }
    }
    Ok(risks)
}

/// The submodules' repositories as (name, git directory), whether or not they are checked out.
fn modules_in(folder: &Path, name: &Path) -> Result<Vec<(PathBuf, PathBuf)>> {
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
