//! Holds the projects in a virtual environment against the versions that are locked or pinned.

use std::collections::HashMap;
use std::path::Path;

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
    match lock {
        Some(locked) => against_lock(&locked, &installed),
        None => against_pins(&text(&project.join("requirements.txt"))?, &installed),
    }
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

/// Only a line `NAME==VERSION` with no condition says what must be there.
fn against_pins(requirements: &str, installed: &HashMap<String, String>) -> Option<String> {
    let lines =
        requirements.lines().filter_map(|line| line.split('#').next()).filter(|line| !line.contains(';'));
    lines.filter_map(|line| line.split_once("==")).find_map(|(name, rest)| {
        let (name, version) = (name.split('[').next()?.trim(), rest.split_whitespace().next()?);
        let is_plain =
            |text: &str| text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte));
        let is_met = installed.get(&normalized(name)).is_some_and(|found| is_same(version, found));
        (is_plain(name) && is_plain(version) && !is_met).then(|| format!("it lacks {name} {version}"))
    })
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
