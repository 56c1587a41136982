//! Works out what the steps of a plan would do, side by side.

use std::collections::HashMap;
use std::sync::Arc;

use super::plan::{Executor, Planned, StepName, waits_for_another};
use super::{Gone, Outcome, Removed};
use crate::context::Context;
use crate::disk::{Ledger, Share};
use crate::os::parallel;
use crate::presence::Occasion;
use crate::report::{ReportOptions, Reporter};

/// What a step is previewed with.
pub struct Preview<'a> {
    /// For a worktree that no listing has looked at.
    pub reporter: &'a Arc<Reporter>,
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

pub(super) struct Previewer {
    reporter: Arc<Reporter>,
    ledger: Ledger,
    prepared: HashMap<StepName, Outcome<Estimate>>,
    /// How many worktrees had gone when those were prepared.
    gone_then: usize,
}

impl Previewer {
    pub fn new(context: &Context) -> Previewer {
        let options = ReportOptions { fresh: true, occasion: Occasion::Removing, ..ReportOptions::default() };
        Previewer {
            reporter: Reporter::new(context, options),
            ledger: Ledger::default(),
            prepared: HashMap::new(),
            gone_then: 0,
        }
    }
}

impl Executor for Previewer {
    fn prepare(&mut self, steps: &[&Planned], gone: &Gone) {
        let preview = Preview { reporter: &self.reporter, gone };
        let prepared = parallel::map(steps, |planned| (planned.name.clone(), planned.step.preview(&preview)));
        (self.prepared, self.gone_then) = (prepared.into_iter().collect(), gone.len());
    }

    fn take(&mut self, planned: &Planned, gone: &Gone) -> Outcome {
        let is_outdated = |estimate: &Outcome<Estimate>| {
            gone.len() > self.gone_then
                && (waits_for_another(estimate)
                    || estimate.as_ref().is_ok_and(|estimate| estimate.depends_on_others))
        };
        let prepared = self.prepared.remove(&planned.name).filter(|estimate| !is_outdated(estimate));
        let estimate =
            prepared.unwrap_or_else(|| planned.step.preview(&Preview { reporter: &self.reporter, gone }))?;
        Ok(Removed {
            frees_bytes: (self.ledger.add(&estimate.deleted) - estimate.overhead).max(0),
            ..estimate.removed
        })
    }
}
