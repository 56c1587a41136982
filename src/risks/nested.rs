//! Tells apart the repositories that the walk came upon: submodules, clones and other worktrees.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::{RiskInput, about};
use crate::build_output::BuildOutput;
use crate::context::Context;
use crate::error::{Result, contain};
use crate::git::{Git, Tracked};
use crate::model::{Oid, RepoPath, Risk, RiskKind};
use crate::os::files;
use crate::worktree::{Link, LocatedWorktree};

/// A checked-out submodule whose repository lives in the worktree's registration.
pub struct Submodule {
    /// Relative to the worktree.
    pub path: RepoPath,
    /// Relative to the registration.
    pub git_dir: PathBuf,
}

/// Paths are relative to the worktree.
#[derive(Default)]
pub struct Nested {
    pub submodules: Vec<(Submodule, Git, Tracked)>,
    clones: Vec<PathBuf>,
    worktrees: Vec<PathBuf>,
}

impl Nested {
    pub fn find(context: &Context, input: &RiskInput) -> Result<Nested> {
        let located = input.located;
        let mut nested = Nested::default();
        let landmarks = &input.walk.landmarks;
        let outside_git_dirs = |path: &&PathBuf| !path.iter().any(|part| part == ".git");
        let own_git_dir = located.registration().map(|registration| &registration.git_dir);
        let mut gitlinks: BTreeSet<RepoPath> =
            input.tracked.iter().flat_map(|tracked| &tracked.index.submodules).cloned().collect();

        // A parent sorts before its children, so a submodule's own submodules are known in time.
        for path in landmarks.with_dot_git.iter().filter(outside_git_dirs) {
            let (inner, at) =
                (LocatedWorktree::read(&located.dir.join(path))?, RepoPath::from_relative(path)?);
            let module = inner
                .registration()
                .zip(own_git_dir)
                .and_then(|(inner, own)| inner.git_dir.strip_prefix(own).ok());
            match (&inner.link, module) {
                // Some tools leave an empty `.git` to stop git's search upwards.
                (Link::Absent, _) => {}
                _ if inner.is_linked() => nested.worktrees.push(path.clone()),
                (_, Some(git_dir)) if gitlinks.contains(&at) => {
                    let git = Git::in_checkout(&inner.dir, &context.deadline);
                    let tracked = git.tracked()?;
                    gitlinks.extend(tracked.index.submodules.iter().map(|inner| at.join(inner)));
                    nested.submodules.push((
                        Submodule { path: at, git_dir: git_dir.to_owned() },
                        git,
                        tracked,
                    ));
                }
                _ if nested.is_within_one(path) => {}
                _ => nested.clones.push(path.clone()),
            }
        }
        for path in landmarks.git_dirs.iter().filter(outside_git_dirs) {
            let head = RepoPath::from_relative(path.join("HEAD"))?;
            let is_fixture = input
                .tracked
                .as_ref()
                .is_some_and(|tracked| tracked.index.paths.binary_search(&head).is_ok());
            if !is_fixture && !nested.is_within_one(path) && is_head(&head.on_disk(&located.dir)) {
                nested.clones.push(path.clone());
            }
        }
        Ok(nested)
    }

    pub fn repositories(&self) -> impl Iterator<Item = &PathBuf> {
        self.clones.iter().chain(&self.worktrees)
    }

    /// Whether `path` is, or is inside, a clone or another worktree.
    pub fn is_within_one(&self, path: &Path) -> bool {
        self.repositories().any(|repository| path.starts_with(repository))
    }

    /// A dependency that an installer cloned is no risk while nobody has worked in it. The trash keeps it.
    pub fn excuse_dependencies(&mut self, context: &Context, dir: &Path, output: &BuildOutput) -> Result<()> {
        for clone in std::mem::take(&mut self.clones) {
            if !output.expects_a_clone_at(&clone)
                || !matches!(contain(is_untouched(context, &dir.join(&clone)))?, Ok(true))
            {
                self.clones.push(clone);
            }
        }
        Ok(())
    }

    pub fn risks(&self, dir: &Path, gone: &BTreeSet<PathBuf>) -> Result<Vec<Risk>> {
        let clones = about(RiskKind::NestedRepository, RepoPath::from_each(&self.clones)?, |_, examples| {
            format!("another repository is inside it ({examples}); push its work, or move it out")
        });
        let remaining = self.worktrees.iter().filter(|path| !gone.contains(&dir.join(path)));
        let worktrees = about(RiskKind::NestedWorktree, RepoPath::from_each(remaining)?, |_, examples| {
            format!("another worktree is inside it ({examples}); remove or move that first")
        });
        Ok([clones, worktrees].concat())
    }
}

/// A bare clone is an installer's cache of what it has downloaded.
fn is_untouched(context: &Context, clone: &Path) -> Result<bool> {
    if !files::exists(&clone.join(".git"))? {
        return Ok(true);
    }
    let git = Git::in_checkout(clone, &context.deadline);
    let status = git.status()?;
    Ok(status.modified.is_empty()
        && status.untracked_work().all(is_installers_note)
        && !git.holds_own_commits()?)
}

/// Mix leaves `.fetch` in each clone, and Bundler the gemspec that it has evaluated.
fn is_installers_note(path: &RepoPath) -> bool {
    path.bytes() == b".fetch" || path.bytes().ends_with(b".gemspec")
}

fn is_head(path: &Path) -> bool {
    let text = files::read_small(path).ok().flatten().unwrap_or_default();
    text.starts_with(b"ref:") || Oid::from_hex(text.trim_ascii()).is_some()
}
