//! Access lists, in the text form that Windows calls SDDL.

use std::io;
use std::path::Path;
use std::ptr::null_mut;
use std::sync::LazyLock;

use windows_sys::Win32::Foundation::LocalFree;
use windows_sys::Win32::Security::Authorization::{
    ConvertSecurityDescriptorToStringSecurityDescriptorW,
    ConvertStringSecurityDescriptorToSecurityDescriptorW, SDDL_REVISION_1,
};
use windows_sys::Win32::Security::{
    DACL_SECURITY_INFORMATION, GetFileSecurityW, PSECURITY_DESCRIPTOR, SECURITY_ATTRIBUTES, SetFileSecurityW,
};

use super::{check, paths, table};

/// The system, the administrators and the owner, who can get at any file anyway.
const ALL_POWERFUL: [&str; 5] = ["SY", "BA", "LA", "OW", "CO"];
/// An access list has a 16-bit length, and its descriptor a short header.
const LONGEST: usize = (1 << 16) + 64;

static USER: LazyLock<Option<String>> = LazyLock::new(|| table::user_of(std::process::id()));

fn user() -> io::Result<&'static str> {
    USER.as_deref().ok_or_else(|| io::Error::other("Windows does not say who the user is"))
}

pub fn list_of(path: &Path) -> io::Result<String> {
    let (path, mut buffer) = (paths::wide(path)?, vec![0_u32; LONGEST / 4]);
    let (descriptor, mut text, mut length) = (buffer.as_mut_ptr().cast(), null_mut(), 0);
    // SAFETY: the buffer has the size that is stated. The text has `length` letters, and is ours to free.
    unsafe {
        check(GetFileSecurityW(
            path.as_ptr(),
            DACL_SECURITY_INFORMATION,
            descriptor,
            LONGEST as u32,
            &mut length,
        ))?;
        check(ConvertSecurityDescriptorToStringSecurityDescriptorW(
            descriptor,
            SDDL_REVISION_1,
            DACL_SECURITY_INFORMATION,
            &mut text,
            &mut length,
        ))?;
        let list = String::from_utf16_lossy(std::slice::from_raw_parts(text, length as usize));
        LocalFree(text.cast());
        Ok(list.trim_end_matches('\0').to_owned())
    }
}

/// Whether it lets no other user in. Where there is no list, as on FAT, everybody gets in.
pub fn is_private(list: &str) -> io::Result<bool> {
    let user = user()?;
    let is_harmless = |entry: &str| match entry.trim_end_matches(')').split(';').collect::<Vec<_>>()[..] {
        ["D", ..] => true,
        [_, _, _, _, _, who] => who == user || ALL_POWERFUL.contains(&who),
        _ => false,
    };
    Ok(list.contains('(') && list.split('(').skip(1).all(is_harmless))
}

pub struct Descriptor(PSECURITY_DESCRIPTOR);

impl Descriptor {
    pub fn parse(list: &str) -> io::Result<Descriptor> {
        let (text, mut descriptor) = (Vec::from_iter(list.encode_utf16().chain([0])), null_mut());
        // SAFETY: the text ends in a NUL.
        check(unsafe {
            ConvertStringSecurityDescriptorToSecurityDescriptorW(
                text.as_ptr(),
                SDDL_REVISION_1,
                &mut descriptor,
                null_mut(),
            )
        })?;
        Ok(Descriptor(descriptor))
    }

    /// For the user and the system alone. It inherits nothing, and a folder hands it on.
    pub fn private() -> io::Result<Descriptor> {
        Descriptor::parse(&format!("D:P(A;OICI;FA;;;{})(A;OICI;FA;;;SY)", user()?))
    }

    pub fn for_a_new_entry(&self) -> SECURITY_ATTRIBUTES {
        let length = size_of::<SECURITY_ATTRIBUTES>() as u32;
        SECURITY_ATTRIBUTES { nLength: length, lpSecurityDescriptor: self.0, bInheritHandle: 0 }
    }

    /// To this entry alone. The newer calls would go on into a folder.
    pub fn give_to(&self, path: &Path) -> io::Result<()> {
        let path = paths::wide(path)?;
        // SAFETY: the path ends in a NUL, and the descriptor is one that Windows made.
        check(unsafe { SetFileSecurityW(path.as_ptr(), DACL_SECURITY_INFORMATION, self.0) })
    }
}

impl Drop for Descriptor {
    fn drop(&mut self) {
        // SAFETY: `parse` was given it to free.
        unsafe { LocalFree(self.0) };
    }
}
