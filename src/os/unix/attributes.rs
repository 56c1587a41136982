//! Who owns an entry, and its extended attributes. On Linux, access control lists are among those.

use std::io;
use std::os::unix::fs::lchown;
use std::path::Path;

use rustix::fs::XattrFlags;
use rustix::io::Errno;

use crate::os::{Attributes, Stat};

/// A new entry inherits these from its folder.
const ACCESS_LISTS: [&str; 2] = ["system.posix_acl_access", "system.posix_acl_default"];

impl Attributes {
    /// Of a symlink itself, and not of its target.
    pub fn of(path: &Path, stat: &Stat) -> io::Result<Attributes> {
        let names = match read_all(|buffer| rustix::fs::llistxattr(path, buffer)) {
            Err(Errno::NOTSUP) => Vec::new(),
            names => names?,
        };
        let mut extended = Vec::new();
        for name in names.split(|byte| *byte == 0).filter(|name| !name.is_empty()) {
            extended.push((name.to_vec(), read_all(|buffer| rustix::fs::lgetxattr(path, name, buffer))?));
        }
        Ok(Attributes { extended, ..Attributes::owners_of(stat) })
    }

    /// Sets all that this user and this file system allow. Set the mode afterwards: a new owner clears set-ID bits.
    pub fn give_to(&self, path: &Path) {
        // Only root may give a file away, but anyone may give it to a group of their own.
        let _ = lchown(path, Some(self.owner), Some(self.group))
            .or_else(|_| lchown(path, None, Some(self.group)));
        for inherited in ACCESS_LISTS {
            let _ = rustix::fs::lremovexattr(path, inherited);
        }
        // An access list comes last, since it can take away the right to set the others.
        let (lists, others): (Vec<_>, Vec<_>) =
            self.extended.iter().partition(|(name, _)| name.starts_with(b"system."));
        for (name, value) in others.into_iter().chain(lists) {
            let _ = rustix::fs::lsetxattr(path, &name[..], value, XattrFlags::empty());
        }
    }
}

/// For the calls that fail if their answer does not fit.
fn read_all(call: impl Fn(&mut [u8]) -> Result<usize, Errno>) -> Result<Vec<u8>, Errno> {
    let mut room = 256;
    loop {
        let mut bytes = vec![0; room];
        match call(&mut bytes) {
            Err(Errno::RANGE) if room < 1 << 24 => room *= 16,
            length => return Ok(bytes[..length?].to_vec()),
        }
    }
}
