//! Puts an item back. It overwrites no path and moves no branch.

use std::fs;
use std::io::ErrorKind;
use std::path::Path;
use std::time::SystemTime;

use super::manifest::GitState;
use super::{Item, Trash, lfs};
use crate::disk;
use crate::error::{Code, IoContext, Result};
use crate::git::Git;
use crate::model::text::shell_word;
use crate::model::{Exact, ItemKind, OsText};
use crate::os::entries::rename_new;
use crate::os::{files, platform};
use crate::worktree::{self, Registration, discover, sizes};

/// Where a copy of the registration goes, inside the worktree, when there is no repository to give it to.
const STRANDED: &str = ".komrad-registration";

impl Trash {
    /// What stands in the way of restoring it, if anything does.
    pub fn obstacle(&self, item: &Item) -> Result<Option<String>> {
        let dir = item.dir();
        let state = item.manifest.git.as_ref();
        let obstacle = match (item.manifest.kind, state) {
            (ItemKind::BuildOutput, _) if item.holds_something() && !dir.is_dir() => {
                format!("{} is gone; restore that first", dir.display())
            }
            (ItemKind::BuildOutput, _) => return Ok(None),
            (ItemKind::Branch, Some(state)) if Registration::at(state.common_dir.path())?.is_some() => {
                let tip = Git::in_git_dir(state.common_dir.path(), &self.context.deadline)
                    .refs()?
                    .branch(&item.branch());
                return Ok(tip
                    .filter(|tip| Some(*tip) != state.head)
                    .map(|_| "a branch of that name is at another commit; rename it first".into()));
            }
            (ItemKind::Branch, _) => format!("its repository {} is gone", dir.display()),
            _ if files::exists(dir)? => format!("{} exists; move it aside first", dir.display()),
            (_, Some(state))
                if item.marked_registration(state)?.is_none()
                    && discover::registration_of(state.common_dir.path(), dir).is_some() =>
            {
                format!(
                    "git still has a later worktree on record at that path; drop it with `git worktree remove {}`",
                    shell_word(dir)
                )
            }
            _ => return Ok(None),
        };
        Ok(Some(obstacle))
    }

    /// For an item with no `obstacle`. Returns a note for each thing that is not as it was.
    pub fn restore(&self, item: Item) -> Result<Vec<String>> {
        match item.manifest.kind {
            ItemKind::Worktree | ItemKind::Registration => self.restore_worktree(item),
            ItemKind::Branch => self.restore_branch(item),
            ItemKind::BuildOutput => self.restore_leftovers(item),
        }
    }

    fn restore_worktree(&self, item: Item) -> Result<Vec<String>> {
        let dir = item.dir().to_owned();
        let content = item
            .content()
            .ok_or_else(|| Code::NotFound.with(format!("{} is gone", item.files().display())))?;
        let mut notes = Vec::new();
        if let Some(state) = &item.manifest.git {
            let Some(git) = self.regain_objects(&item, state)? else { return item.copy_out(&content, state) };
            // From here on, tidying must not take the registration away again.
            files::optional(fs::remove_file(item.unfinished())).cannot("delete", item.unfinished())?;
            item.write_tracked(&git)?;
            notes = item.recreate_branches(&git, state, &git.refs()?);
            let git_dir = item.register(state)?;
            notes.extend(self.detach_if_needed(state, &git_dir, &dir)?);
            relink(&content, &dir, state, &git_dir)?;
        }
        match fs::create_dir_all(dir.parent().unwrap_or(&dir)).and_then(|()| rename_new(&content, &dir)) {
            Err(error) if error.kind() == ErrorKind::CrossesDevices => {
                item.copy_to_its_place(&content, |_| Ok(()))?
            }
            renamed => renamed.cannot("create", &dir)?,
        }
        if item.manifest.kind == ItemKind::Registration {
            notes.push("its files had been deleted, so only its index and HEAD are back; `git restore .` writes them".into());
        }
        if let Err(error) = item.discard(&self.context) {
            notes.push(format!("it is back, but the trash could not be tidied: {}", error.message));
        }
        // It has the identity that it had, and is smaller.
        let _ = sizes::measure(&self.context, &dir, &self.context.deadline, sizes::Priority::Normal);
        Ok(notes)
    }

    fn restore_branch(&self, item: Item) -> Result<Vec<String>> {
        let refusal = |why: String| Err(Code::FailedPrecondition.with(why));
        let Some(state) = &item.manifest.git else { return refusal("its manifest names no branch".into()) };
        let Some(git) = self.regain_objects(&item, state)? else {
            return refusal(format!(
                "{} is gone or lacks its commits; it stays in the trash",
                state.common_dir.0
            ));
        };
        match item.recreate_branches(&git, state, &git.refs()?).pop() {
            Some(failure) => refusal(failure),
            None => item.discard(&self.context).map(|()| Vec::new()),
        }
    }

    /// The repository, if it is there and has, or has been given back, all that the item needs.
    /// Registering without that would break its `git gc`.
    fn regain_objects(&self, item: &Item, state: &GitState) -> Result<Option<Git>> {
        let common_dir = state.common_dir.path();
        let (Some(_), Some(keeper)) = (Registration::at(common_dir)?, state.keeper) else { return Ok(None) };
        let git = Git::in_git_dir(common_dir, &self.context.deadline);
        if item.pack().exists() && (!state.own_refs.is_empty() || !git.holds_all_of(keeper)?) {
            git.unpack(&item.pack())?;
        }
        if !git.holds_all_of(keeper)? {
            return Ok(None);
        }
        lfs::give_back(&git, common_dir, &item.folder).map(|()| Some(git))
    }

    /// On a branch that has moved, the files would look like an edit that undoes the new commits.
    fn detach_if_needed(&self, state: &GitState, git_dir: &Path, dir: &Path) -> Result<Option<String>> {
        let Some(Exact(branch)) = &state.branch else { return Ok(None) };
        let git = Git::in_git_dir(git_dir, &self.context.deadline);
        let is_elsewhere = |path: &Path| worktree::listed_path(state.common_dir.path(), path) != dir;
        let holder = git
            .worktrees()?
            .into_iter()
            .find(|other| other.head.branch.as_ref() == Some(branch) && is_elsewhere(&other.path));
        let cause = match holder {
            _ if git.refs()?.branch(branch) != state.head => "has moved since".to_owned(),
            Some(holder) => format!("is now checked out in {}", holder.path.display()),
            None => return Ok(None),
        };
        let Some(head) = state.head else {
            return Ok(Some(format!("the branch {branch} had no commits then, and {cause}")));
        };
        git.set_ref(&OsText::new("HEAD"), head)?;
        Ok(Some(format!("the branch {branch} {cause}, so HEAD is detached at {}", head.short())))
    }
}

impl Item {
    /// With no repository to go back to, the files come back as a copy, and the item waits for it.
    fn copy_out(&self, content: &Path, state: &GitState) -> Result<Vec<String>> {
        self.copy_to_its_place(content, |copy| {
            let stranded = copy.join(STRANDED);
            disk::delete_tree(&stranded)?;
            disk::copy_tree(&self.registration(), &stranded, &[])?;
            files::optional(fs::copy(self.pack(), stranded.join("objects.pack")))
                .map(drop)
                .cannot("write in", &stranded)
        })?;
        let without = if self.lacks_tracked_files() { " without the tracked files" } else { "" };
        Ok(vec![format!(
            "{} is gone or lacks its commits, so this is a copy{without}, with its index and HEAD in {STRANDED}; \
             the trash still has it, so once the repository is back, move the copy aside and restore again",
            state.common_dir.0
        )])
    }

    fn copy_to_its_place(&self, content: &Path, add: impl FnOnce(&Path) -> Result<()>) -> Result<()> {
        let (dir, staged) = (self.dir(), self.beside("restoring"));
        fs::create_dir_all(dir.parent().unwrap_or(dir)).cannot("create the folder above", dir)?;
        disk::delete_tree(&staged)?;
        let copy = || {
            disk::copy_tree(content, &staged, &[])?;
            add(&staged)?;
            platform::sync_large_tree(&staged).and_then(|()| rename_new(&staged, dir)).cannot("create", dir)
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
    // A restore counts as use, and `usedAt` reads it off this file.
    let link = content.join(".git");
    fs::File::open(&link).and_then(|file| file.set_modified(SystemTime::now())).cannot("write", &link)
}
