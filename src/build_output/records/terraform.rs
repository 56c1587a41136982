//! `.terraform/providers/HOST/NAMESPACE/TYPE/VERSION/PLATFORM`. The lock file beside `.terraform` has a hash of
//! each such folder, written `h1:…`: the SHA-256 of what `sha256sum` would print for its files, sorted by name.

use std::path::Path;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use sha2::{Digest, Sha256};

use super::sha256;
use crate::build_output::findings::{Findings, Origin, relative};
use crate::disk::{FileEntry, Folder};

/// A provider is one program, with a licence or the like.
const MOST_FILES: usize = 100;

pub fn read(findings: &mut Findings, top: &Path) -> bool {
    let Some(lock) = findings.inventory.file(&top.with_file_name(".terraform.lock.hcl")) else {
        return false;
    };
    let (lock, providers) = (findings.read(lock).unwrap_or_default(), top.join("providers"));
    let is_package = |folder: &&Folder| folder.path.ancestors().nth(5) == Some(&providers);
    for package in findings.folders(&providers).filter(is_package).collect::<Vec<_>>() {
        let mut files: Vec<FileEntry> = findings.files(&package.path).collect();
        files.sort_by_key(|(_, file)| file.stat.changed);
        // Strangers came later, so the package is the oldest few files.
        let mut hashed = Vec::new();
        for entry in files.into_iter().take(MOST_FILES) {
            hashed.extend(sha256(findings, entry).map(|hash| (entry, hash)));
            if lock.contains(&format!("\"h1:{}\"", folder_hash(&package.path, &hashed))) {
                findings.mark_all(hashed.into_iter().map(|(entry, _)| entry), Origin::Installed);
                break;
            }
        }
    }
    true
}

fn folder_hash(top: &Path, files: &[(FileEntry, [u8; 32])]) -> String {
    let name =
        |(folder, file): &FileEntry| relative(&folder.path_of(file), top).to_string_lossy().into_owned();
    let mut files: Vec<(String, &[u8; 32])> = files.iter().map(|(entry, hash)| (name(entry), hash)).collect();
    files.sort();
    let line = |(name, hash): &(String, &[u8; 32])| {
        format!("{}  {name}\n", hash.map(|byte| format!("{byte:02x}")).concat())
    };
    STANDARD.encode(Sha256::digest(files.iter().map(line).collect::<String>()))
}
