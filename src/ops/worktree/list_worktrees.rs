use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::Path;

use clap::{Args, ValueHint};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::context::Context;
use crate::error::Result;
use crate::launcher;
pub use crate::model::ListingRow;
use crate::model::{Conflicts, DiskPath, RefName};
use crate::ops::{Effect, Operation, Service};
use crate::os::parallel;
use crate::report::{Report, ReportOptions};
use crate::worktree::{self, row, sizes};

/// List worktrees with their branches, agents and last recorded sizes.
///
/// Call this first, to see which worktrees exist, orphaned directories among them. It walks no disk.
/// With detail, each row also says what is uncommitted, what has landed and whether it is finished.
#[derive(Default, Args, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ListWorktrees {
    /// Any directory of one repository. Left out: every known repository, and the roots.
    #[arg(long, value_hint = ValueHint::DirPath)]
    pub repo: Option<DiskPath>,
    /// Add to each row the fields of get-worktree that need no walk.
    #[arg(long)]
    pub detail: bool,
    /// Add to each row that has work to land where that will conflict.
    #[arg(long)]
    pub conflicts: bool,
    /// With detail, measure against this branch or revision, in place of the usual base.
    #[arg(long)]
    pub base: Option<RefName>,
    /// With detail, fetch each base and the pull requests first.
    #[arg(long)]
    pub fetch: bool,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Listing {
    /// Sorted by dir.
    pub worktrees: Vec<ListingRow>,
    /// The roots that were searched.
    pub dirs: Vec<DiskPath>,
    /// The roots, folders and repositories that could not be read.
    pub unreadable_dirs: Vec<DiskPath>,
    /// The worktrees that git still lists, but whose directories were deleted or moved by hand.
    pub deleted_dirs: Vec<DiskPath>,
}

impl Operation for ListWorktrees {
    const VERB: &str = "list-worktrees";
    const SERVICE: Service = Service::Worktree;
    const EFFECT: Effect = Effect::Reads;
    const EXAMPLE: &str = "--detail | jq -r '.worktrees[] | select(.detail.finished) | .dir'";
    type Response = Listing;

    fn run(self, context: &Context) -> Result<Listing> {
        self.read(context).map(|(_, listing)| listing)
    }
}

impl ListWorktrees {
    pub fn read(&self, context: &Context) -> Result<(Report, Listing)> {
        let repo = self.repo.as_ref().filter(|repo| !repo.is_empty()).map(DiskPath::path);
        let report = Report::of_all(context, repo, ReportOptions::against(self.base.as_ref(), self.fetch))?;
        let dirs: HashSet<&Path> = report.worktrees.iter().map(|worktree| worktree.dir()).collect();
        report.reporter.use_agents(launcher::observe(context, |agent| dirs.contains(agent.dir.path()))?);
        let names = |dirs: &BTreeSet<_>| dirs.iter().map(DiskPath::new).collect();
        let mut listing = Listing {
            worktrees: report.rows(self.detail)?,
            dirs: names(&report.discovery.searched),
            unreadable_dirs: names(&report.discovery.unreadable),
            deleted_dirs: report.discovery.deleted.iter().map(|listed| DiskPath::new(&listed.path)).collect(),
        };
        if self.conflicts {
            listing.set_conflicts(report.conflicts(None));
        }
        Ok((report, listing))
    }

    /// As a person at a terminal wants it: with the worktree that they are in marked, and with only those whose
    /// work is `touching` a path.
    pub fn read_from_here(&self, context: &Context, touching: Option<&Path>) -> Result<(Report, Listing)> {
        let (report, mut listing) = self.read(context)?;
        let current = worktree::canonical(Path::new(".")).unwrap_or_default();
        let around = listing.worktrees.iter_mut().filter(|row| current.starts_with(&row.worktree.dir));
        if let Some(row) = around.max_by_key(|row| row.worktree.dir.clone()) {
            row.here = Some(true);
        }
        if let Some(path) = touching {
            let mut touches = report.touching(path)?.into_iter();
            listing.worktrees.retain(|_| touches.next() == Some(true));
        }
        Ok((report, listing))
    }
}

impl Listing {
    pub fn set_conflicts(&mut self, mut conflicts: HashMap<DiskPath, Conflicts>) {
        self.worktrees.iter_mut().for_each(|row| row.conflicts = conflicts.remove(&row.worktree.dir));
    }

    /// Measures the sizes that are missing or old, or `every` one. `before` is told the number of each, their
    /// count and its directory.
    pub fn measure(
        &mut self,
        context: &Context,
        every: bool,
        before: impl Fn(usize, usize, &DiskPath) + Sync,
    ) {
        let dirs: Vec<&Path> = self.worktrees.iter().map(|row| row.worktree.dir.path()).collect();
        let due = if every { dirs } else { sizes::due(context, &dirs) };
        let due = Vec::from_iter((1..).zip(due.into_iter().map(DiskPath::new)));
        // A walk begins and ends on one thread, so a second one fills those gaps.
        let measured = parallel::map_on(2, &due, |(number, dir)| {
            before(*number, due.len(), dir);
            (dir, sizes::measure(context, dir.path(), &context.deadline.renewed(), sizes::Priority::Normal))
        });
        let mut measured: HashMap<_, _> = measured.into_iter().collect();
        for ListingRow { worktree, .. } in &mut self.worktrees {
            match measured.remove(&worktree.dir) {
                Some(Ok(measurement)) => row::set_size(worktree, measurement),
                Some(Err(error)) => {
                    (worktree.size_bytes, worktree.reclaimable_bytes, worktree.size_error) =
                        (None, None, error.message)
                }
                None => {}
            }
        }
    }
}
