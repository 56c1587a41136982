//! The log of a Codex thread, which is called a rollout.

use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::error::{Code, Result};
use crate::model::{AgentState, DiskPath, SessionId};
use crate::providers::log::{self, Log, id_in};
use crate::providers::provider::Record;
use crate::providers::text::{asked_by, start_of};

/// They are `sessions/YEAR/MONTH/DAY/rollout-TIME-ID.jsonl`.
pub fn paths(folder: &Path, only: Option<&SessionId>) -> Vec<PathBuf> {
    let mut paths = vec![folder.join("sessions")];
    for _level in 0..4 {
        paths = paths.iter().flat_map(|folder| log::entries(folder).unwrap_or_default()).collect();
    }
    paths.retain(|path| id_in(path, ".jsonl").is_some_and(|id| only.is_none_or(|only| *only == id)));
    paths
}

pub fn read(path: &Path) -> Result<Record> {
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

/// What the end of a rollout says of the last turn.
pub struct Turn {
    pub state: AgentState,
    answer: Option<String>,
    /// The call that has no output yet.
    open_call: Option<String>,
}

impl Turn {
    pub fn of(rollout: Option<&Path>) -> Turn {
        let plain = |state| Turn { state, answer: None, open_call: None };
        match rollout.map(Log::open) {
            None | Some(Ok(None)) => plain(AgentState::Idle),
            Some(Ok(Some(mut log))) => Turn::read(&mut log),
            Some(Err(_)) => plain(AgentState::Uncertain),
        }
    }

    /// No line says that a question is open. A command that needs permission and has no output yet is
    /// taken for one, which is wrong for as long as it runs once it is allowed.
    fn read(log: &mut Log) -> Turn {
        let is_whole = log.is_within_reach();
        let (mut answered, mut in_turn, mut open_call) = (Vec::new(), None, None);
        for line in log.last_lines().filter_map(|line| log::parse::<Value>(&line)) {
            let payload = &line["payload"];
            match (line["type"].as_str(), payload["type"].as_str()) {
                (Some("event_msg"), Some("task_complete" | "turn_aborted")) => {
                    let answer = payload["last_agent_message"].as_str().and_then(start_of);
                    return Turn { state: AgentState::Idle, answer, open_call: None };
                }
                (Some("event_msg"), Some("task_started")) => {
                    return Turn { state: in_turn.unwrap_or(AgentState::Thinking), answer: None, open_call };
                }
                (_, Some("function_call_output" | "custom_tool_call_output")) => {
                    answered.push(payload["call_id"].clone())
                }
                (_, Some("function_call" | "custom_tool_call"))
                    if !answered.contains(&payload["call_id"]) =>
                {
                    let arguments =
                        payload["arguments"].as_str().and_then(|json| log::parse(json.as_bytes()));
                    let input: &Value = arguments.as_ref().unwrap_or(&payload["input"]);
                    let asks = asks(&payload["name"], input);
                    if asks || open_call.is_none() {
                        open_call = asked_by(&payload["name"], input);
                    }
                    in_turn = asks.then_some(AgentState::Waiting).or(in_turn).or(Some(AgentState::Thinking));
                }
                (Some("response_item"), _) => in_turn = in_turn.or(Some(AgentState::Thinking)),
                _ => {}
            }
        }
        let state = match (is_whole, in_turn.or((!answered.is_empty()).then_some(AgentState::Thinking))) {
            (_, None) if log.is_whole_and_opens_with("session_meta") => AgentState::Idle,
            // The turn's start is out of reach, and its end would not be.
            (false, Some(state)) => state,
            _ => AgentState::Uncertain,
        };
        Turn { state, answer: None, open_call }
    }

    /// `state` is the daemon's, where that has answered.
    pub fn last_message(self, state: AgentState) -> Option<String> {
        match state {
            AgentState::Idle => self.answer,
            AgentState::Waiting => self.open_call,
            _ => None,
        }
    }
}

/// In code mode the one tool is `exec`, and its input is a script that calls the others.
fn asks(tool: &Value, input: &Value) -> bool {
    let script = input.as_str().filter(|_| tool == "exec").unwrap_or_default();
    tool == "request_user_input"
        || input["sandbox_permissions"] == "require_escalated"
        || (script.contains("sandbox_permissions") && script.contains("require_escalated"))
        || script.contains("request_user_input(")
}
