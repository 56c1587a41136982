use clap::Args;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::cleanup::{self, Restored};
use crate::context::Context;
use crate::error::Result;
use crate::model::{RawText, RefusedTarget};
use crate::ops::{Effect, Operation, Service};
use crate::trash::{self, Trash};

/// Undo the whole of one clean-up or removal.
///
/// Call this to bring back the worktrees and branches that one command took. Called again with no id, it
/// undoes the command before that. Files that a tool can make again, such as installed packages, do not
/// come back.
#[derive(Default, Args, Deserialize, JsonSchema)]
#[serde(default)]
pub struct UndoRemoval {
    /// The id that the removal answered with. Left out: the latest that has not been undone.
    #[arg(long)]
    pub id: Option<String>,
}

#[derive(Default, Serialize, JsonSchema)]
pub struct Undoing {
    /// The id of the removal.
    pub id: String,
    /// The branches and directories that are back.
    pub restored: Vec<RawText>,
    /// These stay in the trash, and the next undo tries them again.
    pub refused: Vec<RefusedTarget>,
    /// What is not as it was.
    pub notes: Vec<TargetNote>,
    /// The id of the removal before this one, if the trash has any of it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub earlier: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct TargetNote {
    pub target: RawText,
    pub message: String,
}

impl Operation for UndoRemoval {
    const VERB: &str = "undo-removal";
    const SERVICE: Service = Service::Worktree;
    const EFFECT: Effect = Effect::Creates;
    const EXAMPLE: &str = "| jq .restored";
    type Response = Undoing;

    fn run(self, context: &Context) -> Result<Undoing> {
        let trash = Trash::lock(context)?;
        let id = self.id.as_deref().filter(|id| !id.trim().is_empty());
        let (id, items, earlier) = cleanup::choose_removal(trash::contents(context)?, id)?;
        let mut undoing = Undoing { id, earlier, ..Undoing::default() };
        for Restored { target, held_something, outcome } in cleanup::restore(&trash, items) {
            match outcome {
                Ok(notes) => {
                    undoing.notes.extend(
                        notes.into_iter().map(|message| TargetNote { target: target.clone(), message }),
                    );
                    undoing
                        .restored
                        .extend((held_something && !undoing.restored.contains(&target)).then_some(target));
                }
                Err(why) => undoing.refused.push(why.of(target)),
            }
        }
        Ok(undoing)
    }
}
