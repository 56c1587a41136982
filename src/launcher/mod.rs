//! Agents: a row in the store, usually a worktree, and perhaps a tmux pane.

mod claim;
pub mod delete;
pub mod launch;
mod marks;
mod observe;
pub mod prompt;
mod recorded;
mod screen;
pub mod stop;

pub use claim::{Claim, claim};
pub use observe::{in_dir, observe};

use crate::context::Context;
use crate::error::{Code, Result};
use crate::model::Agent;
use crate::presence::pane_process;
use crate::store::AgentRow;
use crate::tmux;

pub fn view(row: AgentRow) -> Agent {
    let (summary, attach) =
        (row.summary(), row.pane.as_ref().map(|pane| tmux::attach_command(&row.id, pane)));
    let AgentRow { dir, branch, base, workflow, occupant, error, .. } = row;
    Agent { summary, dir, branch, base, workflow, occupant, error, attach }
}

/// The rows with these ids, in their order and each once. One unknown id fails them all.
pub fn find(context: &Context, ids: &[String]) -> Result<Vec<AgentRow>> {
    if ids.is_empty() {
        return Err(Code::InvalidArgument.with("no agent's id was given"));
    }
    let is_named = |row: &AgentRow, id: &String| row.id.eq_ignore_ascii_case(id.trim());
    let rows = observe(context, |row| ids.iter().any(|id| is_named(row, id)))?;
    let mut found: Vec<AgentRow> = Vec::new();
    for id in ids {
        let unknown = || {
            Code::NotFound.with(format!("no agent has the id '{id}'; `komrad rpc list-agents` shows them"))
        };
        let row = rows.iter().find(|row| is_named(row, id)).ok_or_else(unknown)?;
        if !found.contains(row) {
            found.push(row.clone());
        }
    }
    Ok(found)
}

/// Starting its command again would make a second one, if the first only has lost its tmux socket.
pub fn refuse_if_out_of_reach(context: &Context, row: &AgentRow) -> Result<()> {
    let Some(pane) = &row.pane else { return Ok(()) };
    let screens = tmux::capture(&pane.socket, &[(&row.id, &pane.id)], &context.deadline)?;
    match pane_process::out_of_reach(&pane_process::of(context, row), row)
        .filter(|_| matches!(screens[..], [tmux::Screen::Gone]))
    {
        Some(cause) => {
            Err(Code::FailedPrecondition.with(format!("the agent {} is out of reach: {cause}", row.id)))
        }
        None => Ok(()),
    }
}

pub fn find_one(context: &Context, id: &str) -> Result<AgentRow> {
    Ok(find(context, &[id.to_owned()])?.remove(0))
}
