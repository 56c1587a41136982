//! Brings agents' states up to date at the moment that they are asked for. There is no daemon.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use super::claim::launch_lock;
use super::pane_process::{self, PaneProcess};
use super::recorded::{self, Sighting};
use super::{marks, screen};
use crate::context::Context;
use crate::error::Result;
use crate::model::{AgentState, DiskPath};
use crate::os::lock::Lock;
use crate::presence::agents;
use crate::sessions::Catalog;
use crate::store::{AgentRow, warn_not_recording};
use crate::tmux::{self, Screen};

type ObservedState = (AgentState, String);

/// The agents that are `wanted`, oldest first. A change of state is recorded.
pub fn observe(context: &Context, wanted: impl Fn(&AgentRow) -> bool) -> Result<Vec<AgentRow>> {
    let mut rows = agents::followed(context, None)?;
    rows.retain(wanted);
    refresh(context, rows)
}

/// The agents whose directory this is, oldest first.
pub fn in_dir(context: &Context, dir: &Path) -> Result<Vec<AgentRow>> {
    let mut rows = agents::followed(context, Some(dir))?;
    rows.retain(|row| row.dir.path() == dir);
    refresh(context, rows)
}

fn refresh(context: &Context, mut rows: Vec<AgentRow>) -> Result<Vec<AgentRow>> {
    let mut readings = read_panes(context, &rows)?;
    let is_interrupted =
        |row: &AgentRow| row.state == AgentState::SettingUp && !Lock::is_held(&launch_lock(context, &row.id));
    for row in rows.iter().filter(|row| is_interrupted(row)) {
        let error =
            format!("the launch was interrupted; try again with `komrad rpc retry-agent --id {}`", row.id);
        readings.insert(row.id.clone(), (AgentState::FailedToCreate, error));
    }

    let differs = |row: &&AgentRow| {
        readings.get(&row.id).is_some_and(|(state, error)| (state, error) != (&row.state, &row.error))
    };
    let stale: HashMap<String, AgentRow> =
        rows.iter().filter(differs).map(|row| (row.id.clone(), row.clone())).collect();
    if stale.is_empty() {
        return Ok(rows);
    }
    let apply = |row: &mut AgentRow| {
        // If another call has changed the row meanwhile, that call knew better.
        if stale.get(&row.id) == Some(row) {
            let (state, error) = &readings[&row.id];
            row.enter(*state, error);
        }
    };
    match context.store.update_agents(&stale.keys().map(String::as_str).collect::<Vec<_>>(), apply) {
        Ok(updated) => {
            let mut updated: HashMap<String, AgentRow> =
                updated.into_iter().map(|row| (row.id.clone(), row)).collect();
            rows = rows.into_iter().map(|row| updated.remove(&row.id).unwrap_or(row)).collect();
        }
        Err(error) => {
            warn_not_recording(&error.message);
            rows.iter_mut().for_each(apply);
        }
    }
    Ok(rows)
}

fn read_panes(context: &Context, rows: &[AgentRow]) -> Result<HashMap<String, ObservedState>> {
    let mut by_socket: BTreeMap<&DiskPath, Vec<(&AgentRow, &str)>> = BTreeMap::new();
    for (row, pane) in rows.iter().filter_map(|row| Some((row, row.pane.as_ref()?))) {
        by_socket.entry(&pane.socket).or_default().push((row, &pane.id));
    }
    if by_socket.is_empty() {
        return Ok(HashMap::new());
    }
    let mut sightings = Vec::new();
    for (socket, agents) in by_socket {
        let panes: Vec<(&str, &str)> = agents.iter().map(|(row, pane)| (row.id.as_str(), *pane)).collect();
        let screens = tmux::capture(socket, &panes, &context.deadline);
        context.deadline.check()?;
        for (index, (row, _)) in agents.iter().enumerate() {
            sightings.push(match &screens {
                Ok(screens) => sight(context, row, &screens[index]),
                Err(error) => out_of_sight(
                    row,
                    &pane_process::of(context, row),
                    format!("its pane cannot be read: {}", error.message),
                ),
            });
        }
    }
    let (catalog, all) = (Catalog::running(context), context.store.agents()?);
    let reading = |sighting: Sighting| {
        (sighting.row.id.clone(), (recorded::state_of(context, &catalog, &sighting, &all), sighting.error))
    };
    Ok(sightings.into_iter().map(reading).collect())
}

fn out_of_sight<'a>(row: &'a AgentRow, process: &PaneProcess, error: String) -> Sighting<'a> {
    let pid = if let PaneProcess::Running(pid) = process { Some(*pid) } else { None };
    Sighting { row, pid, state: AgentState::Uncertain, error }
}

fn sight<'a>(context: &Context, row: &'a AgentRow, screen: &Screen) -> Sighting<'a> {
    let cause = match screen {
        Screen::Running { pid, text } => {
            let workflow = context.config.workflow(&row.workflow).unwrap_or_default();
            return Sighting {
                row,
                pid: *pid,
                state: marks::state_of(text, &workflow.marks),
                error: String::new(),
            };
        }
        Screen::Exited { status, text } => {
            let last = screen::lines(text).into_iter().rfind(|line| !line.text.starts_with("Pane is dead"));
            format!(
                "its command has ended{}{}",
                if status.is_empty() { String::new() } else { format!(" with status {status}") },
                last.map(|line| format!(" ({})", line.text)).unwrap_or_default()
            )
        }
        Screen::Gone => {
            let process = pane_process::of(context, row);
            if let Some(cause) = pane_process::out_of_reach(&process, row) {
                return out_of_sight(row, &process, cause);
            }
            "its pane is gone".to_owned()
        }
    };
    out_of_sight(
        row,
        &PaneProcess::Ended,
        format!("{cause}; start it again with `komrad rpc retry-agent --id {}`", row.id),
    )
}
