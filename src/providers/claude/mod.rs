//! Claude Code. `sessions/PID.json` is there while it runs, and after a kill.

mod transcript;

use std::cell::LazyCell;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde_json::Value;

use super::log;
use super::machine::{CLOCK_SLACK, Machine};
use super::provider::{Claim, Provider, Source};
use super::running::{Activity, Place, Running, Subagent};
use super::text::start_of;
use crate::context::Context;
use crate::error::{Code, Result};
use crate::model::{AgentState, SessionId, Timestamp};
use crate::os::process::{self, Child, Isolation};
use crate::os::{files, liveness, platform};

pub static CLAUDE: Provider = Provider {
    name: "claude",
    command: "claude",
    folder: ".claude",
    moved_by: ("CLAUDE_CONFIG_DIR", ""),
    id_variable: Some("CLAUDE_CODE_SESSION_ID"),
    before_prompt: |_| "-- ",
    running,
    recorded: transcript::recorded,
    worktrees_of: |repository| Some(repository.join(".claude/worktrees")),
    claim,
    stop,
    ..Provider::DEFAULTS
};

fn running(_: &Context, source: &Source, _: &Machine) -> Result<Vec<Running>> {
    let paths = files::children(&source.folder.join("sessions"))?;
    let mut found: Vec<Running> = paths.iter().filter_map(|path| read_process(path)).collect();
    let folders = LazyCell::new(|| log::entries(&source.folder.join("projects")).unwrap_or_default());
    for running in &mut found {
        let Some(id) = &running.id else { continue };
        let stems = transcript::stems(&folders, id);
        let subagents = stems.iter().flat_map(|stem| transcript::subagents(stem));
        let is_elsewhere = |dir: &PathBuf| Some(dir.as_path()) != running.dir();
        running.subagents =
            subagents.map(|one| Subagent { dir: one.dir.filter(is_elsewhere), ..one }).collect();
        let newest = stems.iter().max_by_key(|stem| files::modified_at(&stem.with_extension("jsonl")));
        if let (Ok(activity), Some(stem)) = (&mut running.activity, newest) {
            activity.last_message =
                transcript::last_message(stem, activity.state).or(activity.last_message.take());
        }
    }
    Ok(found)
}

/// The fields of `PID.json`, or as many as are left of it.
struct Fields(Result<Value, Vec<u8>>);

impl Fields {
    fn read(path: &Path) -> Fields {
        let bytes = files::read_small(path).ok().flatten().unwrap_or_default();
        Fields(log::parse(&bytes).ok_or(bytes))
    }

    fn get(&self, key: &str) -> Option<String> {
        let value = match &self.0 {
            Ok(whole) => whole.get(key)?.clone(),
            Err(cut) => log::salvage(cut, key)?,
        };
        match value {
            Value::String(text) => Some(text),
            // A number at the very end of what is left may have lost digits.
            Value::Number(number) if self.0.is_ok() => Some(number.to_string()),
            _ => None,
        }
    }
}

/// `None` once its process has ended.
fn read_process(path: &Path) -> Option<Running> {
    let name = path.file_name()?.to_str()?.strip_suffix(".json")?;
    let mut fields = Fields::read(path);
    let pid: i32 = fields.get("pid").as_deref().unwrap_or(name).parse().ok()?;
    if fields.0.is_err() && liveness::has_ended(pid, None) != Some(true) {
        // It may be in the middle of being written.
        std::thread::sleep(Duration::from_millis(20));
        fields = Fields::read(path);
    }
    let written_at = files::modified_at(path)?;
    let start = fields.get("procStart");
    let is_here = is_of_this_namespace(fields.get("pidDomain").as_deref())
        .unwrap_or_else(|| !platform::hides_pids() || liveness::has_ended(pid, start.as_deref()).is_some());
    if has_ended(pid, start.as_deref(), is_here, written_at) {
        return None;
    }

    let id = fields.get("sessionId").and_then(|id| SessionId::guid(&id));
    // Claude Code's process stands in the session's directory.
    let dir = fields.get("cwd").map(PathBuf::from).filter(|dir| dir.is_absolute());
    let dir = dir.or_else(|| liveness::working_dir(pid).filter(|_| is_here));
    let shown = path.display();
    let damaged = format!("{shown} is damaged, and its process (pid {pid}) is running");
    let place = dir.map_or_else(|| Place::Unreadable(damaged.clone()), Place::Known);
    if !is_here {
        // It may be a model that reads this, and takes any advice.
        let cause = match liveness::is_in_outermost_namespace() {
            true => "in a container, which may be running; if it is not, delete that file",
            false => "outside this sandbox or container, which may be running",
        };
        return Some(Running::doubtful(id, place, format!("{shown} is of a Claude Code {cause}")));
    }
    let Some(id) = id else { return Some(Running::doubtful(None, place, damaged)) };
    let state = match fields.get("status").as_deref() {
        Some("idle") => AgentState::Idle,
        Some("busy") => AgentState::Thinking,
        Some("waiting") => AgentState::Waiting,
        _ => AgentState::Uncertain,
    };
    // `claude --bg` and `/background` make a job, which Claude Code's daemon runs.
    let is_job = |job: &String| fields.get("kind").as_deref() == Some("bg") && SessionId::parse(job).is_ok();
    let activity = Activity {
        is_exact: state != AgentState::Uncertain,
        attach: fields.get("jobId").filter(is_job).map(|job| vec!["attach".to_owned(), job]),
        last_message: fields
            .get("waitingFor")
            .filter(|_| state == AgentState::Waiting)
            .as_deref()
            .and_then(start_of),
        ..Activity::inferred(state, Some(pid))
    };
    Some(Running {
        title: fields.get("name").as_deref().and_then(start_of),
        used_at: Some(written_at),
        ..Running::new(id, place, activity)
    })
}

/// `pidDomain` ends in the namespace, as in `linux:MACHINE:pid:[4026531836]`. `None` if it names none.
fn is_of_this_namespace(domain: Option<&str>) -> Option<bool> {
    let domain = domain.filter(|domain| domain.contains("pid:["))?;
    Some(liveness::pid_namespace().is_some_and(|own| domain.ends_with(&own)))
}

fn has_ended(pid: i32, start: Option<&str>, is_here: bool, written_at: Timestamp) -> bool {
    let came_later =
        |start: Option<Timestamp>| start.is_some_and(|start| start.0 > written_at.0 + CLOCK_SLACK);
    if !is_here {
        return came_later(liveness::booted_at());
    }
    match liveness::has_ended(pid, start) {
        Some(true) => true,
        Some(false) if start.is_some() => false,
        // With no start time to compare, a process that is younger than the file did not write it.
        _ => came_later(liveness::started_at(pid)),
    }
}

/// The process in the reason of a worktree's lock: `claude session NAME (pid P start T)`, and for a
/// subagent `claude agent ID (pid P start T)`.
#[derive(Debug, PartialEq)]
pub struct LockReason<'a> {
    pub pid: i32,
    pub start: Option<&'a str>,
}

impl LockReason<'_> {
    pub fn parse(reason: &str) -> Option<LockReason<'_>> {
        let (_, process) = reason.strip_prefix("claude ")?.strip_suffix(')')?.rsplit_once(" (pid ")?;
        let (pid, start) =
            process.split_once(" start ").map_or((process, None), |(pid, start)| (pid, Some(start)));
        Some(LockReason { pid: pid.parse().ok().filter(|pid| *pid > 0)?, start })
    }
}

fn claim(git_dir: &Path) -> Option<Claim> {
    let reason = files::read_text(&git_dir.join("locked")).ok()??;
    let LockReason { pid, start } = LockReason::parse(reason.trim())?;
    (liveness::has_ended(pid, start) != Some(true)).then_some(Claim::Process(pid))
}

fn stop(context: &Context, source: &Source, running: &Running) -> Result<()> {
    let Ok(Activity { attach: Some(attach), .. }) = &running.activity else { return Ok(()) };
    let words = source.command(&["stop".to_owned(), attach[1].clone()]);
    let label = format!("claude stop {}", attach[1]);
    let command =
        process::command(&process::find_program(&words[0].to_string_lossy())?, &words[1..]).dir("/");
    let output =
        Child::start(label.clone(), &command, Vec::new(), Isolation::Group, &context.deadline)?.finish()?;
    match output.status.success() {
        true => Ok(()),
        false => Err(Code::Unavailable.with(format!("`{label}` failed: {}", output.stderr))),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn no_name_can_pass_for_the_holder_of_a_lock(name in "[ -~]{0,9}( \\(pid 7\\))?", pid in 1..i32::MAX) {
            let reason = format!("claude session {name} (pid {pid} start 42)");
            prop_assert_eq!(LockReason::parse(&reason), Some(LockReason { pid, start: Some("42") }));
            prop_assert_eq!(LockReason::parse(&reason[1..]), None);
        }
    }
}
