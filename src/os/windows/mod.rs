//! Windows.

#![expect(unsafe_code, reason = "for the calls that neither std nor a small crate makes")]

mod access;
mod attributes;
pub mod clock;
pub mod clone;
pub mod entries;
pub mod file_system;
pub mod files;
pub mod folders;
pub mod groups;
pub mod liveness;
mod paths;
pub mod peer;
pub mod pipes;
pub mod platform;
pub mod signals;
pub mod socket;
mod stat;
mod table;
pub mod temporary;
pub mod terminal;

use std::io;
use std::os::windows::io::{FromRawHandle, OwnedHandle};

use windows_sys::Win32::Foundation::{HANDLE, INVALID_HANDLE_VALUE};

/// For the calls that return zero when they fail.
fn check(returned: i32) -> io::Result<()> {
    if returned == 0 { Err(io::Error::last_os_error()) } else { Ok(()) }
}

/// # Safety
///
/// `handle` has just been returned by a call that opens one.
unsafe fn own(handle: HANDLE) -> io::Result<OwnedHandle> {
    if handle.is_null() || handle == INVALID_HANDLE_VALUE {
        return Err(io::Error::last_os_error());
    }
    // SAFETY: it is open, and nothing else will close it.
    Ok(unsafe { OwnedHandle::from_raw_handle(handle) })
}

fn is_error(error: &io::Error, codes: &[u32]) -> bool {
    error.raw_os_error().is_some_and(|code| codes.contains(&code.cast_unsigned()))
}
