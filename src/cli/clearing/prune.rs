use std::collections::HashMap;

use clap::Args;

use super::{StepProgress, names_of, receipts, scope};
use crate::cleanup::Finished;
use crate::cli::arguments::Against;
use crate::cli::draw::{BOLD, Column, DIM, Page, Table, WARN, format, plain, styled};
use crate::cli::example;
use crate::cli::output::{self, Exit};
use crate::context::Context;
use crate::error::Result;
use crate::model::text::counted;
use crate::model::{AcceptedRisks, DiskPath, RiskKind, Span};
use crate::ops::cleanup::{self, Removal};

/// Move the finished worktrees to the trash, and nothing else; without --yes, only show which
///
/// A worktree goes if it is finished, has no risks, and has not been used for a while. Branches stay, and
/// `komrad undo` brings the worktrees back. It exits with 1 if git or the disk failed.
#[derive(Args)]
#[command(after_help = example("komrad prune --fetch --idle 3d --yes"))]
pub struct PruneArgs {
    /// Remove them
    #[arg(long, short)]
    yes: bool,
    /// Cover every known repository
    #[arg(long)]
    all: bool,
    /// Keep a worktree that was used more recently than this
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

impl PruneArgs {
    pub fn run(self, context: &Context) -> Result<Exit> {
        let (repo, steps) = (scope(context, self.all)?, StepProgress::start(self.yes));
        let request = cleanup::Prune {
            repo: repo.as_ref().map(DiskPath::path),
            fetch: self.against.fetch,
            finished: Finished { idle: self.idle.0, base: self.against.base, also: Vec::new() },
            accepted: AcceptedRisks { allow: self.allow, ..AcceptedRisks::default() },
            dry_run: !self.yes,
        };
        let (removal, worktrees) = request.run(context, &|action, dir| steps.before(action, dir))?;
        drop(steps);

        let exit = Exit::success_if(!removal.interrupted && !removal.refused.iter().any(|row| row.failed));
        if self.json {
            return output::json(&removal).map(|()| exit);
        }
        let mut page = draw(&removal, &names_of(&worktrees));
        if removal.interrupted {
            page.line(&[styled(WARN, "Stopped before the end.")]);
        }
        page.print().map(|()| exit)
    }
}

fn draw(removal: &Removal, names: &HashMap<DiskPath, String>) -> Page {
    let mut page = Page::new();
    let name_of = |dir: &DiskPath| names.get(dir).cloned().unwrap_or_else(|| format::path(dir));
    if !removal.refused.is_empty() {
        page.line(&[styled(BOLD, "Staying")]);
        let entries = removal.refused.iter().map(|kept| {
            (plain(name_of(&DiskPath::new(&kept.dir))), kept.reason.lines().map(plain).collect())
        });
        page.definitions(entries, page.width() / 3);
        page.line(&[]);
    }
    if removal.removed.is_empty() {
        let has_failed = removal.refused.iter().any(|row| row.failed);
        page.line(&[plain(if has_failed {
            "Nothing could be removed, because of a failure."
        } else {
            "Nothing to remove."
        })]);
    } else if removal.dry_run {
        let mut table = Table::new(&[Column::Name(""), Column::Number(""), Column::Name("")]);
        for (dir, bytes) in removal.removed.iter().zip(&removal.frees_each) {
            table.row([
                plain(format!("  {}", name_of(dir))),
                plain(format::size(*bytes)),
                styled(DIM, format::path(dir)),
            ]);
        }
        page.line(&[styled(BOLD, "Would remove")]);
        page.table(&table);
        receipts::for_good(&mut page, removal.deleted_for_good.iter());
        page.line(&[]);
        let (count, total) = (counted(removal.removed.len(), "worktree"), format::size(removal.frees_bytes));
        page.sentence(plain(""), plain(format!("{count}; {total} comes back at once, and the trash keeps the rest. Nothing was removed; add --yes to go ahead.")));
    } else {
        receipts::removed(&mut page, &removal.trashed);
    }
    page
}
