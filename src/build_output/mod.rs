//! Ignored files that a tool made, and what becomes of each. A file is deleted for good only on proof that a
//! tool can make it again.
//!
//! Take a worktree with `node_modules` and `dist`:
//!
//! 1. `recognize` finds both in `ecosystems.toml`, so neither is a risk. That proves nothing about their files.
//! 2. `records` reads npm's list of what it installed. `node_modules/ms/index.js` is in a listed package and has
//!    not changed since, so its `Origin` is `Installed`. `node_modules/notes.txt` is a `Stranger`. Nothing
//!    records `dist/app.js`, so it is `Output`.
//! 3. `fate` turns each origin into a fate: deleted, to the trash, or left in place.

mod fate;
mod findings;
mod installers;
mod prove;
mod recognize;
mod records;
mod table;
mod times;

use std::path::{Path, PathBuf};

pub use self::fate::{Checkout, Fates};
pub use self::installers::{CopyFilter, Ecosystem};
pub use self::prove::{LinkProofs, STRANGERS_NOTE};
pub use self::recognize::{OutputFolder, Recognizer};

/// The ignored folders of one worktree that a tool writes. Paths are relative to the worktree.
#[derive(Default)]
pub struct BuildOutput {
    pub folders: Vec<OutputFolder>,
    /// What lies in `folders` and is no output: clones, and tracked placeholders such as `.keep`.
    pub spared: Vec<PathBuf>,
    /// When each file was written that a build left outside `folders`, such as an object beside its source.
    pub loose_times: Vec<i64>,
}

impl BuildOutput {
    /// Whether `path` is below a folder that its tool fills with `git clone`.
    pub fn expects_a_clone_at(&self, path: &Path) -> bool {
        let is_below =
            |folder: &&OutputFolder| path.parent().is_some_and(|above| above.starts_with(&folder.path));
        self.folders.iter().filter(is_below).flat_map(|folder| &folder.rules).any(|rule| rule.clones)
    }
}
