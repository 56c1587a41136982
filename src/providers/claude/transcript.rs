//! Claude Code's transcripts: `projects/FOLDER/ID.jsonl`, from the first prompt on. Those of a session's
//! subagents are in `projects/FOLDER/ID/subagents`.

use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use serde::Deserialize;
use serde_json::Value;
use walkdir::WalkDir;

use crate::context::Context;
use crate::error::{Code, Result};
use crate::model::{AgentState, DiskPath, SessionId};
use crate::os::files;
use crate::providers::log::{self, Log};
use crate::providers::provider::{Record, Recorded, Source};
use crate::providers::running::Subagent;
use crate::providers::text::{asked_by, start_of, texts_in};
use crate::providers::unchanged;

/// Claude Code keeps a session's title this close to the transcript's end.
const TITLE_REACH: usize = 64 << 10;

pub fn recorded(context: &Context, source: &Source, only: Option<&SessionId>) -> Recorded {
    let projects = source.folder.join("projects");
    let mut errors = Vec::new();
    // A folder's name comes from a directory, but cannot be turned back into one.
    let folders = log::entries_of([projects.clone()], &mut errors);
    let is_wanted = |path: PathBuf| {
        let id = log::id_in(&path, ".jsonl").filter(|id| only.is_none_or(|only| only == id))?;
        (path.file_stem()?.len() == SessionId::GUID_LENGTH).then_some((id, path))
    };
    let (ids, paths): (Vec<_>, Vec<_>) =
        log::entries_of(folders, &mut errors).into_iter().filter_map(is_wanted).unzip();
    let records = match only {
        Some(_) => paths.iter().map(|path| read_transcript(path)).collect(),
        None => {
            let itself = |path: &Path| vec![path.to_owned()];
            unchanged::read_each(context, &projects, &paths, itself, read_transcript)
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
        title: title.as_deref().and_then(start_of),
        used_at: log.modified_at,
        resumable: true,
    })
}

/// What a person typed. Claude Code's own notes, such as those about a slash command, are in tags.
fn prompt_in(line: &[u8]) -> Option<String> {
    let line: Value =
        log::parse(line).filter(|line: &Value| line["type"] == "user" && line["isMeta"] != true)?;
    texts_in(&line["message"]["content"]).find(|text| !text.starts_with('<')).map(str::to_owned)
}

/// The paths `projects/FOLDER/ID` of a session. It has several once it has moved between directories.
pub fn stems(folders: &[PathBuf], id: &SessionId) -> Vec<PathBuf> {
    let stems = folders.iter().map(|folder| folder.join(id.as_str()));
    stems.filter(|stem| stem.with_extension("jsonl").exists() || stem.exists()).collect()
}

/// Each has a file `agent-ID.meta.json`. One that is sent back to work loses `finished` there, and takes no
/// new lock on its worktree.
pub fn subagents(stem: &Path) -> impl Iterator<Item = Subagent> {
    let read = |path: &Path| {
        let id = path.file_name()?.to_str()?.strip_suffix(".meta.json")?.to_owned();
        let meta = files::read_small(path).ok().flatten().unwrap_or_default();
        let own_dir = || {
            let mut log = Log::open(&path.with_file_name(format!("{id}.jsonl"))).ok()??;
            log.first_lines().find_map(|line| log::salvage(&line, "cwd"))
        };
        let has_ended = log::salvage(&meta, "finished") == Some(true);
        Some(Subagent {
            dir: log::salvage(&meta, "worktreePath").or_else(|| (!has_ended).then(own_dir)?),
            title: log::salvage::<String>(&meta, "description").as_deref().and_then(start_of),
            has_ended,
            id,
        })
    };
    let entries = WalkDir::new(stem.join("subagents")).max_depth(3).sort_by_file_name().into_iter();
    entries.flatten().filter_map(move |entry| read(entry.path()))
}

pub fn last_message(stem: &Path, state: AgentState) -> Option<String> {
    if !matches!(state, AgentState::Idle | AgentState::Waiting) {
        return None;
    }
    let own = last_message_in(&stem.with_extension("jsonl"), state, false);
    let is_delegating = |asked: &String| matches!(asked.split(':').next(), Some("Agent" | "Task"));
    if state == AgentState::Idle || !own.as_ref().is_none_or(is_delegating) {
        return own;
    }
    // Of several subagents with an open call, nothing says which one asks and which are only busy.
    let at_work = subagents(stem).filter(|one| !one.has_ended);
    let logs = at_work.map(|one| stem.join("subagents").join(one.id + ".jsonl"));
    let mut asked = Vec::from_iter(logs.filter_map(|log| last_message_in(&log, state, true)).take(2));
    if asked.len() == 1 { asked.pop() } else { own }
}

fn last_message_in(path: &Path, state: AgentState, is_subagents: bool) -> Option<String> {
    let mut log = Log::open(path).ok()??;
    let (mut answered, mut asked) = (Vec::new(), None);
    // Most of a transcript's bytes are copies of requests, which are not worth parsing.
    let lines = log.last_lines().filter(|line| line.contains_str("\"isSidechain\"") || line.len() < 4096);
    for line in lines
        .filter_map(|line| log::parse::<Value>(&line))
        .filter(|line| is_subagents || line["isSidechain"] != true)
    {
        let content = &line["message"]["content"];
        let blocks = content.as_array().map(Vec::as_slice).unwrap_or_default();
        match (line["type"].as_str(), state) {
            (Some("assistant"), AgentState::Idle) => {
                if let Some(answer) = texts_in(content).find_map(start_of) {
                    return Some(answer);
                }
            }
            // Of several calls, the first that has no result is on the screen.
            (Some("assistant"), _) => {
                let is_open =
                    |block: &&Value| block["type"] == "tool_use" && !answered.contains(&block["id"]);
                let Some(call) = blocks.iter().find(is_open) else { break };
                asked = asked_by(&call["name"], &call["input"]);
            }
            (Some("user"), _) => answered.extend(blocks.iter().map(|block| block["tool_use_id"].clone())),
            _ => {}
        }
    }
    asked
}
