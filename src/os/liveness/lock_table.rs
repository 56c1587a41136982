//! The system's list of `flock`s.

#[cfg_attr(not(target_os = "linux"), expect(dead_code, reason = "only Linux lists its locks"))]
pub struct ListedLock {
    pub pid: i32,
    pub device: u64,
    pub inode: u64,
}

pub struct LockTable {
    pub locks: Vec<ListedLock>,
    /// Inside a container, the locks of those outside it are not listed.
    pub is_whole: bool,
}
