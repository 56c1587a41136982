//! Follows a repository that has been renamed, moved or cloned anew since a removal.

use std::path::{Path, PathBuf};

use super::manifest::GitState;
use super::{Item, Trash};
use crate::context::Context;
use crate::git::Git;
use crate::model::{Exact, ItemKind};
use crate::os::files;
use crate::worktree::{Registration, Repository, discover, folder_of};

fn is_repository(common_dir: &Path) -> bool {
    matches!(Registration::at(common_dir), Ok(Some(_)))
}

/// The git directory of the repository that komrad runs in.
fn here(context: &Context) -> Option<PathBuf> {
    Repository::around(context, Path::new(".")).ok().map(|repository| repository.common_dir)
}

fn known(context: &Context) -> impl Iterator<Item = PathBuf> {
    let known = context.store.repositories().unwrap_or_default();
    here(context).into_iter().chain(known.into_iter().map(|repository| repository.git_dir.path().to_owned()))
}

impl GitState {
    pub(super) fn move_to(&mut self, common_dir: &Path) {
        let within = self.git_dir.path().strip_prefix(self.common_dir.path()).unwrap_or(Path::new(""));
        self.git_dir = Exact::of(PathBuf::from_iter(common_dir.join(within).components()));
        self.common_dir = Exact::of(common_dir);
    }

    /// Whether the repository at `common_dir` is of the same project, going by the commits that it has.
    fn shares_history_with(&self, context: &Context, common_dir: &Path) -> bool {
        let commits = self.commits().chain(self.base).chain(self.keeper);
        is_repository(common_dir)
            && Git::in_git_dir(common_dir, &context.deadline)
                .present(commits)
                .is_ok_and(|found| !found.is_empty())
    }
}

impl Item {
    fn is_identical(&self, dir: &Path) -> bool {
        self.manifest.identity.is_some() && files::identity(dir) == self.manifest.identity
    }

    /// The git directory of the repository that it was taken from, or else of the one that has taken its place.
    pub(super) fn repository(&self, context: &Context) -> Option<PathBuf> {
        let recorded = self.common_dir()?.to_owned();
        let is_there = is_repository(&recorded);
        if is_there && (self.manifest.identity.is_none() || self.is_identical(&recorded)) {
            return Some(recorded);
        }
        // A move to another file system makes a new directory, but the item's ref goes along.
        let has_anchor = |common_dir: &PathBuf| {
            let found = Git::in_git_dir(common_dir, &context.deadline).objects_named(&[self.anchor_ref()]);
            found.is_ok_and(|found| found[0].is_some())
        };
        known(context)
            .find(|common_dir| self.is_identical(common_dir))
            .or(is_there.then_some(recorded))
            .or_else(|| here(context).filter(has_anchor))
    }

    pub(super) fn move_to(&mut self, common_dir: &Path) {
        // Files that wait beside its old place would be lost from sight if that changed.
        if let Some(old) = self.common_dir().filter(|old| *old != common_dir && self.files().exists())
            && let Some(dir) = moved_along(self.dir(), folder_of(old), folder_of(common_dir))
        {
            self.manifest.dir = Exact::of(dir);
        }
        self.manifest.identity = files::identity(common_dir);
        self.manifest.git.iter_mut().for_each(|state| state.move_to(common_dir));
    }

    /// Where it is to be restored. If the repository has left its place, the clone that komrad runs in comes first.
    fn destination(&self, context: &Context, state: &GitState) -> Option<PathBuf> {
        let (own, recorded, here) = (self.repository(context), state.common_dir.path(), here(context));
        if own == here || self.is_identical(recorded) {
            return own;
        }
        let mut clones = [Some(recorded.to_owned()), here].into_iter().flatten();
        clones.find(|common_dir| state.shares_history_with(context, common_dir)).or(own)
    }
}

impl Trash {
    /// Readies it for a restore: if its repository or its worktree is elsewhere by now, so is its place.
    pub fn follow(&self, item: &mut Item) {
        let context = &self.context;
        let Some(state) = &item.manifest.git else {
            if item.manifest.kind == ItemKind::BuildOutput && !item.dir().exists() {
                let mut worktrees = known(context).flat_map(|common_dir| {
                    discover::registered_dirs(&common_dir).chain([folder_of(&common_dir).to_owned()])
                });
                if let Some(dir) = worktrees.find(|dir| item.is_identical(dir)) {
                    item.manifest.dir = Exact::of(dir);
                }
            }
            return;
        };
        let found = (item.manifest.kind == ItemKind::Registration).then(|| item.find_submodules(state));
        if let Some(common_dir) = item.destination(context, state) {
            item.move_to(&common_dir);
        }
        // If the directory is back, its submodules are linked again too.
        if let (Some(Ok(mut found)), Some(state)) = (found, &mut item.manifest.git) {
            found.retain(|(Exact(path), _)| path.on_disk(item.manifest.dir.path()).join(".git").is_file());
            state.submodules = found;
        }
    }
}

/// Where `dir` would be by now, if it was in the repository's folder or in one above it that is gone.
fn moved_along(dir: &Path, old: &Path, new: &Path) -> Option<PathBuf> {
    let (above, now) = old.ancestors().zip(new.ancestors()).find(|(above, _)| dir.starts_with(above))?;
    let moved = now.join(dir.strip_prefix(above).ok()?);
    (above == old || !above.exists()).then(|| moved.components().collect())
}
