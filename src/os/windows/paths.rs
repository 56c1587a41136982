//! The two spellings of a path. People and git have `C:\dev`. The system takes a long path, or a name such as
//! `nul`, only as `\\?\C:\dev`.

use std::ffi::{OsStr, OsString};
use std::io;
use std::os::windows::ffi::OsStrExt;
use std::path::{self, Component, Path, PathBuf, Prefix};

pub fn verbatim(path: &Path) -> io::Result<PathBuf> {
    let absolute = if path.is_absolute() { path.to_owned() } else { path::absolute(path)? };
    Ok(with_prefix(&absolute, |prefix| match prefix {
        Prefix::Disk(letter) => Some(format!(r"\\?\{}:\", char::from(letter)).into()),
        Prefix::UNC(server, share) => Some(network(r"\\?\UNC\", server, share)),
        _ => None,
    }))
}

/// The usual spelling, unless that would name something else, as it does where a name ends in a dot.
pub fn plain(path: PathBuf) -> PathBuf {
    let plain = with_prefix(&path, |prefix| match prefix {
        Prefix::VerbatimDisk(letter) => Some(format!(r"{}:\", char::from(letter)).into()),
        Prefix::VerbatimUNC(server, share) => Some(network(r"\\", server, share)),
        _ => None,
    });
    if path::absolute(&plain).is_ok_and(|read_as| read_as == plain) { plain } else { path }
}

fn with_prefix(path: &Path, other: impl Fn(Prefix) -> Option<OsString>) -> PathBuf {
    let mut parts = path.components();
    let Some(Component::Prefix(prefix)) = parts.next() else { return path.to_owned() };
    let Some(mut respelled) = other(prefix.kind()).map(PathBuf::from) else { return path.to_owned() };
    respelled.extend(parts.filter(|part| *part != Component::RootDir));
    respelled
}

fn network(start: &str, server: &OsStr, share: &OsStr) -> OsString {
    [start.as_ref(), server, r"\".as_ref(), share, r"\".as_ref()].into_iter().collect()
}

/// For a system call.
pub fn wide(path: &Path) -> io::Result<Vec<u16>> {
    let letters: Vec<u16> = verbatim(path)?.as_os_str().encode_wide().collect();
    if letters.contains(&0) {
        return Err(io::ErrorKind::InvalidFilename.into());
    }
    Ok([letters, vec![0]].concat())
}
