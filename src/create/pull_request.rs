//! Gives a pull request a local branch. Git alone can do that, so it needs no login to the forge.

use super::Notes;
use crate::context::{Context, ProgressEvent};
use crate::error::{Code, Result};
use crate::git::{self, Git, PullRequestHead};
use crate::model::{Oid, RawText, RefName};
use crate::worktree::base::{self, BaseOptions};
use crate::worktree::{Repository, names};

/// Fetches its head, and makes a branch there or moves one forward. Without `name`, that is the remote's branch
/// that the pull request was opened from, and for a fork's it is `pr-N`.
pub fn branch_of_pull_request(
    context: &Context,
    dir: &std::path::Path,
    number: u64,
    name: Option<RefName>,
    notes: &Notes,
) -> Result<RefName> {
    let repository = Repository::around(context, dir)?;
    let (settings, git) = (repository.settings()?, &repository.git);
    let base = base::resolve(context, &repository, None, BaseOptions::default())?.ok();
    let remote = base.as_ref().map(|base| base::remote_of(&repository, settings, base)).transpose()?;
    let remote = remote.flatten().unwrap_or_else(|| RefName::new("origin"));
    context.report(ProgressEvent::Step(&format!("fetching #{number} from {remote}")));
    let missing = || Code::NotFound.with(format!("{remote} has no pull request #{number}"));
    let PullRequestHead { reference, commit, mut branches } =
        git.pull_request_head(&remote, number)?.ok_or_else(missing)?;
    branches.retain(|branch| Some(branch) != base.as_ref().and_then(|base| base.branch.as_ref()));
    let own = <[RefName; 1]>::try_from(branches).ok().map(|[branch]| branch);
    match &own {
        Some(branch) => git.fetch_branch(&remote, branch)?,
        None => git.fetch_commits(&remote, &[commit])?,
    }
    let branch = name.or_else(|| own.clone()).unwrap_or_else(|| RefName::new(format!("pr-{number}")));
    match repository.refs()?.branch(&branch) {
        Some(tip) => catch_up(&repository, &branch, tip, (number, commit), notes)?,
        None => {
            super::start::check_name(&repository, &branch)?;
            git.create_ref(&branch.with_prefix("refs/heads/"), commit)?;
            // As `gh pr checkout` sets them, so that `git pull` brings what is pushed to it later.
            let merge = own.map_or(reference, |own| own.with_prefix("refs/heads/"));
            for (key, value) in [("remote", &remote), ("merge", &merge)] {
                git.add_branch_setting(&branch, &RawText::new(key), &RawText::from_bytes(value.bytes()))?;
            }
        }
    }
    Ok(branch)
}

fn catch_up(
    repository: &Repository,
    branch: &RefName,
    tip: Oid,
    (number, head): (u64, Oid),
    notes: &Notes,
) -> Result<()> {
    let is_checked_out = repository.worktrees()?.iter().any(|it| names::holds(it, branch));
    match repository.git.ahead_behind(tip, head)? {
        (_, 0) => Ok(()),
        (0, _) if is_checked_out => {
            notes.add(format!("#{number} has newer commits; `git pull` in its worktree brings them"));
            Ok(())
        }
        (0, _) => repository.git.move_ref(&branch.with_prefix("refs/heads/"), tip, head),
        _ => Err(Code::FailedPrecondition.with(format!(
            "the branch '{branch}' has commits that #{number} lacks; name a new branch beside --pr"
        ))),
    }
}

/// The pull request whose head a checkout tracks in place of a branch. Anybody may have written its code.
pub fn from_a_fork(git: &Git) -> Result<Option<u64>> {
    let Some(branch) = git.branch_of_head()? else { return Ok(None) };
    let merge = git.config_value(&format!("branch.{branch}.merge"))?;
    Ok(merge.and_then(|merge| git::pull_request_number(&RefName::from_bytes(merge.bytes()))))
}
