//! Who has the terminal, and so gets its signals and writes on it.

use std::ffi::OsStr;
use std::fs::File;
use std::io;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;

use rustix::process::{Pid, Signal, kill_current_process_group, kill_process};

use crate::os::process;

/// Replaces this process, so that keys and signals reach the program alone. It returns only on failure.
pub fn hand_over(program: &Path, arguments: &[impl AsRef<OsStr>], dir: &Path, unset: &[&str]) -> io::Error {
    let mut command = Command::new(program);
    for name in unset {
        command.env_remove(name);
    }
    command.args(arguments).current_dir(dir).env("PWD", dir).exec()
}

/// Starts a program that outlives komrad. It holds none of komrad's pipes, so nobody waits for it.
pub fn start_detached(program: &Path, arguments: &[&OsStr]) -> io::Result<()> {
    let command = process::command(program, arguments).dir("/").stdin_null().stdout_null().stderr_null();
    let in_own_group = command.before_spawn(|command| {
        command.process_group(0);
        Ok(())
    });
    process::start(&in_own_group).map(drop)
}

/// Asks a child that shares the terminal to end, so that it can put the terminal right first.
pub fn ask_to_end(child: &duct::Handle) {
    for pid in child.pids().into_iter().filter_map(|pid| Pid::from_raw(pid.cast_signed())) {
        let _ = kill_process(pid, Signal::TERM);
    }
}

/// What Ctrl-Z does where the terminal is not raw. It returns after `fg`.
pub fn suspend() {
    let _ = kill_current_process_group(Signal::TSTP);
}

/// While this lives, all that is written to standard error is thrown away.
pub struct MutedErrors(OwnedFd);

pub fn mute_errors() -> io::Result<MutedErrors> {
    let original = io::stderr().as_fd().try_clone_to_owned()?;
    rustix::stdio::dup2_stderr(File::options().write(true).open("/dev/null")?)?;
    Ok(MutedErrors(original))
}

impl Drop for MutedErrors {
    fn drop(&mut self) {
        let _ = rustix::stdio::dup2_stderr(&self.0);
    }
}
