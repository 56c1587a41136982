use std::cmp::Reverse;
use std::path::Path;

use clap::{Args, ValueEnum};

use super::overview;
use crate::cli::arguments::{Against, current_repository};
use crate::cli::draw::{Progress, format};
use crate::cli::example;
use crate::cli::output::{self, Exit};
use crate::context::Context;
use crate::error::Result;
use crate::ops::Operation;
use crate::ops::worktree::{ListWorktrees, ListingRow};
use crate::worktree::{row, sizes};

/// List worktrees: what each holds, whether it has landed, and what it costs
///
/// This is what `komrad` alone does. It covers the current repository or, outside one, all that it
/// knows. Sizes that are missing or over an hour old are measured.
///
/// `*` marks the worktree that you are in, and `✓` one that is finished: it has no agent, nothing is
/// uncommitted, and all its commits have landed. `?` is a value that could not be measured.
#[derive(Default, Args)]
#[command(after_help = example("komrad list --all --sort size"))]
pub struct List {
    /// Cover every known repository
    #[arg(long)]
    all: bool,
    /// The order of the rows; size and age put the biggest and the oldest first
    #[arg(long, value_enum, default_value_t)]
    sort: Order,
    /// Measure every size again
    #[arg(long)]
    measure: bool,
    #[command(flatten)]
    against: Against,
    /// Print the response of list-worktrees
    #[arg(long)]
    json: bool,
}

#[derive(Clone, Copy, Default, PartialEq, ValueEnum)]
enum Order {
    #[default]
    OsText,
    Size,
    Age,
}

impl List {
    pub fn run(self, context: &Context) -> Result<Exit> {
        let repo = current_repository(context).filter(|_| !self.all);
        let covers_all = repo.is_none();
        let progress = Progress::start("asking git");
        let mut listing =
            ListWorktrees { repo, detail: true, base: self.against.base, fetch: self.against.fetch }
                .call(context)?;
        measure(context, &mut listing.worktrees, self.measure, progress);
        match self.sort {
            Order::OsText if self.json => {}
            Order::OsText => listing.worktrees.sort_by_cached_key(|ListingRow { worktree, .. }| {
                (
                    covers_all.then(|| worktree.repo_dir.clone()),
                    !worktree.primary,
                    worktree.branch.is_empty(),
                    format::worktree(worktree),
                )
            }),
            Order::Size => listing.worktrees.sort_by_key(|row| Reverse(row.worktree.size_bytes)),
            Order::Age => listing.worktrees.sort_by_key(|row| row.worktree.last_active_at),
        }
        if self.json {
            output::json(&listing)?;
        } else {
            overview::draw(&listing, covers_all, covers_all && self.sort == Order::OsText).print()?;
        }
        Ok(Exit::Success)
    }
}

fn measure(context: &Context, rows: &mut [ListingRow], every: bool, progress: Progress) {
    let dirs: Vec<&Path> = rows.iter().map(|row| row.worktree.dir.path()).collect();
    let due: Vec<_> =
        (if every { dirs } else { sizes::due(context, &dirs) }).into_iter().map(Path::to_owned).collect();
    let rows = rows.iter_mut().filter(|row| due.iter().any(|dir| dir == row.worktree.dir.path()));
    for (number, ListingRow { worktree, .. }) in (1..).zip(rows) {
        progress.say(&format!("measuring {number}/{}: {}", due.len(), format::path(&worktree.dir)));
        match sizes::measure(
            context,
            worktree.dir.path(),
            &context.deadline.renewed(),
            sizes::Priority::Normal,
        ) {
            Ok(measurement) => row::set_size(worktree, measurement),
            Err(error) => {
                (worktree.size_bytes, worktree.reclaimable_bytes, worktree.size_error) =
                    (None, None, error.message)
            }
        }
    }
}
