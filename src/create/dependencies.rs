//! Gives each project in a worktree its dependencies, from another worktree where they are right for it. Where
//! none are, it names the command that installs them.

use std::path::{Path, PathBuf};

use super::corrections::Corrections;
use super::installs::{Install, Source, Sources};
use super::needs::{Need, needs};
use super::staging::{Staging, is_reached_without_links, twice_if_being_written};
use super::{Notes, unfit};
use crate::build_output::Ecosystem;
use crate::context::{Context, ProgressEvent};
use crate::error::{Code, Result};
use crate::git::Git;
use crate::model::{Borrow, RefName, RepoPath};
use crate::presence;
use crate::worktree::LocatedWorktree;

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

impl Need {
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
                    Corrections { ecosystem: self.ecosystem, from, folder, filter, relocation: &relocation };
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
