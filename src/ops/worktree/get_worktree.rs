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
use crate::presence::{Census, Occasion};
use crate::risks::{self, Circumstances};
use crate::verdict::{Against, History, Subject};
use crate::worktree::{self, Survey, row};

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
    /// Fetch the base from its remote first. Otherwise it is taken as last fetched.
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
            let Some(opened) = opened else { return Ok((agents, None)) };
            opened.repository.remember(context)?;
            let against = Against::new(self.base.as_ref(), self.fetch);
            let history = Some(History::read(context, opened, row::owner(&agents), against)?);
            Ok((agents, history))
        })?;
        let presence = Census::take(context, Occasion::Reading).of(&located, agents);
        let circumstances =
            Circumstances { occasion: Occasion::Reading, base: self.base.as_ref(), gone: &BTreeSet::new() };
        let risks = risks::assess(context, &located, &survey, &presence, &circumstances)?.risks;
        let Survey { walk, opened, tracked } = survey;
        let subject = Subject { located: &located, opened: opened.as_ref(), presence: &presence };
        let detail = subject.detail(context, tracked.map(|tracked| tracked.status), history)?;
        let worktree = subject.row(Some(context.cache.record_walk(&located.dir, walk.usage)))?;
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
