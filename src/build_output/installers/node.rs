//! Holds what npm, pnpm or Yarn says it has installed against the lock file. After a `git pull` the two can differ.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use serde::Deserialize;
use serde_json::Value;

use super::text;
use crate::model::RepoPath;

const NPM: &str = ".package-lock.json";
const PNPM: &str = ".pnpm/lock.yaml";
const YARN_CLASSIC: &str = ".yarn-integrity";
const YARN: &str = ".yarn-state.yml";

pub fn has_record(modules: &Path) -> bool {
    [NPM, PNPM, YARN_CLASSIC, YARN, ".modules.yaml"].iter().any(|name| modules.join(name).is_file())
}

/// Bun leaves no record, so the packages are looked for too, in scopes such as `@types` as well.
pub fn is_empty(folder: &Path) -> bool {
    let mut near = walkdir::WalkDir::new(folder).min_depth(1).max_depth(2).into_iter().flatten();
    !has_record(folder) && !near.any(|entry| entry.path().join("package.json").exists())
}

pub fn fault_of(project: &Path, modules: &Path) -> Option<String> {
    type Agreement = fn(&str, &str) -> Option<bool>;
    let pairs: [(&str, &str, Agreement); 5] = [
        ("pnpm-lock.yaml", PNPM, pnpm),
        ("yarn.lock", YARN_CLASSIC, yarn_classic),
        ("yarn.lock", YARN, yarn),
        ("npm-shrinkwrap.json", NPM, npm),
        ("package-lock.json", NPM, npm),
    ];
    let agrees = |(lock, record, agree): &(&str, &str, Agreement)| {
        let (record, wanted) = (text(&modules.join(record))?, text(&project.join(lock))?);
        Some(agree(&wanted, &record) == Some(true))
    };
    if let Some((lock, false)) = pairs.iter().find_map(|pair| Some((pair.0, agrees(pair)?))) {
        return Some(format!("it was not installed from its {lock}"));
    }
    let missing = declared(project).into_iter().find(|name| modules.join(name).symlink_metadata().is_err());
    missing.map(|name| format!("it lacks {name}"))
}

fn manifest(project: &Path) -> Value {
    text(&project.join("package.json")).and_then(|text| serde_json::from_str(&text).ok()).unwrap_or_default()
}

/// The packages that `package.json` needs.
fn declared(project: &Path) -> Vec<String> {
    let manifest = manifest(project);
    let lists = ["dependencies", "devDependencies"].into_iter().filter_map(|list| manifest[list].as_object());
    lists.flat_map(|list| list.keys().cloned()).collect()
}

/// Some projects have a `package.json` only for its scripts.
pub fn needs_nothing(project: &Path) -> bool {
    declared(project).is_empty() && manifest(project)["workspaces"].is_null()
}

fn npm(lock: &str, record: &str) -> Option<bool> {
    #[derive(Deserialize)]
    struct NpmLock {
        packages: BTreeMap<String, NpmEntry>,
    }
    #[derive(Default, Deserialize)]
    #[serde(default, rename_all = "camelCase")]
    struct NpmEntry {
        version: Option<String>,
        integrity: Option<String>,
        optional: bool,
        dev_optional: bool,
        peer: bool,
    }
    let [wanted, installed] = [lock, record].map(|text| serde_json::from_str::<NpmLock>(text).ok());
    let (wanted, installed) = (wanted?.packages, installed?.packages);
    let is_met = |(path, entry): (&String, &NpmEntry)| match installed.get(path) {
        Some(found) => {
            found.version == entry.version
                && found
                    .integrity
                    .as_ref()
                    .zip(entry.integrity.as_ref())
                    .is_none_or(|(one, other)| one == other)
        }
        None => entry.optional || entry.dev_optional || entry.peer,
    };
    let is_package = |path: &String| path.contains("node_modules/");
    Some(
        wanted.iter().filter(|(path, _)| is_package(path)).all(is_met)
            && installed.keys().all(|path| !is_package(path) || wanted.contains_key(path)),
    )
}

/// Its record is the lock file, but for the parts that this system does not need.
fn pnpm(lock: &str, record: &str) -> Option<bool> {
    if lock.ends_with(record) {
        return Some(true);
    }
    // From pnpm 11 on, a first document can lock pnpm itself.
    let [wanted, installed] =
        [lock, record].map(|text| yaml_serde::from_str::<Value>(text.rsplit("\n---\n").next()?).ok());
    let (wanted, installed) = (wanted?, installed?);
    let is_same =
        ["importers", "dependencies", "devDependencies"].iter().all(|key| wanted[key] == installed[key]);
    let mut packages = installed["packages"].as_object().into_iter().flatten();
    Some(is_same && packages.all(|(key, _)| wanted["packages"].get(key).is_some()))
}

fn yarn_classic(lock: &str, record: &str) -> Option<bool> {
    let record: Value = serde_json::from_str(record).ok()?;
    let installed = record["lockfileEntries"].as_object()?.values().filter_map(Value::as_str);
    Some(values(lock, "  resolved ") == installed.filter(|url| !url.is_empty()).collect())
}

/// A package with peers is installed as `NAME@virtual:HASH#SOURCE`. Not all that is locked is installed, so only
/// a version that the lock file lacks shows a difference.
fn yarn(lock: &str, record: &str) -> Option<bool> {
    let plain = |key: &String| match (key.split_once("@virtual:"), key.split_once('#')) {
        (Some((name, _)), Some((_, source))) => format!("{name}@{source}"),
        _ => key.clone(),
    };
    let (record, locked) =
        (yaml_serde::from_str::<BTreeMap<String, Value>>(record).ok()?, values(lock, "  resolution: "));
    Some(record.keys().filter(|key| *key != "__metadata").all(|key| locked.contains(plain(key).as_str())))
}

fn values<'a>(lock: &'a str, label: &str) -> BTreeSet<&'a str> {
    lock.lines().filter_map(|line| Some(line.strip_prefix(label)?.trim_matches('"'))).collect()
}

/// pnpm and Yarn copy a `file:` folder, where npm links it.
pub fn copied_sources(project: &Path, modules: &Path) -> Vec<RepoPath> {
    let records = [PNPM, YARN_CLASSIC, YARN].map(|name| text(&modules.join(name)).unwrap_or_default());
    let named = records.iter().flat_map(|record| record.split("@file:").skip(1));
    let paths: BTreeSet<&str> = named
        .filter_map(|rest| rest.split(['"', '\'', ':', '(', ')', '#', '\n']).next())
        .map(|path| path.trim_start_matches("./"))
        .collect();
    let folders = paths.into_iter().filter(|path| project.join(path).is_dir());
    folders.filter_map(|path| RepoPath::from_relative(path).ok()).collect()
}
