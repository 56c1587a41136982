//! Small files and private folders.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read, Write};
use std::path::{Component, Path, PathBuf};
use std::time::UNIX_EPOCH;

use super::system::files as system;
pub use super::system::files::{as_on_disk, canonical, may_change, open_without_waiting};
use super::{Stat, entries};
use crate::error::{Code, IoContext, Result};
use crate::model::Timestamp;

/// The most that komrad reads of a request or of a file that people write.
pub const MAX_INPUT: usize = 1 << 20;

/// Tells "it is not there" from "it could not be looked at".
pub fn optional<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => Ok(None),
        other => other.map(Some),
    }
}

/// Whether anything, a dangling symlink included, has this path.
pub fn exists(path: &Path) -> Result<bool> {
    Ok(optional(metadata(path)).cannot("look at", path)?.is_some())
}

/// Of a symlink itself, whatever its name.
pub fn metadata(path: &Path) -> io::Result<fs::Metadata> {
    system::in_full(path)?.symlink_metadata()
}

pub fn modified_at(path: &Path) -> Option<Timestamp> {
    fs::metadata(path).and_then(|metadata| metadata.modified()).ok().map(Timestamp::from)
}

/// The same for a directory that has been renamed, and another for one made anew at its path. An
/// inode's number alone is soon used again, so without a birth time there is none.
pub fn identity(dir: &Path) -> Option<String> {
    let born = dir.metadata().ok()?.created().ok()?.duration_since(UNIX_EPOCH).ok()?;
    Some(format!("{}@{}", Stat::of_target(dir).ok()?.inode, born.as_nanos()))
}

/// The change time. For a folder, it moves when an entry comes or goes.
pub fn changed_at(path: &Path) -> Option<Timestamp> {
    Some(Timestamp(Stat::of_target(path).ok()?.changed.div_euclid(1_000_000)))
}

/// The entries of a folder, sorted. A folder that is not there has none.
pub fn children(dir: &Path) -> Result<Vec<PathBuf>> {
    let entries = optional(fs::read_dir(dir)).cannot("list", dir)?.into_iter().flatten();
    let mut paths =
        entries.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>().cannot("list", dir)?;
    paths.sort();
    Ok(paths)
}

pub fn read_limited(source: impl Read, name: &Path) -> Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(256);
    source.take(MAX_INPUT as u64 + 1).read_to_end(&mut bytes).cannot("read", name)?;
    if bytes.len() > MAX_INPUT {
        return Err(Code::ResourceExhausted.with(format!("{} is larger than 1 MiB", name.display())));
    }
    Ok(bytes)
}

/// `None` if there is no such file.
pub fn read_small(path: &Path) -> Result<Option<Vec<u8>>> {
    let file = optional(open_without_waiting(path, File::options().read(true))).cannot("read", path)?;
    file.map(|file| read_limited(file, path)).transpose()
}

/// Text as editors save it: UTF-8 with or without a byte order mark, or UTF-16 with one, and any
/// line ending.
pub fn decode(bytes: &[u8], name: &Path) -> Result<String> {
    let (text, _, is_malformed) = encoding_rs::UTF_8.decode(bytes);
    if is_malformed {
        let line = 1 + text.split('\u{fffd}').next().unwrap_or_default().matches('\n').count();
        let message = format!("{}, line {line}: not UTF-8 text; save it as UTF-8", name.display());
        return Err(Code::InvalidArgument.with(message));
    }
    Ok(text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n"))
}

pub fn read_text(path: &Path) -> Result<Option<String>> {
    read_small(path)?.map(|bytes| decode(&bytes, path)).transpose()
}

pub fn create_private_dir(path: &Path) -> Result<()> {
    system::create_private_dirs(path).cannot("create", path)
}

/// Private until the copy gives it a mode. Windows has none to give, so there it is as open as its parent.
pub fn create_dir_for_a_copy(path: &Path) -> Result<()> {
    if cfg!(windows) { fs::create_dir_all(path).cannot("create", path) } else { create_private_dir(path) }
}

/// An empty file that only the user can read. One that is already there is left as it is.
pub fn create_private_file(path: &Path) -> Result<()> {
    create_private_dir(path.parent().unwrap_or(path))?;
    match system::create_new_private(path) {
        Err(error) if error.kind() == ErrorKind::AlreadyExists => Ok(()),
        created => created.map(drop).cannot("create", path),
    }
}

/// Whether other users have no access to it.
pub fn is_private(path: &Path) -> Result<bool> {
    system::is_private(path).cannot("look at", path)
}

/// Writes a private file whole and durably, or not at all.
pub fn write_atomically(path: &Path, bytes: &[u8]) -> Result<()> {
    let dir = path.parent().unwrap_or(path);
    let write = || {
        let mut file = tempfile::Builder::new().make_in(system::in_full(dir)?, system::create_new_private)?;
        file.write_all(bytes)?;
        file.as_file().sync_all()?;
        file.persist(system::in_full(path)?)?;
        entries::sync_entry(dir)
    };
    write().cannot("write", path)
}

/// The canonical form of a path whose end may no longer exist.
pub fn resolve(path: &Path) -> PathBuf {
    if let Ok(found) = canonical(path) {
        return found;
    }
    let mut resolved =
        if path.is_absolute() { PathBuf::new() } else { std::env::current_dir().unwrap_or_default() };
    // How many names at the end of `resolved` are not there. Nothing below those needs a look.
    let mut missing: usize = 0;
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir => {
                resolved.pop();
                missing = missing.saturating_sub(1);
            }
            // `C:` alone would be the current folder on that drive.
            Component::Prefix(drive) => resolved = drive.as_os_str().into(),
            name => {
                resolved.push(name);
                if missing == 0
                    && let Ok(found) = canonical(&resolved)
                {
                    resolved = found;
                } else {
                    missing += 1;
                }
            }
        }
    }
    resolved
}

/// For two paths from `resolve`. Of a folder that is gone, Windows cannot say in which case its name was written.
pub fn is_same_place(one: &Path, other: &Path) -> bool {
    let folded = |path: &Path| path.to_string_lossy().to_lowercase();
    one == other || (cfg!(windows) && folded(one) == folded(other))
}

/// `bytes` random bytes, in hexadecimal.
pub fn random_hex(bytes: usize) -> Result<String> {
    let mut random = vec![0; bytes];
    getrandom::fill(&mut random)
        .map_err(|error| Code::Internal.with(format!("no source of randomness: {error}")))?;
    Ok(random.iter().map(|byte| format!("{byte:02x}")).collect())
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn a_path_is_resolved_as_far_as_it_exists_at_any_depth() {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap();
        fs::create_dir_all(root.join("a/b")).unwrap();
        std::os::unix::fs::symlink("a/b", root.join("link")).unwrap();
        let deep = "x/".repeat(100_000);
        let table = [
            ("link/gone/./too", "a/b/gone/too"),
            ("link/../gone", "a/gone"),
            ("gone/../link/gone", "a/b/gone"),
            (&deep, &deep),
        ];
        for (given, expected) in table {
            assert!(resolve(&root.join(given)) == root.join(expected), "{given:.40}");
        }
    }
}
