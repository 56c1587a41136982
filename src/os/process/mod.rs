//! Runs a child process under a deadline, and leaves nothing of it behind.
//!
//! Each child leads its own process group, because killing git alone would leave its filters and
//! transports running. Its pipes are polled on the calling thread, so a child costs no threads.

mod groups;

use std::ffi::OsStr;
use std::io::{self, PipeReader, PipeWriter, Read, Write};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::ExitStatus;
use std::sync::RwLock;
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, Timespec, poll};

pub use groups::{kill_all, signal, signal_group};
pub use rustix::process::Signal;

use self::groups::Group;
use super::Deadline;
use crate::error::{Code, Error, Result};
use crate::model::text::without_credentials;

/// Runs the commands that users write in their settings.
pub const SHELL: &str = "/bin/sh";

/// How long a silent child is left alone before the deadline is looked at again.
const TICK: Duration = Duration::from_millis(25);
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

/// macOS makes a pipe and marks it close-on-exec in two steps. A child that another thread started in between
/// would hold it open, and its reader would never see the end.
static PIPING: RwLock<()> = RwLock::new(());

fn pipe() -> io::Result<(PipeReader, PipeWriter)> {
    let _alone = cfg!(target_vendor = "apple").then(|| PIPING.write());
    io::pipe()
}

/// Every command is started here, so that it inherits no other's pipe.
pub fn start(command: &duct::Expression) -> io::Result<duct::Handle> {
    let _no_new_pipe = PIPING.read();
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

impl Isolation {
    #[expect(unsafe_code, reason = "std has no stable setsid")]
    fn apply(self, command: &duct::Expression) -> duct::Expression {
        command.before_spawn(move |command| {
            match self {
                Isolation::Group => command.process_group(0),
                // SAFETY: setsid is one system call; it neither allocates nor takes a lock.
                Isolation::Session => unsafe {
                    command.pre_exec(|| Ok(rustix::process::setsid().map(drop)?))
                },
            };
            Ok(())
        })
    }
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
    stdin: Option<PipeWriter>,
    unsent: io::Cursor<Vec<u8>>,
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
            let (stdin_end, stdin) = pipe()?;
            let (stdout, stdout_end) = pipe()?;
            let (stderr, stderr_end) = pipe()?;
            rustix::io::ioctl_fionbio(&stdin, true)?;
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
            stdin: (!input.is_empty()).then_some(stdin),
            unsent: io::Cursor::new(input),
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

    /// Waits up to one tick, and says which of stdin, stdout and stderr are ready.
    fn ready(&self) -> io::Result<[bool; 3]> {
        let pipes = [
            self.stdin.as_ref().map(|pipe| PollFd::new(pipe, PollFlags::OUT)),
            self.stdout.as_ref().map(|pipe| PollFd::new(pipe, PollFlags::IN)),
            self.stderr.as_ref().map(|pipe| PollFd::new(pipe, PollFlags::IN)),
        ];
        let mut open: Vec<PollFd> = pipes.iter().flatten().cloned().collect();
        let tick = Timespec { tv_sec: 0, tv_nsec: TICK.subsec_nanos().into() };
        rustix::io::retry_on_intr(|| poll(&mut open, Some(&tick)))?;
        let mut events = open.iter().map(|pipe| !pipe.revents().is_empty());
        Ok(pipes.map(|pipe| pipe.is_some() && events.next() == Some(true)))
    }

    fn feed(&mut self) {
        let Some(stdin) = &mut self.stdin else { return };
        let sent = self.unsent.position() as usize;
        let rest = &self.unsent.get_ref()[sent..];
        match stdin.write(rest) {
            Ok(written) if written < rest.len() => self.unsent.set_position((sent + written) as u64),
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => {}
            // All is sent, or the child has stopped reading and its exit status will say why.
            _ => self.stdin = None,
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
            let [stdin, stdout, stderr] = self.ready()?;
            if stdin {
                self.feed();
            }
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
