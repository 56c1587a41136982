//! The view on ratatui's test back end. tests/cli/watch.rs has it on a real terminal.

use proptest::prelude::*;
use ratatui::Terminal;
use ratatui::backend::TestBackend;
use ratatui::crossterm::event::KeyCode;

use super::changes::{Change, Proposal};
use super::events::{Answer, Request};
use super::paint;
use super::scope::WatchScope;
use super::view::{KeyAction, View};
use crate::cli::draw::{Page, plain};
use crate::error::Code;
use crate::model::{AgentState, DiskPath, ListingRow, RawText, RefName, Worktree, WorktreeAgent};
use crate::ops::worktree::Listing;

fn listing(branches: &[String], waiting: &str) -> Listing {
    let row = |branch: &String| {
        let agent = (branch == waiting).then(|| WorktreeAgent {
            id: "1".into(),
            name: "helper".into(),
            state: AgentState::Waiting,
            archived_at: None,
            adopted: false,
        });
        let (dir, branch) = (DiskPath::new(format!("/trees/{branch}")), RefName::new(branch));
        ListingRow {
            worktree: Worktree { dir, branch, agent, readable: true, ..Worktree::default() },
            ..ListingRow::default()
        }
    };
    Listing {
        worktrees: branches.iter().map(row).collect(),
        dirs: vec![],
        unreadable_dirs: vec![],
        deleted_dirs: vec![],
    }
}

fn numbered(count: usize) -> Vec<String> {
    (0..count).map(|number| format!("b{number:03}")).collect()
}

fn view_of(branches: &[String]) -> View {
    let mut view = View::new(WatchScope { repo: Some(DiskPath::new("/repo")), ..WatchScope::default() });
    view.take(Answer::Outline(listing(branches, "")));
    view
}

fn screen(view: &mut View, width: u16, height: u16) -> Vec<String> {
    let mut terminal = Terminal::new(TestBackend::new(width, height)).unwrap();
    terminal.draw(|frame| paint::frame(frame, view)).unwrap();
    let buffer = terminal.backend().buffer();
    (0..height).map(|y| (0..width).map(|x| buffer[(x, y)].symbol()).collect()).collect()
}

fn at_cursor(view: &mut View) -> String {
    screen(view, 80, 24).into_iter().find(|line| line.starts_with('>')).unwrap()
}

/// What the last key asks for.
fn press(view: &mut View, keys: &str) -> Option<KeyAction> {
    let code = |key| match key {
        '\n' => KeyCode::Enter,
        '\t' => KeyCode::Tab,
        '\x1b' => KeyCode::Esc,
        other => KeyCode::Char(other),
    };
    keys.chars().fold(None, |_, key| view.press(code(key).into()))
}

#[test]
fn who_starts_to_wait_goes_on_top_and_the_cursor_keeps_its_worktree() {
    let mut view = view_of(&numbered(1000));
    press(&mut view, "j");
    view.take(Answer::Listing(Ok(listing(&numbered(1000), "b700"))));
    let lines = screen(&mut view, 80, 24);
    assert_eq!(lines[1].trim_end(), "1 waiting for you: helper in b700");
    assert!(lines[3].contains("b700") && lines[3].contains("waiting: helper"), "{lines:#?}");
    assert!(at_cursor(&mut view).contains("b001"));
    press(&mut view, "G");
    assert!(at_cursor(&mut view).contains("b999"));
    assert!(screen(&mut view, 80, 24)[1].contains("helper in b700"));
}

#[test]
fn a_clean_up_covers_the_selection_or_else_what_the_filter_shows_and_never_all_by_mistake() {
    let plan_for = |branches: &[&str]| {
        let targets = branches.iter().flat_map(|branch| [format!("/trees/{branch}"), branch.to_string()]);
        Some(KeyAction::Request(Request::PlanCleanup(targets.map(RawText::new).collect())))
    };
    for (keys, action) in [
        ("c", plan_for(&[])),
        (" j c", plan_for(&["b000", "b002"])),
        ("/B011\nc", plan_for(&["b011"])),
        (" /b011\nc", plan_for(&["b000"])),
        ("/nothing\nc", None),
    ] {
        assert_eq!(press(&mut view_of(&numbered(12)), keys), action, "{keys:?}");
    }
}

#[test]
fn only_a_plan_on_the_screen_can_be_carried_out() {
    let change = Change::Undo("id".into());
    let proposal =
        || Answer::Proposal(Ok(Proposal { title: "Undo", page: Page::new(), change: Some(change.clone()) }));
    let mut view = view_of(&numbered(2));
    assert_eq!(press(&mut view, "uy"), None);
    press(&mut view, "\x1b");
    view.take(proposal());
    assert_eq!(press(&mut view, "y"), None);
    press(&mut view, "u");
    view.take(proposal());
    assert_eq!(press(&mut view, "\n"), None);
    assert_eq!(press(&mut view, "y"), Some(KeyAction::Request(Request::Carry(change.clone()))));
    assert_eq!(press(&mut view, "y"), None);
}

#[test]
fn a_pane_is_asked_for_once_and_shown_only_with_its_own_row() {
    let mut view = view_of(&numbered(2));
    let dir = view.pane.due(&view.rows).unwrap();
    assert_eq!(view.pane.due(&view.rows), None);
    let mut page = Page::new();
    (0..40).for_each(|number| page.line(&[plain(format!("fact {number}"))]));
    view.take(Answer::Pane(dir, Ok(page)));
    assert_eq!(view.pane.due(&view.rows), None);
    assert!(screen(&mut view, 160, 24)[2].contains("fact 0"));
    press(&mut view, "\tG");
    assert!(screen(&mut view, 80, 24)[22].contains("fact 39"));
    press(&mut view, "\x1bj");
    assert!(!screen(&mut view, 80, 24).concat().contains("fact"));
}

#[test]
fn a_failed_listing_leaves_the_rows_and_says_that_they_are_old() {
    let mut view = view_of(&numbered(2));
    view.take(Answer::Listing(Err(Code::Unavailable.with("git is not on PATH"))));
    let text = screen(&mut view, 80, 24).concat();
    assert!(text.contains("b001") && text.contains("Not up to date: git is not on PATH"), "{text}");
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 48, ..crate::testing::seeded() })]

    #[test]
    fn any_names_keys_and_sizes_draw_no_control_character(
        names in prop::collection::vec("[a-z漢é🙂\n\x1b\u{9b}\u{202e}]{1,60}", 0..6),
        keys in "[jkGg /a?uc\t\n\x1b]{0,8}",
        (width, height) in (0..170u16, 0..30u16),
    ) {
        let mut view = view_of(&names);
        view.take(Answer::Listing(Ok(listing(&names, names.first().map_or("", String::as_str)))));
        press(&mut view, &keys);
        let text = screen(&mut view, width, height).concat();
        let is_acted_on = |character: char| character.is_control() || character == '\u{202e}';
        prop_assert!(!text.contains(is_acted_on));
    }
}
