//! Keeps the recorded sizes that a listing shows from going stale.

use std::path::Path;
use std::time::Duration;

use crate::context::Context;
use crate::disk;
use crate::error::Result;
use crate::os::{Deadline, parallel, platform};
use crate::store::Measurement;

const FRESH_FOR: Duration = Duration::from_secs(3600);

#[derive(Clone, Copy, PartialEq)]
pub enum Priority {
    Normal,
    Low,
}

/// The unmeasured first, then those measured over an hour ago, oldest first.
pub fn due<'a>(context: &Context, dirs: &[&'a Path]) -> Vec<&'a Path> {
    let times = context
        .cache
        .measurements(dirs)
        .into_iter()
        .map(|measurement| measurement.map(|measurement| measurement.at));
    let mut due: Vec<_> =
        times.zip(dirs).filter(|(at, _)| at.is_none_or(|at| at.age() > FRESH_FOR)).collect();
    due.sort();
    due.into_iter().map(|(_, dir)| *dir).collect()
}

pub fn measure(
    context: &Context,
    dir: &Path,
    deadline: &Deadline,
    priority: Priority,
) -> Result<Measurement> {
    // Only the walk's own thread is slowed: this one goes on to take a lock that others wait for.
    let walk = || {
        if priority == Priority::Low {
            platform::lower_thread_priority();
        }
        disk::walk(dir, deadline)
    };
    let measurement = context.cache.record_walk(dir, parallel::both(|| (), walk).1?.usage);
    context.cache.flush();
    Ok(measurement)
}
