//! Takes an agent from its row to a running pane: cut the worktree, run the setup, start the command.
//! The row comes first, so that whatever happens next, something accounts for the directory.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::Path;
use std::time::Duration;

use super::{cleanup, launch_lock};
use crate::context::Context;
use crate::error::{Code, IoContext, Result};
use crate::model::{AcceptedRisks, AgentState, Oid};
use crate::os::files;
use crate::os::lock::Lock;
use crate::os::process::{self, Child, Isolation};
use crate::store::{AgentRow, Pane};
use crate::tmux;
use crate::trash::{Judged, Trash};
use crate::worktree::{LocatedWorktree, Repository, base, discover};

#[derive(Clone, Copy, PartialEq)]
pub enum Steps {
    All,
    /// For a worktree that is already set up.
    CommandOnly,
}

/// Proof that no other call is launching or deleting this agent.
pub struct Claim(#[expect(dead_code, reason = "held for its drop")] Lock);

pub fn claim(context: &Context, id: &str) -> Result<Claim> {
    // Readers probe the lock for an instant, so it is worth a short wait.
    let lock =
        Lock::acquire(&launch_lock(context, id), &context.deadline.at_most(Duration::from_millis(500)));
    lock.map(Claim).map_err(|error| match error.code {
        Code::DeadlineExceeded => Code::FailedPrecondition
            .with(format!("the agent {id} is still being set up; wait for that to end")),
        _ => error,
    })
}

/// A failure is recorded on the row that this returns, and does not fail the call.
pub fn launch(
    context: &Context,
    row: &AgentRow,
    _claim: Claim,
    steps: Steps,
    start: Option<Oid>,
) -> Result<AgentRow> {
    let context = &context.uninterruptible();
    let gone = || Code::NotFound.with(format!("the agent {} has been deleted", row.id));
    let update = |change: &mut dyn FnMut(&mut AgentRow)| {
        context.store.update_agents(&[&row.id], change)?.pop().ok_or_else(gone)
    };
    let old_pane = row.pane.as_ref();
    let setting_up = update(&mut |row| {
        row.pane = None;
        row.enter(AgentState::SettingUp, "");
    })?;
    let outcome =
        prepare(context, &setting_up, steps, start).and_then(|()| start_command(context, row, old_pane));
    let launched = update(&mut |row| match &outcome {
        Ok(None) => row.enter(AgentState::Idle, ""),
        Ok(Some(_)) if !row.is_live() => row.enter(AgentState::Idle, ""),
        Ok(pane) => {
            row.pane.clone_from(pane);
            row.enter(AgentState::Uncertain, "");
        }
        Err(error) => row.enter(AgentState::FailedToCreate, &error.message),
    })?;
    if let Ok(Some(pane)) = &outcome
        && !launched.is_live()
    {
        tmux::close(&row.id, Some(pane), &context.deadline)?;
    }
    Ok(launched)
}

/// Whether komrad made the directory for this agent. A directory that it took over is left as it is.
fn is_own_worktree(row: &AgentRow) -> bool {
    row.dir.bytes().ends_with(row.id.as_bytes())
}

fn prepare(context: &Context, row: &AgentRow, steps: Steps, start: Option<Oid>) -> Result<()> {
    let (dir, workflow) = (row.dir.path(), context.config.workflow(&row.workflow)?);
    let sets_up = steps == Steps::All && is_own_worktree(row);
    if sets_up && (row.uncut || !files::exists(dir)?) {
        cut(context, row, start)?;
        context
            .store
            .update_agents(&[&row.id], |row| (row.uncut, row.identity) = (false, files::identity(dir)))?;
    }
    if !dir.is_dir() {
        return Err(Code::NotFound.with(format!("its directory {} is gone", dir.display())));
    }
    workflow.setup().filter(|_| sets_up).map_or(Ok(()), |setup| run_setup(context, row, setup))
}

fn cut(context: &Context, row: &AgentRow, start: Option<Oid>) -> Result<()> {
    let dir = row.dir.path();
    let gone = || Code::NotFound.with(format!("its repository {} is gone", row.git_dir));
    let repository = Repository::at(context, row.git_dir.path(), None)?.ok_or_else(gone)?;
    // Two `git worktree add` at once can each die on the other's half-written registration.
    let lock = format!("repository-{:x}", xxhash_rust::xxh3::xxh3_64(row.git_dir.bytes()));
    let _alone = Lock::acquire(&context.home.lock(&lock), &context.deadline)?;

    if clear_earlier_attempt(context, row)? == Attempt::Whole {
        return Ok(());
    }
    if !row.adopted && !repository.git.has_branch(&row.branch)? {
        let start = start.map_or_else(|| commit_of_base(context, &repository, row), Ok)?;
        repository.git.create_ref(&row.branch.with_prefix("refs/heads/"), start)?;
    }
    files::create_private_dir(&context.home.worktrees())?;
    repository.git.add_worktree(dir, &row.branch)
}

#[derive(PartialEq)]
enum Attempt {
    Whole,
    Cleared,
}

/// A checkout that got to its end is kept, whatever failed after it. Half of one cannot be told from
/// somebody's edits, so it goes to the trash.
fn clear_earlier_attempt(context: &Context, row: &AgentRow) -> Result<Attempt> {
    let dir = row.dir.path();
    if let Some(registration) = discover::registration_of(row.git_dir.path(), dir) {
        if files::exists(dir)? && files::exists(&registration.git_dir.join("index"))? {
            return Ok(Attempt::Whole);
        }
        // Git locks a worktree while it checks it out, and that git was killed.
        if registration.lock_reason()?.as_deref() == Some("initializing") {
            let lock = registration.git_dir.join("locked");
            std::fs::remove_file(&lock).cannot("delete", &lock)?;
        }
    } else if !files::exists(dir)? {
        return Ok(Attempt::Cleared);
    }
    let trash = Trash::lock(context)?;
    let judged = match files::exists(dir)? {
        true => Some(Judged::pass(
            context,
            LocatedWorktree::read(dir)?,
            &AcceptedRisks { force: true, allow: Vec::new() },
        )?),
        false => cleanup::left_behind(context, row)?,
    };
    judged.map(|judged| trash.put(judged, None)).transpose().map(|_| Attempt::Cleared)
}

fn commit_of_base(context: &Context, repository: &Repository, row: &AgentRow) -> Result<Oid> {
    let wish = base::Wish { agents: Some(&row.base), ..base::Wish::default() };
    let base = base::resolve(context, repository, None, wish)?;
    Ok(base.map_err(|reason| Code::FailedPrecondition.with(reason))?.commit)
}

/// It has no time limit and no terminal to prompt on. A signal that ends komrad ends it too.
fn run_setup(context: &Context, row: &AgentRow, setup: &str) -> Result<()> {
    let path = context.home.setup_log(&row.id);
    files::create_private_dir(path.parent().unwrap_or(&path))?;
    let log = File::create(&path).cannot("write", &path)?;
    let command = process::command(Path::new("/bin/sh"), &["-c", setup]);
    let command = command.dir(row.dir.path()).full_env(tmux::agent_environment(&row.id, row.dir.path()));
    let command = command.stderr_to_stdout().stdout_file(log);
    let status =
        Child::start("the setup".into(), &command, Vec::new(), Isolation::Session, &context.deadline)?
            .finish()?
            .status;
    if status.success() {
        return Ok(());
    }
    let said = last_words(&path).cannot("read", &path)?;
    Err(Code::FailedPrecondition
        .with(format!("the setup `{setup}` failed ({status}){said}; its output is in {}", path.display())))
}

fn last_words(log: &Path) -> std::io::Result<String> {
    let (mut file, mut tail) = (File::open(log)?, Vec::new());
    file.seek(SeekFrom::Start(file.metadata()?.len().saturating_sub(400)))?;
    file.take(400).read_to_end(&mut tail)?;
    let lines: Vec<String> =
        super::screen::lines(&String::from_utf8_lossy(&tail)).into_iter().map(|line| line.text).collect();
    Ok(if lines.is_empty() {
        String::new()
    } else {
        format!(": {}", lines[lines.len().saturating_sub(3)..].join(" / "))
    })
}

fn start_command(context: &Context, row: &AgentRow, old_pane: Option<&Pane>) -> Result<Option<Pane>> {
    let workflow = context.config.workflow(&row.workflow)?;
    let Some(command) = workflow.command() else { return Ok(None) };
    // Clients that find no server race to start one.
    let _alone = Lock::acquire(&context.home.lock("tmux"), &context.deadline)?;
    tmux::close(&row.id, old_pane, &context.deadline)?;
    tmux::open(&row.id, row.dir.path(), command, &context.home.start_script(&row.id), &context.deadline)
        .map(Some)
}
