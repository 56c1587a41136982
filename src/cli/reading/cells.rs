//! The cells and phrases that the tables of worktrees and of branches share.

use std::collections::BTreeSet;

use crate::cli::draw::{BAD, DIM, GOOD, PLAIN, Page, Text, WARN, format, plain, styled};
use crate::model::text::{counted, shell_word};
use crate::model::{
    Checks, Conflicts, DiffStat, Landed, PullRequest, PullRequestState, Reason, ReasonKind, RefName, Review,
    RiskKind, Timestamp, Verdict,
};

pub fn unknown() -> Text {
    styled(DIM, "?")
}

pub fn mark(verdict: &Verdict) -> Text {
    if verdict.is_finished() { styled(GOOD, "✓") } else { plain(" ") }
}

pub fn count(count: Option<i32>) -> Text {
    count.map_or_else(unknown, |count| styled(if count == 0 { DIM } else { PLAIN }, count))
}

pub fn age(at: Option<Timestamp>) -> Text {
    at.map_or_else(unknown, |at| plain(format::age(at.age())))
}

/// Lines added and deleted, or for work that has none, its files.
pub fn work(work: Option<DiffStat>) -> Text {
    let short = |lines: u32| if lines < 10_000 { lines.to_string() } else { format!("{}k", lines / 1000) };
    match work {
        None => unknown(),
        Some(DiffStat { files: 0, .. }) => plain(""),
        Some(DiffStat { files, added: 0, deleted: 0 }) => plain(counted(files as usize, "file")),
        Some(DiffStat { added, deleted, .. }) => plain(format!("+{} -{}", short(added), short(deleted))),
    }
}

/// So many of the commits that are ahead.
pub fn landed(ahead: Option<i32>, landed: Option<&Landed>) -> Text {
    match (ahead, landed) {
        (None, _) => unknown(),
        (Some(0), _) => styled(DIM, "-"),
        (Some(ahead), None) => styled(DIM, format!("?/{ahead}")),
        (Some(ahead), Some(landed)) => {
            let style = match landed.landed_commits {
                0 => PLAIN,
                _ if landed.landed => GOOD,
                _ => WARN,
            };
            styled(style, format!("{}/{ahead}", landed.landed_commits))
        }
    }
}

/// Empty where there is nothing to say, so that the column is usually left out.
pub fn conflicts(conflicts: Option<&Conflicts>) -> Text {
    let Some(conflicts) = conflicts else { return plain("") };
    match (conflicts.with_base.is_empty(), conflicts.with_worktrees.len()) {
        (false, 0) => styled(BAD, "base"),
        (false, count) => styled(BAD, format!("base+{count}")),
        (true, 0) if conflicts.unknown.is_some() => styled(WARN, "?"),
        (true, 0) => plain(""),
        (true, count) => styled(BAD, count),
    }
}

/// Its number, and then how it stands.
pub fn pull_request(found: Option<&PullRequest>) -> [Text; 2] {
    let Some(found) = found else { return Default::default() };
    let style = match found.state {
        PullRequestState::Merged | PullRequestState::Closed => DIM,
        _ if found.checks == Some(Checks::Failing) => BAD,
        _ if found.review == Some(Review::ChangesRequested) => WARN,
        _ => PLAIN,
    };
    [plain(format!("#{}", found.number)).linked_to(&found.url), styled(style, found.words().join(" "))]
}

pub fn upstream(is_gone: Option<bool>) -> Text {
    styled(WARN, if is_gone == Some(true) { "gone" } else { "" })
}

/// How old the oldest news is. A merged one does not change.
pub fn age_of_news<'a>(found: impl Iterator<Item = &'a PullRequest>, page: &mut Page) {
    if let Some(at) = found.filter(|it| it.state != PullRequestState::Merged).map(|it| it.checked_at).min() {
        let age = format::age(at.age());
        page.sentence(plain(""), plain(format!("Pull requests are as of {age} ago; --fetch asks again.")));
    }
}

/// A reason in one short word. With none, the work is finished, and only recent use keeps it.
pub fn stays(reason: Option<&Reason>, landed: Option<&Landed>, verdict: &Verdict) -> Text {
    let Some(reason) = reason else {
        return match verdict.recent {
            None => styled(WARN, ReasonKind::Unknown),
            Some(false) => plain(""),
            Some(true) => plain(ReasonKind::Recent),
        };
    };
    match reason.kind {
        ReasonKind::Unlanded if landed.is_some_and(|landed| !landed.undone_by.is_empty()) => {
            styled(WARN, "undone")
        }
        ReasonKind::Unlanded if !reason.over.is_empty() => plain(reason.over[0]),
        ReasonKind::Unknown => styled(WARN, reason.kind),
        ReasonKind::LongLived | ReasonKind::Risk(RiskKind::Primary) => styled(DIM, reason.kind),
        ReasonKind::Risk(RiskKind::Uncommitted | RiskKind::HiddenEdits) => plain("dirty"),
        ReasonKind::Risk(RiskKind::Sequence) => plain("part-way"),
        ReasonKind::Risk(RiskKind::Occupied) => plain(ReasonKind::Agent),
        ReasonKind::Risk(RiskKind::Unverifiable) => styled(WARN, "orphan"),
        ReasonKind::Risk(RiskKind::UnreferencedCommits) => plain("commits"),
        ReasonKind::Risk(RiskKind::NestedWorktree | RiskKind::NestedRepository) => plain("nested"),
        kind => plain(kind),
    }
}

/// " against origin/main", or nothing where no base was found.
pub fn against(mut bases: BTreeSet<String>) -> String {
    bases.remove("");
    let mut named: Vec<String> = bases.iter().take(3).cloned().collect();
    named.extend((bases.len() > 3).then(|| format!("{} more", bases.len() - 3)));
    if named.is_empty() { String::new() } else { format!(" against {}", named.join(" and ")) }
}

/// The `clean` that covers what was listed, and measures it alike.
pub fn clean_command(all: bool, base: Option<&RefName>) -> String {
    let base = base.map(|base| format!(" --base {}", shell_word(base))).unwrap_or_default();
    format!("komrad clean{}{base}", if all { " --all" } else { "" })
}
