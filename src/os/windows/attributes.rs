//! An entry's access list, and its flags such as "hidden". Its owner is whoever makes it.

use std::io;
use std::os::windows::fs::MetadataExt;
use std::path::Path;

use windows_sys::Win32::Foundation::INVALID_HANDLE_VALUE;
use windows_sys::Win32::Storage::FileSystem::{
    FILE_ATTRIBUTE_HIDDEN, FILE_ATTRIBUTE_NOT_CONTENT_INDEXED, FILE_ATTRIBUTE_SYSTEM, FindClose,
    FindFirstStreamW, FindNextStreamW, FindStreamInfoStandard, WIN32_FIND_STREAM_DATA,
};

use super::access::{self, Descriptor};
use super::{entries, paths};
use crate::os::{Attributes, Stat};

const ACCESS_LIST: &[u8] = b"windows.dacl";
const FLAGS: &[u8] = b"windows.attributes";
const KEPT_FLAGS: u32 = FILE_ATTRIBUTE_HIDDEN | FILE_ATTRIBUTE_SYSTEM | FILE_ATTRIBUTE_NOT_CONTENT_INDEXED;

impl Attributes {
    /// It fails for a file that has a second stream, which could not be made again from these.
    pub fn of(path: &Path, stat: &Stat) -> io::Result<Attributes> {
        if stat.is_file() && has_named_stream(path)? {
            return Err(io::Error::other("it has an alternate data stream"));
        }
        Attributes::without_streams(path, stat)
    }

    pub(super) fn without_streams(path: &Path, stat: &Stat) -> io::Result<Attributes> {
        let mut attributes = Attributes::owners_of(stat);
        if !stat.is_symlink() {
            let flags = paths::verbatim(path)?.symlink_metadata()?.file_attributes() & KEPT_FLAGS;
            attributes.extended.push((FLAGS.into(), flags.to_le_bytes().into()));
            attributes.extended.push((ACCESS_LIST.into(), access::list_of(path)?.into()));
        }
        Ok(attributes)
    }

    /// Sets all that this user and this file system allow.
    pub fn give_to(&self, path: &Path) {
        for (name, value) in &self.extended {
            let _ = match (&name[..], <[u8; 4]>::try_from(&value[..])) {
                (FLAGS, Ok(flags)) => entries::set_flags(path, KEPT_FLAGS, u32::from_le_bytes(flags)),
                // One that names nobody is from a file system without lists, and would let everybody in.
                (ACCESS_LIST, _) if value.contains(&b'(') => {
                    Descriptor::parse(&String::from_utf8_lossy(value)).and_then(|list| list.give_to(path))
                }
                _ => Ok(()),
            };
        }
    }
}

fn has_named_stream(file: &Path) -> io::Result<bool> {
    let (file, mut stream) = (paths::wide(file)?, WIN32_FIND_STREAM_DATA::default());
    let stream = (&raw mut stream).cast();
    // SAFETY: the path ends in a NUL, and `stream` is the structure of that level.
    unsafe {
        let search = FindFirstStreamW(file.as_ptr(), FindStreamInfoStandard, stream, 0);
        // The file system has no streams.
        if search == INVALID_HANDLE_VALUE {
            return Ok(false);
        }
        let has_second = FindNextStreamW(search, stream) != 0;
        FindClose(search);
        Ok(has_second)
    }
}
