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
const BUN_LOCK: &str = "bun.lock";

/// Whether an installer ran in the folder above, and not in that of a project which has it as a workspace.
pub fn is_an_install(modules: &Path) -> bool {
    has_record(modules) || [BUN_LOCK, "bun.lockb"].iter().any(|lock| modules.with_file_name(lock).is_file())
}

fn has_record(modules: &Path) -> bool {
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
    if !has_record(modules)
        && text(&project.join(BUN_LOCK)).and_then(|lock| bun(&lock, project)) == Some(false)
    {
        return Some(format!("it was not installed from its {BUN_LOCK}"));
    }
    let missing =
        declared(&manifest(project)).into_iter().find(|name| modules.join(name).symlink_metadata().is_err());
    missing.map(|name| format!("it lacks {name}"))
}

fn manifest(project: &Path) -> Value {
    text(&project.join("package.json")).and_then(|text| serde_json::from_str(&text).ok()).unwrap_or_default()
}

/// The packages that a `package.json` needs.
fn declared(manifest: &Value) -> Vec<String> {
    let lists = ["dependencies", "devDependencies"].into_iter().filter_map(|list| manifest[list].as_object());
    lists.flat_map(|list| list.keys().cloned()).collect()
}

/// Some projects have a `package.json` only for its scripts.
pub fn needs_nothing(project: &Path) -> bool {
    let manifest = manifest(project);
    declared(&manifest).is_empty() && manifest["workspaces"].is_null()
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

/// With no record, the packages say their own versions. The lock file is JSON with trailing commas, which YAML allows.
fn bun(lock: &str, project: &Path) -> Option<bool> {
    let lock: Value = yaml_serde::from_str(lock).ok()?;
    let mut versions: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    for package in lock["packages"].as_object()?.values().filter_map(|entry| entry[0].as_str()) {
        let Some((name, version)) = package.rsplit_once('@') else { continue };
        versions.entry(name).or_default().push(version);
    }
    // A link, a folder or a commit has no version to compare.
    versions
        .retain(|_, all| all.iter().all(|version| version.starts_with(|first: char| first.is_ascii_digit())));
    let is_locked = |folder: &Path| {
        let found = manifest(folder);
        let Some((name, version)) = found["name"].as_str().zip(found["version"].as_str()) else {
            return true;
        };
        let version = version.trim_start_matches('v').split('+').next();
        versions.get(name).is_none_or(|all| all.iter().any(|one| one.split('+').next() == version))
    };
    let modules = project.join("node_modules");
    let is_met = |(path, workspace): (&String, &Value)| {
        declared(workspace).iter().all(|name| {
            let places = [project.join(path).join("node_modules").join(name), modules.join(name)];
            places.iter().find(|place| place.symlink_metadata().is_ok()).is_some_and(|place| is_locked(place))
        })
    };
    let shared = [modules.clone(), modules.join(".bun/node_modules")];
    let mut hoisted = shared.iter().flat_map(|folder| versions.keys().map(|name| folder.join(name)));
    Some(lock["workspaces"].as_object()?.iter().all(is_met) && hoisted.all(|folder| is_locked(&folder)))
}

fn values<'a>(lock: &'a str, label: &str) -> BTreeSet<&'a str> {
    lock.lines().filter_map(|line| Some(line.strip_prefix(label)?.trim_matches('"'))).collect()
}

/// pnpm, Yarn and Bun copy a `file:` folder. npm links it, unless `install-links` is set.
pub fn copied_sources(project: &Path, modules: &Path) -> Vec<RepoPath> {
    let records = [PNPM, YARN_CLASSIC, YARN, NPM].map(|name| modules.join(name));
    let records =
        Vec::from_iter(records.iter().chain([&project.join(BUN_LOCK)]).filter_map(|file| text(file)));
    let named = records
        .iter()
        .flat_map(|record| ["@file:", r#""resolved": "file:"#].map(|mark| record.split(mark).skip(1)))
        .flatten();
    let paths: BTreeSet<&str> = named
        .filter_map(|rest| rest.split(['"', '\'', ':', '(', ')', '#', '\n']).next())
        .map(|path| path.trim_start_matches("./"))
        .collect();
    let folders = paths.into_iter().filter(|path| project.join(path).is_dir());
    folders.filter_map(|path| RepoPath::from_relative(path).ok()).collect()
}
