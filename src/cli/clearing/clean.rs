use clap::Args;

use super::{StepProgress, clean_page, scope};
use crate::cli::arguments::Against;
use crate::cli::example;
use crate::cli::output::{self, Exit};
use crate::context::Context;
use crate::error::Result;
use crate::model::text::parse_size;
use crate::model::{Over, Span};
use crate::ops::cleanup::{CleanupPlan, CleanupResult, PlanCleanup};

/// Clear finished worktrees, landed branches and unused build output; without --yes, only show the plan
///
/// What a tool provably made is deleted for good, and `komrad undo` brings back all else. Ctrl-C stops it between
/// steps. It exits with 1 if git or the disk failed, or if it was stopped.
#[derive(Args)]
#[command(after_help = example("komrad clean --fetch --free 20G --yes"))]
pub struct CleanArgs {
    /// Carry the plan out
    #[arg(long, short)]
    yes: bool,
    /// Cover every known repository
    #[arg(long)]
    all: bool,
    /// Keep a finished worktree or branch that was used more recently than this [default: 1d]
    #[arg(long, value_name = "TIME")]
    idle: Option<Span>,
    /// Delete the build output of worktrees that stay, once unused for this long [default: 7d]
    #[arg(long, value_name = "TIME")]
    stale: Option<Span>,
    /// Go on to newer build output, least recently used first, until this much is freed, such as 20G
    #[arg(long, value_name = "SIZE", value_parser = parse_size)]
    free: Option<i64>,
    /// Also take work that is over in these ways, although it did not land
    #[arg(long, value_name = "KINDS", value_delimiter = ',', ignore_case = true)]
    also: Vec<Over>,
    #[command(flatten)]
    against: Against,
    /// Print the response of plan-cleanup, or with --yes that of apply-cleanup
    #[arg(long)]
    json: bool,
}

impl CleanArgs {
    pub fn run(self, context: &Context) -> Result<Exit> {
        let CleanArgs { yes, all, idle, stale, free, also, against: Against { base, fetch }, json } = self;
        let request = PlanCleanup { repo: scope(context, all)?, idle, stale, free, also, base, fetch };
        let steps = StepProgress::start(yes);
        let cleaned = request.clean(context, &[], !yes, &|action, target| steps.before(action, target))?;
        drop(steps);

        let exit = Exit::success_if(!cleaned.interrupted && !cleaned.has_failed());
        match (json, yes) {
            (true, true) => output::json(&CleanupResult::from(cleaned)),
            (true, false) => output::json(&CleanupPlan::from(cleaned)),
            (false, _) => clean_page::draw(&cleaned, yes, free).print(),
        }
        .map(|()| exit)
    }
}
