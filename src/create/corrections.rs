//! What a copy of one folder of dependencies leaves out, and which of its files get the new worktree's path.

use std::path::{Path, PathBuf};

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use bstr::ByteSlice;
use sha2::{Digest, Sha256};

use super::relocate::{Relocation, joined};
use super::unfit;
use crate::build_output::{CopyFilter, Ecosystem};
use crate::disk::CloneRules;
use crate::error::{IoContext, Result};
use crate::model::text::path_from_bytes;

pub struct Corrections<'a> {
    pub ecosystem: Ecosystem,
    pub from: PathBuf,
    /// Relative to the worktree.
    pub folder: &'a Path,
    pub filter: CopyFilter,
    pub relocation: &'a Relocation,
}

impl CloneRules for Corrections<'_> {
    fn takes(&self, path: &Path) -> bool {
        (self.filter)(path)
    }

    fn edits(&self, path: &Path) -> bool {
        self.ecosystem.holds_paths(path)
    }

    fn edit(&self, path: &Path, content: Vec<u8>) -> Result<Vec<u8>> {
        if path.ends_with("RECORD") {
            let rows = self.rehashed(path, &content)?;
            return Ok(self.relocation.text(path, &rows)?.unwrap_or(rows));
        }
        if self.ecosystem.is_python() {
            self.check_python_file(path, &content)?;
        }
        Ok(self.relocation.text(path, &content)?.unwrap_or(content))
    }

    fn retarget(&self, path: &Path, target: PathBuf) -> PathBuf {
        self.relocation.link(&self.folder.join(path), target)
    }
}

impl Corrections<'_> {
    /// A corrected path must lead to the same thing in the new worktree.
    fn check_python_file(&self, path: &Path, content: &[u8]) -> Result<()> {
        let is_snapshot = path.ends_with("direct_url.json")
            && content.contains_str("dir_info")
            && serde_json::from_slice::<serde_json::Value>(content)
                .is_ok_and(|url| url["dir_info"]["editable"] != true);
        for (old, inner) in self.relocation.paths_in(content) {
            if is_snapshot {
                return unfit(format!("it holds a copy of the code in {}", old.display()));
            }
            if !inner.starts_with(self.folder) && old.exists() && !self.relocation.to().join(&inner).exists()
            {
                return unfit(format!("{} needs {}", path.display(), old.display()));
            }
        }
        Ok(())
    }

    /// A wheel's `RECORD` has a row `PATH,sha256=HASH,SIZE` for each file. A corrected file gets a new one, so that
    /// `clean` does not take it for a person's edit. Poetry writes the project's own rows with whole paths.
    fn rehashed(&self, record: &Path, content: &[u8]) -> Result<Vec<u8>> {
        let site_packages = record.ancestors().nth(2).unwrap_or(record);
        let mut rows = Vec::with_capacity(content.len());
        for row in content.lines_with_terminator() {
            let name = row.split_once_str(",sha256=").map(|(name, _)| name);
            let whole = name.and_then(|name| joined(&self.from.join(site_packages), &path_from_bytes(name)));
            let path = whole.as_ref().and_then(|whole| whole.strip_prefix(&self.from).ok());
            let edited = match path.filter(|path| self.edits(path) && self.from.join(path).is_file()) {
                Some(path) => {
                    let file = self.from.join(path);
                    self.relocation.text(path, &std::fs::read(&file).cannot("read", &file)?)?
                }
                None => None,
            };
            match name.zip(edited) {
                Some((name, edited)) => {
                    let hash = URL_SAFE_NO_PAD.encode(Sha256::digest(&edited));
                    let end = &row[row.trim_ascii_end().len()..];
                    rows.extend([name, format!(",sha256={hash},{}", edited.len()).as_bytes(), end].concat());
                }
                None => rows.extend(row),
            }
        }
        Ok(rows)
    }
}
