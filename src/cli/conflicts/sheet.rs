//! Draws the forecast for one repository.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use unicode_width::UnicodeWidthStr;

use crate::cli::draw::{BAD, BOLD, Column, DIM, GOOD, Page, Table, Text, WARN, plain, styled};
use crate::conflicts::{Forecast, ForecastWorktree};
use crate::model::text::{counted, shell_word};
use crate::model::{DiskPath, Oid, RefName, RepoPath};

const PATHS_SHOWN: usize = 5;
/// A matrix is drawn while names keep this much room, or all that they need.
const ROOM_FOR_NAMES: usize = 20;
const CELL_WIDTH: usize = 3;
/// One character each, so that a column of the matrix stays narrow.
const LABELS: &str = "ABCDEFGHIJKLMNOPQRST";
/// With more, the letters above the columns scroll off the screen.
const MOST_ROWS: usize = LABELS.len();

/// Its branch, or else the end of its path: some tools give all their worktrees one folder name.
pub fn name(branch: &RefName, dir: &DiskPath) -> String {
    let above = dir.path().ancestors().nth(2).unwrap_or(Path::new(""));
    if branch.is_empty() {
        dir.path().strip_prefix(above).unwrap_or(dir.path()).display().to_string()
    } else {
        branch.to_string()
    }
}

fn name_in(forecast: &Forecast, dir: &DiskPath) -> String {
    name(&forecast.worktree(dir).map(|worktree| worktree.branch.clone()).unwrap_or_default(), dir)
}

pub fn listed(paths: &[RepoPath]) -> String {
    let shown: Vec<String> = paths.iter().take(PATHS_SHOWN).map(RepoPath::to_string).collect();
    match paths.len() - shown.len() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}

/// The part of a forecast that is about one repository.
pub struct Sheet<'a> {
    forecast: &'a Forecast,
    /// In the order of landing, and then the unknown.
    worktrees: Vec<&'a ForecastWorktree>,
    places: HashMap<&'a DiskPath, usize>,
    /// For each, the places of those that it conflicts with, and where.
    rivals: Vec<BTreeMap<usize, &'a [RepoPath]>>,
}

impl<'a> Sheet<'a> {
    pub fn new(forecast: &'a Forecast, worktrees: Vec<&'a ForecastWorktree>) -> Sheet<'a> {
        let places: HashMap<_, _> =
            worktrees.iter().enumerate().map(|(place, it)| (&it.dir, place)).collect();
        let mut rivals = vec![BTreeMap::new(); worktrees.len()];
        for pair in &forecast.pairs {
            if let [Some(&one), Some(&other)] = pair.dirs.each_ref().map(|dir| places.get(dir)) {
                rivals[one].insert(other, &pair.paths[..]);
                rivals[other].insert(one, &pair.paths[..]);
            }
        }
        Sheet { forecast, worktrees, places, rivals }
    }

    fn name(&self, place: usize) -> String {
        name_in(self.forecast, &self.worktrees[place].dir)
    }

    fn base_paths(&self, place: usize) -> &[RepoPath] {
        self.forecast.base_paths(&self.worktrees[place].dir)
    }

    fn why_unknown(&self, place: usize) -> Option<&str> {
        self.forecast.why_unknown(&self.worktrees[place].dir)
    }

    fn places_where(&self, holds: impl Fn(usize) -> bool) -> Vec<usize> {
        (0..self.worktrees.len()).filter(|place| holds(*place)).collect()
    }

    pub fn draw(&self, page: &mut Page) {
        page.sentence(plain(""), plain(self.summary()));
        page.line(&[]);
        let colliding = self.places_where(|place| !self.rivals[place].is_empty());
        let longest = (0..self.worktrees.len()).map(|place| self.name(place).width()).max().unwrap_or(0);
        let needed = "LAND  ".len() + longest.clamp("WORKTREE".len(), ROOM_FOR_NAMES) + "  BASE   ".len();
        let fits = self.worktrees.len() <= MOST_ROWS && needed + CELL_WIDTH * colliding.len() <= page.width();
        page.table(&if fits && !colliding.is_empty() { self.matrix(&colliding) } else { self.list() });

        let mut conflicts = Vec::new();
        for (place, worktree) in self.worktrees.iter().enumerate() {
            let base = Some(self.base_paths(place)).filter(|paths| !paths.is_empty());
            let base =
                base.map(|paths| styled(BAD, format!("with {}: {}", worktree.base_ref, listed(paths))));
            let later = self.rivals[place].range(place..);
            let rivals =
                later.map(|(other, paths)| plain(format!("with {}: {}", self.name(*other), listed(paths))));
            conflicts.push((plain(self.name(place)), base.into_iter().chain(rivals).collect()));
        }
        section(page, "Conflicts", conflicts);
        let rebase = |(place, worktree): (usize, &&ForecastWorktree)| {
            let command = |from: Oid| {
                format!("`git rebase --onto {} {}`", shell_word(&worktree.base_ref), from.short())
            };
            (plain(self.name(place)), Vec::from_iter(worktree.rebase_from.map(command).map(plain)))
        };
        section(
            page,
            "Judged as after a rebase, since a part has landed",
            self.worktrees.iter().enumerate().map(rebase).collect(),
        );
        let reason = |place| (plain(self.name(place)), Vec::from_iter(self.why_unknown(place).map(plain)));
        section(page, "Unknown", (0..self.worktrees.len()).map(reason).collect());
    }

    fn summary(&self) -> String {
        let mut bases: Vec<String> = self.worktrees.iter().map(|it| it.base_ref.to_string()).collect();
        bases.retain(|base| !base.is_empty());
        bases.sort();
        bases.dedup();
        let stuck = self.places_where(|place| !self.base_paths(place).is_empty()).len();
        let pairs = self.rivals.iter().map(BTreeMap::len).sum::<usize>() / 2;
        let unknown = self.places_where(|place| self.why_unknown(place).is_some()).len();
        let findings = [
            (pairs > 0).then(|| format!("{} in conflict", counted(pairs, "pair"))),
            (stuck > 0).then(|| format!("{stuck} in conflict with the base")),
            (pairs + stuck + unknown == 0).then(|| "no conflicts".to_owned()),
            (unknown > 0).then(|| format!("{unknown} unknown")),
        ];
        let target =
            if bases.is_empty() { String::new() } else { format!(" to land on {}", bases.join(" or ")) };
        let findings: Vec<String> = findings.into_iter().flatten().collect();
        format!("{}{target}: {}.", counted(self.worktrees.len(), "worktree"), findings.join(", "))
    }

    fn turn(&self, place: usize) -> Text {
        if self.why_unknown(place).is_some() { styled(WARN, "?") } else { plain(place + 1) }
    }

    /// Only those that collide with another get a letter and a column.
    fn matrix(&self, colliding: &[usize]) -> Table {
        let label = |column: usize| &LABELS[column..=column];
        let fixed =
            [Column::Number("LAND"), Column::Name("WORKTREE"), Column::Word("BASE"), Column::Word("")];
        let columns: Vec<Column> =
            fixed.into_iter().chain((0..colliding.len()).map(|it| Column::Word(label(it)))).collect();
        let mut table = Table::new(&columns);
        for place in 0..self.worktrees.len() {
            let mark = |conflicts: bool| match self.why_unknown(place) {
                _ if conflicts => styled(BAD, "✗"),
                Some(_) => styled(WARN, "?"),
                None => styled(DIM, "·"),
            };
            let own_label = styled(DIM, colliding.binary_search(&place).map_or("", label));
            let cell = |other: &usize| {
                if *other == place { plain("") } else { mark(self.rivals[place].contains_key(other)) }
            };
            let lead = [
                self.turn(place),
                plain(self.name(place)),
                mark(!self.base_paths(place).is_empty()),
                own_label,
            ];
            table.row(lead.into_iter().chain(colliding.iter().map(cell)).collect::<Vec<_>>());
        }
        table
    }

    fn list(&self) -> Table {
        let columns = [
            Column::Number("LAND"),
            Column::Name("WORKTREE"),
            Column::Prose("CONFLICTS WITH"),
            Column::Name("STACKED ON"),
        ];
        let mut table = Table::new(&columns);
        for (place, worktree) in self.worktrees.iter().enumerate() {
            let base = (!self.base_paths(place).is_empty()).then(|| "the base".to_owned());
            let names: Vec<String> =
                base.into_iter().chain(self.rivals[place].keys().map(|it| self.name(*it))).collect();
            let outlook = match self.why_unknown(place) {
                _ if !names.is_empty() => styled(BAD, names.join(", ")),
                Some(_) => styled(WARN, "unknown"),
                None => styled(GOOD, "nothing"),
            };
            let nearest_below = worktree.stacked_on.iter().filter_map(|dir| self.places.get(dir)).max();
            let below = plain(nearest_below.map(|place| self.name(*place)).unwrap_or_default());
            table.row([self.turn(place), plain(self.name(place)), outlook, below]);
        }
        table
    }
}

fn section(page: &mut Page, title: &str, mut entries: Vec<(Text, Vec<Text>)>) {
    entries.retain(|(_, sentences)| !sentences.is_empty());
    if !entries.is_empty() {
        page.line(&[]);
        page.line(&[styled(BOLD, title)]);
        page.definitions(entries.into_iter(), page.width() / 3);
    }
}
