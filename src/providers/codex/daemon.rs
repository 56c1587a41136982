//! Codex's daemon, which runs the turns of every Codex terminal and outlives them. It speaks JSON-RPC
//! over a WebSocket.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use serde::Deserialize;
use serde_json::{Value, json};
use tungstenite::{Message, WebSocket};

use crate::context::Context;
use crate::error::{Code, Result};
use crate::model::{AgentState, SessionId};
use crate::os::files;
use crate::os::liveness;
use crate::os::socket::{self, LocalSocket};
use crate::providers::log;

/// The pids of the daemon and of its updater. They stand where the first Codex was started, which says
/// nothing of where they work.
pub fn pids(folder: &Path) -> Vec<i32> {
    let pid_in = |name: &str| {
        let bytes = files::read_small(&folder.join("app-server-daemon").join(name)).ok()??;
        let pid = log::salvage(&bytes, "pid").or_else(|| log::parse(&bytes))?;
        let start = log::salvage::<u64>(&bytes, "startTicks").map(|ticks| ticks.to_string());
        (liveness::has_ended(pid, start.as_deref()) != Some(true)).then_some(pid)
    };
    ["daemon.pid", "daemon-updater.pid"].into_iter().filter_map(pid_in).collect()
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Thread {
    pub cwd: PathBuf,
    /// A side thread, such as the one that thinks of a title.
    #[serde(default)]
    pub ephemeral: bool,
    #[serde(default)]
    status: Value,
}

impl Thread {
    /// `None` if the daemon does not run it.
    pub fn state(&self) -> Option<AgentState> {
        let mut flags = self.status["activeFlags"].as_array().into_iter().flatten().filter_map(Value::as_str);
        match self.status["type"].as_str()? {
            "idle" | "systemError" => Some(AgentState::Idle),
            "active" if flags.any(|flag| flag.starts_with("waiting")) => Some(AgentState::Waiting),
            "active" => Some(AgentState::Thinking),
            _ => None,
        }
    }
}

pub struct Daemon {
    socket: WebSocket<LocalSocket>,
    last_id: u64,
    gives_up_at: Instant,
}

impl Daemon {
    /// `None` if none answers. The whole talk gets `patience`, so one that hangs costs little.
    pub fn connect(context: &Context, folder: &Path, patience: Duration) -> Option<Daemon> {
        let path = folder.join("app-server-control/app-server-control.sock");
        let patience = patience.min(context.deadline.remaining());
        let stream = socket::connect(&path, patience).ok()?;
        let (socket, _) = tungstenite::client("ws://localhost/", stream).ok()?;
        let mut daemon = Daemon { socket, last_id: 0, gives_up_at: Instant::now() + patience };
        let client = json!({ "clientInfo": { "name": "komrad", "version": env!("CARGO_PKG_VERSION") } });
        daemon.call("initialize", client).ok()?;
        daemon.socket.send(Message::text(json!({ "method": "initialized" }).to_string())).ok()?;
        Some(daemon)
    }

    fn call(&mut self, method: &str, params: Value) -> Result<Value> {
        let failed =
            |cause: String| Code::FailedPrecondition.with(format!("Codex's daemon failed {method}: {cause}"));
        self.last_id += 1;
        let request = json!({ "id": self.last_id, "method": method, "params": params });
        self.socket.send(Message::text(request.to_string())).map_err(|error| failed(error.to_string()))?;
        while Instant::now() < self.gives_up_at {
            let message = self.socket.read().map_err(|error| failed(error.to_string()))?;
            let mut reply: Value = log::parse(&message.into_data()).unwrap_or_default();
            // Its own notices and questions come in between.
            if reply["id"] == self.last_id && reply["method"].is_null() {
                let result = reply.get_mut("result").map(Value::take);
                return result.ok_or_else(|| failed(reply["error"]["message"].to_string()));
            }
        }
        Err(failed("no answer in time".to_owned()))
    }

    pub fn thread(&mut self, id: &SessionId) -> Option<Thread> {
        let reply = self.call("thread/read", json!({ "threadId": id })).ok()?;
        Thread::deserialize(&reply["thread"]).ok()
    }

    /// Ends the turn that the thread is in, if it is in one.
    pub fn interrupt(&mut self, id: &SessionId) -> Result<()> {
        let is_in_turn = |daemon: &mut Daemon| {
            daemon
                .thread(id)
                .is_none_or(|thread| thread.state().is_some_and(|state| state != AgentState::Idle))
        };
        if !is_in_turn(self) {
            return Ok(());
        }
        let turns = self.call("thread/turns/list", json!({ "threadId": id, "limit": 1 }))?;
        match self.call("turn/interrupt", json!({ "threadId": id, "turnId": turns["data"][0]["id"] })) {
            Err(error) if is_in_turn(self) => Err(error),
            _ => Ok(()),
        }
    }

    /// Makes the daemon let go of the thread now, and not in a minute. Archiving is the one call that
    /// does so, and a thread can be resumed only while it is not archived.
    pub fn unload(&mut self, id: &SessionId) -> Result<()> {
        self.call("thread/archive", json!({ "threadId": id }))?;
        self.call("thread/unarchive", json!({ "threadId": id })).map(drop)
    }
}
