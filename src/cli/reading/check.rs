use clap::Args;
use serde::Serialize;
use serde_with::skip_serializing_none;

use super::NO_RECORD;
use crate::cli::arguments::OneWorktree;
use crate::cli::draw::{BAD, GOOD, Page, WARN, format, plain, styled};
use crate::cli::example;
use crate::cli::output::{self, Exit};
use crate::context::Context;
use crate::error::Result;
use crate::model::text::counted;
use crate::model::{RiskKind, Standing};
use crate::ops::worktree::WorktreeAnswer;

/// Test conditions on one worktree, for CI and scripts
///
/// It exits with 0 when all hold and with 1 when one does not. Otherwise, when it cannot tell, it
/// exits with 3. With no condition given, it tests --clean.
#[derive(Args)]
#[command(after_help = example("komrad check --clean --max-behind 20 --base main"))]
pub struct Check {
    /// Nothing is uncommitted, and no merge, rebase or the like is part-way
    #[arg(long)]
    clean: bool,
    /// Every commit has landed on the base
    #[arg(long)]
    landed: bool,
    /// It lacks at most N of the base's commits
    #[arg(long, value_name = "N")]
    max_behind: Option<u32>,
    /// It takes at most this much disk, such as 500M or 2G
    #[arg(long, value_name = "SIZE", value_parser = format::parse_size)]
    max_size: Option<i64>,
    /// Removing it has no risks
    #[arg(long)]
    removable: bool,
    #[command(flatten)]
    worktree: OneWorktree,
    /// Print the response of get-worktree, with the conditions added as `checks`
    #[arg(long)]
    json: bool,
}

#[skip_serializing_none]
#[derive(Serialize)]
struct Finding {
    condition: &'static str,
    /// `None` when it cannot tell.
    holds: Option<bool>,
    reason: String,
}

#[derive(Serialize)]
struct Report {
    #[serde(flatten)]
    answer: WorktreeAnswer,
    checks: Vec<Finding>,
}

/// Whether it holds and why, or why that is unknown.
type Outcome = Result<(bool, String), String>;

impl Check {
    pub fn run(self, context: &Context) -> Result<Exit> {
        let answer = self.worktree.read(context)?;
        let others = self.landed || self.max_behind.is_some() || self.max_size.is_some() || self.removable;
        let outcomes = [
            ("clean", (self.clean || !others).then(|| clean(&answer))),
            ("landed", self.landed.then(|| landed(&answer))),
            ("max-behind", self.max_behind.map(|most| behind(&answer, most))),
            ("max-size", self.max_size.map(|most| size(&answer, most))),
            ("removable", self.removable.then(|| removable(&answer))),
        ];
        let finding = |(condition, outcome): (_, Option<Outcome>)| {
            let (holds, reason) =
                outcome?.map_or_else(|cause| (None, cause), |(holds, reason)| (Some(holds), reason));
            Some(Finding { condition, holds, reason })
        };
        let checks: Vec<Finding> = outcomes.into_iter().filter_map(finding).collect();
        let any = |holds| checks.iter().any(|check| check.holds == holds);
        let exit = if any(None) && !any(Some(false)) {
            Exit::CannotTell
        } else {
            Exit::success_if(!any(Some(false)))
        };

        if self.json {
            return output::json(&Report { answer, checks }).map(|()| exit);
        }
        let mut page = Page::new();
        for Finding { condition, holds, reason } in checks {
            let (style, word) =
                holds.map_or((WARN, "unknown"), |holds| if holds { (GOOD, "ok") } else { (BAD, "FAILED") });
            page.sentence(styled(style, format!("{word:8}")), plain(format!("{condition}: {reason}")));
        }
        page.print().map(|()| exit)
    }
}

/// It goes by the risks, which are known even where there is no base.
fn clean(answer: &WorktreeAnswer) -> Outcome {
    let is_unsettled = |kind| matches!(kind, RiskKind::Uncommitted | RiskKind::Sequence);
    let causes: Vec<&str> = answer
        .risks
        .iter()
        .filter(|risk| is_unsettled(risk.kind))
        .map(|risk| risk.message.as_str())
        .collect();
    let detail = &answer.detail;
    match &detail.uncommitted {
        _ if !causes.is_empty() => Ok((false, causes.join("; "))),
        Some(paths) if paths.count() > 0 => {
            Ok((false, format!("{} not committed", counted(paths.count(), "path"))))
        }
        Some(_) => Ok((true, "nothing is uncommitted or part-way".into())),
        None => {
            Err(detail.status_error.as_deref().or(detail.base_error.as_deref()).unwrap_or(NO_RECORD).into())
        }
    }
}

fn standing(answer: &WorktreeAnswer) -> Result<&Standing, String> {
    answer
        .detail
        .standing
        .as_ref()
        .ok_or_else(|| answer.detail.base_error.as_deref().unwrap_or(NO_RECORD).into())
}

fn landed(answer: &WorktreeAnswer) -> Outcome {
    let (standing, base) = (standing(answer)?, &answer.detail.base_ref);
    let landed = standing.landed.as_ref().ok_or_else(|| standing.landed_error.clone().unwrap_or_default())?;
    let reason = match standing.ahead {
        0 => format!("it has no commit that {base} lacks"),
        ahead => {
            format!("{} of {} landed on {base}", landed.landed_commits, counted(ahead as usize, "commit"))
        }
    };
    Ok((landed.landed, reason))
}

fn behind(answer: &WorktreeAnswer, most: u32) -> Outcome {
    let behind = standing(answer)?.behind.unsigned_abs();
    Ok((
        behind <= most,
        format!(
            "{} behind {}; the limit is {most}",
            counted(behind as usize, "commit"),
            answer.detail.base_ref
        ),
    ))
}

fn size(answer: &WorktreeAnswer, most: i64) -> Outcome {
    let size = answer.size_bytes.ok_or_else(|| answer.worktree.size_error.clone())?;
    Ok((size <= most, format!("it takes {}; the limit is {}", format::size(size), format::size(most))))
}

fn removable(answer: &WorktreeAnswer) -> Outcome {
    let reasons = answer
        .risks
        .iter()
        .map(|risk| format!("{}: {}", risk.kind, risk.message))
        .collect::<Vec<_>>()
        .join("; ");
    match &answer.risks[..] {
        [] => Ok((true, "removing it would lose nothing".into())),
        risks if risks.iter().all(|risk| risk.kind == RiskKind::Unchecked) => Err(reasons),
        _ => Ok((false, reasons)),
    }
}
