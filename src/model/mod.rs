//! The documented objects and the small value types they are made of. Nothing here does I/O.
//!
//! A value that was not measured is `None` and is left out of the JSON. Values that are measured
//! together share one `Option`, so that half of them cannot be reported.

mod agent;
mod oid;
mod risk;
mod session;
pub mod text;
mod time;
mod worktree;

pub use agent::{Agent, AgentState, WorktreeAgent};
pub use oid::Oid;
pub use risk::{AcceptedRisks, Risk, RiskKind};
pub use session::{Advisory, AdvisoryKind, SessionId, SessionWorktree};
pub use text::OsText;
pub use time::{Span, Timestamp};
pub use worktree::{Commit, Detail, Entry, Fate, Landed, Standing, Uncommitted, Worktree};
