//! The documented objects and the small value types they are made of. Nothing here does I/O.
//!
//! A value that was not measured is `None` and is left out of the JSON. Values that are measured
//! together share one `Option`, so that half of them cannot be reported.

mod agent;
mod landed;
mod oid;
mod risk;
mod session;
pub mod text;
mod time;
mod verdict;
mod worktree;

pub use agent::*;
pub use landed::*;
pub use oid::*;
pub use risk::*;
pub use session::*;
pub use text::OsText;
pub use time::*;
pub use verdict::*;
pub use worktree::*;
