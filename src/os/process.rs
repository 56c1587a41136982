//! Runs a child process under a deadline, and leaves nothing of it behind.
//!
//! Each child leads its own process group, or on Windows a job, because killing git alone would leave its
//! filters and transports running. Its output is polled on the calling thread, and so costs no threads.

use std::ffi::OsStr;
use std::io::{self, PipeReader, Read};
use std::path::{Path, PathBuf};
use std::process::ExitStatus;
use std::time::Duration;

use super::Deadline;
use super::system::groups::Group;
pub use super::system::groups::{Signal, kill_all, shell, signal, signal_group};
use super::system::pipes::{self, Input};
use crate::error::{Code, Error, Result};
use crate::model::text::without_credentials;

/// How long a silent child is left alone before the deadline is looked at again.
pub(super) const TICK: Duration = Duration::from_millis(25);
/// The most output that is held in memory. More must be read as a stream.
const MAX_STDOUT: u64 = 512 << 20;
const MAX_STDERR: usize = 1 << 20;

/// Looks a program up on PATH. Relative entries are skipped: they would name files of whichever
/// worktree is current.
pub fn find_program(name: &str) -> Result<PathBuf> {
    let path = std::env::var_os("PATH").unwrap_or_else(|| "/usr/local/bin:/usr/bin:/bin".into());
    which::which_in_global(name, Some(path))
        .ok()
        .and_then(|mut found| found.find(|program| program.is_absolute()))
        .ok_or_else(|| {
            Code::Unavailable.with(format!("{name} is not on PATH; install it, or add it to PATH"))
        })
}

#[expect(clippy::disallowed_methods, reason = "the one place where a command is made")]
pub fn command(program: &Path, arguments: &[impl AsRef<OsStr>]) -> duct::Expression {
    duct::cmd(program, arguments.iter().map(AsRef::as_ref)).unchecked()
}

/// Every command is started here, so that it inherits no other's pipe.
pub fn start(command: &duct::Expression) -> io::Result<duct::Handle> {
    let _no_new_pipe = pipes::hold_off_new_ones();
    command.start()
}

/// Starts the command and waits for it.
pub fn run(command: &duct::Expression) -> io::Result<ExitStatus> {
    Ok(start(command)?.wait()?.status)
}

#[derive(Clone, Copy)]
pub enum Isolation {
    Group,
    /// Also out of reach of the terminal, so that ssh cannot prompt, and ended even if komrad is
    /// killed outright. It costs a full fork and a shell.
    Session,
}

pub struct Output {
    pub status: ExitStatus,
    pub stdout: Vec<u8>,
    /// It is quoted in errors and logs, so the secrets in its URLs are hidden.
    pub stderr: String,
}

/// A running child. Reading it yields its standard output; dropping it kills its group.
pub struct Child {
    label: String,
    handle: duct::Handle,
    group: Option<Group>,
    deadline: Deadline,
    stdin: Input,
    stdout: Option<PipeReader>,
    stderr: Option<PipeReader>,
    complaints: Vec<u8>,
}

impl Child {
    /// `label` names the command in errors.
    pub fn start(
        label: String,
        command: &duct::Expression,
        input: Vec<u8>,
        isolation: Isolation,
        deadline: &Deadline,
    ) -> Result<Child> {
        deadline.check()?;
        let spawn = || {
            let (stdin_end, stdin) = Input::new(input)?;
            let (stdout, stdout_end) = pipes::new()?;
            let (stderr, stderr_end) = pipes::new()?;
            let piped = command.stdin_file(stdin_end).stdout_file(stdout_end).stderr_file(stderr_end);
            io::Result::Ok((Group::start(&piped, isolation)?, stdin, stdout, stderr))
        };
        let ((handle, group), stdin, stdout, stderr) =
            spawn().map_err(|error| Code::Unavailable.with(format!("cannot start {label}: {error}")))?;
        Ok(Child {
            label,
            handle,
            group: Some(group),
            deadline: deadline.clone(),
            stdin,
            stdout: Some(stdout),
            stderr: Some(stderr),
            complaints: Vec::new(),
        })
    }

    /// Collects the rest of the output and the exit status.
    pub fn finish(mut self) -> Result<Output> {
        let mut stdout = Vec::new();
        self.by_ref().take(MAX_STDOUT + 1).read_to_end(&mut stdout).map_err(|error| self.failure(&error))?;
        if stdout.len() as u64 > MAX_STDOUT {
            let message = format!("{} printed more than {} MiB", self.label, MAX_STDOUT >> 20);
            return Err(Code::ResourceExhausted.with(message));
        }
        let status = self.wait().map_err(|error| self.failure(&error))?;
        self.group = None;
        let stderr = without_credentials(String::from_utf8_lossy(&self.complaints).trim().to_owned());
        Ok(Output { status, stdout, stderr })
    }

    /// The meaning of an error from `read`.
    pub fn failure(&self, error: &io::Error) -> Error {
        let cause = self.deadline.check().err().unwrap_or_else(|| Code::Internal.with(error.to_string()));
        cause.prefixed(&self.label)
    }

    fn check_deadline(&self) -> io::Result<()> {
        self.deadline.check().map_err(|_| io::ErrorKind::TimedOut.into())
    }

    /// The pipes have closed, so the child is almost always in the middle of exiting.
    fn wait(&self) -> io::Result<ExitStatus> {
        let mut pause = Duration::from_micros(20);
        loop {
            if let Some(output) = self.handle.try_wait()? {
                return Ok(output.status);
            }
            self.check_deadline()?;
            std::thread::sleep(pause);
            pause = TICK.min(pause * 2);
        }
    }
}

/// Reads from a pipe that is ready, and closes it at its end.
fn take(pipe: &mut Option<PipeReader>, buffer: &mut [u8]) -> io::Result<usize> {
    let count = pipe.as_mut().map_or(Ok(0), |pipe| pipe.read(buffer))?;
    if count == 0 {
        *pipe = None;
    }
    Ok(count)
}

impl Read for Child {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while !buffer.is_empty() && (self.stdout.is_some() || self.stderr.is_some()) {
            self.check_deadline()?;
            let exited = self.handle.try_wait()?.is_some();
            let [stdout, stderr] = pipes::ready(&mut self.stdin, [&self.stdout, &self.stderr], TICK)?;
            if stderr {
                let mut chunk = [0; 4096];
                let count = take(&mut self.stderr, &mut chunk)?;
                if self.complaints.len() < MAX_STDERR {
                    self.complaints.extend(&chunk[..count]);
                }
            }
            if stdout && let count @ 1.. = take(&mut self.stdout, buffer)? {
                return Ok(count);
            }
            // A hook's background job can hold the pipes open long after the child has gone.
            if exited && !stdout && !stderr {
                (self.stdout, self.stderr) = (None, None);
            }
        }
        Ok(0)
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        let Some(group) = self.group.take() else { return };
        // SIGTERM first lets git take its lock files away.
        group.signal(Signal::TERM);
        self.deadline = Deadline::after(4 * TICK);
        let _ = self.wait();
        group.signal(Signal::KILL);
        let _ = self.handle.wait();
    }
}
