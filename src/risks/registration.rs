//! What the directory's tie to its repository says against removing it.

use crate::context::Context;
use crate::error::Result;
use crate::model::text::shell_word;
use crate::model::{Risk, RiskKind};
use crate::worktree::{Link, LocatedWorktree, discover};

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
            (unverifiable(format!("its git directory {} is gone", git_dir.display())), None)
        }
        Link::Absent => (
            unverifiable("it has no .git that names a repository".into()),
            discover::lock_on(context, &located.dir)?,
        ),
    };
    risks.extend(lock.map(|reason| {
        let reason = if reason.is_empty() { reason } else { format!(" ({reason})") };
        let message = format!("it is locked{reason}; run `git worktree unlock {}`", shell_word(&located.dir));
        RiskKind::Locked.with(message, Vec::new())
    }));
    Ok(risks)
}
