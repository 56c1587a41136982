//! The agents that go with a worktree or a branch. The trash keeps their records.

use crate::cleanup::Remover;
use crate::context::Context;
use crate::error::Result;
use crate::presence::{agents, pane_process};
use crate::store::AgentRow;
use crate::tmux;
use crate::trash::Item;

/// Those that are `wanted`, run no command, and have no directory any more.
pub(super) fn without_a_directory(
    context: &Context,
    wanted: impl Fn(&AgentRow) -> bool,
) -> Result<Vec<AgentRow>> {
    let mut rows = context.store.agents()?;
    rows.retain(|row| wanted(row) && !row.dir.path().exists() && !agents::is_at_work(context, row));
    Ok(rows)
}

/// For agents that run no command.
pub(super) fn put_in(remover: &Remover, item: &mut Item, rows: &[AgentRow]) -> Result<()> {
    let context = &remover.context();
    remover.hold_trash()?.0.keep_agents(item, rows)?;
    for row in rows {
        // A pane outlives its command, to show how that ended. One that cannot be closed harms nothing.
        row.pane.iter().for_each(|pane| drop(tmux::close(&row.id, Some(pane), &context.deadline)));
        pane_process::forget(context, &row.id);
        drop([context.home.setup_log(&row.id), context.home.first_prompt(&row.id)].map(std::fs::remove_file));
    }
    Ok(())
}
