//! What a worktree would bring to its base: the commits that have not landed, and what is uncommitted.

use super::lineage::Lineage;
use crate::error::{Code, Error, Result};
use crate::git::Status;
use crate::model::{DiskPath, Oid, RefName, Uncommitted};
use crate::worktree::OpenedWorktree;
use crate::worktree::compare::Comparison;
use crate::worktree::sequence::Sequence;

const MAX_FILE_MIB: u64 = 32;
const MAX_TOTAL_MIB: u64 = 256;
const MAX_FILES: usize = 20_000;

/// What the caller has read of one worktree. Each `Err` says why that part is unknown.
#[derive(Clone, Copy)]
pub struct ConflictInput<'a> {
    pub opened: &'a OpenedWorktree,
    pub status: Result<&'a Status, &'a str>,
    /// The base's name, its commit, and HEAD compared with that.
    pub base: Result<(&'a RefName, Oid, &'a Comparison), &'a str>,
}

/// A worktree that has something to land, before its commits have been traced.
pub struct Unlanded<'a> {
    pub opened: &'a OpenedWorktree,
    pub head: Oid,
    pub base_ref: &'a RefName,
    pub base: Oid,
    pub comparison: &'a Comparison,
    pub has_commits: bool,
    uncommitted: Uncommitted,
}

pub struct WorkToMerge<'a> {
    pub opened: &'a OpenedWorktree,
    pub head: Oid,
    pub base: Oid,
    pub lineage: Lineage,
    pub uncommitted: Uncommitted,
    /// Why some uncommitted files are not among those.
    pub left_out: Option<Error>,
}

/// Which of a branch's commits a merge takes.
#[derive(Clone, Copy, PartialEq)]
pub enum MergeStart {
    /// Those above what has landed, as after `git rebase --onto`.
    AfterLanded,
    /// All, as `git merge` does.
    Fork,
}

/// Why one worktree cannot be judged.
pub fn unknown(reason: impl Into<String>) -> Error {
    Code::FailedPrecondition.with(reason)
}

/// Another repository or worktree that lies inside this one is no part of its work.
pub fn uncommitted_in(status: &Status) -> Result<Uncommitted> {
    if let Some(gap) = &status.incomplete {
        return Err(unknown(gap));
    }
    let untracked = status.untracked_work().filter(|path| !path.bytes().ends_with(b"/"));
    Ok(Uncommitted { modified: status.modified.clone(), untracked: untracked.cloned().collect() })
}

/// Leaves out what is too much to read, and says why. The commits and the other files can still conflict.
fn within_limits(opened: &OpenedWorktree, mut paths: Uncommitted) -> Result<(Uncommitted, Option<Error>)> {
    let (mut total, mut count, mut cause) = (0, 0, None);
    // A new file seldom conflicts, so those give way first.
    for list in [&mut paths.modified, &mut paths.untracked] {
        if count + list.len() > MAX_FILES {
            cause = Some(format!("over {MAX_FILES} files are uncommitted; commit them"));
            list.clear();
        }
        count += list.len();
        list.retain(|path| {
            let size = path.on_disk(&opened.dir).symlink_metadata().map_or(0, |metadata| metadata.len());
            let excess = if size > MAX_FILE_MIB << 20 {
                format!("{path} is uncommitted and larger than {MAX_FILE_MIB} MiB; commit it")
            } else if total + size > MAX_TOTAL_MIB << 20 {
                format!("the uncommitted files take over {MAX_TOTAL_MIB} MiB; commit them")
            } else {
                total += size;
                return true;
            };
            cause.get_or_insert(excess);
            false
        });
        opened.git.deadline().check()?;
    }
    Ok((paths, cause.map(|cause| unknown(format!("{cause}, or add that to .gitignore")))))
}

impl<'a> ConflictInput<'a> {
    /// Whether it is known to have anything to land.
    pub fn has_work(self) -> bool {
        matches!(self.unlanded(), Ok(Some(_)))
    }

    /// `None` where there is nothing to land.
    pub(super) fn unlanded(self) -> Result<Option<Unlanded<'a>>> {
        let opened = self.opened;
        if opened.bare {
            return Ok(None);
        }
        let status = self.status.map_err(unknown)?;
        let uncommitted = uncommitted_in(status)?;
        let git_dir = &opened.registration.git_dir;
        if let Some(sequence) = Sequence::in_progress(&opened.git, git_dir, status.conflicted)? {
            return Err(unknown(sequence.advice()));
        }
        let (base_ref, base, comparison) = self.base.map_err(unknown)?;
        let head = opened.head.commit.ok_or_else(|| unknown("HEAD names no commit"))?;
        let has_commits = !comparison.landed().map_err(unknown)?.landed;
        let has_work = has_commits || uncommitted.count() > 0;
        Ok(has_work.then_some(Unlanded {
            opened,
            head,
            base_ref,
            base,
            comparison,
            has_commits,
            uncommitted,
        }))
    }
}

impl<'a> Unlanded<'a> {
    /// `by_hash` is its answer from `Lineage::of_each`.
    pub fn into_work(self, by_hash: Lineage, start: MergeStart) -> Result<WorkToMerge<'a>> {
        let Unlanded { opened, head, base, comparison, uncommitted, .. } = self;
        let lineage = match start {
            MergeStart::AfterLanded => by_hash.without_landed(&opened.repository, base, comparison)?,
            MergeStart::Fork => by_hash,
        };
        let (uncommitted, left_out) = within_limits(opened, uncommitted)?;
        Ok(WorkToMerge { opened, head, base, lineage, uncommitted, left_out })
    }
}

impl WorkToMerge<'_> {
    pub fn dir(&self) -> DiskPath {
        DiskPath::new(&self.opened.dir)
    }

    pub fn is_all_committed(&self) -> bool {
        self.uncommitted.modified.is_empty() && self.uncommitted.untracked.is_empty()
    }
}
