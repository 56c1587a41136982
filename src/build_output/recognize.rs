//! Whether an ignored folder or file is known for a tool's. That makes it no risk, and deletes nothing.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use globset::GlobSet;

use super::table::{Globs, Rule, TABLE};
use crate::config::Config;
use crate::error::{Code, Result};
use crate::os::{Stat, files};

const CACHE_SIGNATURE: &[u8] = b"Signature: 8a477f597d28d172789f06886806bc55";

/// A larger log may be the result of an experiment.
const LARGEST_HARMLESS: u64 = 1 << 20;

/// An ignored folder that a tool writes.
pub struct OutputFolder {
    /// Relative to the worktree.
    pub path: PathBuf,
    pub(super) rules: Vec<&'static Rule>,
    /// The user's `rebuildable`.
    listed: Arc<GlobSet>,
}

impl OutputFolder {
    /// Whether the user says that `folder`, which is this one or in it, is a tool's own. A bare name such as `bin`
    /// is not meant for `.venv/bin`.
    pub(super) fn lists(&self, folder: &Path) -> bool {
        let is_by_name = || folder.file_name().is_some_and(|name| self.listed.is_match(name));
        self.listed.is_match(folder) && (folder == self.path || !is_by_name())
    }
}

/// For one worktree. The paths that it is given are relative to that.
pub struct Recognizer<'a> {
    dir: &'a Path,
    listed: Arc<GlobSet>,
}

impl Recognizer<'_> {
    pub fn new<'a>(dir: &'a Path, config: &Config) -> Result<Recognizer<'a>> {
        let listed = GlobSet::new(config.rebuildable.iter().map(|pattern| &pattern.0))
            .map_err(|error| Code::InvalidArgument.with(format!("rebuildable: {error}")))?;
        Ok(Recognizer { dir, listed: listed.into() })
    }

    pub fn folder(&self, path: &Path) -> Option<OutputFolder> {
        let contains = |name: &String| self.dir.join(path).join(name).is_file();
        let makes_it = |rule: &&Rule| {
            (self.is_named_by(rule, &rule.folders, path) || rule.inside.iter().any(contains))
                && !rule.unless.iter().any(contains)
        };
        let is_tagged = || {
            let tag = files::read_small(&self.dir.join(path).join("CACHEDIR.TAG"));
            tag.ok().flatten().is_some_and(|tag| tag.starts_with(CACHE_SIGNATURE))
        };
        let (rules, is_listed) = (Vec::from_iter(TABLE.rules().filter(makes_it)), self.listed.is_match(path));
        (is_listed || !rules.is_empty() || is_tagged()).then(|| OutputFolder {
            path: path.to_owned(),
            rules,
            listed: self.listed.clone(),
        })
    }

    /// For a file that is in no tool's folder.
    pub fn is_tools_file(&self, path: &Path, stat: &Stat) -> bool {
        let is_compiled_by = |rule: &Rule| {
            rule.programs
                && stat.permissions() & 0o100 != 0
                && path.ancestors().skip(1).any(|folder| self.has_manifest(rule, folder))
                && is_program(&self.dir.join(path))
        };
        TABLE.rules().any(|rule| self.is_named_by(rule, &rule.files, path) || is_compiled_by(rule))
    }

    /// Such as `.DS_Store`, which shows no build.
    pub fn is_housekeeping(&self, path: &Path) -> bool {
        TABLE.housekeeping.is_match(path)
    }

    /// Whether the file is no risk, although it may be the last copy.
    pub fn is_harmless(&self, path: &Path, stat: &Stat) -> bool {
        self.listed.is_match(path) || (stat.length <= LARGEST_HARMLESS && TABLE.harmless.is_match(path))
    }

    fn is_named_by(&self, rule: &Rule, names: &Globs, path: &Path) -> bool {
        names.starts(path).any(|start| rule.beside.is_empty() || self.has_manifest(rule, start))
    }

    fn has_manifest(&self, rule: &Rule, folder: &Path) -> bool {
        files::children(&self.dir.join(folder))
            .unwrap_or_default()
            .iter()
            .any(|file| rule.beside.is_match(file))
    }
}

/// The first bytes of a file, or zeros.
pub(super) fn start_of<const LENGTH: usize>(path: &Path) -> [u8; LENGTH] {
    let mut start = [0; LENGTH];
    let file = files::open_without_waiting(path, File::options().read(true));
    file.and_then(|mut file| file.read_exact(&mut start)).map_or([0; LENGTH], |()| start)
}

/// Whether it is a compiled program or library: ELF, Mach-O or PE.
pub(super) fn is_program(path: &Path) -> bool {
    matches!(start_of(path), [0x7f, b'E', b'L', b'F'] | [0xcf, 0xfa, 0xed, 0xfe] | [b'M', b'Z', ..])
}
