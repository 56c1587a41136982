use clap::{Args, ValueHint};

use super::{StepProgress, clean_page};
use crate::cleanup::Cleaned;
use crate::cli::example;
use crate::cli::output::{self, Exit};
use crate::cli::shell::Retreat;
use crate::context::Context;
use crate::error::Result;
use crate::model::RawText;
use crate::ops::cleanup::{CleanupPlan, CleanupResult};
use crate::ops::plan_drop;

/// Be done with worktrees and their branches, landed or not
///
/// It stops their agents, and moves each worktree and its local branch to the trash, uncommitted files
/// included. One `komrad undo` brings them all back. A long-lived branch stays. A process other than your shell
/// that uses a worktree refuses it. It exits with 1 if anything is refused.
#[derive(Args)]
#[command(after_help = example("komrad drop first-try second-try"))]
pub struct DropArgs {
    /// A worktree's directory or whole name, or a branch that has no worktree
    #[arg(required = true, value_name = "NAME", value_hint = ValueHint::DirPath)]
    names: Vec<RawText>,
    /// First end the processes that use them, such as a dev server
    #[arg(long)]
    kill: bool,
    /// Say what would happen, and change nothing
    #[arg(long)]
    dry_run: bool,
    /// Print a response like that of apply-cleanup, or with --dry-run of plan-cleanup
    #[arg(long)]
    json: bool,
}

impl DropArgs {
    pub fn run(self, context: &Context) -> Result<Exit> {
        let (context, retreat) = (&context.for_a_change_unless(self.dry_run), Retreat::prepare(context));
        let (plan, steps) = (plan_drop(context, &self.names, self.kill)?, StepProgress::start(!self.dry_run));
        let outcomes =
            plan.preview_or_apply(context, self.dry_run, &|action, name| steps.before(action, name))?;
        drop(steps);
        let dropped = Cleaned::new(&plan, outcomes);
        let exit = Exit::success_if(!dropped.interrupted && dropped.refused.is_empty());
        let printed = match (self.json, self.dry_run) {
            (true, true) => output::json(&CleanupPlan::from(dropped)),
            (true, false) => output::json(&CleanupResult::from(dropped)),
            (false, _) => {
                let printed = clean_page::of_a_drop(&dropped, !self.dry_run).print();
                clean_page::refusals(&dropped).print_as_error();
                printed
            }
        };
        retreat.if_needed().and(printed).map(|()| exit)
    }
}
