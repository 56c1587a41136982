//! What the directory's tie to its repository says against removing it.

use std::path::Path;

use crate::context::Context;
use crate::error::Result;
use crate::model::text::shell_word;
use crate::model::{Risk, RiskKind};
use crate::os::{liveness, platform};
use crate::providers::claude::LockReason;
use crate::worktree::{Link, LocatedWorktree, Registration, discover};

pub fn check(context: &Context, located: &LocatedWorktree) -> Result<Vec<Risk>> {
    let unverifiable = |cause: String| {
        vec![
            RiskKind::Unverifiable
                .with(format!("{cause}, so git cannot say what is committed; look through it"), Vec::new()),
        ]
    };
    let (mut risks, lock) = match &located.link {
        Link::Own(registration)
            if registration.common_dir.starts_with(&located.dir) || registration.is_primary() =>
        {
            let message = "this is the repository itself, which komrad never removes";
            (vec![RiskKind::Primary.with(message, Vec::new())], None)
        }
        Link::Own(registration) => (Vec::new(), registration.lock_reason()?),
        Link::Borrowed { owner, .. } => {
            (unverifiable(format!("its registration belongs to {}", owner.display())), None)
        }
        Link::Lost { git_dir } => {
            let damaged =
                Registration { git_dir: git_dir.clone(), common_dir: git_dir.clone(), listed_as: None };
            (
                vec![RiskKind::Unverifiable.with(located.damage().unwrap_or_default(), Vec::new())],
                damaged.lock_reason()?,
            )
        }
        Link::Absent => (
            unverifiable("it has no .git that names a repository".into()),
            discover::lock_on(context, &located.dir)?,
        ),
    };
    risks.extend(lock.filter(|reason| !is_dead(reason, &located.dir)).map(|reason| {
        // A model that reads this would unlock a worktree that another is at work in.
        let remedy = match LockReason::parse(&reason) {
            Some(_) => "the lock ends with that Claude Code".to_owned(),
            None => format!("run `git worktree unlock {}`", shell_word(&located.dir)),
        };
        let reason = if reason.is_empty() { reason } else { format!(" ({reason})") };
        let message = format!("it is locked{reason}; {remedy}");
        RiskKind::Locked.with(message, Vec::new())
    }));
    Ok(risks)
}

/// The reason of a lock that still counts.
pub fn standing_lock(registration: &Registration) -> Result<Option<String>> {
    Ok(registration.lock_reason()?.filter(|reason| !is_dead(reason, &registration.common_dir)))
}

/// Whether the reason names a process that has ended. Where some that use `dir` are hidden, none is known to.
fn is_dead(reason: &str, dir: &Path) -> bool {
    platform::hidden_from(dir).is_none()
        && LockReason::parse(reason).is_some_and(|by| liveness::has_ended(by.pid, by.start) == Some(true))
}
