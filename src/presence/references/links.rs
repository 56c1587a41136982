//! Follows a path through its symlinks.

use std::fs;
use std::path::{Path, PathBuf};

use super::{Reference, ReferenceKind};
use crate::os::files;

/// Where Linux gives up on a path.
const MOST_LINKS: usize = 40;

/// Where a symlink leads, whether or not anything is there.
pub fn target_of(link: &Path) -> Option<PathBuf> {
    Some(files::resolve(&link.parent()?.join(fs::read_link(link).ok()?)))
}

/// None unless it is a symlink.
pub fn link(path: &Path, kind: ReferenceKind) -> Vec<Reference> {
    fs::read_link(path).map_or_else(|_| Vec::new(), |target| references(path, &target, kind))
}

/// A path such as `.venv/bin/python` is needed where it is, where it leads, and at each link in between.
pub fn references(file: &Path, target: &Path, kind: ReferenceKind) -> Vec<Reference> {
    let mut path = file.with_file_name("").join(target);
    let end = files::resolve(&path);
    let mut found = Vec::from([&unfollowed(&path), &end].map(|place| Reference::new(file, place, kind)));
    while found.len() < MOST_LINKS && path != end {
        let links = path.ancestors().filter_map(|above| Some((above, fs::read_link(above).ok()?)));
        let Some((link, next)) = links.last() else { break };
        found.push(Reference { is_on_the_way: true, ..Reference::new(file, &unfollowed(link), kind) });
        let rest = path.components().skip(link.components().count());
        path = link.with_file_name("").join(next).components().chain(rest).collect();
    }
    found
}

/// Resolves all but the last name.
pub fn unfollowed(path: &Path) -> PathBuf {
    path.parent()
        .zip(path.file_name())
        .map_or_else(|| path.to_owned(), |(dir, name)| files::resolve(dir).join(name))
}
