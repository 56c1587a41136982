use clap::{Args, ValueHint};

use super::receipts;
use crate::cli::draw::{GOOD, Page, WARN, format, plain, styled};
use crate::cli::example;
use crate::cli::output::{self, Exit};
use crate::context::Context;
use crate::error::Result;
use crate::model::RawText;
use crate::ops::Operation;
use crate::ops::cleanup::RestoreWorktrees;

/// Bring single worktrees or branches back from the trash
///
/// Files, index, HEAD, a paused rebase and a deleted branch come back. Files that a tool can make again,
/// such as installed packages, do not. No path is overwritten and no branch is moved. It exits with 1 if
/// anything is refused.
#[derive(Args)]
#[command(after_help = example("komrad restore ../fix-login"))]
pub struct RestoreArgs {
    /// Where the worktree was, the branch that it was on, or its id in `komrad trash`
    #[arg(required = true, value_name = "DIR|BRANCH|ID", value_hint = ValueHint::DirPath)]
    targets: Vec<RawText>,
    /// Print the response of restore-worktrees
    #[arg(long)]
    json: bool,
}

impl RestoreArgs {
    pub fn run(self, context: &Context) -> Result<Exit> {
        let restoration = RestoreWorktrees::named(context, &self.targets)?.call(context)?;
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
            if restoration.restored.iter().any(|target| target.path().is_absolute()) {
                page.line(&[plain(receipts::BUILD_AGAIN)]);
            }
            page.print()?;
            receipts::refusals("restore", receipts::rows(&restoration.refused)).print_as_error();
        }
        Ok(Exit::success_if(restoration.refused.is_empty()))
    }
}
