//! One folder of the trash. Its state is read off which of its files exist.

use std::fs;
use std::path::{Path, PathBuf};

use super::manifest::{self, GitState, Manifest};
use crate::context::Context;
use crate::disk;
use crate::error::{Code, IoContext, Result};
use crate::model::{ItemKind, RawText, RefName};
use crate::os::{Deadline, entries, files};
use crate::worktree::IN_TRANSIT;

pub(super) const DISCARDED: &str = "discarded";
/// A file in a registration, holding an item's id: this is that item's, and not a later namesake.
pub(super) const MARKER: &str = "komrad-trash-id";

const MANIFEST: &str = "manifest.json";
/// What an item can hold before it has a manifest.
const EARLY_PARTS: [&str; 5] = ["unfinished", "index", "index.lock", "objects.pack", "lfs"];
const LATER_PARTS: [&str; 5] = ["files", "partial", "registration", "tracked", MANIFEST];

pub struct Item {
    pub manifest: Manifest,
    pub(super) folder: PathBuf,
}

/// The id in the name of a folder that komrad made.
pub(super) fn id_of(folder: &Path) -> Option<&str> {
    let is_ours = folder.extension().is_none_or(|extension| extension == DISCARDED)
        && !folder.is_symlink()
        && folder.is_dir();
    folder.file_stem()?.to_str().filter(|id| is_ours && manifest::is_id(id))
}

/// Deletes these parts and komrad's temporary files, and then the folder unless somebody has added to it.
fn delete_parts(folder: &Path, parts: &[&str]) -> Result<()> {
    let is_temporary = |path: &PathBuf| {
        path.is_file() && path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b".tmp"))
    };
    let temporary = files::children(folder)?.into_iter().filter(is_temporary);
    temporary
        .chain(parts.iter().map(|part| folder.join(part)))
        .try_for_each(|path| disk::delete_tree(&path))?;
    match fs::remove_dir(folder) {
        Err(error) if error.kind() == std::io::ErrorKind::DirectoryNotEmpty => Ok(()),
        removed => removed.cannot("delete", folder),
    }
}

impl Item {
    /// Makes its folder, which is marked as unfinished.
    pub(super) fn create(context: &Context, mut manifest: Manifest) -> Result<Item> {
        if let Some(state) = &manifest.git {
            manifest.identity = files::identity(state.common_dir.path());
        }
        let item = Item { folder: context.home.trash().join(&manifest.id), manifest };
        files::create_private_dir(&context.home.trash())?;
        fs::create_dir(&item.folder).cannot("create", &item.folder)?;
        fs::write(item.unfinished(), "").cannot("write", item.unfinished())?;
        Ok(item)
    }

    /// `None` for a folder whose removal died before it had a manifest, and so had moved nothing.
    pub(super) fn read(folder: &Path) -> Result<Option<Item>> {
        let fault = |what| Err(Code::FailedPrecondition.with(format!("{} {what}", folder.display())));
        match Manifest::read(&folder.join(MANIFEST))? {
            None if files::exists(&folder.join("files"))? => fault("has no manifest.json"),
            Some(manifest) if id_of(folder) != Some(&manifest.id) => {
                fault("has the manifest of another item")
            }
            manifest => Ok(manifest.map(|manifest| Item { manifest, folder: folder.to_owned() })),
        }
    }

    pub(super) fn save(&self) -> Result<()> {
        self.manifest.write(&self.folder.join(MANIFEST))
    }

    /// Records its size, and that nothing is left to tidy.
    pub(super) fn complete(&mut self) -> Result<()> {
        if self.manifest.kind != ItemKind::Branch || self.manifest.size_bytes.is_none() {
            self.manifest.size_bytes = self.size()?;
            self.save()?;
        }
        fs::remove_file(self.unfinished()).cannot("delete", self.unfinished())
    }

    pub(super) fn size(&self) -> Result<Option<i64>> {
        Ok(disk::walk(&self.folder, &Deadline::default())?.usage.ok().map(|usage| usage.size_bytes))
    }

    /// The disk that deleting its files would free, and that deleting all of it would.
    pub fn reclaimable_bytes(&self) -> (Option<i64>, Option<i64>) {
        let measure =
            |path: &Path| Some(disk::walk(path, &Deadline::default()).ok()?.usage.ok()?.reclaimable_bytes);
        (measure(&self.files()), measure(&self.folder))
    }

    pub fn dir(&self) -> &Path {
        self.manifest.dir.path()
    }

    pub fn branch(&self) -> RefName {
        self.manifest
            .git
            .as_ref()
            .and_then(|git| git.branch.clone())
            .map(|branch| branch.0)
            .unwrap_or_default()
    }

    pub fn common_dir(&self) -> Option<&Path> {
        self.manifest.git.as_ref().map(|git| git.common_dir.path())
    }

    /// What a person would call it: a branch's name, or else its directory.
    pub fn target(&self) -> RawText {
        if self.manifest.kind == ItemKind::Branch {
            RawText::new(self.branch())
        } else {
            RawText::new(self.dir())
        }
    }

    /// Build output that left nothing behind is on record only so that an undo does not pass over it.
    pub fn holds_something(&self) -> bool {
        self.manifest.kind != ItemKind::BuildOutput
            || self.manifest.only_here.iter().flatten().next().is_some()
    }

    /// Its making is the moment of removal. A branch's is empty.
    pub(super) fn files(&self) -> PathBuf {
        self.folder.join("files")
    }

    /// What becomes `files` once it is whole.
    pub(super) fn partial(&self) -> PathBuf {
        self.folder.join("partial")
    }

    pub(super) fn registration(&self) -> PathBuf {
        self.folder.join("registration")
    }

    /// The objects that it needs and the base did not hold. There is no file if there were none.
    pub(super) fn pack(&self) -> PathBuf {
        self.folder.join("objects.pack")
    }

    /// Exists from before anything is moved until the tidying after it is done.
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

    /// Whether nothing of the worktree is left at its place, or beside it.
    pub fn has_left(&self) -> bool {
        self.content() == Some(self.files()) && !self.dir().exists()
    }

    /// Nothing ever left its place, or it is back there.
    pub(super) fn is_void(&self) -> bool {
        self.content().is_none() && (self.manifest.kind != ItemKind::Worktree || self.dir().exists())
    }

    /// Keeps the base's history through `git gc`, even if the base is rewritten.
    pub(super) fn anchor_ref(&self) -> RefName {
        RefName::new(format!("refs/komrad/trash/{}", self.manifest.id))
    }

    /// In a reftable, the name under which a branch's reflog is put together.
    pub(super) fn branch_in_transit(&self) -> RefName {
        RefName::new(format!("komrad-restoring-{}", self.manifest.id))
    }

    /// The repository's registration that bears this item's marker.
    pub(super) fn marked_registration(&self, git: &GitState) -> Result<Option<PathBuf>> {
        if self.manifest.kind == ItemKind::Branch {
            return Ok(None);
        }
        let is_marked = |git_dir: &PathBuf| {
            fs::read(git_dir.join(MARKER)).is_ok_and(|id| id == self.manifest.id.as_bytes())
        };
        let others = files::children(&git.common_dir.path().join("worktrees"))?;
        Ok([git.git_dir.path().to_owned()].into_iter().chain(others).find(is_marked))
    }

    /// Carries on from where an interrupted removal, restore or emptying stopped.
    pub(super) fn tidy(context: &Context, folder: &Path) -> Result<()> {
        match Item::read(folder)? {
            None => delete_parts(folder, &EARLY_PARTS),
            Some(item) if folder.extension().is_some() || item.is_void() => item.discard(context),
            Some(mut item) => {
                item.replace_keeper_ref(context)?;
                if item.unfinished().exists() && item.content().is_some() {
                    item.resume(context)
                } else {
                    Ok(())
                }
            }
        }
    }

    /// Deletes the item and all that was kept for it. The rename comes first, so that a half-deleted
    /// item is never offered for restoring.
    pub(super) fn discard(mut self, context: &Context) -> Result<()> {
        let discarded = self.folder.with_extension(DISCARDED);
        entries::move_folder(&self.folder, &discarded).cannot("empty", &self.folder)?;
        self.folder = discarded;
        let mut in_repository = Ok(());
        if let Some(common_dir) = self.repository(context) {
            self.manifest.git.iter_mut().for_each(|state| state.move_to(&common_dir));
            if let Some(state) = &self.manifest.git {
                if let Some(marker) = self.marked_registration(state)?.map(|git_dir| git_dir.join(MARKER)) {
                    fs::remove_file(&marker).cannot("delete", &marker)?;
                }
                in_repository =
                    self.release_objects(state).and(disk::delete_tree(&self.in_repository(state)));
            }
        }
        [self.beside("removing"), self.beside("restoring"), self.files()]
            .iter()
            .try_for_each(|path| disk::delete_tree(path))?;
        // The manifest stays for as long as it knows of something that is left.
        in_repository.and_then(|()| delete_parts(&self.folder, &[&EARLY_PARTS[..], &LATER_PARTS].concat()))
    }
}
