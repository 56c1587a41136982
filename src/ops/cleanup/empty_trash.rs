use clap::Args;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::TrashItem;
use crate::context::Context;
use crate::error::{Code, Result};
use crate::model::Span;
use crate::ops::{Effect, Operation, Service};
use crate::trash::{self, Trash};

/// Delete items of the trash for good.
///
/// This is the only way in which the trash is emptied, and it cannot be undone.
#[derive(Default, Args, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct EmptyTrash {
    /// Ids from list-trash. If one is unknown, none is deleted.
    #[arg(long, value_name = "ID")]
    pub ids: Vec<String>,
    /// All that was removed at least this long ago, such as 30d. 0s takes everything.
    #[arg(long, value_name = "AGE")]
    pub older_than: Option<Span>,
    /// Answer with the items, and delete nothing.
    #[arg(long)]
    pub dry_run: bool,
}

#[derive(Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Emptying {
    /// Whether nothing was done.
    pub dry_run: bool,
    /// The ids of the items that are gone, or in a dry run would be.
    pub emptied: Vec<String>,
    /// The same items, as list-trash showed them.
    pub items: Vec<TrashItem>,
}

impl Operation for EmptyTrash {
    const VERB: &str = "empty-trash";
    const SERVICE: Service = Service::Worktree;
    const EFFECT: Effect = Effect::Destroys;
    const EXAMPLE: &str = "--older-than 30d";
    type Response = Emptying;

    fn is_dry_run(&self) -> bool {
        self.dry_run
    }

    fn run(self, context: &Context) -> Result<Emptying> {
        if self.ids.is_empty() == self.older_than.is_none() {
            return Err(Code::InvalidArgument
                .with("give either ids or olderThan; an olderThan of 0s takes everything"));
        }
        let trash = (!self.dry_run).then(|| Trash::lock(context)).transpose()?;
        let mut contents = trash::contents(context)?;
        let mut last_copies = trash::last_copies(context, &contents.items);
        let doomed = match self.older_than {
            Some(Span(age)) => {
                contents.items.into_iter().filter(|item| item.manifest.removed_at.age() >= age).collect()
            }
            None => contents.take(&self.ids)?,
        };
        let (mut emptying, mut failure) = (Emptying { dry_run: self.dry_run, ..Emptying::default() }, None);
        for item in doomed {
            if item.holds_something() {
                emptying.emptied.push(item.manifest.id.clone());
                emptying.items.push(TrashItem::of(&item, &mut last_copies));
            }
            failure = failure.or(trash.as_ref().and_then(|trash| trash.discard(item).err()));
        }
        failure.map_or(Ok(emptying), Err)
    }
}
