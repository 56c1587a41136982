//! Each child is in a job with all that it starts. Windows ends the job even if komrad is killed outright.

use std::io;
use std::os::windows::io::{AsRawHandle, OwnedHandle};
use std::os::windows::process::CommandExt;
use std::path::PathBuf;
use std::ptr::null;
use std::sync::{Arc, Mutex, Once, RwLock};

use windows_sys::Win32::Foundation::{
    ERROR_INVALID_PARAMETER, HANDLE_FLAG_INHERIT, SetHandleInformation, WAIT_OBJECT_0,
};
use windows_sys::Win32::System::JobObjects::{
    AssignProcessToJobObject, CreateJobObjectW, JOB_OBJECT_LIMIT_BREAKAWAY_OK,
    JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE, JOBOBJECT_EXTENDED_LIMIT_INFORMATION,
    JobObjectExtendedLimitInformation, SetInformationJobObject, TerminateJobObject,
};
use windows_sys::Win32::System::Threading::{
    CREATE_NEW_PROCESS_GROUP, CREATE_NO_WINDOW, OpenProcess, PROCESS_SET_QUOTA, PROCESS_SYNCHRONIZE,
    PROCESS_TERMINATE, TerminateProcess, WaitForSingleObject,
};

use super::{check, is_error, own};
use crate::os::parallel::lock;
use crate::os::process::{Isolation, TICK, command, start};
use crate::os::temporary;

static RUNNING: Mutex<Vec<Arc<Job>>> = Mutex::new(Vec::new());
/// Shared from a spawn until its job is on record, so that `kill_all` misses no child.
static SPAWNING: RwLock<()> = RwLock::new(());

/// Windows cannot ask a process to end, so `TERM` is as `KILL`, and the others do nothing.
#[derive(Clone, Copy, PartialEq)]
pub struct Signal(u8);

impl Signal {
    pub const CONT: Signal = Signal(18);
    pub const HUP: Signal = Signal(1);
    pub const KILL: Signal = Signal(9);
    pub const TERM: Signal = Signal(15);

    fn ends(self) -> bool {
        self == Signal::TERM || self == Signal::KILL
    }
}

/// Runs a command line as users write it in their settings.
pub fn shell(line: &str) -> duct::Expression {
    let program =
        std::env::var_os("ComSpec").map_or_else(|| r"C:\Windows\System32\cmd.exe".into(), PathBuf::from);
    // cmd has rules of its own for quotes. With /s it takes away the outer two, and leaves the rest.
    let line = format!("\"{line}\"");
    command(&program, &["/d", "/s", "/c"]).before_spawn(move |command| {
        command.raw_arg(&line);
        Ok(())
    })
}

fn open_process(pid: u32, access: u32) -> io::Result<OwnedHandle> {
    // SAFETY: the call takes only numbers, and the handle is new.
    unsafe { own(OpenProcess(access, 0, pid)) }
}

/// Whether it is certain that no running process has this pid.
pub fn is_absent(pid: i32) -> bool {
    match open_process(pid.cast_unsigned(), PROCESS_SYNCHRONIZE) {
        // SAFETY: the handle is open.
        Ok(process) => unsafe { WaitForSingleObject(process.as_raw_handle(), 0) == WAIT_OBJECT_0 },
        Err(error) => is_error(&error, &[ERROR_INVALID_PARAMETER]),
    }
}

pub use signal as signal_group;

pub fn signal(pid: i32, signal: Signal) {
    if signal.ends()
        && let Ok(process) = open_process(pid.cast_unsigned(), PROCESS_TERMINATE)
    {
        // SAFETY: the handle is open.
        unsafe { TerminateProcess(process.as_raw_handle(), 1) };
    }
}

/// Ends every child, lets no other start, and deletes the temporary folders that they worked in. For a
/// process that is about to die.
pub fn kill_all() {
    std::mem::forget(SPAWNING.write());
    // Held to the end, so that no other thread can finish with its child and exit first.
    let jobs = lock(&RUNNING);
    jobs.iter().for_each(|job| job.end());
    std::thread::sleep(TICK);
    std::mem::forget(jobs);
    temporary::delete_all();
}

impl Isolation {
    /// Either way, Ctrl-C does not reach the child.
    pub(super) fn apply(self, command: &duct::Expression) -> duct::Expression {
        // A child gets komrad's own streams beside those that it is given. One that left a server running would
        // keep komrad's caller waiting for their end.
        static KEEP_STREAMS: Once = Once::new();
        KEEP_STREAMS.call_once(|| {
            for stream in
                [io::stdin().as_raw_handle(), io::stdout().as_raw_handle(), io::stderr().as_raw_handle()]
            {
                // SAFETY: the call only changes a flag, and refuses a handle that is not open.
                unsafe { SetHandleInformation(stream, HANDLE_FLAG_INHERIT, 0) };
            }
        });
        command.before_spawn(move |command| {
            command.creation_flags(match self {
                Isolation::Group => CREATE_NEW_PROCESS_GROUP,
                Isolation::Session => CREATE_NO_WINDOW,
            });
            Ok(())
        })
    }
}

struct Job(OwnedHandle);

impl Job {
    fn set_limits(&self, flags: u32) -> io::Result<()> {
        let mut limits = JOBOBJECT_EXTENDED_LIMIT_INFORMATION::default();
        limits.BasicLimitInformation.LimitFlags = flags | JOB_OBJECT_LIMIT_BREAKAWAY_OK;
        let (class, size) = (JobObjectExtendedLimitInformation, size_of_val(&limits) as u32);
        // SAFETY: the handle is open, and the structure is the one of that class.
        check(unsafe {
            SetInformationJobObject(self.0.as_raw_handle(), class, (&raw const limits).cast(), size)
        })
    }

    fn take_in(&self, pid: u32) -> io::Result<()> {
        let process = open_process(pid, PROCESS_SET_QUOTA | PROCESS_TERMINATE)?;
        // SAFETY: both handles are open.
        check(unsafe { AssignProcessToJobObject(self.0.as_raw_handle(), process.as_raw_handle()) })
    }

    fn end(&self) {
        // SAFETY: the handle is open.
        unsafe { TerminateJobObject(self.0.as_raw_handle(), 1) };
    }
}

/// A child's job, which is on record until this is dropped.
pub struct Group {
    job: Arc<Job>,
    leader: i32,
}

impl Group {
    pub fn start(command: &duct::Expression, isolation: Isolation) -> io::Result<(duct::Handle, Group)> {
        let _spawning = SPAWNING.read();
        // SAFETY: the call is given nothing, and the handle is new.
        let job = Arc::new(Job(unsafe { own(CreateJobObjectW(null(), null())) }?));
        job.set_limits(JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE)?;
        let handle = start(&isolation.apply(command))?;
        let leader = handle.pids()[0];
        // It fails for a child that has ended already.
        let _ = job.take_in(leader);
        lock(&RUNNING).push(job.clone());
        Ok((handle, Group { job, leader: leader.cast_signed() }))
    }

    pub fn signal(&self, sent: Signal) {
        if sent.ends() {
            self.job.end();
            signal(self.leader, sent);
        }
    }
}

impl Drop for Group {
    /// A server that a finished child has left running goes on.
    fn drop(&mut self) {
        let _ = self.job.set_limits(0);
        lock(&RUNNING).retain(|other| !Arc::ptr_eq(other, &self.job));
    }
}
