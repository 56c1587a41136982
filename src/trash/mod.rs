//! Where removed things wait, and how they come back. docs/trash.md has the layout on disk.
//!
//! Each removal and each restore has one step that makes it happen, a rename. All before that step only
//! adds things, and all after it only tidies up. So a process that dies at any point leaves the worktree
//! whole or in the trash, and the next one to take the lock does the tidying.

mod agents;
mod branches;
mod forecast;
mod item;
mod keep;
mod kept_agent;
mod last_copies;
mod lfs;
mod manifest;
mod moved;
mod objects;
mod put;
mod register;
mod restore;
mod strangers;
mod submodules;
mod tracked;

pub use forecast::forecast;
pub use item::Item;
pub use keep::fingerprint;
pub use last_copies::last_copies;
pub use manifest::new_id;
pub use objects::base_of;
pub use put::{Put, TrashInput};

use std::sync::Mutex;

use crate::context::Context;
use crate::error::{Code, Result};
use crate::model::{Oid, RepoPath};
use crate::os::lock::Lock;
use crate::os::{Deadline, files};

/// A file of HEAD: its path, its blob and the blob's length.
pub type Committed = (RepoPath, Oid, u64);

/// The right to change the trash, and the directories and agents that a removal judges.
pub struct Trash {
    context: Context,
    _lock: Lock,
    /// The packs of the finished worktrees that have gone, which their branches can share.
    packs: Mutex<Vec<objects::SharedPack>>,
}

impl Trash {
    /// Waits for as long as another removal takes. Nothing done through it is interrupted.
    pub fn lock(context: &Context) -> Result<Trash> {
        let trash = Trash {
            _lock: Trash::hold_off(context)?,
            context: context.uninterruptible(),
            packs: Mutex::default(),
        };
        for path in
            files::children(&context.home.trash())?.into_iter().filter(|path| item::id_of(path).is_some())
        {
            // One item that cannot be tidied must not block all other removals.
            let _ = Item::tidy(&trash.context, &path);
        }
        Ok(trash)
    }

    /// Keeps removals from starting, for a caller that is about to put an agent in a directory.
    pub fn hold_off(context: &Context) -> Result<Lock> {
        Lock::acquire(&context.home.lock("trash"), &Deadline::default())
    }

    pub fn discard(&self, item: Item) -> Result<()> {
        item.discard(&self.context)
    }
}

pub struct Contents {
    /// Newest first.
    pub items: Vec<Item>,
    /// (id, why) for the items whose manifest cannot be read, which are never deleted, and for those
    /// that could not be deleted whole.
    pub problems: Vec<(String, String)>,
}

pub fn contents(context: &Context) -> Result<Contents> {
    let (mut items, mut problems) = (Vec::new(), Vec::new());
    for path in files::children(&context.home.trash())? {
        let Some(id) = item::id_of(&path).map(str::to_owned) else { continue };
        match (path.extension(), Item::read(&path)) {
            (None, Ok(item)) => items.extend(item.filter(|item| !item.is_void())),
            (None, Err(error)) => problems.push((id, error.message)),
            (Some(_), Ok(None)) => {}
            (Some(_), item) => {
                let beside =
                    item.ok().flatten().map(|item| item.beside("removing")).filter(|beside| beside.exists());
                let place = beside.unwrap_or(path);
                problems.push((
                    id,
                    format!("{} could not be deleted whole, and still takes disk", place.display()),
                ));
            }
        }
    }
    items.sort_by_key(|item| std::cmp::Reverse(item.manifest.removed_at));
    Ok(Contents { items, problems })
}

impl Contents {
    /// The items with these ids, each once. One id that is not here fails them all.
    pub fn take(&mut self, ids: &[String]) -> Result<Vec<Item>> {
        let mut taken: Vec<Item> = Vec::new();
        for id in ids {
            let has_id = |item: &Item| item.manifest.id.eq_ignore_ascii_case(id.trim());
            if let Some(index) = self.items.iter().position(has_id) {
                taken.push(self.items.remove(index));
            } else if let Some((_, why)) = self.problems.iter().find(|(troubled, _)| troubled == id) {
                return Err(Code::FailedPrecondition.with(why));
            } else if !taken.iter().any(has_id) {
                return Err(
                    Code::NotFound.with(format!("the trash has no item '{id}'; `komrad trash` lists them"))
                );
            }
        }
        Ok(taken)
    }
}
