//! A list of steps, and the one loop that goes through it, to preview it or to apply it.

use std::collections::{BTreeSet, HashMap};
use std::ops::ControlFlow;
use std::sync::Arc;

use super::executor::{Applier, Executor, Planned, Previewer, StepName, waits_for_another};
use super::{Gone, Outcome, PlanStep, Remover};
use crate::context::Context;
use crate::error::Result;
use crate::model::{Action, DiskPath, Over, RawText, Step, Worktree};

/// Is told of each step before it is taken, and can stop the rest.
pub type Before<'a> = &'a dyn Fn(Action, &RawText) -> ControlFlow<()>;

/// It has a step for each thing that could go. Most are ruled out by what a listing saw, and say why.
#[derive(Default)]
pub struct Plan {
    pub(super) steps: Vec<Planned>,
    /// The rows of the listing that it was made from.
    pub worktrees: Vec<Worktree>,
    /// The targets that the caller limited it to.
    pub(super) only: Vec<RawText>,
    pub(super) also: Vec<Over>,
    /// Why a fetch could not bring the pull requests up to date.
    pub(super) forge_errors: BTreeSet<String>,
}

/// A plan is known by the names of its steps.
impl std::fmt::Debug for Plan {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.debug_list().entries(self.steps.iter().map(|planned| &planned.name)).finish()
    }
}

impl PartialEq for Plan {
    fn eq(&self, other: &Plan) -> bool {
        self.steps.iter().map(|planned| &planned.name).eq(other.steps.iter().map(|planned| &planned.name))
    }
}

/// What came of a plan, in the order in which its steps were first tried.
#[derive(Default)]
pub struct Outcomes {
    /// What `undo` knows it by. `None` for a preview.
    pub id: Option<String>,
    pub steps: Vec<StepOutcome>,
    /// Whether it was stopped before its end.
    pub interrupted: bool,
}

pub struct StepOutcome {
    pub name: StepName,
    pub outcome: Outcome,
    /// Whether the listing had nothing against it.
    pub was_expected: bool,
}

impl Plan {
    pub fn add(&mut self, action: Action, repo: &DiskPath, target: RawText, step: impl PlanStep + 'static) {
        let name = StepName { action, repo: repo.clone(), target };
        self.steps.push(Planned { name, step: Arc::new(step), budget: None });
    }

    /// Changes nothing, and keeps to the time limit of a read.
    pub fn preview(&self, context: &Context, before: Before) -> Result<Outcomes> {
        let in_time = |action, target: &RawText| match context.deadline.check() {
            Ok(()) => before(action, target),
            Err(_) => ControlFlow::Break(()),
        };
        let outcomes = self.run(&mut Previewer::new(context), &in_time);
        context.deadline.check().map(|()| outcomes)
    }

    pub fn apply(&self, context: &Context, before: Before) -> Result<Outcomes> {
        let mut applier = Applier::new(Remover::new(context)?);
        let outcomes = self.run(&mut applier, before);
        Ok(Outcomes { id: applier.remover.id, ..outcomes })
    }

    pub fn preview_or_apply(&self, context: &Context, dry_run: bool, before: Before) -> Result<Outcomes> {
        if dry_run { self.preview(context, before) } else { self.apply(context, before) }
    }

    /// Drops the steps that this preview of it would not take, so that no more is done than was shown.
    pub fn narrow_to(&mut self, preview: &[Step]) {
        let shown = BTreeSet::from_iter(preview.iter().map(|step| (step.action, &step.repo, &step.target)));
        self.steps.retain(|Planned { name, .. }| shown.contains(&(name.action, &name.repo, &name.target)));
        self.only.clear();
    }

    fn run(&self, executor: &mut dyn Executor, before: Before) -> Outcomes {
        let mut run = PlanRun {
            executor,
            before,
            outcomes: Outcomes::default(),
            places: HashMap::new(),
            gone: Gone::new(),
            freed: 0,
        };
        for group in
            self.steps.chunk_by(|one, next| (one.name.action, one.budget) == (next.name.action, next.budget))
        {
            let is_due = |planned: &&Planned| {
                planned.budget.is_none() && matches!(planned.step.screen(&run.gone), Some(Ok(())))
            };
            let due: Vec<&Planned> = group.iter().filter(is_due).collect();
            run.executor.prepare(&due, &run.gone);
            // Each with how many worktrees had gone when it was last tried.
            let mut waiting: Vec<(&Planned, Option<usize>)> =
                group.iter().map(|planned| (planned, None)).collect();
            while waiting.iter().any(|(_, gone_then)| *gone_then != Some(run.gone.len())) {
                waiting.retain_mut(|(planned, gone_then)| {
                    gone_then.replace(run.gone.len()) == Some(run.gone.len()) || run.attempt(planned)
                });
            }
        }
        run.settle();
        run.outcomes
    }
}

struct PlanRun<'a> {
    executor: &'a mut dyn Executor,
    before: Before<'a>,
    outcomes: Outcomes,
    /// Of each step among the outcomes. A later attempt replaces an earlier refusal.
    places: HashMap<StepName, usize>,
    gone: Gone,
    freed: i64,
}

impl PlanRun<'_> {
    fn settle(&mut self) {
        for (name, outcome) in self.executor.settle() {
            self.freed += outcome.as_ref().map_or(0, |removed| removed.frees_bytes);
            self.outcomes.steps[self.places[&name]].outcome = outcome;
        }
    }

    /// Whether it waits for another worktree to go.
    fn attempt(&mut self, planned @ Planned { name, step, budget }: &Planned) -> bool {
        if budget.is_some() {
            self.settle();
        }
        let is_done = self.places.get(name).is_some_and(|place| self.outcomes.steps[*place].outcome.is_ok());
        let is_needed = !is_done && budget.is_none_or(|budget| self.freed < budget);
        let Some(screened) = step.screen(&self.gone).filter(|_| is_needed) else { return false };
        let was_expected = screened.is_ok();
        if was_expected {
            self.outcomes.interrupted =
                self.outcomes.interrupted || (self.before)(name.action, &name.target).is_break();
            if self.outcomes.interrupted {
                return false;
            }
        }
        let outcome = screened.and_then(|()| self.executor.take(planned, &self.gone));
        if let Ok(removed) = &outcome {
            self.freed += removed.frees_bytes;
            self.gone.extend(removed.is_gone.then(|| removed.dir.clone()));
        }
        let waits = waits_for_another(&outcome);
        let result = StepOutcome { name: name.clone(), outcome, was_expected };
        match self.places.get(name) {
            Some(place) => self.outcomes.steps[*place] = result,
            None => {
                self.places.insert(name.clone(), self.outcomes.steps.len());
                self.outcomes.steps.push(result);
            }
        }
        waits
    }
}
