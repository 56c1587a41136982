use clap::Args;

use super::example;
use super::output::{self, Exit};
use crate::context::Context;
use crate::error::Result;
use crate::ops::Operation;
use crate::ops::worktree::ForecastConflicts;

/// Show which worktrees will conflict, and what to land first
#[derive(Args)]
#[command(after_help = example("komrad conflicts"))]
pub struct Conflicts {}

impl Conflicts {
    pub fn run(self, context: &Context) -> Result<Exit> {
        output::json(&ForecastConflicts {}.call(context)?).map(|()| Exit::Success)
    }
}
