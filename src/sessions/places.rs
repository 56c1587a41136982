//! Finds the sessions of a worktree among thousands.

use std::collections::{BTreeMap, HashMap};
use std::ops::Bound;
use std::path::{Path, PathBuf};

use super::Session;
use super::innermost::is_innermost;
use crate::model::DiskPath;
use crate::os::files;
use crate::worktree::LocatedWorktree;

/// Sessions' positions in a list, by directory.
pub struct Places {
    /// The directories are canonical, so those of one worktree lie side by side.
    by_dir: BTreeMap<PathBuf, Vec<usize>>,
}

impl Places {
    pub fn of(sessions: &[Session]) -> Places {
        let mut places = Places { by_dir: BTreeMap::new() };
        let mut resolved: HashMap<&DiskPath, Option<PathBuf>> = HashMap::new();
        for (index, session) in sessions.iter().enumerate() {
            let mut add = |dir: Option<PathBuf>| {
                dir.into_iter().for_each(|dir| places.by_dir.entry(dir).or_default().push(index))
            };
            if session.as_running().is_some() {
                session
                    .works_in()
                    .filter(|dir| dir.is_absolute())
                    .for_each(|dir| add(Some(files::resolve(dir))));
            } else if let Some(record) = session.record() {
                // One whose directory is gone is nobody's, though the worktree around that is still there.
                let mut resolve = |dir| resolved.entry(dir).or_insert_with(|| existing(dir)).clone();
                add(record.dirs.iter().find_map(&mut resolve));
                add(record.left.as_ref().and_then(resolve));
            }
        }
        places
    }

    pub fn within<'a>(&'a self, located: &'a LocatedWorktree) -> impl Iterator<Item = usize> + 'a {
        let from_there =
            self.by_dir.range::<Path, _>((Bound::Included(located.dir.as_path()), Bound::Unbounded));
        let below = from_there.take_while(|(dir, _)| dir.starts_with(&located.dir));
        below.filter(|(dir, _)| is_innermost(located, dir)).flat_map(|(_, sessions)| sessions).copied()
    }
}

fn existing(dir: &DiskPath) -> Option<PathBuf> {
    // Most old directories are gone, and this finds that out in one step.
    files::canonical(Some(dir.path()).filter(|dir| dir.is_absolute() && dir.is_dir())?).ok()
}
