use std::collections::HashSet;
use std::ops::ControlFlow;
use std::path::PathBuf;

use clap::{Args, ValueHint};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Refused;
use crate::cleanup::{Outcomes, Plan};
use crate::context::Context;
use crate::error::{Code, Result};
use crate::model::{AcceptedRisks, DiskPath, Receipt, RefName};
use crate::ops::{Effect, Operation, Service};
use crate::os::files;
use crate::worktree;

/// Move worktrees that have no agent to the trash, unless that would put work at risk.
///
/// Call this to clear finished or orphaned worktrees. Their branches stay, and what a tool provably
/// made is deleted at once. A refusal is an answer, and lists the risks. restore_worktrees undoes a removal.
#[derive(Args, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct RemoveUnownedWorktrees {
    /// The worktrees' top directories.
    #[arg(long, value_name = "DIR", required = true, value_hint = ValueHint::DirPath)]
    pub dirs: Vec<DiskPath>,
    #[command(flatten)]
    #[serde(flatten)]
    pub accepted: AcceptedRisks,
    /// Judge the risks and answer, but remove nothing.
    #[arg(long)]
    #[serde(default)]
    pub dry_run: bool,
}

#[derive(Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Removal {
    /// Whether nothing was done.
    pub dry_run: bool,
    /// What undo-removal takes. Left out if nothing went to the trash.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub id: Option<String>,
    /// The directories that were removed, or in a dry run would be.
    pub removed: Vec<DiskPath>,
    pub refused: Vec<Refused>,
    /// One for each directory that went to the trash.
    pub trashed: Vec<Receipt>,
    /// The build output that no restore brings back.
    pub deleted_for_good: Vec<DiskPath>,
    /// From `komrad remove`: the branches that went with their agents. Another ref holds all their commits.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[schemars(default)]
    pub deleted_branches: Vec<RefName>,
    /// The disk that comes back at once, in bytes.
    pub frees_bytes: i64,
    /// The part of that for each of `removed`.
    #[serde(skip)]
    pub frees_each: Vec<i64>,
    /// Whether it was stopped before its end.
    #[serde(skip)]
    pub interrupted: bool,
}

impl From<Outcomes> for Removal {
    fn from(Outcomes { id, steps, interrupted }: Outcomes) -> Removal {
        let mut removal = Removal { dry_run: id.is_none(), interrupted, ..Removal::default() };
        for step in steps {
            match step.outcome {
                Ok(removed) => {
                    removal.deleted_for_good.extend(removed.paths_deleted_for_good());
                    removal.frees_bytes += removed.frees_bytes;
                    removal.frees_each.push(removed.frees_bytes);
                    removal.removed.push(DiskPath::new(step.name.target));
                    removal.deleted_branches.extend(removed.deleted_branch);
                    removal.trashed.extend(removed.receipt);
                }
                Err(why) => removal.refused.push(Refused::new(step.name.target, &why)),
            }
        }
        removal.id = id.filter(|_| !removal.trashed.is_empty());
        removal
    }
}

impl Operation for RemoveUnownedWorktrees {
    const VERB: &str = "remove-unowned-worktrees";
    const SERVICE: Service = Service::Worktree;
    const EFFECT: Effect = Effect::Removes;
    const EXAMPLE: &str = "--dirs ../fix-login --dry-run";
    type Response = Removal;

    fn is_dry_run(&self) -> bool {
        self.dry_run
    }

    fn run(self, context: &Context) -> Result<Removal> {
        if self.dirs.is_empty() || self.dirs.iter().any(DiskPath::is_empty) {
            return Err(
                Code::InvalidArgument.with("dirs must name at least one directory, and none may be empty")
            );
        }
        let dirs: Vec<PathBuf> = self.dirs.iter().map(|dir| dir.path().to_owned()).collect();
        let plan = Plan::remove(&distinct(&dirs), &self.accepted);
        Ok(plan.preview_or_apply(context, self.dry_run, &|_, _| ControlFlow::Continue(()))?.into())
    }
}

/// All are resolved before any goes, since the current directory may be among them.
pub(super) fn distinct(dirs: &[PathBuf]) -> Vec<PathBuf> {
    let (resolved, mut seen) = (
        dirs.iter().map(|dir| worktree::canonical(dir).unwrap_or_else(|_| files::resolve(dir))),
        HashSet::new(),
    );
    resolved.filter(|dir| seen.insert(dir.clone())).collect()
}
