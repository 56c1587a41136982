//! Commits that would go with the worktree's registration. Those on a branch stay.

use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use crate::error::Result;
use crate::git::Git;
use crate::model::text::counted;
use crate::model::{OsText, Risk, RiskKind};
use crate::os::files;
use crate::worktree::{OpenedWorktree, discover};

pub fn check(opened: &OpenedWorktree) -> Result<Vec<Risk>> {
    let mut risks = Vec::new();
    let git_dir = &opened.registration.git_dir;
    let may_have_own_refs = git_dir.join("refs/worktree").exists() || git_dir.join("reftable").exists();
    if (opened.head.branch.is_none() || may_have_own_refs)
        && let count @ 1.. = opened.git.count_unreferenced()?
    {
        let message = format!(
            "no branch or tag holds {} here; keep the work with `git branch NAME`",
            counted(count, "commit")
        );
        risks.push(RiskKind::UnreferencedCommits.with(message, Vec::new()));
    }
    for (name, module) in modules_in(&git_dir.join("modules"), Path::new(""))? {
        let (name, git) = (OsText::new(name), Git::in_git_dir(&module, opened.git.deadline()));
        // A pin to a tag, or one fetched by its hash, is on no remote branch and yet is nobody's work.
        if let count @ 1.. = git.count_unpushed()?
            && !was_only_checked_out(&module)?
        {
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

/// Whether HEAD's reflog goes back to the clone and shows nothing but checkouts since.
fn was_only_checked_out(git_dir: &Path) -> Result<bool> {
    let log = files::read_small(&git_dir.join("logs/HEAD")).ok().flatten().unwrap_or_default();
    let mut actions = log.lines().map(|line| line.split_once_str("\t").map_or(&[][..], |(_, action)| action));
    Ok(actions.next().is_some_and(|first| first.starts_with(b"clone:"))
        && actions.all(|action| action.starts_with(b"checkout:"))
        && !files::exists(&git_dir.join("logs/refs/stash"))?)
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
