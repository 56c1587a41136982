//! Which remote is the project's own, and which ref stands for a branch of it.
//!
//! Full names are looked up, so neither a tag called `main` nor a branch called `origin/main` gets
//! in the way.

use std::sync::Arc;

use bstr::ByteSlice;

use super::Base;
use crate::error::Result;
use crate::git::{Refs, Settings};
use crate::model::{Oid, RawText, RefName};
use crate::worktree::{Repository, USUAL_DEFAULTS};

pub struct Remotes<'a> {
    repository: &'a Repository,
    settings: &'a Settings,
    refs: Arc<Refs>,
}

fn qualified(remote: &RefName, branch: &RefName) -> RefName {
    RefName::from_bytes(&[remote.bytes(), b"/", branch.bytes()].concat())
}

fn tracking_ref(remote: &RefName, branch: &RefName) -> RefName {
    qualified(remote, branch).with_prefix("refs/remotes/")
}

impl<'a> Remotes<'a> {
    pub fn read(repository: &'a Repository, settings: &'a Settings) -> Result<Remotes<'a>> {
        Ok(Remotes { repository, settings, refs: repository.refs()? })
    }

    /// The remote on which work lands. In a fork, that is not `origin`.
    pub fn own(&self) -> Result<Option<RefName>> {
        if let Some(recorded) = self.recorded_by_gh() {
            return Ok(Some(recorded.clone()));
        }
        let (origin, upstream) = (RefName::new("origin"), RefName::new("upstream"));
        let remotes = &self.settings.remotes;
        let has_origin = remotes.contains_key(&origin) || self.default_of(&origin).is_some();
        if remotes.contains_key(&upstream) && (!has_origin || self.is_fork(&origin, &upstream)?) {
            return Ok(Some(upstream));
        }
        let only = remotes.keys().next().filter(|_| remotes.len() == 1);
        Ok(if has_origin { Some(origin) } else { only.cloned() })
    }

    fn recorded_by_gh(&self) -> Option<&RefName> {
        let remotes = &self.settings.remotes;
        let (marked, project) =
            remotes.iter().find_map(|(name, remote)| Some((name, remote.gh_resolved.as_ref()?)))?;
        let project = project.to_string().to_lowercase();
        let leads_there = |url: &RawText| {
            let url = url.to_string().to_lowercase();
            let host = url.trim_end_matches('/').trim_end_matches(".git").strip_suffix(&project);
            project.contains('/') && host.is_some_and(|host| host.ends_with(['/', ':']))
        };
        let named = remotes.iter().find(|(_, remote)| remote.url.as_ref().is_some_and(leads_there));
        Some(named.map_or(marked, |(name, _)| name))
    }

    /// A remote called `upstream` may also be a library that the project copies from.
    fn is_fork(&self, origin: &RefName, upstream: &RefName) -> Result<bool> {
        let Some(theirs) = self.default_base_on(Some(upstream))?.filter(|base| !is_local(base)) else {
            return Ok(false);
        };
        let ours = self.default_base_on(Some(origin))?.map(|base| base.commit);
        match ours.or_else(|| self.refs.under(&tracking_ref(origin, &RefName::default())).next().map(|r| r.1))
        {
            Some(ours) => Ok(!self.repository.merge_bases(ours, theirs.commit)?.is_empty()),
            None => Ok(true),
        }
    }

    pub fn default_base(&self) -> Result<Option<Base>> {
        self.default_base_on(self.own()?.as_ref())
    }

    fn default_base_on(&self, remote: Option<&RefName>) -> Result<Option<Base>> {
        let mut names = Vec::new();
        if let Some(remote) = remote
            && let Some(branch) = self.default_of(remote)
        {
            // A ref that an earlier `--fetch` left in a bare clone says nothing of the default.
            if self.is_kept_up(remote, &branch)? || self.head_of(remote).is_some() {
                return self.on_remote(remote, &branch);
            }
            names.push(branch);
        }
        let bare_head = self.repository.bare_head()?;
        for name in bare_head.into_iter().chain(names).chain(USUAL_DEFAULTS.map(RefName::new)) {
            let tracked = remote.map(|remote| self.on_remote(remote, &name)).transpose()?.flatten();
            if let Some(base) = tracked.or_else(|| self.local(&name)) {
                return Ok(Some(base));
            }
        }
        Ok(None)
    }

    fn head_of(&self, remote: &RefName) -> Option<RefName> {
        let target = self.refs.aliases.get(&tracking_ref(remote, &RefName::new("HEAD")))?;
        let folder = tracking_ref(remote, &RefName::default());
        target.bytes().strip_prefix(folder.bytes()).map(RefName::from_bytes)
    }

    /// The remote's default branch, as far as this clone has fetched it.
    pub fn default_of(&self, remote: &RefName) -> Option<RefName> {
        let mut names = self.head_of(remote).into_iter().chain(USUAL_DEFAULTS.map(RefName::new));
        names.find(|branch| self.refs.get(&tracking_ref(remote, branch)).is_some())
    }

    /// `refs/remotes/origin/HEAD` becomes `origin/main`.
    pub fn plain_name(&self, name: &RefName) -> RefName {
        let short = name.strip_prefix("refs/remotes/").or_else(|| name.strip_prefix("remotes/"));
        let short = short.unwrap_or_else(|| name.clone());
        let target = self.refs.aliases.get(&short.with_prefix("refs/remotes/"));
        target.and_then(|target| target.strip_prefix("refs/remotes/")).unwrap_or(short)
    }

    /// `upstream/release/2` as (`upstream`, `release/2`), if there is such a remote.
    pub fn split(&self, name: &RefName) -> Option<(RefName, RefName)> {
        self.settings.remotes.keys().rev().find_map(|remote| {
            let branch = name.bytes().strip_prefix(remote.bytes())?.strip_prefix(b"/")?;
            Some((remote.clone(), RefName::from_bytes(branch)))
        })
    }

    /// The branch that a name such as `refs/heads/fix` or `origin/fix` stands for.
    pub fn branch_in(&self, name: &RefName) -> RefName {
        let name = name.strip_prefix("refs/heads/").unwrap_or_else(|| self.plain_name(name));
        self.split(&name).map_or(name, |(_, branch)| branch)
    }

    /// The remote that holds the branch which a person calls `name`: origin, or else the project's own.
    pub fn holder_of(&self, name: &RefName) -> Result<Option<RefName>> {
        let holds = |remote: &RefName| self.refs.get(&tracking_ref(remote, name)).is_some();
        let origin = RefName::new("origin");
        Ok(if holds(&origin) { Some(origin) } else { self.own()?.filter(holds) })
    }

    pub fn branch_named(&self, name: &RefName) -> Result<Option<Base>> {
        if name.bytes() == b"HEAD" {
            return Ok(None);
        }
        if let Some(remote) = self.holder_of(name)? {
            return self.on_remote(&remote, name);
        }
        let Some(commit) = self.refs.get(&name.with_prefix("refs/remotes/")) else {
            return Ok(self.local(name));
        };
        let after_slash = name.bytes().split_once_str("/").map(|(_, branch)| RefName::from_bytes(branch));
        let branch = self.split(name).map(|(_, branch)| branch).or(after_slash);
        Ok(Some(Base { reference: name.clone(), commit, lasting_name: name.clone(), branch }))
    }

    fn local(&self, branch: &RefName) -> Option<Base> {
        Some(Base {
            reference: branch.with_prefix("refs/heads/"),
            commit: self.refs.branch(branch)?,
            lasting_name: branch.clone(),
            branch: Some(branch.clone()),
        })
    }

    pub fn on_remote(&self, remote: &RefName, branch: &RefName) -> Result<Option<Base>> {
        let Some(commit) = self.refs.get(&tracking_ref(remote, branch)) else { return Ok(None) };
        let kept_up = self.is_kept_up(remote, branch)?;
        if !kept_up
            && let Some(local) = self.local(branch)
            && self.is_newer(local.commit, commit)?
        {
            return Ok(Some(local));
        }
        let reference = qualified(remote, branch);
        let needs_remote = kept_up && remote.bytes() != b"origin";
        let lasting_name = if needs_remote { reference.clone() } else { branch.clone() };
        Ok(Some(Base { reference, commit, lasting_name, branch: Some(branch.clone()) }))
    }

    /// Whether `git fetch` updates the remote-tracking ref. In a bare clone it updates the local branch.
    fn is_kept_up(&self, remote: &RefName, branch: &RefName) -> Result<bool> {
        let Some(settings) = self.settings.remotes.get(remote) else { return Ok(false) };
        let (source, tracking) = (branch.with_prefix("refs/heads/"), tracking_ref(remote, branch));
        // With a checkout, git refuses a mirror's fetch, so the local branch is the user's own.
        Ok(settings.destinations(&source).any(|destination| destination == tracking)
            || (settings.is_mirror() && !self.repository.is_bare()?))
    }

    fn is_newer(&self, one: Oid, other: Oid) -> Result<bool> {
        let shared = self.repository.merge_bases(one, other)?;
        if shared.contains(&one) || shared.contains(&other) {
            return Ok(!shared.contains(&one));
        }
        let dates = self.repository.commit_dates(&[one, other])?;
        Ok(dates.get(&one) > dates.get(&other))
    }
}

fn is_local(base: &Base) -> bool {
    base.reference.bytes().starts_with(b"refs/heads/")
}
