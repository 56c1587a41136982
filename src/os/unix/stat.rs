//! The ways to get a `Stat`.

use std::fs::{DirEntry, File};
use std::io;
use std::path::Path;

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

    pub fn of_child(parent: &Dir, name: impl AsRef<Path>) -> io::Result<Stat> {
        Ok(Stat::from(&parent.symlink_metadata(name)?))
    }

    pub fn of_listed(entry: &DirEntry) -> io::Result<Stat> {
        Ok(Stat::from(&entry.metadata()?))
    }

    pub fn of_file(file: &File) -> io::Result<Stat> {
        Ok(Stat::from(&file.metadata()?))
    }

    pub fn of_folder(folder: &Dir) -> io::Result<Stat> {
        Ok(Stat::from(&folder.self_metadata()?))
    }
}

macro_rules! stat_from {
    ($metadata:ty, $extension:path) => {
        impl From<&$metadata> for Stat {
            fn from(metadata: &$metadata) -> Stat {
                use $extension;
                let time =
                    |seconds: i64, nanos: i64| seconds.saturating_mul(1_000_000_000).saturating_add(nanos);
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
    };
}

stat_from!(std::fs::Metadata, std::os::unix::fs::MetadataExt);
stat_from!(walkdir::Metadata, walkdir::os::unix::MetadataExt);
