//! Draws the table of a listing.

use std::collections::BTreeSet;

use super::cells;
use crate::cli::draw::{BAD, BOLD, Column, DIM, PLAIN, Page, Table, Text, WARN, format, plain, styled};
use crate::model::{AgentState, RefName, Worktree};
use crate::ops::worktree::{Listing, ListingRow};
use crate::worktree;

pub struct Overview<'a> {
    pub listing: &'a Listing,
    pub covers_all: bool,
    /// The rows are sorted by repository, and each repository gets a heading.
    pub grouped: bool,
    /// Some worktrees were left out.
    pub filtered: bool,
    /// The base that the caller named.
    pub base: Option<&'a RefName>,
}

/// A row, with what is known of it only beside the others.
pub struct LabelledRow<'a> {
    pub row: &'a ListingRow,
    pub label: String,
}

impl Overview<'_> {
    pub fn page(&self) -> Page {
        let mut page = Page::new();
        if !self.listing.worktrees.is_empty() {
            page.table(&self.table_alone());
            page.line(&[]);
        }
        page
    }

    pub fn table_alone(&self) -> Table {
        self.table(&self.lines())
    }

    pub fn lines(&self) -> Vec<LabelledRow<'_>> {
        let rows = &self.listing.worktrees;
        let worktrees: Vec<&Worktree> = rows.iter().map(|row| &row.worktree).collect();
        rows.iter().zip(worktree::labels(&worktrees)).map(|(row, label)| LabelledRow { row, label }).collect()
    }

    fn table(&self, lines: &[LabelledRow]) -> Table {
        use Column::*;
        let mut table = Table::new(&[
            Word(""),
            Name("REPO"),
            Name("BRANCH"),
            Prose("WHO"),
            Figure("WORK"),
            Number("DIRTY"),
            Extra("BEHIND"),
            Number("LANDED"),
            Word("UPSTREAM"),
            Word("PR"),
            Prose("STATE"),
            Number("CONFLICTS"),
            Number("SIZE"),
            Number("AGE"),
            Word("STAYS"),
            Spare("DIRECTORY"),
        ]);
        for group in lines.chunk_by(|one, next| one.row.worktree.repo_dir == next.row.worktree.repo_dir) {
            let repo = &group[0].row.worktree.repo_dir;
            if self.grouped {
                let name = if repo.is_empty() { "no repository".into() } else { format::path(repo) };
                table.heading(styled(BOLD, name + &cells::against(bases(group))));
            }
            let repo =
                repo.path().file_name().filter(|_| self.covers_all && !self.grouped).unwrap_or_default();
            group.iter().for_each(|line| table.row(line.cells(styled(DIM, repo.display()))));
        }
        table
    }
}

pub fn bases(lines: &[LabelledRow]) -> BTreeSet<String> {
    lines.iter().filter_map(|line| Some(line.row.detail.as_ref()?.base_ref.to_string())).collect()
}

impl LabelledRow<'_> {
    fn cells(&self, repo: Text) -> [Text; 16] {
        let here = self.row.here == Some(true);
        let (worktree, detail) = (&self.row.worktree, self.row.detail.as_ref());
        let standing = detail.and_then(|detail| detail.standing.as_ref());
        let landed = standing.and_then(|standing| standing.landed.as_ref());
        let dirty = detail.and_then(|detail| detail.uncommitted.as_ref()).map(|paths| paths.count());
        let [number, state] = cells::pull_request(detail.and_then(|detail| detail.pull_request.as_ref()));
        let (mark, stays) = match detail {
            None => (plain(" "), styled(WARN, "unknown")),
            Some(detail) if here && detail.verdict.is_finished() => (plain(" "), plain("here")),
            Some(detail) => (
                cells::mark(&detail.verdict),
                cells::stays(detail.verdict.stays_because.first(), landed, &detail.verdict),
            ),
        };
        [
            if here { styled(BOLD, "*") } else { mark },
            repo,
            styled(if worktree.readable && worktree.error.is_none() { PLAIN } else { BAD }, &self.label),
            who(worktree),
            cells::work(detail.and_then(|detail| detail.work)),
            dirty.map_or_else(cells::unknown, |count| styled(if count == 0 { DIM } else { WARN }, count)),
            cells::count(standing.map(|standing| standing.behind)),
            cells::landed(standing.map(|standing| standing.ahead), landed),
            cells::upstream(detail.and_then(|detail| detail.upstream_gone)),
            number,
            state,
            cells::conflicts(self.row.conflicts.as_ref()),
            plain(format::known_size(worktree.size_bytes)),
            cells::age(detail.and_then(|detail| detail.used_at)),
            stays,
            styled(DIM, format::path(&worktree.dir)),
        ]
    }
}

/// An agent by its name, or a live session by its provider.
pub struct Attendee<'a> {
    pub name: &'a str,
    pub state: Option<AgentState>,
    word: &'static str,
}

/// Those who wait for a person come first.
pub fn attendees(worktree: &Worktree) -> Vec<Attendee<'_>> {
    let agents = worktree.agent.iter().chain(&worktree.occupants).map(|agent| Attendee {
        name: &agent.name,
        state: Some(agent.state)
            .filter(|state| agent.archived_at.is_none() || *state == AgentState::FailedToCleanup),
        word: format::state(agent),
    });
    let mut all: Vec<Attendee> = agents.collect();
    // An agent's program keeps a session too, so one in the same state is taken to be that.
    let mut unmatched: Vec<AgentState> = all.iter().filter_map(|agent| agent.state).collect();
    for session in worktree.sessions.iter().flatten().filter(|session| session.live == Some(true)) {
        if let Some(agent) = unmatched.iter().position(|state| session.state == Some(*state)) {
            unmatched.remove(agent);
            continue;
        }
        all.push(Attendee {
            name: &session.provider,
            state: session.state,
            word: format::session_state(session),
        });
    }
    all.sort_by_key(|attendee| (attendee.state != Some(AgentState::Waiting), attendee.state.is_none()));
    all
}

fn who(worktree: &Worktree) -> Text {
    let attendees = attendees(worktree);
    let Some((first, others)) = attendees.split_first() else {
        return if worktree.sessions_error.is_some() { cells::unknown() } else { plain("") };
    };
    let style = match first.state {
        Some(AgentState::FailedToCreate | AgentState::FailedToCleanup) => BAD,
        Some(AgentState::Waiting) => WARN,
        _ => PLAIN,
    };
    let others = if others.is_empty() { String::new() } else { format!("+{}", others.len()) };
    styled(style, format!("{}{others}: {}", first.word, first.name))
}
