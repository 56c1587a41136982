//! The documented objects and the small value types they are made of. Nothing here does I/O.
//!
//! A value that was not measured is `None` and is left out of the JSON. Values that are measured
//! together share one `Option`, so that half of them cannot be reported.

mod age;
mod agent;
mod borrow;
mod cleanup;
mod diff_stat;
mod exact;
mod landed;
mod oid;
mod pull_request;
mod risk;
mod session;
pub mod text;
mod time;
mod trash;
mod verdict;
mod worktree;

pub use age::short_age;
pub use agent::*;
pub use borrow::{Borrow, BorrowKind};
pub use cleanup::*;
pub use diff_stat::DiffStat;
pub use exact::Exact;
pub use landed::*;
pub use oid::*;
pub use pull_request::*;
pub use risk::*;
pub use session::*;
pub use text::{DiskPath, OsText, RawText, RefName, RepoPath};
pub use time::*;
pub use trash::*;
pub use verdict::*;
pub use worktree::*;
