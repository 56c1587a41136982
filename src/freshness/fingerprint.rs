//! The names and metadata of every entry that `git status` looks at.
//!
//! A folder's change time moves when it gains or loses a name, so a fingerprint is checked with one
//! `lstat` for each entry, and no folder is read again.

use std::collections::{BTreeMap, HashSet};
use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use serde::{Deserialize, Serialize};
use walkdir::cursor::Dir;
use xxhash_rust::xxh3::Xxh3Default;

use super::digest_of;
use super::moment::second_of;
use super::surroundings::names_a_filter;
use crate::error::Result;
use crate::git::Status;
use crate::model::OsText;
use crate::os::{Deadline, Stat, files, parallel};

/// The first part that differs ends a check.
const ENTRIES_IN_A_PART: usize = 512;
const PARTS_WORTH_THREADS: usize = 16;
/// What it costs git to open a file, counted in bytes read.
const COST_OF_A_FILE: u64 = 4096;

#[derive(Default, Serialize, Deserialize)]
pub struct Fingerprint {
    parts: Vec<Part>,
    pub has_hard_links: bool,
}

#[derive(Serialize, Deserialize)]
struct Part {
    /// For each folder its path and a slash, then the names of its files. Each ends in a NUL.
    names: OsText,
    digest: u128,
}

impl Fingerprint {
    pub fn digest(&self) -> u128 {
        digest_of(&self.parts.iter().map(|part| part.digest).collect::<Vec<_>>())
    }

    pub fn matches(&self, dir: &Path) -> bool {
        let Ok(top) = Dir::open(dir) else { return false };
        if self.parts.len() < PARTS_WORTH_THREADS {
            return self.parts.iter().all(|part| part.matches(&top));
        }
        !parallel::map(&self.parts, |part| part.matches(&top)).contains(&false)
    }

    /// The folders, and the other entries.
    pub fn paths(&self, dir: &Path) -> (Vec<PathBuf>, Vec<PathBuf>) {
        let (mut folders, mut files) = (Vec::new(), Vec::new());
        for part in &self.parts {
            part.each(|path, is_folder| {
                let list = if is_folder { &mut folders } else { &mut files };
                list.push(if path == Path::new(".") { dir.to_owned() } else { dir.join(path) });
                true
            });
        }
        (folders, files)
    }
}

impl Part {
    /// Gives `visit` each path and whether it is a folder's, until it says no.
    fn each(&self, mut visit: impl FnMut(&Path, bool) -> bool) -> bool {
        let (mut path, mut folder_length) = (Vec::new(), 0);
        self.names.bytes().split_str("\0").filter(|name| !name.is_empty()).all(|name| {
            let is_folder = name.ends_with(b"/");
            path.truncate(if is_folder { 0 } else { folder_length });
            path.extend_from_slice(name);
            if is_folder {
                folder_length = name.len();
            }
            // With its slash, a symlink that has taken a folder's place would be followed.
            visit(&path[..path.len() - usize::from(is_folder)].to_path_lossy(), is_folder)
        })
    }

    fn matches(&self, top: &Dir) -> bool {
        let mut hasher = Xxh3Default::new();
        let all_there = self.each(|path, _| {
            top.symlink_metadata(path).map(|metadata| absorb(&mut hasher, &Stat::from(&metadata))).is_ok()
        });
        all_there && hasher.digest128() == self.digest
    }
}

fn absorb(hasher: &mut Xxh3Default, stat: &Stat) {
    let (modified, changed) = (stat.modified.cast_unsigned(), stat.changed.cast_unsigned());
    let fields = [stat.device, stat.inode, stat.mode.into(), stat.length, modified, changed];
    hasher.update(fields.map(u64::to_le_bytes).as_flattened());
}

/// A fingerprint, and what was noticed while it was taken.
#[derive(Default)]
pub struct Look {
    pub fingerprint: Fingerprint,
    /// It met another repository or file system, a filter, or something that could not be read.
    pub is_opaque: bool,
    pub last_change: i64,
    /// The latest change of a file that its time of writing does not show, as after `chmod` or `cp -p`.
    pub last_quiet_change: i64,
    /// About how many bytes git has to read because the index cannot vouch for them.
    pub doubted_bytes: u64,
    /// A digest of the attribute files.
    pub attributes: u128,
}

struct Looker<'a> {
    dir: &'a Path,
    passed_over: HashSet<&'a [u8]>,
    index_written: i64,
    look: Look,
    attributes: BTreeMap<PathBuf, (u64, i64)>,
    /// Of the part that is being filled.
    names: Vec<u8>,
    hasher: Xxh3Default,
    count: usize,
}

impl Look {
    /// `status` names the ignored files and folders.
    pub fn take(dir: &Path, status: &Status, index_written: i64, deadline: &Deadline) -> Result<Look> {
        let mut looker = Looker {
            dir,
            passed_over: status.ignored.iter().map(OsText::bytes).collect(),
            index_written,
            look: Look::default(),
            attributes: BTreeMap::new(),
            names: Vec::new(),
            hasher: Xxh3Default::new(),
            count: 0,
        };
        let mut folders = Vec::from_iter(Stat::of(dir).map(|top| (Vec::new(), top)));
        looker.look.is_opaque = folders.is_empty();
        while let Some((prefix, stat)) = folders.pop() {
            deadline.check()?;
            // What vanishes meanwhile has changed the folder above it after that was looked at.
            looker.look.is_opaque |= files::optional(looker.read(&prefix, &stat, &mut folders)).is_err();
            if looker.count >= ENTRIES_IN_A_PART || folders.is_empty() {
                looker.close_part();
            }
        }
        let attributes: Vec<_> = looker.attributes.iter().map(|(path, at)| (OsText::new(path), at)).collect();
        Ok(Look { attributes: digest_of(&attributes), ..looker.look })
    }
}

impl Looker<'_> {
    /// `prefix` is empty for the top, and otherwise ends in a slash.
    fn read(&mut self, prefix: &[u8], own: &Stat, folders: &mut Vec<(Vec<u8>, Stat)>) -> io::Result<()> {
        self.add(if prefix.is_empty() { b"./" } else { prefix }, own);
        for entry in fs::read_dir(self.dir.join(prefix.to_path_lossy()))? {
            let entry = entry?;
            let name = entry.file_name();
            let name = name.as_encoded_bytes();
            if name.eq_ignore_ascii_case(b".git") {
                self.look.is_opaque |= !prefix.is_empty();
                continue;
            }
            let is_folder = entry.file_type()?.is_dir();
            let path = [prefix, name, if is_folder { b"/" } else { b"" }].concat();
            // Git obeys a file of rules even if it is ignored.
            let is_rules = !is_folder && name.get(..4).is_some_and(|it| it.eq_ignore_ascii_case(b".git"));
            if !is_rules && self.passed_over.contains(&path[..]) {
                continue;
            }
            let stat = Stat::from(&entry.metadata()?);
            if is_folder {
                self.look.is_opaque |= stat.device != own.device;
                folders.push((path, stat));
                continue;
            }
            self.add(name, &stat);
            self.note_file(&stat);
            if name.eq_ignore_ascii_case(b".gitattributes") && stat.is_file() {
                let rules = files::read_small(&entry.path());
                self.look.is_opaque |= rules.map_or(true, |rules| names_a_filter(&rules.unwrap_or_default()));
                self.look.last_quiet_change = self.look.last_quiet_change.max(stat.changed);
                self.attributes.insert(entry.path(), (stat.inode, stat.changed));
            }
        }
        Ok(())
    }

    fn add(&mut self, name: &[u8], stat: &Stat) {
        self.names.extend_from_slice(name);
        self.names.push(0);
        absorb(&mut self.hasher, stat);
        self.count += 1;
        self.look.last_change = self.look.last_change.max(stat.changed);
    }

    fn note_file(&mut self, stat: &Stat) {
        let look = &mut self.look;
        look.fingerprint.has_hard_links |= stat.links > 1;
        if second_of(stat.modified) < second_of(stat.changed) {
            look.last_quiet_change = look.last_quiet_change.max(stat.changed);
        }
        if second_of(stat.changed.max(stat.modified)) >= second_of(self.index_written) {
            look.doubted_bytes = look.doubted_bytes.saturating_add(COST_OF_A_FILE + stat.length);
        }
    }

    fn close_part(&mut self) {
        let names = OsText::from_bytes(&std::mem::take(&mut self.names));
        self.look.fingerprint.parts.push(Part { names, digest: self.hasher.digest128() });
        self.hasher.reset();
        self.count = 0;
    }
}
