//! The part of git's configuration that bears on `git status`.

use std::path::PathBuf;
use std::time::SystemTime;

use bstr::ByteSlice;
use xxhash_rust::xxh3::xxh3_128;

use crate::model::DiskPath;
use crate::model::text::path_from_bytes;

/// These change with every new branch, and no status depends on them.
const IRRELEVANT: [&[u8]; 3] = [b"branch.", b"remote.", b"komrad."];

#[derive(Clone, Debug, Default)]
pub struct StatusSettings {
    /// Of every setting that may matter, known or not.
    pub digest: u128,
    pub excludes_file: Option<DiskPath>,
    pub attributes_file: Option<DiskPath>,
    /// `attr.tree` takes attributes from a commit.
    pub has_attribute_tree: bool,
    /// The files outside the repository that they came from.
    pub sources: Vec<PathBuf>,
    /// Just before git was asked.
    pub read_at: Option<SystemTime>,
}

impl StatusSettings {
    pub(super) fn note(&mut self, origin: &[u8], record: &[u8]) {
        let source = origin.strip_prefix(b"file:").map(path_from_bytes).filter(|path| path.is_absolute());
        if let Some(source) = source.filter(|source| !self.sources.contains(source)) {
            self.sources.push(source);
        }
        if IRRELEVANT.iter().any(|section| record.starts_with(section)) {
            return;
        }
        self.digest = xxh3_128(&[&self.digest.to_le_bytes(), record].concat());
        match record.split_once_str("\n").unwrap_or((record, b"")) {
            (b"core.excludesfile", path) => self.excludes_file = Some(DiskPath::from_bytes(path)),
            (b"core.attributesfile", path) => self.attributes_file = Some(DiskPath::from_bytes(path)),
            (b"attr.tree", _) => self.has_attribute_tree = true,
            _ => {}
        }
    }
}
