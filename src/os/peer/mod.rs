//! Whose socket is at the other end of a TCP connection.

#[cfg(target_os = "linux")]
mod linux;
#[cfg(all(unix, any(test, not(target_os = "linux"))))]
mod portable;

use std::net::SocketAddr;

#[cfg(target_os = "linux")]
use linux::is_own_socket;
#[cfg(all(unix, not(target_os = "linux")))]
use portable::is_own_socket;

#[cfg(windows)]
use super::system::peer::is_own_socket;

/// Whether this user has the socket open that connects `client` to `server`. False where that cannot be
/// told: for another machine's socket, for one that is closed, and on a system that does not say.
pub fn is_own_user(client: SocketAddr, server: SocketAddr) -> bool {
    is_own_socket(unmapped(client), unmapped(server)).unwrap_or(false)
}

/// An IPv6 socket shows an IPv4 address as `::ffff:127.0.0.1`.
pub(super) fn unmapped(address: SocketAddr) -> SocketAddr {
    SocketAddr::new(address.ip().to_canonical(), address.port())
}

#[cfg(all(test, unix))]
mod tests {
    use std::net::{TcpListener, TcpStream};

    use super::*;

    #[test]
    fn both_ways_know_an_open_socket_of_this_user_and_no_closed_one() {
        let mut ways: Vec<fn(SocketAddr, SocketAddr) -> bool> = vec![is_own_user];
        if crate::os::process::find_program("lsof").is_ok() || std::env::var_os("CI").is_some() {
            ways.push(|client, server| portable::is_own_socket(unmapped(client), unmapped(server)).unwrap());
        }
        let (four, six, mapped) = ("127.0.0.1", "[::1]", "[::ffff:127.0.0.1]");
        for (listening, calling) in [(four, four), (six, six), (four, mapped), (mapped, four)] {
            // A machine may have no IPv6.
            if TcpListener::bind("[::1]:0").is_err() && (listening, calling) != (four, four) {
                continue;
            }
            let listener = TcpListener::bind(format!("{listening}:0")).unwrap();
            let server = listener.local_addr().unwrap();
            let socket = TcpStream::connect(format!("{calling}:{}", server.port())).unwrap();
            let (_accepted, client) = listener.accept().unwrap();
            for is_own in &ways {
                assert!(is_own(client, server), "{client} to {server}");
                assert!(!is_own(server, SocketAddr::new(server.ip(), 1)), "a listener is no client");
            }
            drop(socket);
            // Another test's child may hold a copy of the socket until it has started.
            assert!((0..1000).any(|_| ways.iter().all(|is_own| !is_own(client, server))), "{client}");
        }
    }
}
