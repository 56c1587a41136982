use std::collections::BTreeSet;
use std::path::Path;

use clap::{Args, ValueHint};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use crate::context::Context;
use crate::error::Result;
use crate::launcher;
use crate::model::{Borrow, Conflicts, Detail, DiskPath, Entry, RefName, Risk, Worktree};
use crate::ops::{Effect, Operation, Service};
use crate::os::parallel;
use crate::report::{Report, ReportOptions, StatusSource};
use crate::worktree::{self, row};

/// Read one worktree: its size, uncommitted work, standing against its base, and risks.
///
/// Call this to learn whether a worktree's commits have landed (squash merges count), what takes up
/// its disk, or what deleting it would destroy. The disk is walked and git is asked anew each time.
/// A value that could not be measured is left out, and never given as zero or false.
#[derive(Default, Args, Deserialize, JsonSchema)]
pub struct GetWorktree {
    /// The top directory of the worktree.
    #[arg(long, value_hint = ValueHint::DirPath)]
    pub dir: DiskPath,
    /// Fetch the base and the pull request first. Otherwise they are taken as last fetched.
    #[arg(long)]
    #[serde(default)]
    pub fetch: bool,
    /// Measure against this branch or revision, in place of the usual base.
    #[arg(long)]
    pub base: Option<RefName>,
    /// Also say where its work will conflict, with the base and with other worktrees.
    #[arg(long)]
    #[serde(default)]
    pub conflicts: bool,
}

#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct WorktreeAnswer {
    pub worktree: Worktree,
    /// Disk taken, in bytes, as `du -sxB1` counts. Left out if worktree.sizeError is set.
    pub size_bytes: Option<i64>,
    /// The part of sizeBytes that has no hard link outside the directory, and shares no blocks with a copy.
    pub reclaimable_bytes: Option<i64>,
    /// The top-level files and folders, biggest first.
    pub entries: Vec<Entry>,
    #[serde(flatten)]
    pub detail: Detail,
    /// What deleting the directory would destroy or disturb. Empty means that nothing would be.
    pub risks: Vec<Risk>,
    /// The ways in which a test that is run here would execute another worktree's code.
    pub borrows: Option<Vec<Borrow>>,
    /// Where they were asked for, and it has work to land.
    pub conflicts: Option<Conflicts>,
}

impl Operation for GetWorktree {
    const VERB: &str = "get-worktree";
    const SERVICE: Service = Service::Worktree;
    const EFFECT: Effect = Effect::Reads;
    const EXAMPLE: &str = "--dir . | jq '{ahead, behind, landed}'";
    type Response = WorktreeAnswer;

    fn run(self, context: &Context) -> Result<WorktreeAnswer> {
        self.read(context, true).map(|(_, answer)| answer)
    }
}

impl GetWorktree {
    pub(super) fn read(&self, context: &Context, with_work: bool) -> Result<(Report, WorktreeAnswer)> {
        let options = ReportOptions::against(self.base.as_ref(), self.fetch);
        let located = worktree::locate(context, self.dir.path())?;
        let report = Report::of_one(
            context,
            located,
            ReportOptions { status: StatusSource::Fresh, ..options.clone() },
        );
        let one = &report.worktrees[0];
        report.reporter.use_agents(launcher::in_dir(context, one.dir())?);
        if self.fetch {
            // The risks rest on what it brings.
            report.read_ahead(false);
        }
        let without_walk = || {
            report.read_ahead(true);
            if with_work {
                report.count_work();
            }
            one.borrows()
        };
        let (inspection, borrows) = parallel::both(|| one.inspect(&BTreeSet::new()), without_walk);
        let (inspection, detail, mut worktree) = (inspection?, one.full_detail()?, one.row()?);
        one.opened()?.map_or(Ok(()), |opened| opened.repository.remember(context))?;
        row::set_size(&mut worktree, inspection.measurement);
        let answer = WorktreeAnswer {
            size_bytes: worktree.size_bytes,
            reclaimable_bytes: worktree.reclaimable_bytes,
            worktree,
            entries: inspection.walk.entries,
            detail,
            risks: inspection.assessment.risks,
            borrows: borrows?,
            conflicts: (self.conflicts && one.has_work())
                .then(|| conflicts_of(&context.renewed(), one.dir(), options))
                .flatten(),
        };
        Ok((report, answer))
    }
}

/// They have a time limit of their own, and their failure leaves the rest of the answer standing.
fn conflicts_of(context: &Context, dir: &Path, options: ReportOptions) -> Option<Conflicts> {
    match Report::of_all(context, Some(dir), ReportOptions { fetch: false, ..options }) {
        Ok(all) => all.conflicts(Some(dir)).into_values().next(),
        Err(error) => Some(Conflicts { unknown: Some(error.message), ..Conflicts::default() }),
    }
}
