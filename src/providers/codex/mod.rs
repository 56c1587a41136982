//! Codex, whose word for a session is thread. Whoever runs one holds a lock on
//! `thread-writer-locks/ID.lock`. From the first prompt on it has a row in `state_N.sqlite`, and a
//! log called a rollout.

mod daemon;
mod rollout;
mod settings;

use std::cell::LazyCell;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use walkdir::WalkDir;

use self::daemon::Daemon;
use self::rollout::Turn;
use super::external_table::ExternalTable;
use super::log::{self, id_in};
use super::machine::Machine;
use super::provider::{Claim, Provider, Record, Recorded, Source};
use super::running::{Activity, Place, Running};
use super::text::start_of;
use super::unchanged;
use crate::context::Context;
use crate::error::{Code, Result};
use crate::model::text::path_from_bytes;
use crate::model::{AgentState, DiskPath, RawText, SessionId, Timestamp};
use crate::os::{files, liveness};

pub static CODEX: Provider = Provider {
    name: "codex",
    command: "codex",
    folder: ".codex",
    moved_by: ("CODEX_HOME", ""),
    id_variable: Some("CODEX_THREAD_ID"),
    resume,
    before_prompt: |_| "-- ",
    running,
    recorded,
    worktrees: settings::worktrees,
    claim: |git_dir| owner(git_dir).map(Claim::Session),
    daemons: |source| daemon::pids(&source.folder),
    stop,
    ..Provider::DEFAULTS
};

const PATIENCE_TO_ASK: Duration = Duration::from_secs(2);
const PATIENCE_TO_STOP: Duration = Duration::from_secs(10);
/// The daemon keeps a thread for a minute after its terminal has left it.
const LINGERING: Duration = Duration::from_secs(65);

#[derive(Serialize, Deserialize)]
struct ThreadRow {
    id: SessionId,
    record: Record,
    is_subagent: bool,
}

fn resume(id: &SessionId) -> Vec<String> {
    vec!["resume".into(), id.to_string()]
}

fn running(context: &Context, source: &Source, machine: &Machine) -> Result<Vec<Running>> {
    let daemon_pids = LazyCell::new(|| daemon::pids(&source.folder));
    let mut daemon = LazyCell::new(|| Daemon::connect(context, &source.folder, PATIENCE_TO_ASK));
    let database = LazyCell::new(|| settings::database(&context.home, source));
    let (mut threads, mut subagents) = (Vec::new(), Vec::new());
    for path in files::children(&source.folder.join("thread-writer-locks"))? {
        let Some(id) = id_in(&path, ".lock") else { continue };
        let Some(hold) = machine.locks.on(&path).transpose() else { continue };
        let holder = hold.as_ref().ok().and_then(|hold| hold.pid);
        let own_pid = holder.filter(|pid| !daemon_pids.contains(pid));
        let on_file = OnFile::read(context, source, &database, &id, own_pid);
        let told = daemon.as_mut().and_then(|daemon| daemon.thread(&id));
        let (place, activity) = match told.and_then(|thread| Some((thread.state()?, thread))) {
            Some((_, thread)) if thread.ephemeral => continue,
            Some((state, thread)) => {
                (Place::Known(thread.cwd), Ok(Activity { is_exact: true, ..Activity::inferred(state, None) }))
            }
            None => {
                let guess =
                    Activity { waiting_is_a_guess: true, ..Activity::inferred(on_file.turn.state, own_pid) };
                (on_file.place, hold.map(|_| guess).map_err(|error| error.message))
            }
        };
        let activity = activity.map(|activity| Activity {
            last_message: on_file.turn.last_message(activity.state),
            attach: (activity.is_exact || holder != own_pid).then(|| resume(&id)),
            ..activity
        });
        let running = Running { activity, ..Running::doubtful(Some(id), place, String::new()) };
        match on_file.origin.filter(|origin| is_subagent(Some(origin))) {
            None => threads.push(running),
            Some(origin) => {
                let title = log::salvage::<String>(origin.bytes(), "agent_nickname");
                let title = title.as_deref().and_then(start_of);
                subagents
                    .push((Running { title, ..running }, log::salvage(origin.bytes(), "parent_thread_id")));
            }
        }
    }
    // A review names no parent. It is part of the session in its directory.
    for (subagent, parent) in subagents.iter_mut().filter(|(_, parent)| parent.is_none()) {
        *parent = threads.iter().find(|thread| thread.place == subagent.place).and_then(|own| own.id.clone());
    }
    let all = threads.into_iter().map(|thread| (thread, None)).chain(subagents);
    let mut threads = Running::with_subagents_joined(all.collect());
    mark_cleared(&mut threads);
    Ok(threads)
}

/// `/clear` starts a new thread in the same place, and the daemon does not say that the old one is left.
fn mark_cleared(threads: &mut [Running]) {
    let is_new = |thread: &&Running| {
        thread.id.as_ref().and_then(SessionId::made_at).is_some_and(|made| made.age() < LINGERING)
    };
    let new: Vec<Running> = threads.iter().filter(is_new).cloned().collect();
    for Running { id, place, activity, .. } in threads {
        if let Ok(activity @ Activity { state: AgentState::Idle, is_exact: true, .. }) = activity {
            activity.may_be_cleared = new.iter().any(|new| new.place == *place && new.id > *id);
        }
    }
}

/// What the files say of a running thread.
struct OnFile {
    place: Place,
    turn: Turn,
    /// What started it. For a subagent this is JSON.
    origin: Option<RawText>,
}

impl OnFile {
    fn read(
        context: &Context,
        source: &Source,
        database: &Result<Option<PathBuf>>,
        id: &SessionId,
        pid: Option<i32>,
    ) -> OnFile {
        let columns = ["cwd", "rollout_path", "source"];
        let row = database.clone().and_then(|database| match database {
            Some(database) => Ok(threads_in(&database).read(Some(id), columns)?.remove(id)),
            None => Ok(None),
        });
        let [cwd, rollout, origin] = row.clone().ok().flatten().unwrap_or_default();
        let rollout = rollout.map(|path| path.path().to_owned()).filter(|path| path.exists());
        let rollout = rollout.or_else(|| rollout::paths(&source.folder, Some(id)).pop());

        // The row follows a resume into another directory at once, so it comes first.
        let written = match (cwd, rollout.as_deref()) {
            (Some(cwd), _) => Ok(Some(DiskPath::new(cwd))),
            (None, Some(rollout)) => rollout::read(rollout).map(|mut record| record.dirs.pop()),
            (None, None) => row.map(|_| None),
        };
        let place = match written {
            Ok(Some(dir)) => Place::Known(dir.path().to_owned()),
            unplaced => match (worktree_of(context, source, id), unplaced) {
                (Some(dir), _) => Place::Known(dir),
                (None, Err(error)) => Place::Unreadable(error.message),
                (None, Ok(_)) => Place::Unrecorded(pid.and_then(liveness::working_dir)),
            },
        };
        OnFile { place, turn: Turn::of(rollout.as_deref()), origin }
    }
}

fn is_subagent(origin: Option<&RawText>) -> bool {
    origin.is_some_and(|origin| origin.to_string().contains("subagent"))
}

/// The thread for which `codex --worktree`, or its tool `create_worktree`, made a worktree.
pub fn owner(git_dir: &Path) -> Option<SessionId> {
    log::salvage(&files::read_small(&git_dir.join("codex-thread.json")).ok()??, "ownerThreadId")
}

fn worktree_of(context: &Context, source: &Source, id: &SessionId) -> Option<PathBuf> {
    let owner_of = |dir: &Path| {
        let link = files::read_small(&dir.join(".git")).ok()??;
        owner(&dir.join(path_from_bytes(link.strip_prefix(b"gitdir: ")?.trim_ascii_end())))
    };
    let roots = settings::worktrees(&context.home, source);
    let below = roots.iter().flat_map(|root| WalkDir::new(root).max_depth(2)).flatten();
    below.map(walkdir::DirEntry::into_path).find(|dir| owner_of(dir).as_ref() == Some(id))
}

/// The daemon goes on with a turn, and with its subagents, after its terminal has closed.
fn stop(context: &Context, source: &Source, running: &Running) -> Result<()> {
    let silent = || Code::FailedPrecondition.with("Codex's daemon does not answer");
    let mut daemon = Daemon::connect(context, &source.folder, PATIENCE_TO_STOP).ok_or_else(silent)?;
    let subagents = running.subagents.iter().filter_map(|subagent| SessionId::guid(&subagent.id));
    // The parent comes first, or the end of a subagent would give it a new turn.
    let threads: Vec<SessionId> = running.id.clone().into_iter().chain(subagents).collect();
    threads.iter().try_for_each(|id| daemon.interrupt(id))?;
    // If this fails, as it does before the first prompt, the daemon lets go in a minute.
    threads.iter().rev().for_each(|id| drop(daemon.unload(id)));
    Ok(())
}

fn threads_in(database: &Path) -> ExternalTable<'_> {
    ExternalTable { database, name: "threads", key: "id" }
}

fn read_rows(database: &Path, only: Option<&SessionId>) -> Result<Vec<ThreadRow>> {
    let columns = ["cwd", "name", "title", "updated_at_ms", "updated_at", "archived", "source"];
    let number = |text: Option<RawText>| text?.to_string().parse::<i64>().ok();
    let rows = threads_in(database).read(only, columns)?.into_iter();
    let rows = rows.map(|(id, [cwd, name, title, millis, seconds, archived, source])| {
        let record = Record {
            dirs: cwd.into_iter().map(DiskPath::new).collect(),
            left: None,
            title: name.or(title).and_then(|title| start_of(&title.to_string())),
            used_at: number(millis).map(Timestamp).or(number(seconds).map(Timestamp::from_seconds)),
            resumable: number(archived).unwrap_or(0) == 0,
        };
        ThreadRow { id, record, is_subagent: is_subagent(source.as_ref()) }
    });
    Ok(rows.collect())
}

fn recorded(context: &Context, source: &Source, only: Option<&SessionId>) -> Recorded {
    let rows = settings::database(&context.home, source).and_then(|database| match (database, only) {
        (None, _) => Ok(Vec::new()),
        (Some(database), Some(_)) => read_rows(&database, only),
        (Some(database), None) => unchanged::read_database(context, &database, |path| read_rows(path, None)),
    });
    match rows {
        Ok(rows) if rows.iter().any(|row| !row.record.dirs.is_empty()) => {
            let sessions =
                rows.into_iter().filter(|row| !row.is_subagent).map(|row| (row.id, Ok(row.record)));
            Recorded { sessions: sessions.collect(), errors: Vec::new() }
        }
        // The database is missing, damaged or of a form that is not known.
        unusable => {
            let paths = rollout::paths(&source.folder, only);
            let records = match only {
                Some(_) => paths.iter().map(|path| rollout::read(path)).collect(),
                None => {
                    let itself = |path: &Path| vec![path.to_owned()];
                    unchanged::read_each(context, &source.folder, &paths, itself, rollout::read)
                }
            };
            let ids = paths.iter().filter_map(|path| id_in(path, ".jsonl"));
            Recorded { sessions: ids.zip(records).collect(), errors: unusable.err().into_iter().collect() }
        }
    }
}
