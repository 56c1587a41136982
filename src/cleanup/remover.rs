//! What the steps of one command are applied with: the lock on the trash, and the id that `undo` goes by.

use std::fs::{File, TryLockError};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use super::Outcome;
use crate::build_output::LinkProofs;
use crate::context::Context;
use crate::error::Result;
use crate::model::{ReasonKind, RiskKind};
use crate::trash::{self, Trash};

#[derive(Clone)]
pub struct Remover {
    context: Context,
    /// `None` for komrad's own housekeeping, which no undo goes back to.
    pub(super) id: Option<String>,
    /// Taken when first needed, and held to the end.
    trash: Arc<OnceLock<Trash>>,
    pub(super) links: Arc<LinkProofs>,
    /// To the plan, which waits to take its next step.
    gone: Option<Sender<PathBuf>>,
}

impl Remover {
    pub(super) fn new(context: &Context) -> Result<Remover> {
        Ok(Remover { id: Some(trash::new_id()?), ..Remover::for_housekeeping(context) })
    }

    pub fn for_housekeeping(context: &Context) -> Remover {
        Remover {
            context: context.for_a_change(),
            id: None,
            trash: Arc::default(),
            links: Arc::default(),
            gone: None,
        }
    }

    /// A copy for one step, and where to hear its `announce_gone`.
    pub(super) fn for_a_step(&self) -> (Remover, Receiver<PathBuf>) {
        let (sender, receiver) = mpsc::channel();
        (Remover { gone: Some(sender), ..self.clone() }, receiver)
    }

    /// Lets the next step begin. All that this one has left to do is inside the trash, and cannot undo it.
    pub(super) fn announce_gone(&self, dir: &Path) {
        self.gone.iter().for_each(|plan| drop(plan.send(dir.to_owned())));
    }

    /// Each check gets the whole time limit to itself.
    pub fn context(&self) -> Context {
        self.context.renewed()
    }

    /// Keeps other removals, restores and new agents off from here on. Returns the id too.
    pub fn hold_trash(&self) -> Result<(&Trash, Option<&str>)> {
        let trash = match self.trash.get() {
            Some(trash) => trash,
            None => Trash::lock(&self.context).map(|trash| self.trash.get_or_init(|| trash))?,
        };
        Ok((trash, self.id.as_deref()))
    }

    /// Keeps off a komrad that has another state folder, and so another trash. Locking the directory itself
    /// writes nothing, and holds under each of its names. Where the file system cannot, that is done without.
    pub(super) fn lock(&self, dir: &Path) -> Outcome<Option<File>> {
        // The trash comes first, so that two commands never each hold what the other waits for. On a full disk
        // that can fail, and is tried again once there is room.
        let _ = self.hold_trash();
        let (Ok(handle), deadline) = (File::open(dir), self.context().deadline) else { return Ok(None) };
        while let Err(TryLockError::WouldBlock) = handle.try_lock() {
            if deadline.check().is_err() {
                return Err(ReasonKind::Risk(RiskKind::Occupied)
                    .with("another program has locked the directory")
                    .into());
            }
            std::thread::sleep(Duration::from_millis(10));
        }
        Ok(Some(handle))
    }
}
