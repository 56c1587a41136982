//! The paths at which a worktree's work could meet another's, so that only those pairs are merged.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use bstr::ByteSlice;
use serde::{Deserialize, Serialize};

use crate::git::tree_merge::{Conflict, MergeDriver};
use crate::git::{Blob, FileChange};
use crate::model::{Oid, RepoPath};

pub type BlobsByPath = BTreeMap<RepoPath, Blob>;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct AffectedPaths {
    /// Files, and the folders that it empties: git may take that for a rename, and move others' files along.
    paths: BTreeSet<RepoPath>,
    /// Those of `paths` in which only the content of a file can conflict.
    pub edits: BTreeMap<RepoPath, ContentEdit>,
    /// Those whose merge driver is a program of the user's.
    pub merged_by_program: Vec<RepoPath>,
    adds_files: bool,
    /// It changes a file that the base no longer has, and merging did not show where that file went.
    /// Git could take any new file for its rename.
    lost_a_file: bool,
}

/// The blobs of a file that is a regular one at the fork, in the work, and on the base.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct ContentEdit {
    pub at_fork: Oid,
    pub own: Oid,
    /// Once the work has been merged into the base. `None` if that conflicts.
    pub merged: Option<Oid>,
    pub driver: MergeDriver,
}

/// Where two works meet.
#[derive(Clone, Copy, PartialEq)]
pub enum Overlap {
    /// Only in the `edits` of both.
    Edits,
    Any,
}

impl AffectedPaths {
    /// `own` is what the work changes since its fork, and `landing` what merging it changes on the base.
    /// They differ where the base has renamed a file, or made the same change.
    pub fn new(
        own: &[FileChange],
        landing: &[FileChange],
        conflicts: &[Conflict],
        base: &BlobsByPath,
    ) -> AffectedPaths {
        let changes = || own.iter().chain(landing);
        let deleted: BTreeSet<&RepoPath> =
            changes().filter(|file| file.new.is_none()).map(|file| &file.path).collect();
        let folders: BTreeSet<&[u8]> = deleted.iter().flat_map(|path| folders_above(path)).collect();
        let is_emptied = |folder: &&[u8]| {
            let inside = RepoPath::from_bytes(&[folder, &b"/"[..]].concat());
            let files = base.range(&inside..).map(|(path, _)| path);
            files
                .take_while(|path| path.bytes().starts_with(inside.bytes()))
                .all(|path| deleted.contains(path))
        };
        let emptied = folders.into_iter().filter(is_emptied).map(RepoPath::from_bytes);

        let own_paths: BTreeSet<&RepoPath> = own.iter().map(|file| &file.path).collect();
        let lost = own.iter().filter(|file| file.old.is_some() && !base.contains_key(&file.path));
        let followed = landing.iter().filter(|file| file.old.is_some() && !own_paths.contains(&file.path));
        AffectedPaths {
            paths: (changes().map(|file| file.path.clone()))
                .chain(conflicts.iter().map(|conflict| conflict.path.clone()))
                .chain(emptied)
                .collect(),
            edits: BTreeMap::new(),
            merged_by_program: Vec::new(),
            adds_files: landing.iter().any(|file| file.old.is_none()),
            lost_a_file: lost.count() > followed.count(),
        }
    }

    /// Git takes no path that all three sides have for part of a rename, and two modes of a regular file
    /// always merge. `own` must be the changes since the work's only merge base.
    pub fn note_edits(
        &mut self,
        own: &[FileChange],
        landing: &[FileChange],
        conflicts: &[Conflict],
        base: &BlobsByPath,
        drivers: &HashMap<&RepoPath, MergeDriver>,
    ) {
        let landing: HashMap<&RepoPath, Option<Blob>> =
            landing.iter().map(|file| (&file.path, file.new)).collect();
        let conflicts: BTreeSet<&RepoPath> = conflicts.iter().map(|conflict| &conflict.path).collect();
        let id = |blob: Option<Blob>| blob.filter(Blob::is_file).map(|blob| blob.id);
        let edit = |FileChange { path, old, new }: &FileChange| {
            let on_base = base.get(path).copied().filter(Blob::is_file)?;
            let merged = id(landing.get(path).copied().unwrap_or(Some(on_base)))?;
            let merged = (!conflicts.contains(path)).then_some(merged);
            Some((
                path.clone(),
                ContentEdit { at_fork: id(*old)?, own: id(*new)?, merged, driver: *drivers.get(path)? },
            ))
        };
        self.edits = own.iter().filter_map(edit).collect();
    }

    pub fn has_lost_a_file(&self) -> bool {
        self.lost_a_file
    }

    /// For work that has lost a file: that may be any that the base has added since the fork.
    pub fn widen(&mut self, on_base: &[FileChange]) {
        self.paths.extend(on_base.iter().filter(|file| file.old.is_none()).map(|file| file.path.clone()));
    }

    pub fn is_empty(&self) -> bool {
        self.paths.is_empty()
    }
}

fn folders_above(path: &RepoPath) -> impl Iterator<Item = &[u8]> {
    path.bytes().find_iter("/").map(|slash| &path.bytes()[..slash])
}

/// The pairs that could conflict, each with the lower number first. The cost goes by the overlaps.
pub fn overlaps(works: &[(usize, &AffectedPaths)]) -> BTreeMap<(usize, usize), Overlap> {
    let mut by_path: HashMap<&[u8], Vec<usize>> = HashMap::new();
    for (number, affected) in works {
        affected.paths.iter().for_each(|path| by_path.entry(path.bytes()).or_default().push(*number));
    }
    let adding: Vec<usize> =
        works.iter().filter(|(_, affected)| affected.adds_files).map(|(number, _)| *number).collect();
    let mut pairs = BTreeMap::new();
    // The second pass overrules the first, also where a path is an edit in only one of the two.
    for overlap in [Overlap::Edits, Overlap::Any] {
        for (number, AffectedPaths { paths, edits, lost_a_file, .. }) in works {
            let places: BTreeSet<&[u8]> = match overlap {
                Overlap::Edits => edits.keys().map(RepoPath::bytes).collect(),
                Overlap::Any => (paths.iter().filter(|path| !edits.contains_key(path)).map(RepoPath::bytes))
                    .chain(paths.iter().flat_map(folders_above))
                    .collect(),
            };
            // Many paths are shared by the same works, as in a stack.
            let mut met: BTreeSet<&Vec<usize>> =
                places.into_iter().filter_map(|place| by_path.get(place)).collect();
            met.extend(lost_a_file.then_some(&adding));
            let others = met.into_iter().flatten().filter(|other| *other != number);
            pairs.extend(others.map(|other| ((*number.min(other), *number.max(other)), overlap)));
        }
    }
    pairs
}
