//! Gives the terminal to another program.

use std::ffi::OsStr;
use std::io;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;

/// Replaces this process, so that keys and signals reach the program alone. It returns only on failure.
pub fn hand_over(program: &Path, arguments: &[impl AsRef<OsStr>], dir: &Path, unset: &[&str]) -> io::Error {
    let mut command = Command::new(program);
    for name in unset {
        command.env_remove(name);
    }
    command.args(arguments).current_dir(dir).env("PWD", dir).exec()
}
