//! Tells from metadata alone whether files have changed since an answer was worked out.
//!
//! ```text
//! let began = Moment::now();
//! let digest = Stamp::of(files).settled_by(began);   // `None` if one was written just now
//! ```
//!
//! An answer that is read after `began` holds for as long as the files give that digest. The wait is needed
//! because two edits within one tick of the file system's clock leave the same times.

use std::path::Path;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::{Xxh3Default, xxh3_128};

use crate::os::{Stat, clock};

const SECOND: i64 = 1_000_000_000;
/// The kernel stamps files by a clock that is up to 10 ms behind.
const TICK: i64 = SECOND / 40;

pub fn digest_of(value: &impl Serialize) -> u128 {
    xxh3_128(&postcard::to_stdvec(value).expect("plain values can be written"))
}

/// The identity, size and times of some files. No program can set a change time, so no edit hides from it.
#[derive(Default)]
pub struct Stamp {
    hasher: Xxh3Default,
    last_change: Option<i64>,
}

impl Stamp {
    /// A symlink counts with its target, and a file that is missing counts as missing.
    pub fn of(paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Stamp {
        let mut stamp = Stamp::default();
        for path in paths {
            let path = path.as_ref();
            stamp.hasher.update(path.as_os_str().as_encoded_bytes());
            let own = Stat::of(path).ok();
            let target = own.filter(Stat::is_symlink).and_then(|_| Stat::of_target(path).ok());
            own.into_iter().chain(target).for_each(|stat| stamp.add(&stat));
        }
        stamp
    }

    pub fn add(&mut self, stat: &Stat) {
        let (modified, changed) = (stat.modified.cast_unsigned(), stat.changed.cast_unsigned());
        let fields = [stat.device, stat.inode, stat.mode.into(), stat.length, modified, changed];
        self.hasher.update(fields.map(u64::to_le_bytes).as_flattened());
        self.last_change = self.last_change.max(Some(stat.changed));
    }

    pub fn digest(&self) -> u128 {
        self.hasher.digest128()
    }

    /// The digest, if the files were already as they are at `moment`, and any edit since would show.
    pub fn settled_by(&self, moment: Moment) -> Option<u128> {
        self.last_change.is_none_or(|change| moment.is_well_after(change)).then(|| self.digest())
    }
}

/// A reading of the clock that stamps files.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Moment {
    /// In nanoseconds since 1970, as in `Stat`.
    at: i64,
    /// When the machine started, by that clock. It moves when the clock is set.
    origin: i64,
}

impl From<SystemTime> for Moment {
    fn from(time: SystemTime) -> Moment {
        Moment { at: nanoseconds(time.duration_since(UNIX_EPOCH).unwrap_or_default()), ..Moment::now() }
    }
}

impl Moment {
    pub fn now() -> Moment {
        let at = nanoseconds(clock::since_1970());
        Moment { at, origin: at - nanoseconds(clock::since_boot()) }
    }

    /// Whether a change from this moment on is sure to leave a later time than `changed`.
    pub fn is_well_after(self, changed: i64) -> bool {
        let keeps_whole_seconds = changed % SECOND == 0;
        changed.saturating_add(if keeps_whole_seconds { 2 * SECOND } else { TICK }) < self.at
    }

    pub fn is_after(self, changed: i64) -> bool {
        changed < self.at
    }

    /// Once the clock has been set back, a later edit can bear an earlier time than this moment.
    pub fn is_by_the_same_clock(self, other: Moment) -> bool {
        (self.origin - other.origin).abs() < TICK / 2
    }
}

fn nanoseconds(time: Duration) -> i64 {
    time.as_nanos() as i64
}

#[cfg(test)]
mod tests {
    use std::fs::{self, File};

    use super::*;

    #[test]
    fn a_change_time_is_trusted_once_its_tick_is_over() {
        let at = 100 * SECOND + SECOND / 2;
        let times = [at - 2 * TICK, 98 * SECOND, at - TICK / 2, 99 * SECOND, at + 1, i64::MAX];
        let trusted = times.map(|time| Moment { at, origin: 0 }.is_well_after(time));
        assert_eq!(trusted, [true, true, false, false, false, false]);
    }

    #[test]
    #[cfg(unix)]
    fn an_edit_behind_a_link_shows_though_it_keeps_the_size_and_the_date() {
        let folder = tempfile::tempdir().unwrap();
        let [file, link] = ["file", "link"].map(|name| folder.path().join(name));
        let write = |text| {
            fs::write(&file, text).unwrap();
            File::open(&file).unwrap().set_modified(UNIX_EPOCH).unwrap();
        };
        std::os::unix::fs::symlink(&file, &link).unwrap();
        write("one");
        let settled = || Some(Moment::now()).and_then(|now| Some((now, Stamp::of([&link]).settled_by(now)?)));
        let (began, digest) = std::iter::repeat_with(settled).flatten().next().unwrap();
        write("two");
        assert_ne!(Stamp::of([&link]).digest(), digest);
        assert_eq!(Stamp::of([&link]).settled_by(began), None);
    }
}
