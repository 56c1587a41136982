//! Copies one file, by shared blocks where the file system has them. It works on open folders, since with tens of
//! thousands of small files, looking up each path takes as long as the copy.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering};

use rustix::fs::{AtFlags, CWD, Mode, OFlags, Timespec, Timestamps};

use crate::model::text::path_from_bytes;
use crate::os::Stat;

/// An open folder, in which entries are read or made. No symlink in it is followed.
pub struct OpenFolder(File);

impl OpenFolder {
    pub fn open(path: &Path) -> io::Result<OpenFolder> {
        let flags = OFlags::DIRECTORY | OFlags::NOFOLLOW | OFlags::CLOEXEC;
        Ok(OpenFolder(rustix::fs::openat(CWD, path, flags, Mode::empty())?.into()))
    }

    pub fn stat(&self) -> io::Result<Stat> {
        Ok(Stat::from(&self.0.metadata()?))
    }

    pub fn open_file(&self, name: &OsStr) -> io::Result<File> {
        let flags = OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::CLOEXEC;
        Ok(rustix::fs::openat(&self.0, name, flags, Mode::empty())?.into())
    }

    pub fn read_link(&self, name: &OsStr) -> io::Result<PathBuf> {
        Ok(path_from_bytes(rustix::fs::readlinkat(&self.0, name, Vec::new())?.as_bytes()))
    }

    pub fn create_link(&self, name: &OsStr, target: &Path, like: &Stat) -> io::Result<()> {
        rustix::fs::symlinkat(target, &self.0, name)?;
        Ok(rustix::fs::utimensat(&self.0, name, &times_of(like), AtFlags::SYMLINK_NOFOLLOW)?)
    }

    /// It is private until `finish`.
    pub fn create_folder(&self, name: &OsStr) -> io::Result<()> {
        Ok(rustix::fs::mkdirat(&self.0, name, Mode::RWXU)?)
    }

    /// Comes last, since filling a folder changes its time and needs it writable.
    pub fn finish(&self, like: &Stat) -> io::Result<()> {
        rustix::fs::fchmod(&self.0, mode_of(like))?;
        Ok(rustix::fs::futimens(&self.0, &times_of(like))?)
    }
}

/// Makes files that have the mode and the time of writing of their originals.
#[derive(Default)]
pub struct Cloner {
    /// Set once the file system has refused, so that it is not asked for each file.
    cannot_share: AtomicBool,
    /// The bits of a mode that the umask has been seen to let through.
    unmasked: AtomicU32,
}

impl Cloner {
    pub fn copy(&self, source: &File, like: &Stat, to: &OpenFolder, name: &OsStr) -> io::Result<()> {
        let may_share = like.length > 0 && !self.cannot_share.load(Ordering::Relaxed);
        #[cfg(target_os = "macos")]
        if may_share && rustix::fs::fclonefileat(source, &to.0, name, rustix::fs::CloneFlags::empty()).is_ok()
        {
            return Ok(rustix::fs::utimensat(&to.0, name, &times_of(like), AtFlags::empty())?);
        }
        self.create(like, to, name, |copy| {
            #[cfg(target_os = "linux")]
            if may_share && rustix::fs::ioctl_ficlone(copy, source).is_ok() {
                return Ok(());
            }
            if may_share {
                self.cannot_share.store(true, Ordering::Relaxed);
            }
            copy_bytes(source, copy, like.length)
        })
    }

    pub fn write(&self, bytes: &[u8], like: &Stat, to: &OpenFolder, name: &OsStr) -> io::Result<()> {
        self.create(like, to, name, |mut file| file.write_all(bytes))
    }

    fn create(
        &self,
        like: &Stat,
        folder: &OpenFolder,
        name: &OsStr,
        fill: impl FnOnce(&File) -> io::Result<()>,
    ) -> io::Result<()> {
        let flags = OFlags::WRONLY | OFlags::CREATE | OFlags::EXCL | OFlags::CLOEXEC;
        let file = File::from(rustix::fs::openat(&folder.0, name, flags, mode_of(like))?);
        fill(&file)?;
        if like.permissions() & !self.unmasked.load(Ordering::Relaxed) != 0 {
            self.unmasked.fetch_or(Stat::from(&file.metadata()?).permissions(), Ordering::Relaxed);
            rustix::fs::fchmod(&file, mode_of(like))?;
        }
        Ok(rustix::fs::futimens(&file, &times_of(like))?)
    }
}

fn copy_bytes(mut source: &File, mut copy: &File, length: u64) -> io::Result<()> {
    // Most files take this one call. `io::copy` would make four, and goes on from wherever this stops.
    #[cfg(target_os = "linux")]
    let copied = rustix::fs::copy_file_range(source, None, copy, None, length as usize).unwrap_or(0) as u64;
    #[cfg(not(target_os = "linux"))]
    let copied = 0;
    if copied == length { Ok(()) } else { io::copy(&mut source, &mut copy).map(drop) }
}

/// Without set-ID bits, since the copy may have another owner.
fn mode_of(stat: &Stat) -> Mode {
    Mode::from_raw_mode((stat.permissions() & 0o777) as _)
}

fn times_of(stat: &Stat) -> Timestamps {
    const SECOND: i64 = 1_000_000_000;
    let time =
        Timespec { tv_sec: stat.modified.div_euclid(SECOND), tv_nsec: stat.modified.rem_euclid(SECOND) };
    Timestamps { last_access: time, last_modification: time }
}
