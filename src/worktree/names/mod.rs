//! From the word that a person typed to the worktree that it means.

mod known;
mod target;

use std::cell::OnceCell;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use self::known::Known;
pub use self::target::{Target, holds};
use super::link::repository_of;
use super::locate::{enclosing, locate};
use super::{Repository, canonical, discover, worktree_around};
use crate::context::Context;
use crate::error::{Code, Error, Result, contain};
use crate::model::text::shell_word;
use crate::model::{RawText, RefName};

/// Looks words up. However many there are, it finds the worktrees once, and only if a word is no path.
pub struct Names<'a> {
    context: &'a Context,
    here: OnceCell<Option<Arc<Repository>>>,
    nearby: OnceCell<Result<Known>>,
    everywhere: OnceCell<Result<Known>>,
}

impl Names<'_> {
    pub fn new(context: &Context) -> Names<'_> {
        Names { context, here: OnceCell::new(), nearby: OnceCell::new(), everywhere: OnceCell::new() }
    }

    /// The directory that a word means: a worktree's path, or any name that `list` prints for it. The current
    /// repository's names come first, and a word that could mean two worktrees means neither.
    pub fn exactly(&self, word: &RawText) -> Result<PathBuf> {
        self.resolve(word, |path| Ok(locate(self.context, path)?.dir))
    }

    /// As `exactly`, but a path may also be that of a folder in the worktree.
    pub fn within(&self, word: &RawText) -> Result<PathBuf> {
        self.resolve(word, |path| enclosing(self.context, path))
    }

    /// As `within`, or else the one worktree that has `word` in its name, in any letter case. Only for a
    /// command that changes nothing.
    pub fn by_part(&self, word: &RawText) -> Result<PathBuf> {
        if is_plainly_a_path(&self.context.home.expand(word.path())) {
            return self.within(word);
        }
        for known in [Names::nearby, Names::everywhere] {
            let known = known(self)?;
            let whole = known.named(word);
            if whole.is_empty() {
                known.refuse_if_deleted(word, word.path())?;
            }
            let ways = [
                whole,
                known.in_folder(word.path()),
                known.with_part(word, false),
                known.with_part(word, true),
            ];
            let Some(mut meanings) = ways.into_iter().find(|meanings| !meanings.is_empty()) else { continue };
            if meanings.len() > 1 {
                let names: Vec<String> = meanings.iter().map(|dir| known.describe(dir)).collect();
                return Err(Code::InvalidArgument.with(format!("'{word}' could mean {}", names.join(" or "))));
            }
            return Ok(meanings.pop_first().unwrap_or_default());
        }
        self.exactly(word).map_err(|error| match self.is_a_branch(word) {
            true => error,
            false => {
                error.code.with(format!("no worktree has '{word}' in its name; `komrad list` shows them"))
            }
        })
    }

    fn resolve(&self, word: &RawText, as_path: impl Fn(&Path) -> Result<PathBuf>) -> Result<PathBuf> {
        let path = self.context.home.expand(word.path());
        let (dir, is_a_path) = (contain(as_path(&path))?, is_plainly_a_path(&path));
        if dir.as_ref().map_or_else(|error| error.code == Code::InvalidArgument, |_| is_a_path) {
            return dir;
        }
        let nearby = self.nearby()?;
        let mut meanings = nearby.named(word);
        meanings.extend(dir.as_ref().ok().cloned());
        // Neither a folder here nor a worktree that is gone passes its name on to another worktree.
        if meanings.is_empty() && !path.is_dir() {
            nearby.refuse_if_deleted(word, &path)?;
            meanings = nearby.in_folder(&path);
            if meanings.is_empty() {
                meanings = self.everywhere()?.named(word);
            }
            if meanings.is_empty() {
                self.everywhere()?.refuse_if_deleted(word, &path)?;
                meanings = self.everywhere()?.in_folder(&path);
            }
        }
        match (meanings.pop_first(), dir) {
            (Some(only), _) if meanings.is_empty() => Ok(only),
            (Some(one), _) => Err(ambiguous(word, [one].into_iter().chain(meanings))),
            (None, Err(error)) if self.is_a_branch(word) => Err(error.code.with(format!(
                "the branch {word} has no worktree; `komrad new {0}` makes one, and `komrad drop {0}` deletes it",
                shell_word(word)
            ))),
            (None, Err(error)) if !is_a_path && !path.is_dir() => Err(error.code.with(format!(
                "{}, and no worktree has a branch, a folder or an agent of that name",
                error.message
            ))),
            (None, dir) => dir,
        }
    }

    /// The repository around the current folder.
    fn here(&self) -> Option<&Arc<Repository>> {
        self.here.get_or_init(|| Repository::around(self.context, Path::new(".")).ok().map(Arc::new)).as_ref()
    }

    /// The worktrees of the current repository or, outside any, all.
    fn nearby(&self) -> Result<&Known> {
        let read = || Known::read(self.context, discover::in_repository(self.context, Path::new(".")));
        match self.here() {
            Some(_) => self.nearby.get_or_init(read).as_ref().map_err(Error::clone),
            None => self.everywhere(),
        }
    }

    fn everywhere(&self) -> Result<&Known> {
        let read = || Known::read(self.context, discover::everywhere(self.context));
        self.everywhere.get_or_init(read).as_ref().map_err(Error::clone)
    }

    fn is_a_branch(&self, word: &RawText) -> bool {
        let refs = self.here().and_then(|repository| repository.refs().ok());
        refs.is_some_and(|refs| refs.branch(&RefName::from_bytes(word.bytes())).is_some())
    }
}

fn is_plainly_a_path(path: &Path) -> bool {
    !matches!(path.components().next(), Some(Component::Normal(_)))
}

fn ambiguous(word: &RawText, meanings: impl Iterator<Item = PathBuf>) -> Error {
    let meanings: Vec<String> = meanings.map(|dir| dir.display().to_string()).collect();
    Code::InvalidArgument.with(format!("'{word}' could mean {}; give the full path", meanings.join(" or ")))
}

/// The folder of the worktree at `dir` that matches the current one, if that is in the same repository. Else `dir`.
pub fn same_folder_in(dir: &Path) -> PathBuf {
    let twin = || {
        let current = canonical(Path::new(".")).ok()?;
        let top = worktree_around(&current).filter(|top| repository_of(top) == repository_of(dir))?;
        let twin = canonical(&dir.join(current.strip_prefix(top).ok()?)).ok()?;
        // A link may lead out of the worktree, and a folder may be another worktree.
        (twin.is_dir() && worktree_around(&twin) == Some(dir)).then_some(twin)
    };
    twin().unwrap_or_else(|| dir.to_owned())
}
