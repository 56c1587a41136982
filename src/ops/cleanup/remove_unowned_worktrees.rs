use std::path::PathBuf;

use clap::{Args, ValueHint};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Refused;
use crate::cleanup;
use crate::context::Context;
use crate::error::{Code, Result};
use crate::model::{AcceptedRisks, OsText, Receipt};
use crate::ops::{Effect, Operation, Service};
use crate::removal::{Outcome, Remover};

/// Move worktrees that have no agent to the trash, unless that would put work at risk.
///
/// Call this to clear finished or orphaned worktrees. Their branches stay, and their build output is
/// deleted at once. A refusal is an answer, and lists the risks. restore_worktrees undoes a removal.
#[derive(Args, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct RemoveUnownedWorktrees {
    /// The worktrees' top directories.
    #[arg(long, value_name = "DIR", required = true, value_hint = ValueHint::DirPath)]
    pub dirs: Vec<OsText>,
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
    pub removed: Vec<OsText>,
    pub refused: Vec<Refused>,
    /// One for each directory that went to the trash.
    pub trashed: Vec<Receipt>,
    /// The build output that no restore brings back.
    pub deleted_for_good: Vec<OsText>,
    /// The disk that comes back at once, in bytes.
    pub frees_bytes: i64,
}

impl Removal {
    pub fn new(remover: &Remover, outcomes: Vec<(PathBuf, Outcome)>) -> Removal {
        let mut removal = Removal { dry_run: remover.is_dry_run(), ..Removal::default() };
        for (dir, outcome) in outcomes {
            match outcome {
                Ok(removed) => {
                    removal.deleted_for_good.extend(removed.paths_deleted_for_good());
                    removal.frees_bytes += removed.frees_bytes;
                    removal.removed.push(OsText::new(dir));
                    removal.trashed.extend(removed.receipt);
                }
                Err(why) => removal.refused.push(Refused::new(OsText::new(dir), &why)),
            }
        }
        removal.id = remover.id().filter(|_| !removal.trashed.is_empty()).map(str::to_owned);
        removal
    }
}

impl Operation for RemoveUnownedWorktrees {
    const VERB: &str = "remove-unowned-worktrees";
    const SERVICE: Service = Service::Worktree;
    const EFFECT: Effect = Effect::Removes;
    const EXAMPLE: &str = "--dirs ../fix-login --dry-run";
    type Response = Removal;

    fn run(self, context: &Context) -> Result<Removal> {
        if self.dirs.is_empty() || self.dirs.iter().any(OsText::is_empty) {
            return Err(
                Code::InvalidArgument.with("dirs must name at least one directory, and none may be empty")
            );
        }
        let dirs: Vec<PathBuf> = self.dirs.iter().map(|dir| dir.path().to_owned()).collect();
        let mut remover = Remover::new(context, self.dry_run)?;
        let outcomes = cleanup::unowned(&mut remover, &dirs, &self.accepted);
        Ok(Removal::new(&remover, outcomes))
    }
}
