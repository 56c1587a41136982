//! Where cargo builds a project, and what was last built there.

use std::collections::BTreeSet;
use std::env;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use crate::home::Home;
use crate::model::text::path_from_bytes;
use crate::os::files;

/// The folder with the project's compiled crates, and the file or link that chooses it. For a variable, that is
/// the folder again. `None` if it is no project of cargo's.
pub fn of(home: &Home, project: &Path) -> Option<(PathBuf, PathBuf)> {
    if !project.join("Cargo.toml").is_file() {
        return None;
    }
    let variable = |name| env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    let cargo_home = variable("CARGO_HOME").unwrap_or_else(|| home.user.join(".cargo"));
    let folders = project.ancestors().map(|folder| folder.join(".cargo")).chain([cargo_home]);
    // Where a folder has both, cargo reads the one without an ending.
    let configs: Vec<(PathBuf, toml::Table)> = folders
        .filter(|folder| folder.is_dir())
        .filter_map(|folder| {
            ["config", "config.toml"].iter().map(|name| folder.join(name)).find(|file| file.is_file())
        })
        .filter_map(|file| Some((toml::from_str(&files::read_text(&file).ok()??).ok()?, file)))
        .map(|(table, file)| (file, table))
        .collect();
    let chosen = |variables: &[&'static str], key: &str| {
        let set = variables.iter().find_map(|name| variable(name)).map(|folder| project.join(folder));
        set.map(|folder| (folder.clone(), folder)).or_else(|| {
            configs.iter().find_map(|(file, table)| {
                let folder = table.get("build")?.get(key)?.as_str()?;
                Some((file.ancestors().nth(2)?.join(folder), file.clone()))
            })
        })
    };
    // A build folder's name can have a variable, such as `{workspace-path-hash}`, that keeps worktrees apart.
    let is_fixed =
        |(folder, _): &(PathBuf, PathBuf)| !folder.as_os_str().as_encoded_bytes().contains_str("{workspace-");
    let (folder, setting) = match chosen(&["CARGO_BUILD_BUILD_DIR"], "build-dir") {
        Some(build_dir) => Some(build_dir).filter(is_fixed),
        None => chosen(&["CARGO_TARGET_DIR", "CARGO_BUILD_TARGET_DIR"], "target-dir"),
    }
    .unwrap_or_else(|| (project.join("target"), project.join("target")));
    Some((files::resolve(&folder), setting))
}

/// A path in each project whose own crates were built there. Cargo and rustc write lists `OUTPUT: SOURCE...`
pub fn built_from(target: &Path) -> BTreeSet<PathBuf> {
    let lists_in = |folder: PathBuf| {
        let files = files::children(&folder).unwrap_or_default().into_iter();
        files
            .filter(|file| file.extension().is_some_and(|ending| ending == "d"))
            .filter_map(|list| first_rule(&list))
    };
    let profiles = ["debug", "release"].map(|profile| target.join(profile));
    // Beside a program, the sources are absolute. In `deps`, only those of fetched crates are.
    let programs = profiles.clone().into_iter().flat_map(lists_in).map(|(_, source)| source);
    let crates = profiles.into_iter().flat_map(|profile| lists_in(profile.join("deps")));
    let own = crates.filter(|(_, source)| source.is_relative());
    let projects = own.filter_map(|(output, _)| output.ancestors().nth(4).map(Path::to_owned));
    programs.chain(projects).filter(|path| path.is_absolute()).collect()
}

/// The output, and its first Rust source.
fn first_rule(list: &Path) -> Option<(PathBuf, PathBuf)> {
    let mut start = Vec::new();
    files::open_without_waiting(list, File::options().read(true))
        .ok()?
        .take(4096)
        .read_to_end(&mut start)
        .ok()?;
    let text = start.replace("\\ ", "\0");
    let (output, sources) = text.split_once_str(": ")?;
    let source = sources.fields_with(char::is_whitespace).find(|path| path.ends_with(b".rs"))?;
    Some([output, source].map(|path| path_from_bytes(&path.replace("\0", " "))).into())
}
