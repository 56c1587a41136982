use clap::{Args, ValueHint};

use super::receipts;
use crate::cli::draw::{GOOD, Page, WARN, format, plain, styled};
use crate::cli::example;
use crate::cli::output::{self, Exit};
use crate::context::Context;
use crate::error::{Code, Result};
use crate::model::OsText;
use crate::ops::Operation;
use crate::ops::worktree::{ListTrash, RestoreWorktrees, TrashItem};
use crate::os::files;

/// Undo removals
///
/// Files, index, HEAD, a paused rebase and a deleted branch come back; build output does not. No path
/// is overwritten and no branch is moved. It exits with 1 if anything is refused.
#[derive(Args)]
#[command(after_help = example("komrad restore ../fix-login"))]
pub struct Restore {
    /// Where the worktree was, the branch that it was on, or its id in `komrad trash`
    #[arg(required = true, value_name = "DIR|BRANCH|ID", value_hint = ValueHint::DirPath)]
    targets: Vec<OsText>,
    /// Print the response of restore-worktrees
    #[arg(long)]
    json: bool,
}

impl Restore {
    pub fn run(self, context: &Context) -> Result<Exit> {
        let items = ListTrash {}.call(context)?.items;
        let ids = self.targets.iter().map(|target| id_of(target, &items)).collect::<Result<_>>()?;
        let restoration = RestoreWorktrees { ids, dirs: Vec::new() }.call(context)?;
        if self.json {
            output::json(&restoration)?;
        } else {
            let mut page = Page::new();
            for dir in &restoration.restored {
                page.line(&[styled(GOOD, "Restored "), plain(format::path(dir))]);
                for note in restoration.notes.iter().filter(|note| note.dir == *dir) {
                    page.sentence(styled(WARN, "  but "), plain(&note.message));
                }
            }
            if !restoration.restored.is_empty() {
                page.line(&[plain("Build output was not kept, so build again. Undo with `komrad remove`.")]);
            }
            page.print()?;
            receipts::refusals("restore", &restoration.refused);
        }
        Ok(Exit::success_if(restoration.refused.is_empty()))
    }
}

/// `items` are newest first, so of several removals the last is meant.
fn id_of(target: &OsText, items: &[TrashItem]) -> Result<String> {
    let dir = files::resolve(target.path());
    let found = items.iter().find(|item| item.id.as_bytes() == target.bytes() || item.dir.path() == dir);
    let found = found.or_else(|| items.iter().find(|item| !target.is_empty() && item.branch == *target));
    let missing = || {
        Code::NotFound.with(format!(
            "the trash has no directory, branch or id '{target}'; `komrad trash` lists what it has"
        ))
    };
    found.map(|item| item.id.clone()).ok_or_else(missing)
}
