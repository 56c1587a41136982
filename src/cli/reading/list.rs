use std::cmp::Reverse;
use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum, ValueHint};

use super::footer;
use super::overview::Overview;
use crate::cli::arguments::{Against, current_repository};
use crate::cli::draw::{Page, Progress, WARN, format, plain, styled};
use crate::cli::example;
use crate::cli::output::{self, Exit};
use crate::context::Context;
use crate::error::Result;
use crate::ops::worktree::{ListWorktrees, ListingRow};
use crate::worktree::{self, LocatedWorktree};

/// List worktrees: what each holds, whether it has landed, and what it costs
///
/// This is what `komrad` alone does. It covers the current repository or, outside one, all that it
/// knows. Sizes that are missing or over an hour old are measured.
///
/// `*` marks the worktree that you are in, and `✓` one that is finished. WORK is the lines that
/// have not landed, committed or not. STAYS says in a word why another is not finished,
/// or `recent` for a finished one that was used within the last day. AGE is the time
/// since it was last used. CONFLICTS says whether it will conflict with the `base`, and with how
/// many other worktrees. `?` is a value that could not be measured.
#[derive(Default, Args)]
#[command(after_help = example("komrad list --all --sort size"))]
pub struct ListArgs {
    /// Cover every known repository
    #[arg(long)]
    all: bool,
    /// The order of the rows; size and age put the biggest and the oldest first
    #[arg(long, value_enum, default_value_t)]
    sort: Order,
    /// Only the worktrees whose unlanded or uncommitted work changes this file or folder
    #[arg(long, value_name = "PATH", value_hint = ValueHint::AnyPath)]
    touching: Option<PathBuf>,
    /// Measure every size again
    #[arg(long)]
    measure: bool,
    #[command(flatten)]
    against: Against,
    /// Print the response of list-worktrees, with detail and conflicts
    #[arg(long)]
    json: bool,
}

#[derive(Clone, Copy, Default, PartialEq, ValueEnum)]
enum Order {
    #[default]
    Name,
    Size,
    Age,
}

impl ListArgs {
    pub fn run(self, context: &Context) -> Result<Exit> {
        let repo = current_repository(context).filter(|_| !self.all);
        let covers_all = repo.is_none();
        let progress = Progress::start("asking git");
        let (base, fetch) = (self.against.base.as_ref(), self.against.fetch);
        let request = ListWorktrees { repo, detail: true, conflicts: true, base: base.cloned(), fetch };
        let (_, mut listing) = request.read_from_here(context, self.touching.as_deref())?;
        listing.measure(context, self.measure, |number, count, dir| {
            progress.say(&format!("measuring {number}/{count}: {}", format::path(dir)))
        });
        drop(progress);
        match self.sort {
            Order::Name if self.json => {}
            Order::Name => listing.worktrees.sort_by_cached_key(|ListingRow { worktree, .. }| {
                (
                    covers_all.then(|| worktree.repo_dir.clone()),
                    !worktree.primary,
                    worktree.branch.is_empty(),
                    format::worktree(worktree),
                )
            }),
            Order::Size => listing.worktrees.sort_by_key(|row| Reverse(row.worktree.size_bytes)),
            Order::Age => {
                listing.worktrees.sort_by_key(|row| row.detail.as_ref().and_then(|detail| detail.used_at))
            }
        }
        if self.json {
            return output::json(&listing).map(|()| Exit::Success);
        }
        let (grouped, filtered) = (covers_all && self.sort == Order::Name, self.touching.is_some());
        let overview = Overview { listing: &listing, covers_all, grouped, filtered, base };
        let mut page = overview.page();
        footer::draw(context, &overview, &mut page);
        page.print()?;
        warn_if_lost(&listing.worktrees);
        Ok(Exit::Success)
    }
}

/// In a worktree that has lost its repository, the listing is of other repositories, and must say why.
fn warn_if_lost(rows: &[ListingRow]) {
    let current = worktree::canonical(Path::new(".")).unwrap_or_default();
    let unlisted = worktree::worktree_around(&current)
        .filter(|dir| rows.iter().all(|row| row.worktree.dir.path() != *dir));
    if let Some(damage) = unlisted.and_then(|dir| LocatedWorktree::read(dir).ok()?.damage()) {
        let mut page = Page::new();
        page.sentence(styled(WARN, "? "), plain(format!("this worktree: {damage}")));
        page.print_as_error();
    }
}
