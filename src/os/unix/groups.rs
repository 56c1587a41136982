//! The process groups of the children now running, so that none outlives komrad.

use std::io::{self, PipeWriter, Write};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::sync::{Mutex, RwLock};

use rustix::io::Errno;
pub use rustix::process::Signal;
use rustix::process::{Pid, kill_process, kill_process_group, test_kill_process};

use super::pipes;
use crate::os::parallel::lock;
use crate::os::process::{Isolation, TICK, command, start};
use crate::os::temporary;

static RUNNING: Mutex<Vec<i32>> = Mutex::new(Vec::new());
/// Shared from a spawn until its group is on record, so that `kill_all` misses no child.
static SPAWNING: RwLock<()> = RwLock::new(());

/// Runs a command line as users write it in their settings.
pub fn shell(line: &str) -> duct::Expression {
    command(Path::new("/bin/sh"), &["-c", line])
}

/// Whether it is certain that no process has this pid.
pub fn is_absent(pid: i32) -> bool {
    Pid::from_raw(pid).is_some_and(|pid| test_kill_process(pid) == Err(Errno::SRCH))
}

/// A group that has already gone needs no signal.
pub fn signal_group(group: i32, signal: Signal) {
    let _ = Pid::from_raw(group).map(|group| kill_process_group(group, signal));
}

pub fn signal(pid: i32, signal: Signal) {
    let _ = Pid::from_raw(pid).map(|pid| kill_process(pid, signal));
}

/// Ends every child, lets no other start, and deletes the temporary folders that they worked in. For a
/// process that is about to die: a terminal's Ctrl-C does not reach other process groups.
pub fn kill_all() {
    std::mem::forget(SPAWNING.write());
    // Held to the end, so that no other thread can finish with its child and exit first.
    let groups = lock(&RUNNING);
    for signal in [Signal::TERM, Signal::KILL] {
        groups.iter().for_each(|group| signal_group(*group, signal));
        std::thread::sleep(TICK);
    }
    std::mem::forget(groups);
    temporary::delete_all();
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

/// A child's group, which is on record until this is dropped.
pub struct Group {
    id: i32,
    _lifeline: Option<Lifeline>,
}

impl Group {
    pub fn start(command: &duct::Expression, isolation: Isolation) -> io::Result<(duct::Handle, Group)> {
        let _spawning = SPAWNING.read();
        let lifeline = match isolation {
            Isolation::Session => Some(Lifeline::start()?),
            Isolation::Group => None,
        };
        let handle = start(&isolation.apply(command))?;
        let id = handle.pids()[0].cast_signed();
        lock(&RUNNING).push(id);
        if let Some(lifeline) = &lifeline {
            lifeline.tie_to(id);
        }
        Ok((handle, Group { id, _lifeline: lifeline }))
    }

    pub fn signal(&self, signal: Signal) {
        signal_group(self.id, signal);
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        lock(&RUNNING).retain(|other| *other != self.id);
    }
}

/// A shell that ends a group when its pipe from komrad closes, which it lives to see only if komrad is
/// killed outright. Linux's parent-death signal would reach the group's leader alone, and macOS has none.
struct Lifeline {
    pipe: PipeWriter,
    shell: duct::Handle,
}

const LIFELINE: &str = r#"read -r group || exit; read -r nothing
kill -s TERM -- "-$group" || exit; sleep 1; kill -s KILL -- "-$group""#;

impl Lifeline {
    fn start() -> io::Result<Lifeline> {
        let (shells_end, pipe) = pipes::new()?;
        let shell = shell(LIFELINE).dir("/");
        let shell = shell.stdin_file(shells_end).stdout_null().stderr_null();
        Ok(Lifeline { pipe, shell: start(&Isolation::Group.apply(&shell))? })
    }

    fn tie_to(&self, group: i32) {
        let _ = (&self.pipe).write_all(format!("{group}\n").as_bytes());
    }
}

impl Drop for Lifeline {
    fn drop(&mut self) {
        let _ = self.shell.kill();
        let _ = self.shell.wait();
    }
}
