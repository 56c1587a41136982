//! Copilot CLI. A session has a folder in `session-state`, with `workspace.yaml` and, from the first
//! prompt on, `events.jsonl` and a row in `session-store.db`. Either record is enough. Whoever runs it
//! holds a lock on `inuse.PID.hold` in that folder.

mod workspace;

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use serde_json::Value;

use self::workspace::{EVENTS, WORKSPACE, read_folder, timestamp};
use super::external_table::ExternalTable;
use super::log::{self, Log};
use super::machine::Machine;
use super::provider::{Provider, Record, Recorded, Source};
use super::running::{Activity, Place, Running};
use super::text::{asked_by, start_of};
use super::unchanged;
use crate::context::Context;
use crate::error::Result;
use crate::model::{AgentState, DiskPath, RawText, SessionId};
use crate::os::liveness::{self, Locks};

pub static COPILOT: Provider = Provider {
    name: "copilot",
    command: "copilot",
    folder: ".copilot",
    moved_by: ("COPILOT_HOME", ""),
    resume: |id| vec![format!("--resume={id}")],
    before_prompt: |_| "--interactive=",
    running,
    recorded,
    worktrees_of: |repository| Some(repository.with_added_extension("worktrees")),
    ..Provider::DEFAULTS
};

/// Up to this many, looking into each folder is quicker than asking the system for its locks.
const FEW_FOLDERS: usize = 500;

fn id_of(folder: &Path) -> Option<SessionId> {
    SessionId::guid(folder.file_name()?.to_str()?)
}

fn folders(home: &Path) -> Result<Vec<(SessionId, PathBuf)>> {
    let entries = log::entries(&home.join("session-state"))?;
    Ok(entries.into_iter().filter_map(|folder| Some((id_of(&folder)?, folder))).collect())
}

fn running(context: &Context, source: &Source, machine: &Machine) -> Result<Vec<Running>> {
    let (home, locks) = (&source.folder, &machine.locks);
    let folders = folders(home)?;
    let held = (folders.len() > FEW_FOLDERS).then(|| locks.held_under(&home.join("session-state"))).flatten();
    let held: Option<Vec<SessionId>> =
        held.map(|held| held.iter().filter_map(|path| id_of(path.parent()?)).collect());
    let mut found = BTreeMap::new();
    for (id, folder) in folders.iter().filter(|(id, _)| held.as_ref().is_none_or(|held| held.contains(id))) {
        let running = match holder(locks, folder) {
            Ok(None) => continue,
            Ok(Some(hold)) => read_running(context, source, id, folder, hold.pid),
            Err(error) => {
                Running { activity: Err(error.message), ..read_running(context, source, id, folder, None) }
            }
        };
        found.insert(id.clone(), running);
    }
    // A resumed session takes no lock until its first prompt.
    for (pid, id) in
        log::entries(&home.join("logs")).unwrap_or_default().iter().filter_map(|log| foreground(log))
    {
        found.entry(id).or_insert_with_key(|id| {
            let place = match recorded_dir(context, source, id) {
                Ok(Some(dir)) if dir.exists() => Place::Known(dir),
                Err(error) => Place::Unreadable(error.message),
                Ok(_) => Place::Unrecorded(liveness::working_dir(pid)),
            };
            Running::new(id.clone(), place, Activity::inferred(AgentState::Idle, Some(pid)))
        });
    }
    Ok(found.into_values().collect())
}

fn holder(locks: &Locks, folder: &Path) -> Result<Option<liveness::LockHolder>> {
    let mut holds =
        log::entries(folder)?.into_iter().filter(|path| path.extension().is_some_and(|end| end == "hold"));
    let hold_on = |path: PathBuf| {
        // Where the system does not say who holds a lock, the name `inuse.PID.hold` does.
        let named = || path.file_stem()?.to_str()?.strip_prefix("inuse.")?.parse().ok();
        let pid = named().filter(|_| liveness::pid_namespace().is_none());
        Some(locks.on(&path).transpose()?.map(|hold| liveness::LockHolder { pid: hold.pid.or(pid) }))
    };
    holds.find_map(hold_on).transpose()
}

/// The process that is writing `process-TIME-PID.log`, and the session that it has on its screen.
fn foreground(path: &Path) -> Option<(i32, SessionId)> {
    let name = path.file_name()?.to_str()?.strip_prefix("process-")?.strip_suffix(".log")?;
    let pid = name.rsplit('-').next()?.parse().ok()?;
    if liveness::has_ended(pid, None) == Some(true) || !liveness::writes_to(pid, path)? {
        return None;
    }
    let mut log = Log::open(path).ok()??;
    let is_about_it = |line: &Vec<u8>| line.contains_str("egistering foreground session: ");
    let latest = log.last_lines().find(is_about_it);
    let line = latest.or_else(|| log.first_lines().filter(is_about_it).last())?;
    let id = line.split_once_str("Registering foreground session: ")?.1.get(..SessionId::GUID_LENGTH)?;
    Some((pid, SessionId::guid(id.to_str().ok()?)?))
}

/// `workspace.yaml` comes first here, since `/cwd` rewrites it.
fn recorded_dir(context: &Context, source: &Source, id: &SessionId) -> Result<Option<PathBuf>> {
    let written = read_folder(&source.folder.join("session-state").join(id.as_str()));
    if let Ok(Some(Record { dirs, .. })) = &written
        && let Some(dir) = dirs.first()
    {
        return Ok(Some(dir.path().to_owned()));
    }
    let Recorded { mut sessions, mut errors } = recorded(context, source, Some(id));
    match sessions.pop() {
        Some((_, record)) => Ok(record?.dirs.first().map(|dir| dir.path().to_owned())),
        None => errors.pop().map_or(Ok(None), Err),
    }
}

fn read_running(
    context: &Context,
    source: &Source,
    id: &SessionId,
    folder: &Path,
    pid: Option<i32>,
) -> Running {
    let (mut state, mut moved_to, mut started_in) = (Some(AgentState::Idle), None, None);
    let mut message = None;
    match Log::open(&folder.join(EVENTS)) {
        Ok(None) => {}
        Ok(Some(mut log)) => {
            let latest = log.last_lines().find_map(|line| state_after(&line));
            state = latest.or(state.filter(|_| log.is_whole_and_opens_with("session.start")));
            message = state.and_then(|state| last_message(&mut log, state));
            // Where a resume finds the worktree gone, the other records go on naming it.
            moved_to = log
                .last_lines()
                .find_map(|line| dir_in(&line, &["session.resume", "session.context_changed"]));
            started_in = log.first_lines().next().and_then(|line| dir_in(&line, &["session.start"]));
        }
        Err(_) => state = None,
    }
    let place =
        match (moved_to.map_or_else(|| recorded_dir(context, source, id), |dir| Ok(Some(dir))), started_in) {
            (Ok(Some(dir)), _) | (_, Some(dir)) => Place::Known(dir),
            (Ok(None), None) if !folder.join(WORKSPACE).exists() => {
                Place::Unrecorded(pid.and_then(liveness::working_dir))
            }
            (Ok(None), None) => {
                Place::Unreadable(format!("{} names no directory", folder.join(WORKSPACE).display()))
            }
            (Err(error), None) => Place::Unreadable(error.message),
        };
    let activity = Activity::inferred(state.unwrap_or(AgentState::Uncertain), pid);
    Running::new(id.clone(), place, Activity { last_message: message, ..activity })
}

fn last_message(log: &mut Log, state: AgentState) -> Option<String> {
    let mut events = log.last_lines().filter_map(|line| log::parse::<Value>(&line));
    match state {
        AgentState::Idle => events
            .filter(|event| event["type"] == "assistant.message")
            .find_map(|event| start_of(event["data"]["content"].as_str()?)),
        AgentState::Waiting => {
            let mut call_id = None;
            let call = events.find(|event| {
                let data = &event["data"];
                if event["type"] == "permission.requested" && call_id.is_none() {
                    call_id = data["permissionRequest"].get("toolCallId").cloned();
                }
                event["type"] == "tool.execution_start"
                    && call_id.as_ref().is_none_or(|id| *id == data["toolCallId"])
            })?;
            asked_by(&call["data"]["toolName"], &call["data"]["arguments"])
        }
        _ => None,
    }
}

fn state_after(line: &[u8]) -> Option<AgentState> {
    let event: Value = log::parse(line)?;
    match event["type"].as_str()? {
        "permission.requested" => Some(AgentState::Waiting),
        "tool.execution_start" if event["data"]["toolName"] == "ask_user" => Some(AgentState::Waiting),
        "user.message" | "assistant.turn_start" | "permission.completed" => Some(AgentState::Thinking),
        "assistant.turn_end" | "abort" | "session.resume" | "session.shutdown" => Some(AgentState::Idle),
        _ => None,
    }
}

fn dir_in(line: &[u8], types: &[&str]) -> Option<PathBuf> {
    types.iter().find(|name| line.contains_str(name))?;
    let event: Value =
        log::parse(line).filter(|event: &Value| types.iter().any(|name| event["type"] == *name))?;
    event["data"]["context"]["cwd"].as_str().or(event["data"]["cwd"].as_str()).map(PathBuf::from)
}

fn recorded(context: &Context, source: &Source, only: Option<&SessionId>) -> Recorded {
    let (home, mut errors) = (&source.folder, Vec::new());
    let database = home.join("session-store.db");
    let stored = match only {
        None if database.exists() => {
            unchanged::read_database(context, &database, |path| read_rows(path, None))
        }
        _ => read_rows(&database, only),
    };
    let mut stored = stored.map_err(|error| errors.push(error)).unwrap_or_default();
    let folders = folders(home).map_err(|error| errors.push(error)).unwrap_or_default();
    let (ids, folders): (Vec<_>, Vec<_>) =
        folders.into_iter().filter(|(id, _)| only.is_none_or(|only| only == id)).unzip();
    let written = match only {
        Some(_) => folders.iter().map(|folder| read_folder(folder)).collect(),
        None => {
            let sources = |folder: &Path| vec![folder.join(WORKSPACE), folder.join(EVENTS)];
            unchanged::read_each(context, home, &folders, sources, read_folder)
        }
    };
    let mut sessions = Vec::new();
    for (id, written) in ids.into_iter().zip(written) {
        let record = combine(stored.remove(&id), written).transpose();
        sessions.extend(record.map(|record| (id, record)));
    }
    sessions.extend(stored.into_iter().map(|(id, record)| (id, Ok(record))));
    Recorded { sessions, errors }
}

/// `None` if there is neither record.
fn combine(stored: Option<Record>, written: Result<Option<Record>>) -> Result<Option<Record>> {
    match (stored, written) {
        (Some(stored), Ok(Some(written))) => Ok(Some(Record {
            dirs: stored.dirs.into_iter().chain(written.dirs).collect(),
            title: written.title.or(stored.title),
            used_at: written.used_at.max(stored.used_at),
            ..stored
        })),
        (Some(stored), Ok(None)) => Ok(Some(stored)),
        (Some(stored), Err(_)) if !stored.dirs.is_empty() => Ok(Some(stored)),
        (_, written) => written,
    }
}

fn read_rows(database: &Path, only: Option<&SessionId>) -> Result<HashMap<SessionId, Record>> {
    let rows = ExternalTable { database, name: "sessions", key: "id" }
        .read(only, ["cwd", "summary", "updated_at"])?;
    let record = |[cwd, summary, updated_at]: [Option<RawText>; 3]| Record {
        dirs: cwd.into_iter().map(DiskPath::new).collect(),
        left: None,
        title: summary.and_then(|summary| start_of(&summary.to_string())),
        used_at: updated_at.and_then(|time| timestamp(time.to_string())),
        resumable: true,
    };
    Ok(rows.into_iter().filter(|(id, _)| id.is_guid()).map(|(id, row)| (id, record(row))).collect())
}
