use std::collections::HashMap;

use clap::Args;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use crate::context::Context;
use crate::error::Result;
use crate::model::{DiskPath, ItemKind, RawText, RefName, Timestamp};
use crate::ops::{Effect, Operation, Service};
use crate::trash::{self, Item};

/// List the removed worktrees and branches that can still be restored, newest first.
///
/// Call this to find the id or the directory to give to restore_worktrees.
#[derive(Args, Deserialize, JsonSchema)]
pub struct ListTrash {}

#[derive(Serialize, JsonSchema)]
pub struct TrashListing {
    pub items: Vec<TrashItem>,
    /// One line for each item that cannot be read, or could not be deleted whole.
    pub problems: Vec<String>,
}

#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct TrashItem {
    pub id: String,
    pub kind: ItemKind,
    /// The id that undo-removal takes for all that went with it.
    pub removal: Option<String>,
    /// Where it was, and where it will be restored to. For a branch, its repository.
    pub dir: DiskPath,
    /// The branch that it was on, or empty.
    pub branch: RefName,
    pub removed_at: Timestamp,
    /// The disk that it takes in the trash, in bytes. Left out if its removal was interrupted.
    pub size_bytes: Option<i64>,
    /// What may exist nowhere else: paths in it, and then commits, as `commit HASH (SUBJECT)`. Left out if an
    /// earlier release removed it.
    pub only_here: Option<Vec<RawText>>,
}

impl TrashItem {
    pub(super) fn of(item: &Item, last_copies: &mut HashMap<String, Vec<RawText>>) -> TrashItem {
        let manifest = &item.manifest;
        let (id, dir) = (manifest.id.clone(), DiskPath::new(item.dir()));
        TrashItem {
            id,
            dir,
            kind: manifest.kind,
            removal: manifest.removal().map(str::to_owned),
            only_here: last_copies.remove(&manifest.id),
            branch: item.branch(),
            removed_at: manifest.removed_at,
            size_bytes: manifest.size_bytes,
        }
    }
}

impl Operation for ListTrash {
    const VERB: &str = "list-trash";
    const SERVICE: Service = Service::Worktree;
    const EFFECT: Effect = Effect::Reads;
    const EXAMPLE: &str = "| jq '[.items[].sizeBytes] | add'";
    type Response = TrashListing;

    fn run(self, context: &Context) -> Result<TrashListing> {
        let contents = trash::contents(context)?;
        let problems = contents.problems.into_iter().map(|(_, why)| why).collect();
        let mut last_copies = trash::last_copies(context, &contents.items);
        let items = contents.items.iter().filter(|item| item.holds_something());
        Ok(TrashListing {
            items: items.map(|item| TrashItem::of(item, &mut last_copies)).collect(),
            problems,
        })
    }
}
