use clap::{Args, ValueHint};
use schemars::JsonSchema;
use serde::Deserialize;

use super::OneAgent;
use crate::config::DEFAULT_WORKFLOW;
use crate::context::Context;
use crate::error::{Code, Result};
use crate::launcher::{self, launch, prompt};
use crate::model::{AgentState, DiskPath, Oid, OsText, RefName, Timestamp};
use crate::ops::{Effect, Operation, Service};
use crate::os::files;
use crate::store::AgentRow;
use crate::trash::Trash;
use crate::worktree::base::{self, Base};
use crate::worktree::{self, OpenedWorktree, Repository};

/// Start an agent: in a new worktree of a repository, or in a worktree that exists.
///
/// With repo, a worktree is cut on a new branch, or on the one given, and the workflow's setup and
/// command are run. With dir, the agent takes that worktree over, or joins the agent that has it.
/// If the setup or the launch fails, the answer is an agent in AGENT_STATE_FAILED_TO_CREATE.
#[derive(Default, Args, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct CreateAgent {
    /// Any directory of the repository to cut a worktree from. Give this or dir.
    #[arg(long, value_hint = ValueHint::DirPath)]
    pub repo: Option<DiskPath>,
    /// The top directory of a worktree to work in. Give this or repo.
    #[arg(long, value_hint = ValueHint::DirPath)]
    pub dir: Option<DiskPath>,
    /// The name that listings show. Left out: its id.
    #[arg(long)]
    pub name: Option<String>,
    /// A workflow of config.toml. Left out: default.
    #[arg(long)]
    pub workflow: Option<String>,
    /// The branch or revision to start from and measure against, in place of the workflow's.
    #[arg(long)]
    pub base: Option<RefName>,
    /// With repo, an existing branch to check out, in place of a new one.
    #[arg(long)]
    pub branch: Option<RefName>,
    /// Make that branch if there is none: from a remote's branch of its name, or else from the base.
    #[arg(long)]
    pub create_branch: bool,
    /// The first prompt for the workflow's command, of up to 100,000 bytes.
    #[arg(long, allow_hyphen_values = true)]
    pub prompt: Option<String>,
}

impl Operation for CreateAgent {
    const VERB: &str = "create-agent";
    const SERVICE: Service = Service::Agent;
    const EFFECT: Effect = Effect::Creates;
    const EXAMPLE: &str = "--repo . --name 'fix login' | jq -r .agent.dir";
    type Response = OneAgent;

    fn run(self, context: &Context) -> Result<OneAgent> {
        let written = |text: Option<String>| text.filter(|text| !text.trim().is_empty());
        let workflow = written(self.workflow).unwrap_or_else(|| DEFAULT_WORKFLOW.to_owned());
        // The default workflow's base ranks below a repository's `komrad.base`, as it does in a read.
        let workflows_base =
            context.config.workflow(&workflow)?.base().filter(|_| workflow != DEFAULT_WORKFLOW);
        let first_prompt = written(self.prompt);
        if let Some(text) = &first_prompt {
            prompt::check(text, context.config.workflow(&workflow)?.command())?;
        }
        let id = files::random_hex(4)?;
        let mut row = AgentRow {
            name: written(self.name).unwrap_or_else(|| id.clone()),
            id,
            dir: DiskPath::default(),
            git_dir: DiskPath::default(),
            branch: RefName::default(),
            base: given(self.base).or(workflows_base).unwrap_or_default(),
            workflow,
            adopted: true,
            occupant: false,
            uncut: false,
            state: AgentState::SettingUp,
            error: String::new(),
            pane: None,
            changed_at: Timestamp::now(),
            archived_at: None,
            identity: None,
        };
        let (start, no_removal) = match (given(self.repo), given(self.dir), given(self.branch)) {
            (Some(repo), None, branch) => {
                (plan_worktree(context, &mut row, &repo, branch, self.create_branch)?, None)
            }
            (None, Some(dir), None) => {
                let no_removal = Trash::hold_off(context)?;
                move_in(&context.renewed(), &mut row, &dir)?;
                (None, Some(no_removal))
            }
            (None, Some(_), Some(_)) => {
                return Err(
                    Code::InvalidArgument.with("branch goes with repo; a dir keeps the branch that it is on")
                );
            }
            _ => {
                return Err(Code::InvalidArgument
                    .with("give either repo, for a new worktree, or dir, for one that exists"));
            }
        };
        let claim = launcher::claim(&context.renewed(), &row.id)?;
        first_prompt.map(|text| prompt::keep(context, &row.id, &text)).transpose()?;
        context.store.add_agent(&row)?;
        drop(no_removal);
        launch::launch(context, &row, claim, launch::LaunchSteps::All, start)?;
        Ok(launcher::find_one(&context.renewed(), &row.id)?.into())
    }
}

/// An empty value counts as none.
fn given<Kind>(value: Option<OsText<Kind>>) -> Option<OsText<Kind>> {
    value.filter(|value| !value.is_empty())
}

/// Records the base. One that was asked for must exist; otherwise the agent may go without.
fn settle_base(
    context: &Context,
    repository: &Repository,
    row: &mut AgentRow,
    required: bool,
) -> Result<Option<Base>> {
    repository.remember(context)?;
    row.git_dir = DiskPath::new(&repository.common_dir);
    let base_options = base::BaseOptions { requested: Some(&row.base), ..base::BaseOptions::default() };
    match base::resolve(context, repository, None, base_options)? {
        Ok(base) => {
            row.base = base.lasting_name.clone();
            Ok(Some(base))
        }
        Err(reason) if required || !row.base.is_empty() => Err(Code::FailedPrecondition.with(reason)),
        Err(_) => Ok(None),
    }
}

/// Returns the commit at which a new branch is to start.
fn plan_worktree(
    context: &Context,
    row: &mut AgentRow,
    repo: &DiskPath,
    branch: Option<RefName>,
    create_branch: bool,
) -> Result<Option<Oid>> {
    let repository = Repository::around(context, repo.path())?;
    let adopted =
        branch.as_ref().map_or(Ok(false), |branch| is_adopted(&repository, branch, create_branch))?;
    let base = settle_base(context, &repository, row, !adopted)?;
    let is_plain = |character: &char| character.is_ascii_alphanumeric() || "-_".contains(*character);
    let stem = repository.dir()?.file_stem().unwrap_or_default().to_string_lossy().into_owned();
    let project: String = stem.chars().filter(is_plain).take(40).collect();
    let folder = format!("{project}-{}", row.id);
    row.dir = DiskPath::new(files::resolve(&context.home.worktrees()).join(folder.trim_start_matches('-')));
    (row.uncut, row.adopted) = (true, adopted);
    row.branch = branch.unwrap_or_else(|| RefName::new(format!("agent/{}", row.id)));
    Ok(base.map(|base| base.commit))
}

/// Whether the branch is there to be checked out. Otherwise it is one that can be made.
fn is_adopted(repository: &Repository, branch: &RefName, create: bool) -> Result<bool> {
    let refs = repository.refs()?;
    let refused = |cause: String| Err(Code::FailedPrecondition.with(cause));
    if refs.branch(branch).is_some() {
        return match repository.worktrees()?.iter().find(|listed| listed.head.branch.as_ref() == Some(branch))
        {
            Some(holder) => refused(format!(
                "the branch '{branch}' is checked out in {}; give that as dir",
                holder.path.display()
            )),
            None => Ok(true),
        };
    }
    if !create {
        return Err(Code::NotFound.with(format!("the repository has no local branch '{branch}'")));
    }
    let is_reserved = branch.bytes().starts_with(b"-") || [&b"HEAD"[..], b"@"].contains(&branch.bytes());
    if is_reserved || !repository.git.is_valid_branch_name(branch)? {
        return Err(Code::InvalidArgument.with(format!("'{branch}' cannot be the name of a branch")));
    }
    let clashes = |other: &RefName| branch.clashes_with(other);
    if let Some(other) = refs.under(&RefName::new("refs/heads/")).map(|(name, _)| name).find(clashes) {
        return refused(format!("git cannot have both the branches '{other}' and '{branch}'"));
    }
    let tracking = RefName::new("refs/remotes/");
    if refs.get(&branch.with_prefix("refs/remotes/")).is_some()
        || refs.get(&branch.with_prefix("refs/tags/")).is_some()
    {
        return refused(format!(
            "'{branch}' names a tag or a remote's branch; give it as the base of a branch with another name"
        ));
    }
    let is_namesake =
        |name: &RefName| name.bytes().splitn(2, |byte| *byte == b'/').nth(1) == Some(branch.bytes());
    match &refs.under(&tracking).map(|(name, _)| name).filter(is_namesake).collect::<Vec<_>>()[..] {
        [] => Ok(false),
        // `git worktree add` makes a local branch that tracks it.
        [_] => Ok(true),
        [one, other, ..] => refused(format!(
            "'{branch}' could be {one} or {other}; make the local branch with `git branch` first"
        )),
    }
}

fn move_in(context: &Context, row: &mut AgentRow, dir: &DiskPath) -> Result<()> {
    let located = worktree::locate(context, dir.path())?;
    let unusable =
        || Code::FailedPrecondition.with(format!("git cannot answer for {dir}; `komrad show` says why"));
    let opened =
        OpenedWorktree::open(context, &located)?.filter(|opened| !opened.bare).ok_or_else(unusable)?;
    (row.dir, row.identity) = (DiskPath::new(&located.dir), files::identity(&located.dir));
    row.branch = opened.head.branch.unwrap_or_default();
    if let Some(owner) = launcher::in_dir(context, &located.dir)?.into_iter().find(|other| !other.occupant) {
        (row.occupant, row.git_dir, row.base) = (true, owner.git_dir, owner.base);
        return Ok(());
    }
    settle_base(context, &opened.repository, row, false).map(drop)
}
