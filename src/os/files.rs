//! Small files and private folders.

use std::fs::{self, DirBuilder, File, OpenOptions};
use std::io::{self, ErrorKind, Read, Write};
use std::os::unix::fs::{DirBuilderExt, FileTypeExt, MetadataExt, OpenOptionsExt};
use std::path::{Component, Path, PathBuf};
use std::time::UNIX_EPOCH;

use rustix::fs::OFlags;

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
    Ok(optional(fs::symlink_metadata(path)).cannot("look at", path)?.is_some())
}

pub fn modified_at(path: &Path) -> Option<Timestamp> {
    fs::metadata(path).and_then(|metadata| metadata.modified()).ok().map(Timestamp::from)
}

/// The same for a directory that has been renamed, and another for one made anew at its path. An
/// inode's number alone is soon used again, so without a birth time there is none.
pub fn identity(dir: &Path) -> Option<String> {
    let metadata = dir.metadata().ok()?;
    Some(format!(
        "{}@{}",
        metadata.ino(),
        metadata.created().ok()?.duration_since(UNIX_EPOCH).ok()?.as_nanos()
    ))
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

/// Neither the opening nor a read waits for another process, whatever is in the file's place.
pub fn open_without_waiting(path: &Path, options: &mut OpenOptions) -> io::Result<File> {
    let flags = OFlags::NONBLOCK | OFlags::NOCTTY;
    let file = options.custom_flags(flags.bits().cast_signed()).open(path)?;
    // With no writer, one would read as an empty file.
    if file.metadata()?.file_type().is_fifo() {
        return Err(io::Error::other("it is a named pipe, not a file"));
    }
    Ok(file)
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
    DirBuilder::new().recursive(true).mode(0o700).create(path).cannot("create", path)
}

/// An empty file that only the user can read. One that is already there is left as it is.
pub fn create_private_file(path: &Path) -> Result<()> {
    create_private_dir(path.parent().unwrap_or(path))?;
    match File::options().write(true).create_new(true).mode(0o600).open(path) {
        Err(error) if error.kind() == ErrorKind::AlreadyExists => Ok(()),
        created => created.map(drop).cannot("create", path),
    }
}

/// Whether this user can delete what is in the folder. Its owner can, after a `chmod`.
pub fn may_change(dir: &Path, stat: &super::Stat) -> bool {
    use rustix::fs::{Access, AtFlags, CWD, accessat};
    static USER: std::sync::LazyLock<u32> = std::sync::LazyLock::new(|| rustix::process::geteuid().as_raw());
    stat.owner == *USER || accessat(CWD, dir, Access::WRITE_OK | Access::EXEC_OK, AtFlags::EACCESS).is_ok()
}

/// Whether other users have no access to it.
pub fn is_private(path: &Path) -> Result<bool> {
    Ok(path.metadata().cannot("look at", path)?.mode() & 0o077 == 0)
}

/// Writes a private file whole and durably, or not at all.
pub fn write_atomically(path: &Path, bytes: &[u8]) -> Result<()> {
    let dir = path.parent().unwrap_or(path);
    let write = || {
        let mut file = tempfile::NamedTempFile::new_in(dir)?;
        file.write_all(bytes)?;
        file.as_file().sync_all()?;
        file.persist(path)?;
        File::open(dir)?.sync_all()
    };
    write().cannot("write", path)
}

/// The canonical form of a path whose end may no longer exist.
pub fn resolve(path: &Path) -> PathBuf {
    if let Ok(canonical) = path.canonicalize() {
        return canonical;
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
            name => {
                resolved.push(name);
                if missing == 0
                    && let Ok(canonical) = resolved.canonicalize()
                {
                    resolved = canonical;
                } else {
                    missing += 1;
                }
            }
        }
    }
    resolved
}

/// `bytes` random bytes, in hexadecimal.
pub fn random_hex(bytes: usize) -> Result<String> {
    let mut random = vec![0; bytes];
    getrandom::fill(&mut random)
        .map_err(|error| Code::Internal.with(format!("no source of randomness: {error}")))?;
    Ok(random.iter().map(|byte| format!("{byte:02x}")).collect())
}

#[cfg(test)]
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
