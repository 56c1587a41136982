//! The ways to get a `Stat`.

use std::fs::{DirEntry, File, Metadata};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use rustix::fs::{AtFlags, fstat, statat};
use walkdir::cursor::Dir;

use crate::os::Stat;

impl Stat {
    /// Of a symlink itself, and not of its target. So are `of_child` and `of_listed`.
    pub fn of(path: &Path) -> io::Result<Stat> {
        Ok(Stat::from(&path.symlink_metadata()?))
    }

    pub fn of_target(path: &Path) -> io::Result<Stat> {
        Ok(Stat::from(&path.metadata()?))
    }

    /// Most of a listing's time goes here, and `fstatat` is quicker than the `statx` that libraries use.
    pub fn of_child(parent: &Dir, name: impl AsRef<Path>) -> io::Result<Stat> {
        Ok(from_raw(statat(parent, name.as_ref(), AtFlags::SYMLINK_NOFOLLOW)?))
    }

    pub fn of_listed(entry: &DirEntry) -> io::Result<Stat> {
        Ok(Stat::from(&entry.metadata()?))
    }

    pub fn of_file(file: &File) -> io::Result<Stat> {
        Ok(Stat::from(&file.metadata()?))
    }

    pub fn of_folder(folder: &Dir) -> io::Result<Stat> {
        Ok(from_raw(fstat(folder)?))
    }
}

fn time(seconds: i64, nanoseconds: i64) -> i64 {
    seconds.saturating_mul(1_000_000_000).saturating_add(nanoseconds)
}

impl From<&Metadata> for Stat {
    fn from(metadata: &Metadata) -> Stat {
        Stat {
            device: metadata.dev(),
            inode: metadata.ino(),
            links: metadata.nlink().try_into().unwrap_or(u32::MAX),
            mode: metadata.mode(),
            owner: metadata.uid(),
            group: metadata.gid(),
            length: metadata.size(),
            bytes: metadata.blocks().cast_signed() * 512,
            modified: time(metadata.mtime(), metadata.mtime_nsec()),
            changed: time(metadata.ctime(), metadata.ctime_nsec()),
        }
    }
}

#[allow(clippy::unnecessary_cast, reason = "the fields' types differ between systems")]
fn from_raw(raw: rustix::fs::Stat) -> Stat {
    Stat {
        device: raw.st_dev as u64,
        inode: raw.st_ino as u64,
        links: (raw.st_nlink as u64).try_into().unwrap_or(u32::MAX),
        mode: raw.st_mode as u32,
        owner: raw.st_uid,
        group: raw.st_gid,
        length: raw.st_size as u64,
        bytes: raw.st_blocks as i64 * 512,
        modified: time(raw.st_mtime as i64, raw.st_mtime_nsec as i64),
        changed: time(raw.st_ctime as i64, raw.st_ctime_nsec as i64),
    }
}
