//! The judgements, once for every door. They do no I/O: `report` gathers what they go by.

mod conditions;
mod finished;

pub use conditions::{Condition, Evidence, Finding};
pub use finished::{
    DEFAULT_IDLE, Facts, LandingProgress, MatchedPullRequest, Stacked, StackedAs, Work, is_idle, judge,
};

/// Why nothing is known of a directory, where no more can be said.
pub const NO_RECORD: &str = "git has no record of this directory";
