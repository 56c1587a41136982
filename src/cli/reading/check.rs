use std::path::Path;

use clap::Args;
use serde::Serialize;

use crate::cli::arguments::OneWorktree;
use crate::cli::draw::{BAD, GOOD, Page, WARN, format, plain, styled};
use crate::cli::example;
use crate::cli::output::{self, Exit};
use crate::conflicts::{self, Question};
use crate::context::Context;
use crate::error::Result;
use crate::model::{Detail, Entry, OsText, Risk, Worktree};
use crate::ops::Operation;
use crate::ops::worktree::{GetWorktree, WorktreeAnswer};
use crate::verdict::conditions::{Condition, Evidence, Finding};
use crate::verdict::{self, Against, Glance};
use crate::worktree::{LocatedWorktree, OpenedWorktree, names};

/// Test conditions on one worktree, for CI and scripts
///
/// It exits with 0 when all hold and with 1 when one does not. Otherwise, when it cannot tell, it
/// exits with 3. With no condition given, it tests --clean.
#[derive(Args)]
#[command(after_help = example("komrad check --clean --max-behind 20 --base main"))]
pub struct Check {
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
    #[command(flatten)]
    worktree: OneWorktree,
    /// Print the response of get-worktree, with the conditions added as `checks`
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Report {
    #[serde(flatten)]
    answer: WorktreeAnswer,
    checks: Vec<Finding>,
}

impl Check {
    fn conditions(&self) -> Vec<Condition> {
        let given = [
            self.clean.then_some(Condition::Clean),
            self.landed.then_some(Condition::Landed),
            self.finished.then_some(Condition::Finished),
            self.mergeable.then_some(Condition::Mergeable),
            self.max_behind.map(Condition::MaxBehind),
            self.max_size.map(Condition::MaxSize),
            self.removable.then_some(Condition::Removable),
        ];
        let given: Vec<Condition> = given.into_iter().flatten().collect();
        if given.is_empty() { vec![Condition::Clean] } else { given }
    }

    pub fn run(self, context: &Context) -> Result<Exit> {
        let conditions = self.conditions();
        let test = |worktree: &Worktree, entries: &[Entry], detail: &Detail, risks: &[Risk]| -> Result<_> {
            let conflicts =
                if self.mergeable { conflicts(context, worktree.dir.path(), detail)? } else { None };
            let evidence = Evidence { worktree, entries, detail, risks, conflicts, size: format::size };
            let checks: Vec<Finding> = conditions.iter().map(|condition| evidence.test(*condition)).collect();
            Ok((Finding::all_hold(&checks).map_or(Exit::CannotTell, Exit::success_if), checks))
        };
        let OneWorktree { dir, against } = self.worktree;
        let dir = OsText::new(names::resolve_within(context, &dir.unwrap_or_else(|| OsText::new(".")))?);
        let wanted = Against::new(against.base.as_ref(), against.fetch);
        let glance =
            if self.json { None } else { verdict::glance(context, dir.path(), wanted, &conditions)? };
        let (exit, checks) = match glance {
            Some(Glance { detail, risks }) => {
                test(&Worktree { dir, ..Worktree::default() }, &[], &detail, &risks)?
            }
            None => {
                let answer = GetWorktree { dir, fetch: against.fetch, base: against.base }.call(context)?;
                let (exit, checks) = test(&answer.worktree, &answer.entries, &answer.detail, &answer.risks)?;
                if self.json {
                    return output::json(&Report { answer, checks }).map(|()| exit);
                }
                (exit, checks)
            }
        };
        let mut page = Page::new();
        for Finding { condition, holds, reason } in checks {
            let (style, word) =
                holds.map_or((WARN, "unknown"), |holds| if holds { (GOOD, "ok") } else { (BAD, "FAILED") });
            page.sentence(styled(style, format!("{word:8}")), plain(format!("{condition}: {reason}")));
        }
        page.print().map(|()| exit)
    }
}

/// With the base that the detail names, which has been fetched by now. `None` if it names none.
fn conflicts(context: &Context, dir: &Path, detail: &Detail) -> Result<Option<Result<Vec<OsText>, String>>> {
    let opened =
        OpenedWorktree::open(context, &LocatedWorktree::read(dir)?)?.filter(|_| detail.standing.is_some());
    let question = Question { base: Some(&detail.base_ref), fetch: false, details: [(dir, detail)].into() };
    opened.map(|opened| conflicts::conflicts_with_base(context, &opened, &question)).transpose()
}
