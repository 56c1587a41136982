//! Adds up disk across trees that have files in common, as those of pnpm and uv do, or blocks, as copies do.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};

use super::File;
use crate::os::blocks::SharedBlocks;

/// A file that has several names, as seen from a tree that has some of them. Or the blocks that a file shares.
#[derive(Clone, Copy, Debug, Hash, Serialize, Deserialize)]
pub struct SharedFile {
    pub inode: u64,
    pub bytes: i64,
    pub names: u32,
    pub names_here: u32,
}

impl From<SharedBlocks> for SharedFile {
    /// The system does not say how many files have them, so no deletion is known to free them.
    fn from(SharedBlocks { place, bytes }: SharedBlocks) -> SharedFile {
        SharedFile { inode: place | 1 << 63, bytes, names: u32::MAX, names_here: 1 }
    }
}

/// The disk of some files on one file system.
#[derive(Clone, Debug, Default)]
pub struct Share {
    pub device: u64,
    /// Of the blocks that have one name.
    pub own_bytes: i64,
    pub shared: Vec<SharedFile>,
}

impl Share {
    /// With each file counted once, whatever other names it has.
    pub fn total_bytes(&self) -> i64 {
        let mut ledger = Ledger::default();
        ledger.add(self);
        ledger.total_bytes
    }

    pub fn of<'a>(files: impl Iterator<Item = &'a File>) -> Share {
        let mut share = Share::default();
        for File { stat, shared, .. } in files {
            share.device = stat.device;
            if stat.links > 1 {
                share.shared.push(SharedFile {
                    inode: stat.inode,
                    bytes: stat.bytes,
                    names: stat.links,
                    names_here: 1,
                });
            } else {
                share.own_bytes += stat.bytes - shared.bytes;
                share.shared.extend((shared.bytes > 0).then_some(SharedFile::from(*shared)));
            }
        }
        share
    }
}

#[derive(Clone, Default)]
pub struct Ledger {
    names_seen: HashMap<(u64, u64), u32>,
    /// Of all that was added, with each file counted once.
    pub total_bytes: i64,
}

impl Ledger {
    /// Returns what deleting `share` frees once all that was added before it is deleted: a file counts
    /// when its last name goes.
    pub fn add(&mut self, share: &Share) -> i64 {
        let mut freed = share.own_bytes;
        self.total_bytes += share.own_bytes;
        for file in &share.shared {
            let seen = self.names_seen.entry((share.device, file.inode)).or_default();
            if *seen == 0 {
                self.total_bytes += file.bytes;
            }
            if *seen < file.names && *seen + file.names_here >= file.names {
                freed += file.bytes;
            }
            *seen += file.names_here;
        }
        freed
    }
}
