//! Tells by `lstat` alone whether files have changed.

use std::path::PathBuf;

use xxhash_rust::xxh3::Xxh3;

use crate::model::Timestamp;
use crate::os::Stat;

pub struct Stamp {
    /// Changes when one of the files does, or comes or goes.
    pub digest: u128,
    /// When the latest of them changed.
    pub changed_at: Timestamp,
}

impl Stamp {
    pub fn of(files: impl Iterator<Item = PathBuf>) -> Stamp {
        let (mut hasher, mut latest) = (Xxh3::new(), 0);
        for file in files {
            let stat = Stat::of(&file).ok();
            latest = latest.max(stat.map_or(0, |stat| stat.changed));
            hasher.update(file.as_os_str().as_encoded_bytes());
            hasher.update(format!("{:?}", stat.map(|stat| (stat.version(), stat.changed))).as_bytes());
        }
        Stamp { digest: hasher.digest128(), changed_at: Timestamp(latest / 1_000_000) }
    }
}
