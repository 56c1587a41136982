//! What is on the screen, and what each key and each answer does to it. No I/O.

use ratatui::crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

use super::changes::Proposal;
use super::events::{Answer, Request};
use super::pane::DetailPane;
use super::rows::Rows;
use super::scope::WatchScope;
use crate::cli::draw::{BAD, BOLD, Page, Text, plain, styled};
use crate::error::Error;
use crate::model::{DiskPath, ListingRow, RawText};
use crate::ops::worktree::Listing;

const KEYS: [(&str, &str); 13] = [
    ("↑ ↓ k j", "move; PgUp, PgDn, Home (g) and End (G) move further"),
    ("Enter, a", "go to its agent's pane, or resume its last session; leave that to come back"),
    ("Tab", "give the pane the whole screen, where it scrolls"),
    ("/", "show only the rows that have the words that you type"),
    ("Space", "select the row, or unselect it"),
    ("Esc", "drop the filter and the selection"),
    ("c", "plan a clean-up of the selected rows, or else of the filtered ones, or else of all"),
    ("d, D", "drop the selected rows, or else the one at the cursor; D also ends the processes in them"),
    ("u", "show what the last removal took, to bring it back"),
    ("y", "carry out what c, d or u shows"),
    ("q, Ctrl-C", "quit; a clean-up first ends the step that it is in"),
    ("*", "marks the worktree that you are in"),
    ("✓", "marks one that is finished; STAYS says why another is not"),
];

#[derive(Debug, PartialEq)]
pub enum KeyAction {
    Quit,
    Suspend,
    Request(Request),
}

#[derive(Default)]
pub enum Mode {
    #[default]
    Browsing,
    Filtering,
    /// For `komrad cd`, which has no other mode.
    Picking,
    /// The pane has the whole screen.
    Zoomed,
    Planning,
    Reading(Proposal),
    Changing(String),
}

#[derive(Default)]
pub struct View {
    pub rows: Rows,
    pub pane: DetailPane,
    pub mode: Mode,
    pub is_detailed: bool,
    /// Why the rows are no longer up to date.
    pub failure: Option<Error>,
    /// Shown until the next key.
    pub notice: Option<Text>,
    /// The first row on the screen.
    pub top: usize,
    /// The first line of a page that has the whole screen.
    pub scroll: usize,
    /// How far PgDn goes.
    pub leap: usize,
    pub picked: Option<DiskPath>,
}

fn page_of(error: Error) -> Page {
    let mut page = Page::new();
    page.sentence(plain(""), styled(BAD, error.message));
    page
}

impl View {
    pub fn new(scope: WatchScope) -> View {
        View { rows: Rows::new(scope), ..View::default() }
    }

    pub fn for_picking(scope: WatchScope, outline: Listing) -> View {
        let mut view = View { mode: Mode::Picking, ..View::new(scope) };
        view.rows.filters_by_name = true;
        view.rows.set_listing(outline);
        view
    }

    pub fn is_browsing(&self) -> bool {
        matches!(self.mode, Mode::Browsing)
    }

    pub fn take(&mut self, answer: Answer) {
        match answer {
            Answer::Outline(listing) => self.rows.set_listing(listing),
            Answer::Listing(Ok(listing)) => {
                self.rows.set_listing(listing);
                (self.is_detailed, self.failure) = (true, None);
            }
            Answer::Listing(Err(error)) => self.failure = Some(error),
            Answer::Conflicts(conflicts) => self.rows.set_conflicts(conflicts),
            Answer::Size(dir, measurement) => self.rows.set_size(dir, measurement),
            Answer::Pane(dir, page) => self.pane.take(&dir, page.unwrap_or_else(page_of)),
            Answer::Proposal(_) if !matches!(self.mode, Mode::Planning) => {}
            Answer::Proposal(proposal) | Answer::Changed(proposal) => {
                self.read(proposal.unwrap_or_else(|error| Proposal::report("Failed", page_of(error))))
            }
            Answer::Step(step) => self.mode = Mode::Changing(step),
            Answer::Refusal(error) => self.notice = Some(styled(BAD, error.message)),
        }
    }

    fn read(&mut self, proposal: Proposal) {
        (self.mode, self.scroll) = (Mode::Reading(proposal), 0);
    }

    pub fn press(&mut self, key: KeyEvent) -> Option<KeyAction> {
        self.notice = None;
        if key.modifiers.contains(KeyModifiers::CONTROL) {
            return match key.code {
                KeyCode::Char('c') => Some(KeyAction::Quit),
                // Enter arrives as this if it was typed before the screen was up.
                KeyCode::Char('j') if matches!(self.mode, Mode::Picking) => self.press(KeyCode::Enter.into()),
                KeyCode::Char('z') if !matches!(self.mode, Mode::Changing(_)) => Some(KeyAction::Suspend),
                _ => None,
            };
        }
        let request = match (&self.mode, key.code) {
            (Mode::Picking, KeyCode::Esc) => return Some(KeyAction::Quit),
            (Mode::Picking, KeyCode::Enter) => {
                self.picked = self.rows.current().cloned();
                return self.picked.as_ref().map(|_| KeyAction::Quit);
            }
            (Mode::Filtering | Mode::Picking, code) => {
                self.type_filter(code);
                None
            }
            (Mode::Browsing | Mode::Planning | Mode::Changing(_), KeyCode::Char('q')) => {
                return Some(KeyAction::Quit);
            }
            (Mode::Browsing, code) => self.browse(code),
            (Mode::Changing(_), code) => (code == KeyCode::Esc).then_some(Request::Stop),
            (Mode::Reading(Proposal { change: Some(change), .. }), KeyCode::Char('y')) => {
                let request = Request::Carry(change.clone());
                self.rows.selected.clear();
                self.mode = Mode::Changing("looking again".into());
                Some(request)
            }
            (_, KeyCode::Esc | KeyCode::Tab | KeyCode::Char('q' | 'n' | '?')) => {
                self.mode = Mode::Browsing;
                Some(Request::Stop)
            }
            (_, code) => {
                self.scroll = self.scroll.saturating_add_signed(self.distance(code));
                None
            }
        };
        request.map(KeyAction::Request)
    }

    fn distance(&self, code: KeyCode) -> isize {
        match code {
            KeyCode::Up | KeyCode::Char('k') => -1,
            KeyCode::Down | KeyCode::Char('j') => 1,
            KeyCode::PageUp => -self.leap.cast_signed(),
            KeyCode::PageDown => self.leap.cast_signed(),
            KeyCode::Home | KeyCode::Char('g') => isize::MIN,
            KeyCode::End | KeyCode::Char('G') => isize::MAX,
            _ => 0,
        }
    }

    fn type_filter(&mut self, code: KeyCode) {
        let mut filter = self.rows.filter().to_owned();
        match code {
            KeyCode::Char(character) => filter.push(character),
            KeyCode::Backspace => drop(filter.pop()),
            KeyCode::Enter => self.mode = Mode::Browsing,
            KeyCode::Esc => (self.mode, filter) = (Mode::Browsing, String::new()),
            _ => self.rows.move_cursor(self.distance(code)),
        }
        self.rows.set_filter(filter);
    }

    fn browse(&mut self, code: KeyCode) -> Option<Request> {
        match code {
            KeyCode::Enter | KeyCode::Char('a') => {
                return self.rows.current().cloned().map(Request::FindWayIn);
            }
            KeyCode::Char('c') => return self.plan(),
            KeyCode::Char(key @ ('d' | 'D')) => {
                let at_cursor = self.rows.current().filter(|_| self.rows.selected.is_empty());
                let dirs = Vec::from_iter(self.rows.selected.iter().chain(at_cursor).map(RawText::new));
                if !dirs.is_empty() {
                    self.mode = Mode::Planning;
                    return Some(Request::PlanDrop(dirs, key == 'D'));
                }
            }
            KeyCode::Char('u') => {
                self.mode = Mode::Planning;
                return Some(Request::PlanUndo);
            }
            KeyCode::Tab if self.rows.current().is_some() => (self.mode, self.scroll) = (Mode::Zoomed, 0),
            KeyCode::Char('/') => self.mode = Mode::Filtering,
            KeyCode::Char(' ') => {
                self.rows.toggle_selection();
                self.rows.move_cursor(1);
            }
            KeyCode::Esc => {
                self.rows.selected.clear();
                self.rows.set_filter(String::new());
            }
            KeyCode::Char('?') => {
                let mut page = Page::new();
                page.definitions(KEYS.iter().map(|(key, what)| (styled(BOLD, key), vec![plain(what)])), 12);
                self.read(Proposal::report("Keys", page));
            }
            _ => self.rows.move_cursor(self.distance(code)),
        }
        None
    }

    fn plan(&mut self) -> Option<Request> {
        let rows = &self.rows;
        let rows: Option<Vec<&ListingRow>> = if !rows.selected.is_empty() {
            Some(rows.all().iter().filter(|row| rows.selected.contains(&row.worktree.dir)).collect())
        } else {
            (!rows.filter().trim().is_empty()).then(|| rows.shown().collect())
        };
        // To a clean-up, no targets means all.
        if rows.as_ref().is_some_and(Vec::is_empty) {
            self.notice = Some(plain("With no rows, there is nothing to clean."));
            return None;
        }
        let targets = rows
            .into_iter()
            .flatten()
            .flat_map(|row| [RawText::new(&row.worktree.dir), RawText::new(&row.worktree.branch)]);
        let only = targets.filter(|target| !target.is_empty()).collect();
        self.mode = Mode::Planning;
        Some(Request::PlanCleanup(only))
    }
}
