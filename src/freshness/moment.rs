//! Compares file times with the clock. Two edits within one of the file system's ticks leave one time.

use std::time::{SystemTime, UNIX_EPOCH};

const SECOND: i64 = 1_000_000_000;
/// The kernel stamps files by a clock that is up to 10 ms behind.
const TICK: i64 = SECOND / 40;

/// Nanoseconds since 1970, as in `os::Stat`.
#[derive(Clone, Copy)]
pub struct Moment(i64);

impl From<SystemTime> for Moment {
    fn from(time: SystemTime) -> Moment {
        Moment(time.duration_since(UNIX_EPOCH).map_or(0, |since| since.as_nanos() as i64))
    }
}

impl Moment {
    pub fn now() -> Moment {
        SystemTime::now().into()
    }

    /// Whether a change from this moment on is sure to leave another time than `stamp`.
    pub fn is_well_after(self, stamp: i64) -> bool {
        let keeps_whole_seconds = stamp % SECOND == 0;
        stamp.saturating_add(if keeps_whole_seconds { 2 * SECOND } else { TICK }) < self.0
    }

    pub fn is_after(self, stamp: i64) -> bool {
        stamp < self.0
    }

    /// The earliest second that a change from this moment on can be stamped with.
    pub fn earliest_second(self) -> i64 {
        second_of(self.0 - TICK)
    }
}

/// Git compares times by the second.
pub fn second_of(stamp: i64) -> i64 {
    stamp.div_euclid(SECOND)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stamp_is_trusted_once_its_tick_is_over() {
        let now = Moment(100 * SECOND + SECOND / 2);
        let stamps = [now.0 - 2 * TICK, 98 * SECOND, now.0 - TICK / 2, 99 * SECOND, now.0 + 1, i64::MAX];
        assert_eq!(stamps.map(|stamp| now.is_well_after(stamp)), [true, true, false, false, false, false]);
    }
}
