use clap::{Args, ValueHint};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{ReadyWorktree, workflow_and_base};
use crate::context::Context;
use crate::create::{self, Notes, ReadyOptions};
use crate::error::{Code, Result};
use crate::model::DiskPath;
use crate::ops::{Effect, Operation, Service};
use crate::worktree::{self, OpenedWorktree};

/// Give a worktree that exists what it lacks to be worked in.
///
/// It gets what create-worktree gives a new one: submodules, the files that .worktreeinclude names,
/// dependencies, and a run of the user's set-up command. No file that is there is overwritten.
#[derive(Default, Args, Deserialize, JsonSchema)]
pub struct SetupWorktree {
    /// The top directory of the worktree.
    #[arg(long, value_hint = ValueHint::DirPath)]
    pub dir: DiskPath,
    /// The workflow of config.toml whose setup runs. Left out: default.
    #[arg(long)]
    pub workflow: Option<String>,
    /// Copy no dependencies.
    #[arg(long)]
    #[serde(default)]
    pub bare: bool,
}

impl Operation for SetupWorktree {
    const VERB: &str = "setup-worktree";
    const SERVICE: Service = Service::Worktree;
    const EFFECT: Effect = Effect::Sets;
    const EXAMPLE: &str = "--dir ../fix-login | jq -r '.notes[]'";
    const NEEDS_RECORDS: bool = false;
    type Response = ReadyWorktree;

    fn run(self, context: &Context) -> Result<ReadyWorktree> {
        let (workflow, _) = workflow_and_base(context, self.workflow, None)?;
        let located = worktree::locate(context, self.dir.path())?;
        if OpenedWorktree::open(context, &located)?.is_none_or(|opened| opened.bare) {
            let cause = format!("git cannot answer for {}; `komrad show` says why", self.dir);
            return Err(Code::FailedPrecondition.with(cause));
        }
        let notes = Notes::new(context);
        let options = ReadyOptions {
            workflow: &workflow,
            with_dependencies: !self.bare,
            agent: None,
            only_if_unready: false,
        };
        create::ready(context, &located.dir, options, &notes)?;
        Ok(ReadyWorktree { dir: DiskPath::new(located.dir), created: false, notes: notes.into_vec() })
    }
}
