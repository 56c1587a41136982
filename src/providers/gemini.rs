//! Gemini CLI. Each directory that it has run in has a folder `tmp/NAME`, whose `.project_root` names the
//! directory and whose `chats/session-*.jsonl` are the sessions. It records no pid and holds no lock.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::log::{self, Log};
use super::machine::{Chat, Machine, running_chats};
use super::provider::{Provider, Record, Recorded, Source};
use super::running::{Activity, Running};
use super::text::{asked_by, start_of, texts_in};
use super::unchanged;
use crate::context::Context;
use crate::error::{Code, Error, Result};
use crate::model::{AgentState, DiskPath, SessionId};
use crate::os::{files, platform};

pub static GEMINI: Provider = Provider {
    name: "gemini",
    command: "gemini",
    folder: ".gemini",
    moved_by: ("GEMINI_CLI_HOME", ".gemini"),
    before_prompt: |words| match words {
        [.., "-i" | "--prompt-interactive" | "-p" | "--prompt" | "--"] => "",
        _ => "--prompt-interactive=",
    },
    running,
    recorded,
    worktrees_of: |repository| Some(repository.join(".gemini/worktrees")),
    ..Provider::DEFAULTS
};

/// A chat's summary is among its last lines.
const SUMMARY_REACH: usize = 10;

fn running(context: &Context, source: &Source, machine: &Machine) -> Result<Vec<Running>> {
    let pids = machine.programs(|program| program.ends_with("gemini") || program.ends_with("gemini.js"));
    if pids.is_empty() && !platform::hides_processes() {
        return Ok(Vec::new());
    }
    let chat = |(path, read): (PathBuf, Result<(SessionId, Record)>)| {
        let (id, mut record) = read.ok()?;
        Some(Chat { id, dir: record.dirs.pop()?, written_at: record.used_at?, path })
    };
    let chats = chats(context, source, &mut Vec::new()).into_iter().filter_map(chat).collect();
    Ok(running_chats(&pids, chats, |chat, pid| {
        let (state, last_message) = match state_of(&chat.path) {
            // A call that has been allowed is recorded as one that waits is, until it ends.
            (AgentState::Waiting, _) if machine.has_child_since(pid, chat.written_at) => {
                (AgentState::Thinking, None)
            }
            read => read,
        };
        Activity { last_message, waiting_is_a_guess: true, ..Activity::inferred(state, Some(pid)) }
    }))
}

fn state_of(path: &Path) -> (AgentState, Option<String>) {
    let Ok(Some(mut log)) = Log::open(path) else { return (AgentState::Uncertain, None) };
    for line in log.last_lines().filter_map(|line| log::parse::<Value>(&line)) {
        let calls = line["toolCalls"].as_array().map(Vec::as_slice).unwrap_or_default();
        let is_open = |call: &&Value| call["status"] == "scheduled" || call["status"] == "awaiting_approval";
        let text = texts_in(&line["content"]).find_map(start_of);
        return match (line["type"].as_str(), calls.iter().find(is_open), text) {
            (Some("gemini"), Some(call), _) => (AgentState::Waiting, asked_by(&call["name"], &call["args"])),
            (Some("gemini"), _, Some(answer)) if calls.is_empty() => (AgentState::Idle, Some(answer)),
            (Some("user"), _, Some(text)) if is_its_own(&text) => (AgentState::Idle, None),
            (Some("gemini" | "user"), ..) => (AgentState::Thinking, None),
            (Some("info"), _, Some(text)) if text.contains("cancelled") => (AgentState::Idle, None),
            (Some("error"), _, text) => (AgentState::Idle, text),
            _ => continue,
        };
    }
    (AgentState::Uncertain, None)
}

/// Gemini CLI opens a chat with a message of its own, in the person's name.
fn is_its_own(text: &str) -> bool {
    text.starts_with("<session_context>")
}

fn recorded(context: &Context, source: &Source, only: Option<&SessionId>) -> Recorded {
    let mut recorded = Recorded::default();
    for (_, read) in chats(context, source, &mut recorded.errors) {
        match read {
            Ok((id, record)) if only.is_none_or(|only| *only == id) => {
                recorded.sessions.push((id, Ok(record)))
            }
            Err(error) if only.is_none() => recorded.errors.push(error),
            _ => {}
        }
    }
    recorded
}

fn chats(
    context: &Context,
    source: &Source,
    errors: &mut Vec<Error>,
) -> Vec<(PathBuf, Result<(SessionId, Record)>)> {
    let is_chat = |path: &PathBuf| {
        let name = path.file_name().and_then(|name| name.to_str()).unwrap_or_default();
        name.starts_with("session-") && name.ends_with(".jsonl")
    };
    let projects = log::entries_of([source.folder.join("tmp")], errors);
    let mut paths = log::entries_of(projects.iter().map(|project| project.join("chats")), errors);
    paths.retain(is_chat);
    let read = unchanged::read_each(context, &source.folder, &paths, |path| vec![path.to_owned()], read_chat);
    paths.into_iter().zip(read).collect()
}

fn read_chat(path: &Path) -> Result<(SessionId, Record)> {
    let lacks = |what: &str| Code::FailedPrecondition.with(format!("{} names no {what}", path.display()));
    let mut log = Log::open(path)?.ok_or_else(|| lacks("session"))?;
    let id = log.first_lines().next().and_then(|line| log::salvage(&line, "sessionId"));
    let root = files::read_small(&path.ancestors().nth(2).unwrap_or(path).join(".project_root"))?;
    let prompt = log.first_lines().find_map(|line| {
        let line = log::parse::<Value>(&line).filter(|line| line["type"] == "user")?;
        texts_in(&line["content"]).find(|text| !is_its_own(text)).and_then(start_of)
    });
    let summary = log
        .last_lines()
        .take(SUMMARY_REACH)
        .find_map(|line| start_of(log::parse::<Value>(&line)?["$set"]["summary"].as_str()?));
    let record = Record {
        dirs: vec![root.and_then(|root| DiskPath::trimmed(&root)).ok_or_else(|| lacks("directory"))?],
        left: None,
        resumable: prompt.is_some(),
        title: summary.or(prompt),
        used_at: log.modified_at,
    };
    Ok((id.ok_or_else(|| lacks("session"))?, record))
}
