//! What a hook tells a session's model. Titles are left out: they are another session's prompts, and a
//! model might take them for orders.

use std::path::{Path, PathBuf};

use serde::Deserialize;

use crate::conflicts;
use crate::context::Context;
use crate::error::Result;
use crate::git::Git;
use crate::model::text::printable;
use crate::model::{AgentState, Borrow, SessionId};
use crate::os::{files, liveness, parallel};
use crate::presence;
use crate::providers::Activity;
use crate::sessions::{Catalog, Session};
use crate::worktree::{self, LocatedWorktree};

const MOST_NAMED: usize = 5;

/// How a session came to start.
#[derive(Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum SessionOrigin {
    Resume,
    Clear,
    #[default]
    #[serde(other)]
    Fresh,
}

/// `None` if no other worktree changes these files, or if the session has been told of each already.
pub fn before_an_edit(
    context: &Context,
    files: &[PathBuf],
    own: Option<&SessionId>,
) -> Result<Option<String>> {
    let mut sentences = Vec::new();
    for file in files {
        let neighbours = conflicts::edits_to(context, own.map(SessionId::as_str), file)?;
        sentences.extend(neighbours.iter().take(MOST_NAMED).map(printable));
        let more = neighbours.len().saturating_sub(MOST_NAMED);
        sentences.extend((more > 0).then(|| format!("So do {more} more.")));
    }
    let advice = "That work has not landed, so edits to the same lines will conflict with it.";
    Ok((!sentences.is_empty()).then(|| format!("komrad: {} {advice}", sentences.join(" "))))
}

/// `None` if it has its worktree to itself, and that runs its own code.
pub fn at_start(
    context: &Context,
    cwd: &Path,
    own: Option<&SessionId>,
    start: SessionOrigin,
) -> Result<Option<String>> {
    let resumed_into =
        own.filter(|_| start == SessionOrigin::Resume).and_then(|own| returns_to(context, own, cwd));
    let Some(located) = around(resumed_into.as_deref().unwrap_or(cwd)) else { return Ok(None) };
    let (neighbours, borrows) = parallel::both(
        || about_neighbours(context, &located, own, start),
        || about_borrows(context, &located),
    );
    Ok(neighbours.into_iter().chain(borrows).reduce(|one, other| format!("{one}\n{other}")))
}

fn about_borrows(context: &Context, located: &LocatedWorktree) -> Option<String> {
    // Where git is slow, the usual folders are still looked at.
    let deadline = context.deadline.at_most(context.deadline.remaining() / 2);
    let ignored = Git::in_checkout(&located.dir, &deadline).ignored_entries().unwrap_or_default();
    let sentences = Borrow::sentences(&presence::borrows(context, located, ignored.iter()));
    let named =
        sentences.iter().take(MOST_NAMED).map(printable).reduce(|one, other| format!("{one}. {other}"))?;
    Some(format!(
        "komrad: tests in this worktree can execute another worktree's code, and so pass whatever you change here. \
         {named}. Tell the user, and trust no test until `komrad check --isolated` passes."
    ))
}

fn about_neighbours(
    context: &Context,
    located: &LocatedWorktree,
    own: Option<&SessionId>,
    start: SessionOrigin,
) -> Option<String> {
    let catalog = Catalog::running(context);
    let own_pid =
        catalog.sessions.iter().find(|session| Some(&session.id) == own).and_then(|own| own.activity()?.pid);
    let above_hook: Vec<i32> = liveness::lineage(std::process::id().cast_signed()).collect();
    // Its process may still be on record with the session that it has just left.
    let is_left = |activity: &Activity| match (activity.pid, own_pid) {
        _ if start == SessionOrigin::Fresh => false,
        (Some(pid), Some(own_pid)) => pid == own_pid,
        (Some(pid), None) => activity.is_exact && above_hook.contains(&pid),
        (None, _) => start == SessionOrigin::Clear && activity.may_be_cleared,
    };
    let is_itself = |session: &Session| Some(&session.id) == own || session.activity().is_some_and(is_left);
    let others: Vec<&Session> = catalog.live_in(located).filter(|session| !is_itself(session)).collect();
    let who = match others.len() {
        0 => return None,
        1 => "another session is".to_owned(),
        count => format!("{count} other sessions are"),
    };
    let named: Vec<String> = others.into_iter().take(MOST_NAMED).map(describe).collect();
    Some(format!(
        "komrad: {who} live in this worktree ({}): {}. You share its files, index and branch, so your edits can \
         overwrite each other's. Tell the user before you change anything, and leave alone the changes that you did \
         not make. `komrad start BRANCH` makes a separate worktree.",
        printable(located.dir.display()),
        named.join(", ")
    ))
}

fn describe(session: &Session) -> String {
    let doing = match session.activity().map(|activity| activity.state) {
        Some(AgentState::Thinking) => " (working)",
        Some(AgentState::Waiting) => " (waiting for the user)",
        Some(AgentState::Idle) => " (idle)",
        _ => "",
    };
    format!("{} {}{doing}", session.provider.name, session.id)
}

fn around(dir: &Path) -> Option<LocatedWorktree> {
    LocatedWorktree::read(worktree::worktree_around(&files::canonical(dir).ok()?)?).ok()
}

/// Claude Code fires the hook of a resume before it goes back into the session's worktree.
fn returns_to(context: &Context, id: &SessionId, cwd: &Path) -> Option<PathBuf> {
    let session = Catalog::find(context, id).ok().filter(|session| session.provider.name == "claude")?;
    let own = around(session.dirs().ok()?.first().map(|dir| dir.path()).filter(|dir| dir.exists())?)?;
    (own.is_linked() && own.common_dir() == around(cwd)?.common_dir()).then_some(own.dir)
}
