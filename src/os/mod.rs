//! The operating system: processes, time limits, threads, locks and small files.
//! What differs between Linux and macOS is in `platform`.

mod deadline;
pub mod files;
pub mod lock;
pub mod parallel;
pub mod platform;
pub mod process;

pub use deadline::Deadline;
