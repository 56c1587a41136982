//! Works out the `Findings`: by each tool's record, then by times, and what is left has no proof.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use super::findings::{Findings, Origin, relative};
use super::recognize::OutputFolder;
use super::table::TABLE;
use super::{BuildOutput, records, times};
use crate::disk::{File, Folder, Inventory};
use crate::error::Result;
use crate::os::Deadline;
use crate::os::parallel::lock;

/// Left beside many strangers once the tool's files around them are gone. By their times alone, they would
/// then pass for an install.
pub const STRANGERS_NOTE: (&str, &str) =
    (".komrad-kept", "komrad kept the files in this folder, because no tool was known to have made them.\n");

/// What one command has proved of files that have several names. Once it has deleted the others, the last
/// name looks like a file that has just been changed.
#[derive(Default)]
pub struct LinkProofs(Mutex<HashMap<LinkedFile, Origin>>);

/// Its path in a worktree, its device and its `Stat::version`.
type LinkedFile = (PathBuf, u64, (u64, u32, u64, i64));

impl<'a> Findings<'a> {
    pub fn of(
        output: &'a BuildOutput,
        root: &'a Path,
        inventory: &'a Inventory,
        links: Option<&LinkProofs>,
        deadline: &'a Deadline,
    ) -> Result<Findings<'a>> {
        let mut findings = Findings::none(&output.spared, root, inventory, deadline);
        for folder in &output.folders {
            findings.prove(folder);
            links.iter().for_each(|links| findings.exchange(links, &folder.path));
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
                let install = times::only_install(self.unmoved(unrecorded, unrecorded, None), self.runs());
                self.mark_all(install, Origin::Installed);
            }
            self.own.insert(unrecorded);
        }
        self.own.extend(own.into_iter().filter(|_| has_record));
    }

    /// Adds to `links` what is proved below `top`, and takes from it what no longer can be.
    fn exchange(&mut self, links: &LinkProofs, top: &Path) {
        let mut links = lock(&links.0);
        for entry @ (folder, file) in self.files(top).collect::<Vec<_>>() {
            let (key, origin) =
                (|| (folder.path_of(file), file.stat.device, file.stat.version()), self.origin(file));
            if origin.is_proved() {
                links.extend((file.stat.links > 1).then(|| (key(), origin)));
            } else if let Some(origin) = links.get(&key()) {
                self.mark(entry, *origin);
            }
        }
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
        let unexplained = self.files(&output.path).filter(|(_, file)| !self.is_marked(file));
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
}
