//! macOS: lsof lists the sockets that this user's processes have open. The tests run this on Linux too.

use std::io;
use std::net::SocketAddr;
use std::time::Duration;

use super::unmapped;
use crate::os::Deadline;
use crate::os::process::{Child, Isolation, command, find_program};

pub fn is_own_socket(client: SocketAddr, server: SocketAddr) -> io::Result<bool> {
    let lsof = find_program("lsof").unwrap_or_else(|_| "/usr/sbin/lsof".into());
    let (user, port) = (rustix::process::geteuid().as_raw().to_string(), format!("TCP:{}", client.port()));
    let command = command(&lsof, &["-n", "-P", "-w", "-F", "n", "-a", "-u", &user, "-i", &port]).dir("/");
    let deadline = Deadline::after(Duration::from_secs(5));
    let output = Child::start("lsof".into(), &command, Vec::new(), Isolation::Group, &deadline)
        .and_then(Child::finish)
        .map_err(|error| io::Error::other(error.message))?;
    let ends = |line: &str| {
        let (own, other) = line.strip_prefix('n')?.split_once("->")?;
        Some((unmapped(own.parse().ok()?), unmapped(other.parse().ok()?)))
    };
    Ok(String::from_utf8_lossy(&output.stdout).lines().any(|line| ends(line) == Some((client, server))))
}
