//! Puts an item back. It overwrites no path and moves no branch.

use std::fs;
use std::io::ErrorKind;
use std::path::Path;

use super::branches::name_is_taken;
use super::manifest::GitState;
use super::{Item, Trash};
use crate::disk;
use crate::error::{Code, IoContext, Result};
use crate::git::Git;
use crate::model::text::{counted, shell_word};
use crate::model::{Exact, ItemKind, RefName, RepoPath};
use crate::os::entries::{self, rename_new};
use crate::os::{Deadline, files, platform};
use crate::worktree::{self, Link, LocatedWorktree, Registration, discover, folder_of, sizes};

/// Where a copy of the registration goes, inside the worktree, when there is no repository to give it to.
const STRANDED: &str = ".komrad-registration";

const IF_MOVED: &str = "if it has moved or you have a new clone, restore from there";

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
                let (name, git) =
                    (item.branch(), Git::in_git_dir(state.common_dir.path(), &self.context.deadline));
                let tip = git.refs()?.branch(&name);
                return Ok(tip.filter(|tip| Some(*tip) != state.head).map(|_| name_is_taken(&name)));
            }
            (ItemKind::Branch, _) => format!("its repository {} is gone; {IF_MOVED}", dir.display()),
            _ if files::exists(dir)? && !item.was_only_away()? => {
                let command = if dir.join(".git").is_file() { "git worktree move" } else { "mv" };
                format!(
                    "{} exists; move it aside with `{command} {} ELSEWHERE`",
                    dir.display(),
                    shell_word(dir)
                )
            }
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
        self.with_agents_back(item, |item| match item.manifest.kind {
            ItemKind::Registration if item.was_only_away()? => self.register_again(item),
            ItemKind::Worktree | ItemKind::Registration => self.restore_worktree(item),
            ItemKind::Branch => self.restore_branch(item),
            ItemKind::BuildOutput => self.restore_strangers(item),
        })
    }

    fn restore_worktree(&self, item: Item) -> Result<Vec<String>> {
        let dir = item.dir().to_owned();
        let content = item
            .content()
            .ok_or_else(|| Code::NotFound.with(format!("{} is gone", item.files().display())))?;
        let mut notes = Vec::new();
        if let Some(state) = &item.manifest.git {
            if !item.regain_repository(state)? {
                return item.copy_out(&content, state, unusable(state));
            }
            if let Err(error) = item.refill_submodules(state) {
                return item.copy_out(&content, state, error.message);
            }
            if item.write_tracked(state, Some(&state.git()))? > 0 {
                return item.copy_out(&content, state, unusable(state));
            }
            notes = self.register(&item, state, &content)?;
            // A restore counts as use, and `usedAt` reads it off this file.
            let link = content.join(".git");
            entries::touch(&link).cannot("write", &link)?;
        }
        item.create_folder_above()?;
        match rename_new(&content, &dir) {
            Err(error) if error.kind() == ErrorKind::CrossesDevices => {
                item.copy_to_its_place(&content, |_| Ok(()))?
            }
            renamed => renamed.cannot("create", &dir)?,
        }
        if item.manifest.kind == ItemKind::Registration {
            notes.push("its files had been deleted, so only its index and HEAD are back; `git restore .` writes them".into());
        }
        notes.extend(self.discard_restored(item));
        // It has the identity that it had, and is smaller.
        let _ = sizes::measure(&self.context, &dir, &self.context.deadline, sizes::Priority::Normal);
        Ok(notes)
    }

    /// For a directory that has come back with its files. At most its `.git` is written.
    fn register_again(&self, item: Item) -> Result<Vec<String>> {
        let state = item.state_with_objects()?;
        let mut notes = self.register(&item, state, item.dir())?;
        notes.extend(self.discard_restored(item));
        Ok(notes)
    }

    /// Gives the repository the branches and the registration, and links the files at `content` to that.
    fn register(&self, item: &Item, state: &GitState, content: &Path) -> Result<Vec<String>> {
        // From here on, tidying must not take the registration away again.
        files::optional(fs::remove_file(item.unfinished())).cannot("delete", item.unfinished())?;
        // What `git add -N` refers to.
        state.git().write_empty_blob()?;
        let mut notes = self.restore_branches_of(item, state)?;
        let git_dir = item.register(state)?;
        notes.extend(self.detach_if_needed(state, &git_dir, item.dir())?);
        relink(content, item.dir(), state, &git_dir).map(|()| notes)
    }

    fn discard_restored(&self, item: Item) -> Option<String> {
        let error = item.discard(&self.context).err()?;
        Some(format!("it is back, but the trash could not be tidied: {}", error.message))
    }

    fn restore_branch(&self, item: Item) -> Result<Vec<String>> {
        let state = item.state_with_objects()?;
        for ((Exact(name), tip), history) in state.branches.iter().zip(&state.histories) {
            item.restore_branch(state, name, *tip, history)?;
        }
        item.discard(&self.context).map(|()| Vec::new())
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
        let tip = git.refs()?.branch(branch);
        let cause = match holder {
            _ if tip != state.head => {
                if tip.is_some() { "has moved since" } else { "is not back" }.to_owned()
            }
            Some(holder) => format!("is now checked out in {}", holder.path.display()),
            None => return Ok(None),
        };
        let Some(head) = state.head else {
            return Ok(Some(format!("the branch {branch} had no commits then, and {cause}")));
        };
        git.set_ref(&RefName::new("HEAD"), head)?;
        Ok(Some(format!("the branch {branch} {cause}, so HEAD is detached at {}", head.short())))
    }
}

impl Item {
    /// Whether this is a dropped registration whose directory is there again, as after a disk was mounted.
    fn was_only_away(&self) -> Result<bool> {
        let Some(state) = self.manifest.git.as_ref().filter(|_| self.manifest.kind == ItemKind::Registration)
        else {
            return Ok(false);
        };
        let has_its_name = |git_dir: &Path| git_dir.file_name() == state.git_dir.path().file_name();
        Ok(match LocatedWorktree::read(self.dir())?.link {
            Link::Lost { git_dir } => has_its_name(&git_dir),
            // A later worktree has been given the name.
            Link::Borrowed { registration, .. } => has_its_name(&registration.git_dir),
            Link::Own(registration) => self.marked_registration(state)? == Some(registration.git_dir),
            Link::Absent => false,
        })
    }

    /// Whether the repository is there, and now has the item's objects. Then that is the item's from here on.
    fn regain_repository(&self, state: &GitState) -> Result<bool> {
        let is_ready = Registration::at(state.common_dir.path())?.is_some() && self.regain_objects(state)?;
        if is_ready { self.save().map(|()| true) } else { Ok(false) }
    }

    fn state_with_objects(&self) -> Result<&GitState> {
        match &self.manifest.git {
            Some(state) if self.regain_repository(state)? => Ok(state),
            Some(state) => {
                Err(Code::FailedPrecondition.with(format!("{}; it stays in the trash", unusable(state))))
            }
            None => Err(Code::FailedPrecondition.with("its manifest names no repository")),
        }
    }

    /// With no repository to go back to, the files come back as a copy, and the item waits for it.
    fn copy_out(&self, content: &Path, state: &GitState, cause: String) -> Result<Vec<String>> {
        let repository = Registration::at(state.common_dir.path())?.map(|_| state.git());
        let unwritten = self.write_tracked(state, repository.as_ref())?;
        self.copy_to_its_place(content, |copy| {
            let stranded = copy.join(STRANDED);
            disk::delete_tree(&stranded)?;
            disk::copy_tree(&self.registration(), &stranded, &[])?;
            // The repository may have been more private than the worktree.
            entries::set_permissions_and_time(&stranded, 0o700, 0).cannot("write in", &stranded)?;
            files::optional(fs::copy(self.pack(), stranded.join("objects.pack")))
                .map(drop)
                .cannot("write in", &stranded)
        })?;
        let without = if unwritten > 0 {
            format!(" without {}", counted(unwritten, "tracked file"))
        } else {
            String::new()
        };
        Ok(vec![format!(
            "{cause}. This is a copy{without}, with its index and HEAD in {STRANDED}; the trash still has it, \
             so move the copy aside before you restore again"
        )])
    }

    /// Nothing says who could read a folder that has gone, so only this user can read the new one.
    fn create_folder_above(&self) -> Result<()> {
        self.dir().parent().map_or(Ok(()), files::create_private_dir)
    }

    fn copy_to_its_place(&self, content: &Path, add: impl FnOnce(&Path) -> Result<()>) -> Result<()> {
        let (dir, staged) = (self.dir(), self.beside("restoring"));
        self.create_folder_above()?;
        disk::delete_tree(&staged)?;
        let copy = || {
            disk::copy_tree(content, &staged, &[])?;
            add(&staged)?;
            platform::sync_large_tree(&staged).and_then(|()| rename_new(&staged, dir)).cannot("create", dir)
        };
        copy().inspect_err(|_| drop(disk::delete_tree(&staged)))
    }
}

/// Why the repository cannot take an item back, and the remedy.
fn unusable(state: &GitState) -> String {
    let repository = folder_of(state.common_dir.path()).display();
    match state.common_dir.path().exists() {
        true => format!("{repository} lacks its commits; fetch the base's whole history"),
        false => format!("{repository} is gone; {IF_MOVED}"),
    }
}

/// Makes the worktree and its submodules name their git directories, and those of the submodules name them.
fn relink(content: &Path, dir: &Path, state: &GitState, git_dir: &Path) -> Result<()> {
    let submodules =
        state.submodules.iter().map(|(Exact(path), module)| (path.clone(), git_dir.join(module.path())));
    for (path, target) in submodules.chain([(RepoPath::default(), git_dir.to_owned())]) {
        let (file, checkout) = (path.on_disk(content).join(".git"), path.on_disk(dir));
        let link = files::read_small(&file)?.unwrap_or_default();
        if worktree::target_of(&link, &checkout).as_ref() != Some(&target) {
            // The new file is like the old one.
            let (old, unnamed) = (file.metadata().ok(), file.with_file_name(".git.komrad"));
            worktree::write_link(&unnamed, &target)?;
            old.map_or(Ok(()), |old| entries::copy_attributes(&file, &unnamed, &old))
                .and_then(|()| fs::rename(&unnamed, &file))
                .cannot("write", &file)?;
        }
        if target != git_dir {
            let git = Git::in_git_dir(&target, &Deadline::default());
            let named = git.config_value("core.worktree")?.map(|named| files::resolve(&target.join(named)));
            if named.is_some_and(|named| named != checkout) {
                git.set_checkout(&checkout)?;
            }
        }
    }
    Ok(())
}
