//! Drops the registration of a worktree whose directory was deleted by hand.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};

use super::{PlanStep, agents};
use crate::cleanup::{Estimate, Finished, NotRemoved, Outcome, Preview, Removed, Remover};
use crate::error::Result;
use crate::git::Git;
use crate::model::text::shell_word;
use crate::model::{DiskPath, ReasonKind, Receipt, RefName, RiskKind, Timestamp};
use crate::os::{Deadline, files, platform};
use crate::risks;
use crate::store::AgentRow;
use crate::trash::Put;
use crate::worktree::{LocatedWorktree, Registration, folder_of};

/// How far below its old neighbours and the repository's, and among how many folders, a moved worktree is looked for.
const SEARCH: (usize, usize) = (4, 10_000);

/// Where the worktree is, if `mv` took it from `dir`. Git keeps no record of that, so this looks nearby.
fn moved_to(registration: &Registration, dir: &Path) -> Option<PathBuf> {
    let repository = folder_of(&registration.common_dir);
    let starts = [dir.parent(), repository.parent()].into_iter().flatten();
    let mut waiting: VecDeque<(PathBuf, usize)> = starts.map(|start| (start.to_owned(), 0)).collect();
    for _ in 0..SEARCH.1 {
        let (folder, depth) = waiting.pop_front()?;
        if depth > 0 && folder != repository && folder.join(".git").exists() {
            let is_it = |found: LocatedWorktree| {
                found.registration().is_some_and(|own| own.git_dir == registration.git_dir)
            };
            if LocatedWorktree::read(&folder).is_ok_and(is_it) {
                return Some(folder);
            }
        } else if depth < SEARCH.0 {
            let entries = std::fs::read_dir(&folder).into_iter().flatten().flatten();
            let folders = entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()));
            let passed_over = [".git", "node_modules", "Library", ".cache", "trash"];
            let wanted = folders.filter(|entry| !passed_over.iter().any(|name| entry.file_name() == *name));
            waiting.extend(wanted.map(|entry| (entry.path(), depth + 1)));
        }
    }
    None
}

/// Its index and HEAD go to the trash.
pub struct DropRegistration {
    pub registration: Registration,
    pub dir: PathBuf,
    /// Made restorable too.
    pub branch: Option<RefName>,
    /// With this, it must be idle.
    pub finished: Option<Finished>,
    /// Whether the records of its agents go to the trash with it.
    pub takes_agents: bool,
}

impl PlanStep for DropRegistration {
    fn preview(&self, preview: &Preview) -> Outcome<Estimate> {
        Ok(Estimate { removed: self.clear(&preview.reporter.context.deadline)?, ..Estimate::default() })
    }

    fn apply(&self, remover: &Remover) -> Outcome {
        remover.hold_trash()?;
        let removed = self.clear(&remover.context().deadline)?;
        let (trash, id) = remover.hold_trash()?;
        let put = trash.put_registration(&self.registration, &self.dir, self.branch.as_ref(), id)?;
        let Put::Done { mut item, leftover } = put else { return Err(NotRemoved::changing()) };
        let is_its_own = |agent: &AgentRow| self.takes_agents && agent.dir.path() == self.dir;
        let rows = agents::without_a_directory(&remover.context(), is_its_own);
        let leftover = leftover.or(rows.and_then(|rows| agents::put_in(remover, &mut item, &rows)).err());
        let receipt = Receipt {
            id: item.manifest.id,
            dir: DiskPath::new(&self.dir),
            freed_bytes: None,
            size_bytes: item.manifest.size_bytes,
            deleted_for_good: Vec::new(),
            leftover: leftover.map(|error| error.message),
        };
        Ok(Removed { receipt: Some(receipt), ..removed })
    }
}

impl DropRegistration {
    fn clear(&self, deadline: &Deadline) -> Outcome {
        judge(&self.registration, &self.dir, deadline)?;
        if let Some(finished) = &self.finished {
            finished.admit(Vec::new(), "used", used_at(&self.registration))?;
        }
        Ok(Removed { dir: self.dir.clone(), is_gone: true, ..Removed::default() })
    }
}

fn judge(registration: &Registration, dir: &Path, deadline: &Deadline) -> Outcome<()> {
    let reason = if files::exists(dir)? {
        return Err(NotRemoved::changing());
    } else if risks::standing_lock(registration)?.is_some() {
        ReasonKind::Risk(RiskKind::Locked)
            .with(format!("it is gone but locked; run `git worktree unlock {}`", shell_word(dir)))
    } else if let Some(place) = moved_to(registration, dir) {
        let remedy = format!("run `git worktree repair {}`", shell_word(&place));
        ReasonKind::Risk(RiskKind::Unverifiable)
            .with(format!("it has moved to {}; {remedy}", place.display()))
    } else if let Some(doubt) = may_be_away(registration, dir, deadline)? {
        let remedy = format!("if it is gone for good, run `git worktree remove {}`", shell_word(dir));
        ReasonKind::Unknown.with(format!("{doubt}; {remedy}"))
    } else {
        return Ok(());
    };
    Err(reason.into())
}

/// A commit, a checkout, `git add` and `git worktree move` each write one of these files. `git gc` writes none.
fn used_at(registration: &Registration) -> Option<Timestamp> {
    ["index", "HEAD", "gitdir"]
        .iter()
        .filter_map(|name| files::modified_at(&registration.git_dir.join(name)))
        .max()
}

/// Why `dir` may only be out of sight. To delete it changes the folder above, so that must be the folder
/// which held it, and must have changed since the worktree was last used.
fn may_be_away(registration: &Registration, dir: &Path, deadline: &Deadline) -> Result<Option<&'static str>> {
    let Some(parent) = dir.parent().filter(|parent| parent.exists()) else {
        return Ok(Some("the folder above it is gone too, as on a disk that is not mounted"));
    };
    let made_at = |path: &Path| path.metadata().and_then(|found| found.created()).ok().map(Timestamp::from);
    let placed_at = files::changed_at(&registration.git_dir.join("gitdir"));
    Ok(if platform::is_mounted_without(folder_of(&registration.common_dir), parent) {
        Some("the repository is mounted here without the folder that holds it, as in a container")
    } else if made_at(parent) > placed_at {
        Some("the folder above it is not the one that it was in, as on another disk or in a container")
    } else if files::changed_at(parent) < used_at(registration).max(made_at(&registration.git_dir)) {
        Some("the folder above it shows no deletion, as where a disk is not mounted")
    } else if files::children(parent)?.is_empty()
        && Git::in_git_dir(&registration.git_dir, deadline).has_staged_changes()?
    {
        Some("it has staged changes, and the folder above it is empty, as where a disk is not mounted")
    } else {
        None
    })
}
