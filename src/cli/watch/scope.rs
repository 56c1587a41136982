//! What the command line has settled.

use std::time::Duration;

use crate::model::{DiskPath, RefName, Span};

#[derive(Clone, Default)]
pub struct WatchScope {
    /// `None` for every known repository.
    pub repo: Option<DiskPath>,
    pub base: Option<RefName>,
    pub idle: Option<Span>,
    pub stale: Option<Span>,
    pub timeout: Duration,
}
