//! How a removal ends: removed, refused or failed.

use std::path::PathBuf;

use crate::error::{Code, Error};
use crate::model::{
    DiskPath, RawText, Reason, ReasonKind, Receipt, RefName, RefusedTarget, RepoPath, Risk, RiskKind,
};

pub type Outcome<T = Removed> = Result<T, NotRemoved>;

/// What was done, or in a dry run would be.
#[derive(Default)]
pub struct Removed {
    pub dir: PathBuf,
    /// Whether `dir` itself goes.
    pub is_gone: bool,
    /// Whether there turned out to be nothing to take.
    pub is_nothing: bool,
    /// What the disk gains.
    pub frees_bytes: i64,
    /// What the trash gains.
    pub trash_bytes: i64,
    /// Both relative to `dir`.
    pub deleted_for_good: Vec<RepoPath>,
    pub kept_in_trash: Vec<RepoPath>,
    /// `None` in a dry run, and where no worktree went to the trash.
    pub receipt: Option<Receipt>,
    /// The agents and processes that were ended for it.
    pub ended: Vec<String>,
    /// The branch that went with a deleted agent.
    pub deleted_branch: Option<RefName>,
}

impl Removed {
    pub fn paths_deleted_for_good(&self) -> impl Iterator<Item = DiskPath> {
        self.deleted_for_good.iter().map(|path| DiskPath::new(path.on_disk(&self.dir)))
    }
}

#[derive(Clone)]
pub enum NotRemoved {
    Refused(Vec<Reason>),
    /// Git or the disk failed.
    Failed(Error),
}

impl From<Error> for NotRemoved {
    fn from(error: Error) -> NotRemoved {
        NotRemoved::Failed(error)
    }
}

impl From<Reason> for NotRemoved {
    fn from(reason: Reason) -> NotRemoved {
        NotRemoved::Refused(vec![reason])
    }
}

impl NotRemoved {
    /// For an error that says only that there is nothing of the kind to remove.
    pub fn unless_absent(error: Error) -> NotRemoved {
        match error.code {
            Code::NotFound | Code::InvalidArgument => ReasonKind::Unknown.with(error.message).into(),
            _ => NotRemoved::Failed(error),
        }
    }

    /// `Ok` if there are no risks. `failed` says that an `unchecked` one comes from a failure.
    pub(super) fn over(risks: Vec<&Risk>, failed: bool) -> Outcome<()> {
        let reasons: Vec<Reason> =
            risks.iter().map(|risk| ReasonKind::Risk(risk.kind).with(&risk.message)).collect();
        match NotRemoved::Refused(reasons) {
            _ if risks.is_empty() => Ok(()),
            refusal if failed => Err(Code::FailedPrecondition.with(refusal.reason()).into()),
            refusal => Err(refusal),
        }
    }

    pub(super) fn changing() -> NotRemoved {
        ReasonKind::Risk(RiskKind::InUse)
            .with("it changed while it was being removed, so it was left as it is")
            .into()
    }

    pub(super) fn held() -> NotRemoved {
        ReasonKind::Risk(RiskKind::InUse)
            .with("a program has it, or something in it, open, so it was left as it is; close that program")
            .into()
    }

    /// For a command that has no flag to accept a risk.
    pub fn of(&self, target: RawText) -> RefusedTarget {
        let line = |Reason { kind, message, .. }| match kind {
            ReasonKind::Risk(kind) => format!("{kind}: {message}"),
            _ => message,
        };
        let reason = Vec::from_iter(self.reasons().into_iter().map(line)).join("\n");
        RefusedTarget { target, reason, failed: self.failed() }
    }

    pub fn failed(&self) -> bool {
        matches!(self, NotRemoved::Failed(_))
    }

    pub fn reasons(&self) -> Vec<Reason> {
        match self {
            NotRemoved::Refused(reasons) => reasons.clone(),
            NotRemoved::Failed(error) => vec![ReasonKind::Unknown.with(&error.message)],
        }
    }

    /// One line for each cause, with the flag that overrides it.
    pub fn reason(&self) -> String {
        let line = |Reason { kind, message, .. }| match kind {
            ReasonKind::Risk(kind) if kind.yields_to_allow() => {
                format!("{kind}: {message} (--allow {kind} overrides this)")
            }
            ReasonKind::Risk(kind) => format!("{kind}: {message} (no flag overrides this)"),
            _ => message,
        };
        self.reasons().into_iter().map(line).collect::<Vec<_>>().join("\n")
    }
}
