//! A repository, and the questions about it that are asked once for all of its worktrees.

use std::collections::{HashMap, HashSet};
use std::hash::Hash;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};

use super::comparison::Compared;
use super::fork::{Targets, TipAndBase};
use super::link::{Link, LocatedWorktree, Registration, folder_of, listed_path};
use super::paths::canonical;
use super::pull_requests::PullRequests;
use crate::cache::{Cache, kinds};
use crate::context::Context;
use crate::error::{Code, Result, contain};
use crate::git::tree_merge::MergeRules;
use crate::git::{BranchMove, Git, Refs, Settings, Stash, WorktreeRecord};
use crate::landed::LandingFinder;
use crate::model::{DiskPath, Oid, RefName};
use crate::os::files;
use crate::os::parallel::lock;
use crate::store::KnownRepository;

pub(super) type BranchLogs = HashMap<RefName, Vec<BranchMove>>;

pub struct Repository {
    pub git: Git,
    pub common_dir: PathBuf,
    pub landings: LandingFinder,
    pub(super) cache: Arc<Cache>,
    /// The git directory that `git` runs with.
    pub(super) entrance: PathBuf,
    pub(super) settings: OnceLock<Result<Settings>>,
    pub(super) stashes: OnceLock<Result<Vec<Stash>>>,
    pub(super) reftable_logs: OnceLock<Result<Option<BranchLogs>>>,
    /// By the base's name and commit.
    pub(super) backport_targets: Asked<(RefName, Oid), Arc<Targets>>,
    /// By the base's commit.
    pub(super) relatives: Asked<Oid, Arc<HashMap<Oid, Vec<Oid>>>>,
    pull_requests: Mutex<Option<Arc<PullRequests>>>,
    /// The branches and HEADs whose pull requests this call has fetched, and its first failure to.
    pub asked_about: Mutex<HashSet<(Option<RefName>, Oid)>>,
    pub forge_error: OnceLock<String>,
    /// The primary checkout, where the repository was reached through it.
    checkout: Option<PathBuf>,
    worktrees: OnceLock<Result<Vec<WorktreeRecord>>>,
    bare_head: OnceLock<Result<Option<RefName>>>,
    refs: Mutex<Option<Arc<Refs>>>,
    revisions: Asked<RefName, Option<Oid>>,
    default_branches: Asked<RefName, Option<RefName>>,
    fetched: Asked<(RefName, RefName), ()>,
    pub(super) comparisons: Mutex<HashMap<TipAndBase, Result<Compared>>>,
}

/// Answers, and failures, that hold for the rest of the call however many worktrees ask.
pub struct Asked<K, V>(Mutex<HashMap<K, Result<V>>>);

impl<K: Eq + Hash, V: Clone> Asked<K, V> {
    pub fn new() -> Self {
        Asked(Mutex::default())
    }

    pub fn once(&self, question: K, ask: impl FnOnce() -> Result<V>) -> Result<V> {
        lock(&self.0).entry(question).or_insert_with(ask).clone()
    }
}

impl Repository {
    fn new(context: &Context, git: Git, common_dir: &Path, checkout: Option<&Path>) -> Repository {
        Repository {
            landings: LandingFinder::new(git.clone(), context.cache.clone()),
            git,
            cache: context.cache.clone(),
            common_dir: common_dir.to_owned(),
            entrance: common_dir.to_owned(),
            checkout: checkout.map(Path::to_owned),
            worktrees: OnceLock::new(),
            bare_head: OnceLock::new(),
            settings: OnceLock::new(),
            stashes: OnceLock::new(),
            reftable_logs: OnceLock::new(),
            backport_targets: Asked::new(),
            relatives: Asked::new(),
            pull_requests: Mutex::default(),
            asked_about: Mutex::default(),
            forge_error: OnceLock::new(),
            refs: Mutex::default(),
            revisions: Asked::new(),
            default_branches: Asked::new(),
            fetched: Asked::new(),
            comparisons: Mutex::default(),
        }
    }

    pub fn through(context: &Context, dir: &Path, registration: &Registration) -> Repository {
        let git = Git::in_checkout(dir, &context.deadline);
        let checkout = registration.is_primary().then_some(dir);
        Repository {
            entrance: registration.git_dir.clone(),
            ..Repository::new(context, git, &registration.common_dir, checkout)
        }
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
            let located = LocatedWorktree::read(dir)?;
            if let Link::Own(registration) | Link::Borrowed { registration, .. } = &located.link {
                return Ok(Repository::through(context, dir, registration));
            }
            if let Some(damage) = located.damage() {
                return Err(Code::NotFound.with(format!("{}: {damage}", dir.display())));
            }
            if Registration::at(dir)?.is_some_and(|registration| registration.is_primary()) {
                return Repository::in_git_dir(context, dir);
            }
        }
        Err(Code::NotFound.with(format!("{} is not in a git repository", path.display())))
    }

    /// For a git directory that was named or come across, and not yet known.
    pub(super) fn in_git_dir(context: &Context, dir: &Path) -> Result<Repository> {
        // Only where git finds a repository by itself does it check who owns it. `safe.bareRepository`
        // may forbid it to find this one, and then it has to be named.
        let found = Repository::new(context, Git::in_checkout(dir, &context.deadline), dir, None);
        match contain(found.worktrees())? {
            Err(error) if error.message.contains("safe.bareRepository") => {
                Ok(Repository::new(context, Git::in_git_dir(dir, &context.deadline), dir, None))
            }
            _ => Ok(found),
        }
    }

    /// Puts it among those that a listing covers, once git has agreed to read it.
    pub fn remember(&self, context: &Context) -> Result<()> {
        self.worktrees()?;
        let known = KnownRepository {
            git_dir: DiskPath::new(&self.common_dir),
            checkout: self.checkout.as_ref().map(DiskPath::new),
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

    pub fn is_bare(&self) -> Result<bool> {
        Ok(self.worktrees()?[0].bare)
    }

    /// The branch that a bare repository's own HEAD names.
    pub fn bare_head(&self) -> Result<Option<RefName>> {
        if !self.is_bare()? {
            return Ok(None);
        }
        self.bare_head
            .get_or_init(|| Git::in_git_dir(&self.common_dir, self.git.deadline()).branch_of_head())
            .clone()
    }

    /// The primary checkout, or the bare repository.
    pub fn dir(&self) -> Result<PathBuf> {
        let usual = folder_of(&self.common_dir);
        if usual != self.common_dir || self.is_bare()? {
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

    pub fn commit_named(&self, revision: &RefName) -> Result<Option<Oid>> {
        self.revisions.once(revision.clone(), || self.git.commit_named(revision))
    }

    /// Over the network.
    pub fn ask_default_branch(&self, remote: &RefName) -> Result<Option<RefName>> {
        self.default_branches.once(remote.clone(), || self.git.remote_default_branch(remote))
    }

    pub fn fetch(&self, remote: &RefName, branch: &RefName) -> Result<()> {
        self.fetched.once((remote.clone(), branch.clone()), || {
            if !self.git.is_valid_branch_name(branch)? {
                return Err(Code::InvalidArgument.with(format!("'{branch}' is not a branch's name")));
            }
            self.git.fetch_branch(remote, branch)?;
            *lock(&self.refs) = None;
            Ok(())
        })
    }

    /// As of the last fetch.
    pub fn pull_requests(&self) -> Arc<PullRequests> {
        let kept =
            || self.cache.get(kinds::PULL_REQUESTS, &DiskPath::new(&self.common_dir)).unwrap_or_default();
        lock(&self.pull_requests).get_or_insert_with(kept).clone()
    }

    pub fn keep_pull_requests(&self, known: PullRequests) {
        self.cache.put(kinds::PULL_REQUESTS, &DiskPath::new(&self.common_dir), &known);
        *lock(&self.pull_requests) = Some(known.into());
    }

    pub fn merge_rules(&self) -> Result<MergeRules> {
        Ok(self.settings()?.for_merges.rules(&self.git, &self.common_dir))
    }
}
