use clap::{Args, ValueHint};
use schemars::JsonSchema;
use serde::Deserialize;

use super::StartedAgent;
use super::prepare::Preparation;
use crate::context::Context;
use crate::create::{self, IncludeList, Notes, Start};
use crate::error::{Code, Result};
use crate::launcher::{self, launch, prompt};
use crate::model::{AgentState, DiskPath, Oid, OsText, RefName, Timestamp};
use crate::ops::create::{holder_of, workflow_and_base};
use crate::ops::{Effect, Operation, Service};
use crate::os::files;
use crate::store::AgentRow;
use crate::tmux;
use crate::trash::Trash;
use crate::worktree::base::{self, Base, BaseOptions, Unmeasurable};
use crate::worktree::{self, OpenedWorktree, Repository};

/// Start an agent: in a new worktree of a repository, or in a worktree that exists.
///
/// With repo, a worktree is made as create-worktree makes one, on a new branch or the one given, and
/// the workflow's command is run. With dir, the agent takes that worktree over, or joins the agent that has it.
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
    /// With repo, fetch the base from its remote first.
    #[arg(long)]
    pub fetch: bool,
    /// Copy no dependencies into a new worktree.
    #[arg(long)]
    pub bare: bool,
    /// The first prompt for the workflow's command, of up to 100,000 bytes.
    #[arg(long, allow_hyphen_values = true)]
    pub prompt: Option<String>,
}

impl Operation for CreateAgent {
    const VERB: &str = "create-agent";
    const SERVICE: Service = Service::Agent;
    const EFFECT: Effect = Effect::Creates;
    const EXAMPLE: &str = "--repo . --name 'fix login' | jq -r .agent.dir";
    type Response = StartedAgent;

    fn run(self, context: &Context) -> Result<StartedAgent> {
        let written = |text: Option<String>| text.filter(|text| !text.trim().is_empty());
        let (workflow, base) = workflow_and_base(context, self.workflow.clone(), self.base.clone())?;
        if context.config.workflow(&workflow)?.command().is_some() {
            tmux::check_system()?;
        }
        let first_prompt = written(self.prompt.clone());
        if let Some(text) = &first_prompt {
            prompt::check(text, context.config.workflow(&workflow)?.command())?;
        }
        let id = files::random_hex(4)?;
        let mut row = AgentRow {
            name: written(self.name.clone()).unwrap_or_else(|| id.clone()),
            id,
            dir: DiskPath::default(),
            git_dir: DiskPath::default(),
            branch: RefName::default(),
            base: base.unwrap_or_default(),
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
        let notes = Notes::new(context);
        let (start, no_removal) =
            match (given(self.repo.clone()), given(self.dir.clone()), given(self.branch.clone())) {
                (Some(repo), None, _) => (self.plan_worktree(context, &mut row, &repo, &notes)?, None),
                (None, Some(dir), None) => {
                    let no_removal = Trash::hold_off(context)?;
                    move_in(&context.renewed(), &mut row, &dir)?;
                    (None, Some(no_removal))
                }
                (None, Some(_), Some(_)) => {
                    return Err(Code::InvalidArgument
                        .with("branch goes with repo; a dir keeps the branch that it is on"));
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
        let preparation = Preparation { start, bare: self.bare, again: false };
        launch::launch(context, &row, claim, |context, row| preparation.run(context, row, &notes))?;
        let agent = launcher::view(launcher::find_one(&context.renewed(), &row.id)?);
        Ok(StartedAgent { agent, notes: notes.into_vec() })
    }
}

/// An empty value counts as none.
fn given<Kind>(value: Option<OsText<Kind>>) -> Option<OsText<Kind>> {
    value.filter(|value| !value.is_empty())
}

/// One that was asked for must exist, as must that of a new branch. Otherwise the agent may go without.
fn record_base(
    context: &Context,
    repository: &Repository,
    row: &mut AgentRow,
    base: Result<Base, Unmeasurable>,
) -> Result<Option<Oid>> {
    repository.remember(context)?;
    row.git_dir = DiskPath::new(&repository.common_dir);
    match base {
        Ok(base) => {
            row.base = base.lasting_name;
            Ok(Some(base.commit))
        }
        Err(reason) if !row.adopted || !row.base.is_empty() => Err(Code::FailedPrecondition.with(reason)),
        Err(_) => Ok(None),
    }
}

impl CreateAgent {
    /// Returns the commit at which a new branch is to start.
    fn plan_worktree(
        &self,
        context: &Context,
        row: &mut AgentRow,
        repo: &DiskPath,
        notes: &Notes,
    ) -> Result<Option<Oid>> {
        let repository = Repository::around(context, repo.path())?;
        IncludeList::of(&repository)?;
        let asked = given(self.branch.clone());
        if let Some(branch) = &asked {
            if let Some(holder) = holder_of(&repository, branch)? {
                let cause =
                    format!("the branch '{branch}' is checked out in {}; give that as dir", holder.display());
                return Err(Code::FailedPrecondition.with(cause));
            }
            if !self.create_branch && repository.refs()?.branch(branch).is_none() {
                return Err(Code::NotFound.with(format!("the repository has no local branch '{branch}'")));
            }
        }
        row.branch = asked.unwrap_or_else(|| RefName::new(format!("agent/{}", row.id)));
        let options = BaseOptions {
            requested: Some(&row.base).filter(|it| !it.is_empty()),
            fetch: self.fetch,
            agents: None,
        };
        let Start { base, is_new } = create::choose_start(context, &repository, &row.branch, options, notes)?;
        (row.uncut, row.adopted) = (true, !is_new);
        let start = record_base(context, &repository, row, base)?;
        row.dir = DiskPath::new(create::reserve_folder(context, &repository, &row.branch)?);
        Ok(start)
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
    let options = BaseOptions { requested: Some(&row.base), ..BaseOptions::default() };
    let base = base::resolve(context, &opened.repository, None, options)?;
    record_base(context, &opened.repository, row, base).map(drop)
}
