use std::collections::BTreeSet;

use clap::{Args, ValueHint};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use crate::agent;
use crate::context::Context;
use crate::error::Result;
use crate::model::{Detail, Entry, OsText, Risk, Worktree};
use crate::ops::{Effect, Operation, Service};
use crate::os::parallel;
use crate::presence::{Census, Occasion};
use crate::risks;
use crate::store::AgentRow;
use crate::worktree::detail::{self, Position};
use crate::worktree::{self, OpenedWorktree, Survey, row};

/// Read one worktree: its size, uncommitted work, standing against its base, and risks.
///
/// Call this to learn whether a worktree's commits have landed (squash merges count), what takes up
/// its disk, or what deleting it would destroy. The disk is walked and git is asked anew each time.
/// A value that could not be measured is left out, and never given as zero or false.
#[derive(Default, Args, Deserialize, JsonSchema)]
pub struct GetWorktree {
    /// The top directory of the worktree.
    #[arg(long, value_hint = ValueHint::DirPath)]
    pub dir: OsText,
    /// Fetch the base from origin first. Otherwise it is taken as last fetched.
    #[arg(long)]
    #[serde(default)]
    pub fetch: bool,
    /// Measure against this branch or revision, in place of the usual base.
    #[arg(long)]
    pub base: Option<OsText>,
}

#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct WorktreeAnswer {
    pub worktree: Worktree,
    /// Disk taken, in bytes, as `du -sxB1` counts. Left out if worktree.sizeError is set.
    pub size_bytes: Option<i64>,
    /// The part of sizeBytes that has no hard link outside the directory.
    pub reclaimable_bytes: Option<i64>,
    /// The top-level files and folders, biggest first.
    pub entries: Vec<Entry>,
    #[serde(flatten)]
    pub detail: Detail,
    /// What deleting the directory would destroy or disturb. Empty means that nothing would be.
    pub risks: Vec<Risk>,
}

impl Operation for GetWorktree {
    const VERB: &str = "get-worktree";
    const SERVICE: Service = Service::Worktree;
    const EFFECT: Effect = Effect::Reads;
    const EXAMPLE: &str = "--dir . | jq '{ahead, behind, landed}'";
    type Response = WorktreeAnswer;

    fn run(self, context: &Context) -> Result<WorktreeAnswer> {
        let located = worktree::locate(context, self.dir.path())?;
        let (survey, (agents, history)) = Survey::take(context, &located, |opened| {
            let agents = agent::in_dir(context, &located.dir)?;
            let history =
                opened.map(|opened| self.history(context, opened, row::owner(&agents))).transpose()?;
            Ok((agents, history))
        })?;
        let presence = Census::take(context, Occasion::Reading).of(&located, agents.clone());
        let risks =
            risks::assess(context, &located, &survey, &presence, self.base.as_ref(), Occasion::Reading)?
                .risks;
        let Survey { walk, opened, tracked } = survey;
        let (opened, owner) = (opened.as_ref(), row::owner(&agents));

        let detail = match opened.zip(history) {
            Some((opened, (position, sole_holders))) => detail::assemble(
                opened,
                owner,
                tracked.map(|tracked| tracked.status),
                position,
                &sole_holders,
            )?,
            None => detail::without_git(&located),
        };
        let worktree =
            row::build(&located, opened, &agents, Some(context.cache.record_walk(&located.dir, walk.usage)))?;
        Ok(WorktreeAnswer {
            size_bytes: worktree.size_bytes,
            reclaimable_bytes: worktree.reclaimable_bytes,
            worktree,
            entries: walk.entries,
            detail,
            risks,
        })
    }
}

impl GetWorktree {
    /// The worktree's position against its base, and whether its branch alone holds its commits.
    fn history(
        &self,
        context: &Context,
        opened: &OpenedWorktree,
        owner: Option<&AgentRow>,
    ) -> Result<(Position, BTreeSet<OsText>)> {
        opened.repository.remember(context)?;
        let base = detail::base_of(context, opened, owner, self.base.as_ref(), self.fetch)?;
        let branch = detail::judged_branch(opened, owner);
        let (position, sole_holders) = parallel::both(
            || detail::position(context, opened, base),
            || opened.repository.sole_holders(branch.as_slice()),
        );
        Ok((position?, sole_holders?))
    }
}
