//! What emptying the trash would delete the last copy of.
//!
//! Most files were judged at the removal. The commits, and the files that another worktree had too, are judged
//! now: a branch or that copy may have gone since.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};

use super::Item;
use super::manifest::{GitState, Tip, TipKind};
use crate::context::Context;
use crate::error::Result;
use crate::git::{CommitSummary, Git, Range};
use crate::model::text::counted;
use crate::model::{Exact, Oid, RawText, RefName, RepoPath};
use crate::os::parallel;
use crate::risks;

/// A folder with more entries than this is one entry.
const MOST_OF_A_FOLDER: usize = 10;

/// The lines of work in `state` that `base` does not hold.
pub(super) fn tips(git: &Git, state: &GitState, base: Option<Oid>) -> Result<Vec<Tip>> {
    let wanted: Vec<Oid> = state.objects.iter().copied().chain(state.keeper).collect();
    let mut commits = git.commits_in(&Range { wanted: wanted.clone(), base, ..Range::default() })?;
    commits.retain(|commit| Some(commit.id) != state.keeper || state.keeper == state.head);
    let by_id: HashMap<Oid, &CommitSummary> = commits.iter().map(|commit| (commit.id, commit)).collect();

    let named = state.named_commits();
    let (mut reached, mut next) = (HashSet::new(), Vec::from_iter(named.iter().copied()));
    while let Some(id) = next.pop() {
        if let Some(commit) = by_id.get(&id).filter(|_| reached.insert(id)) {
            next.extend(&commit.parents);
        }
    }
    let parents: HashSet<Oid> = commits.iter().flat_map(|commit| &commit.parents).copied().collect();
    let is_stray = |commit: &CommitSummary| !reached.contains(&commit.id) && !parents.contains(&commit.id);

    // The later version of a rewritten commit may be in the base by now.
    let mut in_base = if commits.iter().any(is_stray) { git.commits_among(&wanted)? } else { Vec::new() };
    in_base.retain(|commit| !by_id.contains_key(&commit.id));
    let kept = commits.iter().filter(|commit| reached.contains(&commit.id)).chain(&in_base);
    let kept: HashSet<(&str, &str)> = kept.map(|commit| (&*commit.authored, &*commit.subject)).collect();
    let tip = |commit: &CommitSummary| {
        let kind = match is_stray(commit) {
            true if kept.contains(&(&commit.authored, &commit.subject)) => TipKind::Rewritten,
            true => TipKind::Reflog,
            false => named.contains(&commit.id).then_some(TipKind::Ref)?,
        };
        Some(Tip { commit: commit.id, subject: commit.subject.clone(), kind })
    };
    Ok(commits.iter().filter_map(tip).collect())
}

/// By id: its files, shallowest first, and then its commits. An item of format 1 is left out.
pub fn last_copies(context: &Context, items: &[Item]) -> HashMap<String, Vec<RawText>> {
    let mut by_repository: BTreeMap<Option<PathBuf>, Vec<&Item>> = BTreeMap::new();
    for item in items {
        by_repository.entry(item.repository(context)).or_default().push(item);
    }

    let mut named = HashMap::new();
    for (common_dir, items) in by_repository {
        let git = common_dir.map(|common_dir| Git::in_git_dir(&common_dir, &context.deadline));
        let mut tips = parallel::map(&items, |item| tips_of(item, git.as_ref()));
        let rewritten = git.as_ref().and_then(|git| rewritten_bases(git, &items).ok()).unwrap_or_default();
        let mut landed = HashSet::new();
        for (item, tips) in items.iter().zip(&mut tips) {
            let Some(GitState { head: Some(head), base, .. }) = &item.manifest.git else { continue };
            if !base.is_some_and(|base| rewritten.contains(&base)) {
                landed.extend(item.has_landed().then_some(*head));
            } else if !tips.iter().any(|tip| tip.commit == *head) {
                // The base held it, and by now only the item's ref may.
                tips.push(Tip { commit: *head, subject: String::new(), kind: TipKind::Ref });
            }
        }
        tips.iter_mut().for_each(|tips| tips.retain(|tip| !landed.contains(&tip.commit)));
        // Where git cannot say what it holds, all of them are named.
        let held = git.and_then(|git| held_by(&git, &tips.concat()).ok()).unwrap_or_default();
        for (item, mut tips) in items.into_iter().zip(tips) {
            let Some(paths) = &item.manifest.only_here else { continue };
            tips.retain(|tip| !held.contains(&(tip.commit, tip.kind == TipKind::Ref)));
            let paths = Vec::from_iter(
                paths.iter().chain(no_longer_copied(item)).map(|Exact(path)| path.on_disk("")),
            );
            let paths = folded(paths.iter().map(PathBuf::as_path));
            named.insert(
                item.manifest.id.clone(),
                paths.into_iter().map(RawText::new).chain(described(&tips)).collect(),
            );
        }
    }
    named
}

fn no_longer_copied(item: &Item) -> impl Iterator<Item = &Exact<RepoPath>> {
    item.manifest.copied.iter().flat_map(move |(dir, paths)| {
        let (kept, since) = (item.content().unwrap_or_else(|| item.files()), item.manifest.removed_at);
        paths.iter().filter(move |Exact(path)| {
            !risks::is_still_a_copy(&path.on_disk(&kept), &path.on_disk(dir.path()), since)
        })
    })
}

/// Has those of the items' bases that no ref holds any more, as after a forced push.
fn rewritten_bases(git: &Git, items: &[&Item]) -> Result<HashSet<Oid>> {
    let bases = git.present(items.iter().filter_map(|item| item.manifest.git.as_ref()?.base))?;
    git.unreachable_from_refs(&Vec::from_iter(bases), false)
}

/// Before format 3 none were noted, but the item's ref keeps them readable.
fn tips_of(item: &Item, git: Option<&Git>) -> Vec<Tip> {
    match &item.manifest.git {
        Some(state) if item.manifest.has_keeper_ref() => {
            let read =
                git.and_then(|git| tips(git, state, git.commit_named(&RefName::new("HEAD")).ok()?).ok());
            let head = state.head.map(|commit| Tip { commit, subject: String::new(), kind: TipKind::Ref });
            read.unwrap_or_else(|| Vec::from_iter(head))
        }
        state => state.iter().flat_map(|state| state.tips.clone()).collect(),
    }
}

/// Each with whether it takes a ref to hold it. For what only a reflog knew of, another reflog will do.
fn held_by(git: &Git, tips: &[Tip]) -> Result<HashSet<(Oid, bool)>> {
    let mut held = HashSet::new();
    if tips.is_empty() {
        return Ok(held);
    }
    let present = git.present(tips.iter().map(|tip| tip.commit))?;
    for by_a_ref in [true, false] {
        let asked =
            tips.iter().filter(|tip| (tip.kind == TipKind::Ref) == by_a_ref && present.contains(&tip.commit));
        let asked: Vec<Oid> = asked.map(|tip| tip.commit).collect();
        let unreachable = git.unreachable_from_refs(&asked, !by_a_ref)?;
        held.extend(asked.into_iter().filter(|id| !unreachable.contains(id)).map(|id| (id, by_a_ref)));
    }
    Ok(held)
}

fn described(tips: &[Tip]) -> impl Iterator<Item = RawText> {
    let (rewritten, others): (Vec<&Tip>, Vec<&Tip>) =
        tips.iter().partition(|tip| tip.kind == TipKind::Rewritten);
    let rewritten = (!rewritten.is_empty())
        .then(|| format!("{} from before an amend or a rebase", counted(rewritten.len(), "commit")));
    let describe = |Tip { commit, subject, .. }: &Tip| match subject.is_empty() {
        true => format!("commit {commit}"),
        false => format!("commit {commit} ({subject})"),
    };
    others.into_iter().map(describe).chain(rewritten).map(RawText::new)
}

/// Inner folders are folded first, so a crowded one does not hide the file beside it.
fn folded<'a>(paths: impl Iterator<Item = &'a Path>) -> Vec<&'a Path> {
    let mut entries: BTreeSet<&Path> = paths.collect();
    let folders: BTreeSet<&Path> = entries.iter().flat_map(|path| path.ancestors().skip(1)).collect();
    for folder in folders.into_iter().rev().filter(|folder| folder.file_name().is_some()) {
        let within: Vec<&Path> =
            entries.range(folder..).take_while(|path| path.starts_with(folder)).copied().collect();
        if within.len() > MOST_OF_A_FOLDER || entries.contains(folder) {
            for path in within {
                entries.remove(path);
            }
            entries.insert(folder);
        }
    }
    let mut entries = Vec::from_iter(entries);
    entries.sort_by_key(|path| path.components().count());
    entries
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_crowded_folder_is_one_entry_and_hides_nothing_beside_it() {
        let mut paths: Vec<String> =
            (0..60).map(|number| format!("docs/api/{}/{number}", number % 12)).collect();
        paths.extend(["docs/PLAN.md", "out", "out/a", "z.txt"].map(String::from));
        assert_eq!(
            folded(paths.iter().map(Path::new)),
            ["out", "z.txt", "docs/PLAN.md", "docs/api"].map(Path::new)
        );
    }
}
