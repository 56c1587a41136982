//! The strangers in the tools' own folders of a worktree that stays, once the tools' files are deleted.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::Path;

use super::manifest::Manifest;
use super::{Item, Trash};
use crate::build_output::{Fates, STRANGERS_NOTE};
use crate::disk::{self, Folder};
use crate::error::{IoContext, Result};
use crate::model::text::counted;
use crate::model::{Exact, ItemKind, RepoPath};
use crate::os::entries::{copy_leaf, rename_new, set_permissions_and_time, sync_entry};
use crate::os::{Deadline, files};

impl Trash {
    /// After an error each is in its place or in the trash.
    pub fn put_strangers(&self, dir: &Path, fates: &Fates, removal: Option<&str>) -> Result<()> {
        let mut manifest = Manifest::new(ItemKind::BuildOutput, dir, removal)?;
        manifest.only_here = Some(fates.last_copies.iter().cloned().map(Exact).collect());
        let mut item = Item::create(&self.context, manifest)?;
        item.save()?;
        fs::create_dir(item.files()).cannot("create", item.files())?;
        for (folder, file) in &fates.trashed {
            let path = &folder.path_of(file);
            if files::exists(&dir.join(path))? {
                disk::create_folders_like(dir, &item.files(), path.parent().unwrap_or(path))?;
                if folder.stat.permissions() & 0o200 == 0 {
                    let (place, stat) = (dir.join(&folder.path), &folder.stat);
                    set_permissions_and_time(&place, stat.permissions() | 0o200, stat.modified)
                        .cannot("write in", &place)?;
                }
            }
            files::optional(move_file(&dir.join(path), &item.files().join(path)))
                .cannot("move", dir.join(path))?;
        }
        item.note_strangers(fates);
        item.complete()
    }

    /// A file whose place has been taken, as by a new install, stays in the trash. The note says where.
    pub(super) fn restore_strangers(&self, mut item: Item) -> Result<Vec<String>> {
        let (_, inventory) = disk::walk_and_list(&item.files(), &[], &Deadline::default())?;
        let mut blocked = Vec::new();
        for (folder, file) in inventory.folders().iter().flat_map(Folder::each_file) {
            let path = folder.path_of(file);
            let (kept, place) = (item.files().join(&path), item.dir().join(&path));
            let is_alike = || {
                place.is_file()
                    && fs::read(&place).is_ok_and(|there| fs::read(&kept).is_ok_and(|here| here == there))
            };
            if !files::exists(&place)? {
                disk::create_folders_like(&item.files(), item.dir(), &folder.path)?;
                move_file(&kept, &place).cannot("create", &place)?;
            } else if !is_alike()
                && !fs::read_link(&place)
                    .is_ok_and(|there| fs::read_link(&kept).is_ok_and(|here| here == there))
            {
                blocked.push(Exact(RepoPath::from_relative(path)?));
            }
        }
        let Some(Exact(first)) = blocked.first().cloned() else {
            return item.discard(&self.context).map(|()| Vec::new());
        };
        let note = format!(
            "{} such as {first} would replace newer ones, and stayed in {}",
            counted(blocked.len(), "file"),
            item.files().display()
        );
        // The next undo goes on to the removal before this one.
        (item.manifest.removal, item.manifest.only_here) = (None, Some(blocked));
        item.save().map(|()| vec![note])
    }
}

impl Item {
    /// Where it cannot be written, as in a folder that is read-only, the strangers are no less safe in the trash.
    pub(super) fn note_strangers(&self, fates: &Fates) {
        let (name, text) = STRANGERS_NOTE;
        for root in self.content().into_iter().chain([self.partial()]) {
            for folder in &fates.crowds_of_strangers {
                let note = fs::File::create_new(root.join(folder).join(name));
                let _ = note.and_then(|mut note| io::Write::write_all(&mut note, text.as_bytes()));
            }
        }
    }
}

fn move_file(from: &Path, to: &Path) -> io::Result<()> {
    let folder = to.parent().unwrap_or(to);
    fs::create_dir_all(folder)?;
    match rename_new(from, to) {
        Err(error) if error.kind() == ErrorKind::CrossesDevices => {}
        renamed => return renamed,
    }
    let staging = tempfile::Builder::new().prefix(crate::worktree::IN_TRANSIT).tempdir_in(folder)?;
    set_permissions_and_time(staging.path(), 0o700, 0)?;
    let (copy, metadata) = (staging.path().join("copy"), from.symlink_metadata()?);
    copy_leaf(from, &copy, &metadata)?;
    if metadata.is_file() {
        sync_entry(&copy)?;
    }
    // A socket has no copy.
    files::optional(rename_new(&copy, to))?;
    fs::remove_file(from)
}
