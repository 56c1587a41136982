//! The last turn of an opencode session. A message is a row of `message`, and its texts and calls of tools
//! are rows of `part`. Both keep their fields as JSON.

use rusqlite::{Connection, OptionalExtension};
use serde_json::Value;

use crate::model::{AgentState, SessionId, Timestamp};
use crate::providers::log;
use crate::providers::text::{asked_by, start_of};

pub struct Turn {
    /// `None` if the record has a form that is not known.
    pub state: Option<AgentState>,
    /// When its last message was begun.
    pub began_at: Timestamp,
    pub answer: Option<String>,
    pub open_call: Option<OpenCall>,
}

pub struct OpenCall {
    pub asks: Option<String>,
    pub is_question: bool,
    pub changed_at: Timestamp,
}

/// The parts that are no larger than 1 MiB, in their order.
const PARTS: &str = "SELECT time_updated, data FROM part
    WHERE message_id = ? AND octet_length(data) <= 1048576 ORDER BY id LIMIT 100";

/// A person's message can hold a whole diff, so SQLite picks the fields.
const LAST_MESSAGE: &str = "SELECT id, time_created,
        iif(json_valid(data), json_extract(data, '$.role', '$.time.completed', '$.finish'), '')
    FROM message WHERE session_id = ? ORDER BY time_created DESC, id DESC LIMIT 1";

impl Turn {
    pub fn read(connection: &Connection, id: &SessionId) -> rusqlite::Result<Turn> {
        let last = connection
            .prepare_cached(LAST_MESSAGE)?
            .query_row([id.as_str()], |row| {
                Ok((row.get::<_, String>(0)?, row.get(1)?, row.get::<_, String>(2)?))
            })
            .optional()?;
        let Some((message, began_at, fields)) = last else {
            return Ok(Turn::without_messages(connection, id));
        };
        let [role, completed, finish]: [Value; 3] = log::parse(fields.as_bytes()).unwrap_or_default();
        let state = match role.as_str() {
            // After a call of a tool, the next message follows at once.
            Some("assistant") if !completed.is_null() && finish != "tool-calls" => Some(AgentState::Idle),
            Some("assistant" | "user") => Some(AgentState::Thinking),
            _ => None,
        };
        let mut turn = Turn { state, began_at: Timestamp(began_at), answer: None, open_call: None };
        let mut query = connection.prepare_cached(PARTS)?;
        for part in query.query_map([message], |row| Ok((row.get(0)?, row.get::<_, String>(1)?)))? {
            let (changed_at, data) = part?;
            let part: Value = log::parse(data.as_bytes()).unwrap_or_default();
            match (part["type"].as_str(), part["state"]["status"].as_str()) {
                (Some("text"), _) if role == "assistant" => {
                    turn.answer = part["text"].as_str().and_then(start_of)
                }
                (Some("tool"), Some("running")) if turn.open_call.is_none() => {
                    turn.open_call = Some(OpenCall {
                        asks: asked_by(&part["tool"], &part["state"]["input"]),
                        is_question: part["tool"] == "question",
                        changed_at: Timestamp(changed_at),
                    });
                }
                // A refusal ends the turn.
                (Some("tool"), Some("error"))
                    if !completed.is_null() && is_refusal(&part["state"]["error"]) =>
                {
                    turn.state = Some(AgentState::Idle);
                }
                _ => {}
            }
        }
        Ok(turn)
    }

    /// opencode has a second table for messages, of another form. A session that uses it may be at work.
    fn without_messages(connection: &Connection, id: &SessionId) -> Turn {
        let newer = "SELECT max(time_created) FROM session_message WHERE session_id = ?";
        let began_at: Option<i64> =
            connection.query_row(newer, [id.as_str()], |row| row.get(0)).unwrap_or(None);
        let state = began_at.is_none().then_some(AgentState::Idle);
        Turn { state, began_at: Timestamp(began_at.unwrap_or(0)), answer: None, open_call: None }
    }
}

fn is_refusal(error: &Value) -> bool {
    error.as_str().is_some_and(|error| {
        error.starts_with("The user dismissed")
            || (error.starts_with("The user rejected") && !error.contains("feedback"))
    })
}
