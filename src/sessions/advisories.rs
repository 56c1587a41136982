//! Decides whether a branch override contradicts git.

use super::launch_dir::NoList;
use crate::model::{Advisory, AdvisoryKind, DiskPath, RefName, SessionWorktree};

pub struct Launch<'a> {
    pub dir: Option<&'a DiskPath>,
    /// The record of the worktree that `dir` is in.
    pub own: Option<&'a SessionWorktree>,
    pub worktrees: Result<&'a [SessionWorktree], &'a NoList>,
}

/// `branch_exists` is asked only about a branch that no worktree has checked out.
pub fn advise(
    label: Option<&RefName>,
    launch: &Launch,
    branch_exists: impl FnOnce(&RefName) -> Result<bool, NoList>,
) -> Option<Advisory> {
    // A session that claims no branch contradicts nothing.
    let label = label?;
    let dir = launch.dir.cloned().unwrap_or_default();
    let plain =
        |kind, message| Some(Advisory { kind, message, suggested_path: None, suggested_branch: None });
    let unchecked = |why: &NoList| match why {
        NoList::NotARepository => plain(
            AdvisoryKind::NotARepository,
            format!("The session is labelled '{label}', but {dir} is not in a git repository."),
        ),
        NoList::Unavailable(cause) => {
            plain(AdvisoryKind::GitUnavailable, format!("The label '{label}' could not be checked: {cause}."))
        }
    };
    let worktrees = match launch.worktrees {
        Ok(worktrees) => worktrees,
        Err(why) => return unchecked(why),
    };
    let on_label = |worktree: &&SessionWorktree| worktree.branch.as_ref() == Some(label);
    if launch.own.as_ref().is_some_and(on_label) {
        return None;
    }
    let actually = match launch.own.and_then(|own| own.branch.as_ref()) {
        Some(branch) => format!("The session starts in {dir}, on '{branch}'."),
        None => format!("The session starts in {dir}, on no branch."),
    };
    if let Some(holder) = worktrees.iter().filter(on_label).min_by_key(|holder| !holder.exists) {
        let gone = if holder.exists { "" } else { ", which no longer exists" };
        return Some(Advisory {
            kind: AdvisoryKind::BranchInDifferentWorktree,
            message: format!("The branch '{label}' is checked out in {}{gone}. {actually}", holder.path),
            suggested_path: Some(holder.path.clone()),
            suggested_branch: Some(label.clone()),
        });
    }
    match branch_exists(label) {
        // Switching branches in place is ordinary, and a warning for it would bury the others.
        Ok(true) => None,
        Ok(false) => plain(
            AdvisoryKind::BranchNotFound,
            format!("The repository has no branch '{label}'; it is just a label. {actually}"),
        ),
        Err(why) => unchecked(&why),
    }
}

#[cfg(test)]
mod tests {
    use super::AdvisoryKind::*;
    use super::*;

    #[test]
    fn each_label_gets_its_advisory() {
        let listed = |path: &str, branch: &str, exists| SessionWorktree {
            path: DiskPath::new(path),
            branch: Some(RefName::new(branch)),
            head: None,
            is_bare: false,
            is_detached: false,
            is_primary: false,
            exists,
        };
        let worktrees = [
            listed("/twin", "main", true),
            listed("/a", "main", true),
            listed("/gone", "side", false),
            listed("/b", "side", true),
        ];
        let launch = Launch { dir: None, own: Some(&worktrees[1]), worktrees: Ok(&worktrees) };
        let hung = Err(NoList::Unavailable("hung".into()));
        let table = [
            (None, Ok(false), None),
            (Some("main"), Ok(true), None),
            (Some("parked"), Ok(true), None),
            (Some("side"), Ok(true), Some((BranchInDifferentWorktree, Some(DiskPath::new("/b"))))),
            (Some("Main"), Ok(false), Some((BranchNotFound, None))),
            (Some("parked"), hung, Some((GitUnavailable, None))),
        ];
        for (label, exists, expected) in table {
            let advisory = advise(label.map(RefName::new).as_ref(), &launch, |_| exists);
            assert_eq!(
                advisory.map(|advisory| (advisory.kind, advisory.suggested_path)),
                expected,
                "{label:?}"
            );
        }
    }
}
