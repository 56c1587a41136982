//! What the three agents send to a hook, and what they take back.

use std::io::{self, Read};
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::error::{Code, IoContext, Result};
use crate::model::SessionId;
use crate::ops::session::notes::SessionOrigin;

/// An input can hold the whole text of a file that is about to be written.
const MAX_INPUT: u64 = 32 << 20;

/// Those of Claude Code and Copilot CLI, which name one file.
const EDITING_TOOLS: [&str; 6] = ["Write", "Edit", "MultiEdit", "NotebookEdit", "create", "edit"];
/// Codex edits with a patch, in a tool of its own or through the shell, and so does Copilot CLI with a GPT
/// model. These start the lines that name a file.
const PATCH_HEADS: [&str; 4] = ["*** Add File: ", "*** Update File: ", "*** Delete File: ", "*** Move to: "];

#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum HookEvent {
    #[serde(alias = "sessionStart")]
    SessionStart,
    #[serde(alias = "preToolUse")]
    PreToolUse,
    /// From Claude Code alone, as is the next.
    WorktreeCreate,
    WorktreeRemove,
    #[serde(other)]
    Other,
}

#[derive(Deserialize)]
pub struct Input {
    #[serde(rename = "hook_event_name", alias = "hookEventName")]
    pub event: HookEvent,
    #[serde(alias = "sessionId")]
    session_id: Option<String>,
    /// Copilot CLI runs a hook in the plugin's folder, so only this says where the session is.
    #[serde(default)]
    pub cwd: PathBuf,
    #[serde(default, rename = "source")]
    pub start: SessionOrigin,
    #[serde(default, alias = "toolName")]
    tool_name: String,
    #[serde(default, alias = "toolInput")]
    tool_input: Value,
    /// Of the worktree to create.
    pub name: Option<String>,
    pub worktree_path: Option<PathBuf>,
}

impl Input {
    pub fn read(source: impl Read) -> Result<Input> {
        let mut source = serde_json::Deserializer::from_reader(io::BufReader::new(source.take(MAX_INPUT)));
        // Nothing after the object is waited for.
        let mut input = Input::deserialize(&mut source).map_err(|error| {
            Code::InvalidArgument
                .with(format!("a hook takes one JSON object of up to 32 MiB on standard input: {error}"))
        })?;
        if !input.cwd.is_absolute() {
            input.cwd = std::env::current_dir().cannot("find", "the current directory")?.join(input.cwd);
        }
        Ok(input)
    }

    pub fn session(&self) -> Option<SessionId> {
        SessionId::parse(self.session_id.as_ref()?).ok()
    }

    /// The files that the tool is about to change.
    pub fn edited_files(&self) -> Vec<PathBuf> {
        let text = |key: &str| self.tool_input.get(key)?.as_str();
        let named = ["file_path", "notebook_path", "path"]
            .into_iter()
            .filter_map(text)
            .filter(|_| EDITING_TOOLS.contains(&&*self.tool_name));
        let patch = text("command").or(self.tool_input.as_str()).unwrap_or_default().lines();
        let patched = patch.filter_map(|line| PATCH_HEADS.iter().find_map(|head| line.strip_prefix(head)));
        named.chain(patched).map(|path| self.cwd.join(path)).collect()
    }

    /// The answer that gives the model a note, and neither stops nor approves a tool. Copilot CLI ignores the form that the others take, and
    /// Codex fails a hook that prints both.
    pub fn with_note(&self, note: &str) -> Vec<u8> {
        let answer = if std::env::var_os("COPILOT_PLUGIN_ROOT").is_some() {
            json!({ "additionalContext": note })
        } else {
            json!({ "hookSpecificOutput": { "hookEventName": self.event, "additionalContext": note } })
        };
        answer.to_string().into_bytes()
    }
}
