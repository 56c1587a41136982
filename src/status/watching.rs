//! Lets a long-lived process hear of changes, in place of looking for them.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use super::fingerprint::Fingerprint;
use super::scan::{self, Scan};
use crate::cache::Moment;
use crate::context::Context;
use crate::git::Status;
use crate::os::files;
use crate::os::watch::{Paths, Watcher};
use crate::worktree::OpenedWorktree;

/// A worktree and its repository are watched from the first call that asks for its status.
#[derive(Clone)]
pub struct Watching(Option<Arc<Watcher>>);

impl Watching {
    /// Where the system has no watcher to give, calls go by fingerprints and no change is heard of.
    pub fn start() -> Watching {
        Watching(Watcher::start().map(Arc::new))
    }

    /// Calls made with the result use the watcher, and tell it what to watch.
    pub fn attach(&self, context: Context) -> Context {
        Context { watcher: self.0.clone(), ..context }
    }

    /// Whether a watched file, index or ref has changed since this last said so. Not every worktree
    /// can be watched, so a caller should look again now and then whatever the answer.
    pub fn wait_for_change(&self, timeout: Duration) -> bool {
        let Some(watcher) = &self.0 else {
            std::thread::sleep(timeout);
            return false;
        };
        watcher.wait_for_change(timeout)
    }
}

/// Whether a watcher has heard of no change since the fingerprint with this digest was confirmed.
pub fn vouches_for(context: &Context, dir: &Path, digest: u128) -> bool {
    context.watcher.as_ref().is_some_and(|watcher| watcher.is_still(dir, digest))
}

/// Whether the fingerprint matches. The watches are set first, so that no change falls between the two.
pub fn confirm(context: &Context, dir: &Path, fingerprint: &Fingerprint, status: &Status) -> bool {
    let Some(watcher) = &context.watcher else { return fingerprint.matches(dir) };
    let (folders, files) = fingerprint.paths(dir);
    let ignored = scan::passed_over(status).map(|path| path.on_disk(dir)).collect();
    let mark = watcher.watch(dir, &Paths { folders, files, ignored, content_only: false });
    let matches = fingerprint.matches(dir);
    if matches && mark.is_airtight && (mark.covers_files || !fingerprint.has_hard_links) {
        watcher.vouch(dir, &mark, fingerprint.digest());
    }
    matches
}

/// After a git that began at `start`, and the scan that followed it.
pub fn follow_files(context: &Context, dir: &Path, scan: &Scan, status: &Status, start: Moment) {
    let Some(watcher) = &context.watcher else { return };
    let is_recent = !start.is_well_after(scan.last_change) && Moment::now().is_after(scan.last_change);
    if !confirm(context, dir, &scan.fingerprint, status) && !scan.is_opaque || is_recent {
        watcher.report_change();
    }
}

/// These only wake a waiter. Refs and indexes are looked at by every call.
pub fn follow_refs(context: &Context, opened: &OpenedWorktree) {
    let Some(watcher) = &context.watcher else { return };
    for git_dir in [&opened.registration.common_dir, &opened.registration.git_dir] {
        if watcher.is_still(git_dir, 0) {
            continue;
        }
        let mut folders = vec![git_dir.clone()];
        folders.extend(["worktrees", "reftable", "info"].map(|name| git_dir.join(name)));
        add_folders(git_dir.join("refs"), &mut folders);
        // Git touches a split index whenever it reads one.
        let mark = watcher.watch(git_dir, &Paths { folders, content_only: true, ..Paths::default() });
        watcher.vouch(git_dir, &mark, 0);
    }
}

fn add_folders(folder: PathBuf, folders: &mut Vec<PathBuf>) {
    let children = files::children(&folder).unwrap_or_default();
    folders.push(folder);
    for child in children.into_iter().filter(|child| child.symlink_metadata().is_ok_and(|it| it.is_dir())) {
        add_folders(child, folders);
    }
}
