//! Branches: deleting one so that it can come back, and making it again with its reflog and settings.

use std::collections::HashSet;
use std::fs;
use std::path::Path;

use super::manifest::{BranchHistory, GitState, Manifest};
use super::{Item, Trash, base_of};
use crate::disk;
use crate::error::{Code, IoContext, Result};
use crate::git::{Git, ReflogEntry};
use crate::model::text::shell_word;
use crate::model::{Branch, Exact, ItemKind, Oid, RawText, RefName};
use crate::os::{entries, files, parallel};
use crate::worktree::{Repository, folder_of};

pub(super) fn name_is_taken(name: &RefName) -> String {
    format!(
        "a branch of that name is at another commit; rename it with `git branch -m {} OTHER`",
        shell_word(name)
    )
}

impl BranchHistory {
    pub(super) fn read(git: &Git, name: &RefName) -> Result<BranchHistory> {
        let (reflog, settings) =
            parallel::both(|| git.reflog(&name.with_prefix("refs/heads/")), || git.branch_settings(name));
        let settings = settings?.into_iter().map(|(key, value)| (Exact(key), Exact(value))).collect();
        Ok(BranchHistory { settings, reflog: reflog? })
    }

    /// A key to which the branch has been given another value since keeps that.
    fn restore_settings(&self, git: &Git, name: &RefName) -> Result<()> {
        let present: Vec<_> =
            git.branch_settings(name)?.into_iter().map(|(key, value)| (Exact(key), Exact(value))).collect();
        let is_changed =
            |key: &Exact<RawText>| present.iter().any(|now| now.0 == *key && !self.settings.contains(now));
        let missing =
            self.settings.iter().filter(|setting| !present.contains(setting) && !is_changed(&setting.0));
        missing.into_iter().try_for_each(|(key, value)| git.add_branch_setting(name, &key.0, &value.0))
    }
}

impl GitState {
    fn of_branch(
        common_dir: &Path,
        base: Option<Oid>,
        branch: (Exact<RefName>, Oid),
        history: BranchHistory,
    ) -> GitState {
        let mut state = GitState::new(common_dir, common_dir, base);
        (state.branch, state.head) = (Some(branch.0.clone()), Some(branch.1));
        (state.branches, state.histories) = (vec![branch], vec![history]);
        state.objects = state.commits().collect();
        state
    }
}

impl Trash {
    /// For a branch that was judged against the default base, or against `base`. Fails, and deletes nothing,
    /// if it has moved since.
    pub fn put_branch(
        &self,
        repository: &Repository,
        branch: &Branch,
        base: Option<&RefName>,
        removal: Option<&str>,
    ) -> Result<Item> {
        let (name, tip, landed) = (&branch.name, branch.sha, branch.verdict.has_landed());
        let git = Git::in_git_dir(&repository.common_dir, &self.context.deadline);
        let (history, base) = (BranchHistory::read(&git, name)?, base_of(&self.context, repository, base)?);
        let has_settings = !history.settings.is_empty();
        let state = GitState::of_branch(&repository.common_dir, base, (Exact(name.clone()), tip), history);
        let mut item = self.keep_branch(&repository.dir()?, GitState { landed, ..state }, removal)?;
        if let Err(error) = git.delete_ref(&name.with_prefix("refs/heads/"), Some(tip)) {
            // A git that was killed may have deleted it all the same.
            if git.has_branch(name).unwrap_or(false) {
                let _ = item.discard(&self.context);
            }
            return Err(error);
        }
        if has_settings {
            git.remove_branch_settings(name)?;
        }
        item.complete().map(|()| item)
    }

    fn keep_branch(&self, dir: &Path, state: GitState, removal: Option<&str>) -> Result<Item> {
        let (shared, mut manifest) =
            (self.pack_with_all_of(&state), Manifest::new(ItemKind::Branch, dir, removal)?);
        manifest.git = Some(state);
        let mut item = Item::create(&self.context, manifest)?;
        match item
            .keep_objects(shared)
            .and_then(|()| item.anchor())
            .and_then(|()| fs::create_dir(item.files()).cannot("create", item.files()))
        {
            Ok(()) => Ok(item),
            Err(error) => {
                let _ = item.discard(&self.context);
                Err(error)
            }
        }
    }

    /// One that cannot come back stays in the trash, as an item of its own. Returns a note for each such.
    pub(super) fn restore_branches_of(&self, item: &Item, state: &GitState) -> Result<Vec<String>> {
        let mut notes = Vec::new();
        for (index, branch @ (Exact(name), tip)) in state.branches.iter().enumerate() {
            let history = state.histories.get(index).cloned().unwrap_or_default();
            let Err(error) = item.restore_branch(state, name, *tip, &history) else { continue };
            let is_it = |other: &Item| {
                other.manifest.kind == ItemKind::Branch
                    && other.manifest.git.as_ref().is_some_and(|theirs| {
                        theirs.branches.contains(branch)
                            && theirs.histories.iter().any(|kept| kept.reflog == history.reflog)
                    })
            };
            let kept = match super::contents(&self.context)?.items.into_iter().find(is_it) {
                Some(kept) => kept,
                None => {
                    let common_dir = state.common_dir.path();
                    let repository = Repository::at(&self.context, common_dir, None)?;
                    let base =
                        repository.map(|found| base_of(&self.context, &found, None)).transpose()?.flatten();
                    let mut own = GitState::of_branch(common_dir, base, branch.clone(), history);
                    own.landed = item.has_landed() && state.head == Some(*tip);
                    let mut kept = self.keep_branch(folder_of(common_dir), own, item.manifest.removal())?;
                    kept.complete().map(|()| kept)?
                }
            };
            notes.push(format!(
                "the branch {name} stays in the trash as {}: {}",
                kept.manifest.id, error.message
            ));
        }
        Ok(notes)
    }
}

impl Item {
    /// It moves no branch, and can be run again.
    pub(super) fn restore_branch(
        &self,
        state: &GitState,
        name: &RefName,
        tip: Oid,
        history: &BranchHistory,
    ) -> Result<()> {
        let (git, full_name) = (state.git(), name.with_prefix("refs/heads/"));
        let now = git.objects_named(std::slice::from_ref(&full_name))?[0];
        if now.is_none() {
            history.restore_settings(&git, name)?;
            if state.uses_reftable() {
                return self.replay_reflog(&git, name, &history.reflog, Some(tip));
            }
            git.recreate_branch(name, tip)?;
        }
        let current = git.reflog(&full_name)?;
        let (old, known): (HashSet<_>, HashSet<_>) =
            (history.reflog.iter().collect(), current.iter().collect());
        let is_continued = !old.is_disjoint(&known);
        if let Some(now) = now.filter(|_| !is_continued) {
            // It was deleted and made again, unless its reflog has only expired.
            if now != tip && !git.precedes(tip, now)? {
                return Err(Code::FailedPrecondition.with(name_is_taken(name)));
            }
            history.restore_settings(&git, name)?;
        }
        // An entry that moved nothing cannot be replayed, and holds no commit of its own.
        let mut moves = history.reflog.chunk_by(|one, next| one.commit == next.commit).map(|run| &run[0]);
        if moves.all(|entry| known.contains(entry)) {
            return Ok(());
        }
        let later = current.iter().filter(|entry| !old.contains(entry));
        self.write_reflog(state, name, &Vec::from_iter(history.reflog.iter().chain(later).cloned()))
    }

    fn write_reflog(&self, state: &GitState, name: &RefName, entries: &[ReflogEntry]) -> Result<()> {
        let (common_dir, full_name) = (state.common_dir.path(), name.with_prefix("refs/heads/"));
        if state.uses_reftable() {
            return self.replay_reflog(&state.git(), name, entries, None);
        }
        // A replay would take a git for each entry, and would put each commit on a ref for a moment.
        let (log, unnamed) = (full_name.log_file(common_dir), self.in_repository(state));
        disk::delete_tree(&unnamed)?;
        let write = || {
            fs::create_dir_all(log.parent().unwrap_or(&log))?;
            fs::write(&unnamed, ReflogEntry::file_of(entries))?;
            if let Some(metadata) = files::optional(log.metadata())? {
                entries::copy_attributes(&log, &unnamed, &metadata)?;
            }
            entries::sync_entry(&unnamed)?;
            fs::rename(&unnamed, &log)
        };
        write().cannot("write", &log)
    }

    /// The rename comes last, so the branch is never at an older commit. `new_at` is for one that is gone.
    fn replay_reflog(
        &self,
        git: &Git,
        name: &RefName,
        entries: &[ReflogEntry],
        new_at: Option<Oid>,
    ) -> Result<()> {
        let in_transit = self.branch_in_transit();
        let full_name = in_transit.with_prefix("refs/heads/");
        git.delete_ref(&full_name, None)?;
        let replay = || {
            git.replay_reflog(&full_name, entries)?;
            let tip = new_at.or(git.objects_named(&[name.with_prefix("refs/heads/")])?[0]);
            git.set_ref(&full_name, tip.ok_or_else(|| Code::NotFound.with("it has just been deleted"))?)?;
            git.rename_branch(&in_transit, name, new_at.is_none())
        };
        replay().inspect_err(|_| drop(git.delete_ref(&full_name, None)))
    }
}
