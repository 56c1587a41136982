use std::cmp::Reverse;
use std::path::Path;

use clap::{Args, ValueEnum};

use super::{Against, current_repository, verdict};
use crate::cli::draw::{
    BAD, BOLD, Column, DIM, GOOD, PLAIN, Page, Progress, Table, Text, WARN, format, plain, styled,
};
use crate::cli::example;
use crate::cli::output::{self, Exit};
use crate::context::Context;
use crate::error::Result;
use crate::model::text::counted;
use crate::model::{AgentState, Worktree};
use crate::ops::Operation;
use crate::ops::worktree::{ListWorktrees, Listing, Row};
use crate::worktree::{self, row, sizes};

/// List worktrees: what each holds, whether it has landed, and what it costs
///
/// This is what `komrad` alone does. It covers the current repository or, outside one, all that it
/// knows. Sizes that are missing or over an hour old are measured.
///
/// `*` marks the worktree that you are in, and `✓` one that is finished: it has no agent, nothing is
/// uncommitted, and all its commits have landed. `?` is a value that could not be measured.
#[derive(Default, Args)]
#[command(after_help = example("komrad list --all --sort size"))]
pub struct List {
    /// Cover every known repository
    #[arg(long)]
    all: bool,
    /// The order of the rows; size and age put the biggest and the oldest first
    #[arg(long, value_enum, default_value_t)]
    sort: Order,
    /// Measure every size again
    #[arg(long)]
    measure: bool,
    #[command(flatten)]
    against: Against,
    /// Print the response of list-worktrees
    #[arg(long)]
    json: bool,
}

#[derive(Clone, Copy, Default, PartialEq, ValueEnum)]
enum Order {
    #[default]
    Name,
    Size,
    Age,
}

impl List {
    pub fn run(self, context: &Context) -> Result<Exit> {
        let repo = current_repository(context).filter(|_| !self.all);
        let covers_all = repo.is_none();
        let progress = Progress::start("asking git");
        let mut listing =
            ListWorktrees { repo, detail: true, base: self.against.base, fetch: self.against.fetch }
                .call(context)?;
        measure(context, &mut listing.worktrees, self.measure, progress);
        match self.sort {
            Order::Name if self.json => {}
            Order::Name => listing.worktrees.sort_by_cached_key(|Row { worktree, .. }| {
                (
                    covers_all.then(|| worktree.repo_dir.clone()),
                    !worktree.primary,
                    worktree.branch.is_empty(),
                    name(worktree),
                )
            }),
            Order::Size => listing.worktrees.sort_by_key(|row| Reverse(row.worktree.size_bytes)),
            Order::Age => listing.worktrees.sort_by_key(|row| row.worktree.last_active_at),
        }
        if self.json { output::json(&listing) } else { draw(&listing, covers_all, self.sort).print() }?;
        Ok(Exit::Success)
    }
}

fn measure(context: &Context, rows: &mut [Row], every: bool, progress: Progress) {
    let dirs: Vec<&Path> = rows.iter().map(|row| row.worktree.dir.path()).collect();
    let due: Vec<_> =
        (if every { dirs } else { sizes::due(context, &dirs) }).into_iter().map(Path::to_owned).collect();
    let rows = rows.iter_mut().filter(|row| due.iter().any(|dir| dir == row.worktree.dir.path()));
    for (number, Row { worktree, .. }) in (1..).zip(rows) {
        progress.say(&format!("measuring {number}/{}: {}", due.len(), format::path(&worktree.dir)));
        match sizes::measure(
            context,
            worktree.dir.path(),
            &context.deadline.renewed(),
            sizes::Priority::Normal,
        ) {
            Ok(measurement) => row::set_size(worktree, measurement),
            Err(error) => {
                (worktree.size_bytes, worktree.reclaimable_bytes, worktree.size_error) =
                    (None, None, error.message)
            }
        }
    }
}

/// A worktree's branch; where it has none, its folder and why.
pub fn name(worktree: &Worktree) -> String {
    let folder = worktree.dir.path().file_name().unwrap_or_default().display();
    match worktree {
        Worktree { branch, .. } if !branch.is_empty() => branch.to_string(),
        Worktree { error: Some(_), .. } => format!("{folder} (broken)"),
        Worktree { readable: false, .. } => format!("{folder} (orphan)"),
        _ => format!("{folder} (no branch)"),
    }
}

fn is_finished(row: &Row) -> bool {
    row.worktree.occupants.is_empty()
        && verdict::unfinished(&row.worktree, row.detail.as_ref()).is_none()
        && row.detail.as_ref().and_then(verdict::unsettled).is_none()
}

fn draw(listing: &Listing, covers_all: bool, order: Order) -> Page {
    use Column::*;
    let (mut page, rows) = (Page::new(), &listing.worktrees);
    let here = worktree::canonical(Path::new(".")).ok();
    let here = here.as_deref().and_then(worktree::worktree_around);
    let grouped = covers_all && order == Order::Name;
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
            false if is_finished(row) => styled(GOOD, "✓"),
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

fn cells(Row { worktree, detail }: &Row) -> [Text; 9] {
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
        styled(if worktree.readable && worktree.error.is_none() { PLAIN } else { BAD }, name(worktree)),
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
    for Row { worktree, detail } in &listing.worktrees {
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
                Some((_, names)) => names.push(name(worktree)),
                None => causes.push((cause, vec![name(worktree)])),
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

fn summary(rows: &[Row]) -> String {
    if rows.is_empty() {
        return "No worktrees are known yet. Run komrad inside a git repository.".into();
    }
    // A worktree inside another, as under `.claude/worktrees`, is already part of that one's size.
    let outermost = |rows: Vec<&'_ Row>| -> Vec<Worktree> {
        let is_inside = |inner: &Row, outer: &Row| {
            inner.worktree.dir != outer.worktree.dir
                && inner.worktree.dir.path().starts_with(&outer.worktree.dir)
        };
        rows.iter()
            .filter(|inner| !rows.iter().any(|outer| is_inside(inner, outer)))
            .map(|row| row.worktree.clone())
            .collect()
    };
    let total =
        format::total_size(outermost(rows.iter().collect()).iter().map(|worktree| worktree.size_bytes));
    let finished: Vec<&Row> = rows.iter().filter(|row| is_finished(row)).collect();
    let outlook = match finished.len() {
        0 => "None is finished.".to_owned(),
        count => {
            let back =
                format::total_size(outermost(finished).iter().map(|worktree| worktree.reclaimable_bytes));
            format!("{count} finished would give back {back}: `komrad prune`")
        }
    };
    format!("{}, {total}. {outlook}", counted(rows.len(), "worktree"))
}
