//! Under a listing: the cause of each `?`, who is waiting, and the totals.

use std::collections::BTreeSet;

use super::cells;
use super::notes::Notes;
use super::overview::{LabelledRow, Overview, attendees, bases};
use crate::cli::draw::{Page, WARN, format, plain, styled};
use crate::context::Context;
use crate::model::text::{counted, shell_word};
use crate::model::{AgentState, DiskPath, ListingRow, Worktree};
use crate::worktree::sizes::{self, Together};

pub fn draw(context: &Context, overview: &Overview, page: &mut Page) {
    let lines = &overview.lines();
    let clean_command = cells::clean_command(overview.covers_all, overview.base);
    let mut notes = Notes::counting("worktrees");
    for line in lines {
        causes(line.row).into_iter().for_each(|cause| notes.add(&line.label, cause));
        if let Some(cause) = line.row.conflicts.as_ref().and_then(|conflicts| conflicts.unknown.as_ref()) {
            notes.add(&line.label, &format!("its conflicts are unknown: {cause}"));
        }
    }
    notes.draw(page);
    for dir in &overview.listing.unreadable_dirs {
        page.sentence(styled(WARN, "? "), plain(format!("{} could not be read", format::path(dir))));
    }
    deleted(&overview.listing.deleted_dirs, &clean_command, page);
    let mut conflicts = lines.iter().filter_map(|line| line.row.conflicts.as_ref());
    if conflicts.any(|found| found.with_base.len() + found.with_worktrees.len() > 0) {
        let all = if overview.covers_all { " --all" } else { "" };
        let base = overview.base.map(|base| format!(" --base {}", shell_word(base))).unwrap_or_default();
        page.sentence(
            styled(WARN, "! "),
            plain(format!("some work will conflict: `komrad conflicts{all}{base}` says where")),
        );
    }
    waiting(lines, page);
    cells::age_of_news(lines.iter().filter_map(|line| line.row.detail.as_ref()?.pull_request.as_ref()), page);
    if lines.is_empty() {
        let is_all_there_is = overview.covers_all && !overview.filtered;
        let advice = "No worktrees are known yet. Run komrad inside a git repository.";
        return page.sentence(plain(""), plain(if is_all_there_is { advice } else { "No worktrees." }));
    }
    let all: Vec<&Worktree> = lines.iter().map(|line| &line.row.worktree).collect();
    let Together { usage, is_whole } = sizes::together(context, &all);
    let total = format!("{}{}", if is_whole { "" } else { "at least " }, format::size(usage.size_bytes));
    let against = if overview.grouped { String::new() } else { cells::against(bases(lines)) };
    page.sentence(plain(""), plain(format!("{}{against}, {total}.", counted(all.len(), "worktree"))));
    page.sentence(plain(""), plain(outlook(context, lines, &clean_command)));
}

fn causes(ListingRow { worktree, detail, .. }: &ListingRow) -> BTreeSet<&String> {
    let mut causes: BTreeSet<&String> = worktree.error.iter().chain([&worktree.size_error]).collect();
    causes.extend(&worktree.sessions_error);
    if let Some(detail) = detail {
        let doubts = detail.verdict.stays_because.iter().filter(|reason| reason.kind.is_doubt());
        causes.extend(
            doubts.map(|reason| &reason.message).chain(&detail.status_error).chain(&detail.forge_error),
        );
    }
    causes
}

fn deleted(dirs: &[DiskPath], clean_command: &str, page: &mut Page) {
    let (which, its) = match dirs {
        [] => return,
        [only] => (format!("{} is gone", format::path(only)), "its registration"),
        _ => (format!("{} directories are gone", dirs.len()), "their registrations"),
    };
    let remedy = format!(
        "`{clean_command}` drops {its} once idle; after a move, run `git worktree repair` in the new place"
    );
    page.sentence(styled(WARN, "! "), plain(format!("{which}: {remedy}")));
}

fn waiting(lines: &[LabelledRow], page: &mut Page) {
    let mut waiting = Vec::new();
    for line in lines {
        let attendees = attendees(&line.row.worktree);
        let asking = attendees.iter().filter(|attendee| attendee.state == Some(AgentState::Waiting));
        waiting.extend(asking.map(|attendee| format!("{} in {}", attendee.name, line.label)));
    }
    if !waiting.is_empty() {
        page.sentence(styled(WARN, "Waiting for you: "), plain(waiting.join(", ")));
    }
}

/// Only `clean` looks at ignored files, and those may keep a finished worktree, so this promises no more.
fn outlook(context: &Context, lines: &[LabelledRow], clean_command: &str) -> String {
    let (mut idle, mut in_use) = (Vec::new(), 0);
    for LabelledRow { row, .. } in lines {
        let Some(detail) = row.detail.as_ref().filter(|detail| detail.verdict.is_finished()) else {
            continue;
        };
        if row.here.is_none() && detail.verdict.recent == Some(false) {
            idle.push(&row.worktree);
        } else {
            in_use += 1;
        }
    }
    let Together { usage, is_whole } = sizes::together(context, &idle);
    let most =
        if is_whole { format!(", up to {}", format::size(usage.reclaimable_bytes)) } else { String::new() };
    match (idle.len(), in_use) {
        (0, 0) => "None is finished.".to_owned(),
        (0, count) => format!("{count} finished, but not yet idle for a day."),
        (count, _) => format!("{count} finished and idle{most}: `{clean_command}` shows what can go."),
    }
}
