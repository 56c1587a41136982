//! What the base's landings did to each file.

use std::collections::{BTreeSet, HashMap};
use std::sync::{Arc, Mutex};

use super::mainline::{Fork, Landing, Mainline};
use super::objects::Objects;
use crate::error::{Code, Result};
use crate::git::{FileChange, MOST_RENAMES_GUESSED};
use crate::landed::text::contents::Version;
use crate::model::{Oid, RepoPath};
use crate::os::parallel::lock;

/// What one landing did to one file.
#[derive(Clone, Debug)]
pub struct FileStep {
    /// The landing's position.
    pub at: usize,
    pub old: Version,
    pub new: Version,
    pub renamed_to: Option<RepoPath>,
}

#[derive(Default)]
pub struct Timeline {
    pub mainline: Arc<Mainline>,
    /// The position of the first landing whose files are known, and the files of each from there on.
    first: usize,
    changes: Vec<Vec<FileChange>>,
    /// For each path, (position, index among that landing's changes).
    touches: HashMap<RepoPath, Vec<(usize, usize)>>,
    /// By position, for the landings that have been asked about.
    additions: Mutex<HashMap<usize, Additions>>,
}

/// The files that one landing added, as indexes among its changes.
struct Additions {
    by_content: HashMap<Version, Vec<usize>>,
    /// By the path that git takes them to have come from, and whether it looked at them all.
    by_source: Option<(HashMap<RepoPath, usize>, bool)>,
}

impl Timeline {
    /// Reads the files of the landings from position `first` on.
    pub fn load(objects: &Objects, mainline: Arc<Mainline>, first: usize) -> Result<Timeline> {
        let landings = &mainline.landings[first..];
        let pairs: Vec<_> = landings.iter().map(|landing| (landing.parents[0], landing.commit)).collect();
        let changes = objects.tree_changes(&pairs)?;
        let mut touches: HashMap<RepoPath, Vec<_>> = HashMap::new();
        for (at, changes) in (first..).zip(&changes) {
            for (index, change) in changes.iter().enumerate() {
                match touches.get_mut(&change.path) {
                    Some(touches) => touches.push((at, index)),
                    None => drop(touches.insert(change.path.clone(), vec![(at, index)])),
                }
            }
        }
        Ok(Timeline { mainline, first, changes, touches, additions: Mutex::default() })
    }

    /// How many landings it knows the files of.
    pub fn len(&self) -> usize {
        self.changes.len()
    }

    /// `None` for a commit that this timeline does not reach back to.
    pub fn fork(&self, commit: Oid) -> Option<Fork> {
        self.mainline.fork(commit).filter(|fork| fork.start >= self.first)
    }

    pub fn landing(&self, at: usize) -> &Landing {
        &self.mainline.landings[at]
    }

    pub fn changes(&self, at: usize) -> &[FileChange] {
        &self.changes[at - self.first]
    }

    /// The landings from `start` on that changed `path`, with the change.
    pub fn touching(
        &self,
        path: &RepoPath,
        start: usize,
    ) -> impl DoubleEndedIterator<Item = (usize, &FileChange)> + use<'_> {
        let touches = self.touches.get(path).map_or(&[][..], Vec::as_slice);
        let later = &touches[touches.partition_point(|(at, _)| *at < start)..];
        later.iter().map(|(at, index)| (*at, &self.changes(*at)[*index]))
    }

    /// The history of the file that was at `path`, followed through the renames that `follow` accepts.
    /// Every path that it rests on is added to `watched`.
    pub fn lineage(
        &self,
        objects: &Objects,
        path: &RepoPath,
        start: usize,
        follow: impl Fn(&RepoPath) -> bool,
        watched: &mut BTreeSet<RepoPath>,
    ) -> Result<Vec<FileStep>> {
        let mut steps = Vec::new();
        let mut touches = self.touching(path, start);
        watched.insert(path.clone());
        while let Some((at, change)) = touches.next() {
            let renamed = if change.new.is_none() { self.renamed(objects, at, change)? } else { None };
            let mut new = change.new;
            if let Some(target) = renamed.filter(|target| follow(&target.path)) {
                new = target.new;
                touches = self.touching(&target.path, at + 1);
            }
            let renamed_to = renamed.map(|target| target.path.clone());
            watched.extend(renamed_to.clone());
            steps.push(FileStep { at, old: change.old, new, renamed_to });
        }
        Ok(steps)
    }

    /// The addition that is the other half of `deletion`, if it was a rename.
    fn renamed(&self, objects: &Objects, at: usize, deletion: &FileChange) -> Result<Option<&FileChange>> {
        let (landing, changes) = (self.landing(at), self.changes(at));
        let added = || changes.iter().enumerate().filter(|(_, change)| change.old.is_none());
        let mut known = lock(&self.additions);
        let additions = known.entry(at).or_insert_with(|| {
            let mut by_content: HashMap<Version, Vec<usize>> = HashMap::new();
            added().for_each(|(index, change)| by_content.entry(change.new).or_default().push(index));
            Additions { by_content, by_source: None }
        });
        if let Some(&[only]) = additions.by_content.get(&deletion.old).map(Vec::as_slice) {
            return Ok(Some(&changes[only]));
        }
        if additions.by_content.is_empty() {
            return Ok(None);
        }
        let (by_source, complete) = match &mut additions.by_source {
            Some(asked) => asked,
            unasked => {
                let renames = objects.renames(landing.parents[0], landing.commit)?;
                let by_path: HashMap<_, _> = added().map(|(index, change)| (&change.path, index)).collect();
                let found =
                    renames.found.into_iter().filter_map(|(from, to)| Some((from, *by_path.get(&to)?)));
                unasked.insert((found.collect(), renames.complete))
            }
        };
        match by_source.get(&deletion.path) {
            None if !*complete => Err(Code::LimitReached.with(format!(
                "{} is among over {MOST_RENAMES_GUESSED} files that {} deletes or adds, too many to tell renames",
                deletion.path,
                landing.commit.short(),
            ))),
            found => Ok(found.map(|index| &changes[*index])),
        }
    }
}
