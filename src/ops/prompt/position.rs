//! A worktree against its base. Choosing the base means listing every ref, which takes git longer than all
//! else in a prompt, so the answer is kept for as long as the refs' files and the settings stay as they are.

use std::collections::BTreeMap;
use std::path::Path;

use serde::{Deserialize, Serialize};
use walkdir::WalkDir;
use xxhash_rust::xxh3::xxh3_128;

use crate::cache::{Moment, Stamp, kinds};
use crate::error::Result;
use crate::model::{DiskPath, Landed, Oid, RefName};
use crate::os::file_system;
use crate::report::WorktreeReport;

#[derive(Serialize, Deserialize)]
pub struct PromptPosition {
    pub base_ref: RefName,
    pub base: Oid,
    pub ahead: i32,
    pub behind: i32,
    pub landed: Option<Arrived>,
}

/// As in `model::Landed`.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Arrived {
    pub landed: bool,
    pub landed_commits: i32,
    pub undone_by: Vec<Oid>,
}

/// `None` where it cannot be measured.
pub fn of(worktree: &WorktreeReport) -> Result<Option<PromptPosition>> {
    let (began, context, owner) = (Moment::now(), worktree.context(), worktree.owner()?);
    let Some(opened) = worktree.checkout()? else { return Ok(None) };
    let (stamp, key) = (stamp_of_refs(&opened.repository.common_dir), DiskPath::new(&opened.dir));
    let settings = opened.settings()?;
    let bases = (owner.map(|agent| &agent.base), &settings.base, context.config.default_base());
    let remotes = (&settings.remotes, BTreeMap::from_iter(&settings.upstreams));
    let state = xxh3_128(format!("{:?}", (stamp.digest(), &opened.head, bases, remotes)).as_bytes());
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
    let arrived =
        |Landed { landed, landed_commits, undone_by, .. }| Arrived { landed, landed_commits, undone_by };
    let (ahead, behind, landed) =
        (comparison.ahead, comparison.behind, comparison.landed().ok().map(arrived));
    let position =
        PromptPosition { base_ref: base.reference.clone(), base: base.commit, ahead, behind, landed };
    if is_settled && position.landed.is_some() {
        context.cache.put(kinds::PROMPT_POSITION, &key, &(state, &position));
    }
    Ok(Some(position))
}

fn stamp_of_refs(common_dir: &Path) -> Stamp {
    let loose = WalkDir::new(common_dir.join("refs")).follow_links(true).into_iter().flatten();
    let others = ["packed-refs", "reftable/tables.list", "shallow"].map(|name| common_dir.join(name));
    Stamp::of(loose.map(|entry| entry.into_path()).chain(others))
}
