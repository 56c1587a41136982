//! A socket in the file system, on which a program that is running answers.

use std::io;
use std::path::Path;
use std::time::Duration;

use socket2::{Domain, SockAddr, Type};

pub type LocalSocket = socket2::Socket;

/// No read or write waits for longer than `patience`.
pub fn connect(path: &Path, patience: Duration) -> io::Result<LocalSocket> {
    let socket = LocalSocket::new(Domain::UNIX, Type::STREAM, None)?;
    socket.connect(&SockAddr::unix(path)?)?;
    socket.set_read_timeout(Some(patience))?;
    socket.set_write_timeout(Some(patience))?;
    Ok(socket)
}
