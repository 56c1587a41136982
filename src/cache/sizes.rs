//! The last walk of each directory.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::{Cache, kinds};
use crate::disk::{SharedFile, Usage};
use crate::model::{DiskPath, Timestamp};
use crate::os::files;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Measurement {
    pub at: Timestamp,
    pub usage: Result<Usage, String>,
}

/// A directory that is made anew at the same path does not inherit the old one's size.
fn key(dir: &Path) -> (DiskPath, Option<String>) {
    (DiskPath::new(dir), files::identity(dir))
}

impl Cache {
    pub fn measurements(&self, dirs: &[&Path]) -> Vec<Option<Measurement>> {
        self.get_all(kinds::SIZE, &dirs.iter().map(|dir| key(dir)).collect::<Vec<_>>())
    }

    /// The files behind the difference between a walk's two sizes.
    pub fn shared_files(&self, dir: &Path, usage: Usage) -> Option<Vec<SharedFile>> {
        if usage.size_bytes == usage.reclaimable_bytes {
            Some(Vec::new())
        } else {
            self.get(kinds::SHARED_FILES, &(key(dir), usage))
        }
    }

    pub fn record_shared_files(&self, dir: &Path, usage: Usage, shared: &[SharedFile]) {
        if !shared.is_empty() {
            self.put(kinds::SHARED_FILES, &(key(dir), usage), &shared);
        }
    }

    pub fn record_walk(&self, dir: &Path, usage: Result<Usage, String>) -> Measurement {
        let measurement = Measurement { at: Timestamp::now(), usage };
        self.put(kinds::SIZE, &key(dir), &measurement);
        measurement
    }
}
