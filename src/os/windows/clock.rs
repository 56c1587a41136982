//! The system's clocks.

use std::time::{Duration, UNIX_EPOCH};

use windows_sys::Win32::System::Performance::{QueryPerformanceCounter, QueryPerformanceFrequency};

/// By the clock that stamps files, which can be set.
pub fn since_1970() -> Duration {
    UNIX_EPOCH.elapsed().unwrap_or_default()
}

/// By a clock that cannot be set.
pub fn since_boot() -> Duration {
    let (mut count, mut per_second) = (0, 1);
    // SAFETY: each writes one number, and neither can fail.
    unsafe {
        QueryPerformanceCounter(&mut count);
        QueryPerformanceFrequency(&mut per_second);
    }
    Duration::from_secs_f64(count as f64 / per_second as f64)
}
