//! Which installer fills a folder of dependencies, and whether one worktree's folder is right for another.
//! The `installers` in `ecosystems.toml` are the rows. Each other file here reads one ecosystem's lock files.

mod cargo;
mod node;
mod python;

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::table::{Dependencies, Installer, RecordKind, Rule, TABLE};
use crate::model::RepoPath;
use crate::os::files;

/// An ecosystem that keeps a project's dependencies in a folder.
#[derive(Clone, Copy)]
pub struct Ecosystem {
    rule: &'static Rule,
    pub dependencies: &'static Dependencies,
}

impl PartialEq for Ecosystem {
    fn eq(&self, other: &Ecosystem) -> bool {
        std::ptr::eq(self.rule, other.rule)
    }
}

/// Says which paths in a folder of dependencies are copied.
pub type CopyFilter = Box<dyn Fn(&Path) -> bool + Sync>;

impl Ecosystem {
    pub fn all() -> impl Iterator<Item = Ecosystem> {
        TABLE.rules().filter_map(|rule| Some(Ecosystem { rule, dependencies: rule.dependencies.as_ref()? }))
    }

    /// A folder of a kind that has a marker, such as `pyvenv.cfg`, is known by that alone.
    pub fn of_folder(folder: &Path) -> Option<Ecosystem> {
        Ecosystem::all().find(|Ecosystem { rule, dependencies }| match &rule.inside[..] {
            [] => dependencies.names.iter().any(|name| folder.ends_with(name)),
            markers => has_any(folder, markers) && !has_any(folder, &rule.unless),
        })
    }

    pub fn is_python(self) -> bool {
        matches!(self.rule.record, Some(RecordKind::Wheels))
    }

    /// Whether the folder holds no whole package, as an undo brings one back.
    pub fn has_no_packages(self, folder: &Path) -> bool {
        match self.rule.record {
            Some(RecordKind::Node) => node::is_empty(folder),
            Some(RecordKind::Wheels) => python::is_empty(folder),
            _ => false,
        }
    }

    /// Whether the folder is a workspace's, which an install in a project above it has filled.
    pub fn is_part_of_another(self, folder: &Path) -> bool {
        matches!(self.rule.record, Some(RecordKind::Node)) && !node::is_an_install(folder)
    }

    fn installer(self, project: &Path) -> Option<&'static Installer> {
        let mut installers = self.dependencies.installers.iter();
        installers
            .find(|installer| has_any(project, &installer.locks) || has_any(project, &installer.manifests))
    }

    /// One lock file speaks for all the workspaces. Without one, each has its manifest.
    pub fn has_lock_file(self, project: &Path) -> bool {
        self.installer(project).is_some_and(|installer| !installer.locks.is_empty())
    }

    /// What installs the dependencies of the project, if it has any. The command is run in its folder.
    pub fn install_command(self, project: &Path) -> Option<&'static str> {
        let installer = self.installer(project)?;
        let needs_nothing = installer.manifests == ["package.json"] && node::needs_nothing(project);
        (!needs_nothing).then_some(&installer.command)
    }

    /// The files that decide the install and are not the same in both projects.
    pub fn differences(self, project: &Path, other: &Path) -> Vec<PathBuf> {
        let Some(installer) = self.installer(project) else { return Vec::new() };
        // Of two lock files, either may be the one that was installed.
        let locks = self.dependencies.installers.iter().flat_map(|any| &any.locks);
        let locks = locks.filter(|lock| project.join(lock).is_file());
        let inputs = locks.chain(&installer.manifests).chain(&installer.settings).map(PathBuf::from);
        let is_of_pip = self.is_python() && installer.locks.is_empty();
        let inputs =
            inputs.chain(is_of_pip.then(|| python::requirement_lists(project)).into_iter().flatten());
        let files_at = |input: PathBuf| -> BTreeSet<PathBuf> {
            let inner = [project, other].into_iter().flat_map(|top| files::children(&top.join(&input)));
            let inner: Vec<_> =
                inner.flatten().filter_map(|file| Some(input.join(file.file_name()?))).collect();
            inner.into_iter().chain([input]).collect()
        };
        inputs
            .flat_map(files_at)
            .filter(|file| read(&project.join(file)) != read(&other.join(file)))
            .collect()
    }

    /// Why a copy of `folder` would not be what the lock file of `project`, its own, asks for.
    pub fn fault_of(self, project: &Path, folder: &Path) -> Option<String> {
        match self.rule.record {
            Some(RecordKind::Node) => node::fault_of(project, folder),
            Some(RecordKind::Wheels) => python::fault_of(project, folder),
            _ => None,
        }
    }

    /// The folders of the project that the installer has copied into `folder`, where others would link them.
    pub fn copied_sources(self, project: &Path, folder: &Path) -> Vec<RepoPath> {
        match self.rule.record {
            Some(RecordKind::Node) => node::copied_sources(project, folder),
            _ => Vec::new(),
        }
    }

    pub fn filter(self, project: &Path, folder: &Path) -> CopyFilter {
        match self.rule.record {
            Some(RecordKind::Cargo) => cargo::fetched_units(project, folder),
            _ => Box::new(move |path| !self.dependencies.skipped.is_match(path)),
        }
    }

    /// Whether the installer writes the worktree's path into this file of the folder.
    pub fn holds_paths(self, path: &Path) -> bool {
        self.dependencies.with_paths.is_match(path)
    }
}

fn has_any(folder: &Path, names: &[String]) -> bool {
    names.iter().any(|name| folder.join(name).is_file())
}

fn read(file: &Path) -> Option<Vec<u8>> {
    fs::read(Some(file).filter(|file| file.is_file())?).ok()
}

fn text(file: &Path) -> Option<String> {
    files::decode(&read(file)?, file).ok()
}

/// One `[[package]]` of Cargo.lock, uv.lock, poetry.lock or pdm.lock.
#[derive(Deserialize)]
struct LockedPackage {
    name: String,
    version: Option<String>,
    source: Option<toml::Value>,
    /// Each tool has its own form.
    dependencies: Option<toml::Value>,
}

fn locked_packages(lock: &Path) -> Option<Vec<LockedPackage>> {
    #[derive(Deserialize)]
    struct TomlLock {
        #[serde(default)]
        package: Vec<LockedPackage>,
    }
    Some(toml::from_str::<TomlLock>(&text(lock)?).ok()?.package)
}
