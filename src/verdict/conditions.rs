//! The conditions that a script can test. None holds unless it has been established.

use serde::Serialize;
use serde_with::skip_serializing_none;

use super::NO_RECORD;
use crate::model::text::{counted, shell_word};
use crate::model::{Borrow, Detail, Mergeability, RepoPath, Risk, RiskKind, Standing};

#[derive(Clone, Copy, PartialEq)]
pub enum Condition {
    Clean,
    Landed,
    Finished,
    Mergeable,
    MaxBehind(u32),
    /// In bytes.
    MaxSize(i64),
    Removable,
    Isolated,
}

#[skip_serializing_none]
#[derive(Serialize)]
pub struct Finding {
    pub condition: &'static str,
    /// `None` when it cannot tell.
    pub holds: Option<bool>,
    pub reason: String,
}

/// Whether a condition holds and why, or why that is unknown.
type Evaluation = Result<(bool, String), String>;

impl Finding {
    fn new(condition: &'static str, outcome: Evaluation) -> Finding {
        let (holds, reason) =
            outcome.map_or_else(|cause| (None, cause), |(holds, reason)| (Some(holds), reason));
        Finding { condition, holds, reason }
    }

    /// One that fails decides, even beside one that is unknown.
    pub fn all_hold(findings: &[Finding]) -> Option<bool> {
        let any = |holds| findings.iter().any(|finding| finding.holds == holds);
        if any(Some(false)) { Some(false) } else { (!any(None)).then_some(true) }
    }
}

/// What is known of the worktree.
pub struct Evidence<'a> {
    pub detail: &'a Detail,
    pub risks: &'a [Risk],
    /// Or why it is unknown.
    pub size_bytes: Result<i64, &'a str>,
    pub has_submodules: bool,
    /// How it merges into its base, or why that is unknown. `None` if that was not asked.
    pub conflicts: Option<Result<Mergeability, String>>,
    pub borrows: Option<Vec<Borrow>>,
    /// Puts a number of bytes into words.
    pub size: fn(i64) -> String,
}

impl Evidence<'_> {
    pub fn test(&self, condition: Condition) -> Finding {
        match condition {
            Condition::Clean => Finding::new("clean", self.clean()),
            Condition::Landed => Finding::new("landed", self.landed()),
            Condition::Finished => Finding::new("finished", self.finished()),
            Condition::Mergeable => Finding::new("mergeable", self.mergeable()),
            Condition::MaxBehind(most) => Finding::new("max-behind", self.behind(most)),
            Condition::MaxSize(most) => Finding::new("max-size", self.within(most)),
            Condition::Removable => Finding::new("removable", self.removable()),
            Condition::Isolated => Finding::new("isolated", self.isolated()),
        }
    }

    fn messages(&self, kinds: &[RiskKind]) -> Option<String> {
        let risks = self.risks.iter().filter(|risk| kinds.contains(&risk.kind));
        let messages: Vec<&str> = risks.map(|risk| risk.message.as_str()).collect();
        (!messages.is_empty()).then(|| messages.join("; "))
    }

    /// The risks reach into submodules, and the detail holds even where a risk could not be checked.
    fn clean(&self) -> Evaluation {
        let detail = self.detail;
        let count = detail.uncommitted.as_ref().map(|paths| paths.count());
        let cause = self
            .messages(&[RiskKind::Uncommitted, RiskKind::Sequence])
            .or_else(|| detail.part_way.map(String::from))
            .or_else(|| {
                count
                    .filter(|count| *count > 0)
                    .map(|count| format!("{} not committed", counted(count, "path")))
            });
        if let Some(cause) = cause {
            return Ok((false, cause));
        }
        if count.is_none() {
            return Err(detail.status_error.clone().unwrap_or_else(|| self.why_unmeasured()));
        }
        match self.messages(&[RiskKind::Unchecked]) {
            Some(gap) if self.has_submodules => {
                Err(format!("its submodules may not have been looked at: {gap}"))
            }
            _ => Ok((true, "nothing is uncommitted or part-way".into())),
        }
    }

    fn why_unmeasured(&self) -> String {
        let first_reason = || self.detail.verdict.stays_because.first().map(|reason| reason.message.clone());
        self.detail.base_error.clone().or_else(first_reason).unwrap_or_else(|| NO_RECORD.into())
    }

    fn standing(&self) -> Result<&Standing, String> {
        self.detail.standing.as_ref().ok_or_else(|| self.why_unmeasured())
    }

    fn landed(&self) -> Evaluation {
        let (standing, base) = (self.standing()?, &self.detail.base_ref);
        let landed =
            standing.landed.as_ref().ok_or_else(|| standing.landed_error.clone().unwrap_or_default())?;
        let mut reason = match standing.ahead {
            0 => format!("it has no commit that {base} lacks"),
            ahead => {
                format!("{} of {} landed on {base}", landed.landed_commits, counted(ahead as usize, "commit"))
            }
        };
        if let Some(commit) = landed.undone_by.first() {
            reason += &format!("; {} undid work that had landed", commit.short());
        }
        // The base still holds the commits of a merge that it has reverted.
        Ok((landed.landed && landed.undone_by.is_empty(), reason))
    }

    fn finished(&self) -> Evaluation {
        let verdict = &self.detail.verdict;
        let reasons: Vec<String> = verdict
            .stays_because
            .iter()
            .map(|reason| format!("{}: {}", reason.kind, reason.message))
            .collect();
        match verdict.finished {
            Some(true) => Ok((true, "its work has landed, and nothing holds it".into())),
            Some(false) => Ok((false, reasons.join("; "))),
            None => Err(reasons.join("; ")),
        }
    }

    fn mergeable(&self) -> Evaluation {
        let Mergeability { conflicts: paths, rebase_from } =
            self.conflicts.clone().unwrap_or_else(|| Err(self.why_unmeasured()))?;
        let (base, first) = (&self.detail.base_ref, paths.iter().take(3).map(RepoPath::to_string));
        Ok(match paths.len() {
            0 => (true, format!("it merges into {base} with no conflict")),
            count => {
                let first = first.collect::<Vec<_>>().join(", ");
                let remedy = rebase_from.map(|commit| {
                    format!("; it merges after `git rebase --onto {} {}`", shell_word(base), commit.short())
                });
                let paths = counted(count, "path");
                (
                    false,
                    format!("it conflicts with {base} in {paths} ({first}){}", remedy.unwrap_or_default()),
                )
            }
        })
    }

    fn behind(&self, most: u32) -> Evaluation {
        let behind = self.standing()?.behind.unsigned_abs();
        let commits = counted(behind as usize, "commit");
        Ok((behind <= most, format!("{commits} behind {}; the limit is {most}", self.detail.base_ref)))
    }

    fn within(&self, most: i64) -> Evaluation {
        let size = self.size_bytes?;
        Ok((size <= most, format!("it takes {}; the limit is {}", (self.size)(size), (self.size)(most))))
    }

    fn isolated(&self) -> Evaluation {
        Ok(match self.borrows.as_deref().ok_or_else(|| self.why_unmeasured())? {
            [] => (true, "nothing leads to another worktree's code".into()),
            borrows => (false, Borrow::sentences(borrows).join("; ")),
        })
    }

    fn removable(&self) -> Evaluation {
        let reasons: Vec<String> =
            self.risks.iter().map(|risk| format!("{}: {}", risk.kind, risk.message)).collect();
        match self.risks {
            [] => Ok((true, "removing it would lose nothing".into())),
            risks if risks.iter().all(|risk| risk.is_doubt || risk.kind == RiskKind::Unchecked) => {
                Err(reasons.join("; "))
            }
            _ => Ok((false, reasons.join("; "))),
        }
    }
}
