//! Copies one file or link from a folder to another.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::os::windows::fs::{symlink_dir, symlink_file};
use std::path::{Path, PathBuf};

use windows_sys::Win32::Foundation::GENERIC_READ;

use super::entries::{is_made_as_folder, set_permissions_and_time};
use super::{paths, stat};
use crate::os::Stat;

/// A folder in which entries are read or made. No link in it is followed.
pub struct OpenFolder(PathBuf);

impl OpenFolder {
    pub fn open(path: &Path) -> io::Result<OpenFolder> {
        let folder = OpenFolder(paths::verbatim(path)?);
        if folder.stat()?.is_folder() { Ok(folder) } else { Err(ErrorKind::NotADirectory.into()) }
    }

    pub fn stat(&self) -> io::Result<Stat> {
        Stat::of(&self.0)
    }

    /// A compressed file has its content only when its reparse point is followed, so it is judged first.
    pub fn open_file(&self, name: &OsStr) -> io::Result<File> {
        let path = self.0.join(name);
        if Stat::of(&path)?.is_file() {
            stat::open(&path, GENERIC_READ, 0)
        } else {
            Err(ErrorKind::NotFound.into())
        }
    }

    pub fn read_link(&self, name: &OsStr) -> io::Result<PathBuf> {
        fs::read_link(self.0.join(name)).map(paths::plain)
    }

    /// A junction where one will do, since a symlink needs Developer Mode.
    pub fn create_link(&self, name: &OsStr, target: &Path, like: &Stat) -> io::Result<()> {
        let link = self.0.join(name);
        match (is_made_as_folder(like), target.is_absolute()) {
            (true, true) => junction::create(target, &link),
            (true, false) => symlink_dir(target, &link),
            (false, _) => symlink_file(target, &link),
        }?;
        set_permissions_and_time(&link, like.permissions(), like.modified)
    }

    /// It inherits its access list, as the folder that an installer makes does.
    pub fn create_folder(&self, name: &OsStr) -> io::Result<()> {
        fs::create_dir(self.0.join(name))
    }

    /// Comes last, since filling a folder changes its time.
    pub fn finish(&self, like: &Stat) -> io::Result<()> {
        set_permissions_and_time(&self.0, like.permissions(), like.modified)
    }
}

/// Makes files that have the mode and the time of writing of their originals. No blocks are shared.
#[derive(Default)]
pub struct Cloner {}

impl Cloner {
    pub fn copy(&self, mut source: &File, like: &Stat, to: &OpenFolder, name: &OsStr) -> io::Result<()> {
        create(like, to, name, |mut copy| io::copy(&mut source, &mut copy).map(drop))
    }

    pub fn write(&self, bytes: &[u8], like: &Stat, to: &OpenFolder, name: &OsStr) -> io::Result<()> {
        create(like, to, name, |mut file| file.write_all(bytes))
    }
}

fn create(
    like: &Stat,
    folder: &OpenFolder,
    name: &OsStr,
    fill: impl FnOnce(File) -> io::Result<()>,
) -> io::Result<()> {
    let path = folder.0.join(name);
    fill(File::create_new(&path)?)?;
    set_permissions_and_time(&path, like.permissions(), like.modified)
}
