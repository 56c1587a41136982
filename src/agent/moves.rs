//! Keeps an agent with its worktree when somebody moves that. It would otherwise look unowned.

use std::path::Path;

use crate::context::Context;
use crate::error::Result;
use crate::model::OsText;
use crate::os::files;
use crate::store::{AgentRow, warn_not_recording};
use crate::worktree::discover;

/// All the agents. Git knows where `git worktree move` put a directory; after a plain `mv`, it is
/// recognised only when it is the one `asked_about`.
pub fn followed(context: &Context, asked_about: Option<&Path>) -> Result<Vec<AgentRow>> {
    let mut rows = context.store.agents()?;
    for row in rows.iter_mut().filter(|row| row.identity.is_some() && !row.dir.path().exists()) {
        let listed = discover::registered_dirs(row.git_dir.path());
        let mut places = asked_about.map(Path::to_owned).into_iter().chain(listed);
        if let Some(dir) = places.find(|dir| files::identity(dir) == row.identity) {
            row.dir = OsText::new(files::resolve(&dir));
            if let Err(error) = context.store.update_agents(&[&row.id], |stored| stored.dir = row.dir.clone())
            {
                warn_not_recording(&error.message);
            }
        }
    }
    Ok(rows)
}
