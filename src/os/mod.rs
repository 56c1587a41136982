//! The operating system: processes, time limits, threads, locks and small files.
//!
//! `unix` and `windows` have a file for each job that the two do differently, with the same items. What Linux
//! and macOS do differently is in `liveness`, `peer`, `platform` and `watch`.

mod attributes;
pub mod blocks;
mod deadline;
pub mod files;
pub mod liveness;
pub mod lock;
pub mod parallel;
pub mod peer;
pub mod platform;
pub mod process;
#[cfg(target_os = "linux")]
mod procfs;
#[cfg(any(windows, test))]
mod reparse;
pub mod signals;
mod stat;
pub mod temporary;
#[cfg(unix)]
mod unix;
pub mod watch;
#[cfg(windows)]
mod windows;

pub use attributes::Attributes;
pub use deadline::Deadline;
pub use stat::Stat;
pub use system::{clock, clone, entries, file_system, folders, socket, terminal};
#[cfg(unix)]
use unix as system;
#[cfg(windows)]
use windows as system;
