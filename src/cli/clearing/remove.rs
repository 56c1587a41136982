use clap::{Args, ValueHint};

use super::receipts;
use crate::cli::draw::{Page, format, plain};
use crate::cli::example;
use crate::cli::output::{self, Exit};
use crate::cli::shell::{self, Retreat};
use crate::context::Context;
use crate::error::Result;
use crate::model::{AcceptedRisks, RawText};
use crate::ops::cleanup;
use crate::worktree::names::Names;

/// Move worktrees to the trash and keep their branches, unless that would put work at risk
///
/// What a tool provably made is deleted at once; `komrad undo` brings back all else. An
/// archived agent goes with its worktree, and so does a branch made for it that holds nothing of its
/// own. A live agent's worktree is refused. It exits with 1 if anything is refused.
#[derive(Args)]
#[command(after_help = example("komrad remove fix-login ../old-spike --allow ignored-files"))]
pub struct RemoveArgs {
    /// A worktree's directory, or a name that `list` prints for it
    #[arg(required = true, value_name = "NAME", value_hint = ValueHint::DirPath)]
    targets: Vec<RawText>,
    #[command(flatten)]
    accepted: AcceptedRisks,
    /// Say what would happen, and remove nothing
    #[arg(long)]
    dry_run: bool,
    /// Print a response like that of remove-unowned-worktrees
    #[arg(long)]
    json: bool,
}

impl RemoveArgs {
    pub fn run(self, context: &Context) -> Result<Exit> {
        let names = Names::new(context);
        let dirs = self.targets.iter().map(|word| names.exactly(word)).collect::<Result<Vec<_>>>()?;
        let (retreat, accepted) =
            (Retreat::prepare(context), AcceptedRisks { own_shell: shell::follows(), ..self.accepted });
        let removal = cleanup::remove(context, &dirs, &accepted, self.dry_run)?;
        retreat.if_needed()?;

        if self.json {
            output::json(&removal)?;
        } else {
            let mut page = Page::new();
            if removal.dry_run {
                removal
                    .removed
                    .iter()
                    .for_each(|dir| page.line(&[plain(format!("Would remove {}", format::path(dir)))]));
                receipts::for_good(&mut page, removal.deleted_for_good.iter());
            }
            for branch in &removal.deleted_branches {
                let verb = if removal.dry_run { "Would delete" } else { "Deleted" };
                page.line(&[plain(format!(
                    "{verb} the agent's branch {branch}; another ref has all its commits"
                ))]);
            }
            receipts::removed(&mut page, &removal.trashed);
            page.print()?;
            receipts::refusals("remove", receipts::rows(&removal.refused)).print_as_error();
        }
        Ok(Exit::success_if(removal.refused.is_empty()))
    }
}
