//! `git status`, reused while nothing that it depends on has changed. In any doubt git is asked, and no status
//! is ever worked out here. A removal does not come this way.
//!
//! A status depends on the worktree's files, and on the index, HEAD, settings and rules (`git_inputs`).
//! After an edit, three calls in a row go like this:
//!
//! | Call | Does | Keeps |
//! | --- | --- | --- |
//! | 1 | runs git | the answer, and when git began |
//! | 2 | reads every folder (`scan`), and finds nothing as new as that git | the entries' names (`fingerprint`) |
//! | 3 | looks at each of those names | |
//!
//! So the call after an edit costs no more than git. `watching` spares a long-lived process even the third.

mod fingerprint;
mod git_inputs;
mod lists;
mod scan;
mod watching;

use std::collections::HashSet;
use std::path::Path;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use self::fingerprint::Fingerprint;
use self::git_inputs::GitInputs;
pub use self::lists::{files_of, index, unwatched_entries};
use self::scan::Scan;
pub use self::watching::Watching;
use crate::cache::{Moment, Stamp, kinds};
use crate::context::Context;
use crate::disk::Folder;
use crate::error::Result;
use crate::git::{Git, Status};
use crate::model::DiskPath;
use crate::worktree::OpenedWorktree;

/// The next edit is most often to a file that is already uncommitted. So many of them are looked at first.
const LIKELY_EDITS: usize = 64;

/// What git said the last time that it was asked.
#[derive(Serialize, Deserialize)]
struct CachedStatus {
    status: Status,
    began: Moment,
    took: Duration,
    /// The digest of the `GitInputs`.
    inputs: u128,
    /// False if an input changed while git ran, or git could not read everything.
    is_reusable: bool,
    files: ScanState,
}

/// What is known of the files that git saw. The numbers are digests of a `Fingerprint`.
#[derive(Clone, Copy, Serialize, Deserialize)]
enum ScanState {
    NotScanned,
    Scanned(u128),
    /// They include something that no fingerprint covers, so git is always asked.
    Opaque(u128),
}

/// The worktree's status. It is found once for each `opened`, which lasts for one call.
/// `is_one_of_many` says that the gits of other worktrees run beside its own.
pub fn of(context: &Context, opened: &OpenedWorktree, is_one_of_many: bool) -> Result<Status> {
    let find = || find(context, opened, last_answer(context, &opened.dir), false, is_one_of_many);
    opened.status.get_or_init(find).clone()
}

/// As `of`, for a caller that will walk the worktree too. If the last answer holds, its check has looked at
/// each file. Returns too the folders that it saw whole, with all below them, which spare the walk that work.
pub fn with_folders(context: &Context, opened: &OpenedWorktree) -> Result<(Status, Vec<Folder>)> {
    let (dir, last) = (&opened.dir, last_answer(context, &opened.dir));
    let seen = last.as_ref().filter(|last| last.is_reusable && context.watcher.is_none()).and_then(|last| {
        let mut folders = last.fingerprint(context, dir)?.folders(dir)?;
        // The walk must read those too that may be laid out as a git directory.
        let heads = folders.iter().flat_map(Folder::each_file).filter(|(_, file)| file.name == "HEAD");
        let unseen = scan::passed_over(&last.status).map(|path| path.on_disk("")).chain([".git".into()]);
        let unseen = Vec::from_iter(unseen.chain(heads.map(|(folder, file)| folder.path_of(file))));
        let in_part: HashSet<&Path> = unseen.iter().flat_map(|path| path.ancestors()).collect();
        folders.retain(|folder| !in_part.contains(&*folder.path));
        Some(folders)
    });
    let status = opened.status.get_or_init(|| find(context, opened, last, seen.is_some(), true)).clone()?;
    Ok((status, seen.unwrap_or_default()))
}

/// Whether git took longer than `limit` when its last answer was kept.
pub fn took_longer_than(limit: Duration, context: &Context, dir: &Path) -> bool {
    last_answer(context, dir).is_some_and(|last| last.took > limit)
}

/// Git's answer now, less the ignored files, in less time than one `git status` takes. Nothing is kept.
pub fn without_ignored(git: &Git, git_dir: &Path) -> Result<Status> {
    let index = || Stamp::of([git_dir.join("index")]).digest();
    let before = index();
    let status = git.status_without_ignored()?;
    if index() == before { Ok(status) } else { git.status() }
}

fn last_answer(context: &Context, dir: &Path) -> Option<CachedStatus> {
    context.cache.get(kinds::STATUS, &DiskPath::new(dir))
}

/// `files_are_checked` says that those of `last` have just been found unchanged.
fn find(
    context: &Context,
    opened: &OpenedWorktree,
    last: Option<CachedStatus>,
    files_are_checked: bool,
    is_one_of_many: bool,
) -> Result<Status> {
    watching::follow_refs(context, opened);
    let ask = |because: &str| {
        tracing::debug!("# no status to reuse in {:?}: {because}", opened.dir);
        opened.git.status_and_head(is_one_of_many)
    };
    let Some(inputs) = GitInputs::read(context, opened) else {
        return Ok(ask("its settings or its file system rule that out")?.0);
    };
    let mut last = last.filter(|last| last.inputs == inputs.digest);
    if let Some(last) = &mut last
        && (files_are_checked || has_same_files(context, &opened.dir, last))
    {
        return Ok(std::mem::take(&mut last.status));
    }
    let (began, start) = (Moment::now(), Instant::now());
    let (status, head) = ask(if last.is_some() {
        "its files may have changed"
    } else {
        "the index, HEAD or a setting is new"
    })?;
    let took = start.elapsed();
    let is_reusable = status.incomplete.is_none()
        && head == opened.head.commit
        && inputs.stood_still(context, opened, began);
    let opaque = last.map(|last| last.files).filter(|files| matches!(files, ScanState::Opaque(_)));
    let files = opaque.unwrap_or(ScanState::NotScanned);
    keep(
        context,
        &opened.dir,
        CachedStatus { status, began, took, inputs: inputs.digest, is_reusable, files },
    )
}

/// Whether the answer is reusable and its files are as git saw them. It records what a scan finds.
fn has_same_files(context: &Context, dir: &Path, answer: &mut CachedStatus) -> bool {
    let CachedStatus { status, began, .. } = &*answer;
    if let ScanState::Scanned(digest) = answer.files
        && watching::vouches_for(context, dir, digest)
    {
        return answer.is_reusable;
    }
    let likely =
        status.modified.iter().chain(&status.untracked).take(LIKELY_EDITS).map(|path| path.on_disk(dir));
    if !answer.is_reusable || Stamp::of(likely).settled_by(*began).is_none() {
        return false;
    }
    match answer.files {
        ScanState::Opaque(_) => false,
        ScanState::Scanned(_) => answer
            .fingerprint(context, dir)
            .is_some_and(|fingerprint| watching::confirm(context, dir, &fingerprint, status)),
        ScanState::NotScanned if !began.is_by_the_same_clock(Moment::now()) => false,
        ScanState::NotScanned => {
            let Ok(scan) = Scan::until_a_change(dir, status, *began, &context.deadline) else { return false };
            let is_same = scan.is_as_it_was_at(*began)
                && (context.watcher.is_none() || watching::confirm(context, dir, &scan.fingerprint, status));
            if is_same || scan.is_opaque {
                answer.add(context, dir, &scan);
                context.cache.put(kinds::STATUS, &DiskPath::new(dir), answer);
            }
            is_same
        }
    }
}

fn keep(context: &Context, dir: &Path, mut answer: CachedStatus) -> Result<Status> {
    // A watcher must be told of the folders now, or it would not hear of the next edit.
    if context.watcher.is_some()
        && !matches!(answer.files, ScanState::Opaque(digest) if watching::vouches_for(context, dir, digest))
    {
        let scan = Scan::whole(dir, &answer.status, &context.deadline)?;
        watching::follow_files(context, dir, &scan, &answer.status, answer.began);
        answer.add(context, dir, &scan);
    }
    context.cache.put(kinds::STATUS, &DiskPath::new(dir), &answer);
    Ok(answer.status)
}

impl CachedStatus {
    fn fingerprint(&self, context: &Context, dir: &Path) -> Option<Fingerprint> {
        let ScanState::Scanned(digest) = self.files else { return None };
        let fingerprint: Fingerprint = context.cache.get(kinds::FINGERPRINT, &DiskPath::new(dir))?;
        (fingerprint.digest() == digest).then_some(fingerprint)
    }

    fn add(&mut self, context: &Context, dir: &Path, scan: &Scan) {
        self.files = if scan.is_opaque {
            ScanState::Opaque(scan.fingerprint.digest())
        } else if scan.is_as_it_was_at(self.began) {
            context.cache.put(kinds::FINGERPRINT, &DiskPath::new(dir), &scan.fingerprint);
            ScanState::Scanned(scan.fingerprint.digest())
        } else {
            ScanState::NotScanned
        };
    }
}
