//! What the three agents send to a hook, and what they take back.
//!
//! At `PreToolUse` they also send `tool_name` and `tool_input`. These tools edit files:
//!
//! | Agent | `tool_name` | The file |
//! | --- | --- | --- |
//! | Claude Code | `Write`, `Edit` | `tool_input.file_path`, absolute |
//! | Copilot CLI | `Write`, `Edit` (its model knows them as `create` and `edit`) | `tool_input.path` |
//! | Codex | `apply_patch` | in the patch, `tool_input.command`: after `*** Add File: `, `*** Update File: `, `*** Delete File: ` or `*** Move to: `; it can be relative to `cwd` |
//!
//! `with_note` is right for that event too. It has no `permissionDecision`, so the tool is neither
//! stopped nor approved, and the model reads the note with the tool's result.

use std::io::{self, Read};
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::error::{Code, IoContext, Result};
use crate::model::SessionId;
use crate::ops::session::notes::Start;

/// An input can hold the whole text of a file that is about to be written.
const MAX_INPUT: u64 = 32 << 20;

#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Event {
    #[serde(alias = "sessionStart")]
    SessionStart,
    /// From Claude Code alone, as is the next.
    WorktreeCreate,
    WorktreeRemove,
    #[serde(other)]
    Other,
}

#[derive(Deserialize)]
pub struct Input {
    #[serde(rename = "hook_event_name", alias = "hookEventName")]
    pub event: Event,
    #[serde(alias = "sessionId")]
    session_id: Option<String>,
    /// Copilot CLI runs a hook in the plugin's folder, so only this says where the session is.
    #[serde(default)]
    pub cwd: PathBuf,
    #[serde(default, rename = "source")]
    pub start: Start,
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

    /// The answer that gives the model a note. Copilot CLI ignores the form that the others take, and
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
