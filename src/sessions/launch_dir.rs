//! The directory that a session would launch into, and what git says of the repository there.

use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::context::Context;
use crate::error::{Error, IoContext, Result};
use crate::git::Git;
use crate::model::{DiskPath, SessionWorktree};
use crate::os::files;
use crate::sessions::Session;
use crate::store::LaunchOverride;
use crate::worktree::{LocatedWorktree, Registration, listed_path};

const GIT_PATIENCE: Duration = Duration::from_secs(5);

/// Where a live one is, and otherwise the first that exists. A path from another system, such as
/// `C:\dev`, exists nowhere here.
pub fn choose(context: &Context, overridden: &LaunchOverride, session: &Session) -> Result<Option<DiskPath>> {
    // One that cannot be looked at may exist, and the next would then be the wrong answer.
    let may_exist = |dir: &PathBuf| {
        files::optional(dir.metadata()).map_or(true, |found| found.is_some_and(|found| found.is_dir()))
    };
    let on_record = overridden.local_path.iter().chain(session.dirs()?).map(DiskPath::path);
    let candidates = session.running_in().into_iter().chain(on_record).map(|dir| context.home.expand(dir));
    Ok(candidates
        .filter(|dir| dir.is_absolute())
        .find(may_exist)
        .map(|dir| DiskPath::new(files::as_on_disk(&dir))))
}

/// Why git has no list of worktrees to give.
#[derive(Clone, Debug)]
pub enum NoList {
    /// Git ran, and said so.
    NotARepository,
    Unavailable(String),
}

impl From<Error> for NoList {
    fn from(error: Error) -> NoList {
        NoList::Unavailable(error.message)
    }
}

/// A launch directory, and what its `.git` files say with no git run.
pub struct LaunchDir {
    dir: PathBuf,
    /// The innermost checkout around it.
    located: Option<LocatedWorktree>,
    /// The same for all the directories that get the same answer from git.
    pub repository_key: Option<PathBuf>,
}

impl LaunchDir {
    pub fn of(dir: Option<&DiskPath>) -> Result<LaunchDir, NoList> {
        let dir =
            dir.ok_or_else(|| NoList::Unavailable("none of the session's directories exists".into()))?;
        let dir = std::fs::read_dir(dir).and_then(|_| files::canonical(dir.path())).cannot("read", dir)?;
        let top = dir
            .ancestors()
            .find(|above| above.join(".git").exists() || matches!(Registration::at(above), Ok(Some(_))));
        let located = top.map(LocatedWorktree::read).transpose()?;
        let registration = located.as_ref().and_then(LocatedWorktree::registration);
        let repository_key =
            registration.map(|registration| registration.common_dir.clone()).or(top.map(Path::to_owned));
        Ok(LaunchDir { dir, located, repository_key })
    }

    pub fn git(&self, context: &Context) -> Git {
        Git::around(&self.dir, &context.deadline.at_most(GIT_PATIENCE))
    }

    pub fn worktrees(&self, context: &Context) -> Result<Vec<SessionWorktree>, NoList> {
        let listed = self.git(context).worktrees_if_any()?.ok_or(NoList::NotARepository)?;
        let registration = self.located.as_ref().and_then(LocatedWorktree::registration);
        let mut worktrees = Vec::new();
        for (index, listed) in listed.into_iter().enumerate() {
            let path = match (&self.located, registration) {
                // For a submodule, git lists the git directory in place of the checkout.
                (Some(located), Some(own)) if index == 0 && own.is_primary() && !listed.bare => {
                    located.dir.clone()
                }
                (_, Some(own)) => listed_path(&own.common_dir, &listed.path),
                _ => listed.path,
            };
            worktrees.push(SessionWorktree {
                exists: path.is_dir(),
                path: DiskPath::new(path),
                branch: listed.head.branch,
                head: listed.head.commit,
                is_bare: listed.bare,
                is_detached: listed.detached,
                is_primary: index == 0,
            });
        }
        Ok(worktrees)
    }

    /// The top of the working tree that the directory is in.
    pub fn working_tree(&self) -> Option<&Path> {
        self.located.as_ref().map(|located| located.dir.as_path())
    }

    /// The record of that working tree. One that was moved is listed under its old path.
    pub fn own<'a>(&self, worktrees: &'a [SessionWorktree]) -> Option<&'a SessionWorktree> {
        let registration = self.located.as_ref()?.registration()?;
        let is_own = |listed: &&SessionWorktree| {
            registration.listed_as.as_deref().map_or(listed.is_primary, |path| listed.path.path() == path)
        };
        worktrees.iter().find(is_own)
    }
}
