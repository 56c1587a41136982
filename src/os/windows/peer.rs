//! The system's table of TCP connections names the process that has each socket.

use std::io;
use std::net::{IpAddr, SocketAddr};

use windows_sys::Win32::Foundation::{ERROR_INSUFFICIENT_BUFFER, NO_ERROR};
use windows_sys::Win32::NetworkManagement::IpHelper::{
    GetExtendedTcpTable, MIB_TCP_STATE_ESTAB, MIB_TCP6ROW_OWNER_PID, MIB_TCPROW_OWNER_PID,
    TCP_TABLE_OWNER_PID_CONNECTIONS,
};
use windows_sys::Win32::Networking::WinSock::{AF_INET, AF_INET6};

use super::table::user_of;
use crate::os::peer::unmapped;

pub fn is_own_socket(client: SocketAddr, server: SocketAddr) -> io::Result<bool> {
    let end = |address: IpAddr, port: u32| unmapped(SocketAddr::new(address, u16::from_be(port as u16)));
    let four = rows::<MIB_TCPROW_OWNER_PID>(AF_INET)?.into_iter().map(|row| {
        let local = end(row.dwLocalAddr.to_ne_bytes().into(), row.dwLocalPort);
        (local, end(row.dwRemoteAddr.to_ne_bytes().into(), row.dwRemotePort), row.dwState, row.dwOwningPid)
    });
    // A machine may have no IPv6.
    let six = rows::<MIB_TCP6ROW_OWNER_PID>(AF_INET6).into_iter().flatten().map(|row| {
        let local = end(row.ucLocalAddr.into(), row.dwLocalPort);
        (local, end(row.ucRemoteAddr.into(), row.dwRemotePort), row.dwState, row.dwOwningPid)
    });
    let wanted = (client, server, MIB_TCP_STATE_ESTAB.cast_unsigned());
    let found = four.chain(six).find(|(local, remote, state, _)| (*local, *remote, *state) == wanted);
    let user = found.and_then(|(.., pid)| user_of(pid));
    Ok(user.is_some() && user == user_of(std::process::id()))
}

/// `Row` is the structure of plain numbers that belongs to `family`.
fn rows<Row: Copy>(family: u16) -> io::Result<Vec<Row>> {
    let mut size: u32 = 1 << 14;
    loop {
        let mut table = vec![0_u32; size.div_ceil(4) as usize];
        let class = TCP_TABLE_OWNER_PID_CONNECTIONS;
        // SAFETY: the table has the size that is stated.
        match unsafe { GetExtendedTcpTable(table.as_mut_ptr().cast(), &mut size, 0, family.into(), class, 0) }
        {
            NO_ERROR => {
                // SAFETY: it now holds a count and that many rows, which are aligned as a `u32` is.
                return Ok(unsafe {
                    std::slice::from_raw_parts(table[1..].as_ptr().cast(), table[0] as usize)
                }
                .to_vec());
            }
            ERROR_INSUFFICIENT_BUFFER => {}
            code => return Err(io::Error::from_raw_os_error(code.cast_signed())),
        }
    }
}
