//! Searches the folders that hold worktrees, for those that git has forgotten.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use crate::context::Context;
use crate::error::Result;
use crate::os::files;
use crate::providers::{self, PROVIDERS};

/// How far below a folder a worktree may be, for that folder to be one that groups worktrees.
const GROUP_DEPTH: usize = 3;

/// The start of the name that a directory has for a moment while it is being removed or restored.
pub const IN_TRANSIT: &str = ".komrad-";

#[derive(Default)]
pub struct RootScan {
    /// Checkouts, and the topmost folders that hold none.
    pub found: Vec<PathBuf>,
    /// Bare repositories that have no folder around them.
    pub bare: Vec<PathBuf>,
    pub searched: BTreeSet<PathBuf>,
    pub unreadable: BTreeSet<PathBuf>,
}

/// Where the agent CLIs put the worktrees that they make of one repository.
pub fn of_repository(repo_dir: &Path) -> Vec<PathBuf> {
    PROVIDERS.iter().filter_map(|provider| (provider.worktrees_of)(repo_dir)).collect()
}

/// Searches komrad's, the agent CLIs' and the configured roots, and those of `repo_dirs`.
pub fn scan(context: &Context, repo_dirs: &[PathBuf]) -> Result<RootScan> {
    let home = &context.home;
    let configured: Vec<PathBuf> =
        context.config.roots.iter().map(|root| files::resolve(&home.expand(&root.0))).collect();
    let sources = providers::sources(home);
    let usual = [home.worktrees()]
        .into_iter()
        .chain(sources.iter().flat_map(|source| (source.provider.worktrees)(home, source)))
        .chain(repo_dirs.iter().flat_map(|dir| of_repository(dir)));
    let usual =
        usual.filter(|root| !matches!(files::exists(root), Ok(false))).map(|root| files::resolve(&root));
    let roots: BTreeSet<PathBuf> = usual.chain(configured).collect();

    let mut scan = RootScan::default();
    for root in &roots {
        if !root.is_dir() {
            scan.unreadable.insert(root.clone());
        } else if has_dot_git(root) {
            // Its folders are a project's, and must not be offered for removal as strays.
            scan.found.push(root.clone());
        } else if is_bare_repository(root) {
            scan.bare.push(root.clone());
        } else {
            scan.searched.insert(root.clone());
            scan.group(context, root, &roots)?;
        }
    }
    Ok(scan)
}

fn has_dot_git(dir: &Path) -> bool {
    dir.join(".git").symlink_metadata().is_ok()
}

fn is_bare_repository(dir: &Path) -> bool {
    ["HEAD", "objects", "refs"].iter().all(|part| dir.join(part).exists())
}

/// As a folder that grouped worktrees is left when the last of them has gone.
fn is_empty(dir: &Path, depth: usize) -> bool {
    let is_nothing = |entry: std::fs::DirEntry| {
        let is_folder = entry.file_type().is_ok_and(|kind| kind.is_dir());
        entry.file_name() == ".DS_Store" || (is_folder && depth > 1 && is_empty(&entry.path(), depth - 1))
    };
    std::fs::read_dir(dir).is_ok_and(|mut entries| entries.all(|entry| entry.is_ok_and(is_nothing)))
}

impl RootScan {
    fn group(&mut self, context: &Context, dir: &Path, roots: &BTreeSet<PathBuf>) -> Result<()> {
        for child in self.folders_in(dir).unwrap_or_default() {
            context.deadline.check()?;
            let in_transit = child
                .file_name()
                .is_some_and(|name| name.as_encoded_bytes().starts_with(IN_TRANSIT.as_bytes()));
            if has_dot_git(&child) && !in_transit {
                self.found.push(child);
            } else if in_transit || roots.contains(&child) || child == context.home.state {
                continue;
            } else if is_bare_repository(&child) {
                self.bare.push(child);
            } else if roots.iter().chain([&context.home.state]).any(|own| own.starts_with(&child))
                || self.may_hold_a_repository(&child, GROUP_DEPTH)
            {
                self.group(context, &child, roots)?;
            } else if !is_empty(&child, GROUP_DEPTH) {
                self.found.push(child);
            }
        }
        Ok(())
    }

    /// A folder that cannot be read may hold anything.
    fn may_hold_a_repository(&mut self, dir: &Path, depth: usize) -> bool {
        let Some(children) = self.folders_in(dir) else { return true };
        children.iter().any(|child| has_dot_git(child) || is_bare_repository(child))
            || (depth > 1 && children.iter().any(|child| self.may_hold_a_repository(child, depth - 1)))
    }

    fn folders_in(&mut self, dir: &Path) -> Option<Vec<PathBuf>> {
        let Ok(entries) = std::fs::read_dir(dir) else {
            self.unreadable.insert(dir.to_owned());
            return None;
        };
        let folders = entries.flatten().filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()));
        Some(folders.map(|entry| entry.path()).collect())
    }
}
