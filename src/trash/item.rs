//! One folder of the trash. Its state is read off which of its files exist.

use std::fs;
use std::path::{Path, PathBuf};

use super::manifest::{GitState, Manifest};
use crate::context::Context;
use crate::disk;
use crate::error::{Code, IoContext, Result};
use crate::git::Git;
use crate::model::OsText;
use crate::os::files;
use crate::worktree::{IN_TRANSIT, Registration};

pub(super) const DISCARDED: &str = "discarded";
/// A file in a registration, holding an item's id: this is that item's, and not a later namesake.
pub(super) const MARKER: &str = "komrad-trash-id";

pub struct Item {
    pub manifest: Manifest,
    pub(super) folder: PathBuf,
}

impl Item {
    /// `None` for a folder whose removal died before it had a manifest, and so had moved nothing.
    pub(super) fn read(folder: &Path) -> Result<Option<Item>> {
        match Manifest::read(&folder.join("manifest.json"))? {
            None if files::exists(&folder.join("files"))? => {
                Err(Code::FailedPrecondition.with(format!("{} has no manifest.json", folder.display())))
            }
            manifest => Ok(manifest.map(|manifest| Item { manifest, folder: folder.to_owned() })),
        }
    }

    pub(super) fn save(&self) -> Result<()> {
        self.manifest.write(&self.folder.join("manifest.json"))
    }

    pub fn dir(&self) -> &Path {
        self.manifest.dir.path()
    }

    pub fn branch(&self) -> OsText {
        self.manifest
            .git
            .as_ref()
            .and_then(|git| git.branch.clone())
            .map(|branch| branch.0)
            .unwrap_or_default()
    }

    pub(super) fn files(&self) -> PathBuf {
        self.folder.join("files")
    }

    pub(super) fn registration(&self) -> PathBuf {
        self.folder.join("registration")
    }

    /// A second copy of the objects that only the keeper's ref holds: `git fetch --prune` deletes that
    /// ref in a mirror, and a new clone never had it.
    pub(super) fn pack(&self) -> PathBuf {
        self.folder.join("objects.pack")
    }

    /// Exists from before the worktree is moved until the tidying after it is done.
    pub(super) fn unfinished(&self) -> PathBuf {
        self.folder.join("unfinished")
    }

    /// Beside the worktree's place, so that a rename reaches it where none reaches the trash.
    pub(super) fn beside(&self, purpose: &str) -> PathBuf {
        self.dir().with_file_name(format!("{IN_TRANSIT}{purpose}-{}", self.manifest.id))
    }

    /// In the repository, and where git does not take it for a registration.
    pub(super) fn in_repository(&self, git: &GitState) -> PathBuf {
        git.common_dir.path().join(format!("komrad-{}", self.manifest.id))
    }

    /// Where the whole of the worktree's files is.
    pub(super) fn content(&self) -> Option<PathBuf> {
        [self.files(), self.beside("removing")]
            .into_iter()
            .find(|path| !matches!(files::exists(path), Ok(false)))
    }

    /// The worktree never left its place, or is back in it.
    pub(super) fn is_void(&self) -> bool {
        self.content().is_none() && self.dir().exists()
    }

    pub(super) fn keeper_ref(&self) -> OsText {
        OsText::new(format!("refs/komrad/trash/{}", self.manifest.id))
    }

    /// The repository's registration that bears this item's marker.
    pub(super) fn marked_registration(&self, git: &GitState) -> Result<Option<PathBuf>> {
        let is_marked = |git_dir: &PathBuf| {
            fs::read(git_dir.join(MARKER)).is_ok_and(|id| id == self.manifest.id.as_bytes())
        };
        Ok(files::children(&git.common_dir.path().join("worktrees"))?.into_iter().find(is_marked))
    }

    /// Carries on from where an interrupted removal, restore or emptying stopped.
    pub(super) fn tidy(context: &Context, folder: &Path) -> Result<()> {
        let discarded = folder.extension().is_some_and(|extension| extension == DISCARDED);
        match Item::read(folder) {
            Ok(Some(item)) if discarded || item.is_void() => item.discard(context),
            Ok(Some(mut item)) if item.unfinished().exists() && item.content().is_some() => {
                item.finish(context).map(drop)
            }
            Ok(Some(_)) => Ok(()),
            Ok(None) if !folder.join("registration").exists() || discarded => disk::delete_tree(folder),
            Err(_) if discarded => disk::delete_tree(folder),
            other => other.map(drop),
        }
    }

    /// Deletes the item and all that was kept for it. The rename comes first, so that a half-deleted
    /// item is never offered for restoring.
    pub(super) fn discard(mut self, context: &Context) -> Result<()> {
        let discarded = self.folder.with_extension(DISCARDED);
        fs::rename(&self.folder, &discarded).cannot("empty", &self.folder)?;
        self.folder = discarded;
        let mut in_repository = Ok(());
        if let Some(git) = &self.manifest.git
            && Registration::at(git.common_dir.path())?.is_some()
        {
            if let Some(marker) = self.marked_registration(git)?.map(|git_dir| git_dir.join(MARKER)) {
                fs::remove_file(&marker).cannot("delete", &marker)?;
            }
            let repository = Git::in_git_dir(git.common_dir.path(), &context.deadline);
            in_repository = repository
                .delete_ref(&self.keeper_ref(), None)
                .and(disk::delete_tree(&self.in_repository(git)));
        }
        [self.beside("removing"), self.beside("restoring"), self.files()]
            .iter()
            .try_for_each(|path| disk::delete_tree(path))?;
        // The manifest stays for as long as it knows of something that is left.
        in_repository.and_then(|()| disk::delete_tree(&self.folder))
    }
}
