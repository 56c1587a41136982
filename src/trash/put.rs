//! Moves a worktree into the trash.

use std::fs;
use std::io::ErrorKind;

use schemars::JsonSchema;
use serde::Serialize;
use serde_with::skip_serializing_none;

use super::item::MARKER;
use super::manifest::Manifest;
use super::{Item, Judged, Trash, keep};
use crate::context::Context;
use crate::disk::{self, Usage};
use crate::error::{IoContext, Result};
use crate::git::Git;
use crate::model::OsText;
use crate::os::{files, platform};

/// What one removal did.
#[skip_serializing_none]
#[derive(Clone, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Receipt {
    /// Its id in the trash.
    pub id: String,
    /// Where it was.
    pub dir: OsText,
    /// The disk that came back at once, in bytes.
    pub freed_bytes: Option<i64>,
    /// The disk that it takes in the trash, in bytes.
    pub size_bytes: Option<i64>,
    /// What could not be tidied away. The worktree is gone from its place and can be restored.
    pub leftover: Option<String>,
}

impl Trash {
    /// After an error the worktree is in its place, untouched. `agents_branch` is made restorable too.
    pub fn put(&self, judged: Judged, agents_branch: Option<&OsText>) -> Result<Receipt> {
        let (context, Judged { dir, opened, assessment, usage }) = (&self.context, judged);
        let git = Git::in_checkout(&dir, &context.deadline);
        let state = opened
            .map(|opened| keep::git_state(&git, &opened, &assessment.submodules, agents_branch))
            .transpose()?;
        let manifest = Manifest::new(&dir, &assessment.rebuildable, state)?;
        let mut item = Item { folder: context.home.trash().join(&manifest.id), manifest };
        files::create_private_dir(&context.home.trash())?;
        fs::create_dir(&item.folder).cannot("create", &item.folder)?;

        if let Err(error) = item.prepare(&git).and_then(|()| item.take_files()) {
            if !item.is_void() {
                return Err(
                    error.prefixed(format!("it is in the trash as {}, not yet whole", item.manifest.id))
                );
            }
            let _ = item.discard(context);
            return Err(error.prefixed("nothing was removed"));
        }
        let kept = item.finish(context);
        let freed = usage
            .zip(kept.as_ref().ok().copied().flatten())
            .map(|(before, kept)| before.reclaimable_bytes - kept.reclaimable_bytes);
        Ok(Receipt {
            id: item.manifest.id,
            dir: OsText::new(dir),
            freed_bytes: freed.map(|bytes| bytes.max(0)),
            size_bytes: item.manifest.size_bytes,
            leftover: kept.err().map(|error| error.message),
        })
    }
}

impl Item {
    /// Saves all that a restore will need, and takes nothing away.
    fn prepare(&mut self, git: &Git) -> Result<()> {
        fs::write(self.unfinished(), "").cannot("write", self.unfinished())?;
        if let Some(state) = &mut self.manifest.git {
            state.keeper = Some(keep::write_keeper(git, state, &self.folder.join("index"))?);
        }
        self.save()?;
        if let Some((state, keeper)) =
            self.manifest.git.as_ref().and_then(|state| Some((state, state.keeper?)))
        {
            git.create_ref(&self.keeper_ref(), keeper)?;
            git.pack_unreferenced(keeper, &self.pack())?;
            let marker = state.git_dir.path().join(MARKER);
            fs::write(&marker, &self.manifest.id).cannot("write", &marker)?;
            disk::copy_tree(state.git_dir.path(), &self.registration(), &[])?;
            disk::sync_tree(&self.registration())?;
        }
        Ok(())
    }

    /// Across file systems the directory is first renamed aside, so that nobody writes into it by its
    /// old name while it is copied.
    fn take_files(&self) -> Result<()> {
        match fs::rename(self.dir(), self.files()) {
            Err(error) if error.kind() == ErrorKind::CrossesDevices => {}
            renamed => return renamed.cannot("move", self.dir()),
        }
        let aside = self.beside("removing");
        fs::rename(self.dir(), &aside).cannot("move", self.dir())?;
        self.copy_in().inspect_err(|_| drop(disk::rename_new(&aside, self.dir())))
    }

    fn copy_in(&self) -> Result<()> {
        let partial = self.folder.join("partial");
        disk::delete_tree(&partial)?;
        disk::copy_tree(&self.beside("removing"), &partial, &self.manifest.rebuildable())?;
        platform::sync_file_system(&partial).cannot("write", &partial)?;
        fs::rename(&partial, self.files()).cannot("write", self.files())
    }

    /// Tidies up after the move, and returns what the files take now. It can be run again.
    pub(super) fn finish(&mut self, context: &Context) -> Result<Option<Usage>> {
        if !files::exists(&self.files())? {
            self.copy_in()?;
        }
        // The move must be on the disk before anything is deleted.
        fs::File::open(&self.folder).and_then(|folder| folder.sync_all()).cannot("write", &self.folder)?;
        if let Some(state) = &self.manifest.git {
            // Only this registration, and in one step: git dies on one that is half deleted.
            let aside = self.in_repository(state);
            if let Some(git_dir) = self.marked_registration(state)? {
                fs::rename(&git_dir, &aside).cannot("move", &git_dir)?;
            }
            disk::delete_tree(&aside)?;
        }
        disk::delete_tree(&self.beside("removing"))?;
        disk::delete_within(&self.files(), &self.manifest.rebuildable())?;

        let kept = disk::walk(&self.files(), &context.deadline)?.usage.ok();
        let registration =
            disk::walk(&self.registration(), &context.deadline)?.usage.map_or(0, |usage| usage.size_bytes);
        self.manifest.size_bytes = kept.map(|usage| usage.size_bytes + registration);
        self.save()?;
        fs::remove_file(self.unfinished()).cannot("delete", self.unfinished())?;
        Ok(kept)
    }
}
