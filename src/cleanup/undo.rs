//! Chooses items of the trash, and restores them.

use std::path::Path;

use super::{NotRemoved, Outcome};
use crate::context::Context;
use crate::error::{Code, Result};
use crate::model::{ItemKind, RawText, ReasonKind};
use crate::os::files;
use crate::trash::{Contents, Item, Trash};
use crate::worktree::Repository;

pub struct Restored {
    pub target: RawText,
    /// Whether it held anything to bring back.
    pub held_something: bool,
    /// What is not as it was.
    pub outcome: Outcome<Vec<String>>,
}

/// Branches go back before their worktrees, and an outer worktree before one that was inside it.
pub fn restore(trash: &Trash, mut items: Vec<Item>) -> Vec<Restored> {
    items.iter_mut().for_each(|item| trash.follow(item));
    items.sort_by_cached_key(|item| (item.manifest.kind, item.dir().components().count(), item.target()));
    let restore = |item: Item| {
        let (target, held_something) = (item.target(), item.holds_something());
        let outcome = trash.obstacle(&item).map_err(NotRemoved::Failed).and_then(|obstacle| match obstacle {
            Some(obstacle) => Err(ReasonKind::Unknown.with(obstacle).into()),
            None => Ok(trash.restore(item)?),
        });
        Restored { target, held_something, outcome }
    };
    items.into_iter().map(restore).collect()
}

/// All that one command put in the trash and that is still there. With no id, the latest such command.
/// Returns its id first, and that of the command before it last.
pub fn choose_removal(contents: Contents, id: Option<&str>) -> Result<(String, Vec<Item>, Option<String>)> {
    let id = id.map(|id| id.trim().to_ascii_lowercase());
    let mut removals = contents.items.iter().filter_map(|item| item.manifest.removal());
    let Some(id) = removals.find(|removal| id.as_deref().is_none_or(|id| id == *removal)).map(str::to_owned)
    else {
        return Err(Code::NotFound.with(match id {
            Some(id) => {
                format!("the trash holds nothing of a removal '{id}'; `komrad trash` lists what it has")
            }
            None => "there is no removal to undo".to_owned(),
        }));
    };
    let earlier = removals.find(|removal| *removal != id).map(str::to_owned);
    let items = contents.items.into_iter().filter(|item| item.manifest.removal() == Some(&id)).collect();
    Ok((id, items, earlier))
}

/// The id of the item that each word means: an id, a directory, or a branch. Of several removals, the last.
pub fn items_meant(context: &Context, contents: &Contents, words: &[RawText]) -> Result<Vec<String>> {
    let here = Repository::around(context, Path::new(".")).ok().map(|repository| repository.common_dir);
    words.iter().map(|word| Ok(item_meant(contents, here.as_deref(), word)?.manifest.id.clone())).collect()
}

fn item_meant<'a>(contents: &'a Contents, here: Option<&Path>, word: &RawText) -> Result<&'a Item> {
    let mut items: Vec<&Item> = contents.items.iter().filter(|item| item.holds_something()).collect();
    // A worktree brings its branch back with it, so it is what a branch's name means.
    items.sort_by_key(|item| matches!(item.manifest.kind, ItemKind::Branch | ItemKind::BuildOutput));
    let dir = files::resolve(word.path());
    let is_exactly = |item: &&&Item| {
        item.manifest.id.as_bytes() == word.bytes()
            || (item.manifest.kind != ItemKind::Branch && files::is_same_place(item.dir(), &dir))
    };
    if let Some(item) = items.iter().find(is_exactly) {
        return Ok(item);
    }
    items.retain(|item| {
        !word.is_empty()
            && (item.branch().bytes() == word.bytes()
                || (item.manifest.kind != ItemKind::Branch && item.dir().ends_with(word)))
    });
    if let Some(item) = items.iter().find(|item| here.is_some() && item.common_dir() == here) {
        return Ok(item);
    }
    match &items[..] {
        [] => Err(Code::NotFound.with(format!(
            "the trash has no directory, branch or id '{word}'; `komrad trash` lists what it has"
        ))),
        [first, others @ ..] if others.iter().all(|other| other.common_dir() == first.common_dir()) => {
            Ok(first)
        }
        several => {
            let meanings: Vec<String> = several
                .iter()
                .map(|item| format!("{} ({})", item.manifest.id, item.dir().display()))
                .collect();
            Err(Code::InvalidArgument
                .with(format!("'{word}' could mean {}; give the id", meanings.join(" or "))))
        }
    }
}
