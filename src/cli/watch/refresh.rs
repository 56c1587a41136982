//! Keeps the rows up to date. Files are watched. Nothing tells of a session's state or of a process, so those
//! are looked at now and then.

use std::collections::HashSet;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread;
use std::time::{Duration, Instant};

use xxhash_rust::xxh3::xxh3_128;

use super::events::{Answer, Event};
use super::rest::Rest;
use super::scope::WatchScope;
use crate::context::Context;
use crate::error::Result;
use crate::launcher;
use crate::model::{DiskPath, WorktreeSession};
use crate::ops::worktree::{ListWorktrees, Listing};
use crate::os::Deadline;
use crate::report::Report;
use crate::sessions::Catalog;
use crate::status::Watching;
use crate::worktree::sizes::{self, Priority};

const BETWEEN_CHANGES: Rest = Rest(Duration::from_millis(300), 3);
const LONGEST_BETWEEN_CHANGES: Duration = Duration::from_secs(5);
const WITH_NO_CHANGE: Rest = Rest(Duration::from_secs(20), 400);
const LONGEST_WITH_NO_CHANGE: Duration = Duration::from_secs(60);
const BETWEEN_LOOKS_AT_SESSIONS: Duration = Duration::from_secs(2);
const TICK: Duration = Duration::from_millis(250);

pub struct Refresher {
    scope: WatchScope,
    events: Sender<Event>,
    watching: Watching,
    /// Each of its reads has this, renewed, so that one call ends them all.
    deadline: Deadline,
    is_hurried: AtomicBool,
}

/// What the listings so far have had in them.
#[derive(Default)]
struct Seen {
    digest: Option<u128>,
    dirs: HashSet<DiskPath>,
}

impl Refresher {
    pub fn start(scope: WatchScope, events: Sender<Event>) -> Arc<Refresher> {
        let (deadline, watching) = (Deadline::after(scope.timeout), Watching::start());
        let refresher = Arc::new(Refresher { scope, events, watching, deadline, is_hurried: false.into() });
        let (to_measure, dirs) = mpsc::channel();
        let (lister, measurer) = (refresher.clone(), refresher.clone());
        thread::spawn(move || lister.keep_listing(&to_measure));
        thread::spawn(move || measurer.keep_measuring(&dirs));
        refresher
    }

    /// One that reuses what the watcher vouches for. It is never for a change.
    pub fn context(&self, deadline: Deadline) -> Result<Context> {
        Ok(self.watching.attach(Context::open(deadline)?))
    }

    pub fn hurry(&self) {
        self.is_hurried.store(true, Ordering::SeqCst);
    }

    pub fn end(&self) {
        self.deadline.abandon();
    }

    fn send(&self, answer: Answer) {
        let _ = self.events.send(Event::Answer(answer));
    }

    fn keep_listing(&self, to_measure: &Sender<DiskPath>) {
        while let Err(error) = self.outline() {
            self.send(Answer::Listing(Err(error)));
            thread::sleep(BETWEEN_LOOKS_AT_SESSIONS);
        }
        let (mut seen, mut files_changed) = (Seen::default(), true);
        loop {
            let (attendance, start) = (self.attendance(), Instant::now());
            let failure = self.fill_in(&mut seen, files_changed, to_measure).err();
            let soonest = BETWEEN_CHANGES.after(start.elapsed()).min(LONGEST_BETWEEN_CHANGES);
            let mut latest = WITH_NO_CHANGE.after(start.elapsed()).min(LONGEST_WITH_NO_CHANGE);
            if let Some(error) = failure {
                self.send(Answer::Listing(Err(error)));
                latest = LONGEST_BETWEEN_CHANGES;
            }
            files_changed = self.rest(soonest, latest, &attendance);
        }
    }

    fn list(&self, detail: bool) -> Result<(Report, Listing)> {
        let context = self.context(self.deadline.renewed())?;
        let WatchScope { repo, base, .. } = self.scope.clone();
        ListWorktrees { repo, detail, base, ..ListWorktrees::default() }.read_from_here(&context, None)
    }

    fn outline(&self) -> Result<()> {
        self.send(Answer::Outline(self.list(false)?.1));
        Ok(())
    }

    fn fill_in(&self, seen: &mut Seen, files_changed: bool, to_measure: &Sender<DiskPath>) -> Result<()> {
        let (report, listing) = self.list(true)?;
        let digest = serde_json::to_vec(&listing).ok().map(|json| xxh3_128(&json));
        self.send(Answer::Listing(Ok(listing)));
        if files_changed || digest != seen.digest {
            self.send(Answer::Conflicts(report.conflicts(None)));
        }
        let dirs: HashSet<DiskPath> =
            report.worktrees.iter().map(|worktree| DiskPath::new(worktree.dir())).collect();
        for dir in dirs.difference(&seen.dirs) {
            let _ = to_measure.send(dir.clone());
        }
        *seen = Seen { digest, dirs };
        Ok(())
    }

    /// Until a listing could differ. Says whether files have changed.
    fn rest(&self, soonest: Duration, latest: Duration, attendance: &str) -> bool {
        let (start, mut looked_at, mut files_changed) = (Instant::now(), Instant::now(), false);
        while !self.is_hurried.swap(false, Ordering::SeqCst) && start.elapsed() < latest {
            if !files_changed {
                files_changed = self.watching.wait_for_change(TICK);
            } else if start.elapsed() < soonest {
                thread::sleep(TICK);
            } else {
                break;
            }
            if looked_at.elapsed() >= BETWEEN_LOOKS_AT_SESSIONS {
                if self.attendance() != attendance {
                    break;
                }
                looked_at = Instant::now();
            }
        }
        files_changed
    }

    /// Changes when a session or an agent starts, ends, moves, or changes its state or its words.
    fn attendance(&self) -> String {
        let Ok(context) = Context::open(self.deadline.renewed()) else { return String::new() };
        let mut states = Vec::new();
        for session in Catalog::running(&context).sessions {
            let WorktreeSession { id, state, last_message, subagents, .. } = session.summary();
            states.push(format!("{id} {state:?} {last_message:?} {subagents:?} {:?}", session.running_in()));
        }
        for agent in launcher::observe(&context, |agent| agent.is_live()).unwrap_or_default() {
            states.push(format!("{} {:?}", agent.id, agent.state));
        }
        states.sort();
        states.concat()
    }

    /// Each worktree once, and only if `list` would measure it too.
    fn keep_measuring(&self, dirs: &Receiver<DiskPath>) {
        for dir in dirs {
            let Ok(context) = Context::open(self.deadline.renewed()) else { continue };
            let measurement = match sizes::due(&context, &[dir.path()])[..] {
                [] => context.cache.measurements(&[dir.path()]).pop().flatten(),
                _ => sizes::measure(&context, dir.path(), &context.deadline, Priority::Low).ok(),
            };
            if let Some(measurement) = measurement {
                self.send(Answer::Size(dir, measurement));
            }
        }
    }
}
