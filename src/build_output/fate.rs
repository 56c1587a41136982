//! The one decision about a file of build output: it stays, goes to the trash, or is deleted.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use super::findings::{Findings, Origin};
use super::times::CROWD;
use super::{BuildOutput, LinkProofs};
use crate::disk::{FileEntry, Folder, Inventory, Selection};
use crate::error::Result;
use crate::model::RepoPath;
use crate::os::Deadline;

/// With more entries than this, a tool's own folder is named in place of its strangers.
const MOST_NAMED: usize = 10;

/// What happens to the worktree that holds the file.
#[derive(Clone, Copy, PartialEq)]
pub enum Checkout {
    Goes,
    Stays,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum FileFate {
    Stays,
    Trash,
    Deleted,
}

fn fate(origin: Origin, worktree: Checkout) -> FileFate {
    match (origin, worktree) {
        (Origin::Record | Origin::Installed, _) | (Origin::Built, Checkout::Goes) => FileFate::Deleted,
        // Left in place, a stranger would be overwritten by the next install, or be taken for part of one.
        (Origin::Stranger, _) | (Origin::Housekeeping | Origin::Output, Checkout::Goes) => FileFate::Trash,
        (Origin::Built | Origin::Housekeeping | Origin::Output, Checkout::Stays) => FileFate::Stays,
    }
}

/// The fates of all the build output of one worktree. Paths are relative to it.
#[derive(Default)]
pub struct Fates<'a> {
    /// Records go first, so that no installer believes in an install that is half deleted.
    pub deleted: Selection<'a>,
    pub trashed: Vec<FileEntry<'a>>,
    /// The tools' own folders and all below them, which go once they are empty.
    pub emptied: Vec<&'a Folder>,
    /// The output folders from which anything is deleted.
    pub deleted_from: Vec<RepoPath>,
    /// What of `trashed` a person may have made. A folder stands for all that is in it.
    pub last_copies: Vec<RepoPath>,
    /// The folders whose strangers need the `STRANGERS_NOTE`.
    pub crowds_of_strangers: Vec<PathBuf>,
    /// When a tool last wrote to any of it.
    pub built_at: Option<SystemTime>,
}

impl BuildOutput {
    /// `inventory` lists the worktree at `root`. A preview deletes nothing, and needs no `links`.
    pub fn fates<'a>(
        &'a self,
        root: &'a Path,
        inventory: &'a Inventory,
        worktree: Checkout,
        links: Option<&LinkProofs>,
        deadline: &'a Deadline,
    ) -> Result<Fates<'a>> {
        let findings = Findings::of(self, root, inventory, links, deadline)?;
        let (mut fates, mut deleted, mut records) = (Fates::default(), Vec::new(), Vec::new());
        let mut strangers: BTreeMap<&Path, Vec<FileEntry>> = BTreeMap::new();
        let (mut deleted_from, mut last_copies, now) = (Vec::new(), Vec::new(), SystemTime::now());
        let past = |time: i64| {
            Some(UNIX_EPOCH + Duration::from_nanos(time.max(0).cast_unsigned())).filter(|at| *at <= now)
        };
        fates.built_at = self.loose_times.iter().copied().filter_map(past).max();
        for output in &self.folders {
            let (deleted_before, mut has_last_copy) = (deleted.len(), false);
            for folder in findings.folders(&output.path) {
                let (own, may_change) = (findings.own_folder_of(folder), findings.may_change(folder));
                fates.emptied.extend(own.filter(|_| may_change).map(|_| folder));
                for entry @ (_, file) in findings.files_in(folder) {
                    let origin = findings.origin(file);
                    // What this user cannot take from its folder stays with the worktree.
                    match fate(if may_change { origin } else { Origin::Output }, worktree) {
                        FileFate::Stays => {}
                        FileFate::Deleted => {
                            deleted.push(entry);
                            records.extend((origin == Origin::Record).then_some(entry));
                        }
                        FileFate::Trash => {
                            fates.trashed.push(entry);
                            match (origin, own) {
                                (Origin::Stranger, Some(own)) => {
                                    strangers.entry(own).or_default().push(entry)
                                }
                                _ => has_last_copy |= origin == Origin::Output,
                            }
                        }
                    }
                    if origin != Origin::Stranger {
                        fates.built_at = fates.built_at.max(past(file.stat.modified));
                    }
                }
            }
            deleted_from.extend((deleted.len() > deleted_before).then(|| output.path.clone()));
            last_copies.extend(has_last_copy.then(|| output.path.clone()));
        }
        for (own, strangers) in strangers {
            fates.crowds_of_strangers.extend((strangers.len() >= CROWD).then(|| own.to_owned()));
            last_copies.extend(in_short(&findings, own, &strangers));
        }
        deleted_from.sort();
        last_copies.sort();
        last_copies.dedup_by(|inner, outer| inner.starts_with(outer));
        fates.deleted_from = RepoPath::from_each(deleted_from)?;
        fates.last_copies = RepoPath::from_each(last_copies)?;
        fates.deleted = inventory.select(deleted, fates.emptied.clone()).beginning_with(records);
        Ok(fates)
    }
}

/// Names a folder that holds nothing of the tool's, such as `node_modules/my-fork`, in place of its files.
fn in_short(findings: &Findings, own: &Path, strangers: &[FileEntry]) -> BTreeSet<PathBuf> {
    let of_the_tool = findings
        .folders(own)
        .filter(|folder| folder.files.iter().any(|file| findings.origin(file).is_proved()));
    let of_the_tool: HashSet<&Path> = of_the_tool.flat_map(|folder| folder.path.ancestors()).collect();
    let name = |(folder, file): &FileEntry| {
        let outermost = folder.path.ancestors().take_while(|above| !of_the_tool.contains(above)).last();
        outermost.map_or_else(|| folder.path_of(file), Path::to_owned)
    };
    let names: BTreeSet<PathBuf> = strangers.iter().map(name).collect();
    if names.len() > MOST_NAMED { [own.to_owned()].into() } else { names }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nothing_is_deleted_without_proof_and_nothing_stays_in_a_worktree_that_goes() {
        use Origin::*;
        for origin in [Record, Installed, Built, Housekeeping, Stranger, Output] {
            assert_eq!(
                fate(origin, Checkout::Goes),
                if origin.is_proved() { FileFate::Deleted } else { FileFate::Trash }
            );
            assert!(origin.is_proved() || fate(origin, Checkout::Stays) != FileFate::Deleted, "{origin:?}");
        }
    }
}
