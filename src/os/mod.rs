//! The operating system: processes, time limits, threads, locks and small files.
//! What differs between Linux and macOS is in `platform`.

mod attributes;
pub mod blocks;
pub mod clock;
pub mod clone;
mod deadline;
pub mod entries;
pub mod file_system;
pub mod files;
pub mod liveness;
pub mod lock;
pub mod parallel;
pub mod peer;
pub mod platform;
pub mod process;
pub mod signals;
pub mod socket;
mod stat;
pub mod temporary;
pub mod terminal;
pub mod watch;

pub use attributes::Attributes;
pub use deadline::Deadline;
pub use stat::Stat;
