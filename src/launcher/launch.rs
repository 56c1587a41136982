//! Takes an agent from its row to a running pane: the caller readies the worktree, and then the command starts.
//! The row comes first, so that whatever happens next, something accounts for the directory.

use super::{Claim, pane_process, prompt};
use crate::context::Context;
use crate::error::{Code, Result};
use crate::model::AgentState;
use crate::os::lock::Lock;
use crate::store::{AgentRow, Pane};
use crate::tmux;
use crate::worktree::environment::leading_into;

/// A failure is recorded on the row that this returns, and does not fail the call.
pub fn launch(
    context: &Context,
    row: &AgentRow,
    _claim: Claim,
    prepare: impl FnOnce(&Context, &AgentRow) -> Result<()>,
) -> Result<AgentRow> {
    let context = &context.uninterruptible();
    let gone = || Code::NotFound.with(format!("the agent {} has been deleted", row.id));
    let update = |change: &mut dyn FnMut(&mut AgentRow)| {
        context.store.update_agents(&[&row.id], change)?.pop().ok_or_else(gone)
    };
    let old_pane = row.pane.as_ref();
    let setting_up = update(&mut |row| {
        row.pane = None;
        row.enter(AgentState::SettingUp, "");
    })?;
    let outcome = prepare(context, &setting_up).and_then(|()| start_command(context, row, old_pane));
    let launched = update(&mut |row| match &outcome {
        Ok(None) => row.enter(AgentState::Idle, ""),
        Ok(Some(_)) if !row.is_live() => row.enter(AgentState::Idle, ""),
        Ok(pane) => {
            row.pane.clone_from(pane);
            row.enter(AgentState::Uncertain, "");
        }
        Err(error) => row.enter(AgentState::FailedToCreate, &error.message),
    })?;
    if let Ok(Some(pane)) = &outcome
        && !launched.is_live()
    {
        tmux::close(&row.id, Some(pane), &context.deadline)?;
        pane_process::forget(context, &row.id);
    }
    Ok(launched)
}

fn start_command(context: &Context, row: &AgentRow, old_pane: Option<&Pane>) -> Result<Option<Pane>> {
    let workflow = context.config.workflow(&row.workflow)?;
    if !row.dir.path().is_dir() {
        return Err(Code::NotFound.with(format!("its directory {} is gone", row.dir)));
    }
    let Some(command) = workflow.command() else { return Ok(None) };
    // Clients that find no server race to start one.
    let _alone = Lock::acquire(&context.home.lock("tmux"), &context.deadline)?;
    tmux::close(&row.id, old_pane, &context.deadline)?;
    let prompt = prompt::kept(context, &row.id)?;
    let command = if prompt.is_some() { prompt::with_prompt(command)? } else { command.to_owned() };
    let dir = row.dir.path();
    let environment = leading_into(dir, tmux::agent_environment(&row.id, dir));
    let start = tmux::PaneCommand { dir, command: &command, prompt: prompt.as_deref(), environment };
    let (pane, pid) = tmux::open(&row.id, &start, &context.home.start_script(&row.id), &context.deadline)?;
    prompt::forget(context, &row.id);
    // Without it the pane is still known, for as long as its socket is.
    let _ = pane_process::record(context, &row.id, pid);
    Ok(Some(pane))
}
