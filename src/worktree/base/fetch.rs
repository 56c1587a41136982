//! Brings the base up to date from the remote that it is on.

use super::Base;
use super::remotes::Remotes;
use crate::error::{Code, Error, Result, contain};
use crate::git::Settings;
use crate::model::RefName;
use crate::worktree::Repository;

pub const CANNOT_FETCH: &str = "cannot fetch the base";

pub fn default_base(repository: &Repository, settings: &Settings) -> Result<Base> {
    fetch_default(repository, settings).map_err(as_unavailable)
}

pub fn named(repository: &Repository, settings: &Settings, name: &RefName) -> Result<()> {
    fetch_named(repository, settings, name).map_err(as_unavailable)
}

fn fetch_default(repository: &Repository, settings: &Settings) -> Result<Base> {
    let upstream = RefName::new("upstream");
    if settings.remotes.contains_key(&upstream)
        && Remotes::read(repository, settings)?.default_of(&upstream).is_none()
    {
        // Only its history can show whether this is a fork. Out of reach, it is passed over.
        let _ = contain(fetch_head_of(repository, &upstream))?;
    }
    let remotes = Remotes::read(repository, settings)?;
    let remote = configured(settings, remotes.own()?)?;
    let branch = match remotes.default_base()?.and_then(|base| base.branch) {
        None => fetch_head_of(repository, &remote)?,
        Some(known) => match contain(repository.fetch(&remote, &known))? {
            Ok(()) => Some(known),
            // The default branch has been renamed since the clone last heard of it.
            Err(error) if found_no_such_branch(&error) => {
                Some(fetch_head_of(repository, &remote)?.ok_or(error)?)
            }
            Err(error) => return Err(error),
        },
    };
    let remotes = Remotes::read(repository, settings)?;
    let base = branch.map(|branch| remotes.on_remote(&remote, &branch)).transpose()?.flatten();
    base.ok_or_else(|| Code::Unavailable.with(format!("{remote} has no default branch")))
}

/// Asks the remote for its default branch, and fetches that.
fn fetch_head_of(repository: &Repository, remote: &RefName) -> Result<Option<RefName>> {
    let Some(branch) = repository.ask_default_branch(remote)? else { return Ok(None) };
    repository.fetch(remote, &branch).map(|()| Some(branch))
}

fn fetch_named(repository: &Repository, settings: &Settings, name: &RefName) -> Result<()> {
    let remotes = Remotes::read(repository, settings)?;
    if let Some((remote, branch)) = remotes.split(name) {
        return repository.fetch(&remote, &branch);
    }
    let holder = remotes.holder_of(name)?;
    let own = configured(settings, holder.clone().or(remotes.own()?))?;
    // A tag, a hash or `refs/heads/B` is what it is in this clone.
    if remotes.branch_named(name)?.is_none() && repository.commit_named(name)?.is_some() {
        return Ok(());
    }
    let origin = RefName::new("origin");
    match contain(repository.fetch(&own, name))? {
        // A branch that the clone has not seen yet may be the fork's.
        Err(_) if holder.is_none() && settings.remotes.contains_key(&origin) => {
            repository.fetch(&origin, name)
        }
        fetched => fetched,
    }
}

pub fn found_no_such_branch(error: &Error) -> bool {
    error.message.contains("couldn't find remote ref")
}

fn configured(settings: &Settings, remote: Option<RefName>) -> Result<RefName> {
    remote.filter(|remote| settings.remotes.contains_key(remote)).ok_or_else(|| {
        let remedy = if settings.remotes.is_empty() { "" } else { "; name one, as in --base REMOTE/main" };
        Code::Unavailable.with(format!("the repository has no remote called origin{remedy}"))
    })
}

fn as_unavailable(error: Error) -> Error {
    let kept = matches!(error.code, Code::DeadlineExceeded | Code::InvalidArgument);
    (if kept { error.code } else { Code::Unavailable }).with(error.message).prefixed(CANNOT_FETCH)
}
