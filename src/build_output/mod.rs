//! What a tool made, which alone may be deleted for good. It takes two judgements: `evidence` says that
//! an ignored folder or file is a tool's, and `authorship` picks out what a person may have put there.

mod authorship;
mod evidence;
mod table;

use std::collections::{BTreeMap, HashSet};
use std::path::Path;

use serde::{Deserialize, Serialize};

pub use self::evidence::{Evidence, Examiner};
use crate::disk::{File, Folder, Inventory, Selection};
use crate::model::{Exact, OsText};

/// The most that a file holds which a person may have written among a tool's.
pub const SMALL: u64 = 1 << 20;

/// The ignored paths of one worktree that have evidence, relative to it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct BuildOutput {
    pub folders: Vec<Exact>,
    /// Those of `folders` that hold dependencies.
    pub installed: Vec<Exact>,
    /// Files elsewhere that the user's `rebuildable` matches.
    pub listed: Vec<Exact>,
    /// Files elsewhere that have a tool's kind of name.
    pub named: Vec<Exact>,
    /// What lies in `folders` and is no output: clones, and tracked placeholders such as `.keep`.
    pub spared: Vec<Exact>,
}

/// Build output, file by file.
pub struct Sorted<'a> {
    /// Deleted for good.
    pub made: Selection<'a>,
    /// Those of the output's paths from which anything is.
    pub affected: Vec<&'a Path>,
    /// What a person may have written in the folders of `affected`, and what marks those folders.
    leftovers: Vec<(&'a Folder, &'a File)>,
}

impl Sorted<'_> {
    pub fn affected(&self) -> Vec<OsText> {
        self.affected.iter().map(OsText::new).collect()
    }

    pub fn leftovers(&self) -> Vec<OsText> {
        self.leftovers.iter().map(|(folder, file)| OsText::new(folder.path_of(file))).collect()
    }
}

impl BuildOutput {
    pub fn add_folder(&mut self, examiner: &Examiner, path: &Path) {
        self.installed.extend(examiner.is_installed(path).then(|| Exact::of(path)));
        self.folders.push(Exact::of(path));
    }

    pub fn is_installed(&self, path: &Path) -> bool {
        self.installed.iter().any(|folder| path.starts_with(folder.path()))
    }

    pub fn spares(&self, path: &Path) -> bool {
        self.spared.iter().any(|spared| path.starts_with(spared.path()))
    }

    pub fn sort<'a>(&'a self, inventory: &'a Inventory) -> Sorted<'a> {
        let spared: HashSet<&Path> = self.spared.iter().map(Exact::path).collect();
        let is_spared =
            |path: &Path| !spared.is_empty() && path.ancestors().any(|above| spared.contains(above));
        let mut sorted = Sorted { made: Selection::default(), affected: Vec::new(), leftovers: Vec::new() };
        let (mut made, mut emptiable) = (Vec::new(), Vec::new());

        for top in self.folders.iter().map(Exact::path) {
            let folders: Vec<&Folder> =
                inventory.within(top).iter().filter(|folder| !is_spared(&folder.path)).collect();
            let mut files: Vec<_> = folders.iter().flat_map(|folder| folder.each_file()).collect();
            files.retain(|(folder, file)| spared.is_empty() || !spared.contains(&*folder.path_of(file)));
            let (tools, mut persons) =
                authorship::split(files, Evidence::Folder { installed: self.is_installed(top) });
            // Without its marker, what is left of a folder would be neither ignored nor known for a tool's.
            let (markers, tools): (Vec<_>, Vec<_>) = tools.into_iter().partition(|(folder, file)| {
                !persons.is_empty() && folder.path == top && evidence::is_marker(&file.name)
            });
            persons.extend(markers);
            if !tools.is_empty() {
                sorted.affected.push(top);
                sorted.leftovers.extend(persons);
                made.extend(tools);
                emptiable.extend(folders);
            }
        }
        for (paths, evidence) in [(&self.listed, Evidence::Listed), (&self.named, Evidence::Named)] {
            let found: BTreeMap<&Path, _> =
                paths.iter().filter_map(|path| Some((path.path(), inventory.file(path.path())?))).collect();
            let (tools, _) = authorship::split(found.values().copied().collect(), evidence);
            let path_of =
                |(folder, file): &(&Folder, &File)| Some(*found.get_key_value(&*folder.path_of(file))?.0);
            sorted.affected.extend(tools.iter().filter_map(path_of));
            made.extend(tools);
        }
        sorted.affected.sort();
        sorted.made = inventory.select(made, emptiable);
        sorted
    }
}
