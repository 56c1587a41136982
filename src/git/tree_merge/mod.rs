//! Merges of whole trees, as `git merge` would make them, away from the repository.
//!
//! A `MergeRepository` is a scratch repository that reads the real one's objects (`borrow`) and follows its
//! `rules` for line endings and merging, but knows none of the user's programs. On it, `uncommitted`
//! files are hashed, `commits` are made up, and `merges` run by the batch.

mod attributes;
mod borrow;
mod commits;
mod merges;
mod questions;
mod rules;
mod uncommitted;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::{fs, io};

use bstr::ByteSlice;

pub use self::attributes::{AttributeFiles, MergeDriver};
use self::borrow::Borrowed;
pub use self::commits::Draft;
pub use self::merges::{Conflict, Merged};
pub use self::questions::{Authored, LineRange, changed_lines};
pub use self::rules::{MergeRules, MergeSettings};
use super::diff::parse_blob;
use super::run::Call;
use super::scratch::Scratch;
use super::{Blob, FileChange, Git, Texts, lines_of, records};
use crate::error::{IoContext, Result};
use crate::model::{DiskPath, Oid, RepoPath};
use crate::os::Deadline;

pub struct MergeRepository {
    scratch: Scratch,
    borrowed: Borrowed,
    rules: MergeRules,
    names_given: AtomicUsize,
    importing: Mutex<()>,
}

impl MergeRepository {
    pub fn open(
        common_dir: &Path,
        sha256: bool,
        rules: &MergeRules,
        deadline: &Deadline,
    ) -> Result<MergeRepository> {
        let scratch = Scratch::new(sha256, deadline)?;
        let borrowed = Borrowed::from(common_dir, scratch.dir(), deadline)?;
        let info = scratch.dir().join("info");
        fs::create_dir(&info)
            .and_then(|()| fs::write(info.join("attributes"), &rules.own_attributes))
            .and_then(|()| fs::write(info.join("global-attributes"), &rules.global_attributes))
            .cannot("write in", &info)?;
        Ok(MergeRepository {
            scratch,
            borrowed,
            rules: rules.clone(),
            names_given: AtomicUsize::new(0),
            importing: Mutex::default(),
        })
    }

    /// Its folder of objects, for a git that runs in another repository.
    pub fn all_objects(&self) -> Result<PathBuf> {
        self.borrowed.complete().map(|()| self.scratch.dir().join("objects"))
    }

    /// Every file of a commit or a tree, sorted by path.
    pub fn files(&self, commit: Oid) -> Result<Vec<(RepoPath, Blob)>> {
        let entry = |record: &[u8]| {
            let (fields, path) = record.split_once_str("\t")?;
            let mut fields = fields.split_str(" ");
            Some((RepoPath::from_bytes(path), parse_blob(fields.next()?, fields.nth(1)?)?))
        };
        self.with_every_object(|| {
            let call = self.scratch.call("ls-tree -r -z").arg(commit.to_string());
            call.parse(|output| records(output).map(entry).collect())
        })
    }

    /// For each pair of commits (old, new), the files that differ.
    pub fn changes(&self, pairs: &[(Oid, Oid)]) -> Result<Vec<Vec<FileChange>>> {
        self.with_every_object(|| self.scratch.git.tree_changes(pairs))
    }

    /// As `Git::with_texts`. `reader` may be called twice.
    pub fn with_texts<T>(&self, ids: &[Oid], reader: impl Fn(&mut Texts) -> io::Result<T>) -> Result<T> {
        self.with_every_object(|| self.scratch.git.with_texts(ids, &reader))
    }

    /// In bytes, for those of the objects that are there.
    pub fn sizes(&self, ids: impl Iterator<Item = Oid>) -> Result<HashMap<Oid, u64>> {
        let output = self.scratch.call("cat-file --batch-check --buffer").input(lines_of(ids)).stdout()?;
        let entry = |line: &[u8]| {
            let mut fields = line.split_str(" ");
            Some((Oid::from_hex(fields.next()?)?, fields.nth(1)?.to_str().ok()?.parse().ok()?))
        };
        Ok(output.lines().filter_map(entry).collect())
    }

    /// Git, under the repository's rules, with the files and attributes of the folder where `place` runs.
    fn call_in<'a>(&self, place: &'a Git, words: &'static str) -> Call<'a> {
        let global_attributes = DiskPath::new(self.scratch.dir().join("info/global-attributes"));
        let call = self.scratch.call_in(place, words);
        let call = call.setting(global_attributes.after("core.attributesFile="));
        self.rules.settings.iter().fold(call, Call::setting)
    }

    fn git_in(&self, dir: &Path) -> Git {
        Git::in_checkout(dir, self.scratch.git.deadline())
    }

    /// Large loose objects are borrowed only once something has failed without them.
    fn with_every_object<T>(&self, attempt: impl Fn() -> Result<T>) -> Result<T> {
        let had_all = self.borrowed.is_whole();
        match attempt() {
            Err(error) if !had_all && !error.ends_call() => self.borrowed.complete().and_then(|()| attempt()),
            outcome => outcome,
        }
    }

    /// A path in the scratch repository that nothing has yet.
    fn unused_path(&self) -> PathBuf {
        self.scratch.dir().join(format!("work-{}", self.names_given.fetch_add(1, Ordering::Relaxed)))
    }
}
