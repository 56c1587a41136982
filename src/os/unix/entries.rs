//! Single entries of a folder: opening, copying and renaming them with nothing lost.

use std::ffi::OsStr;
use std::fs::{self, File, Metadata};
use std::io::{self, Read, Seek};
use std::os::unix::fs::{FileTypeExt, MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::Path;
use std::time::SystemTime;

use rustix::fs::{AtFlags, CWD, OFlags, RenameFlags, SeekFrom, Timespec, Timestamps};
use rustix::io::Errno;
use walkdir::WalkDir;
use walkdir::cursor::Dir;
use walkdir::os::unix::{OpenOptionsExt as _, PermissionsExt as _};

use crate::os::{Attributes, Stat, process};

/// `link_file` is for a file that is only to be read through the link.
pub use std::os::unix::fs::{symlink, symlink as link_file};

/// Opens a folder relative to its parent's handle, so depth is not bound by `PATH_MAX`, and a
/// folder that has just been swapped for a symlink is not entered.
pub fn open_child(parent: &Dir, name: impl AsRef<Path>) -> io::Result<Dir> {
    let mut options = walkdir::OpenOptions::new();
    options.read(true).custom_flags(OFlags::NOFOLLOW.bits().cast_signed());
    parent.open_dir_with(name, &options)
}

/// Anything but a folder. Of a symlink, only the link goes.
pub fn remove_leaf(parent: &Dir, name: &OsStr) -> io::Result<()> {
    parent.remove_file(name)
}

pub fn set_child_permissions(parent: &Dir, name: &OsStr, permissions: u32) -> io::Result<()> {
    parent.set_permissions(name, walkdir::Permissions::from_mode(permissions))
}

/// `modified` is in nanoseconds since 1970.
pub fn set_permissions_and_time(path: &Path, permissions: u32, modified: i64) -> io::Result<()> {
    let time =
        Timespec { tv_sec: modified.div_euclid(1_000_000_000), tv_nsec: modified.rem_euclid(1_000_000_000) };
    rustix::fs::utimensat(
        CWD,
        path,
        &Timestamps { last_access: time, last_modification: time },
        AtFlags::empty(),
    )?;
    fs::set_permissions(path, fs::Permissions::from_mode(permissions))
}

pub fn touch(file: &Path) -> io::Result<()> {
    File::open(file)?.set_modified(SystemTime::now())
}

/// How many more bytes the file system of `path` will take from this user.
pub fn free_space(path: &Path) -> io::Result<u64> {
    let space = rustix::fs::statvfs(path)?;
    Ok(space.f_bavail.saturating_mul(space.f_frsize))
}

/// Waits until a file, or the names in a folder, are on the disk.
pub fn sync_entry(path: &Path) -> io::Result<()> {
    File::open(path)?.sync_all()
}

/// Waits until a tree is on the disk. On macOS `fsync` only hands a file to the drive, and `sync_all`
/// (`F_FULLFSYNC`) has the drive write all that it holds, so one of those is enough.
pub fn sync_tree(root: &Path) -> io::Result<()> {
    sync(root, true)
}

/// For a tree whose files are on the disk already, under other names.
pub fn sync_folders(root: &Path) -> io::Result<()> {
    sync(root, false)
}

fn sync(root: &Path, with_files: bool) -> io::Result<()> {
    for entry in WalkDir::new(root).min_depth(1) {
        let entry = entry?;
        if (with_files && entry.file_type().is_file()) || entry.file_type().is_dir() {
            rustix::fs::fsync(File::open(entry.path())?)?;
        }
    }
    sync_entry(root)
}

/// Moves a folder in which others may be at work. Only Windows refuses that, with `ResourceBusy`.
pub fn move_folder(from: &Path, to: &Path) -> io::Result<()> {
    fs::rename(from, to)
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

/// Anything but a folder. A socket holds nothing, and is left behind.
pub fn copy_leaf(source: &Path, target: &Path, metadata: &Metadata) -> io::Result<()> {
    if metadata.is_symlink() {
        symlink(fs::read_link(source)?, target)?;
    } else if metadata.is_file() {
        let copy = File::options().write(true).create_new(true).mode(0o600).open(target)?;
        copy_data(&File::open(source)?, &copy, metadata)?;
    } else if metadata.file_type().is_fifo() {
        // macOS has no mkfifoat, and this is rare enough for a process.
        let mkfifo = process::find_program("mkfifo").map_err(|error| io::Error::other(error.message))?;
        process::run(&process::command(&mkfifo, &[target]).stdin_null().stdout_null().stderr_null())?;
    } else if metadata.file_type().is_socket() {
        return Ok(());
    } else {
        return Err(io::Error::other("it is a device"));
    }
    copy_attributes(source, target, metadata)
}

fn copy_data(mut source: &File, mut target: &File, metadata: &Metadata) -> io::Result<()> {
    // On macOS a compressed file looks sparse, and `SEEK_DATA` has been known to pass over data.
    if metadata.blocks() * 512 >= metadata.len() || cfg!(not(target_os = "linux")) {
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

pub fn copy_attributes(source: &Path, target: &Path, metadata: &Metadata) -> io::Result<()> {
    let stat = Stat::from(metadata);
    Attributes::of(source, &stat).unwrap_or_else(|_| Attributes::owners_of(&stat)).give_to(target);
    if !metadata.is_symlink() {
        fs::set_permissions(target, metadata.permissions())?;
    }
    let times = Timestamps {
        last_access: Timespec { tv_sec: metadata.atime(), tv_nsec: metadata.atime_nsec() },
        last_modification: Timespec { tv_sec: metadata.mtime(), tv_nsec: metadata.mtime_nsec() },
    };
    Ok(rustix::fs::utimensat(CWD, target, &times, AtFlags::SYMLINK_NOFOLLOW)?)
}
