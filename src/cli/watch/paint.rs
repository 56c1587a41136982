//! Lays the view out on the screen.

use std::cmp::Reverse;
use std::num::NonZeroU16;
use std::sync::LazyLock;

use anstyle::{AnsiColor, Effects};
use ratatui::Frame;
use ratatui::buffer::CellDiffOption;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::{Color, Modifier, Style};
use ratatui::text::{self, Span};
use ratatui::widgets::{Block, Borders};

use super::rows::{Rows, waiting};
use super::view::{Mode, View};
use crate::cli::draw::{BAD, BOLD, DIM, Line, Page, Text, WARN, format, plain, styled};
use crate::model::text::counted;
use crate::model::{AgentState, ListingRow, PullRequest};

/// From this width on, the pane is beside the rows, and not below them.
const WIDE: u16 = 150;
const PANE_WIDTH: u16 = 62;
/// For the marks of the cursor and of a selection.
const GUTTER: usize = 2;
const LONGEST_NOTICE: usize = 3;
/// The sessions' messages get one in so many of the screen's lines.
const ROWS_PER_MESSAGE: u16 = 8;

pub fn frame(frame: &mut Frame, view: &mut View) {
    view.rows.bring_table_up_to_date();
    let mut top: Vec<Line> = [heading(view)].into_iter().chain(who_waits(&view.rows)).collect();
    top.extend(last_messages(&view.rows).take((frame.area().height / ROWS_PER_MESSAGE).into()));
    let bottom = footing(view, frame.area().width.into());
    let height = |lines: &[Line]| Constraint::Length(lines.len() as u16);
    let [above, body, below] =
        Layout::vertical([height(&top), Constraint::Fill(1), height(&bottom)]).areas(frame.area());
    put(frame, above, &top);
    put(frame, below, &bottom);
    view.leap = usize::from(body.height.saturating_sub(2).max(1));
    match &view.mode {
        Mode::Reading(proposal) => {
            view.scroll = page(frame, body, proposal.title, Some(&proposal.page), view.scroll)
        }
        Mode::Zoomed => view.scroll = page(frame, body, "", view.pane.page(&view.rows), view.scroll),
        _ => rows_and_pane(frame, body, view),
    }
}

fn heading(view: &View) -> Line {
    let rows = &view.rows;
    let place = rows.scope.repo.as_ref().map_or_else(|| "all repositories".to_owned(), format::path);
    let mut counts = counted(rows.all().len(), "worktree");
    if rows.shown().len() < rows.all().len() {
        counts = format!("{} of {counts}", rows.shown().len());
    }
    if !rows.selected.is_empty() {
        counts += &format!(", {} selected", rows.selected.len());
    }
    let details = rows.all().iter().filter_map(|row| row.detail.as_ref());
    let counts = match details.filter(|detail| detail.verdict.is_finished()).count() {
        _ if rows.all().is_empty() && !view.is_detailed => "reading…".to_owned(),
        _ if !view.is_detailed => counts + ", reading…",
        0 => counts,
        count => format!("{counts}, {count} finished"),
    };
    vec![styled(BOLD, "komrad  "), plain(counts), styled(DIM, format!("  {place}"))]
}

/// It is there whatever the filter, and wherever the rows have been scrolled to.
fn who_waits(rows: &Rows) -> Option<Line> {
    let mut names = Vec::new();
    for row in rows.all() {
        names
            .extend(waiting(row).iter().map(|name| format!("{name} in {}", format::worktree(&row.worktree))));
    }
    let label = styled(WARN.bold(), format!("{} waiting for you: ", names.len()));
    (!names.is_empty()).then(|| vec![label, styled(WARN, names.join(", "))])
}

/// Questions first, then the latest answers.
fn last_messages(rows: &Rows) -> impl Iterator<Item = Line> {
    let mut lines = Vec::new();
    for ListingRow { worktree, .. } in rows.all() {
        for session in worktree.sessions.iter().flatten() {
            let Some(message) = format::last_message(session) else { continue };
            let asks = session.state == Some(AgentState::Waiting);
            let who = styled(DIM, format!("{} in {} ", session.provider, format::worktree(worktree)));
            lines.push((Reverse((asks, session.used_at)), &session.id, vec![who, plain(message)]));
        }
    }
    lines.sort_by_key(|(order, id, _)| (*order, *id));
    // One with a subagent is in two rows.
    lines.dedup_by_key(|(_, id, _)| *id);
    lines.into_iter().map(|(.., line)| line)
}

fn footing(view: &View, width: usize) -> Vec<Line> {
    let (mut page, filter) = (Page::new(), view.rows.filter());
    if let Some(notice) = &view.notice {
        page.sentence(plain(""), notice.clone());
    }
    if let Some(failure) = &view.failure {
        page.sentence(styled(BAD, "Not up to date: "), plain(&failure.message));
    }
    let (lead, keys) = match &view.mode {
        Mode::Browsing if filter.is_empty() => {
            (String::new(), "Enter attach  / filter  Space select  c clean  d drop  u undo  ? keys  q quit")
        }
        Mode::Browsing => (format!("/{filter}  "), "Esc show all  Enter attach  c clean these  ? keys"),
        Mode::Filtering => (format!("/{filter}▏ "), "Enter keep  Esc drop"),
        Mode::Picking => (format!("cd {filter}▏ "), "Type to narrow  ↑↓ move  Enter go there  Esc stay here"),
        Mode::Planning => ("Making the plan…  ".into(), "Esc cancel"),
        Mode::Changing(step) => (format!("{step}…  "), "Esc stop after this step"),
        Mode::Reading(proposal) if proposal.change.is_some() => {
            ("y go ahead  ".into(), "Esc change nothing  ↑↓ scroll")
        }
        Mode::Reading(_) | Mode::Zoomed => (String::new(), "Esc back  ↑↓ scroll"),
    };
    let keys = vec![styled(BOLD, lead), styled(DIM, keys)];
    page.lines_within(width).into_iter().take(LONGEST_NOTICE).chain([keys]).collect()
}

fn rows_and_pane(frame: &mut Frame, body: Rect, view: &mut View) {
    if view.rows.current().is_none() {
        let none = if view.rows.all().is_empty() { "No worktrees." } else { "No row fits the filter." };
        return put(frame, body, &[vec![], vec![styled(DIM, if view.is_detailed { none } else { "" })]]);
    }
    let [table, pane] = if body.width >= WIDE {
        Layout::horizontal([Constraint::Fill(1), Constraint::Length(PANE_WIDTH)]).spacing(2).areas(body)
    } else {
        let most = if body.height < 8 { body.height } else { body.height / 5 * 3 };
        let height = (view.rows.all().len() + 1).min(most.into()) as u16;
        Layout::vertical([Constraint::Length(height), Constraint::Fill(1)]).areas(body)
    };
    rows(frame, table, view);
    page(frame, pane, "", view.pane.page(&view.rows), 0);
}

fn rows(frame: &mut Frame, area: Rect, view: &mut View) {
    let (rows, room) = (&mut view.rows, usize::from(area.height.saturating_sub(1).max(1)));
    let (cursor, last_top) = (rows.cursor(), rows.shown().len().saturating_sub(room));
    view.top = view.top.clamp((cursor + 1).saturating_sub(room), cursor).min(last_top);
    view.leap = room;
    let mut lines = rows.lines(usize::from(area.width).saturating_sub(GUTTER), view.top, room);
    let Some((titles, drawn)) = lines.split_first_mut() else { return };
    titles.insert(0, plain(" ".repeat(GUTTER)));
    for (line, (place, row)) in drawn.iter_mut().zip(rows.shown().enumerate().skip(view.top)) {
        let selection = if rows.selected.contains(&row.worktree.dir) { '+' } else { ' ' };
        line.insert(0, styled(BOLD, format!("{}{selection}", if place == cursor { '>' } else { ' ' })));
    }
    put(frame, area, &lines);
    for ((place, line), row) in area.rows().zip(&lines).skip(1).zip(rows.shown().skip(view.top)) {
        if let Some(found) = row.detail.as_ref().and_then(|detail| detail.pull_request.as_ref()) {
            link(frame, place, line, found);
        }
    }
    if let Some(row) = area.rows().nth(1 + cursor - view.top) {
        frame.buffer_mut().set_style(row, Style::new().fg(Color::Reset).reversed().not_dim());
    }
}

/// Makes the pull request's number in a row a link. Only the cells that change are sent, so each carries the
/// address, and one id joins them.
fn link(frame: &mut Frame, place: Rect, line: &Line, PullRequest { number, url, .. }: &PullRequest) {
    let is_web = url.starts_with("https://") || url.starts_with("http://");
    let number = format!("#{number}");
    let at = line.iter().rposition(|text| text.as_str() == number);
    let Some(at) = at.filter(|_| is_web && url.bytes().all(|byte| byte.is_ascii_graphic())) else { return };
    let before = line[..at].iter().map(|text| span(text).width()).sum();
    for position in place.positions().skip(before).take(number.len()) {
        let cell = &mut frame.buffer_mut()[position];
        let linked = format!("\x1b]8;id=komrad;{url}\x1b\\{}\x1b]8;;\x1b\\", cell.symbol());
        cell.set_symbol(&linked).set_diff_option(CellDiffOption::ForcedWidth(NonZeroU16::MIN));
    }
}

/// Under a rule that says how much of it is out of sight. Gives the line that it was scrolled to.
fn page(frame: &mut Frame, area: Rect, title: &str, page: Option<&Page>, scroll: usize) -> usize {
    let lines =
        page.map_or_else(|| vec![vec![styled(DIM, "reading…")]], |page| page.lines_within(area.width.into()));
    let mut rule = Block::new().borders(Borders::TOP).border_style(Modifier::DIM);
    let inner = rule.inner(area);
    let hidden = lines.len().saturating_sub(inner.height.into());
    let scroll = scroll.min(hidden);
    if !title.is_empty() {
        rule = rule.title(Span::styled(format!("{title} "), Style::new().bold().not_dim()));
    }
    if hidden > scroll {
        rule = rule.title(
            text::Line::from(format!(" {} below", counted(hidden - scroll, "more line"))).right_aligned(),
        );
    }
    frame.render_widget(rule, area);
    put(frame, inner, &lines[scroll..]);
    scroll
}

fn put(frame: &mut Frame, area: Rect, lines: &[Line]) {
    for (row, line) in area.rows().zip(lines) {
        frame.render_widget(text::Line::from_iter(line.iter().map(span)), row);
    }
}

fn span(text: &Text) -> Span<'_> {
    static HAS_COLOUR: LazyLock<bool> =
        LazyLock::new(|| anstream::AutoStream::choice(&std::io::stdout()) != anstream::ColorChoice::Never);
    let colour = match text.style().get_fg_color().filter(|_| *HAS_COLOUR) {
        Some(anstyle::Color::Ansi(AnsiColor::Green)) => Color::Green,
        Some(anstyle::Color::Ansi(AnsiColor::Yellow)) => Color::Yellow,
        Some(anstyle::Color::Ansi(AnsiColor::Red)) => Color::Red,
        _ => Color::Reset,
    };
    let mut style = Style::new().fg(colour);
    for (effect, modifier) in [(Effects::BOLD, Modifier::BOLD), (Effects::DIMMED, Modifier::DIM)] {
        if text.style().get_effects().contains(effect) {
            style = style.add_modifier(modifier);
        }
    }
    Span::styled(text.as_str(), style)
}
