//! Finds the release branch that a backport is meant for.
//!
//! Say `fix` is cut from `release/1`, and picks a commit of `main`. Against `main` it has landed from
//! the start, or never will if `release/1` has commits of its own. So its base is `release/1`.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::Base;
use super::long_lived::{is_long_lived, is_release};
use super::remotes::Remotes;
use crate::context::Context;
use crate::error::{Error, Result};
use crate::git::Settings;
use crate::model::{Oid, RefName};
use crate::worktree::compare::compare;
use crate::worktree::fork::Targets;
use crate::worktree::{Repository, USUAL_DEFAULTS};

impl Targets {
    fn read(
        context: &Context,
        repository: &Repository,
        settings: &Settings,
        usual: &Base,
    ) -> Result<Targets> {
        let (refs, remotes) = (repository.refs()?, Remotes::read(repository, settings)?);
        let local: Vec<(RefName, Oid)> = refs.under(&RefName::new("refs/heads/")).collect();
        let prefix = RefName::new("refs/remotes/");
        let fetched = refs.under(&prefix).filter_map(|(name, _)| Some(remotes.split(&name)?.1));
        // A local branch that has an upstream counts only while the remote has it too.
        let unpushed =
            local.iter().map(|(name, _)| name.clone()).filter(|name| !settings.upstreams.contains_key(name));
        let mut targets = Vec::new();
        for name in fetched.chain(unpushed).collect::<BTreeSet<_>>() {
            let is_trunk = usual.branch.as_ref() == Some(&name)
                || USUAL_DEFAULTS.iter().any(|default| default.as_bytes() == name.bytes());
            if !is_trunk && is_long_lived(context, settings, &name)? {
                let own = remotes.own()?.map(|remote| remotes.on_remote(&remote, &name)).transpose()?;
                targets.extend(own.flatten().or(remotes.branch_named(&name)?));
            }
        }
        if targets.is_empty() {
            return Ok(Targets::default());
        }
        let trunk: Vec<Oid> = usual
            .branch
            .as_ref()
            .and_then(|name| refs.branch(name))
            .into_iter()
            .chain([usual.commit])
            .collect();
        let tips: Vec<Oid> =
            local.iter().map(|(_, tip)| *tip).chain(targets.iter().map(|base| base.commit)).collect();
        Ok(Targets { forks: repository.fork_points(&tips, &trunk)?, targets, trunk })
    }
}

/// The base of the work at `tip`, if that is a backport. `usual` is the repository's base.
pub(super) fn target_of(
    context: &Context,
    repository: &Repository,
    settings: &Settings,
    (branch, tip): (Option<&RefName>, Oid),
    usual: &Base,
) -> Result<Option<Base>> {
    let read = || Targets::read(context, repository, settings, usual).map(Arc::new);
    let Targets { targets, trunk, forks } =
        &*repository.backport_targets.once((usual.reference.clone(), usual.commit), read)?;
    if targets.is_empty() {
        return Ok(None);
    }
    if let Some(branch) = branch
        && (usual.branch.as_ref() == Some(branch) || is_long_lived(context, settings, branch)?)
    {
        return Ok(None);
    }
    let fork = match forks.get(&tip) {
        Some(fork) => *fork,
        None => repository.fork_points(&[tip], trunk)?[&tip],
    };
    let is_for_release = |target: &Base| target.branch.as_ref().is_some_and(is_release);

    // Work is also cut from `dev` or tried on `staging` on its way to the base. Only a pick goes the other way.
    if let Some(branch) = branch
        && let Some(target) = named_by(repository, settings, branch, targets)?
        && let Some(start) = fork.start
        // A branch that was since rebased onto the base has commits of the base that the target lacks.
        && (forks[&target.commit].start == Some(start) || repository.merge_bases(start, target.commit)? == [start])
        && (is_for_release(target) || is_picked(context, repository, tip, usual)?)
    {
        return Ok(Some(target.clone()));
    }
    if fork.first_commit.is_none() {
        return Ok(None);
    }
    let mut likely: Vec<&Base> =
        targets.iter().filter(|target| forks[&target.commit] == fork && is_for_release(target)).collect();
    if likely.is_empty() {
        likely.extend(targets.iter().filter(|target| forks[&target.commit].start == fork.start));
        // Work that was amended after it had landed looks like a pick too.
        let is_from_base = |branch| {
            Ok(source_of(repository, settings, branch)?.is_some_and(|name| Some(name) == usual.branch))
        };
        if likely.is_empty()
            || branch.map_or(Ok::<_, Error>(false), is_from_base)?
            || !is_picked(context, repository, tip, usual)?
        {
            return Ok(None);
        }
    }
    if let [only] = likely[..] {
        return Ok(Some(only.clone()));
    }
    let mut distances = Vec::new();
    for target in likely {
        distances.push(((!is_for_release(target), repository.ahead_behind(tip, target.commit)?), target));
    }
    Ok(distances.into_iter().min_by_key(|(distance, _)| *distance).map(|(_, target)| target.clone()))
}

/// The target that the branch tracks, or else was created from.
fn named_by<'a>(
    repository: &Repository,
    settings: &Settings,
    branch: &RefName,
    targets: &'a [Base],
) -> Result<Option<&'a Base>> {
    let find = |name: RefName| targets.iter().find(|target| target.branch.as_ref() == Some(&name));
    let upstream = settings.upstreams.get(branch).and_then(|upstream| upstream.merge.as_ref());
    match upstream.and_then(|name| find(name.strip_prefix("refs/heads/")?)) {
        Some(target) => Ok(Some(target)),
        None => Ok(source_of(repository, settings, branch)?.and_then(find)),
    }
}

/// The branch that its reflog says it was created from.
fn source_of(repository: &Repository, settings: &Settings, branch: &RefName) -> Result<Option<RefName>> {
    let remotes = Remotes::read(repository, settings)?;
    Ok(repository.branch_log(branch)?.creation().map(|(_, source)| remotes.branch_in(&source)))
}

/// Whether the base had the change before this copy of it was committed.
fn is_picked(context: &Context, repository: &Repository, tip: Oid, base: &Base) -> Result<bool> {
    let Ok(comparison) = compare(context, repository, tip, base.commit)? else { return Ok(false) };
    let copy = comparison.commits().into_iter().find(|commit| commit.landed == Some(true));
    let original = comparison.landed().ok().and_then(|landed| landed.landed_in.first().copied());
    let Some((copy, original)) = copy.zip(original) else { return Ok(false) };
    Ok(repository.commit_dates(&[original])?.values().any(|landed_at| *landed_at < copy.committed_at))
}
