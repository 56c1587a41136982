//! Chooses the base that a branch is measured against.

use bstr::ByteSlice;

use super::Repository;
use crate::context::Context;
use crate::error::{Code, Error, Result};
use crate::git::{Git, Refs};
use crate::model::{Oid, OsText};

#[derive(Clone, Debug)]
pub struct Base {
    /// As `baseRef` shows it.
    pub reference: OsText,
    pub commit: Oid,
    /// A name that will find this base again: a branch's, or else the hash.
    pub lasting_name: OsText,
}

/// Why there is no base, or no measuring against it. This is an answer, and no failure of the call.
pub type Unmeasurable = String;

/// What a caller and an agent say of the base. They come before all settings.
#[derive(Clone, Copy, Default)]
pub struct Wish<'a> {
    pub requested: Option<&'a OsText>,
    pub agents: Option<&'a OsText>,
    pub fetch: bool,
}

/// `own_settings` runs in a worktree that has settings of its own.
pub fn resolve(
    context: &Context,
    repository: &Repository,
    own_settings: Option<&Git>,
    wish: Wish,
) -> Result<Result<Base, Unmeasurable>> {
    let stated = wish.requested.or(wish.agents).and_then(|name| OsText::trimmed(name.bytes()));
    let mut name = match (&stated, own_settings) {
        (Some(name), _) => Some(
            name.strip_prefix("refs/remotes/")
                .or_else(|| name.strip_prefix("remotes/"))
                .unwrap_or_else(|| name.clone()),
        ),
        (None, Some(git)) => git.settings()?.base,
        (None, None) => repository.settings()?.base.clone(),
    };
    name = name.or_else(|| context.config.default_base());
    if name.is_none() {
        name = usual_name(&*repository.refs()?);
    }
    if let Some(alias) = name.as_ref().filter(|name| name.bytes().ends_with(b"/HEAD")) {
        let target = repository
            .refs()?
            .aliases
            .get(&alias.with_prefix("refs/remotes/"))
            .and_then(|to| to.strip_prefix("refs/remotes/"));
        name = target.or(name);
    }
    if wish.fetch {
        name = Some(fetch(repository, name).map_err(as_unavailable)?);
    }
    let Some(name) = name else {
        return Ok(Err(
            "there is no origin/HEAD, main or master; name a base with --base or `git config komrad.base`"
                .into(),
        ));
    };
    if let Some(base) = as_branch(&*repository.refs()?, &name) {
        return Ok(Ok(base));
    }
    // Where the repository was entered, so that in a listing `HEAD` is one commit for all the rows.
    let commit = if stated.is_some() { repository.git.commit_named(&name)? } else { None };
    let base = commit.map(|commit| Base {
        reference: name.clone(),
        commit,
        lasting_name: OsText::new(commit.to_string()),
    });
    Ok(base.ok_or_else(|| {
        format!("this clone does not hold the base '{name}'; check the name, or fetch it with --fetch")
    }))
}

fn usual_name(refs: &Refs) -> Option<OsText> {
    let origins = refs
        .aliases
        .get(&OsText::new("refs/remotes/origin/HEAD"))
        .and_then(|to| to.strip_prefix("refs/remotes/origin/"));
    origins
        .into_iter()
        .chain(["main", "master"].map(OsText::new))
        .find(|name| as_branch(refs, name).is_some())
}

/// Full names are looked up, so neither a tag called `main` nor a branch called `origin/main` gets in the way.
fn as_branch(refs: &Refs, name: &OsText) -> Option<Base> {
    let places = [("refs/remotes/origin/", "origin/"), ("refs/remotes/", ""), ("refs/heads/", "refs/heads/")];
    places.into_iter().filter(|_| name.bytes() != b"HEAD").find_map(|(prefix, shown)| {
        Some(Base {
            reference: name.with_prefix(shown),
            commit: refs.get(&name.with_prefix(prefix))?,
            lasting_name: name.clone(),
        })
    })
}

/// Returns the name that it fetched: with none given, that of origin's default branch.
fn fetch(repository: &Repository, name: Option<OsText>) -> Result<OsText> {
    let git = &repository.git;
    let qualified = name.as_ref().and_then(|name| name.bytes().split_once_str("/"));
    if let Some((remote, branch)) =
        qualified.map(|(remote, branch)| (OsText::from_bytes(remote), OsText::from_bytes(branch)))
        && git.has_remote(&remote)?
    {
        require_branch_name(git, &branch)?;
        repository.fetch(&remote, &branch)?;
        return Ok(name.unwrap_or_default());
    }
    let origin = OsText::new("origin");
    if !git.has_remote(&origin)? {
        return Err(Code::Unavailable.with("the repository has no remote called origin"));
    }
    let name = match name {
        Some(name) => name,
        None => git
            .remote_default_branch(&origin)?
            .ok_or_else(|| Code::Unavailable.with("origin has no default branch"))?,
    };
    // A tag, a hash or `refs/heads/B` is what it is in this clone.
    if as_branch(&*repository.refs()?, &name).is_some() || git.commit_named(&name)?.is_none() {
        require_branch_name(git, &name)?;
        repository.fetch(&origin, &name)?;
    }
    Ok(name)
}

fn require_branch_name(git: &Git, name: &OsText) -> Result<()> {
    if git.is_valid_branch_name(name)? {
        return Ok(());
    }
    Err(Code::InvalidArgument.with(format!("'{name}' is not a branch's name")))
}

fn as_unavailable(error: Error) -> Error {
    let kept = matches!(error.code, Code::DeadlineExceeded | Code::InvalidArgument);
    (if kept { error.code } else { Code::Unavailable }).with(error.message).prefixed("cannot fetch the base")
}
