use std::path::{Path, PathBuf};

use clap::{Args, ValueHint};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Refused;
use crate::cleanup::{self, Restored};
use crate::context::Context;
use crate::error::{Code, Result};
use crate::model::{DiskPath, ItemKind, RawText};
use crate::ops::{Effect, Operation, Service};
use crate::os::files;
use crate::trash::{self, Trash};

/// Bring removed worktrees back from the trash.
///
/// Call this to undo a removal. Files, modes, index, HEAD, a paused rebase and a deleted branch come
/// back. Files that a tool can make again, such as installed packages, do not. It never overwrites a path or
/// moves a branch.
#[derive(Default, Args, Deserialize, JsonSchema)]
#[serde(default)]
pub struct RestoreWorktrees {
    /// Where the worktrees were. The newest removal of each is restored.
    #[arg(long, value_name = "DIR", value_hint = ValueHint::DirPath)]
    pub dirs: Vec<DiskPath>,
    /// Ids from list-trash. If one is unknown, none is restored.
    #[arg(long, value_name = "ID")]
    pub ids: Vec<String>,
}

#[derive(Default, Serialize, JsonSchema)]
pub struct Restoration {
    /// The directories that are back, and the names of branches that were items of their own.
    pub restored: Vec<RawText>,
    pub refused: Vec<Refused>,
    /// What is not as it was, such as a HEAD that is detached because its branch has moved.
    pub notes: Vec<Note>,
}

#[derive(Serialize, JsonSchema)]
pub struct Note {
    pub dir: RawText,
    pub message: String,
}

impl RestoreWorktrees {
    /// Each word is a directory, a branch or an id.
    pub fn named(context: &Context, words: &[RawText]) -> Result<RestoreWorktrees> {
        let ids = cleanup::items_meant(context, &trash::contents(context)?, words)?;
        Ok(RestoreWorktrees { ids, dirs: Vec::new() })
    }
}

impl Operation for RestoreWorktrees {
    const VERB: &str = "restore-worktrees";
    const SERVICE: Service = Service::Worktree;
    const EFFECT: Effect = Effect::Sets;
    const EXAMPLE: &str = "--dirs ../fix-login";
    type Response = Restoration;

    fn run(self, context: &Context) -> Result<Restoration> {
        if self.dirs.is_empty() && self.ids.is_empty() {
            return Err(Code::InvalidArgument.with("give dirs or ids; list-trash shows both"));
        }
        let trash = Trash::lock(context)?;
        let mut contents = trash::contents(context)?;
        let mut restoration = Restoration::default();
        let mut ids = self.ids;
        for dir in self.dirs.iter().map(|dir| RawText::new(files::resolve(dir.path()))) {
            // A worktree comes before what is left of its build output.
            let mut there: Vec<_> = contents
                .items
                .iter()
                .filter(|item| item.manifest.kind != ItemKind::Branch && item.holds_something())
                .collect();
            // As JSON spells them, since that is where a caller got them from.
            let spelled = |path: &Path| PathBuf::from(path.display().to_string());
            there.retain(|item| files::is_same_place(&spelled(item.dir()), &spelled(dir.path())));
            match there
                .iter()
                .min_by_key(|item| (item.dir() != dir.path(), item.manifest.kind == ItemKind::BuildOutput))
            {
                Some(item) => ids.push(item.manifest.id.clone()),
                None => restoration.refused.push(Refused {
                    dir,
                    reason: "the trash holds nothing from there".into(),
                    failed: false,
                }),
            }
        }
        for Restored { target: dir, outcome, .. } in cleanup::restore(&trash, contents.take(&ids)?) {
            match outcome {
                Ok(notes) => {
                    restoration
                        .notes
                        .extend(notes.into_iter().map(|message| Note { dir: dir.clone(), message }));
                    restoration.restored.push(dir);
                }
                Err(why) => restoration.refused.push(Refused::new(dir, &why)),
            }
        }
        Ok(restoration)
    }
}
