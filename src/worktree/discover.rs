//! Finds every worktree: those that repositories list, and those under the roots.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::link::{Link, LocatedWorktree, Registration, folder_of};
use super::{OpenedWorktree, Repository, roots};
use crate::context::Context;
use crate::error::{Result, contain};
use crate::git::WorktreeRecord;
use crate::model::DiskPath;
use crate::os::{files, parallel};

pub struct DiscoveredWorktree {
    pub located: LocatedWorktree,
    /// `Ok(None)` where it has no registration of its own.
    pub opened: Result<Option<OpenedWorktree>>,
}

impl DiscoveredWorktree {
    /// `None` where git does not answer for it, for whatever cause.
    pub fn opened(&self) -> Option<&OpenedWorktree> {
        self.opened.as_ref().ok()?.as_ref()
    }
}

#[derive(Default)]
pub struct Discovery {
    /// Sorted by directory.
    pub found: Vec<DiscoveredWorktree>,
    pub searched: BTreeSet<PathBuf>,
    pub unreadable: BTreeSet<PathBuf>,
    /// Registered and unlocked, but gone from a folder that is still there.
    pub deleted: Vec<WorktreeRecord>,
}

type Repositories = BTreeMap<PathBuf, Arc<Repository>>;

/// The worktrees of one repository or, with none, of all.
pub fn within(context: &Context, repo: Option<&Path>) -> Result<Discovery> {
    repo.map_or_else(|| everywhere(context), |repo| in_repository(context, repo))
}

/// The worktrees of the repository around `path`.
pub fn in_repository(context: &Context, path: &Path) -> Result<Discovery> {
    let repository = Arc::new(Repository::around(context, path)?);
    repository.remember(context)?;
    let own_roots = roots::of_repository(&repository.dir()?);
    let listed: BTreeSet<PathBuf> = listed_dirs(&repository)?.into_iter().collect();
    let belongs = |located: &LocatedWorktree| match located.common_dir() {
        Some(common_dir) if common_dir == repository.common_dir => true,
        _ if located.registration().is_some() => false,
        _ => own_roots.iter().any(|root| located.dir.starts_with(root)) || listed.contains(&located.dir),
    };
    gather(
        context,
        Repositories::from([(repository.common_dir.clone(), repository.clone())]),
        BTreeSet::new(),
        belongs,
    )
}

/// The worktrees of every known repository and of the one that komrad runs in, and all under the roots.
pub fn everywhere(context: &Context) -> Result<Discovery> {
    let (mut repositories, mut unreadable) = (Repositories::new(), BTreeSet::new());
    for known in context.store.repositories()? {
        match Repository::at(context, known.git_dir.path(), known.checkout.as_ref().map(DiskPath::path)) {
            Ok(found) => repositories.extend(found.map(|found| (found.common_dir.clone(), Arc::new(found)))),
            Err(_) => drop(unreadable.insert(folder_of(known.git_dir.path()).to_owned())),
        }
    }
    if let Ok(here) = Repository::around(context, Path::new("."))
        && !repositories.contains_key(&here.common_dir)
    {
        // If git cannot read it, its rows will say why.
        let _ = contain(here.remember(context))?;
        repositories.insert(here.common_dir.clone(), Arc::new(here));
    }
    gather(context, repositories, unreadable, |_| true)
}

/// The first of `dirs`, which have no `.git`, that a listing has a row for.
pub fn lists_one_of<'a>(context: &Context, dirs: &[&'a Path]) -> Result<Option<&'a Path>> {
    let Some(first) = dirs.first() else { return Ok(None) };
    let with_row = |discovery: Discovery| {
        dirs.iter().copied().find(|dir| discovery.found.iter().any(|found| found.located.dir == *dir))
    };
    match contain(in_repository(context, first))?.ok().and_then(with_row) {
        Some(dir) => Ok(Some(dir)),
        None => everywhere(context).map(with_row),
    }
}

/// Whether a known repository holds a lock on a directory that has lost its `.git`.
pub fn lock_on(context: &Context, dir: &Path) -> Result<Option<String>> {
    for known in context.store.repositories()? {
        if let Some(registration) = registration_of(known.git_dir.path(), dir) {
            return registration.lock_reason();
        }
    }
    Ok(None)
}

/// Read from the files, for when git cannot or should not be asked.
pub fn registrations_in(common_dir: &Path) -> Vec<Registration> {
    let git_dirs = files::children(&common_dir.join("worktrees")).unwrap_or_default();
    git_dirs.iter().filter_map(|git_dir| Registration::at(git_dir).ok().flatten()).collect()
}

/// Where those registrations say that their worktrees are.
pub fn registered_dirs(common_dir: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    registrations_in(common_dir).into_iter().filter_map(|registration| registration.listed_as)
}

pub fn registration_of(common_dir: &Path, dir: &Path) -> Option<Registration> {
    registrations_in(common_dir)
        .into_iter()
        .find(|registration| registration.listed_as.as_deref() == Some(dir))
}

fn existing(dirs: impl IntoIterator<Item = PathBuf>) -> Vec<PathBuf> {
    // A directory that cannot be looked at still gets a row, which says so.
    dirs.into_iter()
        .filter_map(|dir| files::optional(files::canonical(&dir)).unwrap_or(Some(dir)))
        .filter(|dir| !dir.is_file())
        .collect()
}

fn listed_dirs(repository: &Repository) -> Result<Vec<PathBuf>> {
    let (own, linked) = repository.worktrees()?.split_at(1);
    let primary = Some(repository.dir()?).filter(|dir| !own[0].bare && *dir != repository.common_dir);
    Ok(existing(primary.into_iter().chain(linked.iter().map(|listed| listed.path.clone()))))
}

fn gather(
    context: &Context,
    mut repositories: Repositories,
    mut unreadable: BTreeSet<PathBuf>,
    wanted: impl Fn(&LocatedWorktree) -> bool,
) -> Result<Discovery> {
    let known: Vec<Arc<Repository>> = repositories.values().cloned().collect();
    let (mut dirs, mut repo_dirs) = (BTreeSet::new(), Vec::new());
    for (repository, listed) in known.iter().zip(parallel::map(&known, |repository| listed_dirs(repository)))
    {
        let repo_dir = repository.dir().unwrap_or_else(|_| folder_of(&repository.common_dir).to_owned());
        let listed = contain(listed)?.unwrap_or_else(|_| {
            unreadable.insert(repo_dir.clone());
            let linked = registered_dirs(&repository.common_dir);
            existing(linked.chain((repo_dir != repository.common_dir).then(|| repo_dir.clone())))
        });
        dirs.extend(listed.into_iter().map(DiskPath::new));
        repo_dirs.push(repo_dir);
    }
    let scan = roots::scan(context, &repo_dirs)?;
    for dir in &scan.found {
        dirs.extend(
            with_bare_layout_opened(context, dir, &mut repositories, &wanted)?.into_iter().map(DiskPath::new),
        );
    }
    for git_dir in &scan.bare {
        dirs.extend(existing(registered_dirs(git_dir)).into_iter().map(DiskPath::new));
    }
    unreadable.extend(scan.unreadable);

    let mut found = Vec::new();
    for dir in dirs {
        let read = LocatedWorktree::read(dir.path());
        let located = read
            .clone()
            .unwrap_or_else(|_| LocatedWorktree { dir: dir.path().to_owned(), link: Link::Absent });
        if !wanted(&located) {
            continue;
        }
        let opened = read.and_then(|located| {
            let Some(registration) = located.registration() else { return Ok(None) };
            let open = || Arc::new(Repository::through(context, &located.dir, registration));
            let repository = repositories.entry(registration.common_dir.clone()).or_insert_with(open);
            OpenedWorktree::within(context, &located, repository.clone())
        });
        found.push(DiscoveredWorktree { located, opened: contain(opened)? });
    }
    let deleted = deleted_by_hand(&known, &found);
    Ok(Discovery { found, searched: scan.searched, unreadable, deleted })
}

/// A folder whose `.git` is or names a bare repository is no worktree, and stands for those that it has.
fn with_bare_layout_opened(
    context: &Context,
    dir: &Path,
    repositories: &mut Repositories,
    wanted: impl Fn(&LocatedWorktree) -> bool,
) -> Result<Vec<PathBuf>> {
    let located = LocatedWorktree::read(dir).ok().filter(|located| located.is_primary() && wanted(located));
    if let Some(registration) = located.as_ref().and_then(LocatedWorktree::registration) {
        let open = || Arc::new(Repository::through(context, dir, registration));
        let repository = repositories.entry(registration.common_dir.clone()).or_insert_with(open);
        if contain(repository.is_bare())?.unwrap_or(false) {
            return listed_dirs(repository);
        }
    }
    Ok(vec![dir.to_owned()])
}

fn deleted_by_hand(repositories: &[Arc<Repository>], found: &[DiscoveredWorktree]) -> Vec<WorktreeRecord> {
    let in_use: BTreeSet<&PathBuf> =
        found.iter().filter_map(|found| found.located.registration()?.listed_as.as_ref()).collect();
    let is_deleted = |listed: &&WorktreeRecord| {
        !in_use.contains(&listed.path)
            && listed.locked.is_none()
            && matches!(files::exists(&listed.path), Ok(false))
            && listed.path.parent().is_some_and(Path::is_dir)
    };
    let linked =
        repositories.iter().flat_map(|repository| repository.worktrees().unwrap_or_default().iter().skip(1));
    linked.filter(is_deleted).cloned().collect()
}
