use std::cmp::Reverse;
use std::collections::BTreeMap;

use clap::{Args, ValueHint};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Refused;
use crate::agent;
use crate::context::Context;
use crate::disk::Usage;
use crate::error::{Code, Result};
use crate::model::{AcceptedRisks, OsText};
use crate::ops::{Effect, Operation, Service};
use crate::os::files;
use crate::trash::{Judged, Receipt, Trash};
use crate::worktree::{self, row};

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
pub struct Removal {
    /// The directories that were removed, or in a dry run would be.
    pub removed: Vec<OsText>,
    pub refused: Vec<Refused>,
    /// One for each directory that went to the trash.
    pub trashed: Vec<Receipt>,
    /// What the walk before each removal measured, so that a preview need not walk again.
    #[serde(skip)]
    pub walked: BTreeMap<OsText, Usage>,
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
        // All are resolved first, since the current directory may be among those that go.
        let mut dirs: Vec<OsText> = Vec::new();
        for dir in &self.dirs {
            let dir =
                OsText::new(worktree::canonical(dir.path()).unwrap_or_else(|_| files::resolve(dir.path())));
            dirs.extend((!dirs.contains(&dir)).then_some(dir));
        }
        // A worktree inside another goes first, so that it no longer stands in that one's way.
        let depth = |dir: &OsText| dirs.iter().filter(|outer| dir.path().starts_with(outer)).count();
        let mut in_turn = dirs.clone();
        in_turn.sort_by_cached_key(|dir| Reverse(depth(dir)));

        let mut removal = Removal::default();
        for dir in in_turn {
            match self.remove(context, &dir) {
                Ok((usage, receipt)) => {
                    removal.walked.extend(usage.map(|usage| (dir.clone(), usage)));
                    removal.removed.push(dir);
                    removal.trashed.extend(receipt);
                }
                Err(error) => removal.refused.push(Refused { dir, reason: error.message }),
            }
        }
        Ok(removal)
    }
}

impl RemoveUnownedWorktrees {
    fn remove(&self, context: &Context, dir: &OsText) -> Result<(Option<Usage>, Option<Receipt>)> {
        let trash = (!self.dry_run).then(|| Trash::lock(context)).transpose()?;
        let located = worktree::locate(&context.renewed(), dir.path())?;
        if !located.is_primary()
            && let Some(agent) = row::owner(&agent::in_dir(&context.renewed(), &located.dir)?)
        {
            let (state, verb) = if agent.is_live() { ("live", "archive") } else { ("archived", "delete") };
            let remedy = format!("`komrad rpc {verb}-agents --ids {}`", agent.id);
            return Err(Code::FailedPrecondition
                .with(format!("it belongs to the {state} agent '{}'; run {remedy}", agent.name)));
        }
        let judged = Judged::pass(context, located, &self.accepted)?;
        Ok((judged.usage(), trash.map(|trash| trash.put(judged, None)).transpose()?))
    }
}
