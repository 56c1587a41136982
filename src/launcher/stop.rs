//! Ends what an agent has running.

use std::path::Path;
use std::time::{Duration, Instant};

use super::prompt::provider_of;
use crate::context::Context;
use crate::error::{Code, Result};
use crate::model::SessionId;
use crate::os::process::{self, Signal};
use crate::os::{liveness, platform};
use crate::presence::pane_process::{self, PaneProcess};
use crate::presence::{Occasion, Processes};
use crate::providers;
use crate::providers::codex::{self, CODEX};
use crate::sessions::{Catalog, Session};
use crate::store::AgentRow;
use crate::tmux;
use crate::worktree::LocatedWorktree;

const GRACE: Duration = Duration::from_secs(2);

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
    if let Ok(located) = LocatedWorktree::read(row.dir.path()) {
        let workflow = context.config.workflow(&row.workflow).unwrap_or_default();
        let started = workflow.command().and_then(provider_of);
        let is_its_own = |session: &Session| match session.provider.name == CODEX.name {
            true => codex.own && !codex.others,
            // A job does not say which terminal it came from. In another's worktree it may be theirs.
            false => !row.occupant && started.is_none_or(|started| started.name == session.provider.name),
        };
        let mut marks = end_background_sessions(context, &located, is_its_own)?;
        marks.push(format!("KOMRAD_AGENT={}", row.id));
        end_leftovers(context, row.dir.path(), &marks);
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
        if !ends_soon(is_running) {
            groups.iter().for_each(|group| process::signal_group(*group, signal));
        }
    }
    ends_soon(is_running);
}

fn ends_soon(is_running: impl Fn() -> bool) -> bool {
    let start = Instant::now();
    while is_running() {
        if start.elapsed() > GRACE {
            return false;
        }
        std::thread::sleep(Duration::from_millis(10));
    }
    true
}

/// Ends those of the worktree's background sessions that are `wanted`, and gives their marks.
fn end_background_sessions(
    context: &Context,
    located: &LocatedWorktree,
    is_wanted: impl Fn(&Session) -> bool,
) -> Result<Vec<String>> {
    let (catalog, mut marks) = (Catalog::running(context), Vec::new());
    for session in catalog.in_background(located).filter(|session| is_wanted(session)) {
        session.stop(&context.for_a_change())?;
        let pid = session.activity().and_then(|activity| activity.pid);
        ends_soon(|| pid.is_some_and(|pid| liveness::has_ended(pid, None) == Some(false)));
        marks.extend(session.marks().map(|(name, id)| format!("{name}={id}")));
    }
    Ok(marks)
}

/// Ends the sessions that work in the worktree with no terminal, whoever started them.
pub fn end_unattended(context: &Context, located: &LocatedWorktree) -> Result<()> {
    let has_terminal = !codex_terminals(context, &located.dir).is_empty();
    let is_unattended = |session: &Session| session.provider.name != CODEX.name || !has_terminal;
    end_leftovers(context, &located.dir, &end_background_sessions(context, located, is_unattended)?);
    Ok(())
}

/// Ends what an agent or a session started, and still uses `dir`: a server under `nohup`, say. Such a process
/// has one of the `marks`, which are `NAME=VALUE`, in its environment. So may a daemon that the agent happened
/// to start for everybody, and all that runs below that.
fn end_leftovers(context: &Context, dir: &Path, marks: &[String]) {
    let is_marked = |pid: &i32| marks.iter().any(|mark| platform::was_given(*pid, mark));
    let visitors = Processes::new(Occasion::Removing).in_dir(dir).unwrap_or_default();
    let mut pids: Vec<i32> = visitors.iter().map(|visitor| visitor.pid).collect();
    pids.dedup();
    pids.retain(is_marked);
    if pids.is_empty() {
        return;
    }
    let sessions = Catalog::running(context).sessions;
    let in_background = sessions.iter().filter(|session| session.attach().is_some());
    let mut shared = providers::daemons(&context.home);
    shared.extend(in_background.filter_map(|session| session.activity()?.pid));
    let caller: Vec<i32> = liveness::lineage(std::process::id().cast_signed()).collect();
    pids.retain(|pid| !caller.contains(pid) && !liveness::lineage(*pid).any(|above| shared.contains(&above)));
    for signal in [Signal::TERM, Signal::KILL] {
        // A pid may have been given out again meanwhile.
        pids.retain(is_marked);
        pids.iter().for_each(|pid| process::signal(*pid, signal));
        ends_soon(|| pids.iter().any(|pid| liveness::has_ended(*pid, None) == Some(false)));
    }
}

/// The Codex processes that stand in `dir`, other than its daemon.
fn codex_terminals(context: &Context, dir: &Path) -> Vec<i32> {
    let daemons = providers::daemons(&context.home);
    let is_terminal = |pid: &i32| {
        platform::process(*pid).is_some_and(|process| process.name == CODEX.command)
            && !liveness::lineage(*pid).any(|above| daemons.contains(&above))
    };
    platform::working_in(dir)
        .unwrap_or_default()
        .into_iter()
        .map(|(pid, _)| pid)
        .filter(is_terminal)
        .collect()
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
            .and_then(|located| codex::owner(&located.registration()?.git_dir));
        let is_live =
            |id: SessionId| Catalog::running(context).sessions.iter().any(|session| session.id == id);
        let mut terminals = Terminals { own: named, others: made_for.is_some_and(is_live) };
        for pid in codex_terminals(context, row.dir.path()) {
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
