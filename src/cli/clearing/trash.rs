use std::io::{self, IsTerminal};
use std::time::{Duration, Instant};

use clap::Args;

use crate::cli::draw::{BOLD, Column, Page, Table, WARN, format, plain, styled};
use crate::cli::example;
use crate::cli::output::{self, Exit};
use crate::context::Context;
use crate::error::Result;
use crate::model::text::counted;
use crate::model::{ItemKind, Span};
use crate::ops::Operation;
use crate::ops::cleanup::{EmptyTrash, ListTrash, TrashItem};

/// List what can be restored, or delete it for good
///
/// Emptying first names the files and commits that may exist nowhere else and, at a terminal, asks whether to go on.
#[derive(Args)]
#[command(after_help = example("komrad trash --empty --older-than 30d"))]
pub struct TrashArgs {
    /// Delete for good: everything, or only what the ids or --older-than select
    #[arg(long)]
    empty: bool,
    /// With --empty, only what was removed at least this long ago
    #[arg(long, value_name = "TIME", requires = "empty", conflicts_with = "ids")]
    older_than: Option<Span>,
    /// With --empty, only these items
    #[arg(value_name = "ID", requires = "empty")]
    ids: Vec<String>,
    /// With --empty, say what would go, and delete nothing
    #[arg(long, requires = "empty")]
    dry_run: bool,
    /// With --empty, do not ask
    #[arg(long, short, requires = "empty")]
    yes: bool,
    /// Print the response of list-trash or empty-trash
    #[arg(long)]
    json: bool,
}

impl TrashArgs {
    pub fn run(self, context: &Context) -> Result<Exit> {
        if self.empty {
            return self.empty(context);
        }
        let listing = ListTrash {}.call(context)?;
        if self.json {
            return output::json(&listing).map(|()| Exit::Success);
        }
        let mut page = Page::new();
        listing.problems.iter().for_each(|why| page.sentence(styled(WARN, "? "), plain(why)));
        let kept = |count, size| {
            format!(
                "{count}, {size}. `komrad restore ID` brings one back; `komrad trash --empty` deletes all."
            )
        };
        draw(&mut page, &listing.items, "The trash is empty.", kept);
        page.print().map(|()| Exit::Success)
    }

    fn empty(self, context: &Context) -> Result<Exit> {
        let older_than = self.ids.is_empty().then(|| self.older_than.unwrap_or(Span(Duration::ZERO)));
        let request = |dry_run| EmptyTrash { ids: self.ids.clone(), older_than, dry_run };
        if self.json {
            return output::json(&request(self.dry_run).call(context)?).map(|()| Exit::Success);
        }
        let (doomed, named_at) = (request(true).call(context)?, Instant::now());
        let holds_last_copies = name_last_copies(&doomed.items)?;
        let mut page = Page::new();
        if self.dry_run {
            let would = |count, size| format!("Would delete {count} for good, and free {size}.");
            draw(&mut page, &doomed.items, "Nothing would be deleted.", would);
            return page.print().map(|()| Exit::Success);
        }
        if holds_last_copies && !self.yes && !is_confirmed() {
            page.line(&[plain("Nothing was deleted.")]);
            return page.print().map(|()| Exit::Failure);
        }
        // What has arrived since has not been named.
        let older_than = older_than.map(|Span(age)| Span(age.saturating_add(named_at.elapsed())));
        let emptying = EmptyTrash { older_than, ..request(false) }.call(context)?;
        let done =
            |count, size| format!("Deleted {count} for good, which freed {size}. This cannot be undone.");
        draw(&mut page, &emptying.items, "Nothing was deleted.", done);
        page.print().map(|()| Exit::Success)
    }
}

/// Returns whether there are any.
fn name_last_copies(items: &[TrashItem]) -> Result<bool> {
    let describe = |item: &TrashItem| match &item.only_here {
        Some(paths) if paths.is_empty() => None,
        // None is cut: this is the last time that anybody is told of them.
        Some(paths) => Some(paths.iter().map(ToString::to_string).collect::<Vec<_>>().join(", ")),
        None => Some("unknown: an earlier release removed it".to_owned()),
    };
    let name = |item: &TrashItem| match item.kind {
        ItemKind::Branch => format!("branch {}", item.branch),
        _ => format::path(&item.dir),
    };
    let entries: Vec<_> =
        items.iter().filter_map(|item| Some((plain(name(item)), vec![plain(describe(item)?)]))).collect();
    if entries.is_empty() {
        return Ok(false);
    }
    let mut page = Page::new();
    page.line(&[styled(BOLD, "These may exist nowhere else")]);
    page.definitions(entries.into_iter(), page.width() / 3);
    page.line(&[]);
    page.print().map(|()| true)
}

/// A script is not asked.
fn is_confirmed() -> bool {
    if !io::stdin().is_terminal() || !io::stdout().is_terminal() {
        return true;
    }
    eprint!("Delete them for good? [y/N] ");
    io::stdin()
        .lines()
        .next()
        .is_some_and(|answer| answer.is_ok_and(|answer| answer.trim().to_lowercase().starts_with('y')))
}

fn draw(page: &mut Page, items: &[TrashItem], if_none: &str, summary: fn(String, String) -> String) {
    use Column::*;
    if items.is_empty() {
        return page.line(&[plain(if_none)]);
    }
    let mut table = Table::new(&[
        Word("ID"),
        Word("REMOVAL"),
        Word("KIND"),
        Name("BRANCH"),
        Number("SIZE"),
        Number("AGE"),
        Name("DIRECTORY"),
    ]);
    for item in items {
        let kind = match item.kind {
            ItemKind::Worktree => "worktree",
            ItemKind::Branch => "branch",
            ItemKind::Registration => "record",
            ItemKind::BuildOutput => "files",
        };
        table.row([
            plain(&item.id),
            plain(item.removal.as_deref().unwrap_or_default()),
            plain(kind),
            plain(&item.branch),
            plain(format::known_size(item.size_bytes)),
            plain(format::age(item.removed_at.age())),
            plain(format::path(&item.dir)),
        ]);
    }
    page.table(&table);
    page.line(&[]);
    let total = format::total_size(items.iter().map(|item| item.size_bytes));
    page.sentence(plain(""), plain(summary(counted(items.len(), "item"), total)));
}
