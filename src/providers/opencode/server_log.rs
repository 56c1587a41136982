//! The end of the log that all opencode processes share. Each marks its lines with a `run` of its own:
//!
//! ```text
//! timestamp=2026-12-30T02:02:29.167Z level=INFO run=46399a0f message=loop session.id=ses_d3b5 step=0
//! timestamp=2026-12-30T02:02:29.621Z level=INFO run=46399a0f message=asking id=per_2c4a permission=bash
//! ```

use std::collections::HashMap;
use std::path::Path;

use bstr::ByteSlice;
use chrono::DateTime;

use crate::model::{SessionId, Timestamp};
use crate::providers::log::Log;

/// A process writes its first line within this many milliseconds of its start.
const START_UP: i64 = 60_000;
/// And asks for permission within this many of recording the call.
const ASKING: i64 = 10_000;

#[derive(Default)]
pub struct ServerLog {
    /// The time of the oldest line that was read, unless that is the log's first.
    cut_at: Option<Timestamp>,
    /// The run that last worked on each session.
    runs: HashMap<Vec<u8>, Vec<u8>>,
    first_lines: HashMap<Vec<u8>, Timestamp>,
    questions: Vec<(Vec<u8>, Timestamp)>,
}

impl ServerLog {
    pub fn read(path: &Path) -> ServerLog {
        let mut read = ServerLog::default();
        let Ok(Some(mut log)) = Log::open(path) else { return read };
        let is_whole = log.is_within_reach();
        for line in log.last_lines() {
            let mut values =
                line.splitn_str(6, " ").map(|field| field.split_once_str("=").unwrap_or_default());
            let (Some((b"timestamp", time)), Some((b"run", run))) = (values.next(), values.nth(1)) else {
                continue;
            };
            let Ok(time) = DateTime::parse_from_rfc3339(&time.to_str_lossy()) else { continue };
            let time = Timestamp(time.timestamp_millis());
            read.cut_at = Some(time).filter(|_| !is_whole);
            read.first_lines.insert(run.to_vec(), time);
            match (values.next(), values.next()) {
                (Some((_, b"loop")), Some((b"session.id", id))) => {
                    read.runs.entry(id.to_vec()).or_insert_with(|| run.to_vec());
                }
                (Some((_, b"asking")), _) => read.questions.push((run.to_vec(), time)),
                _ => {}
            }
        }
        read
    }

    /// False only if the session was last run by another process than one that started then.
    pub fn may_have_run(&self, started_at: Timestamp, id: &SessionId) -> bool {
        let Some(run) = self.runs.get(id.as_str().as_bytes()) else { return true };
        let first = self.first_lines[run].0;
        // The log no longer has the start of a process that is older than its first line.
        let oldest =
            self.cut_at.or(self.first_lines.values().min().copied().map(|at| Timestamp(at.0 - START_UP)));
        if oldest.is_none_or(|oldest| started_at < oldest) {
            return true;
        }
        first <= started_at.0 + START_UP
    }

    /// Whether the session's process asked for permission right after this time.
    pub fn has_asked(&self, id: &SessionId, since: Timestamp) -> bool {
        let run = self.runs.get(id.as_str().as_bytes());
        self.questions
            .iter()
            .any(|(by, at)| Some(by) == run && (since.0..since.0.saturating_add(ASKING)).contains(&at.0))
    }
}
