//! What the file system records of one entry.

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Stat {
    pub device: u64,
    pub inode: u64,
    /// How many names it has.
    pub links: u32,
    /// The kind of entry and its permissions, as git spells them too.
    pub mode: u32,
    pub owner: u32,
    pub group: u32,
    pub length: u64,
    /// The disk that it takes.
    pub bytes: i64,
    /// When its content was written, in nanoseconds since 1970.
    pub modified: i64,
    /// When anything about it changed, its number of names too. No program can set this.
    pub changed: i64,
}

const KIND: u32 = 0o170000;

impl Stat {
    /// Whether a walk, a copy or a deletion may enter it.
    pub fn is_folder(&self) -> bool {
        self.mode & KIND == 0o040000
    }

    pub fn is_file(&self) -> bool {
        self.mode & KIND == 0o100000
    }

    pub fn is_symlink(&self) -> bool {
        self.mode & KIND == 0o120000
    }

    pub fn permissions(&self) -> u32 {
        self.mode & !KIND
    }

    pub fn is_same_entry(&self, other: &Stat) -> bool {
        (self.device, self.inode) == (other.device, other.inode)
    }

    /// Differs once the entry has been written to or replaced. Adding or deleting another of its names
    /// does not count.
    pub fn version(&self) -> (u64, u32, u64, i64) {
        (self.inode, self.mode, self.length, self.modified)
    }
}
