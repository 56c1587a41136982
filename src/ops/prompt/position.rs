//! A worktree against its base. Choosing the base means listing every ref, which takes git longer than all
//! else in a prompt, so the answer is kept for as long as the refs' files and the settings stay as they are.

use std::collections::BTreeMap;
use std::path::Path;

use serde::{Deserialize, Serialize};
use walkdir::WalkDir;
use xxhash_rust::xxh3::xxh3_128;

use crate::cache::{Moment, Stamp, digest_of, kinds};
use crate::error::Result;
use crate::forge::ForgeRecord;
use crate::model::{DiskPath, Landed, Oid, RefName};
use crate::os::file_system;
use crate::report::WorktreeReport;
use crate::worktree::compare::Comparison;

#[derive(Serialize, Deserialize)]
pub struct PromptPosition {
    pub base_ref: RefName,
    pub base: Oid,
    pub comparison: Comparison,
    /// Whether its commits are meant for the base, as those of a release branch are not.
    pub is_to_land: bool,
    pub pull_request: Option<ForgeRecord>,
}

/// As in `model::Landed`.
#[derive(Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Arrived {
    pub landed: bool,
    pub landed_commits: i32,
    pub undone_by: Vec<Oid>,
}

impl From<Landed> for Arrived {
    fn from(Landed { landed, landed_commits, undone_by, .. }: Landed) -> Arrived {
        Arrived { landed, landed_commits, undone_by }
    }
}

/// `None` where it cannot be measured.
pub fn of(worktree: &WorktreeReport) -> Result<Option<PromptPosition>> {
    let (began, context, owner) = (Moment::now(), worktree.context(), worktree.owner()?);
    let Some(opened) = worktree.checkout()? else { return Ok(None) };
    let (stamp, key) = (stamp_of_refs(&opened.repository.common_dir), DiskPath::new(&opened.dir));
    let settings = opened.settings()?;
    let bases = (owner.map(|agent| &agent.base), &settings.base, context.config.default_base());
    let remotes = (&settings.remotes, BTreeMap::from_iter(&settings.upstreams));
    let known = opened.repository.pull_requests();
    let inputs =
        (stamp.digest(), &opened.head, bases, remotes, digest_of(&known), context.config.about_branches());
    let state = xxh3_128(format!("{inputs:?}").as_bytes());
    let kept = context
        .cache
        .get(kinds::PROMPT_POSITION, &key)
        .filter(|(then, _): &(u128, PromptPosition)| *then == state);
    if let Some((_, position)) = kept {
        return Ok(Some(position));
    }
    let is_settled =
        stamp.settled_by(began).is_some() && file_system::records_every_change(&opened.repository.common_dir);

    let Ok((base, comparison)) = worktree.position()? else { return Ok(None) };
    let pull_request = worktree.pull_request()?.and_then(|found| known.records.get(&found.url).cloned());
    let (base_ref, comparison, is_to_land) =
        (base.reference.clone(), comparison.clone(), worktree.is_to_land()?);
    let position = PromptPosition { base_ref, base: base.commit, comparison, is_to_land, pull_request };
    if is_settled && position.comparison.landings().is_ok() {
        context.cache.put(kinds::PROMPT_POSITION, &key, &(state, &position));
    }
    Ok(Some(position))
}

fn stamp_of_refs(common_dir: &Path) -> Stamp {
    let loose = WalkDir::new(common_dir.join("refs")).follow_links(true).into_iter().flatten();
    let others = ["packed-refs", "reftable/tables.list", "shallow"].map(|name| common_dir.join(name));
    Stamp::of(loose.map(|entry| entry.into_path()).chain(others))
}
