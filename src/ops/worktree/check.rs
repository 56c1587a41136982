//! Tests conditions on one worktree, and reads no more of it than they need.

use serde::Serialize;

use super::{GetWorktree, WorktreeAnswer};
use crate::context::Context;
use crate::error::Result;
use crate::model::{Detail, Risk};
use crate::os::files;
use crate::report::{Report, ReportOptions, StatusSource, WorktreeReport};
use crate::verdict::{Condition, Evidence, Finding};
use crate::worktree;

pub struct Check<'a> {
    pub worktree: GetWorktree,
    pub conditions: &'a [Condition],
    /// Whether the whole answer of get-worktree is wanted too.
    pub with_answer: bool,
    /// Puts a number of bytes into words.
    pub size: fn(i64) -> String,
}

#[derive(Serialize)]
pub struct Checked {
    #[serde(flatten)]
    pub answer: Option<WorktreeAnswer>,
    pub checks: Vec<Finding>,
}

impl Check<'_> {
    pub fn run(&self, context: &Context) -> Result<Checked> {
        let GetWorktree { dir, base, fetch, .. } = &self.worktree;
        let has_submodules = !matches!(files::exists(&dir.path().join(".gitmodules")), Ok(false));
        if !self.with_answer && !self.needs_a_walk(has_submodules) {
            let status = match self.conditions.contains(&Condition::Isolated) {
                true => StatusSource::Fresh,
                false => StatusSource::FreshWithoutIgnored,
            };
            let options = ReportOptions { status, ..ReportOptions::against(base.as_ref(), *fetch) };
            let report = Report::of_one(context, worktree::locate(context, dir.path())?, options);
            if let Some(checks) = self.without_a_walk(&report)? {
                return Ok(Checked { answer: None, checks });
            }
        }
        let (report, answer) = self.worktree.read(context, self.with_answer)?;
        let size = answer.size_bytes.ok_or(answer.worktree.size_error.as_str());
        let checks = self.test(&report.worktrees[0], &answer.detail, &answer.risks, size, has_submodules)?;
        Ok(Checked { answer: Some(answer), checks })
    }

    /// It is the walk that finds submodules.
    fn needs_a_walk(&self, has_submodules: bool) -> bool {
        self.conditions.iter().any(|condition| match condition {
            Condition::MaxSize(_) | Condition::Removable => true,
            Condition::Clean => has_submodules,
            _ => false,
        })
    }

    /// `None` where git has no checkout there.
    fn without_a_walk(&self, report: &Report) -> Result<Option<Vec<Finding>>> {
        let (worktree, needs_history) = (
            &report.worktrees[0],
            self.worktree.fetch
                || self.conditions.iter().any(|it| !matches!(it, Condition::Clean | Condition::Isolated)),
        );
        if needs_history {
            report.read_ahead(false);
        }
        let (Some(_), Some(opened)) = (worktree.status()?, worktree.checkout()?) else { return Ok(None) };
        opened.repository.remember(worktree.context())?;
        let detail = if needs_history { worktree.detail()?.clone() } else { worktree.status_detail()? };
        self.test(worktree, &detail, &worktree.work_under_way()?, Err("it was not measured"), false).map(Some)
    }

    fn test(
        &self,
        worktree: &WorktreeReport,
        detail: &Detail,
        risks: &[Risk],
        size_bytes: Result<i64, &str>,
        has_submodules: bool,
    ) -> Result<Vec<Finding>> {
        let needs_a_merge = self.conditions.contains(&Condition::Mergeable) && detail.standing.is_some();
        let conflicts = needs_a_merge.then(|| worktree.mergeability()).transpose()?;
        let borrows = if self.conditions.contains(&Condition::Isolated) { worktree.borrows()? } else { None };
        let evidence =
            Evidence { detail, risks, size_bytes, has_submodules, conflicts, borrows, size: self.size };
        Ok(self.conditions.iter().map(|condition| evidence.test(*condition)).collect())
    }
}
