//! Claude Code's own worktrees. It leaves the removal of one to a hook only if a hook has made it.

use std::path::{Path, PathBuf};

use crate::config::DEFAULT_WORKFLOW;
use crate::context::Context;
use crate::create::{self, Notes, ReadyOptions};
use crate::error::{Code, Result};
use crate::git::WorktreeRecord;
use crate::model::{AcceptedRisks, DiskPath, RefName, RiskKind, SessionId};
use crate::ops::Operation;
use crate::ops::cleanup::RemoveUnownedWorktrees;
use crate::ops::create::CreateWorktree;
use crate::os::liveness;
use crate::presence::{MachineSnapshot, Occasion};
use crate::sessions::{Catalog, claims};
use crate::worktree::{self, OpenedWorktree, Repository};

/// Claude Code takes no lock on a worktree that a hook has made, so komrad notes whose it is.
pub fn create_for(context: &Context, session: Option<&SessionId>, cwd: &Path, name: &str) -> Result<PathBuf> {
    let dir = create(context, cwd, name)?;
    session.map_or(Ok(()), |session| claims::record(&dir, session)).map(|()| dir)
}

/// Makes it where Claude Code would, or finds the one that is there. Claude Code cannot start without it, so a
/// failure after the checkout is only noted.
fn create(context: &Context, cwd: &Path, name: &str) -> Result<PathBuf> {
    let repository = Repository::around(context, cwd)?;
    let folder = name.replace('/', "+");
    let branch = RefName::new(format!("worktree-{folder}"));
    if folder.is_empty() || folder.starts_with('.') || !repository.git.is_valid_branch_name(&branch)? {
        return Err(Code::InvalidArgument.with(format!("'{name}' cannot be the name of a worktree")));
    }
    let (place, notes) = (repository.dir()?.join(".claude/worktrees").join(folder), Notes::new(context));
    // The session may have switched its branch since.
    let is_there =
        |listed: &WorktreeRecord| listed.path == place && listed.head.branch.as_ref() != Some(&branch);
    let dir = if repository.worktrees()?.iter().any(is_there) && place.join(".git").exists() {
        place
    } else {
        let request =
            CreateWorktree { repo: DiskPath::new(cwd), branch: Some(branch), ..CreateWorktree::default() };
        request.find_or_add(context, Some(&place), &notes)?.0
    };
    let options = ReadyOptions {
        workflow: DEFAULT_WORKFLOW,
        with_dependencies: true,
        agent: None,
        only_if_unready: true,
    };
    if let Err(error) = create::ready(context, &dir, options, &notes) {
        notes.add(format!("it is not ready, and `komrad setup` there tries again: {}", error.message));
    }
    Ok(dir)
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
    let accepted = AcceptedRisks {
        force: true,
        allow: is_alone.then_some(RiskKind::InUse).into_iter().collect(),
        own_shell: false,
    };
    let request =
        RemoveUnownedWorktrees { dirs: vec![DiskPath::new(&located.dir)], accepted, dry_run: false };
    match request.call(context)?.refused.pop() {
        Some(refused) => {
            Err(Code::FailedPrecondition.with(format!("{} stays: {}", refused.dir, refused.reason)))
        }
        None => Ok(()),
    }
}
