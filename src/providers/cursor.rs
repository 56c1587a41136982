//! Cursor's CLI, which has been read about and not run. Its manual gives the folder of its worktrees and the
//! command that resumes. That a chat is `chats/HASH/ID/meta.json` is known only from other programs that read it.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::log;
use super::machine::{Chat, Machine, running_chats};
use super::provider::{Provider, Record, Recorded, Source};
use super::running::{Activity, Running};
use super::text::start_of;
use super::unchanged;
use crate::context::Context;
use crate::error::{Code, Result};
use crate::model::{AgentState, DiskPath, SessionId};
use crate::os::{files, platform};

pub static CURSOR: Provider = Provider {
    name: "cursor",
    command: "cursor-agent",
    folder: ".cursor",
    moved_by: ("CURSOR_CONFIG_DIR", ""),
    running,
    recorded,
    worktrees: |home, _| vec![home.user.join(".cursor/worktrees")],
    ..Provider::DEFAULTS
};

const META: &str = "meta.json";

fn running(context: &Context, source: &Source, machine: &Machine) -> Result<Vec<Running>> {
    if !source.folder.join("chats").exists() {
        return Ok(Vec::new());
    }
    // It is installed in a folder of the first name, and linked to under both.
    let pids = machine
        .programs(|program| program.iter().any(|name| name == "cursor-agent") || program.ends_with("agent"));
    if pids.is_empty() && !platform::hides_processes() {
        return Ok(Vec::new());
    }
    let chat = |(id, record): (SessionId, Result<Record>)| {
        let mut record = record.ok()?;
        Some(Chat { id, dir: record.dirs.pop()?, written_at: record.used_at?, path: PathBuf::new() })
    };
    let chats = recorded(context, source, None).sessions.into_iter().filter_map(chat).collect();
    Ok(running_chats(&pids, chats, |_, pid| Activity::inferred(AgentState::Uncertain, Some(pid))))
}

fn recorded(context: &Context, source: &Source, only: Option<&SessionId>) -> Recorded {
    let mut errors = Vec::new();
    let named = |folder: PathBuf| Some((SessionId::guid(folder.file_name()?.to_str()?)?, folder));
    let projects = log::entries_of([source.folder.join("chats")], &mut errors);
    let (ids, folders): (Vec<_>, Vec<_>) =
        log::entries_of(projects, &mut errors).into_iter().filter_map(named).unzip();
    let records =
        unchanged::read_each(context, &source.folder, &folders, |folder| vec![folder.join(META)], read_chat);
    let sessions = ids.into_iter().zip(records).filter(|(id, _)| only.is_none_or(|only| only == id));
    Recorded { sessions: sessions.filter_map(|(id, read)| Some((id, read.transpose()?))).collect(), errors }
}

/// `None` for a subagent's chat.
fn read_chat(folder: &Path) -> Result<Option<Record>> {
    let path = folder.join(META);
    let Some(bytes) = files::read_small(&path)? else { return Ok(None) };
    let damaged = || Code::FailedPrecondition.with(format!("{} is damaged", path.display()));
    let meta: Value = log::parse(&bytes).ok_or_else(damaged)?;
    Ok((meta["isSubagent"] != true).then(|| Record {
        dirs: meta["cwd"].as_str().map(DiskPath::new).into_iter().collect(),
        left: None,
        title: meta["title"].as_str().and_then(start_of),
        used_at: files::modified_at(&path),
        resumable: meta["hasConversation"] != false,
    }))
}
