//! The one place that gathers facts about worktrees and branches.
//!
//! A `WorktreeReport` has a method for each fact. A fact is read when it is first asked for, and then never again
//! in that call. So a caller pays for what it asks and no more:
//!
//! | Caller | Asks for |
//! | --- | --- |
//! | `check --clean` | `status` |
//! | a listing | `row` and `detail`, which asks for `status`, `position` and `presence` |
//! | `get-worktree`, a removal | those, and `inspect`, which walks the disk and finds the risks |
//!
//! A `Report` is several worktrees. It asks git once for all those of a repository where it can.

mod branches;
mod conflicts;
mod detail;
mod diff_stats;
mod fetching;
mod inspection;
mod reporter;
mod stacked;
mod work;
mod worktree;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use self::branches::{branches, is_held};
pub use self::inspection::Inspection;
pub use self::reporter::{ReportOptions, Reporter, StatusSource};
use self::worktree::Holders;
pub use self::worktree::WorktreeReport;
use crate::context::Context;
use crate::error::{Result, contain};
use crate::model::{ListingRow, Oid, RefName, Worktree};
use crate::os::parallel;
use crate::presence::Occasion;
use crate::worktree::discover::{self, Discovery};
use crate::worktree::{LocatedWorktree, Repository, row};

pub struct Report {
    pub reporter: Arc<Reporter>,
    /// Sorted by directory.
    pub worktrees: Vec<Arc<WorktreeReport>>,
    /// What the search met beside them. Its `found` is empty.
    pub discovery: Discovery,
}

impl Report {
    /// The worktrees of the repository around `repo` or, with none, of all.
    pub fn of_all(context: &Context, repo: Option<&Path>, options: ReportOptions) -> Result<Report> {
        let mut discovery = discover::within(context, repo)?;
        let reporter = Reporter::new(context, ReportOptions { is_among_many: repo.is_none(), ..options });
        let found = std::mem::take(&mut discovery.found).into_iter();
        let worktrees = found.map(|found| Arc::new(WorktreeReport::discovered(&reporter, found))).collect();
        Ok(Report { reporter, worktrees, discovery })
    }

    /// No git runs yet.
    pub fn of_one(context: &Context, located: LocatedWorktree, options: ReportOptions) -> Report {
        let reporter = Reporter::for_one(context, options, &located.dir);
        let worktrees = vec![Arc::new(WorktreeReport::new(&reporter, located))];
        Report { reporter, worktrees, discovery: Discovery::default() }
    }

    /// By git directory, each with those of the worktrees that git answers for.
    pub fn repositories(&self) -> BTreeMap<&PathBuf, (&Arc<Repository>, Vec<&WorktreeReport>)> {
        let mut repositories = BTreeMap::new();
        for worktree in &self.worktrees {
            if let Ok(Some(opened)) = worktree.opened() {
                let entry = repositories.entry(&opened.repository.common_dir);
                entry.or_insert_with(|| (&opened.repository, Vec::new())).1.push(&**worktree);
            }
        }
        repositories
    }

    /// Reads every status and position side by side, for a caller that will ask for them all. With `holders`,
    /// it also finds what `full_detail` needs. Failures are met again by whoever asks.
    pub fn read_ahead(&self, holders: bool) {
        let compare = |(repository, worktrees): &(&Arc<Repository>, Vec<&WorktreeReport>)| {
            // The bases come first, because what a fetch brings bears on all else.
            let pairs: Vec<(Oid, Oid)> =
                worktrees.iter().filter_map(|worktree| worktree.head_and_base()).collect();
            if self.reporter.options.fetch {
                let works = Vec::from_iter(worktrees.iter().filter_map(|worktree| worktree.work_and_base()));
                let _ = fetching::pull_requests(&self.reporter.context, repository, &works);
            }
            parallel::both(
                || {
                    let _ = repository.prepare_comparisons(&self.reporter.context, &pairs);
                    parallel::map(worktrees, |worktree| drop(worktree.position()));
                },
                || holders.then(|| find_holders(repository, worktrees, &pairs)),
            );
        };
        let statuses = || parallel::map(&self.worktrees, |worktree| drop(worktree.status()));
        let positions = || parallel::map(&Vec::from_iter(self.repositories().into_values()), compare);
        match self.reporter.options.occasion {
            Occasion::Reading => parallel::both(statuses, positions),
            // For a plan, how a status is read depends on the position.
            Occasion::Removing | Occasion::Leaving => (positions(), statuses()),
        };
    }

    /// A failure that spoils one row is put in that row.
    pub fn rows(&self, with_detail: bool) -> Result<Vec<ListingRow>> {
        if with_detail {
            self.read_ahead(true);
            self.count_work();
        }
        let dirs: Vec<&Path> = self.worktrees.iter().map(|worktree| worktree.dir()).collect();
        let sized =
            Vec::from_iter(self.worktrees.iter().zip(self.reporter.context.cache.measurements(&dirs)));
        let rows = parallel::map(&sized, |(report, measurement)| {
            let detail = contain(with_detail.then(|| report.full_detail()).transpose())?;
            let error = report.opened().err().or(detail.as_ref().err().cloned());
            let mut worktree = Worktree { error: error.map(|error| error.message), ..report.row()? };
            measurement.iter().for_each(|measurement| row::set_size(&mut worktree, measurement.clone()));
            Ok(ListingRow { worktree, detail: detail.ok().flatten(), ..ListingRow::default() })
        });
        rows.into_iter().collect()
    }
}

fn find_holders(repository: &Repository, worktrees: &[&WorktreeReport], pairs: &[(Oid, Oid)]) {
    let branches: Vec<&RefName> = worktrees.iter().filter_map(|worktree| worktree.own_branch()).collect();
    let (sole, unpushed) =
        parallel::both(|| repository.sole_holders(&branches), || repository.unpushed(pairs));
    let found: Result<(BTreeSet<RefName>, _)> =
        sole.and_then(|sole| Ok((sole, contain(unpushed)?.unwrap_or_default())));
    for worktree in worktrees {
        worktree.holders.get_or_init(|| {
            let (sole, unpushed) = found.as_ref().map_err(Clone::clone)?;
            Ok(Holders {
                is_sole_holder: worktree.own_branch().is_some_and(|branch| sole.contains(branch)),
                unpushed: worktree.head_and_base().and_then(|pair| unpushed.get(&pair).copied()),
            })
        });
    }
}
