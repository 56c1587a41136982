//! Whether a listed worktree is finished. `list` counts by this, and `prune` starts from it.

use crate::model::text::counted;
use crate::model::{Detail, Fate, Worktree};

pub fn is_finished(worktree: &Worktree, detail: Option<&Detail>) -> bool {
    worktree.occupants.is_empty() && unfinished(worktree, detail).is_none() && detail.is_some_and(is_at_rest)
}

/// Why it is not finished, or `None` if it is. Risks that need a walk are judged at removal.
pub fn unfinished(worktree: &Worktree, detail: Option<&Detail>) -> Option<String> {
    let agent = worktree.agent.as_ref().map_or("", |agent| &agent.name);
    match worktree.fate {
        _ if worktree.primary => return Some("the repository itself".into()),
        Fate::Live => return Some(format!("the agent '{agent}' is live")),
        Fate::Archived => return Some(format!("the agent '{agent}' is archived; `komrad remove` takes it")),
        Fate::Unowned if !worktree.readable => return Some("an orphan, which git cannot vouch for".into()),
        Fate::Unowned => {}
    }
    let unknown = |cause: Option<&String>| Some(cause.cloned().unwrap_or_default());
    let Some(detail) = detail else { return unknown(worktree.error.as_ref()) };
    let Some(standing) = &detail.standing else { return unknown(detail.base_error.as_ref()) };
    let Some(landed) = &standing.landed else { return unknown(standing.landed_error.as_ref()) };
    let base = detail.base_ref.to_string();
    let base_branch = base.strip_prefix("refs/heads/").or_else(|| Some(base.split_once('/')?.1));
    if base_branch == Some(&worktree.branch.to_string()) {
        return Some("the base branch's own worktree".into());
    }
    (!landed.landed).then(|| {
        format!("{} of {} landed", landed.landed_commits, counted(standing.ahead as usize, "commit"))
    })
}

/// Known to hold nothing uncommitted, and with nothing part-way.
fn is_at_rest(detail: &Detail) -> bool {
    detail.uncommitted.as_ref().is_some_and(|paths| paths.count() == 0)
        && !detail.standing.as_ref().is_some_and(|standing| standing.sequence_in_progress)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{Landed, OsText, Standing};

    fn reason(
        branch: &str,
        base: &str,
        landed_commits: Option<i32>,
        change: fn(&mut Worktree),
    ) -> Option<String> {
        let mut worktree = Worktree { branch: OsText::new(branch), readable: true, ..Worktree::default() };
        change(&mut worktree);
        let landed = landed_commits.map(|count| Landed {
            landed_commits: count,
            landed: count == 2,
            landed_in: Vec::new(),
            undone_by: Vec::new(),
        });
        let landed_error = Some("cannot tell".into());
        let standing = Standing {
            ahead: 2,
            behind: 0,
            landed,
            landed_error,
            sequence_in_progress: false,
            keeps_branch: true,
            commits: Vec::new(),
        };
        unfinished(
            &worktree,
            Some(&Detail { base_ref: OsText::new(base), standing: Some(standing), ..Detail::default() }),
        )
    }

    #[test]
    fn only_an_unowned_landed_side_worktree_is_finished() {
        let table = [
            (reason("fix", "origin/main", Some(2), |_| ()), None),
            (reason("fix/main", "origin/main", Some(2), |_| ()), None),
            (reason("fix", "origin/main", Some(1), |_| ()), Some("1 of 2 commits landed")),
            (reason("fix", "origin/main", None, |_| ()), Some("cannot tell")),
            (reason("rel/1", "origin/rel/1", Some(2), |_| ()), Some("the base branch's own worktree")),
            (reason("main", "refs/heads/main", Some(2), |_| ()), Some("the base branch's own worktree")),
            (reason("fix", "origin/main", Some(2), |row| row.primary = true), Some("the repository itself")),
            (
                reason("fix", "origin/main", Some(2), |row| row.fate = Fate::Live),
                Some("the agent '' is live"),
            ),
        ];
        for (found, expected) in table {
            assert_eq!(found.as_deref(), expected);
        }
    }
}
