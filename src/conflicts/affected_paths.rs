//! The paths at which a worktree's work could meet another's, so that only those pairs are merged.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use bstr::ByteSlice;
use serde::{Deserialize, Serialize};

use crate::git::tree_merge::Conflict;
use crate::git::{Blob, FileChange};
use crate::model::OsText;

pub type Files = BTreeMap<OsText, Blob>;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct AffectedPaths {
    /// Files, and the folders that it empties: git may take that for a rename, and move others' files along.
    paths: BTreeSet<OsText>,
    adds_files: bool,
    /// It changes a file that the base no longer has, and merging did not show where that file went.
    /// Git could take any new file for its rename.
    adrift: bool,
}

impl AffectedPaths {
    /// `own` is what the work changes since its fork, and `landing` what merging it changes on the base.
    /// They differ where the base has renamed a file, or made the same change.
    pub fn new(
        own: &[FileChange],
        landing: &[FileChange],
        conflicts: &[Conflict],
        base: &Files,
    ) -> AffectedPaths {
        let changes = || own.iter().chain(landing);
        let deleted: BTreeSet<&OsText> =
            changes().filter(|file| file.new.is_none()).map(|file| &file.path).collect();
        let folders: BTreeSet<&[u8]> = deleted.iter().flat_map(|path| folders_above(path)).collect();
        let is_emptied = |folder: &&[u8]| {
            let inside = OsText::from_bytes(&[folder, &b"/"[..]].concat());
            let files = base.range(&inside..).map(|(path, _)| path);
            files
                .take_while(|path| path.bytes().starts_with(inside.bytes()))
                .all(|path| deleted.contains(path))
        };
        let emptied = folders.into_iter().filter(is_emptied).map(OsText::from_bytes);

        let own_paths: BTreeSet<&OsText> = own.iter().map(|file| &file.path).collect();
        let lost = own.iter().filter(|file| file.old.is_some() && !base.contains_key(&file.path));
        let followed = landing.iter().filter(|file| file.old.is_some() && !own_paths.contains(&file.path));
        AffectedPaths {
            paths: (changes().map(|file| file.path.clone()))
                .chain(conflicts.iter().map(|conflict| conflict.path.clone()))
                .chain(emptied)
                .collect(),
            adds_files: landing.iter().any(|file| file.old.is_none()),
            adrift: lost.count() > followed.count(),
        }
    }

    pub fn is_adrift(&self) -> bool {
        self.adrift
    }

    /// For work that is adrift: its file may be any that the base has added since the fork.
    pub fn widen(&mut self, on_base: &[FileChange]) {
        self.paths.extend(on_base.iter().filter(|file| file.old.is_none()).map(|file| file.path.clone()));
    }

    pub fn is_empty(&self) -> bool {
        self.paths.is_empty()
    }
}

fn folders_above(path: &OsText) -> impl Iterator<Item = &[u8]> {
    path.bytes().find_iter("/").map(|slash| &path.bytes()[..slash])
}

/// The pairs that could conflict, each with the lower number first. The cost goes by the overlaps.
pub fn overlapping(all_affected: &[(usize, &AffectedPaths)]) -> BTreeSet<(usize, usize)> {
    let mut by_path: HashMap<&[u8], Vec<usize>> = HashMap::new();
    for (number, affected) in all_affected {
        affected.paths.iter().for_each(|path| by_path.entry(path.bytes()).or_default().push(*number));
    }
    let adding: Vec<usize> =
        all_affected.iter().filter(|(_, affected)| affected.adds_files).map(|(number, _)| *number).collect();
    let mut pairs = BTreeSet::new();
    for (number, affected) in all_affected {
        let places: BTreeSet<&[u8]> =
            affected.paths.iter().flat_map(|path| folders_above(path).chain([path.bytes()])).collect();
        // Many paths have the same company, as in a stack.
        let mut met: BTreeSet<&Vec<usize>> =
            places.into_iter().filter_map(|place| by_path.get(place)).collect();
        met.extend(affected.adrift.then_some(&adding));
        let others = met.into_iter().flatten().filter(|other| *other != number);
        pairs.extend(others.map(|other| (*number.min(other), *number.max(other))));
    }
    pairs
}
