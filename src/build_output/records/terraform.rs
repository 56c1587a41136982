//! `.terraform/providers/HOST/NAMESPACE/TYPE/VERSION/PLATFORM`. The lock file beside `.terraform` has a hash of
//! each such folder, written `h1:…`: the SHA-256 of what `sha256sum` would print for its files, sorted by name.

use std::path::Path;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use sha2::{Digest, Sha256};

use super::sha256;
use crate::build_output::findings::{Entry, Findings, Origin, relative};
use crate::disk::Folder;

pub fn read(findings: &mut Findings, top: &Path) -> bool {
    let Some(lock) = findings.inventory.file(&top.with_file_name(".terraform.lock.hcl")) else {
        return false;
    };
    let (lock, providers) = (findings.read(lock).unwrap_or_default(), top.join("providers"));
    let is_package = |folder: &&Folder| folder.path.ancestors().nth(5) == Some(&providers);
    for package in findings.folders(&providers).filter(is_package).collect::<Vec<_>>() {
        let hashed =
            findings.files(&package.path).filter_map(|entry| Some((entry, sha256(findings, entry)?)));
        let mut hashed: Vec<(Entry, [u8; 32])> = hashed.collect();
        hashed.sort_by_key(|((_, file), _)| file.stat.changed);
        // Strangers came later, so the newest files are left out until the rest is the package.
        while !hashed.is_empty() && !lock.contains(&format!("\"h1:{}\"", folder_hash(&package.path, &hashed)))
        {
            hashed.pop();
        }
        findings.mark_all(hashed.into_iter().map(|(entry, _)| entry), Origin::Installed);
    }
    true
}

fn folder_hash(top: &Path, files: &[(Entry, [u8; 32])]) -> String {
    let name = |(folder, file): &Entry| relative(&folder.path_of(file), top).to_string_lossy().into_owned();
    let mut files: Vec<(String, &[u8; 32])> = files.iter().map(|(entry, hash)| (name(entry), hash)).collect();
    files.sort();
    let line = |(name, hash): &(String, &[u8; 32])| {
        format!("{}  {name}\n", hash.map(|byte| format!("{byte:02x}")).concat())
    };
    STANDARD.encode(Sha256::digest(files.iter().map(line).collect::<String>()))
}
