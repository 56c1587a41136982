//! The first process of an agent's pane. A cleaner of /tmp can take tmux's socket away, and then only
//! this says whether the command still runs.

use crate::context::Context;
use crate::error::Result;
use crate::os::{files, liveness, platform};
use crate::store::AgentRow;

pub enum PaneProcess {
    Running(i32),
    Ended,
    /// No pid is on record, and some process works in the agent's directory.
    Unknown,
}

pub fn record(context: &Context, agent_id: &str, pid: i32) -> Result<()> {
    let path = context.home.pane_pid(agent_id);
    files::create_private_dir(path.parent().unwrap_or(&path))?;
    let start = liveness::start_mark(pid).unwrap_or_default();
    files::write_atomically(&path, format!("{pid} {start}").as_bytes())
}

pub fn forget(context: &Context, agent_id: &str) {
    let _ = std::fs::remove_file(context.home.pane_pid(agent_id));
}

pub fn of(context: &Context, row: &AgentRow) -> PaneProcess {
    let text = files::read_text(&context.home.pane_pid(&row.id)).ok().flatten().unwrap_or_default();
    match text.split_once(' ').and_then(|(pid, start)| Some((pid.parse().ok()?, start))) {
        Some((pid, _)) if liveness::has_ended(pid, None) == Some(true) => PaneProcess::Ended,
        Some((pid, start)) => match liveness::start_mark(pid) {
            Some(now) if now == start => PaneProcess::Running(pid),
            Some(_) => PaneProcess::Ended,
            None => PaneProcess::Unknown,
        },
        None => {
            let is_gone = row.pane.as_ref().is_some_and(|pane| !pane.socket.path().exists());
            let is_empty = || platform::working_in(row.dir.path()).is_ok_and(|found| found.is_empty());
            if is_gone && !is_empty() { PaneProcess::Unknown } else { PaneProcess::Ended }
        }
    }
}

/// Why an agent whose pane tmux does not show must not be taken for dead, if it must not.
pub fn out_of_reach(process: &PaneProcess, row: &AgentRow) -> Option<String> {
    let socket = &row.pane.as_ref()?.socket;
    let (running, remedy) = match process {
        PaneProcess::Ended => return None,
        PaneProcess::Running(pid) => {
            (format!("is still running (pid {pid})"), platform::process(*pid).map(|process| process.parent))
        }
        PaneProcess::Unknown => ("may still be running".to_owned(), None),
    };
    let remedy = remedy.map(|server| format!("; `kill -USR1 {server}` has tmux make the socket again"));
    Some(format!("its tmux socket {socket} is lost, and its command {running}{}", remedy.unwrap_or_default()))
}
