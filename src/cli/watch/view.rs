//! What is on the screen, and what each key and each answer does to it. No I/O.

use ratatui::crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

use super::Scope;
use super::board::Board;
use super::changes::Proposal;
use super::errands::Errand;
use super::pane::Pane;
use crate::cache::Measurement;
use crate::cli::draw::{BAD, BOLD, Page, Text, plain, styled};
use crate::cli::reading::Outlook;
use crate::error::{Error, Result};
use crate::model::{ListingRow, OsText};
use crate::ops::worktree::Listing;

const KEYS: [(&str, &str); 12] = [
    ("↑ ↓ k j", "move; PgUp, PgDn, Home (g) and End (G) move further"),
    ("Enter, a", "go to its agent's pane, or resume its last session; leave that to come back"),
    ("Tab", "give the pane the whole screen, where it scrolls"),
    ("/", "show only the rows that have the words that you type"),
    ("Space", "select the row, or unselect it"),
    ("Esc", "drop the filter and the selection"),
    ("c", "plan a clean-up of the selected rows, or else of the filtered ones, or else of all"),
    ("u", "show what the last removal took, to bring it back"),
    ("y", "carry out what c or u shows"),
    ("q, Ctrl-C", "quit; a clean-up first ends the step that it is in"),
    ("*", "marks the worktree that you are in"),
    ("✓", "marks one that is finished; STAYS says why another is not"),
];

pub enum Answer {
    /// Rows that lack their details, and an outlook with nothing in it.
    Outline(Listing, Box<Outlook>),
    Listing(Result<Listing>),
    Outlook(Outlook),
    Size(OsText, Measurement),
    Pane(OsText, Result<Page>),
    Proposal(Result<Proposal>),
    /// What a change is doing now.
    Step(String),
    /// What came of a change. It may be a new proposal, where the old no longer held.
    Changed(Result<Proposal>),
    Refusal(Error),
}

#[derive(Debug, PartialEq)]
pub enum Wish {
    Quit,
    Suspend,
    Errand(Errand),
}

#[derive(Default)]
pub enum Mode {
    #[default]
    Browsing,
    Filtering,
    /// The pane has the whole screen.
    Zoomed,
    Planning,
    Reading(Proposal),
    Changing(String),
}

#[derive(Default)]
pub struct View {
    pub board: Board,
    pub pane: Pane,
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
}

fn page_of(error: Error) -> Page {
    let mut page = Page::new();
    page.sentence(plain(""), styled(BAD, error.message));
    page
}

impl View {
    pub fn new(scope: Scope) -> View {
        View { board: Board::new(scope), ..View::default() }
    }

    pub fn is_browsing(&self) -> bool {
        matches!(self.mode, Mode::Browsing)
    }

    pub fn take(&mut self, answer: Answer) {
        match answer {
            Answer::Outline(listing, outlook) => self.board.set_listing(listing, Some(*outlook)),
            Answer::Listing(Ok(listing)) => {
                self.board.set_listing(listing, None);
                (self.is_detailed, self.failure) = (true, None);
            }
            Answer::Listing(Err(error)) => self.failure = Some(error),
            Answer::Outlook(outlook) => self.board.set_outlook(outlook),
            Answer::Size(dir, measurement) => self.board.set_size(dir, measurement),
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

    pub fn press(&mut self, key: KeyEvent) -> Option<Wish> {
        self.notice = None;
        if key.modifiers.contains(KeyModifiers::CONTROL) {
            return match key.code {
                KeyCode::Char('c') => Some(Wish::Quit),
                KeyCode::Char('z') if !matches!(self.mode, Mode::Changing(_)) => Some(Wish::Suspend),
                _ => None,
            };
        }
        let errand = match (&self.mode, key.code) {
            (Mode::Filtering, code) => {
                self.type_filter(code);
                None
            }
            (Mode::Browsing | Mode::Planning | Mode::Changing(_), KeyCode::Char('q')) => {
                return Some(Wish::Quit);
            }
            (Mode::Browsing, code) => self.browse(code),
            (Mode::Changing(_), code) => (code == KeyCode::Esc).then_some(Errand::Stop),
            (Mode::Reading(Proposal { change: Some(change), .. }), KeyCode::Char('y')) => {
                let errand = Errand::Carry(change.clone());
                self.board.selected.clear();
                self.mode = Mode::Changing("looking again".into());
                Some(errand)
            }
            (_, KeyCode::Esc | KeyCode::Tab | KeyCode::Char('q' | 'n' | '?')) => {
                self.mode = Mode::Browsing;
                Some(Errand::Stop)
            }
            (_, code) => {
                self.scroll = self.scroll.saturating_add_signed(self.distance(code));
                None
            }
        };
        errand.map(Wish::Errand)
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
        let mut filter = self.board.filter().to_owned();
        match code {
            KeyCode::Char(character) => filter.push(character),
            KeyCode::Backspace => drop(filter.pop()),
            KeyCode::Enter => self.mode = Mode::Browsing,
            KeyCode::Esc => (self.mode, filter) = (Mode::Browsing, String::new()),
            _ => self.board.move_cursor(self.distance(code)),
        }
        self.board.set_filter(filter);
    }

    fn browse(&mut self, code: KeyCode) -> Option<Errand> {
        match code {
            KeyCode::Enter | KeyCode::Char('a') => {
                return self.board.current().cloned().map(Errand::FindWayIn);
            }
            KeyCode::Char('c') => return self.plan(),
            KeyCode::Char('u') => {
                self.mode = Mode::Planning;
                return Some(Errand::PlanUndo);
            }
            KeyCode::Tab if self.board.current().is_some() => (self.mode, self.scroll) = (Mode::Zoomed, 0),
            KeyCode::Char('/') => self.mode = Mode::Filtering,
            KeyCode::Char(' ') => {
                self.board.toggle_selection();
                self.board.move_cursor(1);
            }
            KeyCode::Esc => {
                self.board.selected.clear();
                self.board.set_filter(String::new());
            }
            KeyCode::Char('?') => {
                let mut page = Page::new();
                page.definitions(KEYS.iter().map(|(key, what)| (styled(BOLD, key), vec![plain(what)])), 12);
                self.read(Proposal::report("Keys", page));
            }
            _ => self.board.move_cursor(self.distance(code)),
        }
        None
    }

    fn plan(&mut self) -> Option<Errand> {
        let board = &self.board;
        let rows: Option<Vec<&ListingRow>> = if !board.selected.is_empty() {
            Some(board.rows().iter().filter(|row| board.selected.contains(&row.worktree.dir)).collect())
        } else {
            (!board.filter().trim().is_empty()).then(|| board.shown().collect())
        };
        // To a clean-up, no targets means all.
        if rows.as_ref().is_some_and(Vec::is_empty) {
            self.notice = Some(plain("With no rows, there is nothing to clean."));
            return None;
        }
        let targets = rows.into_iter().flatten().flat_map(|row| [&row.worktree.dir, &row.worktree.branch]);
        let only = targets.filter(|target| !target.is_empty()).cloned().collect();
        self.mode = Mode::Planning;
        Some(Errand::PlanCleanup(only))
    }
}
