//! Which of a file's blocks another file has too, as after a copy on btrfs or XFS.

use std::ffi::OsStr;

use walkdir::cursor::Dir;

/// The default is none.
#[derive(Clone, Copy, Default)]
pub struct SharedBlocks {
    /// Where the first of them is on the disk. A copy has the same.
    pub place: u64,
    pub bytes: i64,
}

/// Whether `shared` is worth its three system calls for each file.
#[cfg(target_os = "linux")]
pub fn can_be_shared(top: &std::path::Path) -> bool {
    const XFS: u32 = 0x5846_5342;
    const BTRFS: u32 = 0x9123_683e;
    rustix::fs::statfs(top).is_ok_and(|found| [XFS, BTRFS].contains(&(found.f_type as u32)))
}

#[cfg(target_os = "linux")]
pub fn shared(dir: &Dir, name: &OsStr) -> SharedBlocks {
    use fiemap::{Fiemap, FiemapExtentFlags};
    use rustix::fs::{Mode, OFlags};

    let flags = OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::CLOEXEC;
    let extents = rustix::fs::openat(dir, name, flags, Mode::empty()).into_iter().flat_map(Fiemap::new);
    let shared =
        extents.map_while(Result::ok).filter(|extent| extent.fe_flags.contains(FiemapExtentFlags::SHARED));
    shared
        .map(|extent| SharedBlocks { place: extent.fe_physical, bytes: extent.fe_length.cast_signed() })
        .reduce(|first, next| SharedBlocks { bytes: first.bytes + next.bytes, ..first })
        .unwrap_or_default()
}

#[cfg(not(target_os = "linux"))]
pub fn can_be_shared(_top: &std::path::Path) -> bool {
    false
}

#[cfg(not(target_os = "linux"))]
pub fn shared(_dir: &Dir, _name: &OsStr) -> SharedBlocks {
    SharedBlocks::default()
}
