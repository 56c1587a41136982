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
use crate::error::Result;
use crate::git::{BranchMove, Settings};
use crate::model::{Oid, RefName};
use crate::worktree::compare::compare;
use crate::worktree::fork::{ForkPoint, Targets};
use crate::worktree::{BranchLog, Repository, USUAL_DEFAULTS};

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
            if !is_trunk(&name, usual) && is_long_lived(context, settings, &name)? {
                targets.extend(projects_branch(&remotes, &name)?);
            }
        }
        let trunk: Vec<Oid> = usual
            .branch
            .as_ref()
            .and_then(|name| refs.branch(name))
            .into_iter()
            .chain([usual.commit])
            .collect();
        if targets.is_empty() {
            return Ok(Targets { trunk, ..Targets::default() });
        }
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
    let known = repository.backport_targets.once((usual.reference.clone(), usual.commit), read)?;
    let log = branch.map(|branch| repository.branch_log(branch)).transpose()?.unwrap_or_default();
    if known.targets.is_empty() && !log.moves().iter().any(is_cherry_pick) {
        return Ok(None);
    }
    if let Some(branch) = branch
        && (usual.branch.as_ref() == Some(branch) || is_long_lived(context, settings, branch)?)
    {
        return Ok(None);
    }
    let fork = match known.forks.get(&tip) {
        Some(fork) => *fork,
        None => repository.fork_points(&[tip], &known.trunk)?[&tip],
    };
    let remotes = Remotes::read(repository, settings)?;
    let source = branch.map(|branch| Source::of(repository, &remotes, branch, &log)).transpose()?.flatten();
    let upstream = branch.and_then(|branch| settings.upstreams.get(branch)?.merge.as_ref());
    let upstream = upstream.and_then(|name| name.strip_prefix("refs/heads/"));
    let work = Work { context, repository, known: &known, usual, tip, fork, log, source };
    match work.named_target(&remotes, upstream)? {
        None => work.likely_target(),
        named => Ok(named),
    }
}

/// Work that may be a backport.
struct Work<'a> {
    context: &'a Context,
    repository: &'a Repository,
    known: &'a Targets,
    usual: &'a Base,
    tip: Oid,
    fork: ForkPoint,
    log: BranchLog,
    source: Option<Source>,
}

impl Work<'_> {
    /// By its upstream or its reflog.
    fn named_target(&self, remotes: &Remotes, upstream: Option<RefName>) -> Result<Option<Base>> {
        let Targets { targets, forks, .. } = self.known;
        let lasting = |name: &RefName| targets.iter().find(|it| it.branch.as_ref() == Some(name));
        let mut names = upstream.iter().chain(self.source.as_ref().map(|source| &source.name));
        let picked_onto = self.source.as_ref().filter(|source| source.is_picked_onto);
        let named = match (names.find_map(lasting), picked_onto) {
            (None, Some(source)) if !is_trunk(&source.name, self.usual) => {
                source.as_base(self.repository, remotes, self.tip)?
            }
            (target, _) => target.cloned(),
        };
        let Some((target, start)) = named.zip(self.fork.start) else { return Ok(None) };
        // A branch that was since rebased onto the base has commits of the base that the target lacks.
        let is_on_it = forks.get(&target.commit).is_some_and(|it| it.start == Some(start))
            || self.repository.merge_bases(start, target.commit)? == [start];
        // Work is also cut from `dev` or tried on `staging` on its way to the base. Only a pick goes the other
        // way, and the base may get its original only later.
        let is_picked_onto_lasting = picked_onto.is_some_and(|source| lasting(&source.name).is_some());
        Ok((is_on_it && (is_for_release(&target) || is_picked_onto_lasting || self.is_picked()?))
            .then_some(target))
    }

    /// By where it leaves the base.
    fn likely_target(&self) -> Result<Option<Base>> {
        let (Targets { targets, forks, .. }, Work { repository, fork, .. }) = (self.known, self);
        if fork.first_commit.is_none() {
            return Ok(None);
        }
        let mut likely: Vec<&Base> = targets
            .iter()
            .filter(|target| forks[&target.commit] == *fork && is_for_release(target))
            .collect();
        if likely.is_empty() {
            likely.extend(targets.iter().filter(|target| forks[&target.commit].start == fork.start));
            let Some(start) = fork.start.filter(|_| !likely.is_empty()) else { return Ok(None) };
            let is_backport =
                match self.source.as_ref().filter(|it| self.usual.branch.as_ref() == Some(&it.name)) {
                    // It was cut from the base, so only `git rebase --onto` can have taken it back to a release.
                    Some(&Source { commit, .. }) => {
                        commit != start && repository.merge_bases(start, commit)? == [start]
                    }
                    None => self.is_picked()?,
                };
            if !is_backport {
                return Ok(None);
            }
        }
        if let [only] = likely[..] {
            return Ok(Some(only.clone()));
        }
        let mut distances = Vec::new();
        for target in likely {
            distances
                .push(((!is_for_release(target), repository.ahead_behind(self.tip, target.commit)?), target));
        }
        Ok(distances.into_iter().min_by_key(|(distance, _)| *distance).map(|(_, target)| target.clone()))
    }

    /// Whether the base had the change before this copy of it was committed. An amend makes no copy.
    fn is_picked(&self) -> Result<bool> {
        let Ok(comparison) = compare(self.context, self.repository, self.tip, self.usual.commit)? else {
            return Ok(false);
        };
        let copy = comparison.commits().into_iter().find(|commit| commit.landed == Some(true));
        let original = comparison.landed().ok().and_then(|landed| landed.landed_in.first().copied());
        let Some((copy, original)) = copy.zip(original) else { return Ok(false) };
        let first_made_at = self.log.amended_commit_made_at().filter(|_| copy.sha == self.tip);
        let made_at = first_made_at.unwrap_or(copy.committed_at);
        Ok(self.repository.commit_dates(&[original])?.values().any(|landed_at| *landed_at < made_at))
    }
}

fn is_for_release(target: &Base) -> bool {
    target.branch.as_ref().is_some_and(is_release)
}

fn is_trunk(name: &RefName, usual: &Base) -> bool {
    usual.branch.as_ref() == Some(name)
        || USUAL_DEFAULTS.iter().chain(&["HEAD"]).any(|default| default.as_bytes() == name.bytes())
}

fn projects_branch(remotes: &Remotes, name: &RefName) -> Result<Option<Base>> {
    let own = remotes.own()?.map(|remote| remotes.on_remote(&remote, name)).transpose()?;
    Ok(own.flatten().or(remotes.branch_named(name)?))
}

fn is_cherry_pick(entry: &BranchMove) -> bool {
    ["cherry-pick", "commit (cherry-pick)"]
        .iter()
        .any(|word| entry.cause.bytes().starts_with(word.as_bytes()))
}

/// The branch or tag that a branch was created from, or last reset to.
struct Source {
    name: RefName,
    /// Where that stood then.
    commit: Oid,
    /// Whether the next thing that the branch did was a cherry-pick.
    is_picked_onto: bool,
}

impl Source {
    fn of(
        repository: &Repository,
        remotes: &Remotes,
        branch: &RefName,
        log: &BranchLog,
    ) -> Result<Option<Source>> {
        let refs = repository.refs()?;
        let exists = |typed: &RefName| {
            ["", "refs/heads/", "refs/remotes/", "refs/tags/"]
                .iter()
                .any(|it| refs.get(&typed.with_prefix(it)).is_some())
        };
        let source = |(at, typed): (usize, RefName)| {
            let name = remotes.branch_in(&typed);
            let is_picked_onto = log.moves()[at + 1..]
                .iter()
                .find(|it| it.to != log.moves()[at].to)
                .is_some_and(is_cherry_pick);
            (name != *branch && (at == 0 || exists(&typed))).then(|| Source {
                name,
                commit: log.moves()[at].to,
                is_picked_onto,
            })
        };
        Ok(log.starts().rev().find_map(source))
    }

    /// A fix for a tagged release is done once it has a tag of its own.
    fn as_base(&self, repository: &Repository, remotes: &Remotes, tip: Oid) -> Result<Option<Base>> {
        let (refs, prefix) = (repository.refs()?, "refs/tags/");
        let tag = self.name.strip_prefix(prefix).unwrap_or_else(|| self.name.clone()).with_prefix(prefix);
        if refs.get(&tag).is_none() {
            return projects_branch(remotes, &self.name);
        }
        let (names, objects): (Vec<RefName>, Vec<RefName>) = refs
            .under(&RefName::new(prefix))
            .map(|(name, id)| (name, RefName::new(format!("{id}^{{}}"))))
            .unzip();
        let own = repository.git.objects_named(&objects)?.into_iter().position(|commit| commit == Some(tip));
        let (reference, commit) = own.map_or((tag, self.commit), |at| (names[at].with_prefix(prefix), tip));
        Ok(Some(Base { reference, ..Base::at(commit) }))
    }
}
