//! The rows: in what order, which of them the filter lets through, where the cursor is and what is selected.

use std::collections::{BTreeSet, HashMap};
use std::time::{Duration, Instant};

use super::scope::WatchScope;
use crate::cache::Measurement;
use crate::cli::draw::{Line, Table, format};
use crate::cli::reading::{Overview, attendees};
use crate::model::{AgentState, Conflicts, DiskPath, ListingRow};
use crate::ops::worktree::Listing;
use crate::worktree::row;

/// The table has ages in it.
const AGES_HOLD_FOR: Duration = Duration::from_secs(5);

#[derive(Default)]
pub struct Rows {
    pub scope: WatchScope,
    pub selected: BTreeSet<DiskPath>,
    /// Otherwise the filter looks at all that the table says of a row.
    pub filters_by_name: bool,
    filter: String,
    listing: Option<Listing>,
    /// They take longer than a listing, so the last ones stand until the next.
    conflicts: HashMap<DiskPath, Conflicts>,
    sizes: HashMap<DiskPath, Measurement>,
    /// `list`'s table, with a row for each of the listing's, and when it was made. `None` once it is outdated.
    table: Option<(Table, Instant)>,
    /// That table at the width that it last had.
    lines: Option<(usize, Vec<Line>)>,
    /// The listing's rows that the filter lets through.
    shown: Vec<usize>,
    /// A place in `shown`.
    cursor: usize,
}

/// The names of those who wait for a person there.
pub fn waiting(row: &ListingRow) -> Vec<&str> {
    let attendees = attendees(&row.worktree).into_iter();
    attendees
        .filter(|attendee| attendee.state == Some(AgentState::Waiting))
        .map(|attendee| attendee.name)
        .collect()
}

impl Rows {
    pub fn new(scope: WatchScope) -> Rows {
        Rows { scope, ..Rows::default() }
    }

    pub fn all(&self) -> &[ListingRow] {
        self.listing.as_ref().map_or(&[], |listing| &listing.worktrees)
    }

    pub fn shown(&self) -> impl ExactSizeIterator<Item = &ListingRow> {
        self.shown.iter().map(|index| &self.all()[*index])
    }

    pub fn cursor(&self) -> usize {
        self.cursor
    }

    fn current_row(&self) -> Option<&ListingRow> {
        self.all().get(*self.shown.get(self.cursor)?)
    }

    /// The worktree at the cursor.
    pub fn current(&self) -> Option<&DiskPath> {
        self.current_row().map(|row| &row.worktree.dir)
    }

    /// All that is known of it but its size, which the pane itself measures.
    pub fn current_facts(&self) -> Option<String> {
        let ListingRow { worktree, detail, conflicts, .. } = self.current_row()?;
        let who = (&worktree.agent, &worktree.occupants, &worktree.sessions);
        serde_json::to_string(&(detail, conflicts, &worktree.branch, who)).ok()
    }

    pub fn filter(&self) -> &str {
        &self.filter
    }

    pub fn set_listing(&mut self, mut listing: Listing) {
        let current = self.current().cloned();
        listing.worktrees.sort_by_cached_key(|row @ ListingRow { worktree, .. }| {
            let name = (worktree.branch.is_empty(), format::worktree(worktree));
            (waiting(row).is_empty(), worktree.repo_dir.clone(), !worktree.primary, name)
        });
        let dirs: BTreeSet<&DiskPath> = listing.worktrees.iter().map(|row| &row.worktree.dir).collect();
        self.selected.retain(|dir| dirs.contains(dir));
        self.sizes.retain(|dir, _| dirs.contains(dir));
        (self.listing, self.table) = (Some(listing), None);
        self.sift(current);
    }

    pub fn set_conflicts(&mut self, conflicts: HashMap<DiskPath, Conflicts>) {
        (self.conflicts, self.table) = (conflicts, None);
    }

    pub fn set_size(&mut self, dir: DiskPath, measurement: Measurement) {
        self.sizes.insert(dir, measurement);
        self.table = None;
    }

    pub fn set_filter(&mut self, filter: String) {
        self.filter = filter;
        self.sift(self.current().cloned());
    }

    pub fn move_cursor(&mut self, by: isize) {
        self.cursor = self.cursor.saturating_add_signed(by).min(self.shown.len().saturating_sub(1));
    }

    pub fn toggle_selection(&mut self) {
        let Some(dir) = self.current().cloned() else { return };
        if !self.selected.remove(&dir) {
            self.selected.insert(dir);
        }
    }

    pub fn has_aged(&self) -> bool {
        self.table.as_ref().is_some_and(|(_, made_at)| made_at.elapsed() > AGES_HOLD_FOR)
    }

    pub fn bring_table_up_to_date(&mut self) {
        if self.table.is_some() && !self.has_aged() {
            return;
        }
        let Some(listing) = &mut self.listing else { return };
        listing.set_conflicts(self.conflicts.clone());
        for ListingRow { worktree, .. } in &mut listing.worktrees {
            if let Some(size) =
                self.sizes.get(&worktree.dir).filter(|size| Some(size.at) > worktree.measured_at)
            {
                row::set_size(worktree, size.clone());
            }
        }
        let (covers_all, base) = (self.scope.repo.is_none(), self.scope.base.as_ref());
        let overview = Overview { listing, covers_all, grouped: false, filtered: false, base };
        self.table = Some((overview.table_alone(), Instant::now()));
        self.lines = None;
    }

    /// The titles, and then `count` of the rows that are shown, from the one at `top`.
    pub fn lines(&mut self, width: usize, top: usize, count: usize) -> Vec<Line> {
        if self.lines.as_ref().is_none_or(|(own, _)| *own != width) {
            self.lines = self.table.as_ref().map(|(table, _)| (width, table.lines(width)));
        }
        let Some((titles, rows)) = self.lines.as_ref().and_then(|(_, lines)| lines.split_first()) else {
            return Vec::new();
        };
        let shown = self.shown.iter().skip(top).take(count).map(|index| &rows[*index]);
        [titles].into_iter().chain(shown).cloned().collect()
    }

    fn names_of(&self, ListingRow { worktree, .. }: &ListingRow) -> String {
        let repo =
            worktree.repo_dir.path().file_name().filter(|_| self.scope.repo.is_none()).unwrap_or_default();
        let agent = worktree.agent.as_ref().map_or("", |agent| &agent.name);
        format!("{} {agent} {}", format::worktree(worktree), repo.display())
    }

    /// A row is shown if it has every word of the filter. The cursor stays with `current` where it can.
    fn sift(&mut self, current: Option<DiskPath>) {
        self.bring_table_up_to_date();
        let filter = self.filter.to_lowercase();
        let texts: Vec<String> = match self.filters_by_name {
            true => self.all().iter().map(|row| self.names_of(row)).collect(),
            false => self.table.iter().flat_map(|(table, _)| table.texts()).collect(),
        };
        let texts = texts.iter().map(|text| text.to_lowercase());
        let fitting =
            texts.enumerate().filter(|(_, text)| filter.split_whitespace().all(|word| text.contains(word)));
        self.shown = fitting.map(|(index, _)| index).collect();
        let place = self.shown().position(|row| Some(&row.worktree.dir) == current.as_ref());
        self.cursor = place.unwrap_or(self.cursor);
        self.move_cursor(0);
    }
}
