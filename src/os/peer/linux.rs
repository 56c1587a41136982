//! Asks the kernel about one socket, as sock_diag(7) describes. `/proc/net/tcp` would list every socket of
//! the machine for each connection, and can skip one while others come and go.

use std::net::{IpAddr, SocketAddr};
use std::{fs, io};

use rustix::net::{self, AddressFamily, RecvFlags, SendFlags, SocketFlags, SocketType, netlink};

const SOCK_DIAG_BY_FAMILY: u16 = 20;
const NLM_F_REQUEST: u16 = 1;
const IPPROTO_TCP: u8 = 6;

/// Offsets in the reply, which is an `nlmsghdr` and an `inet_diag_msg`.
const TYPE: usize = 4;
const DESTINATION_PORT: usize = 22;
const UID: usize = 80;
const INODE: usize = 84;

pub fn is_own_socket(client: SocketAddr, server: SocketAddr) -> io::Result<bool> {
    let protocol = Some(netlink::SOCK_DIAG);
    let kernel = net::socket_with(AddressFamily::NETLINK, SocketType::DGRAM, SocketFlags::CLOEXEC, protocol)?;
    net::send(&kernel, &request(client, server), SendFlags::empty())?;
    let mut reply = [0; INODE + 4];
    net::recv(&kernel, &mut reply, RecvFlags::DONTWAIT)?;

    let uid = rustix::process::geteuid().as_raw();
    // Where no connection matches, the kernel answers for a listener on the client's port.
    let is_found = reply[TYPE..].starts_with(&SOCK_DIAG_BY_FAMILY.to_ne_bytes())
        && reply[DESTINATION_PORT..].starts_with(&server.port().to_be_bytes());
    // A socket that was closed lingers with no inode, and may then read as root's.
    let is_open = reply[INODE..] != [0; 4];
    Ok(is_found && is_open && reply[UID..INODE] == uid.to_ne_bytes() && names_one_user(uid)?)
}

/// An `nlmsghdr` and an `inet_diag_req_v2`.
fn request(client: SocketAddr, server: SocketAddr) -> Vec<u8> {
    let family = if client.is_ipv4() { AddressFamily::INET } else { AddressFamily::INET6 };
    let address = |end: SocketAddr| match end.ip() {
        IpAddr::V4(ip) => [&ip.octets()[..], &[0; 12]].concat(),
        IpAddr::V6(ip) => ip.octets().to_vec(),
    };
    let (sequence_and_sender, any_state, any_interface, no_cookie) = ([0; 8], [0xff; 4], [0; 4], [0xff; 8]);
    let fields: [&[u8]; _] = [
        &72_u32.to_ne_bytes(),
        &SOCK_DIAG_BY_FAMILY.to_ne_bytes(),
        &NLM_F_REQUEST.to_ne_bytes(),
        &sequence_and_sender,
        &[family.as_raw() as u8, IPPROTO_TCP, 0, 0],
        &any_state,
        &client.port().to_be_bytes(),
        &server.port().to_be_bytes(),
        &address(client),
        &address(server),
        &any_interface,
        &no_cookie,
    ];
    fields.concat()
}

/// In a user namespace, all users that it does not map read as one id, the overflow id.
fn names_one_user(uid: u32) -> io::Result<bool> {
    Ok(fs::read_to_string("/proc/sys/kernel/overflowuid")?.trim() != uid.to_string()
        || fs::read_to_string("/proc/self/uid_map")?.split_whitespace().eq(["0", "0", "4294967295"]))
}
