use clap::Args;

use crate::cli::arguments::OneWorktree;
use crate::cli::draw::{BAD, GOOD, Page, WARN, format, plain, styled};
use crate::cli::example;
use crate::cli::output::{self, Exit};
use crate::context::Context;
use crate::error::Result;
use crate::ops::worktree;
use crate::verdict::{Condition, Finding};

/// Test conditions on one worktree, for CI and scripts
///
/// It exits with 0 when all hold and with 1 when one does not. Otherwise, when it cannot tell, it
/// exits with 3. With no condition given, it tests --clean.
#[derive(Args)]
#[command(after_help = example("komrad check --clean --max-behind 20 --base main"))]
pub struct CheckArgs {
    /// Nothing is uncommitted, and no merge, rebase or the like is part-way
    #[arg(long)]
    clean: bool,
    /// Every commit has landed on the base
    #[arg(long)]
    landed: bool,
    /// It is finished: its work has landed, and nothing else holds it
    #[arg(long)]
    finished: bool,
    /// Its work, committed or not, would merge into the base with no conflict
    #[arg(long)]
    mergeable: bool,
    /// It lacks at most N of the base's commits
    #[arg(long, value_name = "N")]
    max_behind: Option<u32>,
    /// It takes at most this much disk, such as 500M or 2G
    #[arg(long, value_name = "SIZE", value_parser = format::parse_size)]
    max_size: Option<i64>,
    /// Removing it has no risks
    #[arg(long)]
    removable: bool,
    /// A test that is run in it executes no other worktree's code
    #[arg(long)]
    isolated: bool,
    #[command(flatten)]
    worktree: OneWorktree,
    /// Print the response of get-worktree, with the conditions added as `checks`
    #[arg(long)]
    json: bool,
}

impl CheckArgs {
    fn conditions(&self) -> Vec<Condition> {
        let given = [
            self.clean.then_some(Condition::Clean),
            self.landed.then_some(Condition::Landed),
            self.finished.then_some(Condition::Finished),
            self.mergeable.then_some(Condition::Mergeable),
            self.max_behind.map(Condition::MaxBehind),
            self.max_size.map(Condition::MaxSize),
            self.removable.then_some(Condition::Removable),
            self.isolated.then_some(Condition::Isolated),
        ];
        let given: Vec<Condition> = given.into_iter().flatten().collect();
        if given.is_empty() { vec![Condition::Clean] } else { given }
    }

    pub fn run(self, context: &Context) -> Result<Exit> {
        let conditions = &self.conditions();
        let request = self.worktree.request(context, false)?;
        let checked =
            worktree::Check { worktree: request, conditions, with_answer: self.json, size: format::size }
                .run(context)?;
        let exit = Finding::all_hold(&checked.checks).map_or(Exit::CannotTell, Exit::success_if);
        if self.json {
            return output::json(&checked).map(|()| exit);
        }
        let mut page = Page::new();
        for Finding { condition, holds, reason } in checked.checks {
            let (style, word) =
                holds.map_or((WARN, "unknown"), |holds| if holds { (GOOD, "ok") } else { (BAD, "FAILED") });
            page.sentence(styled(style, format!("{word:8}")), plain(format!("{condition}: {reason}")));
        }
        page.print().map(|()| exit)
    }
}
