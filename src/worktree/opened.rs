//! A checkout that git answers for.

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use super::{LocatedWorktree, Registration, Repository};
use crate::context::Context;
use crate::error::Result;
use crate::git::{Git, Head, Settings, Status};

#[derive(Clone)]
pub struct OpenedWorktree {
    pub dir: PathBuf,
    pub registration: Registration,
    pub repository: Arc<Repository>,
    pub git: Git,
    pub head: Head,
    /// A folder whose `.git` is, or names, a bare repository. It has no index and no files to compare.
    pub bare: bool,
    /// `None` where they are the repository's.
    pub(super) own_settings: OnceLock<Result<Option<Settings>>>,
    /// Filled by `status::of`.
    pub status: OnceLock<Result<Status>>,
}

impl OpenedWorktree {
    /// `None` where the directory has no registration of its own.
    pub fn open(context: &Context, located: &LocatedWorktree) -> Result<Option<OpenedWorktree>> {
        let Some(registration) = located.registration() else { return Ok(None) };
        OpenedWorktree::within(
            context,
            located,
            Arc::new(Repository::through(context, &located.dir, registration)),
        )
    }

    /// For a listing, in which the worktrees of one repository share it.
    pub fn within(
        context: &Context,
        located: &LocatedWorktree,
        repository: Arc<Repository>,
    ) -> Result<Option<OpenedWorktree>> {
        let Some(registration) = located.registration() else { return Ok(None) };
        let git = Git::in_checkout(&located.dir, &context.deadline);
        let (own, linked) = repository.worktrees()?.split_at(1);
        let mut records =
            linked.iter().filter(|listed| Some(&listed.path) == registration.listed_as.as_ref());
        let head = match (records.next(), records.next()) {
            _ if registration.is_primary() => own[0].head.clone(),
            (Some(only), None) => only.head.clone(),
            _ => git.head()?,
        };
        let bare = registration.is_primary() && own[0].bare;
        Ok(Some(OpenedWorktree {
            dir: located.dir.clone(),
            registration: registration.clone(),
            repository,
            git,
            head,
            bare,
            own_settings: OnceLock::new(),
            status: OnceLock::new(),
        }))
    }
}
