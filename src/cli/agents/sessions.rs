use std::cmp::Reverse;
use std::collections::BTreeMap;

use clap::{Args, ValueHint};

use crate::cli::draw::{BOLD, Column, DIM, GOOD, Page, Table, Text, WARN, format, plain, styled};
use crate::cli::example;
use crate::cli::output::{self, Exit};
use crate::context::Context;
use crate::error::Result;
use crate::model::text::counted;
use crate::model::{AgentState, DiskPath, WorktreeSession};
use crate::ops::Operation;
use crate::ops::session::{ListSessions, SessionRow};

/// How many ended sessions are shown without `--all`, besides those whose label is wrong.
const LATEST: usize = 20;

/// List the sessions of coding agents, the live ones first
#[derive(Args)]
#[command(after_help = example("komrad sessions --repo ."))]
pub struct SessionsArgs {
    /// Only the sessions of the repository around this directory
    #[arg(long, value_name = "DIR", value_hint = ValueHint::DirPath)]
    repo: Option<DiskPath>,
    /// Show every ended session, and not only the latest twenty
    #[arg(long)]
    all: bool,
    /// Print the response of list-sessions
    #[arg(long)]
    json: bool,
}

impl SessionsArgs {
    pub fn run(self, context: &Context) -> Result<Exit> {
        let mut listing = ListSessions { repo: self.repo }.call(context)?;
        if self.json {
            return output::json(&listing).map(|()| Exit::Success);
        }
        listing.sessions.sort_by_key(|SessionRow { summary, .. }| {
            let waits = summary.state == Some(AgentState::Waiting);
            Reverse((waits, summary.live == Some(true), summary.live.is_none(), summary.used_at))
        });
        let sessions = &listing.sessions;
        let running = sessions.iter().filter(|session| session.summary.live != Some(false)).count();
        let is_shown = |(index, session): &(usize, &SessionRow)| {
            self.all || *index < running + LATEST || session.advisories.iter().flatten().next().is_some()
        };
        let shown: Vec<&SessionRow> =
            sessions.iter().enumerate().filter(is_shown).map(|(_, session)| session).collect();

        let mut page = Page::new();
        shown.iter().for_each(|session| draw(&mut page, session));
        if !shown.is_empty() {
            page.line(&[]);
        }
        warn_of_sharing(&mut page, sessions);
        listing.error.iter().for_each(|error| page.sentence(styled(WARN, "? "), plain(error)));
        page.line(&[plain(totals(sessions, sessions.len() - shown.len()))]);
        page.print().map(|()| Exit::Success)
    }
}

fn state(session: &WorktreeSession) -> Text {
    match (session.live, session.state) {
        (Some(false), _) => styled(DIM, "ended   "),
        (None, _) => styled(WARN, "unknown "),
        (_, Some(AgentState::Waiting)) => styled(WARN.bold(), "waiting "),
        (_, Some(AgentState::Thinking)) => styled(GOOD, "thinking"),
        (_, Some(AgentState::Idle)) => plain("idle    "),
        _ => plain("live    "),
    }
}

/// A path and an id are never cut, since people copy them.
fn draw(page: &mut Page, session: &SessionRow) {
    const INDENT: &str = "          ";
    let SessionRow { summary, .. } = session;
    let place = session.worktree.as_ref().or(session.directory.as_ref());
    let branch = session.branch.as_ref().map(|branch| format!(" on {branch}"));
    let label = session.label.as_ref().map(|label| format!(", labelled {label}"));
    page.line(&[
        state(summary),
        plain("  "),
        styled(BOLD, place.map_or_else(|| "No directory".to_owned(), format::path)),
        styled(DIM, branch.into_iter().chain(label).collect::<String>()),
    ]);
    for text in summary.title.clone().into_iter().chain(format::last_message(summary)) {
        let mut line = Table::new(&[Column::Word(""), Column::Prose("")]);
        line.row([plain(&INDENT[2..]), plain(text)]);
        page.table(&line);
    }
    for subagent in &summary.subagents {
        let place = subagent.directory.as_ref().map(|dir| format!(" in {}", format::path(dir)));
        page.line(&[
            plain(INDENT),
            plain(format!("subagent {subagent}")),
            styled(DIM, place.unwrap_or_default()),
        ]);
    }
    let resume = summary.resume.clone().filter(|_| summary.live == Some(false));
    let name = resume.unwrap_or_else(|| format!("{} {}", summary.provider, summary.id));
    let age = summary.used_at.map(|at| format!("  {} ago", format::age(at.age()))).unwrap_or_default();
    page.line(&[plain(INDENT), styled(DIM, name + &age)]);
    let advisories = session.advisories.iter().flatten().map(|advisory| &advisory.message);
    if let Some(message) = advisories.chain(&session.error).next() {
        page.sentence(styled(WARN, format!("{INDENT}! ")), plain(message));
    }
}

fn warn_of_sharing(page: &mut Page, sessions: &[SessionRow]) {
    let mut shared: BTreeMap<&DiskPath, usize> = BTreeMap::new();
    let sharing =
        sessions.iter().filter(|session| session.shares_with_live.iter().flatten().next().is_some());
    for worktree in sharing.filter_map(|session| session.worktree.as_ref()) {
        *shared.entry(worktree).or_default() += 1;
    }
    for (worktree, count) in shared {
        let warning = format!("{count} live sessions share the working tree {}", format::path(worktree));
        page.sentence(styled(WARN, "! "), styled(WARN, warning));
    }
}

fn totals(sessions: &[SessionRow], hidden: usize) -> String {
    let count =
        |holds: fn(&WorktreeSession) -> bool| sessions.iter().filter(|row| holds(&row.summary)).count();
    let mut line = format!(
        "{}: {} live",
        counted(sessions.len(), "session"),
        count(|session| session.live == Some(true))
    );
    if let waiting @ 1.. = count(|session| session.state == Some(AgentState::Waiting)) {
        line += &format!(", {waiting} waiting for you");
    }
    if hidden > 0 {
        line += &format!("; --all shows {hidden} more");
    }
    line + "."
}
