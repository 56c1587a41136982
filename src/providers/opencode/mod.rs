//! opencode. Its sessions are rows of `opencode.db`, and one process can work in any number of directories.
//! No record says which process runs which session. So a session is live while its last turn is open and a
//! process that can have begun that turn has the database open.

mod server_log;
mod turn;

use std::cell::LazyCell;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use rusqlite::Connection;

use self::server_log::ServerLog;
use self::turn::Turn;
use super::external_table::{ExternalTable, beside, read_only};
use super::machine::{CLOCK_SLACK, Machine};
use super::provider::{Provider, Record, Recorded, Source};
use super::running::{Activity, Place, Running};
use super::text::start_of;
use super::{log, unchanged};
use crate::context::Context;
use crate::error::Result;
use crate::home::variable;
use crate::model::{AgentState, DiskPath, RawText, SessionId, Timestamp};
use crate::os::parallel::lock;
use crate::os::{files, liveness, platform};

pub static OPENCODE: Provider = Provider {
    name: "opencode",
    command: "opencode",
    folder: ".local/share/opencode",
    moved_by: ("XDG_DATA_HOME", "opencode"),
    resume: |id| vec!["--session".into(), id.to_string()],
    before_prompt: |words| match words {
        [.., "--prompt" | "--"] => "",
        _ if words.contains(&"run") => "",
        _ => "--prompt=",
    },
    running,
    recorded,
    worktrees: |_, source| vec![source.folder.join("worktree")],
    ..Provider::DEFAULTS
};

/// Closing a file drops all of this process's locks on it, SQLite's too. So one thread at a time looks.
static READING: Mutex<()> = Mutex::new(());

/// A build from another channel than `latest` has a database of its own, `opencode-CHANNEL.db`.
fn databases(source: &Source) -> Result<Vec<PathBuf>> {
    let is_one = |path: &PathBuf| {
        let name = path.file_name().and_then(|name| name.to_str()).unwrap_or_default();
        name.starts_with("opencode") && name.ends_with(".db")
    };
    let mut paths: Vec<PathBuf> = log::entries(&source.folder)?.into_iter().filter(is_one).collect();
    let chosen = variable("OPENCODE_DB").filter(|_| source.is_current).map(|path| source.folder.join(path));
    paths.extend(chosen.filter(|chosen| !paths.contains(chosen)));
    Ok(paths)
}

/// A process that has the database open.
struct Server {
    /// `None` for one that cannot be seen from here.
    pid: Option<i32>,
    started_at: Timestamp,
}

fn servers(database: &Path, machine: &Machine) -> Result<Vec<Server>> {
    // Every connection holds a lock on this file, which can be seen from inside a sandbox too.
    let Some(holder) = liveness::range_lock_on(&beside(database, "-shm"))? else { return Ok(Vec::new()) };
    let is_opencode = |program: &Path| {
        program
            .file_name()
            .is_some_and(|name| name.to_string_lossy().trim_start_matches('.').starts_with("opencode"))
    };
    // The system names only one of the holders, and that may be another komrad.
    let name_of = |pid: i32| platform::process(pid).map(|process| process.name);
    let own_name = name_of(std::process::id().cast_signed());
    let named = holder.pid.filter(|pid| name_of(*pid).is_some_and(|name| Some(name) != own_name));
    let mut pids = machine.all_running(is_opencode);
    pids.retain(|pid| Some(*pid) != named && liveness::has_open(*pid, database) != Some(false));
    let is_hidden = holder.pid.is_none() || platform::hides_processes();
    let server = |pid: Option<i32>| {
        let started_at = pid.and_then(liveness::started_at).or_else(liveness::booted_at);
        Server { pid, started_at: started_at.unwrap_or(Timestamp(0)) }
    };
    Ok(pids.into_iter().chain(named).map(Some).chain(is_hidden.then_some(None)).map(server).collect())
}

struct SessionRow {
    id: SessionId,
    parent: Option<SessionId>,
    dir: PathBuf,
    title: Option<String>,
    turn: Turn,
}

/// Those that have had a prompt since then, the last one first.
fn prompted_since(connection: &Connection, since: Timestamp) -> rusqlite::Result<Vec<SessionRow>> {
    let mut query = connection.prepare(
        "SELECT id, parent_id, directory, title FROM session WHERE time_updated >= ? ORDER BY time_updated DESC",
    )?;
    let (mut rows, mut found) = (query.query([since.0 - CLOCK_SLACK])?, Vec::new());
    while let Some(row) = rows.next()? {
        let text = |column| row.get::<_, Option<String>>(column).ok().flatten();
        let id_in = |column| SessionId::parse(&text(column)?).ok();
        let Some((id, dir)) = id_in(0).zip(text(2)) else { continue };
        let (title, turn) = (text(3).as_deref().and_then(start_of), Turn::read(connection, &id)?);
        found.push(SessionRow { id, parent: id_in(1), dir: dir.into(), title, turn });
    }
    Ok(found)
}

fn running(_: &Context, source: &Source, machine: &Machine) -> Result<Vec<Running>> {
    let _alone = lock(&READING);
    let mut found = Vec::new();
    for database in databases(source)? {
        let servers = servers(&database, machine)?;
        if let Some(since) = servers.iter().map(|server| server.started_at).min() {
            let rows = read_only(&database, |connection| prompted_since(connection, since))?;
            found.extend(live_among(&rows, &servers, &source.folder));
        }
    }
    Ok(Running::with_subagents_joined(found))
}

/// Each with its parent's id.
fn live_among(rows: &[SessionRow], servers: &[Server], folder: &Path) -> Vec<(Running, Option<SessionId>)> {
    let server_log = LazyCell::new(|| ServerLog::read(&folder.join("log/opencode.log")));
    let may_run = |server: &Server, row: &SessionRow| {
        server.started_at.0 - CLOCK_SLACK <= row.turn.began_at.0
            && (server.pid.is_none() || server_log.may_have_run(server.started_at, &row.id))
    };
    let in_turn: Vec<&SessionRow> = rows
        .iter()
        .filter(|row| {
            row.turn.state != Some(AgentState::Idle) && servers.iter().any(|server| may_run(server, row))
        })
        .collect();
    // A terminal shows the last session that it ran in its own directory.
    let on_screen = |server: &Server| {
        let dir = liveness::working_dir(server.pid?)?;
        let is_own = |row: &&SessionRow| {
            row.parent.is_none() && files::resolve(&row.dir) == dir && may_run(server, row)
        };
        Some((&rows.iter().find(is_own)?.id, server.pid?))
    };
    let shown: Vec<(&SessionId, i32)> = servers.iter().filter_map(on_screen).collect();

    let live = |row: &SessionRow| {
        let pid = shown.iter().find(|(id, _)| **id == row.id).map(|(_, pid)| *pid);
        let is_in_turn = in_turn.iter().any(|other| other.id == row.id);
        let is_parent = in_turn.iter().any(|other| other.parent.as_ref() == Some(&row.id));
        (is_in_turn || is_parent || pid.is_some()).then_some(())?;
        let (state, last_message) = match (&row.turn.open_call, row.turn.state) {
            _ if !is_in_turn => (AgentState::Idle, row.turn.answer.clone()),
            (Some(call), _) if call.is_question || server_log.has_asked(&row.id, call.changed_at) => {
                (AgentState::Waiting, call.asks.clone())
            }
            (_, state) => (state.unwrap_or(AgentState::Uncertain), None),
        };
        let activity = Activity { last_message, waiting_is_a_guess: true, ..Activity::inferred(state, pid) };
        let running = Running::new(row.id.clone(), Place::Known(row.dir.clone()), activity);
        Some((
            Running { title: row.title.clone(), used_at: Some(row.turn.began_at), ..running },
            row.parent.clone(),
        ))
    };
    let mut found: Vec<_> = rows.iter().filter_map(live).collect();
    // A terminal that cannot be seen may show the last session of any directory.
    for row in
        rows.iter().filter(|row| row.parent.is_none() && servers.iter().any(|server| server.pid.is_none()))
    {
        let place = Place::Known(row.dir.clone());
        if found.iter().all(|(other, _)| other.place != place) {
            let cause =
                format!("the session {} may be open in an opencode that cannot be seen from here", row.id);
            found.push((Running::doubtful(Some(row.id.clone()), place, cause), None));
        }
    }
    found
}

fn recorded(context: &Context, source: &Source, only: Option<&SessionId>) -> Recorded {
    let _alone = lock(&READING);
    let mut recorded = Recorded::default();
    for database in databases(source).map_err(|error| recorded.errors.push(error)).unwrap_or_default() {
        let rows = match only {
            Some(_) => read_rows(&database, only),
            None => unchanged::read_database(context, &database, |path| read_rows(path, None)),
        };
        match rows {
            Ok(rows) => recorded.sessions.extend(rows.into_iter().map(|(id, record)| (id, Ok(record)))),
            Err(error) => recorded.errors.push(error),
        }
    }
    recorded
}

fn read_rows(database: &Path, only: Option<&SessionId>) -> Result<Vec<(SessionId, Record)>> {
    let rows = ExternalTable { database, name: "session", key: "id" }
        .read(only, ["parent_id", "directory", "title", "time_updated"])?;
    if rows.is_empty() {
        // A version that has moved its sessions to another table does not have none.
        read_only(database, |connection| connection.prepare("SELECT id FROM session").map(drop))?;
    }
    let record = |(id, [parent, dir, title, updated_at]): (SessionId, [Option<RawText>; 4])| {
        let record = Record {
            dirs: dir.into_iter().map(DiskPath::new).collect(),
            left: None,
            title: title.and_then(|title| start_of(&title.to_string())),
            used_at: updated_at.and_then(|millis| millis.to_string().parse().ok()).map(Timestamp),
            resumable: true,
        };
        parent.is_none().then_some((id, record))
    };
    Ok(rows.into_iter().filter_map(record).collect())
}
