//! Codex, whose word for a session is thread. Whoever runs one holds a lock on
//! `thread-writer-locks/ID.lock`. From the first prompt on it has a row in `state_N.sqlite`, and a
//! log called a rollout.

use std::cell::LazyCell;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::codex_daemon::{self, Daemon};
use super::external_table::ExternalTable;
use super::log::{self, Log};
use super::provider::{Activity, Place, Provider, Record, Recorded, Running, id_in, title_from};
use super::unchanged;
use crate::cache::kinds;
use crate::context::Context;
use crate::error::{Code, Result};
use crate::model::{AgentState, DiskPath, RawText, SessionId, Timestamp};
use crate::os::files;
use crate::os::liveness::{self, Locks};
use crate::worktree::LocatedWorktree;

pub static CODEX: Provider = Provider {
    name: "codex",
    resume: |id| vec!["resume".into(), id.to_string()],
    before_prompt: "-- ",
    running,
    recorded,
    owner,
};

const DAEMON_PATIENCE: Duration = Duration::from_secs(2);
/// The daemon keeps a thread for a minute after its terminal has left it.
const LINGERING: Duration = Duration::from_secs(65);

#[derive(Serialize, Deserialize)]
struct ThreadRow {
    id: SessionId,
    record: Record,
    is_subagent: bool,
}

fn running(context: &Context, locks: &Locks) -> Result<Vec<Running>> {
    let daemon_pids = LazyCell::new(|| codex_daemon::pids(context));
    let mut daemon = LazyCell::new(|| Daemon::connect(context, DAEMON_PATIENCE));
    let (mut threads, mut subagents) = (Vec::new(), Vec::new());
    for path in files::children(&context.home.codex().join("thread-writer-locks"))? {
        let Some(id) = id_in(&path, ".lock") else { continue };
        let hold = locks.on(&path).transpose();
        let Some(hold) = hold else { continue };
        let own_pid = hold.as_ref().ok().and_then(|hold| hold.pid).filter(|pid| !daemon_pids.contains(pid));
        let (mut running, is_subagent) = from_files(context, &id, own_pid);
        let told = daemon.as_mut().and_then(|daemon| daemon.thread(&id));
        match (told.and_then(|thread| Some((thread.state()?, thread))), hold) {
            (Some((_, thread)), _) if thread.ephemeral => continue,
            (Some((state, thread)), _) => {
                running.place = Place::Known(thread.cwd);
                running.activity = Ok(Activity { is_exact: true, ..Activity::inferred(state, None) });
            }
            (None, Err(error)) => running.activity = Err(error.message),
            (None, Ok(_)) => {}
        }
        if is_subagent { &mut subagents } else { &mut threads }.push(running);
    }
    // A subagent is part of its session, unless it works somewhere else.
    subagents.retain(|subagent| threads.iter().all(|thread| thread.place != subagent.place));
    mark_cleared(&mut threads);
    threads.append(&mut subagents);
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

/// A running thread, and whether it is a subagent's.
fn from_files(context: &Context, id: &SessionId, pid: Option<i32>) -> (Running, bool) {
    let columns = ["cwd", "rollout_path", "source"];
    let row = database(context).and_then(|database| match database {
        Some(database) => Ok(threads_in(&database).read(Some(id), columns)?.remove(id)),
        None => Ok(None),
    });
    let [cwd, rollout, source] = row.clone().ok().flatten().unwrap_or_default();
    let rollout = rollout.map(|path| path.path().to_owned()).filter(|path| path.exists());
    let rollout = rollout.or_else(|| rollouts(context, Some(id)).pop());

    // The row follows a resume into another directory at once, so it comes first.
    let written = match (cwd, rollout.as_deref()) {
        (Some(cwd), _) => Ok(Some(DiskPath::new(cwd))),
        (None, Some(rollout)) => read_rollout(rollout).map(|mut record| record.dirs.pop()),
        (None, None) => row.map(|_| None),
    };
    let place = match written {
        Ok(Some(dir)) => Place::Known(dir.path().to_owned()),
        unplaced => match (worktree_of(context, id), unplaced) {
            (Some(dir), _) => Place::Known(dir),
            (None, Err(error)) => Place::Unreadable(error.message),
            (None, Ok(_)) => Place::Unrecorded(pid.and_then(liveness::working_dir)),
        },
    };
    let state = match rollout.as_deref().map(Log::open) {
        None | Some(Ok(None)) => AgentState::Idle,
        Some(Ok(Some(mut log))) => state_in(&mut log),
        Some(Err(_)) => AgentState::Uncertain,
    };
    let activity = Activity { waiting_is_a_guess: true, ..Activity::inferred(state, pid) };
    (Running::new(id.clone(), place, activity), is_subagent(source.as_ref()))
}

fn is_subagent(source: Option<&RawText>) -> bool {
    source.is_some_and(|source| source.to_string().contains("subagent"))
}

fn owner(git_dir: &Path) -> Option<SessionId> {
    log::salvage(&files::read_small(&git_dir.join("codex-thread.json")).ok()??, "ownerThreadId")
}

/// The worktree that `codex --worktree` made for this thread.
fn worktree_of(context: &Context, id: &SessionId) -> Option<PathBuf> {
    let list = |dir: &Path| files::children(dir).unwrap_or_default();
    let owner_of = |dir: &Path| owner(&LocatedWorktree::read(dir).ok()?.registration()?.git_dir);
    let mut worktrees = list(&context.home.codex_worktrees()).into_iter().flat_map(|folder| list(&folder));
    worktrees.find(|dir| owner_of(dir).as_ref() == Some(id))
}

/// No line says that a question is open. A command that needs permission and has no output yet is
/// taken for one, which is wrong for as long as it runs once it is allowed.
fn state_in(log: &mut Log) -> AgentState {
    let is_whole = log.is_within_reach();
    let (mut answered, mut in_turn) = (Vec::new(), None);
    for line in log.last_lines().filter_map(|line| log::parse::<Value>(&line)) {
        let payload = &line["payload"];
        match (line["type"].as_str(), payload["type"].as_str()) {
            (Some("event_msg"), Some("task_complete" | "turn_aborted")) => return AgentState::Idle,
            (Some("event_msg"), Some("task_started")) => return in_turn.unwrap_or(AgentState::Thinking),
            (_, Some("function_call_output")) => answered.push(payload["call_id"].clone()),
            (_, Some("function_call")) if asks(payload) && !answered.contains(&payload["call_id"]) => {
                in_turn = Some(AgentState::Waiting);
            }
            (Some("response_item"), _) => in_turn = in_turn.or(Some(AgentState::Thinking)),
            _ => {}
        }
    }
    match (is_whole, in_turn.or((!answered.is_empty()).then_some(AgentState::Thinking))) {
        (true, None) => AgentState::Idle,
        // The turn's start is out of reach, and its end would not be.
        (false, Some(state)) => state,
        _ => AgentState::Uncertain,
    }
}

fn asks(call: &Value) -> bool {
    let arguments = call["arguments"].as_str().and_then(|json| log::parse::<Value>(json.as_bytes()));
    call["name"] == "request_user_input"
        || arguments.is_some_and(|arguments| arguments["sandbox_permissions"] == "require_escalated")
}

/// The number in the name is a version, and the highest is in use.
fn database(context: &Context) -> Result<Option<PathBuf>> {
    let version = |path: &Path| -> Option<u32> {
        path.file_name()?.to_str()?.strip_prefix("state_")?.strip_suffix(".sqlite")?.parse().ok()
    };
    let paths = files::children(&context.home.codex_databases())?;
    Ok(paths.into_iter().filter(|path| version(path).is_some()).max_by_key(|path| version(path)))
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
            title: name.or(title).and_then(|title| title_from(&title.to_string())),
            used_at: number(millis).map(Timestamp).or(number(seconds).map(Timestamp::from_seconds)),
            resumable: number(archived).unwrap_or(0) == 0,
        };
        ThreadRow { id, record, is_subagent: is_subagent(source.as_ref()) }
    });
    Ok(rows.collect())
}

fn recorded(context: &Context, only: Option<&SessionId>) -> Recorded {
    let rows = database(context).and_then(|database| match (database, only) {
        (None, _) => Ok(Vec::new()),
        (Some(database), Some(_)) => read_rows(&database, only),
        (Some(database), None) => {
            unchanged::read_database(context, kinds::CODEX_THREADS, &database, |path| read_rows(path, None))
        }
    });
    match rows {
        Ok(rows) if rows.iter().any(|row| !row.record.dirs.is_empty()) => {
            let sessions =
                rows.into_iter().filter(|row| !row.is_subagent).map(|row| (row.id, Ok(row.record)));
            Recorded { sessions: sessions.collect(), errors: Vec::new() }
        }
        // The database is missing, damaged or of a form that is not known.
        unusable => {
            let (home, paths) = (context.home.codex(), rollouts(context, only));
            let records = match only {
                Some(_) => paths.iter().map(|path| read_rollout(path)).collect(),
                None => {
                    let itself = |path: &Path| vec![path.to_owned()];
                    unchanged::read_each(
                        context,
                        (kinds::CODEX_ROLLOUTS, &home),
                        &paths,
                        itself,
                        read_rollout,
                    )
                }
            };
            let ids = paths.iter().filter_map(|path| id_in(path, ".jsonl"));
            Recorded { sessions: ids.zip(records).collect(), errors: unusable.err().into_iter().collect() }
        }
    }
}

/// They are `sessions/YEAR/MONTH/DAY/rollout-TIME-ID.jsonl`.
fn rollouts(context: &Context, only: Option<&SessionId>) -> Vec<PathBuf> {
    let mut paths = vec![context.home.codex().join("sessions")];
    for _level in 0..4 {
        paths = paths.iter().flat_map(|folder| log::entries(folder).unwrap_or_default()).collect();
    }
    paths.retain(|path| id_in(path, ".jsonl").is_some_and(|id| only.is_none_or(|only| *only == id)));
    paths
}

fn read_rollout(path: &Path) -> Result<Record> {
    let nowhere = || Code::FailedPrecondition.with(format!("{} names no directory", path.display()));
    let mut log = Log::open(path)?.ok_or_else(nowhere)?;
    let of_a_turn = |line: Vec<u8>| {
        let line: Value = log::parse(&line).filter(|line: &Value| line["type"] == "turn_context")?;
        line["payload"]["cwd"].as_str().map(DiskPath::new)
    };
    let latest = log.last_lines().find_map(of_a_turn);
    let dir = latest.or_else(|| log::salvage(&log.first_lines().next()?, "cwd")).ok_or_else(nowhere)?;
    Ok(Record { dirs: vec![dir], used_at: log.modified_at, resumable: true, ..Record::default() })
}
