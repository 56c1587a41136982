//! Cleaning and undoing. Each is shown first, and then no more is done than was shown.

use std::collections::BTreeSet;
use std::ops::ControlFlow;

use super::scope::Scope;
use crate::cleanup::{self, Cleaned};
use crate::cli::clearing::{clean_page, doing, plan_in_full, undo_page};
use crate::cli::draw::{BOLD, Page, format, plain, styled};
use crate::context::Context;
use crate::error::Result;
use crate::model::{Action, ItemKind, OsText};
use crate::ops::Operation;
use crate::ops::cleanup::{ListTrash, PlanCleanup, UndoRemoval};
use crate::removal::Remover;

#[derive(Clone, Debug, PartialEq)]
pub enum Change {
    /// The action, the repository and the target of each step. There is at least one.
    Clean(BTreeSet<(Action, OsText, OsText)>),
    /// By the removal's id.
    Undo(String),
}

/// A page to read, and what `y` would do.
pub struct Proposal {
    pub title: &'static str,
    pub page: Page,
    pub change: Option<Change>,
}

impl Proposal {
    pub fn report(title: &'static str, page: Page) -> Proposal {
        Proposal { title, page, change: None }
    }

    fn of_plan(title: &'static str, plan: &Cleaned) -> Proposal {
        Proposal {
            title,
            page: plan_in_full(plan),
            change: (!plan.steps.is_empty()).then(|| Change::Clean(steps(plan))),
        }
    }
}

/// Told of each step before it is taken. It can stop the rest.
pub type Before<'a> = &'a dyn Fn(String) -> ControlFlow<()>;

fn steps(plan: &Cleaned) -> BTreeSet<(Action, OsText, OsText)> {
    plan.steps.iter().map(|step| (step.action, step.repo.clone(), step.target.clone())).collect()
}

fn clean(context: &Context, scope: &Scope, only: &[OsText], acting: bool, before: Before) -> Result<Cleaned> {
    let Scope { repo, base, idle, stale, .. } = scope.clone();
    let request = PlanCleanup { repo, base, idle, stale, ..PlanCleanup::default() };
    let before = |action, target: &OsText| {
        before(format!("{} {}", if acting { doing(action) } else { "looking at" }, format::path(target)))
    };
    cleanup::clean(context, &mut Remover::new(context, !acting)?, &request.wishes(only), &before)
}

pub fn plan_cleanup(context: &Context, scope: &Scope, only: &[OsText]) -> Result<Proposal> {
    let in_time = |_| context.deadline.check().map_or(ControlFlow::Break(()), ControlFlow::Continue);
    let plan = clean(context, scope, only, false, &in_time)?;
    context.deadline.check().map(|()| Proposal::of_plan("The plan", &plan))
}

pub fn plan_undo(context: &Context) -> Result<Proposal> {
    let (items, mut page) = (ListTrash {}.call(context)?.items, Page::new());
    let Some((id, removed_at)) = items.iter().find_map(|item| Some((item.removal.clone()?, item.removed_at)))
    else {
        page.line(&[plain("There is no removal to undo.")]);
        return Ok(Proposal::report("Undo", page));
    };
    page.line(&[styled(BOLD, format!("Bring back what was removed {} ago", format::age(removed_at.age())))]);
    for item in items.iter().filter(|item| item.removal.as_ref() == Some(&id)) {
        let name = match item.kind {
            ItemKind::Branch => format!("the branch {}", item.branch),
            _ => format::path(&item.dir),
        };
        page.sentence(plain("  "), plain(name));
    }
    Ok(Proposal { title: "Undo", page, change: Some(Change::Undo(id)) })
}

pub fn carry_out(context: &Context, scope: &Scope, change: Change, before: Before) -> Result<Proposal> {
    let shown = match change {
        Change::Undo(id) => {
            return Ok(Proposal::report("Undone", undo_page(&UndoRemoval { id: Some(id) }.call(context)?)));
        }
        Change::Clean(shown) => shown,
    };
    let only: Vec<OsText> = shown.iter().map(|(_, _, target)| target.clone()).collect();
    // A target names no action and no repository, so by now it may stand for a step that was not shown.
    let plan = clean(context, scope, &only, false, before)?;
    if plan.interrupted {
        let mut page = Page::new();
        page.line(&[plain("Stopped before the first step.")]);
        return Ok(Proposal::report("Not cleaned", page));
    }
    if !steps(&plan).is_subset(&shown) {
        return Ok(Proposal::of_plan("The plan has changed, and nothing was done", &plan));
    }
    let cleaned = clean(&context.renewed(), scope, &only, true, before)?;
    Ok(Proposal::report("Cleaned", clean_page(&cleaned, true, None)))
}
