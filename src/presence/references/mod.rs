//! What leads into a worktree from outside, and would break without it.
//!
//! Say `pre-commit install` ran in the worktree `fix`. The repository's hook now names `fix/.venv`, and
//! every other worktree's commits depend on that. `places` knows where to look, and `scan` reads one
//! place. The result is a list of `Reference`s, which can be asked by either end.

mod borrows;
mod cargo_target;
mod links;
mod places;
mod scan;
mod scripts;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};

use serde::{Deserialize, Serialize};

pub use self::borrows::borrows;
pub use self::links::target_of;
use crate::context::Context;
use crate::model::DiskPath;
use crate::os::parallel::lock;
use crate::worktree::LocatedWorktree;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum ReferenceKind {
    /// In a project's folder, as a shared `node_modules` is, or among the user's dotfiles.
    Symlink,
    Hook,
    HooksPath,
    Package,
    /// A symlink or a script in a folder of programs.
    Command,
    EditableInstall,
    Interpreter,
    /// Set for one worktree.
    OwnHooksPath,
    /// In git's config, such as `include.path` or a merge driver.
    GitSetting,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Reference {
    /// Where it leads.
    pub target: DiskPath,
    /// The link, or the file that has the setting.
    pub path: DiskPath,
    pub kind: ReferenceKind,
    /// Whether `target` is only a link that it passes on its way.
    pub is_on_the_way: bool,
}

impl Reference {
    fn new(path: &Path, target: &Path, kind: ReferenceKind) -> Reference {
        Reference { target: DiskPath::new(target), path: DiskPath::new(path), kind, is_on_the_way: false }
    }
}

/// Each place is read at most once, when it is first needed.
pub struct References {
    context: Context,
    /// Like those of a repository, sorted by target.
    of_user: OnceLock<Vec<Reference>>,
    by_repository: Mutex<HashMap<PathBuf, Arc<Vec<Reference>>>>,
}

impl References {
    pub fn new(context: &Context) -> References {
        References { context: context.clone(), of_user: OnceLock::new(), by_repository: Mutex::default() }
    }

    /// `hooks_path` is the repository's `core.hooksPath`. The primary checkout never goes, so what leads
    /// into it does not matter.
    pub fn leading_into(&self, located: &LocatedWorktree, hooks_path: Option<&DiskPath>) -> Vec<Reference> {
        if located.is_primary() {
            return Vec::new();
        }
        let sorted = |mut references: Vec<Reference>| {
            references.sort();
            references
        };
        let of_user = self.of_user.get_or_init(|| sorted(places::of_user(&self.context)));
        let of_repository = located.common_dir().map(|common_dir| {
            let hooks_path = hooks_path.map(|path| self.context.home.expand(path.path()));
            let read = || {
                sorted(places::of_repository(
                    common_dir,
                    hooks_path,
                    &self.context.cache,
                    &self.context.deadline.renewed(),
                ))
                .into()
            };
            lock(&self.by_repository).entry(common_dir.to_owned()).or_insert_with(read).clone()
        });
        let lists = [of_user].into_iter().chain(of_repository.as_deref());
        let mut found: Vec<Reference> = lists.flat_map(|list| into(list, &located.dir)).cloned().collect();
        // One that is broken already is not needed.
        found.retain(|one| one.kind == ReferenceKind::Symlink || one.target.path().exists());
        // A link is named once, by the kind that says most.
        found.sort_by(|one, other| (&one.path, other.kind).cmp(&(&other.path, one.kind)));
        found.dedup_by(|one, other| one.path == other.path);
        found.sort_by_key(|one| one.kind);
        found
    }
}

fn into<'a>(sorted: &'a [Reference], dir: &'a Path) -> impl Iterator<Item = &'a Reference> {
    let name = dir.as_os_str().as_encoded_bytes();
    let start = sorted.partition_point(|one| one.target.bytes() < name);
    let near = sorted[start..].iter().take_while(move |one| one.target.bytes().starts_with(name));
    near.filter(move |one| one.target.path().starts_with(dir) && !one.path.path().starts_with(dir))
}
