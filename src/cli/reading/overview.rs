//! Draws a listing: the table, the cause of each `?` in it, and the totals.

use std::path::Path;

use crate::cli::draw::{BAD, BOLD, Column, DIM, GOOD, PLAIN, Page, Table, Text, WARN, format, plain, styled};
use crate::model::text::counted;
use crate::model::{AgentState, Worktree};
use crate::ops::worktree::{Listing, ListingRow};
use crate::worktree;

/// With `grouped`, the rows are sorted by repository, and each repository gets a heading.
pub fn draw(listing: &Listing, covers_all: bool, grouped: bool) -> Page {
    use Column::*;
    let (mut page, rows) = (Page::new(), &listing.worktrees);
    let here = worktree::canonical(Path::new(".")).ok();
    let here = here.as_deref().and_then(worktree::worktree_around);
    let mut table = Table::new(&[
        Word(""),
        Name("REPO"),
        Name("BRANCH"),
        Prose("AGENT"),
        Number("DIRTY"),
        Number("AHEAD"),
        Number("BEHIND"),
        Number("LANDED"),
        Number("SIZE"),
        Number("AGE"),
        Spare("DIRECTORY"),
    ]);
    for (index, row) in rows.iter().enumerate() {
        let repo = &row.worktree.repo_dir;
        if grouped && (index == 0 || rows[index - 1].worktree.repo_dir != *repo) {
            table.heading(styled(
                BOLD,
                if repo.is_empty() { "no repository".into() } else { format::path(repo) },
            ));
        }
        let mark = match here == Some(row.worktree.dir.path()) {
            true => styled(BOLD, "*"),
            false if row.detail.as_ref().is_some_and(|detail| detail.verdict.is_finished()) => {
                styled(GOOD, "✓")
            }
            false => plain(" "),
        };
        let repo = repo.path().file_name().filter(|_| covers_all && !grouped).unwrap_or_default();
        table.row([mark, styled(DIM, repo.display())].into_iter().chain(cells(row)).collect::<Vec<_>>());
    }
    if !rows.is_empty() {
        page.table(&table);
        page.line(&[]);
    }
    problems(listing, &mut page);
    page.sentence(plain(""), plain(summary(rows)));
    page
}

fn cells(ListingRow { worktree, detail }: &ListingRow) -> [Text; 9] {
    let unknown = || styled(DIM, "?");
    let count = |count: i32, style| styled(if count == 0 { DIM } else { style }, count);
    let standing = detail.as_ref().and_then(|detail| detail.standing.as_ref());
    let dirty = detail
        .as_ref()
        .and_then(|detail| detail.uncommitted.as_ref())
        .map(|paths| count(paths.count() as i32, WARN));
    let landed = standing.and_then(|standing| {
        let landed = standing.landed.as_ref()?;
        let style = if landed.landed {
            GOOD
        } else if landed.landed_commits > 0 {
            WARN
        } else {
            PLAIN
        };
        Some(if standing.ahead == 0 {
            styled(DIM, "-")
        } else {
            styled(style, format!("{}/{}", landed.landed_commits, standing.ahead))
        })
    });
    let agent = worktree.agent.as_ref().map(|agent| {
        let others = if worktree.occupants.is_empty() {
            String::new()
        } else {
            format!("+{}", worktree.occupants.len())
        };
        let style = match agent.state {
            AgentState::FailedToCreate | AgentState::FailedToCleanup => BAD,
            AgentState::Waiting => WARN,
            _ => PLAIN,
        };
        styled(style, format!("{}{others}: {}", format::state(agent), agent.name))
    });
    [
        styled(
            if worktree.readable && worktree.error.is_none() { PLAIN } else { BAD },
            format::worktree(worktree),
        ),
        agent.unwrap_or_default(),
        dirty.unwrap_or_else(unknown),
        standing.map_or_else(unknown, |standing| count(standing.ahead, PLAIN)),
        standing.map_or_else(unknown, |standing| count(standing.behind, PLAIN)),
        landed.unwrap_or_else(unknown),
        plain(format::known_size(worktree.size_bytes)),
        worktree.last_active_at.map_or_else(unknown, |at| plain(format::age(at.age()))),
        styled(DIM, format::path(&worktree.dir)),
    ]
}

/// Says why each `?` is there, once for each cause.
fn problems(listing: &Listing, page: &mut Page) {
    let mut causes: Vec<(&String, Vec<String>)> = Vec::new();
    for ListingRow { worktree, detail } in &listing.worktrees {
        let from_git = detail.iter().flat_map(|detail| {
            [&detail.status_error, &detail.base_error]
                .into_iter()
                .chain(detail.standing.iter().map(|standing| &standing.landed_error))
        });
        for cause in from_git
            .flatten()
            .chain(&worktree.error)
            .chain([&worktree.size_error])
            .filter(|cause| !cause.is_empty())
        {
            match causes.iter_mut().find(|(known, _)| *known == cause) {
                Some((_, names)) => names.push(format::worktree(worktree)),
                None => causes.push((cause, vec![format::worktree(worktree)])),
            }
        }
    }
    for (cause, names) in causes {
        let whose = if names.len() > 2 { counted(names.len(), "worktree") } else { names.join(", ") };
        page.sentence(styled(WARN, "? "), plain(format!("{whose}: {cause}")));
    }
    for dir in &listing.unreadable_dirs {
        page.sentence(styled(WARN, "? "), plain(format!("{} could not be read", format::path(dir))));
    }
}

/// A worktree inside another, as under `.claude/worktrees`, is already part of that one's size.
fn total_size(worktrees: &[&Worktree], size: fn(&Worktree) -> Option<i64>) -> String {
    let is_nested = |inner: &Worktree| {
        worktrees.iter().any(|outer| inner.dir != outer.dir && inner.dir.path().starts_with(&outer.dir))
    };
    format::total_size(worktrees.iter().copied().filter(|worktree| !is_nested(worktree)).map(size))
}

fn summary(rows: &[ListingRow]) -> String {
    if rows.is_empty() {
        return "No worktrees are known yet. Run komrad inside a git repository.".into();
    }
    let all: Vec<&Worktree> = rows.iter().map(|row| &row.worktree).collect();
    let finished: Vec<&Worktree> = rows
        .iter()
        .filter(|row| row.detail.as_ref().is_some_and(|detail| detail.verdict.is_finished()))
        .map(|row| &row.worktree)
        .collect();
    let outlook = match finished.len() {
        0 => "None is finished.".to_owned(),
        count => {
            let back = total_size(&finished, |worktree| worktree.reclaimable_bytes);
            format!("{count} finished would give back {back}: `komrad prune`")
        }
    };
    let total = total_size(&all, |worktree| worktree.size_bytes);
    format!("{}, {total}. {outlook}", counted(rows.len(), "worktree"))
}
