//! Measures no more of a worktree than some conditions need.

use std::path::Path;

use super::conditions::Condition;
use super::worktrees::add_status;
use super::{Against, History, Subject};
use crate::context::Context;
use crate::error::Result;
use crate::model::{Detail, Risk};
use crate::os::{files, parallel};
use crate::presence::{Census, Occasion, agents};
use crate::risks;
use crate::status::HeadStart;
use crate::worktree::sequence::Sequence;
use crate::worktree::{self, OpenedWorktree, row};

/// Enough for the conditions that it was taken for, and for no others.
pub struct Glance {
    pub detail: Detail,
    pub risks: Vec<Risk>,
}

/// `None` where the conditions need a walk of the disk.
pub fn glance(
    context: &Context,
    dir: &Path,
    against: Against,
    conditions: &[Condition],
) -> Result<Option<Glance>> {
    let needs_walk = |condition: &Condition| match condition {
        Condition::MaxSize(_) | Condition::Removable => true,
        // It is the walk that finds submodules.
        Condition::Clean => !matches!(files::exists(&dir.join(".gitmodules")), Ok(false)),
        _ => false,
    };
    if conditions.iter().any(needs_walk) {
        return Ok(None);
    }
    let located = worktree::locate(context, dir)?;
    let open = || {
        let opened = OpenedWorktree::open_with_settings(context, &located)?.filter(|opened| !opened.bare);
        opened.map(|opened| opened.repository.remember(context).map(|_| opened)).transpose()
    };
    let (head_start, opened) = parallel::both(|| HeadStart::take(context, &located), open);
    let Some(opened) = opened? else { return Ok(None) };

    if matches!(conditions, [Condition::Clean]) && !against.fetch {
        let status = head_start.finish(context, &opened)?;
        let risks = risks::under_way(context, &opened, &status)?;
        let sequence = Sequence::in_progress(&opened.git, &opened.registration.git_dir, status.conflicted)?;
        let mut detail = Detail { part_way: sequence.map(Sequence::advice), ..Detail::default() };
        add_status(&mut detail, status);
        return Ok(Some(Glance { detail, risks }));
    }
    let agents = agents::in_dir(context, &located.dir)?;
    let (status, history) = parallel::both(
        || head_start.finish(context, &opened),
        || History::read(context, &opened, row::owner(&agents), against),
    );
    let (status, history) = (status?, history?);
    let risks = risks::under_way(context, &opened, &status)?;
    let presence = Census::take(context, Occasion::Reading).of(&located, agents);
    let subject = Subject { located: &located, opened: Some(&opened), presence: &presence };
    Ok(Some(Glance { detail: subject.detail(context, Some(status), Some(history))?, risks }))
}
