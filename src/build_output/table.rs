//! Reads ecosystems.toml.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::{LazyLock, OnceLock};

use globset::{GlobBuilder, GlobSet};
use serde::Deserialize;

pub static TABLE: LazyLock<Table> =
    LazyLock::new(|| toml::from_str(include_str!("ecosystems.toml")).expect("a test reads ecosystems.toml"));

#[derive(Deserialize)]
pub struct Table {
    pub compiled: Globs,
    pub secrets: Globs,
    pub logs: Globs,
    pub documents: Globs,
    #[serde(flatten)]
    ecosystems: BTreeMap<String, Vec<Rule>>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Rule {
    pub folders: Globs,
    pub files: Globs,
    pub beside: Globs,
    pub inside: Vec<String>,
    pub unless: Vec<String>,
    pub installs: bool,
    pub clones: bool,
}

impl Table {
    pub fn rules(&self) -> impl Iterator<Item = &Rule> {
        self.ecosystems.values().flatten()
    }
}

/// Globs that match the end of a path. They are compiled when first asked.
#[derive(Default, Deserialize)]
#[serde(transparent)]
pub struct Globs {
    texts: Vec<String>,
    #[serde(skip)]
    set: OnceLock<GlobSet>,
}

impl Globs {
    pub fn is_empty(&self) -> bool {
        self.texts.is_empty()
    }

    pub fn cover(&self, path: impl AsRef<Path>) -> bool {
        self.set().is_match(path)
    }

    /// For each glob that matches, the folder in which that glob starts.
    pub fn starts<'a>(&self, path: &'a Path) -> impl Iterator<Item = &'a Path> {
        let depth = |index: usize| 1 + self.texts[index].matches('/').count();
        self.set().matches(path).into_iter().filter_map(move |index| path.ancestors().nth(depth(index)))
    }

    fn set(&self) -> &GlobSet {
        let glob = |text| GlobBuilder::new(&format!("**/{text}")).literal_separator(true).build();
        self.set.get_or_init(|| {
            let globs: Result<Vec<_>, _> = self.texts.iter().map(glob).collect();
            globs.and_then(GlobSet::new).expect("a test compiles every glob")
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_glob_compiles_and_none_matches_an_ordinary_name_by_itself() {
        for path in
            ["notes", "src/build", "dist", "coverage", "target", "vendor", "bin", "out", "venv", "plan.py"]
        {
            for rule in TABLE.rules() {
                assert!(!rule.beside.cover(path));
                assert!(
                    !(rule.folders.cover(path) || rule.files.cover(path)) || !rule.beside.is_empty(),
                    "{path}"
                );
            }
            for list in [&TABLE.compiled, &TABLE.secrets, &TABLE.logs, &TABLE.documents] {
                assert!(!list.cover(path), "{path}");
            }
        }
    }
}
