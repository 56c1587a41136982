use std::path::{Path, PathBuf};

use clap::{Args, ValueHint};
use schemars::JsonSchema;
use serde::Deserialize;

use super::ReadyWorktree;
use crate::config::DEFAULT_WORKFLOW;
use crate::context::Context;
use crate::create::{self, IncludeList, Notes, ReadyOptions, Start};
use crate::error::{Code, Result};
use crate::model::text::shell_word;
use crate::model::{AcceptedRisks, DiskPath, RefName};
use crate::ops::cleanup::RemoveUnownedWorktrees;
use crate::ops::{Effect, Operation, Service};
use crate::os::files;
use crate::worktree::base::BaseOptions;
use crate::worktree::{self, Repository, names};

/// Make a worktree that is ready to work in, with no agent.
///
/// The branch is checked out, or made from the base if there is none of its name. The worktree gets its
/// submodules, the ignored files that .worktreeinclude names, and a copy of the dependencies of a worktree
/// with the same lock file. Then the user's set-up command runs. Read the notes: they name the command that
/// installs what could not be copied. If the branch has a worktree, the answer is that one.
#[derive(Default, Args, Deserialize, JsonSchema)]
pub struct CreateWorktree {
    /// Any directory of the repository.
    #[arg(long, value_hint = ValueHint::DirPath)]
    pub repo: DiskPath,
    /// The branch to work on. It may be left out with pr.
    #[arg(long)]
    pub branch: Option<RefName>,
    /// Start from this pull request of the base's remote, which is fetched.
    #[arg(long, value_name = "N")]
    pub pr: Option<u64>,
    /// The branch or revision that a new branch starts from, in place of the usual base.
    #[arg(long)]
    pub base: Option<RefName>,
    /// Fetch the base from its remote first. Otherwise it is taken as last fetched.
    #[arg(long)]
    #[serde(default)]
    pub fetch: bool,
    /// The workflow of config.toml whose base and setup apply. Left out: default.
    #[arg(long)]
    pub workflow: Option<String>,
    /// Copy no dependencies.
    #[arg(long)]
    #[serde(default)]
    pub bare: bool,
}

impl Operation for CreateWorktree {
    const VERB: &str = "create-worktree";
    const SERVICE: Service = Service::Worktree;
    const EFFECT: Effect = Effect::Sets;
    const EXAMPLE: &str = "--repo . --branch fix-login | jq -r .dir";
    type Response = ReadyWorktree;

    fn run(self, context: &Context) -> Result<ReadyWorktree> {
        let (workflow, base) = workflow_and_base(context, self.workflow.clone(), self.base.clone())?;
        let notes = Notes::new(context);
        let (dir, created) = CreateWorktree { base, ..self }.find_or_add(context, None, &notes)?;
        let options = ReadyOptions {
            workflow: &workflow,
            with_dependencies: !self.bare,
            agent: None,
            only_if_unready: true,
        };
        create::ready(context, &dir, options, &notes).map_err(|error| {
            error.prefixed(format!(
                "{} is not ready, and `komrad setup {}` tries again",
                dir.display(),
                shell_word(&dir)
            ))
        })?;
        Ok(ReadyWorktree { dir: DiskPath::new(dir), created, notes: notes.into_vec() })
    }
}

impl CreateWorktree {
    /// The branch's worktree, and whether it is new. With `place`, it goes there and not into komrad's folder.
    pub fn find_or_add(
        &self,
        context: &Context,
        place: Option<&Path>,
        notes: &Notes,
    ) -> Result<(PathBuf, bool)> {
        let no_branch = || Code::InvalidArgument.with("give the branch to work on, or a pull request");
        let branch =
            &branch_for(context, &self.repo, self.branch.clone(), self.pr, notes)?.ok_or_else(no_branch)?;
        let _alone =
            create::lock_repository(context, &Repository::around(context, self.repo.path())?.common_dir)?;
        let context = &context.renewed();
        let mut repository = Repository::around(context, self.repo.path())?;
        if let Some(dir) = holder_of(&repository, branch)? {
            if !create::unlock_if_cut_short(&repository.common_dir, &dir)? {
                return Ok((dir, false));
            }
            trash_half_a_checkout(context, &dir)?;
            repository = Repository::around(context, self.repo.path())?;
        }
        if place.is_none() {
            IncludeList::of(&repository)?;
        }
        repository.remember(context)?;
        let options = BaseOptions { requested: self.base.as_ref(), fetch: self.fetch, agents: None };
        let start = match create::choose_start(context, &repository, branch, options, notes)? {
            Start { is_new: false, .. } => None,
            Start { base: Ok(base), .. } => Some(base.commit),
            Start { base: Err(reason), .. } => {
                let unborn = || Code::FailedPrecondition.with("the repository has no commit to start from");
                let head = repository.commit_named(&RefName::new("HEAD"))?.ok_or_else(unborn)?;
                notes.add(format!("it starts from HEAD, because {reason}"));
                Some(head)
            }
        };
        let dir = place.map_or_else(
            || create::reserve_folder(context, &repository, branch),
            |place| Ok(place.to_owned()),
        )?;
        create::check_out(context, &repository, &dir, branch, start)
            .inspect_err(|_| drop(std::fs::remove_dir(&dir)))?;
        Ok((files::resolve(&dir), true))
    }
}

/// The branch that was named, or that of the pull request. A blank name counts as none.
pub fn branch_for(
    context: &Context,
    repo: &DiskPath,
    name: Option<RefName>,
    pull_request: Option<u64>,
    notes: &Notes,
) -> Result<Option<RefName>> {
    let name = name.filter(|name| !name.is_empty());
    match pull_request {
        Some(number) => create::branch_of_pull_request(context, repo.path(), number, name, notes).map(Some),
        None => Ok(name),
    }
}

/// The worktree that has the branch checked out.
pub fn holder_of(repository: &Repository, branch: &RefName) -> Result<Option<PathBuf>> {
    let listed = repository.worktrees()?;
    match listed.iter().position(|listed| names::holds(listed, branch)) {
        None => Ok(None),
        Some(0) => repository.dir().map(Some),
        Some(index) if files::exists(&listed[index].path.join(".git"))? => worktree::canonical(&listed[index].path).map(Some),
        Some(index) => Err(Code::FailedPrecondition.with(format!(
            "git has the branch '{branch}' checked out in {}, which is gone; `git worktree remove {}` frees it",
            listed[index].path.display(),
            shell_word(&listed[index].path)
        ))),
    }
}

/// Half of a checkout cannot be told from somebody's edits, so it is not deleted.
fn trash_half_a_checkout(context: &Context, dir: &Path) -> Result<()> {
    let accepted = AcceptedRisks { force: true, ..AcceptedRisks::default() };
    let removal =
        RemoveUnownedWorktrees { dirs: vec![DiskPath::new(dir)], accepted, dry_run: false }.call(context)?;
    removal.refused.first().map_or(Ok(()), |refused| {
        Err(Code::FailedPrecondition
            .with(format!("the checkout of {} was cut short: {}", refused.dir, refused.reason)))
    })
}

/// The name of a workflow that exists, and the base that was asked for by the call or by that workflow. A blank
/// value counts as none.
pub fn workflow_and_base(
    context: &Context,
    workflow: Option<String>,
    base: Option<RefName>,
) -> Result<(String, Option<RefName>)> {
    let name = workflow.filter(|name| !name.trim().is_empty()).unwrap_or_else(|| DEFAULT_WORKFLOW.to_owned());
    // The default workflow's base ranks below a repository's `komrad.base`, as it does in a read.
    let workflows_base = context.config.workflow(&name)?.base().filter(|_| name != DEFAULT_WORKFLOW);
    Ok((name, base.filter(|base| !base.is_empty()).or(workflows_base)))
}
