//! Puts a removed worktree back. It overwrites no path and moves no branch.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use super::manifest::{Exact, GitState};
use super::{Item, Trash};
use crate::disk;
use crate::error::{Code, IoContext, Result};
use crate::git::Git;
use crate::model::text::shell_word;
use crate::model::{Oid, OsText};
use crate::os::{files, platform};
use crate::worktree::{self, Registration, discover};

/// Where the registration goes, inside the worktree, when there is no repository to give it to.
const STRANDED: &str = ".komrad-registration";

impl Trash {
    /// Returns a note for each thing that is not as it was.
    pub fn restore(&self, item: Item) -> Result<Vec<String>> {
        let dir = item.dir();
        if files::exists(dir)? {
            return Err(
                Code::FailedPrecondition.with(format!("{} exists; move it aside first", dir.display()))
            );
        }
        let content = item
            .content()
            .ok_or_else(|| Code::NotFound.with(format!("{} is gone", item.files().display())))?;
        // From here on, tidying must not take the registration away again.
        files::optional(fs::remove_file(item.unfinished())).cannot("delete", item.unfinished())?;

        let mut notes = Vec::new();
        match &item.manifest.git {
            Some(state) if self.regain_objects(&item, state)? => {
                notes = self.recreate_branches(state)?;
                let git_dir = item.register(state)?;
                notes.extend(self.detach_if_needed(state, &git_dir, dir)?);
                relink(&content, dir, state, &git_dir)?;
            }
            Some(state) => {
                let stranded = content.join(STRANDED);
                disk::delete_tree(&stranded)?;
                disk::copy_tree(&item.registration(), &stranded, &[])?;
                files::optional(fs::copy(item.pack(), stranded.join("objects.pack")))
                    .cannot("write in", &stranded)?;
                let repository = &state.common_dir.0;
                notes.push(format!(
                    "{repository} is gone or lacks its commits, so its index and HEAD are in {STRANDED}"
                ));
            }
            None => {}
        }
        item.return_files(&content)?;
        if let Err(error) = item.discard(&self.context) {
            notes.push(format!("it is back, but the trash could not be tidied: {}", error.message));
        }
        Ok(notes)
    }

    /// Whether the repository is there and has, or has been given back, all that the registration needs.
    /// Registering without that would break its `git gc`.
    fn regain_objects(&self, item: &Item, state: &GitState) -> Result<bool> {
        let (Some(_), Some(keeper)) = (Registration::at(state.common_dir.path())?, state.keeper) else {
            return Ok(false);
        };
        let git = Git::in_git_dir(state.common_dir.path(), &self.context.deadline);
        if git.holds_all_of(keeper)? {
            return Ok(true);
        }
        git.unpack(&item.pack())?;
        git.holds_all_of(keeper)
    }

    fn recreate_branches(&self, state: &GitState) -> Result<Vec<String>> {
        let git = Git::in_git_dir(state.common_dir.path(), &self.context.deadline);
        let refs = git.refs()?;
        let missing = state.branches.iter().filter(|(name, _)| refs.branch(&name.0).is_none());
        let failure = |(name, tip): &(Exact, Oid)| {
            let error = git.create_ref(&name.0.with_prefix("refs/heads/"), *tip).err()?;
            Some(format!("the branch {} could not be made again at {tip}: {}", name.0, error.message))
        };
        Ok(missing.filter_map(failure).collect())
    }

    /// On a branch that has moved, the files would look like an edit that undoes the new commits.
    fn detach_if_needed(&self, state: &GitState, git_dir: &Path, dir: &Path) -> Result<Option<String>> {
        let Some(Exact(branch)) = &state.branch else { return Ok(None) };
        let git = Git::in_git_dir(git_dir, &self.context.deadline);
        let holder = git
            .worktrees()?
            .into_iter()
            .find(|other| other.head.branch.as_ref() == Some(branch) && other.path != dir);
        let cause = match holder {
            _ if git.refs()?.branch(branch) != state.head => "has moved since".to_owned(),
            Some(holder) => format!("is now checked out in {}", holder.path.display()),
            None => return Ok(None),
        };
        let Some(head) = state.head else {
            return Ok(Some(format!("the branch {branch} had no commits then, and {cause}")));
        };
        git.detach_head(head)?;
        Ok(Some(format!("the branch {branch} {cause}, so HEAD is detached at {}", head.short())))
    }
}

impl Item {
    /// Gives the repository its registration back, under another name if the old one has been taken.
    fn register(&self, state: &GitState) -> Result<PathBuf> {
        if let Some(git_dir) = self.marked_registration(state)? {
            return Ok(git_dir);
        }
        if discover::registration_of(state.common_dir.path(), self.dir()).is_some() {
            let remedy = format!("drop it with `git worktree remove {}`", shell_word(self.dir()));
            return Err(Code::FailedPrecondition
                .with(format!("git still has a later worktree on record at that path; {remedy}")));
        }
        let mut git_dir = state.git_dir.path().to_owned();
        if files::exists(&git_dir)? {
            git_dir.as_mut_os_string().push(format!("-{}", self.manifest.id));
        }
        let staged = self.in_repository(state);
        disk::delete_tree(&staged)?;
        disk::copy_tree(&self.registration(), &staged, &[])?;
        let back_link = staged.join("gitdir");
        fs::write(&back_link, [OsText::new(self.dir().join(".git")).bytes(), b"\n"].concat())
            .cannot("write", &back_link)?;
        disk::sync_tree(&staged)?;
        fs::create_dir_all(git_dir.parent().unwrap_or(&git_dir)).cannot("create", &git_dir)?;
        disk::rename_new(&staged, &git_dir).cannot("create", &git_dir)?;
        Ok(git_dir)
    }

    fn return_files(&self, content: &Path) -> Result<()> {
        let dir = self.dir();
        fs::create_dir_all(dir.parent().unwrap_or(dir)).cannot("create the folder above", dir)?;
        match disk::rename_new(content, dir) {
            Err(error) if error.kind() == ErrorKind::CrossesDevices => {}
            renamed => return renamed.cannot("create", dir),
        }
        let staged = self.beside("restoring");
        disk::delete_tree(&staged)?;
        let copy = || {
            disk::copy_tree(content, &staged, &[])?;
            platform::sync_file_system(&staged)
                .and_then(|()| disk::rename_new(&staged, dir))
                .cannot("create", dir)
        };
        copy().inspect_err(|_| drop(disk::delete_tree(&staged)))
    }
}

/// Points the `.git` files of the worktree and of its submodules at the registration, where they do not.
fn relink(content: &Path, dir: &Path, state: &GitState, git_dir: &Path) -> Result<()> {
    let submodules = state.submodules.iter().map(|(path, module)| (path.path(), git_dir.join(module.path())));
    for (path, target) in submodules.chain([(Path::new(""), git_dir.to_owned())]) {
        let file = content.join(path).join(".git");
        let link = files::read_small(&file)?.unwrap_or_default();
        if worktree::target_of(&link, &dir.join(path)).as_ref() != Some(&target) {
            worktree::write_link(&file, &target)?;
        }
    }
    Ok(())
}
