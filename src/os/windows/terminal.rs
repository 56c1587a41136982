//! Who has the console, and so gets its keys and writes on it.

use std::ffi::OsStr;
use std::fs::File;
use std::io;
use std::os::windows::io::AsRawHandle;
use std::path::Path;

use windows_sys::Win32::System::Console::{STD_ERROR_HANDLE, SetStdHandle};

use super::check;
use crate::os::process::{self, Isolation};
use crate::os::signals;

/// No program can replace another here, so komrad waits and ends as it does. It returns only on failure.
pub fn hand_over(program: &Path, arguments: &[impl AsRef<OsStr>], dir: &Path, unset: &[&str]) -> io::Error {
    let command =
        unset.iter().fold(process::command(program, arguments), |command, name| command.env_remove(name));
    signals::take_children_along();
    signals::hand_over_keys();
    match process::run(&command.dir(dir)) {
        Ok(status) => std::process::exit(status.code().unwrap_or(1)),
        Err(error) => error,
    }
}

/// Starts a program that outlives komrad. It holds none of komrad's pipes, so nobody waits for it.
pub fn start_detached(program: &Path, arguments: &[&OsStr]) -> io::Result<()> {
    let command = process::command(program, arguments).dir("/").stdin_null().stdout_null().stderr_null();
    process::start(&Isolation::Session.apply(&command)).map(drop)
}

/// There is no way to ask.
pub fn ask_to_end(child: &duct::Handle) {
    let _ = child.kill();
}

/// A console has no job control.
pub fn suspend() {}

/// While this lives, all that is written to standard error is thrown away.
pub struct MutedErrors {
    original: std::os::windows::io::RawHandle,
    _nowhere: File,
}

pub fn mute_errors() -> io::Result<MutedErrors> {
    let (original, nowhere) = (io::stderr().as_raw_handle(), File::options().write(true).open("NUL")?);
    // SAFETY: the handle stays open until the original is put back.
    check(unsafe { SetStdHandle(STD_ERROR_HANDLE, nowhere.as_raw_handle()) })?;
    Ok(MutedErrors { original, _nowhere: nowhere })
}

impl Drop for MutedErrors {
    fn drop(&mut self) {
        // SAFETY: nothing has closed the original.
        unsafe { SetStdHandle(STD_ERROR_HANDLE, self.original) };
    }
}
