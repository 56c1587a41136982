//! Ends what an agent has running.

use std::time::{Duration, Instant};

use super::pane_process::{self, PaneProcess};
use super::prompt::provider_of;
use crate::context::Context;
use crate::error::{Code, Result};
use crate::model::SessionId;
use crate::os::process::{self, Signal};
use crate::os::{liveness, platform};
use crate::sessions::providers::codex_daemon::{self, Daemon};
use crate::sessions::providers::{CODEX, Catalog};
use crate::store::AgentRow;
use crate::tmux;
use crate::worktree::LocatedWorktree;

const GRACE: Duration = Duration::from_secs(2);
const DAEMON_PATIENCE: Duration = Duration::from_secs(10);

/// Waits for the pane's processes to leave, so that a delete which follows finds nobody there.
pub fn close_pane(context: &Context, row: &AgentRow) -> Result<()> {
    let failed = |error: crate::error::Error| error.prefixed(format!("cannot close the pane of {}", row.id));
    let process = pane_process::of(context, row);
    let codex = Terminals::of_codex(context, row, &process);
    if let (true, true, Some(pane)) = (codex.own, codex.others, &row.pane) {
        // The daemon does not say which thread is whose, but each terminal knows its own.
        tmux::press_escape(&row.id, pane, &context.deadline).map_err(failed)?;
    }
    let mut groups = match tmux::close(&row.id, row.pane.as_ref(), &context.deadline) {
        Ok(groups) => groups,
        // With no pane on record, this was only a precaution.
        Err(_) if row.pane.is_none() => return Ok(()),
        Err(error) => return Err(failed(error)),
    };
    if groups.is_empty() {
        if let PaneProcess::Running(pid) = process {
            process::signal_group(pid, Signal::HUP);
            groups.push(pid);
        } else if let Some(cause) = pane_process::out_of_reach(&process, row) {
            return Err(failed(
                Code::FailedPrecondition.with(format!("{cause}; end what works in {}", row.dir)),
            ));
        }
    }
    wait_for(row, &groups);
    if codex.own && !codex.others {
        end_codex_threads(context, row)?;
    }
    pane_process::forget(context, &row.id);
    Ok(())
}

fn wait_for(row: &AgentRow, groups: &[i32]) {
    let in_pane =
        |(pid, _): &(i32, _)| platform::process(*pid).is_some_and(|process| groups.contains(&process.group));
    let is_running = || {
        groups.iter().any(|pid| liveness::has_ended(*pid, None) == Some(false))
            || platform::working_in(row.dir.path()).is_ok_and(|found| found.iter().any(in_pane))
    };
    // Closing a pane sends SIGHUP, which a command may ignore.
    for signal in [Signal::TERM, Signal::KILL] {
        let start = Instant::now();
        while is_running() {
            if start.elapsed() > GRACE {
                groups.iter().for_each(|group| process::signal_group(*group, signal));
                break;
            }
            std::thread::sleep(Duration::from_millis(10));
        }
    }
}

/// Who has Codex open in an agent's directory.
#[derive(Default)]
struct Terminals {
    /// The agent has, or had until its pane ended.
    own: bool,
    others: bool,
}

impl Terminals {
    fn of_codex(context: &Context, row: &AgentRow, process: &PaneProcess) -> Terminals {
        if row.pane.is_none() {
            return Terminals::default();
        }
        let workflow = context.config.workflow(&row.workflow).unwrap_or_default();
        let named =
            workflow.command().and_then(provider_of).is_some_and(|provider| provider.name == CODEX.name);
        // The terminal of `codex --worktree` stays where it was started.
        let made_for = LocatedWorktree::read(row.dir.path())
            .ok()
            .and_then(|located| (CODEX.owner)(&located.registration()?.git_dir));
        let is_live =
            |id: SessionId| Catalog::running(context).sessions.iter().any(|session| session.id == id);
        let mut terminals = Terminals { own: named, others: made_for.is_some_and(is_live) };
        let daemon = codex_daemon::pids(context);
        for (pid, _) in platform::working_in(row.dir.path()).unwrap_or_default() {
            let is_codex = platform::process(pid).is_some_and(|process| process.name == CODEX.name);
            if !is_codex || liveness::lineage(pid).any(|above| daemon.contains(&above)) {
                continue;
            }
            match process {
                PaneProcess::Running(process) if liveness::lineage(pid).any(|above| above == *process) => {
                    terminals.own = true
                }
                _ => terminals.others = true,
            }
        }
        terminals
    }
}

/// Codex's daemon goes on with a turn after its pane has closed.
fn end_codex_threads(context: &Context, row: &AgentRow) -> Result<()> {
    let (catalog, located) = (Catalog::running(context), LocatedWorktree::read(row.dir.path())?);
    let in_daemon = catalog.live_in(&located).filter(|session| {
        session.provider.name == CODEX.name
            && session.activity().is_some_and(|activity| activity.pid.is_none())
    });
    let threads: Vec<&SessionId> = in_daemon.map(|session| &session.id).collect();
    if threads.is_empty() {
        return Ok(());
    }
    let silent = || {
        Code::FailedPrecondition
            .with(format!("the turn of {} may go on: Codex's daemon does not answer", row.id))
    };
    let mut daemon = Daemon::connect(context, DAEMON_PATIENCE).ok_or_else(silent)?;
    for id in threads {
        daemon.interrupt(id)?;
        // If this fails, as it does before the first prompt, the daemon lets go in a minute.
        let _ = daemon.unload(id);
    }
    Ok(())
}
