//! Whether another worktree of the repository has an equal file at the same path.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use super::Circumstances;
use crate::error::Result;
use crate::os::Stat;
use crate::worktree::OpenedWorktree;

pub struct Copies<'a> {
    dir: &'a Path,
    /// The primary checkout comes first, since it never goes. After that, the last that had a copy does.
    others: Vec<PathBuf>,
    primary: PathBuf,
    /// Whether some file's only copy is in a worktree that could be removed too.
    pub leans_on_a_sibling: bool,
}

impl Copies<'_> {
    pub fn around<'a>(opened: &'a OpenedWorktree, circumstances: &Circumstances) -> Result<Copies<'a>> {
        let primary = opened.repository.dir()?;
        let linked = opened.repository.worktrees()?.iter().skip(1).map(|record| record.path.clone());
        let counts = |other: &PathBuf| !other.starts_with(&opened.dir) && !circumstances.gone.contains(other);
        let others = [primary.clone()].into_iter().chain(linked).filter(counts).collect();
        Ok(Copies { dir: &opened.dir, others, primary, leans_on_a_sibling: false })
    }

    pub fn exist_of(&mut self, path: &Path, stat: &Stat) -> io::Result<bool> {
        for index in 0..self.others.len() {
            if self.is_equal(&self.dir.join(path), stat, &self.others[index].join(path))? {
                self.leans_on_a_sibling |= self.others[index] != self.primary;
                self.others.swap(index, index.min(1));
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn is_equal(&self, ours: &Path, stat: &Stat, theirs: &Path) -> io::Result<bool> {
        if stat.is_symlink() {
            return Ok(fs::read_link(theirs).ok() == Some(fs::read_link(ours)?));
        }
        let Ok(other) = theirs.metadata().map(|metadata| Stat::from(&metadata)) else { return Ok(false) };
        // A symlink or a bind mount from there to here is no second copy.
        let is_ours = (other.is_same_entry(stat) && stat.links == 1)
            || theirs.canonicalize().is_ok_and(|real| real.starts_with(self.dir));
        if !other.is_file() || other.length != stat.length || is_ours {
            return Ok(false);
        }
        File::open(theirs).map_or(Ok(false), |theirs| same_content(File::open(ours)?, theirs))
    }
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
