//! Finds the commits of the base that took work back: by their message, or by their patch.

mod inverse;
pub mod merged_commits;
pub mod report;
mod restored;
pub mod reverts;
