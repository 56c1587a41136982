//! Runs the user's set-up command: the repository's `komrad.setup`, or else the workflow's.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::Path;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use super::{Notes, ReadyOptions, pull_request};
use crate::context::{Context, ProgressEvent};
use crate::error::{Code, IoContext, Result};
use crate::git::Git;
use crate::os::process::{self, Child, Isolation};
use crate::os::{files, parallel};
use crate::tmux;
use crate::worktree::environment::leading_into;

/// How often new output is shown.
const TICK: Duration = Duration::from_millis(50);

/// It has no time limit and no terminal to prompt on. A signal that ends komrad ends it too.
pub fn run(context: &Context, git: &Git, dir: &Path, options: ReadyOptions, notes: &Notes) -> Result<()> {
    let setup = match git.config_value("komrad.setup")? {
        Some(setup) => setup.to_string().trim().to_owned(),
        None => context.config.workflow(options.workflow)?.setup().unwrap_or_default().to_owned(),
    };
    if setup.is_empty() {
        return Ok(());
    }
    // It would run a stranger's install scripts, before anybody has read them.
    if options.only_if_unready
        && let Some(number) = pull_request::from_a_fork(git)?
    {
        notes.add(format!(
            "did not run `{setup}`: #{number} may be a stranger's code; `komrad setup` runs it"
        ));
        return Ok(());
    }
    // Into a file, and not a pipe, so that a server which it leaves running can go on writing.
    let name = options.agent.map_or_else(|| files::random_hex(4), |id| Ok(id.to_owned()))?;
    let path = context.home.setup_log(&name);
    files::create_private_dir(path.parent().unwrap_or(&path))?;
    let log = File::create(&path).cannot("write", &path)?;
    let mut environment = leading_into(dir, tmux::agent_environment(&name, dir));
    environment.retain(|(variable, _)| options.agent.is_some() || variable != "KOMRAD_AGENT");
    let command = process::shell(&setup);
    let command = command.dir(dir).full_env(environment).stderr_to_stdout().stdout_file(log);

    context.report(ProgressEvent::Output(format!("$ {setup}\n").as_bytes()));
    let (running, ended) = mpsc::channel::<()>();
    let mut written = File::open(&path).cannot("read", &path)?;
    let run = || {
        let _running = running;
        Child::start("the setup".into(), &command, Vec::new(), Isolation::Session, &context.deadline)?
            .finish()
    };
    let show = move || {
        let mut is_running = true;
        while is_running {
            is_running = ended.recv_timeout(TICK) == Err(RecvTimeoutError::Timeout);
            let mut news = Vec::new();
            if written.read_to_end(&mut news).is_ok_and(|length| length > 0) {
                context.report(ProgressEvent::Output(&news));
            }
        }
    };
    let status = parallel::both(run, show).0?.status;
    if status.success() {
        // An agent's log goes with the agent.
        return options.agent.map_or_else(|| std::fs::remove_file(&path).cannot("delete", &path), |_| Ok(()));
    }
    let said = last_words(&path).cannot("read", &path)?;
    Err(Code::FailedPrecondition
        .with(format!("the setup `{setup}` failed ({status}){said}; its output is in {}", path.display())))
}

fn last_words(log: &Path) -> std::io::Result<String> {
    let (mut file, mut tail) = (File::open(log)?, Vec::new());
    file.seek(SeekFrom::Start(file.metadata()?.len().saturating_sub(400)))?;
    file.take(400).read_to_end(&mut tail)?;
    let text = anstream::adapter::strip_str(&String::from_utf8_lossy(&tail)).to_string();
    let lines: Vec<&str> = text.lines().map(str::trim).filter(|line| !line.is_empty()).collect();
    Ok(match lines.len() {
        0 => String::new(),
        count => format!(": {}", lines[count.saturating_sub(3)..].join(" / ")),
    })
}
