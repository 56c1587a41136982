//! Cleaning, dropping and undoing. Each is shown first, and then no more is done than was shown.

use std::ops::ControlFlow;
use std::sync::Arc;

use super::scope::WatchScope;
use crate::cleanup::{Cleaned, Plan};
use crate::cli::clearing::{clean_page, doing, drop_in_full, plan_in_full, undo_page};
use crate::cli::draw::{BOLD, Page, format, plain, styled};
use crate::context::Context;
use crate::error::Result;
use crate::model::{ItemKind, RawText};
use crate::ops::Operation;
use crate::ops::cleanup::{ListTrash, PlanCleanup, UndoRemoval};

#[derive(Clone, Debug, PartialEq)]
pub enum Change {
    /// With only the steps that were shown. There is at least one.
    Clean(Arc<Plan>),
    Drop(Arc<Plan>),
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
}

/// Told of each step before it is taken. It can stop the rest.
pub type OnProgress<'a> = &'a dyn Fn(String) -> ControlFlow<()>;

pub fn plan_cleanup(context: &Context, scope: &WatchScope, only: &[RawText]) -> Result<Proposal> {
    let WatchScope { repo, base, idle, stale, .. } = scope.clone();
    let mut plan = PlanCleanup { repo, base, idle, stale, ..PlanCleanup::default() }.plan(context, only)?;
    let shown = narrow(context, &mut plan)?;
    let change = (!shown.steps.is_empty()).then(|| Change::Clean(plan.into()));
    Ok(Proposal { title: "The plan", page: plan_in_full(&shown), change })
}

pub fn plan_drop(context: &Context, dirs: &[RawText], kill: bool) -> Result<Proposal> {
    let mut plan = crate::ops::plan_drop(context, dirs, kill)?;
    let (shown, mut page) = (narrow(context, &mut plan)?, Page::new());
    if shown.refused.iter().any(|row| row.reason.contains("--kill")) {
        page.line(&[styled(BOLD, "For --kill, press Esc and then D.")]);
    }
    page.append(drop_in_full(&shown, false));
    Ok(Proposal { title: "Drop", page, change: (!shown.steps.is_empty()).then(|| Change::Drop(plan.into())) })
}

/// Previews the plan, and leaves in it only the steps that would be taken.
fn narrow(context: &Context, plan: &mut Plan) -> Result<Cleaned> {
    let shown = Cleaned::new(plan, plan.preview(context, &|_, _| ControlFlow::Continue(()))?);
    plan.narrow_to(&shown.steps);
    Ok(shown)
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

pub fn carry_out(context: &Context, change: Change, before: OnProgress) -> Result<Proposal> {
    let before = |action, target: &RawText| before(format!("{} {}", doing(action), format::path(target)));
    let apply = |plan: &Plan| plan.apply(context, &before).map(|outcomes| Cleaned::new(plan, outcomes));
    Ok(match change {
        Change::Undo(id) => {
            Proposal::report("Undone", undo_page(&UndoRemoval { id: Some(id) }.call(context)?))
        }
        Change::Clean(plan) => Proposal::report("Cleaned", clean_page(&apply(&plan)?, true, None)),
        Change::Drop(plan) => Proposal::report("Dropped", drop_in_full(&apply(&plan)?, true)),
    })
}
