//! Holds the projects in a virtual environment against the versions that are locked or pinned.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use serde_json::{Map, Value};

use super::{LockedPackage, locked_packages, text};
use crate::build_output::records::name_of;
use crate::os::files;

pub fn fault_of(project: &Path, environment: &Path) -> Option<String> {
    if environment.join("Scripts").join("python.exe").exists() {
        return Some("on Windows, its programs have its path built in".into());
    }
    let installed = installed(environment);
    let lock =
        ["uv.lock", "poetry.lock", "pdm.lock"].iter().find_map(|name| locked_packages(&project.join(name)));
    let mut needs = declared(project);
    match lock.or_else(|| pipenv_lock(project)) {
        Some(locked) => against_lock(&locked, &installed),
        None => {
            let lists = requirement_lists(project).into_iter().filter_map(|list| text(&project.join(list)));
            lists.for_each(|list| needs.extend(list.lines().map(str::to_owned)));
            None
        }
    }
    .or_else(|| needs.iter().find_map(|need| unmet(need, &installed)))
}

/// `requirements.txt`, and the lists that it takes in with `-r`.
pub fn requirement_lists(project: &Path) -> Vec<PathBuf> {
    let (mut lists, mut waiting) = (Vec::new(), vec![PathBuf::from("requirements.txt")]);
    let mut seen = HashSet::new();
    while let Some(list) = waiting.pop() {
        let file = project.join(&list);
        let Some(content) = text(&file).filter(|_| seen.insert(files::resolve(&file))) else { continue };
        let named = content.lines().filter_map(|line| {
            let rest = ["-r", "--requirement"].iter().find_map(|flag| line.trim().strip_prefix(flag))?;
            Some(list.with_file_name("").join(rest.trim_start_matches('=').split_whitespace().next()?))
        });
        waiting.extend(named);
        lists.push(list);
    }
    lists
}

/// What the project always needs, as lines of a list of requirements.
fn declared(project: &Path) -> Vec<String> {
    let read = |name| text(&project.join(name)).and_then(|text| toml::from_str::<Value>(&text).ok());
    let [manifest, pipfile] = ["pyproject.toml", "Pipfile"].map(|name| read(name).unwrap_or_default());
    let lines =
        manifest["project"]["dependencies"].as_array().into_iter().flatten().filter_map(Value::as_str);
    let is_plain = |table: &Map<String, Value>| table.keys().all(|key| key == "version" || key == "extras");
    let tables = [&manifest["tool"]["poetry"]["dependencies"], &pipfile["packages"]];
    let names = tables.into_iter().filter_map(Value::as_object).flatten().filter(|(name, need)| {
        *name != "python" && (need.is_string() || need.as_object().is_some_and(is_plain))
    });
    lines.chain(names.map(|(name, _)| name.as_str())).map(str::to_owned).collect()
}

fn pipenv_lock(project: &Path) -> Option<Vec<LockedPackage>> {
    let groups: Map<String, Value> = serde_json::from_str(&text(&project.join("Pipfile.lock"))?).ok()?;
    let packages = groups.values().filter_map(Value::as_object).flatten().filter_map(|(name, entry)| {
        let version = entry["version"].as_str()?.trim_start_matches('=').to_owned();
        Some(LockedPackage { name: name.clone(), version: Some(version), source: None, dependencies: None })
    });
    Some(packages.collect())
}

pub fn is_empty(environment: &Path) -> bool {
    environment.join("bin").is_dir() && installed(environment).is_empty()
}

/// The version of each project, which is in the name `NAME-VERSION.dist-info`.
fn installed(environment: &Path) -> HashMap<String, String> {
    let children = |folder: &Path| files::children(folder).unwrap_or_default();
    let infos = children(&environment.join("lib"))
        .into_iter()
        .flat_map(|python| children(&python.join("site-packages")));
    infos
        .filter_map(|info| {
            let (name, version) = name_of(&info).strip_suffix(".dist-info")?.split_once('-')?;
            Some((normalized(name), version.to_owned()))
        })
        .collect()
}

/// A lock file covers every system and group, so only what the project always needs must be there.
fn against_lock(locked: &[LockedPackage], installed: &HashMap<String, String>) -> Option<String> {
    let mut versions: HashMap<String, Vec<&str>> = HashMap::new();
    let is_own = |package: &&LockedPackage| {
        package
            .source
            .as_ref()
            .is_some_and(|source| source.get("editable").or(source.get("virtual")).is_some())
    };
    for package in locked.iter().filter(|package| !is_own(package)) {
        versions.entry(normalized(&package.name)).or_default().extend(package.version.as_deref());
    }
    let is_other = |(name, version): &(&String, &String)| {
        versions.get(*name).is_some_and(|all| !all.is_empty() && !all.iter().any(|one| is_same(one, version)))
    };
    if let Some((name, version)) = installed.iter().filter(is_other).min() {
        return Some(format!("it has {name} {version}, and its lock file has another version"));
    }
    let in_use = locked.iter().filter(is_own).filter(|own| installed.contains_key(&normalized(&own.name)));
    let needs = in_use.filter_map(|own| own.dependencies.as_ref()?.as_array()).flatten();
    let mut needs =
        needs.filter(|need| need.get("marker").is_none()).filter_map(|need| need.get("name")?.as_str());
    needs.find(|name| !installed.contains_key(&normalized(name))).map(|name| format!("it lacks {name}"))
}

/// Only a line with no condition says what must be there, and only `NAME==VERSION` says which version.
fn unmet(line: &str, installed: &HashMap<String, String>) -> Option<String> {
    let line = line.split('#').next().filter(|line| !line.contains(';'))?.trim();
    let is_plain = |text: &&str| {
        text.starts_with(|first: char| first.is_ascii_alphanumeric())
            && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte))
    };
    let name = line.split([' ', '\t', '[', '(', '<', '>', '=', '!', '~']).next().filter(is_plain)?;
    let pin = line.split_once("==").and_then(|(_, rest)| rest.split_whitespace().next()).filter(is_plain);
    match (installed.get(&normalized(name)), pin) {
        (None, None) => Some(format!("it lacks {name}")),
        (found, Some(pin)) if !found.is_some_and(|it| is_same(pin, it)) => {
            Some(format!("it lacks {name} {pin}"))
        }
        _ => None,
    }
}

fn normalized(name: &str) -> String {
    name.to_lowercase().replace(['-', '.'], "_")
}

/// `2.0` is `2.0.0`, and a local label such as `+cpu` does not count.
fn is_same(one: &str, other: &str) -> bool {
    let [one, other] =
        [one, other].map(|version| version.split('+').next().unwrap_or(version).trim_end_matches(".0"));
    one.eq_ignore_ascii_case(other)
}
