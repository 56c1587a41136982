//! The kinds of step, one to a file.

mod agents;
mod branch;
mod build_output;
mod registration;
mod vacate;
mod worktree;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use self::branch::DeleteBranch;
pub use self::build_output::DeleteBuildOutput;
pub use self::registration::DropRegistration;
pub use self::vacate::{StopAgents, VacateWorktree};
pub use self::worktree::RemoveWorktree;
use super::{NotRemoved, Outcome, Removed, Remover};
use crate::context::Context;
use crate::disk::Share;
use crate::model::{ReasonKind, RefName};
use crate::presence::{self, Occasion};
use crate::report::{ReportOptions, Reporter, WorktreeReport};

/// The directories that earlier steps have removed, or in a preview would have.
pub type Gone = BTreeSet<PathBuf>;

pub trait PlanStep: Send + Sync {
    /// What the listing that proposed it has against it. `None` if it is no step at all, and needs no word.
    fn screen(&self, _gone: &Gone) -> Option<Outcome<()>> {
        Some(Ok(()))
    }

    /// Changes nothing, and may go by what the listing saw.
    fn preview(&self, preview: &Preview) -> Outcome<Estimate>;

    /// Goes by nothing that was seen before.
    fn apply(&self, remover: &Remover) -> Outcome;
}

/// What a step is previewed with.
pub struct Preview<'a> {
    /// For a worktree that no listing has looked at.
    pub reporter: &'a Arc<Reporter>,
    /// The same, for a caller whose own shell may stand in the worktree.
    pub leaving: &'a Arc<Reporter>,
    pub gone: &'a Gone,
}

/// What one step would do.
#[derive(Default)]
pub struct Estimate {
    /// With no `frees_bytes` yet, since a hard-linked file counts for the step that deletes its last name.
    pub removed: Removed,
    pub deleted: Share,
    /// What the trash's own records would take.
    pub overhead: i64,
    /// Whether it would be different if another worktree were gone.
    pub depends_on_others: bool,
}

/// A step that was ruled out when the plan was made.
pub struct Refusal(pub NotRemoved);

impl PlanStep for Refusal {
    fn screen(&self, _: &Gone) -> Option<Outcome<()>> {
        Some(Err(self.0.clone()))
    }

    fn preview(&self, _: &Preview) -> Outcome<Estimate> {
        Err(self.0.clone())
    }

    fn apply(&self, _: &Remover) -> Outcome {
        Err(self.0.clone())
    }
}

fn report_on(reporter: &Arc<Reporter>, dir: &Path) -> Outcome<WorktreeReport> {
    let located = crate::worktree::locate(&reporter.context, dir).map_err(NotRemoved::unless_absent)?;
    Ok(WorktreeReport::new(reporter, located))
}

/// A report that reuses nothing.
fn fresh_report(
    context: &Context,
    dir: &Path,
    base: Option<&RefName>,
    occasion: Occasion,
) -> Outcome<WorktreeReport> {
    report_on(
        &Reporter::for_one(context, ReportOptions { occasion, ..ReportOptions::for_a_removal(base) }, dir),
        dir,
    )
}

fn refuse_another_komrads(report: &WorktreeReport) -> Outcome<()> {
    presence::agents::of_another_state_folder(report.context(), report.dir())?.map_or(
        Ok(()),
        |(state, agent)| {
            let message = format!(
                "it belongs to the live agent '{}' of the state folder {}",
                agent.name,
                state.display()
            );
            Err(ReasonKind::Agent.with(message).into())
        },
    )
}
