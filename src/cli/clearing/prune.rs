use std::time::Duration;

use clap::Args;
use serde::Serialize;

use super::receipts;
use crate::cli::arguments::{Against, current_repository};
use crate::cli::draw::{BOLD, Column, DIM, Page, Progress, Table, format, plain, styled};
use crate::cli::example;
use crate::cli::output::{self, Exit};
use crate::context::Context;
use crate::error::{Code, Result};
use crate::model::text::counted;
use crate::model::{AcceptedRisks, OsText, RiskKind, Span};
use crate::ops::Operation;
use crate::ops::worktree::{ListWorktrees, ListingRow, Refused, Removal, RemoveUnownedWorktrees};
use crate::verdict;
use crate::worktree;

/// Remove all the finished worktrees; without --yes, only show which
///
/// A worktree goes if it has no agent, all its commits have landed, it has no risks, and git has not
/// written to it for a while. The base branch's own worktree never goes. Branches stay, and
/// `komrad restore` undoes each removal.
#[derive(Args)]
#[command(after_help = example("komrad prune --fetch --idle 3d --yes"))]
pub struct Prune {
    /// Remove them
    #[arg(long, short)]
    yes: bool,
    /// Cover every known repository
    #[arg(long)]
    all: bool,
    /// Keep a worktree whose HEAD, index or reflog was written more recently than this
    #[arg(long, value_name = "TIME", default_value = "1d")]
    idle: Span,
    /// Accept this kind of risk
    #[arg(long, value_name = "KIND", value_delimiter = ',', ignore_case = true)]
    allow: Vec<RiskKind>,
    #[command(flatten)]
    against: Against,
    /// Print a response like that of remove-unowned-worktrees, with all that stays under `refused`
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Report<'a> {
    dry_run: bool,
    #[serde(flatten)]
    removal: &'a Removal,
}

impl Prune {
    pub fn run(self, context: &Context) -> Result<Exit> {
        let no_repository =
            || Code::NotFound.with("this is not in a git repository; --all prunes every known one");
        let repo = if self.all { None } else { Some(current_repository(context).ok_or_else(no_repository)?) };
        let progress = Progress::start("asking git");
        let rows = ListWorktrees { repo, detail: true, base: self.against.base, fetch: self.against.fetch }
            .call(context)?
            .worktrees;

        let (mut dirs, mut staying) = (Vec::new(), Vec::new());
        for row in &rows {
            let dir = row.worktree.dir.clone();
            match verdict::unfinished(&row.worktree, row.detail.as_ref())
                .or_else(|| in_recent_use(&dir, self.idle.0))
            {
                Some(reason) => staying.push(Refused { dir, reason }),
                None => dirs.push(dir),
            }
        }
        let mut removal = Removal::default();
        if !dirs.is_empty() {
            let accepted = AcceptedRisks { allow: self.allow, force: false };
            let request = RemoveUnownedWorktrees { dirs, accepted, dry_run: !self.yes };
            progress.say(if self.yes { "removing" } else { "looking for risks" });
            removal = request.call(context)?;
        }
        removal.refused.extend(staying);
        drop(progress);

        if self.json {
            return output::json(&Report { dry_run: !self.yes, removal: &removal }).map(|()| Exit::Success);
        }
        if !self.yes {
            // So that `komrad list` agrees with the preview.
            for (dir, usage) in &removal.walked {
                context.cache.record_walk(dir.path(), Ok(*usage));
            }
        }
        draw(&rows, &removal, self.yes).print().map(|()| Exit::Success)
    }
}

fn in_recent_use(dir: &OsText, idle: Duration) -> Option<String> {
    match worktree::last_written(dir.path()).map(|at| at.age()) {
        Some(age) if age >= idle => None,
        Some(age) => {
            Some(format!("finished, but used {} ago; --idle is {}", format::age(age), format::age(idle)))
        }
        None => Some("when it was last used is unknown".into()),
    }
}

fn draw(rows: &[ListingRow], removal: &Removal, acted: bool) -> Page {
    let mut page = Page::new();
    let row_of = |dir: &OsText| rows.iter().map(|row| &row.worktree).find(|worktree| worktree.dir == *dir);
    let name_of = |dir: &OsText| row_of(dir).map_or_else(|| format::path(dir), format::worktree);
    if !removal.refused.is_empty() {
        page.line(&[styled(BOLD, "Staying")]);
        let width = page.width() / 3;
        page.definitions(
            removal
                .refused
                .iter()
                .map(|kept| (plain(name_of(&kept.dir)), kept.reason.lines().map(plain).collect())),
            width,
        );
        page.line(&[]);
    }
    if removal.removed.is_empty() {
        page.line(&[plain("Nothing to remove.")]);
    } else if acted {
        receipts::removed(&mut page, &removal.trashed);
    } else {
        let sizes: Vec<Option<i64>> =
            removal.removed.iter().map(|dir| Some(removal.walked.get(dir)?.reclaimable_bytes)).collect();
        let mut table = Table::new(&[Column::Name(""), Column::Number(""), Column::Name("")]);
        for (dir, size) in removal.removed.iter().zip(&sizes) {
            table.row([
                plain(format!("  {}", name_of(dir))),
                plain(format::known_size(*size)),
                styled(DIM, format::path(dir)),
            ]);
        }
        page.line(&[styled(BOLD, "Would remove")]);
        page.table(&table);
        page.line(&[]);
        let (count, total) = (counted(sizes.len(), "worktree"), format::total_size(sizes));
        page.sentence(
            plain(""),
            plain(format!("{count}, {total}. Nothing was removed; add --yes to go ahead.")),
        );
    }
    page
}
