//! The two ways to take a step: work out what it would do, or do it.

use std::collections::HashMap;
use std::sync::Arc;
use std::thread::{self, JoinHandle};

use super::steps::{Estimate, Gone, PlanStep, Preview};
use super::{NotRemoved, Outcome, Removed, Remover};
use crate::context::Context;
use crate::disk::Ledger;
use crate::model::{Action, DiskPath, RawText, ReasonKind, RiskKind};
use crate::os::parallel;
use crate::report::{ReportOptions, Reporter};

pub(super) struct Planned {
    pub name: StepName,
    pub step: Arc<dyn PlanStep>,
    /// It is taken only while the steps before it have freed less than this.
    pub budget: Option<i64>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct StepName {
    pub action: Action,
    /// The primary checkout or bare repository. Empty where the caller named the target.
    pub repo: DiskPath,
    pub target: RawText,
}

/// Previews steps, or applies them.
pub(super) trait Executor {
    /// Is shown the steps of one kind that are about to be taken.
    fn prepare(&mut self, _steps: &[&Planned], _gone: &Gone) {}

    fn take(&mut self, planned: &Planned, gone: &Gone) -> Outcome;

    /// Waits for the steps that were still tidying up when `take` returned, and gives their whole outcomes.
    fn settle(&mut self) -> Vec<(StepName, Outcome)> {
        Vec::new()
    }
}

/// Applies one step at a time. Deleting files mostly waits for the disk, so the next step is judged meanwhile.
pub(super) struct Applier {
    pub remover: Remover,
    tidying: Option<(StepName, JoinHandle<Outcome>)>,
    tidied: Vec<(StepName, Outcome)>,
}

impl Applier {
    pub fn new(remover: Remover) -> Applier {
        Applier { remover, tidying: None, tidied: Vec::new() }
    }

    fn wait_for_the_last(&mut self) {
        self.tidied.extend(self.tidying.take().map(|(name, thread)| (name, outcome_of(thread))));
    }
}

fn outcome_of(thread: JoinHandle<Outcome>) -> Outcome {
    thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

impl Executor for Applier {
    fn take(&mut self, planned: &Planned, _: &Gone) -> Outcome {
        if planned.name.action != Action::RemoveWorktree {
            return planned.step.apply(&self.remover);
        }
        let (step, (remover, gone)) = (planned.step.clone(), self.remover.for_a_step());
        let thread = thread::spawn(move || step.apply(&remover));
        let Ok(dir) = gone.recv() else { return outcome_of(thread) };
        self.wait_for_the_last();
        self.tidying = Some((planned.name.clone(), thread));
        Ok(Removed { dir, is_gone: true, ..Removed::default() })
    }

    fn settle(&mut self) -> Vec<(StepName, Outcome)> {
        self.wait_for_the_last();
        std::mem::take(&mut self.tidied)
    }
}

/// Previews the steps of one kind side by side.
pub(super) struct Previewer {
    reporter: Arc<Reporter>,
    leaving: Arc<Reporter>,
    ledger: Ledger,
    prepared: HashMap<StepName, Outcome<Estimate>>,
    /// How many worktrees had gone when those were prepared.
    gone_then: usize,
}

impl Previewer {
    pub fn new(context: &Context) -> Previewer {
        Previewer {
            reporter: Reporter::new(context, ReportOptions::for_a_removal(None)),
            leaving: Reporter::new(context, ReportOptions::for_leaving()),
            ledger: Ledger::default(),
            prepared: HashMap::new(),
            gone_then: 0,
        }
    }
}

impl Executor for Previewer {
    fn prepare(&mut self, steps: &[&Planned], gone: &Gone) {
        let preview = Preview { reporter: &self.reporter, leaving: &self.leaving, gone };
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
        let estimate = prepared.unwrap_or_else(|| {
            planned.step.preview(&Preview { reporter: &self.reporter, leaving: &self.leaving, gone })
        })?;
        Ok(Removed {
            frees_bytes: (self.ledger.add(&estimate.deleted) - estimate.overhead).max(0),
            ..estimate.removed
        })
    }
}

/// Whether removing another worktree could lift the refusal: one inside it, or one that links into it.
pub(super) fn waits_for_another<T>(outcome: &Outcome<T>) -> bool {
    let Err(NotRemoved::Refused(reasons)) = outcome else { return false };
    reasons
        .iter()
        .any(|reason| matches!(reason.kind, ReasonKind::Risk(RiskKind::NestedWorktree | RiskKind::InUse)))
}
