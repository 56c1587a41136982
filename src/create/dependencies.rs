//! Gives each project in a worktree its dependencies, from another worktree where they are right for it. Where
//! none are, it names the command that installs them.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use bstr::ByteSlice;
use sha2::{Digest, Sha256};

use super::Notes;
use super::installs::{Install, Source, Sources};
use super::relocate::Relocation;
use super::staging::{Staging, is_reached_without_links, twice_if_being_written};
use crate::build_output::{CopyFilter, Ecosystem};
use crate::context::{Context, ProgressEvent};
use crate::disk::CloneRules;
use crate::error::{Code, IoContext, Result};
use crate::git::Git;
use crate::model::text::{path_from_bytes, shell_word};
use crate::model::{Borrow, RefName, RepoPath};
use crate::os::files;
use crate::presence;
use crate::worktree::LocatedWorktree;

/// A project that has no dependencies in the worktree yet.
struct Need {
    ecosystem: Ecosystem,
    /// Relative to the worktree.
    project: PathBuf,
    /// The names that its folder may have.
    names: Vec<PathBuf>,
    command: &'static str,
}

pub fn bring(context: &Context, sources: &Sources, notes: &Notes) -> Result<()> {
    for need in needs(context, sources, notes)? {
        let mut why_not = None;
        let is_met = sources.others.iter().try_fold(false, |is_met, source| {
            if is_met || !need.names.iter().any(|name| source.dir.join(name).is_dir()) {
                return Ok(is_met);
            }
            match need.copy_from(context, sources, source, notes) {
                Err(error) if error.code == Code::DeadlineExceeded => Err(error),
                Err(error) => {
                    why_not
                        .get_or_insert_with(|| format!(" from {} ({})", source.dir.display(), error.message));
                    Ok(false)
                }
                copied => copied,
            }
        })?;
        if !is_met {
            let (folder, command) = (need.names[0].display(), need.command_from_top());
            notes.add(match why_not {
                Some(why_not) => format!("did not copy {folder}{why_not}; run `{command}`"),
                None => format!("no other worktree has {folder} to copy; run `{command}`"),
            });
        }
    }
    Ok(())
}

/// The projects at the top and one folder down, and those that the primary checkout has installed. Deeper ones
/// that nobody has installed are mostly examples and fixtures.
fn needs(context: &Context, sources: &Sources, notes: &Notes) -> Result<Vec<Need>> {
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

fn unfit<T>(cause: String) -> Result<T> {
    Err(Code::FailedPrecondition.with(cause))
}

impl Need {
    fn command_from_top(&self) -> String {
        match self.project.as_os_str().is_empty() {
            true => self.command.to_owned(),
            false => format!("cd {} && {}", shell_word(&self.project), self.command),
        }
    }

    /// False if the source has no install of this project.
    fn copy_from(
        &self,
        context: &Context,
        sources: &Sources,
        source: &Source,
        notes: &Notes,
    ) -> Result<bool> {
        self.check_same_inputs(context, sources.dir, source, &self.project)?;
        let is_wanted =
            |install: &&Install| install.ecosystem == self.ecosystem && install.project == self.project;
        let rank = |install: &&Install| {
            !self.ecosystem.dependencies.names.iter().any(|name| install.folders[0].ends_with(name))
        };
        let Some(install) = source.installs(context)?.iter().filter(is_wanted).min_by_key(rank) else {
            let is_install = |name: &&PathBuf| {
                let place = source.dir.join(name);
                !place.is_symlink() && Ecosystem::of_folder(&place).is_some()
            };
            return match self.names.iter().find(is_install) {
                Some(name) => unfit(format!("git does not ignore {} there", name.display())),
                None => Ok(false),
            };
        };
        let main = &install.folders[0];
        let folders = self.folders_to_copy(context, sources.dir, source, install)?;
        context.report(ProgressEvent::Step(&format!("copying {}", main.display())));
        let relocation = sources.relocation(&source.dir);
        twice_if_being_written(|| {
            // The copy is of the moment at which this is opened, so the checks come after.
            let staging = Staging::open(context, sources.dir)?;
            self.check_install(context, sources.dir, &source.dir, main)?;
            for folder in &folders {
                let from = source.dir.join(folder);
                let filter = self.ecosystem.filter(&source.dir.join(&self.project), &from);
                let rules =
                    Relocated { ecosystem: self.ecosystem, from, folder, filter, relocation: &relocation };
                staging.copy(&source.dir, folder, &rules)?;
            }
            folders.iter().try_for_each(|folder| staging.publish_whole(folder))?;
            let Some(borrow) = borrow_in(context, sources.dir, &folders)? else { return Ok(()) };
            folders.iter().rev().try_for_each(|folder| staging.withdraw(folder))?;
            unfit(format!("a copy would still run the code of {}", borrow.from))
        })?;
        notes.add(format!("copied {} from {}", main.display(), source.dir.display()));
        if self.ecosystem.is_python()
            && let Some(module) = built_module(context, sources.dir, source, install)?
        {
            notes
                .add(format!("{module} is built from the project's code; run `{}`", self.command_from_top()));
        }
        Ok(true)
    }

    /// A setting that only the source has and git ignores, as a `.python-version` often is, is the user's own. It holds
    /// for any branch.
    fn check_same_inputs(
        &self,
        context: &Context,
        dir: &Path,
        source: &Source,
        project: &Path,
    ) -> Result<()> {
        for file in self.ecosystem.differences(&dir.join(project), &source.dir.join(project)) {
            let file = project.join(file);
            if dir.join(&file).exists()
                || !source.ignored(context)?.contains(&RepoPath::from_relative(&file)?)
            {
                return unfit(format!("its {} is different", file.display()));
            }
        }
        Ok(())
    }

    /// The project's own folder comes last: until it is there, the next set-up starts again.
    fn folders_to_copy(
        &self,
        context: &Context,
        dir: &Path,
        source: &Source,
        install: &Install,
    ) -> Result<Vec<PathBuf>> {
        let fits = |folder: &&PathBuf| {
            let place = dir.join(folder);
            place.parent().is_some_and(Path::is_dir)
                && is_reached_without_links(dir, folder)
                && place.symlink_metadata().is_err()
        };
        let folders: Vec<PathBuf> = install.folders.iter().rev().filter(fits).cloned().collect();
        if folders.last() != install.folders.first() {
            return unfit("something is in its place".into());
        }
        if !self.ecosystem.has_lock_file(&dir.join(&self.project)) {
            let mut workspaces = folders.iter().filter_map(|folder| folder.parent());
            workspaces.try_for_each(|workspace| self.check_same_inputs(context, dir, source, workspace))?;
        }
        // A virtual environment can have a `.gitignore` of its own.
        let to_ask = folders.iter().filter(|folder| !source.dir.join(folder).join(".gitignore").exists());
        let probes = RepoPath::from_each(to_ask.map(|folder| folder.join("komrad-probe")))?;
        let ignored = Git::in_checkout(dir, &context.deadline).ignored_among(&probes)?;
        match probes.iter().find(|probe| !ignored.contains(probe)).and_then(RepoPath::parent) {
            Some(folder) => unfit(format!("this branch does not ignore {folder}")),
            None => Ok(folders),
        }
    }

    fn check_install(&self, context: &Context, dir: &Path, source: &Path, folder: &Path) -> Result<()> {
        let (project, folder) = (source.join(&self.project), source.join(folder));
        self.ecosystem.fault_of(&project, &folder).map_or(Ok(()), unfit)?;
        let project_in_repo = RepoPath::from_relative(&self.project)?;
        let copied = self.ecosystem.copied_sources(&project, &folder);
        let copied: Vec<RepoPath> = copied.iter().map(|path| project_in_repo.join(path)).collect();
        if !copied.is_empty()
            && let Some(head) =
                Git::in_checkout(dir, &context.deadline).commit_named(&RefName::new("HEAD"))?
            && !Git::in_checkout(source, &context.deadline).files_are_as_in(head, &copied)?
        {
            return unfit("it holds a copy of a package that is different here".into());
        }
        Ok(())
    }
}

/// A path that could not be corrected, such as one that reaches its worktree through a symlink.
fn borrow_in(context: &Context, dir: &Path, folders: &[PathBuf]) -> Result<Option<Borrow>> {
    let entries = RepoPath::from_each(folders.iter().map(PathBuf::as_path))?;
    let entries: Vec<RepoPath> =
        entries.iter().map(|folder| RepoPath::from_bytes(&[folder.bytes(), b"/"].concat())).collect();
    let is_inside =
        |borrow: &Borrow| folders.iter().any(|folder| borrow.path.path().starts_with(dir.join(folder)));
    Ok(presence::borrows(context, &LocatedWorktree::read(dir)?, entries.iter()).into_iter().find(is_inside))
}

/// An editable install leaves an extension module, or a version taken from git, beside the sources.
fn built_module(
    context: &Context,
    dir: &Path,
    source: &Source,
    install: &Install,
) -> Result<Option<RepoPath>> {
    let is_missing = |path: &&RepoPath| {
        let inner = path.on_disk("");
        let is_built = [&b".so"[..], b".pyd", b"version.py"].iter().any(|end| path.bytes().ends_with(end));
        let is_in_environment = install.folders.iter().any(|folder| inner.starts_with(folder));
        is_built && !is_in_environment && inner.starts_with(&install.project) && !dir.join(inner).exists()
    };
    Ok(source.ignored(context)?.iter().find(is_missing).cloned())
}

/// The rules for one folder of dependencies.
struct Relocated<'a> {
    ecosystem: Ecosystem,
    from: PathBuf,
    /// Relative to the worktree.
    folder: &'a Path,
    filter: CopyFilter,
    relocation: &'a Relocation,
}

impl CloneRules for Relocated<'_> {
    fn takes(&self, path: &Path) -> bool {
        (self.filter)(path)
    }

    fn edits(&self, path: &Path) -> bool {
        self.ecosystem.holds_paths(path)
    }

    fn edit(&self, path: &Path, content: Vec<u8>) -> Result<Vec<u8>> {
        if path.ends_with("RECORD") {
            return self.rehashed(path, &content);
        }
        if self.ecosystem.is_python() {
            self.check_python_file(path, &content)?;
        }
        Ok(self.relocation.text(path, &content)?.unwrap_or(content))
    }

    fn retarget(&self, path: &Path, target: PathBuf) -> PathBuf {
        self.relocation.link(&self.folder.join(path), target)
    }
}

impl Relocated<'_> {
    /// A corrected path must lead to the same thing in the new worktree.
    fn check_python_file(&self, path: &Path, content: &[u8]) -> Result<()> {
        let is_snapshot = path.ends_with("direct_url.json")
            && content.contains_str("dir_info")
            && serde_json::from_slice::<serde_json::Value>(content)
                .is_ok_and(|url| url["dir_info"]["editable"] != true);
        for (old, inner) in self.relocation.paths_in(content) {
            if is_snapshot {
                return unfit(format!("it holds a copy of the code in {}", old.display()));
            }
            if !inner.starts_with(self.folder) && old.exists() && !self.relocation.to().join(&inner).exists()
            {
                return unfit(format!("{} needs {}", path.display(), old.display()));
            }
        }
        Ok(())
    }

    /// A wheel's `RECORD` has a row `PATH,sha256=HASH,SIZE` for each file. A corrected file gets a new one, so that
    /// `clean` does not take it for a person's edit.
    fn rehashed(&self, record: &Path, content: &[u8]) -> Result<Vec<u8>> {
        let site_packages = record.ancestors().nth(2).unwrap_or(record);
        let mut rows = Vec::with_capacity(content.len());
        for row in content.lines_with_terminator() {
            let name = row.split_once_str(",sha256=").map(|(name, _)| name);
            let path = name.and_then(|name| super::relocate::joined(site_packages, &path_from_bytes(name)));
            let edited = match path.filter(|path| self.edits(path) && self.from.join(path).is_file()) {
                Some(path) => {
                    let file = self.from.join(&path);
                    self.relocation.text(&path, &std::fs::read(&file).cannot("read", &file)?)?
                }
                None => None,
            };
            match name.zip(edited) {
                Some((name, edited)) => {
                    let hash = URL_SAFE_NO_PAD.encode(Sha256::digest(&edited));
                    let end = &row[row.trim_ascii_end().len()..];
                    rows.extend([name, format!(",sha256={hash},{}", edited.len()).as_bytes(), end].concat());
                }
                None => rows.extend(row),
            }
        }
        Ok(rows)
    }
}
