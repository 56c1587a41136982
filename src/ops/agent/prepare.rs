//! Makes and readies an agent's worktree, over whatever an earlier attempt left.

use crate::cleanup::Remover;
use crate::context::Context;
use crate::create::{self, Notes, ReadyOptions};
use crate::error::{Code, Result};
use crate::launcher::delete;
use crate::model::{AcceptedRisks, Oid};
use crate::os::files;
use crate::store::AgentRow;
use crate::worktree::{Repository, base, discover};

/// How a launch gets its worktree.
#[derive(Default)]
pub struct Preparation {
    /// Where a new branch starts. Without it, that is the agent's base as it is now.
    pub start: Option<Oid>,
    pub bare: bool,
    /// Whether to run the set-up of a worktree in komrad's folder, even if an earlier run succeeded.
    pub again: bool,
}

impl Preparation {
    /// A worktree that the agent took over is left as it is, unless komrad made it and never got it ready.
    pub fn run(&self, context: &Context, row: &AgentRow, notes: &Notes) -> Result<()> {
        let dir = row.dir.path();
        let is_own = !row.occupant && dir.parent() == Some(&files::resolve(&context.home.worktrees()));
        if row.uncut || (is_own && !files::exists(dir)?) {
            self.check_out(context, row)?;
            context
                .store
                .update_agents(&[&row.id], |row| (row.uncut, row.identity) = (false, files::identity(dir)))?;
        }
        if row.occupant || !dir.is_dir() {
            return Ok(());
        }
        let options = ReadyOptions {
            workflow: &row.workflow,
            with_dependencies: !self.bare,
            agent: Some(&row.id),
            only_if_unready: !(is_own && self.again),
        };
        create::ready(context, dir, options, notes)
    }

    fn check_out(&self, context: &Context, row: &AgentRow) -> Result<()> {
        let (dir, common_dir) = (row.dir.path(), row.git_dir.path());
        let gone = || Code::NotFound.with(format!("its repository {} is gone", row.git_dir));
        let repository = Repository::at(context, common_dir, None)?.ok_or_else(gone)?;
        let _alone = create::lock_repository(context, common_dir)?;
        let is_registered = discover::registration_of(common_dir, dir).is_some();
        // A checkout that got to its end is kept, whatever failed after it.
        if !create::unlock_if_cut_short(common_dir, dir)? && is_registered && files::exists(dir)? {
            return Ok(());
        }
        // Half of one cannot be told from somebody's edits, so it goes to the trash.
        if is_registered || !files::children(dir)?.is_empty() {
            let accepted = AcceptedRisks { force: true, ..AcceptedRisks::default() };
            delete::remove_worktree(row, &accepted, |step| step.apply(&Remover::for_housekeeping(context)))
                .map_err(|why| Code::FailedPrecondition.with(why.reason()))?;
        }
        let start = match row.adopted || repository.git.has_branch(&row.branch)? {
            true => None,
            false => Some(self.start.map_or_else(|| commit_of_base(context, &repository, row), Ok)?),
        };
        create::check_out(context, &repository, dir, &row.branch, start)
    }
}

fn commit_of_base(context: &Context, repository: &Repository, row: &AgentRow) -> Result<Oid> {
    let base_options = base::BaseOptions { agents: Some(&row.base), ..base::BaseOptions::default() };
    let base = base::resolve(context, repository, None, base_options)?;
    Ok(base.map_err(|reason| Code::FailedPrecondition.with(reason))?.commit)
}
