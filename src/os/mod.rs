//! The operating system: processes, time limits, threads, locks and small files.
//! What differs between Linux and macOS is in `platform`.

mod deadline;
pub mod files;
pub mod liveness;
pub mod lock;
pub mod parallel;
pub mod platform;
pub mod process;
pub mod signals;

pub use deadline::Deadline;
