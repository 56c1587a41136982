use clap::Args;

use super::receipts;
use crate::cli::draw::{GOOD, Page, WARN, format, plain, styled};
use crate::cli::example;
use crate::cli::output::{self, Exit};
use crate::context::Context;
use crate::error::Result;
use crate::ops::Operation;
use crate::ops::cleanup::{UndoRemoval, Undoing};

/// Undo the whole of the last clean, drop, remove or prune; run it again for the one before
///
/// Worktrees and branches come back. Files that a tool can make again, such as installed packages, do not.
/// No path is overwritten and no branch is moved. It exits with 1 if anything is refused.
#[derive(Args)]
#[command(after_help = example("komrad undo"))]
pub struct UndoArgs {
    /// Another removal than the last, by its id in `komrad trash`
    #[arg(value_name = "REMOVAL")]
    id: Option<String>,
    /// Print the response of undo-removal
    #[arg(long)]
    json: bool,
}

impl UndoArgs {
    pub fn run(self, context: &Context) -> Result<Exit> {
        let undoing = UndoRemoval { id: self.id }.call(context)?;
        let exit = Exit::success_if(undoing.refused.is_empty());
        if self.json {
            return output::json(&undoing).map(|()| exit);
        }
        page(&undoing).print()?;
        refusals(&undoing).print_as_error();
        Ok(exit)
    }
}

/// For a screen that has no standard error.
pub fn page_with_refusals(undoing: &Undoing) -> Page {
    let mut page = page(undoing);
    page.append(refusals(undoing));
    page
}

/// A plain `undo` would try these again for ever, so it says how to get past them.
fn refusals(undoing: &Undoing) -> Page {
    let refused = undoing.refused.iter().map(|row| (&row.target, &row.reason, row.failed));
    let mut page = receipts::refusals("restore", refused);
    if let Some(id) = undoing.earlier.as_ref().filter(|_| !undoing.refused.is_empty()) {
        page.line(&[plain(format!("For the removal before this one, run `komrad undo {id}`."))]);
    }
    page
}

fn page(undoing: &Undoing) -> Page {
    let mut page = Page::new();
    let (dirs, branches): (Vec<_>, Vec<_>) =
        undoing.restored.iter().partition(|target| target.path().is_absolute());
    dirs.iter().for_each(|dir| page.line(&[styled(GOOD, "Restored "), plain(format::path(dir))]));
    if !branches.is_empty() {
        let label = if branches.len() == 1 { "Restored the branch " } else { "Restored the branches " };
        page.sentence(
            styled(GOOD, label),
            plain(receipts::run_on(branches.iter().map(ToString::to_string).collect())),
        );
    }
    for note in &undoing.notes {
        page.sentence(
            styled(WARN, "But "),
            plain(format!("{}: {}", format::path(&note.target), note.message)),
        );
    }
    if !dirs.is_empty() || undoing.restored.is_empty() && undoing.refused.is_empty() {
        page.line(&[plain(receipts::BUILD_AGAIN)]);
    }
    page
}
