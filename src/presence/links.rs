//! Symlinks at the top of one worktree that lead into another, as a shared `node_modules` does.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use crate::os::files;
use crate::os::parallel::lock;
use crate::worktree::{LocatedWorktree, discover, folder_of};

#[derive(Clone)]
pub struct Link {
    pub path: PathBuf,
    pub target: PathBuf,
}

/// By repository. Each is searched once.
#[derive(Default)]
pub struct Links(Mutex<HashMap<PathBuf, Vec<Link>>>);

/// Where a symlink leads, whether or not anything is there.
pub fn target_of(link: &Path) -> Option<PathBuf> {
    Some(files::resolve(&link.parent()?.join(fs::read_link(link).ok()?)))
}

impl Links {
    /// The primary checkout never goes, so what leads into it does not matter.
    pub fn leading_into(&self, located: &LocatedWorktree) -> Vec<Link> {
        let Some(common_dir) = located.common_dir().filter(|_| !located.is_primary()) else {
            return Vec::new();
        };
        let mut known = lock(&self.0);
        let links = known.entry(common_dir.to_owned()).or_insert_with(|| in_repository(common_dir));
        links
            .iter()
            .filter(|link| link.target.starts_with(&located.dir) && !link.path.starts_with(&located.dir))
            .cloned()
            .collect()
    }
}

fn in_repository(common_dir: &Path) -> Vec<Link> {
    let primary = Some(folder_of(common_dir).to_owned()).filter(|primary| primary != common_dir);
    let entries = primary
        .into_iter()
        .chain(discover::registered_dirs(common_dir))
        .flat_map(fs::read_dir)
        .flatten()
        .flatten();
    let symlinks = entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_symlink()));
    symlinks
        .filter_map(|entry| Some(Link { target: target_of(&entry.path())?, path: entry.path() }))
        .collect()
}
