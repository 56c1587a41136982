//! Where each file of a worktree's build output came from, as far as that can be proved.

use std::cell::OnceCell;
use std::collections::{BTreeSet, HashMap, HashSet};
use std::io::Read;
use std::path::{Path, PathBuf};

use super::recognize::OutputFolder;
use super::table::TABLE;
use super::times::{self, Finish, Runs};
use super::{BuildOutput, records};
use crate::disk::{File, Folder, Inventory};
use crate::error::Result;
use crate::os::{Deadline, Stat, files};

/// Left beside many strangers once the tool's files around them are gone. By their times alone, they would
/// then pass for an install.
pub const STRANGERS_NOTE: (&str, &str) =
    (".komrad-kept", "komrad kept the files in this folder, because no tool was known to have made them.\n");

/// A record is read into memory. Ninja's rules for a large project take some tens of megabytes.
const LONGEST_RECORD: u64 = 1 << 28;

pub type FileEntry<'a> = (&'a Folder, &'a File);

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Origin {
    /// What tells a tool that the `Installed` files are there.
    Record,
    /// In a tool's own folder, and unchanged since the tool wrote it.
    Installed,
    /// Named by a build's record and unchanged since. It is of use to a worktree that stays.
    Built,
    /// A small file that a tool keeps for itself, such as `pyvenv.cfg`, with no proof.
    Housekeeping,
    /// In a tool's own folder, with no proof.
    Stranger,
    /// Anywhere else, with no proof.
    Output,
}

impl Origin {
    pub fn is_proved(self) -> bool {
        matches!(self, Origin::Record | Origin::Installed | Origin::Built)
    }
}

/// What the readers in `records` read from, and write their findings to. Paths are relative to the worktree.
pub struct Findings<'a> {
    pub root: &'a Path,
    pub inventory: &'a Inventory,
    pub deadline: &'a Deadline,
    /// The tools' own folders. In the end, only those from which something is deleted.
    own: BTreeSet<&'a Path>,
    origins: HashMap<*const File, Origin>,
    spared: HashSet<&'a Path>,
    runs: OnceCell<Runs>,
}

impl<'a> Findings<'a> {
    pub fn of(
        output: &'a BuildOutput,
        root: &'a Path,
        inventory: &'a Inventory,
        deadline: &'a Deadline,
    ) -> Result<Findings<'a>> {
        let spared = output.spared.iter().map(PathBuf::as_path).collect();
        let (own, origins, runs) = Default::default();
        let mut findings = Findings { root, inventory, deadline, own, origins, spared, runs };
        for folder in &output.folders {
            findings.prove(folder);
            deadline.check()?;
        }
        for own in std::mem::take(&mut findings.own) {
            findings.confirm(own);
        }
        output.folders.iter().for_each(|folder| findings.explain_the_rest(folder));
        Ok(findings)
    }

    /// By the tool's record, and only where there is none by the files' times.
    fn prove(&mut self, folder: &'a OutputFolder) {
        let top = folder.path.as_path();
        let is_own = |inner: &Path| folder.rules.iter().any(|rule| rule.own.is_match(relative(inner, top)));
        let (mut own, mut has_record) = (self.outermost(top, is_own), false);
        for rule in &folder.rules {
            has_record |= records::read(self, rule, top, &mut own);
        }
        let is_recorded = |inner: &Path| {
            has_record
                && (inner == top || own.iter().any(|own| own.starts_with(inner) || inner.starts_with(own)))
        };
        let is_unrecorded =
            |inner: &Path| (folder.lists(inner) || (!has_record && is_own(inner))) && !is_recorded(inner);
        for unrecorded in self.outermost(top, is_unrecorded) {
            if self.inventory.file(&unrecorded.join(STRANGERS_NOTE.0)).is_none() {
                let install = times::only_install(self.files(unrecorded).collect(), self.runs());
                self.mark_all(install, Origin::Installed);
            }
            self.own.insert(unrecorded);
        }
        self.own.extend(own.into_iter().filter(|_| has_record));
    }

    /// The chosen folders at or below `top` that are in no other chosen one.
    fn outermost(&self, top: &Path, is_chosen: impl Fn(&Path) -> bool) -> Vec<&'a Path> {
        let mut chosen: Vec<&Path> = Vec::new();
        for inner in self.inventory.within(top).iter().map(|inner| inner.path.as_path()) {
            if chosen.last().is_none_or(|outer| !inner.starts_with(outer)) && is_chosen(inner) {
                chosen.push(inner);
            }
        }
        chosen
    }

    /// Keeps an own folder only if all that is proved in it can be deleted. Half an install can pass for a whole one.
    fn confirm(&mut self, own: &'a Path) {
        let is_proved = |file: &File| self.origin(file).is_proved();
        let affected: Vec<&Folder> =
            self.folders(own).filter(|folder| folder.files.iter().any(is_proved)).collect();
        if !affected.iter().all(|folder| self.may_change(folder)) {
            affected
                .iter()
                .flat_map(|folder| folder.each_file())
                .for_each(|entry| self.mark(entry, Origin::Output));
        } else if !affected.is_empty() {
            self.own.insert(own);
        }
    }

    fn explain_the_rest(&mut self, output: &OutputFolder) {
        let unexplained = self.files(&output.path).filter(|(_, file)| !self.origins.contains_key(&key(file)));
        for entry @ (folder, file) in unexplained.collect::<Vec<_>>() {
            let path = relative(&folder.path, &output.path).join(&file.name);
            if TABLE.housekeeping.is_match(&path)
                || output.rules.iter().any(|rule| rule.housekeeping.is_match(&path))
            {
                self.mark(entry, Origin::Housekeeping);
            } else if self.own_folder_of(folder).is_some() {
                self.mark(entry, Origin::Stranger);
            }
        }
    }

    pub fn origin(&self, file: &File) -> Origin {
        self.origins.get(&key(file)).copied().unwrap_or(Origin::Output)
    }

    pub fn own_folder_of(&self, folder: &'a Folder) -> Option<&'a Path> {
        folder.path.ancestors().find(|above| self.own.contains(above))
    }

    pub fn may_change(&self, folder: &Folder) -> bool {
        files::may_change(&self.root.join(&folder.path), &folder.stat)
    }

    pub fn mark(&mut self, (_, file): FileEntry, origin: Origin) {
        self.origins.insert(key(file), origin);
    }

    pub fn mark_all(&mut self, entries: impl IntoIterator<Item = FileEntry<'a>>, origin: Origin) {
        entries.into_iter().for_each(|entry| self.mark(entry, origin));
    }

    /// The folder at `top` and those below it, less those that are spared.
    pub fn folders(&self, top: &Path) -> impl Iterator<Item = &'a Folder> + use<'a, '_> {
        let is_spared = |folder: &Folder| folder.path.ancestors().any(|above| self.spared.contains(above));
        self.inventory.within(top).iter().filter(move |folder| self.spared.is_empty() || !is_spared(folder))
    }

    pub fn files_in(&self, folder: &'a Folder) -> impl Iterator<Item = FileEntry<'a>> + use<'a, '_> {
        folder
            .each_file()
            .filter(|(folder, file)| self.spared.is_empty() || !self.spared.contains(&*folder.path_of(file)))
    }

    pub fn files(&self, top: &Path) -> impl Iterator<Item = FileEntry<'a>> + use<'a, '_> {
        self.folders(top).flat_map(|folder| self.files_in(folder))
    }

    pub fn path_on_disk(&self, (folder, file): FileEntry) -> PathBuf {
        self.root.join(folder.path_of(file))
    }

    /// A record that cannot be read proves nothing, so it needs no error.
    pub fn read(&self, entry: FileEntry) -> Option<String> {
        let mut text = String::new();
        let file =
            files::open_without_waiting(&self.path_on_disk(entry), std::fs::File::options().read(true));
        let stat = &entry.1.stat;
        file.ok()
            .filter(|_| stat.is_file() && stat.length <= LONGEST_RECORD)?
            .read_to_string(&mut text)
            .ok()
            .map(|_| text)
    }

    pub fn runs(&self) -> &Runs {
        self.runs.get_or_init(|| Runs::of(self.inventory))
    }

    /// When the newest of these files was written.
    pub fn finish<'s>(&self, written_last: impl IntoIterator<Item = &'s Stat>) -> Option<Finish> {
        let newest = written_last.into_iter().max_by_key(|stat| (stat.modified, stat.changed))?;
        Some(Finish::of(newest, || self.runs()))
    }
}

fn key(file: &File) -> *const File {
    file
}

pub fn relative<'p>(path: &'p Path, top: &Path) -> &'p Path {
    path.strip_prefix(top).unwrap_or(path)
}
