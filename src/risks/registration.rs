//! What the directory's tie to its repository says against removing it.

use std::path::Path;

use crate::context::Context;
use crate::error::Result;
use crate::model::text::shell_word;
use crate::model::{Risk, RiskKind};
use crate::os::{liveness, platform};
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
        let reason = if reason.is_empty() { reason } else { format!(" ({reason})") };
        let message = format!("it is locked{reason}; run `git worktree unlock {}`", shell_word(&located.dir));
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
        && holder(reason).is_some_and(|(pid, start)| liveness::has_ended(pid, start) == Some(true))
}

/// The pid and the start time in Claude Code's `claude session NAME (pid P start T)`.
fn holder(reason: &str) -> Option<(i32, Option<&str>)> {
    let (_, process) = reason.strip_prefix("claude ")?.strip_suffix(')')?.rsplit_once(" (pid ")?;
    let (pid, start) =
        process.split_once(" start ").map_or((process, None), |(pid, start)| (pid, Some(start)));
    Some((pid.parse().ok().filter(|pid| *pid > 0)?, start))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn no_name_can_pass_for_the_holder(name in "[ -~]{0,9}( \\(pid 7\\))?", pid in 1..i32::MAX) {
            let reason = format!("claude session {name} (pid {pid} start 42)");
            prop_assert_eq!(holder(&reason), Some((pid, Some("42"))));
            prop_assert_eq!(holder(&reason[1..]), None);
        }
    }
}
