//! Copies a tree faithfully, for when it cannot be renamed.

use std::collections::{BTreeSet, HashMap};
use std::fs::{self, File, Metadata};
use std::io::{self, Read, Seek};
use std::os::unix::fs::{DirBuilderExt, FileTypeExt, MetadataExt, OpenOptionsExt, lchown, symlink};
use std::path::{Path, PathBuf};

use rustix::fs::{AtFlags, CWD, RenameFlags, SeekFrom, Timespec, Timestamps, XattrFlags};
use rustix::io::Errno;
use walkdir::WalkDir;

use crate::error::{IoContext, Result};
use crate::os::process;

/// Keeps modes, times, owners, extended attributes, holes, symlinks, FIFOs and the hard links within
/// the tree. Sockets hold nothing and are left behind, as are the relative paths in `skipped`.
pub fn copy_tree(from: &Path, to: &Path, skipped: &[PathBuf]) -> Result<()> {
    let skipped: BTreeSet<PathBuf> = skipped.iter().map(|path| from.join(path)).collect();
    let (mut folders, mut linked) = (Vec::new(), HashMap::new());
    for entry in WalkDir::new(from).into_iter().filter_entry(|entry| !skipped.contains(entry.path())) {
        let entry = entry.cannot("read", from)?;
        let source = entry.path();
        let target: PathBuf = to.join(source.strip_prefix(from).unwrap_or(source)).components().collect();
        let metadata = source.symlink_metadata().cannot("read", source)?;
        if metadata.is_dir() {
            fs::DirBuilder::new().mode(0o700).create(&target).cannot("create", &target)?;
            folders.push((source.to_owned(), target, metadata));
        } else if let Some(first) = linked.get(&metadata.ino()) {
            fs::hard_link(first, &target).cannot("create", &target)?;
        } else if !metadata.file_type().is_socket() {
            copy_leaf(source, &target, &metadata).cannot("copy", source)?;
            if metadata.nlink() > 1 {
                linked.insert(metadata.ino(), target);
            }
        }
    }
    // Last and innermost first, since filling a folder changes its time and needs it writable.
    folders.iter().rev().try_for_each(|(source, target, metadata)| {
        copy_attributes(source, target, metadata).cannot("copy", source)
    })
}

/// Waits until a small tree is on the disk.
pub fn sync_tree(root: &Path) -> Result<()> {
    for entry in WalkDir::new(root) {
        let entry = entry.cannot("read", root)?;
        if entry.file_type().is_file() || entry.file_type().is_dir() {
            File::open(entry.path()).and_then(|file| file.sync_all()).cannot("write", entry.path())?;
        }
    }
    Ok(())
}

/// A rename that replaces nothing, not even an empty folder.
pub fn rename_new(from: &Path, to: &Path) -> io::Result<()> {
    match rustix::fs::renameat_with(CWD, from, CWD, to, RenameFlags::NOREPLACE) {
        // NFS and some others do not know the flag.
        Err(Errno::INVAL | Errno::NOSYS | Errno::NOTSUP) if to.symlink_metadata().is_err() => {
            fs::rename(from, to)
        }
        renamed => Ok(renamed?),
    }
}

fn copy_leaf(source: &Path, target: &Path, metadata: &Metadata) -> io::Result<()> {
    if metadata.is_symlink() {
        symlink(fs::read_link(source)?, target)?;
    } else if metadata.is_file() {
        let copy = File::options().write(true).create_new(true).mode(0o600).open(target)?;
        copy_data(&File::open(source)?, &copy, metadata)?;
    } else if metadata.file_type().is_fifo() {
        // macOS has no mkfifoat, and this is rare enough for a process.
        let mkfifo = process::find_program("mkfifo").map_err(|error| io::Error::other(error.message))?;
        process::command(&mkfifo, &[target]).stdin_null().stdout_null().stderr_null().run()?;
    } else {
        return Err(io::Error::other("it is a device"));
    }
    copy_attributes(source, target, metadata)
}

fn copy_data(mut source: &File, mut target: &File, metadata: &Metadata) -> io::Result<()> {
    if metadata.blocks() * 512 >= metadata.len() {
        return io::copy(&mut source, &mut target).map(drop);
    }
    let mut end = 0;
    loop {
        let start = match rustix::fs::seek(source, SeekFrom::Data(end)) {
            Err(Errno::NXIO) => return target.set_len(metadata.len()),
            start => start?,
        };
        end = rustix::fs::seek(source, SeekFrom::Hole(start))?;
        source.seek(io::SeekFrom::Start(start))?;
        target.seek(io::SeekFrom::Start(start))?;
        io::copy(&mut source.take(end - start), &mut target)?;
    }
}

fn copy_attributes(source: &Path, target: &Path, metadata: &Metadata) -> io::Result<()> {
    // Only root may give a file away, and not every file system has extended attributes.
    let _ = lchown(target, Some(metadata.uid()), Some(metadata.gid()));
    let _ = copy_extended_attributes(source, target);
    if !metadata.is_symlink() {
        fs::set_permissions(target, metadata.permissions())?;
    }
    let times = Timestamps {
        last_access: Timespec { tv_sec: metadata.atime(), tv_nsec: metadata.atime_nsec() },
        last_modification: Timespec { tv_sec: metadata.mtime(), tv_nsec: metadata.mtime_nsec() },
    };
    Ok(rustix::fs::utimensat(CWD, target, &times, AtFlags::SYMLINK_NOFOLLOW)?)
}

fn copy_extended_attributes(source: &Path, target: &Path) -> io::Result<()> {
    let mut names = [0u8; 4096];
    let length = rustix::fs::llistxattr(source, &mut names[..])?;
    for name in names[..length].split(|byte| *byte == 0).filter(|name| !name.is_empty()) {
        let mut value = vec![0u8; 1 << 16];
        let length = rustix::fs::lgetxattr(source, name, &mut value[..])?;
        rustix::fs::lsetxattr(target, name, &value[..length], XattrFlags::empty())?;
    }
    Ok(())
}
