//! Reads ecosystems.toml, whose first lines explain each field.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::{LazyLock, OnceLock};

use globset::{GlobBuilder, GlobSet};
use serde::Deserialize;

pub static TABLE: LazyLock<Ecosystems> =
    LazyLock::new(|| toml::from_str(include_str!("ecosystems.toml")).expect("a test reads ecosystems.toml"));

#[derive(Deserialize)]
pub struct Ecosystems {
    pub harmless: Globs,
    pub housekeeping: Globs,
    #[serde(flatten)]
    ecosystems: BTreeMap<String, Vec<Rule>>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Rule {
    pub folders: Globs,
    pub files: Globs,
    pub programs: bool,
    pub beside: Globs,
    pub inside: Vec<String>,
    pub unless: Vec<String>,
    pub clones: bool,
    pub own: Globs,
    pub record: Option<RecordKind>,
    pub layout: Globs,
    pub written_last: Globs,
    pub dependencies: Option<Dependencies>,
    pub housekeeping: Globs,
}

/// What a copy of a folder of dependencies must leave out or correct.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Dependencies {
    pub names: Vec<String>,
    #[serde(default)]
    pub skipped: Globs,
    pub with_paths: Globs,
    pub installers: Vec<Installer>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Installer {
    #[serde(default)]
    pub locks: Vec<String>,
    #[serde(default)]
    pub manifests: Vec<String>,
    #[serde(default)]
    pub settings: Vec<String>,
    pub command: String,
}

/// Names a reader in `records`.
#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum RecordKind {
    Bytecode,
    Cargo,
    Cmake,
    Dotnet,
    GoVendor,
    Layout,
    Maven,
    Node,
    Terraform,
    Wheels,
}

impl Ecosystems {
    pub fn rules(&self) -> impl Iterator<Item = &Rule> {
        self.ecosystems.values().flatten()
    }
}

/// Globs that match the end of a path, or with a leading slash the whole of it. They are compiled when first asked.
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

    pub fn is_match(&self, path: impl AsRef<Path>) -> bool {
        !self.is_empty() && self.set().is_match(path)
    }

    /// For each glob that matches, the folder in which that glob starts.
    pub fn starts<'a>(&self, path: &'a Path) -> impl Iterator<Item = &'a Path> {
        let depth = |index: usize| 1 + self.texts[index].matches('/').count();
        self.set().matches(path).into_iter().filter_map(move |index| path.ancestors().nth(depth(index)))
    }

    fn set(&self) -> &GlobSet {
        let glob = |text: &String| {
            let whole = text.strip_prefix('/').map_or_else(|| format!("**/{text}"), str::to_owned);
            GlobBuilder::new(&whole).literal_separator(true).empty_alternates(true).build()
        };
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
        for path in ["notes", "src/build", "dist", "coverage", "target", "vendor", "bin", "out", "plan.py"] {
            for rule in TABLE.rules() {
                let is_named = rule.folders.is_match(path) || rule.files.is_match(path);
                assert!(!is_named || !rule.beside.is_empty(), "{path}");
                let of_copies = rule.dependencies.iter().flat_map(|own| [&own.skipped, &own.with_paths]);
                for list in of_copies.chain([
                    &rule.beside,
                    &rule.own,
                    &rule.layout,
                    &rule.written_last,
                    &rule.housekeeping,
                ]) {
                    assert!(!list.is_match(path), "{path}");
                }
            }
            assert!(!TABLE.harmless.is_match(path) && !TABLE.housekeeping.is_match(path), "{path}");
        }
    }
}
