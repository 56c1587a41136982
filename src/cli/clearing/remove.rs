use clap::{Args, ValueHint};

use super::receipts;
use crate::cli::draw::{Page, format, plain};
use crate::cli::example;
use crate::cli::output::{self, Exit};
use crate::context::Context;
use crate::error::Result;
use crate::model::{AcceptedRisks, OsText};
use crate::ops::Operation;
use crate::ops::agent::{DeleteAgents, ListAgents};
use crate::ops::worktree::{Refused, Removal, RemoveUnownedWorktrees};
use crate::worktree::{LocatedWorktree, names};

/// Move worktrees to the trash, unless that would put work at risk
///
/// Build output is deleted at once; `komrad restore` brings back all else. The branch stays. An
/// archived agent goes with its worktree, and so does a branch made for it that holds nothing of its
/// own. A live agent's worktree is refused. It exits with 1 if anything is refused.
#[derive(Args)]
#[command(after_help = example("komrad remove fix-login ../old-spike --allow ignored-files"))]
pub struct Remove {
    /// A worktree's directory, or the branch that it has checked out
    #[arg(required = true, value_name = "DIR|BRANCH", value_hint = ValueHint::DirPath)]
    targets: Vec<OsText>,
    #[command(flatten)]
    accepted: AcceptedRisks,
    /// Say what would happen, and remove nothing
    #[arg(long)]
    dry_run: bool,
    /// Print a response like that of remove-unowned-worktrees
    #[arg(long)]
    json: bool,
}

impl Remove {
    pub fn run(self, context: &Context) -> Result<Exit> {
        let mut dirs: Vec<OsText> =
            names::resolve_all(context, &self.targets)?.into_iter().map(OsText::new).collect();
        let mut owners = ListAgents { archived: true }.call(context)?.agents;
        // Deleting the agent of a primary checkout removes no directory, so the remover is left to refuse that.
        let is_linked =
            |dir: &OsText| LocatedWorktree::read(dir.path()).is_ok_and(|located| !located.is_primary());
        owners.retain(|agent| !agent.occupant && dirs.contains(&agent.dir) && is_linked(&agent.dir));
        dirs.retain(|dir| !owners.iter().any(|agent| agent.dir == *dir));

        let (accepted, dry_run) = (self.accepted, self.dry_run);
        let mut removal = Removal::default();
        if !dirs.is_empty() {
            removal = RemoveUnownedWorktrees { dirs, accepted: accepted.clone(), dry_run }.call(context)?;
        }
        for agent in owners {
            let request = DeleteAgents { ids: vec![agent.summary.id], accepted: accepted.clone(), dry_run };
            let mut deletion = request.call(&context.renewed())?;
            removal.trashed.append(&mut deletion.trashed);
            match deletion.refused.pop() {
                Some(refused) => removal.refused.push(Refused { dir: agent.dir, reason: refused.reason }),
                None => removal.removed.push(agent.dir),
            }
        }

        if self.json {
            output::json(&removal)?;
        } else {
            let mut page = Page::new();
            for dir in removal.removed.iter().filter(|_| dry_run) {
                page.line(&[plain(format!("Would remove {}", format::path(dir)))]);
            }
            receipts::removed(&mut page, &removal.trashed);
            page.print()?;
            receipts::refusals("remove", &removal.refused);
        }
        Ok(Exit::success_if(removal.refused.is_empty()))
    }
}
