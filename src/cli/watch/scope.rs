//! What the command line has settled.

use std::time::Duration;

use crate::model::{OsText, Span};

#[derive(Clone, Default)]
pub struct Scope {
    /// `None` for every known repository.
    pub repo: Option<OsText>,
    pub base: Option<OsText>,
    pub idle: Option<Span>,
    pub stale: Option<Span>,
    pub timeout: Duration,
}
