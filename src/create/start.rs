//! Where a new worktree's branch comes from, and what the person may not expect of that.

use std::time::Duration;

use super::Notes;
use crate::context::Context;
use crate::error::{Code, Result};
use crate::model::text::{counted, shell_word};
use crate::model::{Oid, RefName, Timestamp, short_age};
use crate::os::files;
use crate::worktree::base::{self, Base, BaseOptions, Unmeasurable};
use crate::worktree::{Repository, discover};

const STALE_AFTER: Duration = Duration::from_secs(3600);

pub struct Start {
    pub base: Result<Base, Unmeasurable>,
    /// Whether the branch is to be made, at the base.
    pub is_new: bool,
}

enum BranchSource {
    Local(Oid),
    /// The full name of its namesake on one remote. `git worktree add` makes a local branch that tracks it.
    Remote(RefName),
    /// There is none yet, and git could make it.
    New,
}

/// It fails where a base was asked for and is not there.
pub fn choose_start(
    context: &Context,
    repository: &Repository,
    branch: &RefName,
    options: BaseOptions,
    notes: &Notes,
) -> Result<Start> {
    let base = base::resolve(context, repository, None, options)?;
    match &base {
        Err(reason) if options.requested.is_some() => return Err(Code::FailedPrecondition.with(reason)),
        Ok(base) if options.fetch => fetch_namesake(repository, branch, base)?,
        _ => {}
    }
    let source = find_branch(repository, branch)?;
    explain_start(repository, branch, &source, base.as_ref().ok(), options.fetch, notes)?;
    Ok(Start { base, is_new: matches!(source, BranchSource::New) })
}

/// Somebody may have pushed a branch of this name since the last fetch.
fn fetch_namesake(repository: &Repository, branch: &RefName, base: &Base) -> Result<()> {
    let Some(remote) = base::remote_of(repository, repository.settings()?, base)? else { return Ok(()) };
    match repository.fetch(&remote, branch) {
        Err(error) if base::found_no_such_branch(&error) => Ok(()),
        fetched => fetched,
    }
}

/// Fails unless git could make a branch of this name, and the name would mean nothing else.
pub(super) fn check_name(repository: &Repository, branch: &RefName) -> Result<()> {
    let refs = repository.refs()?;
    let refused = |cause: String| Err(Code::FailedPrecondition.with(cause));
    let starts_badly = [&b"-"[..], b"refs/"].iter().any(|start| branch.bytes().starts_with(start));
    let is_reserved = starts_badly || [&b"HEAD"[..], b"@"].contains(&branch.bytes());
    if is_reserved || !repository.git.is_valid_branch_name(branch)? {
        return Err(Code::InvalidArgument.with(format!("'{branch}' cannot be the name of a branch")));
    }
    let clashes = |other: &RefName| branch.clashes_with(other);
    if let Some(other) = refs.under(&RefName::new("refs/heads/")).map(|(name, _)| name).find(clashes) {
        return refused(format!("git cannot have both the branches '{other}' and '{branch}'"));
    }
    if ["refs/remotes/", "refs/tags/"].iter().any(|prefix| refs.get(&branch.with_prefix(prefix)).is_some()) {
        return refused(format!(
            "'{branch}' names a tag or a remote's branch; give it as the base of a branch with another name"
        ));
    }
    Ok(())
}

fn find_branch(repository: &Repository, branch: &RefName) -> Result<BranchSource> {
    let refs = repository.refs()?;
    if let Some(tip) = refs.branch(branch) {
        return Ok(BranchSource::Local(tip));
    }
    check_name(repository, branch)?;
    // As git does, this passes over a ref that no configured remote fetches.
    let (remotes, full_name) = (&repository.settings()?.remotes, branch.with_prefix("refs/heads/"));
    let namesakes = remotes.values().flat_map(|remote| remote.destinations(&full_name));
    let mut namesakes: Vec<RefName> = namesakes.filter(|name| refs.get(name).is_some()).collect();
    namesakes.dedup();
    match &namesakes[..] {
        [] => Ok(BranchSource::New),
        [only] => Ok(BranchSource::Remote(only.clone())),
        [one, other, ..] => Err(Code::FailedPrecondition.with(format!(
            "'{branch}' could be {} or {}; first choose, as with `git branch {} {}`",
            short(one),
            short(other),
            shell_word(branch),
            shell_word(short(one))
        ))),
    }
}

fn explain_start(
    repository: &Repository,
    branch: &RefName,
    source: &BranchSource,
    base: Option<&Base>,
    was_fetched: bool,
    notes: &Notes,
) -> Result<()> {
    let (tip, what) = match source {
        BranchSource::New => {
            return base.map_or(Ok(()), |base| explain_base(repository, base, was_fetched, notes));
        }
        BranchSource::Local(tip) => (Some(*tip), format!("it continues the existing branch {branch}")),
        BranchSource::Remote(name) => (repository.refs()?.get(name), format!("it continues {}", short(name))),
    };
    let Some(tip) = tip else { return Ok(()) };
    let mut facts = Vec::new();
    let date = repository.git.commit_dates(&[tip])?.remove(&tip);
    facts.extend(date.map(|date| format!("its last commit is {} old", short_age(date.age()))));
    if let Some(base) = base {
        let (ahead, behind) = repository.git.ahead_behind(tip, base.commit)?;
        facts.push(format!("it is {ahead} ahead of {} and {behind} behind", base.reference));
    }
    if let Some((upstream, behind @ 1..)) = behind_upstream(repository, branch, tip)? {
        facts.push(format!("it lacks {} of {upstream}", commits(behind)));
    }
    notes.add(format!("{what}: {}", facts.join("; ")));
    Ok(())
}

fn explain_base(repository: &Repository, base: &Base, was_fetched: bool, notes: &Notes) -> Result<()> {
    let (refs, name) = (repository.refs()?, &base.reference);
    let Some(branch) = &base.branch else { return Ok(()) };
    let tracking = name.with_prefix("refs/remotes/");
    if refs.get(&tracking).is_none() {
        if let Some((upstream, behind @ 1..)) = behind_upstream(repository, branch, base.commit)? {
            notes.add(format!("its base {name} is stale: it is {} behind {upstream}", commits(behind)));
        }
        return Ok(());
    }
    let age = last_fetch(repository, &tracking).map(Timestamp::age).filter(|_| !was_fetched);
    if let Some(age) = age.filter(|age| *age > STALE_AFTER) {
        notes.add(format!(
            "its base {name} may be stale: it was last fetched {} ago; --fetch updates it first",
            short_age(age)
        ));
    }
    if let Some(local) = refs.branch(branch).filter(|local| *local != base.commit)
        && let (ahead @ 1.., _) = repository.git.ahead_behind(local, base.commit)?
    {
        notes.add(format!(
            "it starts from {name}, without {} of {branch} that you have not pushed; `--base {}` starts from those",
            commits(ahead),
            shell_word(branch.with_prefix("refs/heads/"))
        ));
    }
    Ok(())
}

fn behind_upstream(repository: &Repository, branch: &RefName, tip: Oid) -> Result<Option<(RefName, i32)>> {
    let (settings, refs) = (repository.settings()?, repository.refs()?);
    let upstream = settings.upstreams.get(branch).and_then(|upstream| {
        let remote = settings.remotes.get(upstream.remote.as_ref()?)?;
        remote.destinations(upstream.merge.as_ref()?).find_map(|name| Some((short(&name), refs.get(&name)?)))
    });
    let Some((name, theirs)) = upstream.filter(|(_, theirs)| *theirs != tip) else { return Ok(None) };
    Ok(Some((name, repository.git.ahead_behind(tip, theirs)?.1)))
}

/// A fetch that brings nothing writes only `FETCH_HEAD`, in the worktree where it ran. A clone logs the remote's `HEAD`.
fn last_fetch(repository: &Repository, tracking: &RefName) -> Option<Timestamp> {
    let common_dir = &repository.common_dir;
    let git_dirs =
        discover::registrations_in(common_dir).into_iter().map(|registration| registration.git_dir);
    let fetches = git_dirs.chain([common_dir.clone()]).map(|git_dir| git_dir.join("FETCH_HEAD"));
    let log = tracking.log_file(common_dir);
    fetches.chain([log.with_file_name("HEAD"), log]).filter_map(|file| files::modified_at(&file)).max()
}

fn short(tracking: &RefName) -> RefName {
    tracking.strip_prefix("refs/remotes/").unwrap_or_else(|| tracking.clone())
}

fn commits(count: i32) -> String {
    counted(count.unsigned_abs() as usize, "commit")
}
