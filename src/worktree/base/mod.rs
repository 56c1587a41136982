//! Chooses the base that a branch is measured against.

mod agents;
mod backport;
mod fetch;
mod long_lived;
mod remotes;

pub use self::fetch::{CANNOT_FETCH, found_no_such_branch};
pub use self::long_lived::{is_long_lived, is_release};
use self::remotes::Remotes;
use super::Repository;
pub use super::fork::{Base, Unmeasurable};
use crate::context::Context;
use crate::error::{Result, contain};
use crate::git::Settings;
use crate::model::{Oid, RefName};

/// What a caller and an agent say of the base. They come before all settings.
#[derive(Clone, Copy, Default)]
pub struct BaseOptions<'a> {
    pub requested: Option<&'a RefName>,
    pub agents: Option<&'a RefName>,
    pub fetch: bool,
}

impl BaseOptions<'_> {
    fn is_an_agents(&self) -> bool {
        self.stated().is_some() && BaseOptions { agents: None, ..*self }.stated().is_none()
    }

    fn stated(&self) -> Option<RefName> {
        [self.requested, self.agents].into_iter().flatten().find_map(|name| RefName::trimmed(name.bytes()))
    }
}

const NO_BASE: &str = "there is no origin/HEAD, main, master, trunk or develop; \
    name a base with --base or `git config komrad.base BRANCH`";

/// As `resolve`, for the work at one tip and its branch. A backport's base is its release branch, unless
/// a base was named for this call, this agent or this worktree. An agent's counts only while it lasts.
pub fn resolve_for(
    context: &Context,
    repository: &Repository,
    settings: &Settings,
    base_options: BaseOptions,
    work: (Option<&RefName>, Oid),
) -> Result<Result<Base, Unmeasurable>> {
    if base_options.is_an_agents() {
        let without = BaseOptions { agents: None, ..base_options };
        return agents::while_it_lasts(context, repository, settings, base_options)?
            .map_or_else(|| resolve_for(context, repository, settings, without, work), Ok);
    }
    let usual = resolve(context, repository, Some(settings), base_options)?;
    let is_named = base_options.stated().is_some() || (settings.has_private && settings.base.is_some());
    let Some(base) = usual.as_ref().ok().filter(|_| !is_named) else { return Ok(usual) };
    let target = match contain(backport::target_of(context, repository, settings, work, base))? {
        Ok(Some(target)) => target,
        Ok(None) => return Ok(usual),
        Err(error) => return Ok(Err(format!("cannot tell whether it is a backport: {}", error.message))),
    };
    if !base_options.fetch || target.branch.is_none() {
        return Ok(Ok(target));
    }
    // The remote may have deleted a release branch that this clone still has. That fails no call.
    let fetching = BaseOptions { requested: Some(&target.lasting_name), ..base_options };
    Ok(contain(resolve(context, repository, Some(settings), fetching))?.unwrap_or(Ok(target)))
}

/// The branch that a name such as `refs/heads/fix` or `origin/fix` stands for.
pub fn branch_in(repository: &Repository, settings: &Settings, name: &RefName) -> Result<RefName> {
    Ok(Remotes::read(repository, settings)?.branch_in(name))
}

/// The remote on which work for this base lands.
pub fn remote_of(repository: &Repository, settings: &Settings, base: &Base) -> Result<Option<RefName>> {
    let remotes = Remotes::read(repository, settings)?;
    let remote = remotes.split(&base.reference).map(|(remote, _)| remote).or(remotes.own()?);
    Ok(remote.filter(|remote| settings.remotes.contains_key(remote)))
}

/// Without `settings`, those of the place where the repository was entered apply.
pub fn resolve(
    context: &Context,
    repository: &Repository,
    settings: Option<&Settings>,
    base_options: BaseOptions,
) -> Result<Result<Base, Unmeasurable>> {
    let settings = settings.map_or_else(|| repository.settings(), Ok)?;
    let stated = base_options.stated();
    let name = stated.clone().or_else(|| settings.base.clone()).or_else(|| context.config.default_base());
    let Some(name) = name else {
        if base_options.fetch {
            return fetch::default_base(repository, settings).map(Ok);
        }
        return Ok(Remotes::read(repository, settings)?.default_base()?.ok_or_else(|| NO_BASE.into()));
    };

    let name = Remotes::read(repository, settings)?.plain_name(&name);
    if base_options.fetch {
        fetch::named(repository, settings, &name)?;
    }
    if let Some(base) = Remotes::read(repository, settings)?.branch_named(&name)? {
        return Ok(Ok(base));
    }
    // Where the repository was entered, so that in a listing `HEAD` is one commit for all the rows.
    let commit = if stated.is_some() { repository.commit_named(&name)? } else { None };
    let base = commit.map(|commit| Base {
        reference: name.clone(),
        branch: name.strip_prefix("refs/heads/").or_else(|| name.strip_prefix("heads/")),
        ..Base::at(commit)
    });
    Ok(base.ok_or_else(|| {
        format!("this clone does not hold the base '{name}'; check the name, or fetch it with --fetch")
    }))
}
