//! Claude Code's own worktrees. It leaves the removal of one to a hook only if a hook has made it.

use std::path::{Path, PathBuf};

use crate::context::Context;
use crate::error::{Code, Result};
use crate::git::Git;
use crate::model::{AcceptedRisks, DiskPath, Oid, RefName, RiskKind, SessionId};
use crate::ops::Operation;
use crate::ops::cleanup::RemoveUnownedWorktrees;
use crate::os::{Deadline, liveness};
use crate::presence::{MachineSnapshot, Occasion};
use crate::sessions::{Catalog, claims};
use crate::worktree::{self, OpenedWorktree, Repository, base};

/// Claude Code takes no lock on a worktree that a hook has made, so komrad notes whose it is.
pub fn create_for(
    session: Option<&SessionId>,
    deadline: &Deadline,
    cwd: &Path,
    name: &str,
) -> Result<PathBuf> {
    let dir = create(deadline, cwd, name)?;
    session.map_or(Ok(()), |session| claims::record(&dir, session)).map(|()| dir)
}

/// Makes it where Claude Code would, or finds the one that is there. It needs no config and no store,
/// so that a fault in those does not keep Claude Code from starting.
fn create(deadline: &Deadline, cwd: &Path, name: &str) -> Result<PathBuf> {
    let git = Git::around(cwd, deadline);
    let listed = git.worktrees()?;
    let folder = name.replace('/', "+");
    let branch = RefName::new(format!("worktree-{folder}"));
    if folder.is_empty() || folder.starts_with('.') || !git.is_valid_branch_name(&branch)? {
        return Err(Code::InvalidArgument.with(format!("'{name}' cannot be the name of a worktree")));
    }
    let primary = listed.first().ok_or_else(|| Code::NotFound.with("git lists no worktree"))?;
    let dir = primary.path.join(".claude/worktrees").join(folder);
    if listed.iter().any(|listed| listed.path == dir) && dir.join(".git").exists() {
        return Ok(dir);
    }
    if !git.has_branch(&branch)? {
        let start = base_around(deadline, cwd).or(git.commit_named(&RefName::new("HEAD"))?);
        let unborn = || Code::FailedPrecondition.with("the repository has no commit to start from");
        git.create_ref(&branch.with_prefix("refs/heads/"), start.ok_or_else(unborn)?)?;
    }
    Git::around(cwd, &Deadline::default()).add_worktree(&dir, &branch).map(|()| dir)
}

fn base_around(deadline: &Deadline, cwd: &Path) -> Option<Oid> {
    let context = Context::open(deadline.clone()).ok()?;
    let repository = Repository::around(&context, cwd).ok()?;
    Some(base::resolve(&context, &repository, None, base::BaseOptions::default()).ok()?.ok()?.commit)
}

/// Moves it to the trash, whatever it holds: Claude Code has asked the person where there was work to
/// lose. The session that calls is still live there, and it alone does not stand in the way.
pub fn remove(context: &Context, dir: &Path, caller: Option<&SessionId>) -> Result<()> {
    let located = worktree::locate(context, dir)?;
    let catalog = Catalog::running(context);
    let own = catalog.sessions.iter().find(|session| Some(&session.id) == caller);
    // At an exit its record can be gone already.
    let from_environment = || std::env::var("CLAUDE_PID").ok()?.parse().ok();
    let claude: Option<i32> = own.and_then(|own| own.activity()?.pid).or_else(from_environment);
    let above_hook: Vec<i32> = liveness::lineage(std::process::id().cast_signed()).collect();
    let is_callers =
        |pid: i32| above_hook.contains(&pid) || liveness::lineage(pid).any(|above| Some(above) == claude);

    let presence = MachineSnapshot::take(context, Occasion::Removing).of(&located, Vec::new());
    let is_alone = presence.hidden.is_none()
        && presence.references(OpenedWorktree::open(context, &located)?.as_ref())?.is_empty()
        && presence.processes?.iter().all(|visitor| is_callers(visitor.pid))
        && catalog.live_in(&located).all(|session| Some(&session.id) == caller);
    let accepted =
        AcceptedRisks { force: true, allow: is_alone.then_some(RiskKind::InUse).into_iter().collect() };
    let request =
        RemoveUnownedWorktrees { dirs: vec![DiskPath::new(&located.dir)], accepted, dry_run: false };
    match request.call(context)?.refused.pop() {
        Some(refused) => {
            Err(Code::FailedPrecondition.with(format!("{} stays: {}", refused.dir, refused.reason)))
        }
        None => Ok(()),
    }
}
