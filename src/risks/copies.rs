//! Whether another worktree of the repository has an equal file at the same path.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};

use xxhash_rust::xxh3::xxh3_64;

use super::RiskOptions;
use crate::error::Result;
use crate::model::Timestamp;
use crate::os::{Stat, files, parallel};
use crate::worktree::OpenedWorktree;

/// The files that the worktrees of a repository have at each path that was asked about. One call shares it, so
/// that a hundred worktrees with a `.env` each do not read each other's a hundred times.
#[derive(Default)]
pub struct CopyIndex(Mutex<HashMap<RepositoryAndPath, Arc<Vec<Candidate>>>>);

type RepositoryAndPath = (PathBuf, PathBuf);

struct Candidate {
    dir: PathBuf,
    length: u64,
    digest: OnceLock<Option<u64>>,
}

pub struct Copies<'a> {
    dir: &'a Path,
    options: &'a RiskOptions<'a>,
    /// It never goes, so it is looked at first.
    primary: PathBuf,
    linked: Vec<&'a Path>,
    /// Whether some file's only copy is in a worktree that could be removed too.
    pub leans_on_a_sibling: bool,
}

impl Copies<'_> {
    pub fn around<'a>(opened: &'a OpenedWorktree, options: &'a RiskOptions) -> Result<Copies<'a>> {
        let linked =
            opened.repository.worktrees()?.iter().skip(1).map(|record| record.path.as_path()).collect();
        Ok(Copies {
            dir: &opened.dir,
            options,
            primary: opened.repository.dir()?,
            linked,
            leans_on_a_sibling: false,
        })
    }

    /// A worktree that has a copy.
    pub fn holder_of(&mut self, path: &Path, stat: &Stat) -> io::Result<Option<PathBuf>> {
        let (ours, our_digest) = (self.dir.join(path), OnceLock::new());
        let counts = |other: &Path| !other.starts_with(self.dir) && !self.options.gone.contains(other);
        if counts(&self.primary) && self.is_equal(path, stat, &self.primary)? {
            return Ok(Some(self.primary.clone()));
        }
        for other in self.candidates(path).iter().filter(|other| counts(&other.dir)) {
            let theirs = || other.dir.join(path);
            let may_be_equal = stat.is_symlink()
                || (other.length == stat.length
                    && other.digest.get_or_init(|| digest_of_start(&theirs()))
                        == our_digest.get_or_init(|| digest_of_start(&ours)));
            if may_be_equal && self.is_equal(path, stat, &other.dir)? {
                self.leans_on_a_sibling = true;
                return Ok(Some(other.dir.clone()));
            }
        }
        Ok(None)
    }

    fn candidates(&self, path: &Path) -> Arc<Vec<Candidate>> {
        let candidate = |dir: &&Path| {
            let file = dir.join(path);
            let length = file.metadata().or_else(|_| file.symlink_metadata()).ok()?.len();
            Some(Candidate { dir: dir.to_path_buf(), length, digest: OnceLock::new() })
        };
        let mut index = parallel::lock(&self.options.copies.0);
        let found = index.entry((self.primary.clone(), path.to_owned()));
        found.or_insert_with(|| Arc::new(self.linked.iter().filter_map(candidate).collect())).clone()
    }

    fn is_equal(&self, path: &Path, stat: &Stat, their_dir: &Path) -> io::Result<bool> {
        let (ours, theirs) = (&self.dir.join(path), &their_dir.join(path));
        if stat.is_symlink() {
            // A link to a full path in its own worktree equals one to the same place in theirs.
            let target = fs::read_link(ours)?;
            let moved = target.strip_prefix(self.dir).map(|inside| their_dir.join(inside));
            return Ok(fs::read_link(theirs).is_ok_and(|link| link == target || Ok(link) == moved));
        }
        let Ok(other) = Stat::of_target(theirs) else { return Ok(false) };
        // A symlink or a bind mount from there to here is no second copy.
        let is_ours = (other.is_same_entry(stat) && stat.links == 1)
            || files::canonical(theirs).is_ok_and(|real| real.starts_with(self.dir));
        if !other.is_file() || other.length != stat.length || is_ours {
            return Ok(false);
        }
        File::open(theirs).map_or(Ok(false), |theirs| same_content(File::open(ours)?, theirs))
    }
}

/// Whether `copy`, which was equal to `kept`, still is. A large file that is as old as it was is not read.
pub fn is_still_a_copy(kept: &Path, copy: &Path, since: Timestamp) -> bool {
    if kept.is_symlink() {
        return copy.is_symlink();
    }
    let (Ok(ours), Ok(theirs)) = (Stat::of(kept), Stat::of_target(copy)) else { return false };
    let is_equal = || same_content(File::open(kept)?, File::open(copy)?);
    theirs.is_file()
        && theirs.length == ours.length
        && ((ours.length > 1 << 16 && files::changed_at(copy).is_some_and(|at| at < since))
            || is_equal().unwrap_or(false))
}

fn digest_of_start(path: &Path) -> Option<u64> {
    let (file, mut start) = (files::open_without_waiting(path, File::options().read(true)).ok()?, Vec::new());
    file.take(1 << 16).read_to_end(&mut start).ok().map(|_| xxh3_64(&start))
}

/// For two files of one length.
fn same_content(one: File, mut other: File) -> io::Result<bool> {
    let (mut one, mut theirs) = (BufReader::with_capacity(1 << 16, one), Vec::new());
    loop {
        let ours = one.fill_buf()?;
        theirs.resize(ours.len(), 0);
        if ours.is_empty() || other.read_exact(&mut theirs).is_err() || ours != theirs {
            return Ok(ours.is_empty());
        }
        one.consume(theirs.len());
    }
}
