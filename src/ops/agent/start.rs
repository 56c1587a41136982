//! What `komrad start` does: it goes on with whatever the branch has already.

use super::{CreateAgent, RestoreAgents, RetryAgent, StartedAgent};
use crate::context::Context;
use crate::create::Notes;
use crate::error::{Code, Result};
use crate::launcher::{self, prompt};
use crate::model::DiskPath;
use crate::ops::Operation;
use crate::ops::create::branch_for;
use crate::store::AgentRow;
use crate::worktree::Repository;

/// Starts an agent on `request.branch`, whether that is new, exists, or has a worktree already.
pub fn start(context: &Context, mut request: CreateAgent, pull_request: Option<u64>) -> Result<StartedAgent> {
    let notes = Notes::new(context);
    if let Some(repo) = &request.repo {
        request.branch = branch_for(context, repo, request.branch.take(), pull_request, &notes)?;
    }
    let started = start_on_branch(context, request)?;
    Ok(StartedAgent { notes: [notes.into_vec(), started.notes].concat(), ..started })
}

fn start_on_branch(context: &Context, request: CreateAgent) -> Result<StartedAgent> {
    let Some((repo, branch)) = request.repo.as_ref().zip(request.branch.as_ref()) else {
        return request.call(context);
    };
    let repository = Repository::around(context, repo.path())?;
    let holder =
        repository.worktrees()?.iter().position(|listed| listed.head.branch.as_ref() == Some(branch));
    let name = request.name.clone().or_else(|| Some(branch.to_string()));
    let dir = match holder {
        None => return CreateAgent { name, create_branch: true, ..request }.call(context),
        Some(0) => {
            return Err(Code::FailedPrecondition.with(format!(
                "'{branch}' is checked out in the primary checkout; name a new branch, or none"
            )));
        }
        Some(index) => crate::worktree::canonical(&repository.worktrees()?[index].path)?,
    };
    match launcher::in_dir(context, &dir)?.into_iter().find(|row| !row.occupant) {
        None => {
            let dir = Some(DiskPath::new(dir));
            CreateAgent { name, dir, repo: None, branch: None, ..request }.call(context)
        }
        Some(owner) => start_again(context, owner, request),
    }
}

fn start_again(context: &Context, owner: AgentRow, request: CreateAgent) -> Result<StartedAgent> {
    let refused = |cause: String| Err(Code::FailedPrecondition.with(cause));
    if owner.is_live() && owner.error.is_empty() {
        return refused(format!(
            "the agent '{}' works there already; `komrad attach {}` goes to it",
            owner.name, owner.id
        ));
    }
    let keeps = |asked: Option<String>, own: &str| asked.is_none_or(|asked| asked == own);
    if (owner.error.is_empty() && !keeps(request.workflow.clone(), &owner.workflow))
        || !keeps(request.name, &owner.name)
        || request.base.is_some()
    {
        return refused(format!(
            "the agent '{}' has that worktree, and keeps its name, its base and, unless it has failed, its workflow",
            owner.name
        ));
    }
    launcher::refuse_if_out_of_reach(context, &owner)?;
    if let Some(text) = request.prompt {
        prompt::check(
            &text,
            context.config.workflow(request.workflow.as_ref().unwrap_or(&owner.workflow))?.command(),
        )?;
        prompt::keep(context, &owner.id, &text)?;
    }
    if !owner.is_live() {
        let restored = RestoreAgents { ids: vec![owner.id.clone()] }.call(context)?.agents.remove(0);
        // One whose setup never ended is restored without its command.
        if owner.error.is_empty() || restored.attach.is_some() {
            return Ok(StartedAgent { agent: restored, notes: Vec::new() });
        }
    }
    RetryAgent { id: owner.id, workflow: request.workflow, bare: request.bare }.call(context)
}
