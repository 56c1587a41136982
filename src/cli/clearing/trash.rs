use std::time::Duration;

use clap::Args;

use crate::cli::draw::{Column, Page, Table, WARN, format, plain, styled};
use crate::cli::example;
use crate::cli::output::{self, Exit};
use crate::context::Context;
use crate::error::Result;
use crate::model::Span;
use crate::model::text::counted;
use crate::ops::Operation;
use crate::ops::worktree::{EmptyTrash, ListTrash, TrashItem};

/// List the removed worktrees that can be restored, or delete them for good
#[derive(Args)]
#[command(after_help = example("komrad trash --empty --older-than 30d"))]
pub struct Trash {
    /// Delete for good: everything, or only what the ids or --older-than select
    #[arg(long)]
    empty: bool,
    /// With --empty, only what was removed at least this long ago
    #[arg(long, value_name = "TIME", requires = "empty", conflicts_with = "ids")]
    older_than: Option<Span>,
    /// With --empty, only these items
    #[arg(value_name = "ID", requires = "empty")]
    ids: Vec<String>,
    /// Print the response of list-trash or empty-trash
    #[arg(long)]
    json: bool,
}

impl Trash {
    pub fn run(self, context: &Context) -> Result<Exit> {
        let mut page = Page::new();
        if self.empty {
            let older_than = self.ids.is_empty().then(|| self.older_than.unwrap_or(Span(Duration::ZERO)));
            let emptying = EmptyTrash { ids: self.ids, older_than }.call(context)?;
            if self.json {
                return output::json(&emptying).map(|()| Exit::Success);
            }
            let done =
                |count, size| format!("Deleted {count} for good, which freed {size}. This cannot be undone.");
            draw(&mut page, &emptying.items, "Nothing was deleted.", done);
        } else {
            let listing = ListTrash {}.call(context)?;
            if self.json {
                return output::json(&listing).map(|()| Exit::Success);
            }
            listing.problems.iter().for_each(|why| page.sentence(styled(WARN, "? "), plain(why)));
            let kept = |count, size| {
                format!(
                    "{count}, {size}. `komrad restore ID` brings one back; `komrad trash --empty` deletes all."
                )
            };
            draw(&mut page, &listing.items, "The trash is empty.", kept);
        }
        page.print().map(|()| Exit::Success)
    }
}

fn draw(page: &mut Page, items: &[TrashItem], if_none: &str, summary: fn(String, String) -> String) {
    use Column::*;
    if items.is_empty() {
        return page.line(&[plain(if_none)]);
    }
    let mut table =
        Table::new(&[Word("ID"), Name("BRANCH"), Number("SIZE"), Number("AGE"), Name("DIRECTORY")]);
    for item in items {
        let (size, age) = (format::known_size(item.size_bytes), format::age(item.removed_at.age()));
        table.row([
            plain(&item.id),
            plain(&item.branch),
            plain(size),
            plain(age),
            plain(format::path(&item.dir)),
        ]);
    }
    page.table(&table);
    page.line(&[]);
    let total = format::total_size(items.iter().map(|item| item.size_bytes));
    page.sentence(plain(""), plain(summary(counted(items.len(), "worktree"), total)));
}
