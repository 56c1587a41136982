//! The other worktrees of the repository, and the dependencies that each has installed.

use std::cell::OnceCell;
use std::cmp::Reverse;
use std::path::{Path, PathBuf};

use super::relocate::Relocation;
use crate::build_output::Ecosystem;
use crate::context::Context;
use crate::error::Result;
use crate::git::Git;
use crate::model::RepoPath;
use crate::os::{Stat, files};
use crate::worktree::Repository;

pub struct Sources<'a> {
    /// The worktree that is being readied.
    pub dir: &'a Path,
    /// All of the repository's, `dir` too.
    pub worktrees: Vec<PathBuf>,
    /// The best to copy from comes first.
    pub others: Vec<Source>,
}

pub struct Source {
    pub dir: PathBuf,
    pub is_primary: bool,
    ignored: OnceCell<Result<Vec<RepoPath>>>,
    installs: OnceCell<Vec<Install>>,
}

/// What one run of an installer made. Paths are relative to the worktree.
pub struct Install {
    pub ecosystem: Ecosystem,
    pub project: PathBuf,
    /// The project's own folder, and then those of its workspaces.
    pub folders: Vec<PathBuf>,
}

impl<'a> Sources<'a> {
    pub fn around(context: &Context, repository: &Repository, dir: &'a Path) -> Result<Sources<'a>> {
        let primary = Sources::primary_of(repository)?;
        let linked = repository.worktrees()?.iter().skip(1).map(|listed| files::resolve(&listed.path));
        let mut worktrees: Vec<PathBuf> = primary.iter().cloned().chain(linked).collect();
        worktrees.extend(Some(dir.to_owned()).filter(|dir| !worktrees.contains(dir)));
        let source = |other: &PathBuf| Source {
            dir: other.clone(),
            is_primary: Some(other) == primary.as_ref(),
            ignored: OnceCell::new(),
            installs: OnceCell::new(),
        };
        let mut others: Vec<Source> = worktrees.iter().filter(|other| *other != dir).map(source).collect();
        // Blocks are shared only within one file system.
        let device = Stat::of(dir).ok().map(|stat| stat.device);
        others.sort_by_cached_key(|other| {
            let stat = Stat::of(&other.dir).ok();
            (
                stat.map(|stat| stat.device) != device,
                !other.is_primary,
                Reverse(stat.map(|stat| stat.modified)),
            )
        });
        context.deadline.check().map(|()| Sources { dir, worktrees, others })
    }

    /// In a bare repository, the worktree of the branch that its HEAD names stands in.
    pub fn primary_of(repository: &Repository) -> Result<Option<PathBuf>> {
        if !repository.is_bare()? {
            return repository.dir().map(Some);
        }
        let Some(branch) = repository.bare_head()? else { return Ok(None) };
        let holder =
            repository.worktrees()?.iter().find(|listed| listed.head.branch.as_ref() == Some(&branch));
        Ok(holder.map(|listed| files::resolve(&listed.path)))
    }

    pub fn primary(&self) -> Option<&Source> {
        self.others.iter().find(|source| source.is_primary)
    }

    pub fn relocation(&self, source: &Path) -> Relocation {
        Relocation::new(source, self.dir, &self.worktrees)
    }
}

impl Source {
    pub fn ignored(&self, context: &Context) -> Result<&[RepoPath]> {
        let ignored =
            self.ignored.get_or_init(|| Git::in_checkout(&self.dir, &context.deadline).ignored_entries());
        ignored.as_deref().map_err(Clone::clone)
    }

    pub fn installs(&self, context: &Context) -> Result<&[Install]> {
        let ignored = self.ignored(context)?;
        Ok(self.installs.get_or_init(|| installs_among(&self.dir, ignored)))
    }
}

fn installs_among(worktree: &Path, ignored: &[RepoPath]) -> Vec<Install> {
    let folders = ignored.iter().filter(|entry| entry.bytes().ends_with(b"/"));
    let mut folders: Vec<PathBuf> = folders.map(|folder| folder.on_disk("").components().collect()).collect();
    folders.sort_by_key(|folder| folder.iter().count());
    let mut installs: Vec<Install> = Vec::new();
    for folder in folders {
        let (place, project) = (worktree.join(&folder), folder.parent().unwrap_or(&folder).to_owned());
        let is_inner =
            installs.iter().flat_map(|install| &install.folders).any(|outer| folder.starts_with(outer));
        let Some(ecosystem) = Ecosystem::of_folder(&place).filter(|_| !is_inner) else { continue };
        let above = installs
            .iter_mut()
            .rfind(|install| install.ecosystem == ecosystem && project.starts_with(&install.project));
        match above.filter(|_| ecosystem.is_part_of_another(&place)) {
            Some(install) => install.folders.push(folder),
            None => installs.push(Install { ecosystem, project, folders: vec![folder] }),
        }
    }
    installs
}
