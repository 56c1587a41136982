//! The kernel's clocks.

use std::time::Duration;

use rustix::time::{ClockId, clock_gettime};

/// By the clock that stamps files, which can be set.
pub fn since_1970() -> Duration {
    clock_gettime(ClockId::Realtime).try_into().unwrap_or_default()
}

/// By a clock that cannot be set.
pub fn since_boot() -> Duration {
    clock_gettime(ClockId::Monotonic).try_into().unwrap_or_default()
}
