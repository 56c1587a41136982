//! Reads every folder that `git status` reads, to make a `Fingerprint`.

use std::collections::HashSet;
use std::path::Path;
use std::{fs, io, mem};

use bstr::ByteSlice;

use super::fingerprint::{Fingerprint, Part};
use super::git_inputs::names_a_filter;
use crate::cache::{Moment, Stamp};
use crate::error::Result;
use crate::git::Status;
use crate::model::{RawText, RepoPath};
use crate::os::{Deadline, Stat, files};

const ENTRIES_IN_A_PART: usize = 256;

#[derive(Default)]
pub struct Scan {
    pub fingerprint: Fingerprint,
    /// It met another repository or file system, a filter, or something that could not be read.
    pub is_opaque: bool,
    /// The latest change time that it met.
    pub last_change: i64,
}

/// The ignored files and folders, less the files of rules, which git obeys even if they are ignored.
pub fn passed_over(status: &Status) -> impl Iterator<Item = &RepoPath> {
    status.ignored().into_iter().flatten().filter(|path| {
        let name = path.bytes().rsplit_str("/").next().unwrap_or_default();
        !name.get(..4).is_some_and(|start| start.eq_ignore_ascii_case(b".git"))
    })
}

impl Scan {
    pub fn whole(dir: &Path, status: &Status, deadline: &Deadline) -> Result<Scan> {
        Scan::take(dir, status, deadline, |_| true)
    }

    /// Stops as soon as it is clear that `is_as_it_was_at(moment)` will be false.
    pub fn until_a_change(dir: &Path, status: &Status, moment: Moment, deadline: &Deadline) -> Result<Scan> {
        Scan::take(dir, status, deadline, |scan| scan.is_as_it_was_at(moment))
    }

    /// Whether a git that began at `moment` saw what this scan did.
    pub fn is_as_it_was_at(&self, moment: Moment) -> bool {
        !self.is_opaque && moment.is_well_after(self.last_change)
    }

    fn take(
        dir: &Path,
        status: &Status,
        deadline: &Deadline,
        goes_on: impl Fn(&Scan) -> bool,
    ) -> Result<Scan> {
        let passed_over = passed_over(status).map(RepoPath::bytes).collect();
        let mut scanner = Scanner { passed_over, ..Scanner::default() };
        let mut folders = Vec::from_iter(Stat::of(dir).map(|top| (Vec::new(), top)));
        scanner.scan.is_opaque = folders.is_empty();
        while let Some((prefix, stat)) = folders.pop().filter(|_| goes_on(&scanner.scan)) {
            deadline.check()?;
            // What vanishes meanwhile has changed the folder above it after that was looked at.
            scanner.scan.is_opaque |=
                files::optional(scanner.read(dir, &prefix, &stat, &mut folders)).is_err();
            if scanner.count >= ENTRIES_IN_A_PART || folders.is_empty() {
                scanner.close_part();
            }
        }
        Ok(scanner.scan)
    }
}

#[derive(Default)]
struct Scanner<'a> {
    passed_over: HashSet<&'a [u8]>,
    scan: Scan,
    /// Of the part that is being filled.
    names: Vec<u8>,
    stamp: Stamp,
    count: usize,
}

impl Scanner<'_> {
    /// `prefix` is empty for the top, and otherwise ends in a slash.
    fn read(
        &mut self,
        dir: &Path,
        prefix: &[u8],
        own: &Stat,
        folders: &mut Vec<(Vec<u8>, Stat)>,
    ) -> io::Result<()> {
        self.add(if prefix.is_empty() { b"./" } else { prefix }, own);
        for entry in fs::read_dir(dir.join(prefix.to_path_lossy()))? {
            let entry = entry?;
            let name = entry.file_name();
            let name = name.as_encoded_bytes();
            if name.eq_ignore_ascii_case(b".git") {
                self.scan.is_opaque |= !prefix.is_empty();
                continue;
            }
            let is_folder = entry.file_type()?.is_dir();
            let path = [prefix, name, if is_folder { b"/" } else { b"" }].concat();
            if self.passed_over.contains(&path[..]) {
                continue;
            }
            let stat = Stat::of_listed(&entry)?;
            if is_folder {
                self.scan.is_opaque |= stat.device != own.device;
                folders.push((path, stat));
                continue;
            }
            self.add(name, &stat);
            self.scan.fingerprint.has_hard_links |= stat.links > 1;
            if name.eq_ignore_ascii_case(b".gitattributes") && stat.is_file() {
                let rules = files::read_small(&entry.path());
                self.scan.is_opaque |= rules.map_or(true, |rules| names_a_filter(&rules.unwrap_or_default()));
            }
        }
        Ok(())
    }

    fn add(&mut self, name: &[u8], stat: &Stat) {
        self.names.extend_from_slice(name);
        self.names.push(0);
        self.stamp.add(stat);
        self.count += 1;
        self.scan.last_change = self.scan.last_change.max(stat.changed);
    }

    fn close_part(&mut self) {
        let names = RawText::from_bytes(&mem::take(&mut self.names));
        self.scan.fingerprint.parts.push(Part { names, digest: mem::take(&mut self.stamp).digest() });
        self.count = 0;
    }
}
