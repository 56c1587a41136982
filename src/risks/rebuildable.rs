//! The names of ignored things that a build or an install brings back.

use std::path::Path;

use globset::{GlobSet, GlobSetBuilder};

use crate::config::Config;
use crate::error::{Code, Result};

/// What is listed here is deleted with no way back. A leading `*` stands for any beginning.
const FOLDERS: [&str; 17] = [
    "node_modules",
    "htmlcov",
    "__pycache__",
    "*.egg-info",
    ".venv",
    ".tox",
    ".mypy_cache",
    ".pytest_cache",
    ".ruff_cache",
    ".gradle",
    ".next",
    ".nuxt",
    ".nyc_output",
    ".parcel-cache",
    ".svelte-kit",
    ".turbo",
    ".zig-cache",
];
/// Ordinary words. They count where git ignores that very folder, and not deep in somebody's notes.
const ORDINARY_FOLDERS: [&str; 5] = ["target", "build", "dist", "coverage", "venv"];
const FILES: [&str; 8] =
    ["*.pyc", "*.o", "*.class", "*.log", "*.tsbuildinfo", ".coverage", ".eslintcache", ".DS_Store"];

#[derive(Clone, Copy)]
pub enum Kind {
    File,
    IgnoredFolder,
    /// Ignored only because a folder above it is.
    FolderWithin,
}

pub struct Names {
    configured: GlobSet,
}

impl Names {
    pub fn new(config: &Config) -> Result<Names> {
        let mut globs = GlobSetBuilder::new();
        for pattern in &config.rebuildable {
            globs.add(pattern.0.clone());
        }
        let configured =
            globs.build().map_err(|error| Code::InvalidArgument.with(format!("rebuildable: {error}")))?;
        Ok(Names { configured })
    }

    /// `path` is relative to the worktree.
    pub fn cover(&self, path: &Path, kind: Kind) -> bool {
        let name = path.file_name().unwrap_or_default().as_encoded_bytes();
        let matches = |known: &&str| match known.strip_prefix('*') {
            Some(ending) => name.ends_with(ending.as_bytes()),
            None => name == known.as_bytes(),
        };
        let known = match kind {
            Kind::File => FILES.iter().any(matches),
            Kind::IgnoredFolder => FOLDERS.iter().chain(&ORDINARY_FOLDERS).any(matches),
            Kind::FolderWithin => FOLDERS.iter().any(matches),
        };
        known || self.configured.is_match(path)
    }
}
