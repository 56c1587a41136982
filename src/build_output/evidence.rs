//! Whether an ignored folder or file is known for a tool's.

use std::ffi::OsStr;
use std::path::Path;

use globset::GlobSet;

use super::SMALL;
use super::table::{Globs, Rule, TABLE};
use crate::config::Config;
use crate::error::{Code, Result};
use crate::os::files;

const CACHE_TAG: &str = "CACHEDIR.TAG";
const CACHE_SIGNATURE: &[u8] = b"Signature: 8a477f597d28d172789f06886806bc55";

/// Why a file is taken for build output.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Evidence {
    /// It is in a tool's folder, which may be one of installed dependencies.
    Folder { installed: bool },
    /// The user's `rebuildable` matches it.
    Listed,
    /// It has a tool's kind of name, and nothing more.
    Named,
}

/// For one worktree. The paths that it is given are relative to that.
pub struct Examiner<'a> {
    dir: &'a Path,
    listed: GlobSet,
}

impl Examiner<'_> {
    pub fn new<'a>(dir: &'a Path, config: &Config) -> Result<Examiner<'a>> {
        let listed = GlobSet::new(config.rebuildable.iter().map(|pattern| &pattern.0))
            .map_err(|error| Code::InvalidArgument.with(format!("rebuildable: {error}")))?;
        Ok(Examiner { dir, listed })
    }

    pub fn is_tools_folder(&self, path: &Path) -> bool {
        let tag = || files::read_small(&self.dir.join(path).join(CACHE_TAG)).ok().flatten();
        self.listed.is_match(path)
            || TABLE.rules().any(|rule| self.makes_folder(rule, path))
            || tag().is_some_and(|tag| tag.starts_with(CACHE_SIGNATURE))
    }

    /// Whether it holds installed dependencies, and not what was built from the project.
    pub fn is_installed(&self, path: &Path) -> bool {
        TABLE.rules().any(|rule| rule.installs && self.makes_folder(rule, path))
    }

    /// Whether the installer that makes this folder fetches dependencies with `git clone`.
    pub fn is_filled_with_clones(&self, path: &Path) -> bool {
        TABLE.rules().any(|rule| rule.clones && self.makes_folder(rule, path))
    }

    /// For a file that is in no tool's folder.
    pub fn of_file(&self, path: &Path) -> Option<Evidence> {
        if self.listed.is_match(path) {
            return Some(Evidence::Listed);
        }
        TABLE.rules().any(|rule| self.is_named_by(rule, &rule.files, path)).then_some(Evidence::Named)
    }

    pub fn is_small_log(path: &Path, length: u64) -> bool {
        length <= SMALL && TABLE.logs.cover(path)
    }

    fn makes_folder(&self, rule: &Rule, path: &Path) -> bool {
        let holds = |name: &String| self.dir.join(path).join(name).is_file();
        (self.is_named_by(rule, &rule.folders, path) || rule.inside.iter().any(holds))
            && !rule.unless.iter().any(holds)
    }

    fn is_named_by(&self, rule: &Rule, names: &Globs, path: &Path) -> bool {
        let has_manifest = |start: &Path| {
            let neighbours = files::children(&self.dir.join(start)).unwrap_or_default();
            neighbours.iter().any(|neighbour| rule.beside.cover(neighbour))
        };
        names.starts(path).any(|start| rule.beside.is_empty() || has_manifest(start))
    }
}

/// Whether a file of this name, at the top of a folder, is what makes it ignored or known for a tool's.
pub(super) fn is_marker(name: &OsStr) -> bool {
    name == CACHE_TAG
        || name == ".gitignore"
        || TABLE.rules().flat_map(|rule| &rule.inside).any(|marker| name == &**marker)
}
