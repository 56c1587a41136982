//! The names that commands take, for a shell to offer. Nothing is recorded.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::Operation;
use super::cleanup::{ListTrash, TrashItem};
use crate::context::Context;
use crate::error::Result;
use crate::model::{RawText, RefName};
use crate::worktree::{Repository, discover};

#[derive(Clone, Copy, PartialEq)]
pub enum NameKind {
    Worktree,
    Branch,
    WorktreeOrBranch,
    /// A local or a remote-tracking branch.
    Base,
    TrashItem,
    Removal,
}

pub fn names(context: &Context, kind: NameKind) -> Result<BTreeSet<RawText>> {
    let trash = || ListTrash {}.call(context).map(|trash| trash.items.into_iter());
    match kind {
        NameKind::Worktree => worktrees(context),
        NameKind::Branch => refs_under(context, &["refs/heads/"]),
        NameKind::WorktreeOrBranch => {
            Ok(&worktrees(context)? | &names(context, NameKind::Branch).unwrap_or_default())
        }
        NameKind::Base => refs_under(context, &["refs/heads/", "refs/remotes/"]),
        NameKind::TrashItem => {
            let name = |item: TrashItem| {
                if item.branch.is_empty() { RawText::new(item.dir) } else { RawText::new(item.branch) }
            };
            Ok(trash()?.map(name).collect())
        }
        NameKind::Removal => Ok(trash()?.filter_map(|item| item.removal).map(RawText::new).collect()),
    }
}

fn refs_under(context: &Context, prefixes: &[&str]) -> Result<BTreeSet<RawText>> {
    let refs = Repository::around(context, Path::new("."))?.refs()?;
    let mut names = BTreeSet::new();
    for prefix in prefixes {
        names.extend(refs.under(&RefName::new(prefix)).map(|(name, _)| RawText::new(name)));
    }
    Ok(names)
}

/// Those of the current repository or, outside one, all that are known. One with no branch goes by its path.
fn worktrees(context: &Context) -> Result<BTreeSet<RawText>> {
    let mut places: Vec<(PathBuf, Option<RefName>)> = Vec::new();
    if let Ok(repository) = Repository::around(context, Path::new(".")) {
        let present = repository.worktrees()?.iter().filter(|listed| !listed.bare && listed.path.is_dir());
        places.extend(present.map(|listed| (listed.path.clone(), listed.head.branch.clone())));
    } else {
        for found in discover::everywhere(context)?.found {
            let branch = found.opened().and_then(|opened| opened.head.branch.clone());
            places.push((found.located.dir, branch));
        }
    }
    let mut agents = context.store.agents()?;
    agents.retain(|agent| agent.is_live() && places.iter().any(|(dir, _)| dir == agent.dir.path()));
    let names =
        places.into_iter().map(|(dir, branch)| branch.map_or_else(|| RawText::new(dir), RawText::new));
    Ok(names.chain(agents.iter().map(|agent| RawText::new(&agent.name))).collect())
}
