//! The packages that npm, pnpm and Yarn say they have put in `node_modules`. One that came from a local file or
//! folder is left out, since its source may be gone.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::name_of;

pub enum PackageList {
    /// Each package's folder, relative to the project.
    Folders(Vec<PathBuf>),
    /// The packages' names, and the `node_modules` folders in which they lie at any depth.
    Names { names: HashSet<String>, within: Vec<PathBuf> },
    /// The names of the packages that lie in `node_modules/.pnpm/NAME@VERSION/node_modules/NAME`.
    VirtualStore(HashSet<String>),
}

/// `.package-lock.json`
pub fn npm(text: &str) -> Option<PackageList> {
    #[derive(Deserialize)]
    struct Lockfile {
        packages: BTreeMap<PathBuf, Package>,
    }
    #[derive(Deserialize)]
    struct Package {
        resolved: Option<String>,
    }
    let packages = serde_json::from_str::<Lockfile>(text).ok()?.packages.into_iter();
    let fetched = packages.filter(|(_, package)| {
        !package.resolved.as_ref().is_some_and(|url| url.trim_start_matches("git+").starts_with("file:"))
    });
    Some(PackageList::Folders(fetched.map(|(folder, _)| folder).collect()))
}

/// `.pnpm/lock.yaml`. A key is `NAME@VERSION`; before pnpm 9 it began with a slash.
pub fn pnpm(text: &str) -> Option<PackageList> {
    #[derive(Deserialize)]
    struct Lockfile {
        #[serde(default)]
        packages: BTreeMap<String, IgnoredAny>,
    }
    let keys = yaml_serde::from_str::<Lockfile>(text).ok()?.packages.into_keys();
    Some(PackageList::VirtualStore(
        keys.filter_map(|key| fetched_name(key.trim_start_matches('/'))).collect(),
    ))
}

/// `.modules.yaml`, which lists folders only with `node-linker=hoisted`.
pub fn pnpm_hoisted(text: &str) -> Option<PackageList> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Modules {
        #[serde(default)]
        hoisted_locations: BTreeMap<String, Vec<PathBuf>>,
    }
    Some(folders_of(yaml_serde::from_str::<Modules>(text).ok()?.hoisted_locations.into_iter()))
}

/// `.yarn-integrity`, of Yarn 1. A key is `NAME@RANGE`.
pub fn yarn_classic(text: &str) -> Option<PackageList> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Integrity {
        modules_folders: Vec<PathBuf>,
        lockfile_entries: BTreeMap<String, IgnoredAny>,
    }
    let integrity: Integrity = serde_json::from_str(text).ok()?;
    let names = integrity.lockfile_entries.keys().filter_map(|key| fetched_name(key)).collect();
    Some(PackageList::Names { names, within: integrity.modules_folders })
}

/// `.yarn-state.yml`, of Yarn 2 and later.
pub fn yarn(text: &str) -> Option<PackageList> {
    #[derive(Deserialize)]
    struct Package {
        #[serde(default)]
        locations: Vec<PathBuf>,
    }
    let packages: BTreeMap<String, Package> = yaml_serde::from_str(text).ok()?;
    Some(folders_of(packages.into_iter().map(|(key, package)| (key, package.locations))))
}

fn folders_of(packages: impl Iterator<Item = (String, Vec<PathBuf>)>) -> PackageList {
    let fetched = packages.filter(|(key, _)| fetched_name(key.trim_start_matches('/')).is_some());
    PackageList::Folders(fetched.flat_map(|(_, folders)| folders).collect())
}

/// The name in `NAME@SOURCE`. A scoped name begins with an `@` of its own.
fn fetched_name(key: &str) -> Option<String> {
    let (name, source) = key.split_at(1 + key.get(1..)?.find('@')?);
    (!source.contains("file:")).then(|| name.to_owned())
}

/// If `folder` is `node_modules/NAME` or `node_modules/@SCOPE/NAME`: that name, and the `node_modules`.
pub fn package_at(folder: &Path) -> Option<(String, &Path)> {
    let (name, above) = (name_of(folder), folder.parent()?);
    match name_of(above) {
        "node_modules" => (!name.starts_with(['.', '@'])).then(|| (name.to_owned(), above)),
        scope if scope.starts_with('@') && name_of(above.parent()?) == "node_modules" => {
            Some((format!("{scope}/{name}"), above.parent()?))
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn a_name_is_read_from_its_key_and_from_its_folder(name in "(@[a-z]{1,5}/)?[a-zé][a-z.-]{0,8}", range in "[0-9^@:a-e/]{0,9}") {
            prop_assume!(!name.starts_with('é'));
            prop_assert_eq!(fetched_name(&format!("{name}@{range}")), Some(name.clone()));
            prop_assert_eq!(fetched_name(&format!("{name}@file:{range}")), None);
            let folder = Path::new("web/node_modules").join(&name);
            prop_assert_eq!(package_at(&folder), Some((name, Path::new("web/node_modules"))));
        }
    }
}
