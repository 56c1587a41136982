//! One file as commits have it and as it is on disk, compared without regard to line endings.

use std::collections::{BTreeSet, HashMap};
use std::fs;
use std::path::Path;

use bstr::ByteSlice;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_128;

use crate::cache::kinds;
use crate::context::Context;
use crate::error::Result;
use crate::git::Git;
use crate::git::tree_merge::{self, LineRange};
use crate::model::{Oid, RepoPath};
use crate::os::files;

const MAX_BYTES: u64 = 4 << 20;

#[derive(PartialEq)]
pub enum OnDisk {
    Absent,
    /// A symlink's is its target.
    Content(Vec<u8>),
}

impl OnDisk {
    /// `None` for what is too large, or cannot be read.
    pub fn read(file: &Path) -> Option<OnDisk> {
        let content = match files::optional(file.symlink_metadata()).ok()? {
            Some(found) if found.is_symlink() => {
                fs::read_link(file).ok()?.into_os_string().into_encoded_bytes()
            }
            Some(found) if found.is_file() && found.len() <= MAX_BYTES => fs::read(file).ok()?,
            Some(found) if !found.is_dir() => return None,
            _ => return Some(OnDisk::Absent),
        };
        Some(OnDisk::Content(with_plain_endings(&content)))
    }

    pub fn text(&self) -> Option<&[u8]> {
        match self {
            OnDisk::Content(content) if !content.contains(&0) => Some(content),
            _ => None,
        }
    }
}

fn with_plain_endings(content: &[u8]) -> Vec<u8> {
    content.replace("\r\n", "\n")
}

#[derive(Clone, Copy, Serialize, Deserialize)]
struct CommittedFile {
    blob: Oid,
    /// Of its text, if it is text.
    digest: Option<u128>,
}

pub struct Versions<'a> {
    context: &'a Context,
    git: &'a Git,
    path: &'a RepoPath,
    by_commit: HashMap<Oid, Option<CommittedFile>>,
}

impl<'a> Versions<'a> {
    pub fn new(context: &'a Context, git: &'a Git, path: &'a RepoPath) -> Versions<'a> {
        Versions { context, git, path, by_commit: HashMap::new() }
    }

    /// The other methods take only commits that have been loaded.
    pub fn load(&mut self, commits: impl Iterator<Item = Oid>) -> Result<()> {
        let new: BTreeSet<Oid> = commits.filter(|commit| !self.by_commit.contains_key(commit)).collect();
        let keys: Vec<_> = new.iter().map(|commit| (*commit, self.path)).collect();
        let mut missing = Vec::new();
        for (commit, known) in new.into_iter().zip(self.context.cache.get_all(kinds::FILE_VERSION, &keys)) {
            match known {
                Some(version) => drop(self.by_commit.insert(commit, version)),
                None => missing.push(commit),
            }
        }
        if missing.is_empty() {
            return Ok(());
        }
        let blobs = self.git.blobs_at(&missing, self.path)?;
        let texts = self.texts(blobs.iter().flatten().copied())?;
        for (commit, blob) in missing.into_iter().zip(blobs) {
            let version =
                blob.map(|blob| CommittedFile { blob, digest: texts.get(&blob).map(|text| xxh3_128(text)) });
            self.context.cache.put(kinds::FILE_VERSION, &(commit, self.path), &version);
            self.by_commit.insert(commit, version);
        }
        Ok(())
    }

    pub fn blob(&self, commit: Oid) -> Option<Oid> {
        self.by_commit[&commit].map(|version| version.blob)
    }

    /// False also where it cannot be told, as for a binary file.
    pub fn matches(&self, commit: Oid, copy: &OnDisk) -> bool {
        match self.by_commit[&commit] {
            Some(version) => version.digest.is_some() && version.digest == copy.text().map(xxh3_128),
            None => *copy == OnDisk::Absent,
        }
    }

    /// For each commit and new text, the lines of that text which differ from the commit's.
    pub fn changed_lines(&self, edits: &[(Oid, Option<&[u8]>)]) -> Result<Vec<Vec<LineRange>>> {
        let keys: Vec<_> =
            edits.iter().map(|(commit, text)| (self.blob(*commit), text.map(xxh3_128))).collect();
        let known: Vec<Option<Vec<LineRange>>> = self.context.cache.get_all(kinds::CHANGED_LINES, &keys);
        let missing: Vec<(usize, &[u8])> = (0..edits.len())
            .filter(|edit| known[*edit].is_none())
            .filter_map(|edit| Some((edit, edits[edit].1?)))
            .collect();
        let texts = self.texts(missing.iter().filter_map(|(edit, _)| keys[*edit].0))?;
        let old = |edit: usize| keys[edit].0.and_then(|blob| texts.get(&blob)).map_or(&[][..], Vec::as_slice);
        let pairs: Vec<_> = missing.iter().map(|(edit, new)| (old(*edit), *new)).collect();

        let mut lines: Vec<Vec<LineRange>> = known.into_iter().map(Option::unwrap_or_default).collect();
        for ((edit, _), ranges) in
            missing.iter().zip(tree_merge::changed_lines(&pairs, &self.context.deadline)?)
        {
            self.context.cache.put(kinds::CHANGED_LINES, &keys[*edit], &ranges);
            lines[*edit] = ranges;
        }
        Ok(lines)
    }

    fn texts(&self, blobs: impl Iterator<Item = Oid>) -> Result<HashMap<Oid, Vec<u8>>> {
        let (blobs, mut texts) = (Vec::from_iter(blobs.collect::<BTreeSet<_>>()), HashMap::new());
        if !blobs.is_empty() {
            self.git.read_texts(&blobs, |blob, text| {
                texts.extend(text.map(|text| (blob, with_plain_endings(&text))))
            })?;
        }
        Ok(texts)
    }
}
