//! Single entries of a folder: opening, copying and renaming them with nothing lost.

use std::ffi::{OsStr, OsString};
use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind};
use std::os::windows::fs::{symlink_dir, symlink_file};
use std::os::windows::io::AsRawHandle;
use std::path::Path;
use std::time::{Duration, SystemTime};

use walkdir::cursor::Dir;
use walkdir::os::windows::OpenOptionsExt;
use windows_sys::Win32::Foundation::{ERROR_ACCESS_DENIED, ERROR_SHARING_VIOLATION, GENERIC_WRITE};
use windows_sys::Win32::Storage::FileSystem::{
    DELETE, FILE_ATTRIBUTE_DIRECTORY, FILE_ATTRIBUTE_NORMAL, FILE_ATTRIBUTE_READONLY, FILE_BASIC_INFO,
    FILE_READ_ATTRIBUTES, FILE_WRITE_ATTRIBUTES, FileBasicInfo, MOVEFILE_WRITE_THROUGH, MoveFileExW,
    SetFileInformationByHandle,
};

use super::paths::{self, verbatim};
use super::stat::{ITSELF, TICKS_UNTIL_1970, information, open};
use super::{check, is_error};
use crate::os::{Attributes, Stat, files, parallel};

const FLAGS_ACCESS: u32 = FILE_READ_ATTRIBUTES | FILE_WRITE_ATTRIBUTES;
/// A virus scanner or an indexer opens new files for a moment. In milliseconds.
const PAUSES: [u64; 6] = [10, 20, 50, 100, 200, 400];

/// What is judged is the opened entry, so a folder that has just been swapped for a junction is not entered.
pub fn open_child(parent: &Dir, name: impl AsRef<Path>) -> io::Result<Dir> {
    let mut options = walkdir::OpenOptions::new();
    options.read(true).custom_flags(ITSELF);
    let child = parent.open_dir_with(name, &options)?;
    if Stat::of_folder(&child)?.is_folder() { Ok(child) } else { Err(ErrorKind::NotADirectory.into()) }
}

/// Anything but a folder. Of a link, only the link goes.
pub fn remove_leaf(parent: &Dir, name: &OsStr) -> io::Result<()> {
    parent.remove_file(name).or_else(|error| {
        let stat = Stat::of_child(parent, name)?;
        if stat.is_folder() {
            return Err(error);
        }
        // Not every file system can delete what is read-only.
        if stat.permissions() & 0o200 == 0 {
            set_child_permissions(parent, name, 0o600)?;
        }
        if is_made_as_folder(&stat) { parent.remove_dir(name) } else { parent.remove_file(name) }
    })
}

/// Windows has one kind of link for files, and others for folders.
pub(super) fn is_made_as_folder(stat: &Stat) -> bool {
    stat.permissions() & 0o100 != 0
}

/// To a folder, by its absolute path. It is a junction, which needs no privilege.
pub fn symlink(folder: impl AsRef<Path>, link: impl AsRef<Path>) -> io::Result<()> {
    junction::create(folder, verbatim(link.as_ref())?)
}

/// For a file that is only to be read through the link. A hard link stays on its volume, and a symlink needs
/// Developer Mode, so the last resort is a copy.
pub fn link_file(file: impl AsRef<Path>, link: impl AsRef<Path>) -> io::Result<()> {
    let (file, link) = (file.as_ref(), link.as_ref());
    if fs::hard_link(file, link).is_ok() || (symlink_file(file, link).is_ok() && link.is_symlink()) {
        return Ok(());
    }
    files::optional(fs::copy(file, link)).map(drop)
}

pub fn set_child_permissions(parent: &Dir, name: &OsStr, permissions: u32) -> io::Result<()> {
    let mut options = walkdir::OpenOptions::new();
    options.access_mode(FLAGS_ACCESS).custom_flags(ITSELF);
    change(&parent.open_file_with(name, &options)?, FILE_ATTRIBUTE_READONLY, read_only(permissions), None)
}

/// `modified` is in nanoseconds since 1970.
pub fn set_permissions_and_time(path: &Path, permissions: u32, modified: i64) -> io::Result<()> {
    change(
        &open(path, FLAGS_ACCESS, ITSELF)?,
        FILE_ATTRIBUTE_READONLY,
        read_only(permissions),
        Some(modified),
    )
}

pub(super) fn set_flags(path: &Path, which: u32, values: u32) -> io::Result<()> {
    change(&open(path, FLAGS_ACCESS, ITSELF)?, which, values, None)
}

fn read_only(permissions: u32) -> u32 {
    if permissions & 0o200 == 0 { FILE_ATTRIBUTE_READONLY } else { 0 }
}

fn change(entry: &File, which: u32, values: u32, modified: Option<i64>) -> io::Result<()> {
    let flags = information::<FILE_BASIC_INFO>(entry, FileBasicInfo)?.FileAttributes;
    // A field that is zero is left as it is.
    let wanted = FILE_BASIC_INFO {
        FileAttributes: flags & !which & !FILE_ATTRIBUTE_DIRECTORY | values & which | FILE_ATTRIBUTE_NORMAL,
        LastWriteTime: modified.map_or(0, |nanoseconds| nanoseconds / 100 + TICKS_UNTIL_1970),
        ..FILE_BASIC_INFO::default()
    };
    let size = size_of::<FILE_BASIC_INFO>() as u32;
    // SAFETY: the handle is open, and the structure is the one of that class.
    check(unsafe {
        SetFileInformationByHandle(entry.as_raw_handle(), FileBasicInfo, (&raw const wanted).cast(), size)
    })
}

pub fn touch(file: &Path) -> io::Result<()> {
    open(file, FILE_WRITE_ATTRIBUTES, 0)?.set_modified(SystemTime::now())
}

/// How many more bytes the file system of `path` will take from this user.
pub fn free_space(path: &Path) -> io::Result<u64> {
    fs4::available_space(path)
}

/// Waits until a file, or the names in a folder, are on the disk. Only who may write can ask for that.
pub fn sync_entry(path: &Path) -> io::Result<()> {
    let (stat, flush) = (Stat::of(path)?, || open(path, GENERIC_WRITE, ITSELF)?.sync_all());
    if !stat.is_file() {
        // Some file systems refuse this, and a rename is written through anyway.
        let _ = flush();
        return Ok(());
    }
    if stat.permissions() & 0o200 != 0 {
        return patiently(flush);
    }
    set_flags(path, FILE_ATTRIBUTE_READONLY, 0)?;
    patiently(flush).and(set_flags(path, FILE_ATTRIBUTE_READONLY, FILE_ATTRIBUTE_READONLY))
}

/// Waits until a tree is on the disk.
pub fn sync_tree(root: &Path) -> io::Result<()> {
    sync(root, true)
}

/// For a tree whose files are on the disk already, under other names.
pub fn sync_folders(root: &Path) -> io::Result<()> {
    sync(root, false)
}

fn sync(root: &Path, with_files: bool) -> io::Result<()> {
    let (mut waiting, mut wanted) = (vec![verbatim(root)?], Vec::new());
    while let Some(path) = waiting.pop() {
        let stat = Stat::of(&path)?;
        if stat.is_folder() {
            fs::read_dir(&path)?.try_for_each(|entry| entry.map(|entry| waiting.push(entry.path())))?;
        }
        wanted.extend((stat.is_folder() || (with_files && stat.is_file())).then_some(path));
    }
    parallel::map(&wanted, |path| sync_entry(path)).into_iter().collect()
}

/// Moves a folder in which others may be at work. Windows refuses that, and the error is `ResourceBusy`.
pub fn move_folder(from: &Path, to: &Path) -> io::Result<()> {
    // komrad's own working directory would hold it too.
    let here = std::env::current_dir().ok().filter(|here| files::resolve(here).starts_with(from));
    if let (Some(_), Some(above)) = (&here, from.parent()) {
        std::env::set_current_dir(above)?;
    }
    rename_new(from, to).map_err(|error| {
        let _ = here.map(std::env::set_current_dir);
        // An open file below it gives the same error as a lack of rights.
        let has_the_right =
            || !open(from, DELETE, ITSELF).is_err_and(|error| is_error(&error, &[ERROR_ACCESS_DENIED]));
        match is_held(&error) && has_the_right() {
            true => io::Error::new(ErrorKind::ResourceBusy, "a program has it, or something in it, open"),
            false => error,
        }
    })
}

/// A rename that replaces nothing, not even an empty folder.
pub fn rename_new(from: &Path, to: &Path) -> io::Result<()> {
    let (from, to) = (paths::wide(from)?, paths::wide(to)?);
    // SAFETY: both paths end in a NUL.
    patiently(|| check(unsafe { MoveFileExW(from.as_ptr(), to.as_ptr(), MOVEFILE_WRITE_THROUGH) }))
}

fn is_held(error: &io::Error) -> bool {
    is_error(error, &[ERROR_ACCESS_DENIED, ERROR_SHARING_VIOLATION])
}

fn patiently(attempt: impl Fn() -> io::Result<()>) -> io::Result<()> {
    for pause in PAUSES {
        match attempt() {
            Err(error) if is_held(&error) => std::thread::sleep(Duration::from_millis(pause)),
            outcome => return outcome,
        }
    }
    attempt()
}

/// Anything but a folder.
pub fn copy_leaf(source: &Path, target: &Path, metadata: &Metadata) -> io::Result<()> {
    let (source, target) = (&verbatim(source)?, &verbatim(target)?);
    let stat = Stat::of(source)?;
    if stat.is_file() {
        File::create_new(target)?;
        // The system's own copy takes the alternate data streams along.
        fs::copy(source, target)?;
    } else if !stat.is_symlink() {
        return Err(io::Error::other("it is a reparse point that only its own driver can make"));
    } else if let Ok(folder) = junction::get_target(source) {
        // It names a volume that has no letter as `Volume{…}`, which would be taken for a relative path.
        junction::create(OsString::from_iter([r"\\?\".as_ref(), folder.as_os_str()]), target)?;
    } else if is_made_as_folder(&stat) {
        symlink_dir(fs::read_link(source)?, target)?;
    } else {
        symlink_file(fs::read_link(source)?, target)?;
    }
    copy_attributes(source, target, metadata)
}

pub fn copy_attributes(source: &Path, target: &Path, _metadata: &Metadata) -> io::Result<()> {
    let stat = Stat::of(source)?;
    set_permissions_and_time(target, stat.permissions(), stat.modified)?;
    Attributes::without_streams(source, &stat).iter().for_each(|attributes| attributes.give_to(target));
    Ok(())
}
