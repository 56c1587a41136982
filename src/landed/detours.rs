//! Finds the commits inside a merge through which the base is worth reading too.
//!
//! ```text
//! F - c - M        A colleague commits c, pulls, and pushes the merge M.
//!  \     /         S squashed the branch, and B edits a line of it.
//!   S - B          Along first parents, M brings S and B at once, and proves nothing.
//! ```
//!
//! Every path from F to the base's tip is a true history of its files. So the proof may take the one through S.

use std::collections::BTreeSet;

use super::history::objects::Objects;
use super::history::timeline::Timeline;
use crate::error::Result;
use crate::git::FileChange;
use crate::model::Oid;

/// Each costs a reading of the base since the fork.
const MOST_DETOURS: usize = 2;

/// The members that change the same paths as one of `changes` does, and in the first of them the same lines.
pub fn find(
    objects: &mut Objects,
    timeline: &Timeline,
    start: usize,
    changes: &[&[FileChange]],
) -> Result<Vec<Oid>> {
    let is_touched_whole = |change: &[FileChange], at: usize| {
        change
            .iter()
            .all(|file| timeline.touching(&file.path, at).next().is_some_and(|(first, _)| first == at))
    };
    let mut merges = BTreeSet::new();
    for change in changes {
        let touching = change.first().into_iter().flat_map(|file| timeline.touching(&file.path, start));
        let with_members = touching.map(|(at, _)| at).filter(|at| timeline.landing(*at).members.len() > 1);
        merges.extend(with_members.filter(|at| is_touched_whole(change, *at)));
    }
    let members = merges.iter().flat_map(|at| &timeline.landing(*at).members);
    let pairs = Vec::from_iter(members.filter_map(|member| Some((member.sole_parent?, member.id))));
    let members_changes = objects.tree_changes(&pairs)?;
    let mut alike = Vec::new();
    for ((_, member), theirs) in pairs.iter().zip(&members_changes).filter(|(_, theirs)| !theirs.is_empty()) {
        let has_same_paths =
            |ours: &&&[FileChange]| ours.iter().map(|it| &it.path).eq(theirs.iter().map(|it| &it.path));
        alike.extend(changes.iter().filter(has_same_paths).map(|ours| (*member, &ours[0], &theirs[0])));
    }
    objects.prepare_deltas(
        alike.iter().flat_map(|(_, ours, theirs)| [ours, theirs].map(|it| (it.old, it.new))),
    )?;
    let mut found = Vec::new();
    for (member, ours, theirs) in alike {
        let lines = objects.delta(ours.old, ours.new)?.distinctive();
        if found.len() < MOST_DETOURS
            && !found.contains(&member)
            && lines.is_within(&*objects.delta(theirs.old, theirs.new)?)
        {
            found.push(member);
        }
    }
    Ok(found)
}
