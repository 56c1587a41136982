//! One reader for each kind of record in which a tool says what it wrote. A reader marks only the files that the
//! record names and that have not changed since. A record that cannot be understood names none.

mod cargo;
mod cmake;
mod dotnet;
mod go;
mod layout;
mod maven;
mod node;
mod node_lists;
mod python;
mod terraform;

use std::path::{Component, Path, PathBuf};

use sha2::{Digest, Sha256};

pub use self::cargo::unit_hash;
use super::findings::Findings;
use super::table::{RecordKind, Rule};
use crate::disk::FileEntry;
use crate::os::files;

/// Whether the tool keeps a record in the output folder `top`. `own` are the tool's own folders in that, which
/// a reader may know better.
pub fn read<'a>(findings: &mut Findings<'a>, rule: &Rule, top: &'a Path, own: &mut Vec<&'a Path>) -> bool {
    match rule.record {
        None => false,
        Some(RecordKind::Bytecode) => python::read_bytecode(findings, top),
        Some(RecordKind::Cargo) => cargo::read(findings, top, own),
        Some(RecordKind::Cmake) => cmake::read(findings, top, own),
        Some(RecordKind::Dotnet) => dotnet::read(findings, top),
        Some(RecordKind::GoVendor) => go::read(findings, top),
        Some(RecordKind::Layout) => layout::read(findings, rule, top, own),
        Some(RecordKind::Maven) => maven::read(findings, top),
        Some(RecordKind::Node) => node::read(findings, top),
        Some(RecordKind::Terraform) => terraform::read(findings, top),
        Some(RecordKind::Wheels) => python::read_wheels(findings, own),
    }
}

/// `path` as seen from `folder`, with each `..` resolved. `None` if it leads out of the worktree.
fn joined(findings: &Findings, folder: &Path, path: impl AsRef<Path>) -> Option<PathBuf> {
    let (mut joined, path) = match path.as_ref().strip_prefix(findings.root) {
        Ok(within) => (PathBuf::new(), within),
        Err(_) => (folder.to_owned(), path.as_ref()),
    };
    for component in path.components() {
        match component {
            Component::Normal(name) => joined.push(name),
            Component::CurDir => {}
            Component::ParentDir if joined.pop() => {}
            _ => return None,
        }
    }
    Some(joined)
}

/// The file that a record in `folder` calls `path`.
fn named<'a>(findings: &Findings<'a>, folder: &Path, path: impl AsRef<Path>) -> Option<FileEntry<'a>> {
    findings.inventory.file(&joined(findings, folder, path)?)
}

pub fn name_of(path: &Path) -> &str {
    path.file_name().and_then(|name| name.to_str()).unwrap_or_default()
}

fn sha256(findings: &Findings, entry: FileEntry) -> Option<[u8; 32]> {
    use std::io::BufRead;
    let file =
        files::open_without_waiting(&findings.path_on_disk(entry), std::fs::File::options().read(true));
    let mut reader =
        std::io::BufReader::with_capacity(1 << 16, file.ok().filter(|_| entry.1.stat.is_file())?);
    let mut hasher = Sha256::new();
    while let Some(piece) = Some(reader.fill_buf().ok()?).filter(|piece| !piece.is_empty()) {
        findings.deadline.check().ok()?;
        hasher.update(piece);
        let length = piece.len();
        reader.consume(length);
    }
    Some(hasher.finalize().into())
}
