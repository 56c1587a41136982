//! A repository, and the questions about it that are asked once for all of its worktrees.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};

use super::link::{Link, LocatedWorktree, Registration, folder_of, listed_path};
use super::paths::canonical;
use crate::context::Context;
use crate::error::{Code, Result};
use crate::git::{Git, Refs, Settings, WorktreeRecord};
use crate::landed::LandingFinder;
use crate::model::{Oid, OsText};
use crate::os::files;
use crate::os::parallel::lock;
use crate::store::{Cache, KnownRepository};

const SOLE_TIPS: &str = "sole-tips/1";

pub struct Repository {
    pub git: Git,
    pub common_dir: PathBuf,
    pub landings: LandingFinder,
    cache: Arc<Cache>,
    /// The primary checkout, where the repository was reached through it.
    checkout: Option<PathBuf>,
    worktrees: OnceLock<Result<Vec<WorktreeRecord>>>,
    settings: OnceLock<Result<Settings>>,
    refs: Mutex<Option<Arc<Refs>>>,
    fetched: Mutex<BTreeSet<(OsText, OsText)>>,
}

impl Repository {
    fn new(context: &Context, git: Git, common_dir: &Path, checkout: Option<&Path>) -> Repository {
        Repository {
            landings: LandingFinder::new(git.clone(), context.cache.clone()),
            git,
            cache: context.cache.clone(),
            common_dir: common_dir.to_owned(),
            checkout: checkout.map(Path::to_owned),
            worktrees: OnceLock::new(),
            settings: OnceLock::new(),
            refs: Mutex::default(),
            fetched: Mutex::default(),
        }
    }

    pub fn through(context: &Context, dir: &Path, registration: &Registration) -> Repository {
        let git = Git::in_checkout(dir, &context.deadline);
        Repository::new(context, git, &registration.common_dir, registration.is_primary().then_some(dir))
    }

    /// `None` if it is gone. `checkout` is where its primary checkout was last seen.
    pub fn at(context: &Context, common_dir: &Path, checkout: Option<&Path>) -> Result<Option<Repository>> {
        if Registration::at(common_dir)?.is_none() {
            return Ok(None);
        }
        let primary = LocatedWorktree::read(checkout.unwrap_or(folder_of(common_dir)))?;
        Ok(Some(match primary.registration().filter(|registration| registration.git_dir == common_dir) {
            Some(registration) => Repository::through(context, &primary.dir, registration),
            None => {
                Repository::new(context, Git::in_git_dir(common_dir, &context.deadline), common_dir, None)
            }
        }))
    }

    /// The repository that `path` is in: a checkout, a folder of one, or a bare repository.
    pub fn around(context: &Context, path: &Path) -> Result<Repository> {
        let path = canonical(path)?;
        for dir in path.ancestors() {
            match LocatedWorktree::read(dir)?.link {
                Link::Own(registration) | Link::Borrowed { registration, .. } => {
                    return Ok(Repository::through(context, dir, &registration));
                }
                Link::Lost { git_dir } => {
                    let message =
                        format!("{} belongs to {}, which is gone", dir.display(), git_dir.display());
                    return Err(Code::NotFound.with(message));
                }
                Link::Absent => {}
            }
            if Registration::at(dir)?.is_some_and(|registration| registration.is_primary()) {
                return Ok(Repository::new(context, Git::in_checkout(dir, &context.deadline), dir, None));
            }
        }
        Err(Code::NotFound.with(format!("{} is not in a git repository", path.display())))
    }

    /// Puts it among those that a listing covers, once git has agreed to read it.
    pub fn remember(&self, context: &Context) -> Result<()> {
        self.worktrees()?;
        let known = KnownRepository {
            git_dir: OsText::new(&self.common_dir),
            checkout: self.checkout.as_ref().map(OsText::new),
        };
        context.store.remember(&known);
        Ok(())
    }

    /// The first is the repository's own record.
    pub fn worktrees(&self) -> Result<&[WorktreeRecord]> {
        let listed = self.worktrees.get_or_init(|| {
            let mut list = self.git.worktrees()?;
            list.iter_mut().for_each(|listed| listed.path = listed_path(&self.common_dir, &listed.path));
            Ok(list)
        });
        listed.as_deref().map_err(Clone::clone)
    }

    pub fn settings(&self) -> Result<&Settings> {
        self.settings.get_or_init(|| self.git.settings()).as_ref().map_err(Clone::clone)
    }

    /// The primary checkout, or the bare repository.
    pub fn dir(&self) -> Result<PathBuf> {
        let usual = folder_of(&self.common_dir);
        if usual != self.common_dir || self.worktrees()?[0].bare {
            return Ok(usual.to_owned());
        }
        if let Some(checkout) = &self.checkout {
            return Ok(checkout.clone());
        }
        let named = self.settings()?.checkout.as_ref();
        Ok(named.map_or_else(|| usual.to_owned(), |checkout| files::resolve(&self.common_dir.join(checkout))))
    }

    pub fn refs(&self) -> Result<Arc<Refs>> {
        let mut refs = lock(&self.refs);
        match &*refs {
            Some(refs) => Ok(refs.clone()),
            None => Ok(refs.insert(Arc::new(self.git.refs()?)).clone()),
        }
    }

    /// Once, however many worktrees ask.
    pub fn fetch(&self, remote: &OsText, branch: &OsText) -> Result<()> {
        let mut fetched = lock(&self.fetched);
        if !fetched.contains(&(remote.clone(), branch.clone())) {
            self.git.fetch_branch(remote, branch)?;
            fetched.insert((remote.clone(), branch.clone()));
            *lock(&self.refs) = None;
        }
        Ok(())
    }

    /// Those of `branches` that have commits on no other branch, tag or remote-tracking branch.
    pub fn sole_holders(&self, branches: &[&OsText]) -> Result<BTreeSet<OsText>> {
        let refs = self.refs()?;
        let mut names_for: BTreeMap<Oid, usize> = BTreeMap::new();
        refs.direct.values().for_each(|target| *names_for.entry(*target).or_default() += 1);
        let tip_of = |branch: &&OsText| {
            Some((*refs.direct.get(&branch.with_prefix("refs/heads/"))?, (*branch).clone()))
        };
        let alone: HashMap<Oid, OsText> =
            branches.iter().filter_map(tip_of).filter(|(tip, _)| names_for[tip] == 1).collect();
        if alone.is_empty() {
            return Ok(BTreeSet::new());
        }
        let (tips, others): (Vec<Oid>, Vec<Oid>) =
            names_for.keys().partition(|target| alone.contains_key(target));
        Ok(self.sole_tips(&tips, &others)?.iter().filter_map(|tip| alone.get(tip).cloned()).collect())
    }

    /// Git reads the commit of every ref for this, which with many tags is most of a call. So the answer
    /// is kept by the hashes, except in a shallow clone, where they do not fix the history.
    fn sole_tips(&self, tips: &[Oid], others: &[Oid]) -> Result<Vec<Oid>> {
        let ask = || self.git.sole_tips(tips, others);
        if files::exists(&self.shallow_file())? {
            return ask();
        }
        match self.cache.get(SOLE_TIPS, &(tips, others)) {
            Some(known) => Ok(known),
            None => ask().inspect(|sole| self.cache.put(SOLE_TIPS, &(tips, others), sole)),
        }
    }

    /// Lists the commits at which a shallow clone's history stops. Other clones do not have it.
    pub fn shallow_file(&self) -> PathBuf {
        self.common_dir.join("shallow")
    }
}
