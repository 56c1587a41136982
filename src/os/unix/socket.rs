//! A socket in the file system, on which a program that is running answers.

use std::io;
use std::path::Path;
use std::time::Duration;

pub type LocalSocket = std::os::unix::net::UnixStream;

/// No read or write waits for longer than `patience`.
pub fn connect(path: &Path, patience: Duration) -> io::Result<LocalSocket> {
    // An address holds about a hundred bytes, which is why a program links to a shorter one.
    let socket = LocalSocket::connect(path.canonicalize()?)?;
    socket.set_read_timeout(Some(patience))?;
    socket.set_write_timeout(Some(patience))?;
    Ok(socket)
}
