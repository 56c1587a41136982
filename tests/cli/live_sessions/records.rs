//! Lays out the records that the real programs wrote, which are in fixtures/sessions, and keeps them
//! live with real processes and locks.

use std::fs::File;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};

use rusqlite::Connection;

use crate::support::*;

const CAPTURED_ID: &str = "3f2b8c1e-5a47-4d09-9b6e-0c7d1e2f3a4b";

/// A process that stands outside every worktree, until it is dropped.
pub struct Process(Child);

impl Process {
    pub fn start(w: &World) -> Process {
        Process::running(&mut w.command("cat"))
    }

    pub fn running(command: &mut Command) -> Process {
        Process(command.process_group(0).stdin(Stdio::piped()).spawn().unwrap())
    }

    pub fn writing_to(w: &World, log: impl Fn(u32) -> String) -> Process {
        w.write("log", "");
        let child = w
            .command("cat")
            .stdin(Stdio::piped())
            .stdout(File::create(w.path("log")).unwrap())
            .spawn()
            .unwrap();
        let path = log(child.id());
        w.write(&path, "");
        std::fs::rename(w.path("log"), w.path(&path)).unwrap();
        Process(child)
    }

    pub fn pid(&self) -> u32 {
        self.0.id()
    }

    /// It stays a zombie.
    pub fn kill(&mut self, w: &World) {
        self.0.kill().unwrap();
        eventually("it dies", || w.sh(&format!("ps -o stat= -p {}", self.pid())).starts_with('Z'));
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = (self.0.kill(), self.0.wait());
    }
}

pub struct Held(File);

impl Drop for Held {
    /// Closing would not be enough while another test's fork shares the descriptor.
    fn drop(&mut self) {
        self.0.unlock().unwrap();
    }
}

pub fn hold(w: &World, path: &str) -> Held {
    w.write(path, "");
    let file = File::open(w.path(path)).unwrap();
    file.lock().unwrap();
    Held(file)
}

/// One session's files, for any of the three programs.
pub struct Records<'a> {
    w: &'a World,
    pub id: String,
    pub dir: String,
}

impl Records<'_> {
    pub fn new<'a>(w: &'a World, number: usize, dir: &str) -> Records<'a> {
        Records { w, id: format!("00000000-0000-4000-8000-{number:012x}"), dir: w.path(dir) }
    }

    pub fn captured(&self, name: &str) -> String {
        let text =
            std::fs::read_to_string(format!("{}/fixtures/sessions/{name}", env!("CARGO_MANIFEST_DIR")))
                .unwrap();
        text.replace(CAPTURED_ID, &self.id)
            .replace("/code/tree", &self.dir)
            .replace("/code/repo", &self.w.path("repo"))
    }

    /// A log up to its last line that has `words` in it.
    pub fn until(&self, name: &str, words: &str) -> String {
        let text = self.captured(name);
        let at = text.rfind(words).unwrap();
        text[..at + text[at..].find('\n').unwrap() + 1].to_owned()
    }

    pub fn transcript(&self) -> String {
        format!("home/.claude/projects/-any-name/{}.jsonl", self.id)
    }

    pub fn claude_ended(&self) -> &Self {
        self.w.write(self.transcript(), self.captured("claude/transcript.jsonl"));
        self
    }

    /// Writes `PID.json`, with `changes` to its fields, and gives its path.
    pub fn claude_in(&self, pid: u32, changes: Value) -> String {
        let mut record: Value = serde_json::from_str(&self.captured("claude/process.json")).unwrap();
        let stat = std::fs::read_to_string(format!("/proc/{pid}/stat")).unwrap_or_default();
        let namespace = std::fs::read_link("/proc/self/ns/pid").unwrap_or_default();
        record["pid"] = json!(pid);
        record["procStart"] = json!(stat.rsplit(") ").next().unwrap().split(' ').nth(19));
        record["pidDomain"] = json!(format!("linux:0:{}", namespace.display()));
        record.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
        let path = format!("home/.claude/sessions/{pid}.json");
        self.w.write(&path, record.to_string());
        path
    }

    pub fn rollout(&self) -> String {
        format!("home/.codex/sessions/2026/12/25/rollout-2026-12-25T15-49-11-{}.jsonl", self.id)
    }

    pub fn codex_until(&self, words: &str) -> &Self {
        self.w.write(self.rollout(), self.until("codex/rollout.jsonl", words));
        let mut row: serde_json::Map<String, Value> =
            serde_json::from_str(&self.captured("codex/threads-row.json")).unwrap();
        row["rollout_path"] = json!(self.w.path(&self.rollout()));
        let columns: Vec<&str> = row.keys().map(String::as_str).collect();
        let values: Vec<String> = columns.iter().map(|column| format!("?1 ->> '{column}'")).collect();
        let database = Connection::open(self.w.path("home/.codex/state_5.sqlite")).unwrap();
        let create = format!(
            "PRAGMA synchronous = OFF; CREATE TABLE IF NOT EXISTS threads ({}, UNIQUE (id))",
            columns.join(", ")
        );
        database.execute_batch(&create).unwrap();
        database
            .execute(
                &format!("REPLACE INTO threads VALUES ({})", values.join(", ")),
                [json!(row).to_string()],
            )
            .unwrap();
        self
    }

    pub fn codex_lock(&self) -> Held {
        hold(self.w, &format!("home/.codex/thread-writer-locks/{}.lock", self.id))
    }

    pub fn in_folder(&self, name: &str) -> String {
        format!("home/.copilot/session-state/{}/{name}", self.id)
    }

    pub fn copilot_until(&self, words: &str) -> &Self {
        self.w.write(self.in_folder("workspace.yaml"), self.captured("copilot/workspace.yaml"));
        self.w.write(self.in_folder("events.jsonl"), self.until("copilot/events.jsonl", words));
        self
    }

    pub fn copilot_lock(&self) -> Held {
        hold(self.w, &self.in_folder("inuse.7.hold"))
    }

    #[track_caller]
    pub fn row(&self) -> Value {
        let listing = self.w.rpc("list-sessions");
        let rows: Vec<_> =
            listing["sessions"].as_array().unwrap().iter().filter(|row| row["id"] == self.id).collect();
        assert_eq!(rows.len(), 1, "{listing:#}");
        rows[0].clone()
    }

    #[track_caller]
    pub fn is(&self, state: &str) {
        has(
            &self.row(),
            json!({ "live": true, "state": format!("AGENT_STATE_{state}"), "directory": self.dir }),
        );
    }

    #[track_caller]
    pub fn has_ended(&self) {
        has(&self.row(), json!({ "live": false, "state": null }));
    }
}
