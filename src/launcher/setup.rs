//! Runs a workflow's setup command.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::Path;

use crate::context::Context;
use crate::error::{Code, IoContext, Result};
use crate::os::files;
use crate::os::process::{self, Child, Isolation};
use crate::store::AgentRow;
use crate::tmux;

/// It has no time limit and no terminal to prompt on. A signal that ends komrad ends it too.
pub fn run_setup(context: &Context, row: &AgentRow, setup: &str) -> Result<()> {
    let path = context.home.setup_log(&row.id);
    files::create_private_dir(path.parent().unwrap_or(&path))?;
    let log = File::create(&path).cannot("write", &path)?;
    let command = process::command(Path::new(process::SHELL), &["-c", setup]);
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
