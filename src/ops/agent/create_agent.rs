use clap::{Args, ValueHint};
use schemars::JsonSchema;
use serde::Deserialize;

use super::OneAgent;
use crate::agent::{self, launch};
use crate::config::DEFAULT_WORKFLOW;
use crate::context::Context;
use crate::error::{Code, Result};
use crate::model::{AgentState, Oid, OsText, Timestamp};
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
#[serde(default)]
pub struct CreateAgent {
    /// Any directory of the repository to cut a worktree from. Give this or dir.
    #[arg(long, value_hint = ValueHint::DirPath)]
    pub repo: Option<OsText>,
    /// The top directory of a worktree to work in. Give this or repo.
    #[arg(long, value_hint = ValueHint::DirPath)]
    pub dir: Option<OsText>,
    /// The name that listings show. Left out: its id.
    #[arg(long)]
    pub name: Option<String>,
    /// A workflow of config.toml. Left out: default.
    #[arg(long)]
    pub workflow: Option<String>,
    /// The branch or revision to start from and measure against, in place of the workflow's.
    #[arg(long)]
    pub base: Option<OsText>,
    /// With repo, an existing branch to check out, in place of a new one.
    #[arg(long)]
    pub branch: Option<OsText>,
}

impl Operation for CreateAgent {
    const VERB: &str = "create-agent";
    const SERVICE: Service = Service::Agent;
    const EFFECT: Effect = Effect::Creates;
    const EXAMPLE: &str = "--repo . --name 'fix login' | jq -r .agent.dir";
    type Response = OneAgent;

    fn run(self, context: &Context) -> Result<OneAgent> {
        let given = |name: Option<OsText>| name.filter(|name| !name.is_empty());
        let written = |text: Option<String>| text.filter(|text| !text.trim().is_empty());
        let workflow = written(self.workflow).unwrap_or_else(|| DEFAULT_WORKFLOW.to_owned());
        // The default workflow's base ranks below a repository's `komrad.base`, as it does in a read.
        let workflows_base =
            context.config.workflow(&workflow)?.base().filter(|_| workflow != DEFAULT_WORKFLOW);
        let id = files::random_hex(4)?;
        let mut row = AgentRow {
            name: written(self.name).unwrap_or_else(|| id.clone()),
            id,
            dir: OsText::default(),
            git_dir: OsText::default(),
            branch: OsText::default(),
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
            (Some(repo), None, branch) => (plan_worktree(context, &mut row, &repo, branch)?, None),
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
        let claim = agent::claim(&context.renewed(), &row.id)?;
        context.store.add_agent(&row)?;
        drop(no_removal);
        launch::launch(context, &row, claim, launch::Steps::All, start)?;
        Ok(agent::find_one(&context.renewed(), &row.id)?.into())
    }
}

/// Records the base. One that was asked for must exist; otherwise the agent may go without.
fn settle_base(
    context: &Context,
    repository: &Repository,
    row: &mut AgentRow,
    required: bool,
) -> Result<Option<Base>> {
    repository.remember(context)?;
    row.git_dir = OsText::new(&repository.common_dir);
    let wish = base::Wish { requested: Some(&row.base), ..base::Wish::default() };
    match base::resolve(context, repository, None, wish)? {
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
    repo: &OsText,
    branch: Option<OsText>,
) -> Result<Option<Oid>> {
    let repository = Repository::around(context, repo.path())?;
    let base = settle_base(context, &repository, row, branch.is_none())?;
    if let Some(branch) = &branch {
        if repository.refs()?.branch(branch).is_none() {
            return Err(Code::NotFound.with(format!("the repository has no local branch '{branch}'")));
        }
        if let Some(holder) =
            repository.worktrees()?.iter().find(|listed| listed.head.branch.as_ref() == Some(branch))
        {
            let holder = holder.path.display();
            return Err(Code::FailedPrecondition
                .with(format!("the branch '{branch}' is checked out in {holder}; give that as dir")));
        }
    }
    let is_plain = |character: &char| character.is_ascii_alphanumeric() || "-_".contains(*character);
    let stem = repository.dir()?.file_stem().unwrap_or_default().to_string_lossy().into_owned();
    let project: String = stem.chars().filter(is_plain).take(40).collect();
    let folder = format!("{project}-{}", row.id);
    row.dir = OsText::new(files::resolve(&context.home.worktrees()).join(folder.trim_start_matches('-')));
    (row.uncut, row.adopted) = (true, branch.is_some());
    row.branch = branch.unwrap_or_else(|| OsText::new(format!("agent/{}", row.id)));
    Ok(base.map(|base| base.commit))
}

fn move_in(context: &Context, row: &mut AgentRow, dir: &OsText) -> Result<()> {
    let located = worktree::locate(context, dir.path())?;
    let unusable =
        || Code::FailedPrecondition.with(format!("git cannot answer for {dir}; `komrad show` says why"));
    let opened =
        OpenedWorktree::open(context, &located)?.filter(|opened| !opened.bare).ok_or_else(unusable)?;
    (row.dir, row.identity) = (OsText::new(&located.dir), files::identity(&located.dir));
    row.branch = opened.head.branch.unwrap_or_default();
    if let Some(owner) = agent::in_dir(context, &located.dir)?.into_iter().find(|other| !other.occupant) {
        (row.occupant, row.git_dir, row.base) = (true, owner.git_dir, owner.base);
        return Ok(());
    }
    settle_base(context, &opened.repository, row, false).map(drop)
}
