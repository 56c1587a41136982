//! The part of cargo's `target` that is right in any worktree: the crates that come from a registry or from git.
//!
//! Cargo trusts a build of the project's own crates while the sources are older than it, and paths such as
//! `CARGO_MANIFEST_DIR` are compiled in. So nothing of those is copied, and cargo builds them anew.

use std::collections::HashSet;
use std::path::Path;

use super::{CopyFilter, LockedPackage, locked_packages};
use crate::build_output::records::{name_of, unit_hash};
use crate::os::files;

pub fn fetched_units(project: &Path, target: &Path) -> CopyFilter {
    let packages = locked_packages(&project.join("Cargo.lock")).unwrap_or_default();
    // A vendored crate is the branch's to edit, and cargo does not look whether it has.
    let is_fetched = |LockedPackage { name, version, source, .. }: &LockedPackage| {
        let folders = [name.clone(), format!("{name}-{}", version.as_deref().unwrap_or_default())];
        source.is_some() && !folders.iter().any(|folder| project.join("vendor").join(folder).is_dir())
    };
    let (fetched, own): (Vec<_>, Vec<_>) = packages.into_iter().partition(is_fetched);
    let fetched = fetched.into_iter().map(|package| package.name);
    let fetched: HashSet<String> = fetched.filter(|name| own.iter().all(|own| own.name != *name)).collect();

    // A profile is `debug`, or with `--target` it is `TRIPLE/debug`.
    let children = |folder: &Path| files::children(folder).unwrap_or_default();
    let folders =
        children(target).into_iter().flat_map(|folder| children(&folder).into_iter().chain([folder]));
    let profiles: Vec<_> = folders.filter(|folder| folder.join(".cargo-lock").exists()).collect();
    let units = profiles.iter().flat_map(|profile| children(&profile.join(".fingerprint")));
    let hashes: HashSet<String> = units
        .filter_map(|unit| {
            let (package, hash) = name_of(&unit).rsplit_once('-')?;
            fetched.contains(package).then(|| hash.to_owned())
        })
        .collect();
    let profiles: Vec<_> =
        profiles.iter().filter_map(|path| Some(path.strip_prefix(target).ok()?.to_owned())).collect();

    Box::new(move |path| {
        let Some(inner) = profiles.iter().find_map(|profile| path.strip_prefix(profile).ok()) else {
            return profiles.iter().any(|profile| profile.starts_with(path))
                || ["CACHEDIR.TAG", ".rustc_info.json"].contains(&name_of(path));
        };
        let mut names = inner.iter().map(|name| name.to_str().unwrap_or_default());
        match (names.next(), names.next()) {
            (None | Some(".cargo-lock" | ".fingerprint" | "deps" | "build"), None) => true,
            // Cargo's newer layout has `build/PACKAGE/HASH`.
            (Some("build"), Some(package)) if fetched.contains(package) => true,
            (Some(".fingerprint" | "deps" | "build"), Some(name)) => {
                unit_hash(name).is_some_and(|hash| hashes.contains(hash))
            }
            _ => false,
        }
    })
}
