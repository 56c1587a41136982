//! The ways to get a `Stat`. Each opens the entry, since a folder's listing has no file ids and may lag.

use std::fs::{DirEntry, File};
use std::io;
use std::os::windows::fs::OpenOptionsExt;
use std::os::windows::io::{AsHandle, AsRawHandle};
use std::path::Path;

use walkdir::cursor::Dir;
use walkdir::os::windows::OpenOptionsExt as _;
use windows_sys::Win32::Storage::FileSystem::{
    BY_HANDLE_FILE_INFORMATION, FILE_ATTRIBUTE_DIRECTORY, FILE_ATTRIBUTE_READONLY,
    FILE_ATTRIBUTE_REPARSE_POINT, FILE_ATTRIBUTE_TAG_INFO, FILE_BASIC_INFO, FILE_FLAG_BACKUP_SEMANTICS,
    FILE_FLAG_OPEN_REPARSE_POINT, FILE_INFO_BY_HANDLE_CLASS, FILE_READ_ATTRIBUTES, FILE_STANDARD_INFO,
    FileAttributeTagInfo, FileBasicInfo, FileStandardInfo, GetFileInformationByHandle,
    GetFileInformationByHandleEx,
};

use super::{check, paths};
use crate::os::Stat;
use crate::os::reparse::{EntryKind, kind_of};

/// Opens a folder too, and a link in place of its target.
pub const ITSELF: u32 = FILE_FLAG_BACKUP_SEMANTICS | FILE_FLAG_OPEN_REPARSE_POINT;
/// Windows counts tenths of a microsecond from 1601.
pub const TICKS_UNTIL_1970: i64 = 116_444_736_000_000_000;

pub fn open(path: &Path, access: u32, flags: u32) -> io::Result<File> {
    File::options().access_mode(access).custom_flags(flags).open(paths::verbatim(path)?)
}

impl Stat {
    /// Of a link itself, and not of its target. So are `of_child` and `of_listed`.
    pub fn of(path: &Path) -> io::Result<Stat> {
        Stat::of_handle(open(path, FILE_READ_ATTRIBUTES, ITSELF)?)
    }

    pub fn of_target(path: &Path) -> io::Result<Stat> {
        Stat::of_handle(open(path, FILE_READ_ATTRIBUTES, FILE_FLAG_BACKUP_SEMANTICS)?)
    }

    pub fn of_child(parent: &Dir, name: impl AsRef<Path>) -> io::Result<Stat> {
        let mut options = walkdir::OpenOptions::new();
        options.access_mode(FILE_READ_ATTRIBUTES).custom_flags(ITSELF);
        Stat::of_handle(parent.open_file_with(name, &options)?)
    }

    pub fn of_listed(entry: &DirEntry) -> io::Result<Stat> {
        Stat::of(&entry.path())
    }

    pub fn of_file(file: &File) -> io::Result<Stat> {
        Stat::of_handle(file)
    }

    pub fn of_folder(folder: &Dir) -> io::Result<Stat> {
        Stat::of_handle(folder)
    }

    /// The mode tells what Windows has: whether it is read-only, and by the execute bits whether it is a folder
    /// or a link to one.
    fn of_handle(entry: impl AsHandle) -> io::Result<Stat> {
        let mut file = BY_HANDLE_FILE_INFORMATION::default();
        // SAFETY: the handle is open, and the call fills the structure that it is given.
        check(unsafe { GetFileInformationByHandle(entry.as_handle().as_raw_handle(), &mut file) })?;
        let times: FILE_BASIC_INFO = information(&entry, FileBasicInfo)?;
        let sizes: FILE_STANDARD_INFO = information(&entry, FileStandardInfo)?;
        let has = |attribute: u32| file.dwFileAttributes & attribute != 0;
        let tag = match has(FILE_ATTRIBUTE_REPARSE_POINT) {
            true => information::<FILE_ATTRIBUTE_TAG_INFO>(&entry, FileAttributeTagInfo)?.ReparseTag,
            false => 0,
        };
        let volume = u64::from(file.dwVolumeSerialNumber);
        let (kind, device) = match kind_of(file.dwFileAttributes, tag) {
            EntryKind::Folder => (0o040000, volume),
            EntryKind::File => (0o100000, volume),
            EntryKind::Link => (0o120000, volume),
            EntryKind::Projected => (0o060000, !volume),
        };
        let since_1970 = |ticks: i64| ticks.saturating_sub(TICKS_UNTIL_1970).saturating_mul(100);
        let writes = if has(FILE_ATTRIBUTE_READONLY) { 0 } else { 0o200 };
        Ok(Stat {
            device,
            inode: u64::from(file.nFileIndexHigh) << 32 | u64::from(file.nFileIndexLow),
            links: file.nNumberOfLinks,
            mode: kind | writes | if has(FILE_ATTRIBUTE_DIRECTORY) { 0o555 } else { 0o444 },
            owner: 0,
            group: 0,
            length: sizes.EndOfFile.cast_unsigned(),
            bytes: sizes.AllocationSize,
            modified: since_1970(times.LastWriteTime),
            // A copy can inherit its original's change time.
            changed: since_1970(times.ChangeTime.max(times.CreationTime)),
        })
    }
}

/// `T` is the structure of plain numbers that belongs to `class`.
pub fn information<T: Default>(entry: impl AsHandle, class: FILE_INFO_BY_HANDLE_CLASS) -> io::Result<T> {
    let (handle, mut found) = (entry.as_handle().as_raw_handle(), T::default());
    // SAFETY: the handle is open, and the call writes no more than the size that it is told.
    check(unsafe {
        GetFileInformationByHandleEx(handle, class, (&raw mut found).cast(), size_of::<T>() as u32)
    })?;
    Ok(found)
}
