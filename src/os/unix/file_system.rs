//! Which file systems have reliable change times.

use std::path::Path;

/// Whether every change there shows at once in a change time, by this machine's clock. A network share or
/// a folder lent to a container can be changed from elsewhere, and FAT keeps no such time.
pub fn records_every_change(path: &Path) -> bool {
    rustix::fs::statfs(path).is_ok_and(|found| is_local(&found))
}

#[cfg(target_os = "linux")]
fn is_local(found: &rustix::fs::StatFs) -> bool {
    const EXT: u32 = 0xef53;
    const XFS: u32 = 0x5846_5342;
    const BTRFS: u32 = 0x9123_683e;
    const ZFS: u32 = 0x2fc1_2fc1;
    const F2FS: u32 = 0xf2f5_2010;
    const BCACHEFS: u32 = 0xca45_1a4e;
    const TMPFS: u32 = 0x0102_1994;
    const OVERLAY: u32 = 0x794c_7630;
    [EXT, XFS, BTRFS, ZFS, F2FS, BCACHEFS, TMPFS, OVERLAY].contains(&(found.f_type as u32))
}

#[cfg(not(target_os = "linux"))]
fn is_local(found: &rustix::fs::StatFs) -> bool {
    found.f_fstypename.map(|letter| letter as u8).starts_with(b"apfs\0")
}
