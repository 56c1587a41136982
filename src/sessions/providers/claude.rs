//! Claude Code. `sessions/PID.json` is there while it runs, and after a kill.
//! `projects/FOLDER/ID.jsonl` is the transcript, from the first prompt on.

use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::Deserialize;
use serde_json::Value;

use super::log::{self, Log};
use super::provider::{Activity, Place, Provider, Record, Recorded, Running, id_in, title_from};
use super::unchanged;
use crate::cache::kinds;
use crate::context::Context;
use crate::error::{Code, Result};
use crate::model::{AgentState, DiskPath, SessionId, Timestamp};
use crate::os::files;
use crate::os::liveness::{self, Locks};

pub static CLAUDE: Provider = Provider {
    name: "claude",
    resume: |id| vec!["--resume".into(), id.to_string()],
    before_prompt: "-- ",
    running,
    recorded,
    owner: |_| None,
};

/// Claude Code keeps a session's title this close to the transcript's end.
const TITLE_REACH: usize = 64 << 10;
/// How far a start time, which is reckoned from the machine's own start, can be off.
const CLOCK_SLACK: i64 = 2000;

fn running(context: &Context, _: &Locks) -> Result<Vec<Running>> {
    let paths = files::children(&context.home.claude().join("sessions"))?;
    Ok(paths.iter().filter_map(|path| read_process(path)).collect())
}

/// The fields of `PID.json`, or as many as are left of it.
struct Fields(Result<Value, Vec<u8>>);

impl Fields {
    fn read(path: &Path) -> Fields {
        let bytes = files::read_small(path).ok().flatten().unwrap_or_default();
        Fields(log::parse(&bytes).ok_or(bytes))
    }

    fn get(&self, key: &str) -> Option<String> {
        let value = match &self.0 {
            Ok(whole) => whole.get(key)?.clone(),
            Err(cut) => log::salvage(cut, key)?,
        };
        match value {
            Value::String(text) => Some(text),
            // A number at the very end of what is left may have lost digits.
            Value::Number(number) if self.0.is_ok() => Some(number.to_string()),
            _ => None,
        }
    }
}

/// `None` once its process has ended.
fn read_process(path: &Path) -> Option<Running> {
    let name = path.file_name()?.to_str()?.strip_suffix(".json")?;
    let mut fields = Fields::read(path);
    let pid: i32 = fields.get("pid").as_deref().unwrap_or(name).parse().ok()?;
    if fields.0.is_err() && liveness::has_ended(pid, None) != Some(true) {
        // It may be in the middle of being written.
        std::thread::sleep(Duration::from_millis(20));
        fields = Fields::read(path);
    }
    let written_at = files::modified_at(path)?;
    let is_here = is_of_this_namespace(fields.get("pidDomain").as_deref());
    if has_ended(pid, fields.get("procStart").as_deref(), is_here, written_at) {
        return None;
    }

    let id = fields.get("sessionId").and_then(|id| SessionId::parse(&id).ok());
    // Claude Code's process stands in the session's directory.
    let dir = fields.get("cwd").map(PathBuf::from).filter(|dir| dir.is_absolute());
    let dir = dir.or_else(|| liveness::working_dir(pid).filter(|_| is_here));
    let shown = path.display();
    let damaged = format!("{shown} is damaged, and its process (pid {pid}) is running");
    let place = dir.map_or_else(|| Place::Unreadable(damaged.clone()), Place::Known);
    if !is_here && crate::os::platform::hides_pids() {
        let cause = format!("{shown} is of a Claude Code outside this sandbox, which may be running");
        return Some(Running::doubtful(id, place, cause));
    }
    if !is_here {
        let cause = format!(
            "{shown} is of a Claude Code in another container, which may be running; if it is not, delete that file"
        );
        return Some(Running::doubtful(id, place, cause));
    }
    let Some(id) = id else { return Some(Running::doubtful(None, place, damaged)) };
    let state = match fields.get("status").as_deref() {
        Some("idle") => AgentState::Idle,
        Some("busy") => AgentState::Thinking,
        Some("waiting") => AgentState::Waiting,
        _ => AgentState::Uncertain,
    };
    let activity =
        Activity { is_exact: state != AgentState::Uncertain, ..Activity::inferred(state, Some(pid)) };
    Some(Running {
        title: fields.get("name").as_deref().and_then(title_from),
        used_at: Some(written_at),
        ..Running::new(id, place, activity)
    })
}

/// `pidDomain` ends in the namespace, as in `linux:MACHINE:pid:[4026531836]`.
fn is_of_this_namespace(domain: Option<&str>) -> bool {
    match domain.filter(|domain| domain.contains("pid:[")) {
        Some(domain) => liveness::pid_namespace().is_some_and(|own| domain.ends_with(&own)),
        None => true,
    }
}

fn has_ended(pid: i32, start: Option<&str>, is_here: bool, written_at: Timestamp) -> bool {
    let came_later =
        |start: Option<Timestamp>| start.is_some_and(|start| start.0 > written_at.0 + CLOCK_SLACK);
    if !is_here {
        return came_later(liveness::booted_at());
    }
    match liveness::has_ended(pid, start) {
        Some(true) => true,
        Some(false) if start.is_some() => false,
        // With no start time to compare, a process that is younger than the file did not write it.
        _ => came_later(liveness::started_at(pid)),
    }
}

fn recorded(context: &Context, only: Option<&SessionId>) -> Recorded {
    let projects = context.home.claude().join("projects");
    let mut errors = Vec::new();
    let mut list =
        |folder: &Path| log::entries(folder).map_err(|error| errors.push(error)).unwrap_or_default();
    // A folder's name comes from a directory, but cannot be turned back into one.
    let folders = list(&projects);
    let is_wanted = |path: PathBuf| {
        let id = id_in(&path, ".jsonl").filter(|id| only.is_none_or(|only| only == id))?;
        (path.file_stem()?.len() == SessionId::LENGTH).then_some((id, path))
    };
    let (ids, paths): (Vec<_>, Vec<_>) =
        folders.iter().flat_map(|folder| list(folder)).filter_map(is_wanted).unzip();
    let records = match only {
        Some(_) => paths.iter().map(|path| read_transcript(path)).collect(),
        None => {
            let itself = |path: &Path| vec![path.to_owned()];
            unchanged::read_each(
                context,
                (kinds::CLAUDE_TRANSCRIPTS, &projects),
                &paths,
                itself,
                read_transcript,
            )
        }
    };
    Recorded { sessions: ids.into_iter().zip(records).collect(), errors }
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct TranscriptLine {
    cwd: Option<String>,
    /// A subagent's line, which can be from a worktree of its own.
    is_sidechain: bool,
    /// Written when a person leaves a worktree and keeps it.
    relocated_cwd: Option<String>,
    worktree_session: Option<WorktreeState>,
    custom_title: Option<String>,
    #[serde(alias = "summary")]
    ai_title: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct WorktreeState {
    worktree_path: String,
}

impl TranscriptLine {
    fn read(bytes: &[u8]) -> TranscriptLine {
        let line = log::parse(bytes).unwrap_or_else(|| TranscriptLine {
            cwd: log::salvage(bytes, "cwd"),
            ..TranscriptLine::default()
        });
        if line.is_sidechain { TranscriptLine::default() } else { line }
    }

    /// Where a resume would start, if this were the last line.
    fn dir(&self) -> Option<String> {
        let worktree = self.worktree_session.as_ref().map(|state| &state.worktree_path);
        self.relocated_cwd.as_ref().or(worktree).or(self.cwd.as_ref()).cloned()
    }
}

fn read_transcript(path: &Path) -> Result<Record> {
    let nowhere = || Code::FailedPrecondition.with(format!("{} names no directory", path.display()));
    let mut log = Log::open(path)?.ok_or_else(nowhere)?;
    let (mut dir, mut cwd, mut custom_title, mut ai_title) = (None, None, None, None);
    let mut distance = 0;
    for bytes in log.last_lines() {
        let line = TranscriptLine::read(&bytes);
        dir = dir.or_else(|| line.dir());
        cwd = cwd.or(line.cwd);
        custom_title = custom_title.or(line.custom_title);
        ai_title = ai_title.or(line.ai_title);
        distance += bytes.len();
        if cwd.is_some() && distance > TITLE_REACH {
            break;
        }
    }
    let dir = dir
        .or_else(|| log.first_lines().find_map(|bytes| TranscriptLine::read(&bytes).dir()))
        .ok_or_else(nowhere)?;
    let title = custom_title.or(ai_title).or_else(|| log.first_lines().find_map(|bytes| prompt_in(&bytes)));
    Ok(Record {
        left: cwd.filter(|cwd| *cwd != dir).map(DiskPath::new),
        dirs: vec![DiskPath::new(dir)],
        title: title.as_deref().and_then(title_from),
        used_at: log.modified_at,
        resumable: true,
    })
}

/// What a person typed. Claude Code's own notes, such as those about a slash command, are in tags.
fn prompt_in(line: &[u8]) -> Option<String> {
    let line: Value =
        log::parse(line).filter(|line: &Value| line["type"] == "user" && line["isMeta"] != true)?;
    let content = &line["message"]["content"];
    let blocks = content.as_array().into_iter().flatten().map(|block| &block["text"]);
    let mut texts = blocks.chain([content]).filter_map(Value::as_str);
    texts.find(|text| !text.starts_with('<')).map(str::to_owned)
}
