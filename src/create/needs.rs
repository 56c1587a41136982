//! The projects of a worktree that have no dependencies yet.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::Notes;
use super::installs::Sources;
use super::staging::is_reached_without_links;
use crate::build_output::Ecosystem;
use crate::context::Context;
use crate::error::Result;
use crate::model::text::shell_word;
use crate::os::files;

pub struct Need {
    pub ecosystem: Ecosystem,
    /// Relative to the worktree.
    pub project: PathBuf,
    /// The names that its folder may have.
    pub names: Vec<PathBuf>,
    command: &'static str,
}

impl Need {
    pub fn command_from_top(&self) -> String {
        match self.project.as_os_str().is_empty() {
            true => self.command.to_owned(),
            false => format!("cd {} && {}", shell_word(&self.project), self.command),
        }
    }
}

/// The projects at the top and one folder down, and those that the primary checkout has installed. Deeper ones
/// that nobody has installed are mostly examples and fixtures.
pub fn needs(context: &Context, sources: &Sources, notes: &Notes) -> Result<Vec<Need>> {
    let installed = sources.primary().map_or(Ok(&[][..]), |primary| primary.installs(context))?;
    let children = files::children(sources.dir)?;
    let children = children.iter().filter_map(|child| child.strip_prefix(sources.dir).ok());
    let mut needs = Vec::new();
    for ecosystem in Ecosystem::all() {
        let installed = installed.iter().filter(|install| install.ecosystem == ecosystem);
        // Below a project at the top, a manifest is most likely that of one of its workspaces.
        let has_top = ecosystem.install_command(sources.dir).is_some();
        let projects = children.clone().filter(|_| !has_top).chain([Path::new("")]);
        let projects: BTreeSet<&Path> =
            projects.chain(installed.clone().map(|install| &*install.project)).collect();
        for project in projects {
            let own = installed.clone().filter(|install| install.project == project);
            let usual = ecosystem.dependencies.names.iter().map(|name| project.join(name));
            let names: Vec<PathBuf> = own.map(|install| install.folders[0].clone()).chain(usual).collect();
            let is_there = |name: &PathBuf| {
                let place = sources.dir.join(name);
                place.is_symlink()
                    || (place.exists() && (*name == names[0] || Ecosystem::of_folder(&place).is_some()))
            };
            let present = names.iter().find(|name| is_there(name)).cloned();
            let is_empty = |name: &PathBuf| ecosystem.has_no_packages(&sources.dir.join(name));
            if !present.iter().all(is_empty) || !is_reached_without_links(sources.dir, &names[0]) {
                continue;
            }
            if let Some(command) = ecosystem.install_command(&sources.dir.join(project)) {
                let need = Need { ecosystem, project: project.to_owned(), names, command };
                match present {
                    Some(name) => notes.add(format!(
                        "{} has no packages; copy out any file that you put there, and run `{}`",
                        name.display(),
                        need.command_from_top()
                    )),
                    None => needs.push(need),
                }
            } else if ecosystem.is_python()
                && installed.clone().any(|install| install.project == project)
                && sources.dir.join(project).is_dir()
            {
                notes.add(format!(
                    "did not copy {}: no lock file or list says what it should hold",
                    names[0].display()
                ));
            }
        }
    }
    Ok(needs)
}
