//! Moves a worktree into the trash, if it is still as it was judged.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use super::manifest::{GitState, Manifest, SubmodulePaths};
use super::{Committed, Item, Trash, base_of, keep};
use crate::build_output::Fates;
use crate::context::Context;
use crate::disk::{self, Inventory, Selection};
use crate::error::{Code, Error, IoContext, Result};
use crate::git::Git;
use crate::model::{Exact, ItemKind, Oid, RefName, RepoPath};
use crate::os::entries::{move_folder, rename_new, sync_entry};
use crate::os::{Attributes, Deadline, Stat, files, platform};
use crate::presence::{Occasion, Processes};
use crate::risks::{self, Submodule};
use crate::worktree::{self, Registration, Repository};

/// A worktree as it was when it was judged.
#[derive(Default)]
pub struct TrashInput {
    pub dir: PathBuf,
    pub inventory: Inventory,
    /// With its fingerprint. `None` for a directory that has no registration of its own.
    pub registration: Option<(Registration, u64)>,
    pub submodules: Vec<Submodule>,
    /// The folders that hold build output, relative to `dir`.
    pub output_folders: Vec<PathBuf>,
    /// The files and folders that may exist nowhere else, but for build output. Relative to `dir`.
    pub only_here: Vec<RepoPath>,
    /// The ignored files that another worktree has too, by that worktree.
    pub copied: BTreeMap<PathBuf, Vec<RepoPath>>,
    /// Made restorable too.
    pub agents_branch: Option<RefName>,
    /// The files to leave to git. Empty keeps them all.
    pub committed: Vec<Committed>,
    pub head: Option<Oid>,
    /// From `base_of`.
    pub base: Option<Oid>,
    /// Whether the work of `head` has landed, so that its commits are no last copies.
    pub landed: bool,
}

impl TrashInput {
    pub fn last_copies(&self, fates: &Fates) -> Vec<RepoPath> {
        let paths = self.only_here.iter().chain(&fates.last_copies).cloned();
        Vec::from_iter(paths.collect::<BTreeSet<_>>())
    }

    pub(super) fn submodule_paths(&self) -> Vec<SubmodulePaths> {
        self.submodules
            .iter()
            .map(|module| (Exact(module.path.clone()), Exact::of(&module.git_dir)))
            .collect()
    }
}

pub enum Put {
    /// `leftover` is what could not be tidied away. The item can be restored all the same.
    Done { item: Box<Item>, leftover: Option<Error> },
    /// Work arrived after it was judged. It is in its place, with that work.
    Changed,
    /// The system would not move it, because it is in use. It is in its place.
    Held,
}

enum Taking {
    Whole,
    Changed,
    Held,
}

impl Trash {
    /// Keeps all that `fates` does not delete. After an error the worktree is in its place, untouched.
    /// `once_taken` is called when it can no longer be put back, and before anything is deleted.
    pub fn put(
        &self,
        worktree: &TrashInput,
        fates: &Fates,
        removal: Option<&str>,
        once_taken: impl FnOnce(&mut Item) -> Result<()>,
    ) -> Result<Put> {
        let made = &fates.deleted;
        let mut manifest = Manifest::new(ItemKind::Worktree, &worktree.dir, removal)?;
        manifest.only_here = Some(worktree.last_copies(fates).into_iter().map(Exact).collect());
        manifest.copied = Vec::from_iter(
            worktree
                .copied
                .iter()
                .map(|(dir, paths)| (Exact::of(dir), paths.iter().cloned().map(Exact).collect())),
        );
        manifest.git = worktree.registration.as_ref().map(|(registration, fingerprint)| GitState {
            fingerprint: Some(*fingerprint),
            submodules: worktree.submodule_paths(),
            landed: worktree.landed,
            ..GitState::new(&registration.common_dir, &registration.git_dir, worktree.base)
        });
        let mut item = Item::create(&self.context, manifest)?;
        let taken = item.take(worktree, made);
        if !matches!(taken, Ok(Taking::Whole)) && item.put_back() {
            let _ = item.discard(&self.context);
            let refusal = |taken| if let Taking::Held = taken { Put::Held } else { Put::Changed };
            return taken.map(refusal).map_err(|error| error.prefixed("nothing was removed"));
        }
        let is_whole = matches!(taken, Ok(Taking::Whole));
        if is_whole {
            self.offer_pack(&item);
            item.note_strangers(fates);
        }
        let told = once_taken(&mut item);
        let tidied = match is_whole {
            true => item.finish(&self.context, made, &worktree.committed),
            // Something else has taken its place, so it stays in the trash, with whatever came late.
            false => item.resume(&self.context),
        };
        Ok(Put::Done { item: item.into(), leftover: tidied.and(told).err() })
    }

    /// For a registration whose directory is gone. A folder with only a `.git` stands in for that.
    pub fn put_registration(
        &self,
        registration: &Registration,
        dir: &Path,
        branch: Option<&RefName>,
        removal: Option<&str>,
    ) -> Result<Put> {
        let mut manifest = Manifest::new(ItemKind::Registration, dir, removal)?;
        let fingerprint = Some(keep::fingerprint(&registration.git_dir)?);
        let repository = Repository::at(&self.context, &registration.common_dir, None)?;
        let base = repository.map(|found| base_of(&self.context, &found, None)).transpose()?.flatten();
        manifest.only_here = Some(uncommitted_in(&registration.git_dir)?);
        manifest.git = Some(GitState {
            fingerprint,
            ..GitState::new(&registration.common_dir, &registration.git_dir, base)
        });
        let mut item = Item::create(&self.context, manifest)?;
        let taken = item.keep_registration(branch).and_then(|()| {
            item.lend_pack()?;
            fs::create_dir(item.partial()).cannot("create", item.partial())?;
            worktree::write_link(&item.partial().join(".git"), &registration.git_dir)?;
            let owners = Attributes::owners_of(
                &Stat::of(&registration.git_dir).cannot("read", &registration.git_dir)?,
            );
            [item.partial().join(".git"), item.partial()].iter().for_each(|path| owners.give_to(path));
            let is_unchanged =
                !files::exists(dir)? && fingerprint == Some(keep::fingerprint(&registration.git_dir)?);
            is_unchanged
                .then(|| move_folder(&item.partial(), &item.files()).cannot("write", item.files()))
                .transpose()
        });
        if !matches!(taken, Ok(Some(()))) {
            let _ = item.discard(&self.context);
            return taken.map(|_| Put::Changed).map_err(|error| error.prefixed("nothing was removed"));
        }
        let leftover = item.resume(&self.context).err();
        Ok(Put::Done { item: item.into(), leftover })
    }
}

/// What only a registration has: its staged files, and the submodules in which somebody has committed.
fn uncommitted_in(git_dir: &Path) -> Result<Vec<Exact<RepoPath>>> {
    let open = |git_dir: &Path| Git::in_git_dir(git_dir, &Deadline::default());
    let git = open(git_dir);
    let mut paths = git.staged_paths(git.commit_named(&RefName::new("HEAD"))?)?;
    for (name, module) in risks::modules_in(&git_dir.join("modules"), Path::new(""))? {
        paths.extend(
            open(&module).holds_own_commits().unwrap_or(true).then_some(RepoPath::from_relative(name)?),
        );
    }
    Ok(paths.into_iter().map(Exact).collect())
}

/// Whether the tree at `place` is the one of `inventory`, apart from the `skipped` folders.
fn is_unchanged(place: &Path, inventory: &Inventory, skipped: &[&Path]) -> Result<bool> {
    let (_, now) = disk::walk_and_list(place, skipped, &Deadline::default())?;
    Ok(now.fingerprint(skipped, |_| true) == inventory.fingerprint(skipped, |_| true))
}

impl Item {
    /// Takes the files and the registration from their places, and deletes nothing.
    fn take(&mut self, worktree: &TrashInput, made: &Selection) -> Result<Taking> {
        self.keep_registration(worktree.agents_branch.as_ref())?;
        if let Some((registration, judged)) = &worktree.registration
            && keep::fingerprint(&registration.git_dir)? != *judged
        {
            return Ok(Taking::Changed);
        }
        // Across file systems it is renamed aside, so that nobody writes into it by its old name while it is copied.
        let place = match move_folder(self.dir(), &self.files()) {
            Err(error) if error.kind() == ErrorKind::CrossesDevices => {
                move_folder(self.dir(), &self.beside("removing")).map(|()| self.beside("removing"))
            }
            renamed => renamed.map(|()| self.files()),
        };
        if place.as_ref().is_err_and(|error| error.kind() == ErrorKind::ResourceBusy) {
            return Ok(Taking::Held);
        }
        let place = place.cannot("move", self.dir())?;
        // Build output needs no second look: what has changed there is passed over when it is deleted.
        let output: Vec<&Path> = worktree.output_folders.iter().map(PathBuf::as_path).collect();
        let is_whole = is_unchanged(&place, &worktree.inventory, &output)?
            && (place == self.files() || self.is_held() || self.copy_in(&worktree.inventory, made)?)
            && self.retire_registration()?;
        Ok(if is_whole { Taking::Whole } else { Taking::Changed })
    }

    /// Whether the worktree is in its place now.
    fn put_back(&self) -> bool {
        self.content().is_none_or(|content| rename_new(&content, self.dir()).is_ok())
    }

    /// A process that has a file open would go on writing to the original, and not to a copy.
    fn is_held(&self) -> bool {
        !Processes::new(Occasion::Leaving)
            .in_dir(&self.beside("removing"))
            .is_ok_and(|visitors| visitors.is_empty())
    }

    /// False if the original changed meanwhile.
    fn copy_in(&self, inventory: &Inventory, made: &Selection) -> Result<bool> {
        let (aside, partial) = (self.beside("removing"), self.partial());
        disk::delete_tree(&partial)?;
        disk::copy_tree(&aside, &partial, &made.paths())?;
        platform::sync_large_tree(&partial).cannot("write", &partial)?;
        is_unchanged(&aside, inventory, &[])
    }

    /// Takes the registration out of git's sight, in one step, since git dies on one that is half deleted.
    /// False if it is no longer the one that was kept, and then it stays.
    fn retire_registration(&self) -> Result<bool> {
        let Some(state) = &self.manifest.git else { return Ok(true) };
        let Some(git_dir) = self.marked_registration(state)? else { return Ok(true) };
        // The move of the files must be on the disk first.
        sync_entry(&self.folder).cannot("write", &self.folder)?;
        let is_as_kept = |place: &Path| {
            state.fingerprint.is_none_or(|kept| keep::fingerprint(place).is_ok_and(|now| now == kept))
        };
        let aside = self.in_repository(state);
        if !is_as_kept(&git_dir) {
            return Ok(false);
        }
        move_folder(&git_dir, &aside).cannot("move", &git_dir)?;
        if is_as_kept(&aside) {
            return Ok(true);
        }
        move_folder(&aside, &git_dir).cannot("put back", &git_dir).map(|()| false)
    }

    /// All that a removal deletes is deleted here.
    fn finish(&mut self, context: &Context, made: &Selection, committed: &[Committed]) -> Result<()> {
        if let Some(state) = &self.manifest.git {
            disk::delete_tree(&self.in_repository(state))?;
        }
        let aside = self.beside("removing");
        if files::exists(&self.files())? {
            made.delete(&self.files())?;
        } else if files::exists(&self.partial())? && !self.is_held() {
            move_folder(&self.partial(), &self.files()).cannot("write", self.files())?;
            sync_entry(&self.folder).cannot("write", &self.folder)?;
        } else {
            return Err(Code::FailedPrecondition.with(format!(
                "a process still uses it, and the trash is on another file system, so it waits at {} until a later removal",
                aside.display()
            )));
        }
        disk::delete_tree(&aside)?;
        if let Some(state) = self.manifest.git.as_ref().filter(|_| !committed.is_empty()) {
            self.leave_out_tracked(state, committed)?;
            self.reduce_submodules(context)?;
        }
        self.complete()
    }

    /// Finishes a removal whose plan is no longer at hand, with whatever has arrived since. The proof
    /// that a tool made a file went with the plan, so build output that is still there is kept.
    pub(super) fn resume(&mut self, context: &Context) -> Result<()> {
        if !self.retire_registration()?
            && let Some(git_dir) = self.manifest.git.as_ref().map(|state| state.git_dir.path().to_owned())
        {
            let fingerprint = keep::fingerprint(&git_dir)?;
            self.manifest.git.iter_mut().for_each(|state| state.landed = false);
            self.keep_registration(None)?;
            self.manifest.git.iter_mut().for_each(|state| state.fingerprint = Some(fingerprint));
            self.save()?;
            if !self.retire_registration()? {
                return Err(
                    Code::FailedPrecondition.with(format!("git is still writing to {}", git_dir.display()))
                );
            }
        }
        let content = self.content().unwrap_or_else(|| self.files());
        let (_, inventory) = disk::walk_and_list(&content, &[], &context.deadline)?;
        let made = Selection::default();
        if content != self.files() && (self.is_held() || !self.copy_in(&inventory, &made)?) {
            disk::delete_tree(&self.partial())?;
        }
        self.finish(context, &made, &[])
    }
}
