//! From the word that a person typed to the worktree that it means.

use std::path::{Path, PathBuf};

use super::discover::{self, DiscoveredWorktree};
use super::{Repository, locate};
use crate::context::Context;
use crate::error::{Code, Result, contain};
use crate::model::OsText;

/// The directory that each word means: it is a path, or a branch that is checked out.
pub fn resolve_all(context: &Context, words: &[OsText]) -> Result<Vec<PathBuf>> {
    let here = Path::new(".");
    let discovery = match Repository::around(context, here) {
        Ok(_) => discover::in_repository(context, here),
        Err(_) => discover::everywhere(context),
    };
    let known = contain(discovery)?.map(|discovery| discovery.found).unwrap_or_default();
    words.iter().map(|word| resolve(context, word, &known)).collect()
}

/// A word that could mean two worktrees means neither.
fn resolve(context: &Context, word: &OsText, known: &[DiscoveredWorktree]) -> Result<PathBuf> {
    let as_dir = contain(locate(context, word.path()))?.map(|located| located.dir);
    let opened = known.iter().filter_map(|found| found.opened.as_ref().ok()?.as_ref());
    let on_branch = opened.filter(|opened| opened.head.branch.as_ref() == Some(word));
    let mut meanings: Vec<PathBuf> =
        on_branch.map(|opened| opened.dir.clone()).chain(as_dir.clone().ok()).collect();
    meanings.sort();
    meanings.dedup();
    match (&meanings[..], as_dir) {
        ([only], _) => Ok(only.clone()),
        ([], Err(error)) => Err(error
            .code
            .with(format!("{}, and no worktree has a branch of that name checked out", error.message))),
        _ => {
            let meanings: Vec<String> = meanings.iter().map(|dir| dir.display().to_string()).collect();
            Err(Code::InvalidArgument
                .with(format!("'{word}' could mean {}; give the full path", meanings.join(" or "))))
        }
    }
}
