//! Branches: deleting one so that it can come back, and making it again.

use std::fs;

use super::keep::Trusting;
use super::manifest::{BranchHistory, GitState, Manifest};
use super::{Item, Trash};
use crate::error::{IoContext, Result};
use crate::git::{Git, Refs};
use crate::model::{Exact, ItemKind, Oid, OsText};
use crate::worktree::Repository;

/// Each entry costs a git to write again.
const MOST_REPLAYED: usize = 500;

impl Trash {
    /// Fails, and deletes nothing, if the branch is no longer at `tip`.
    pub fn put_branch(
        &self,
        repository: &Repository,
        name: &OsText,
        tip: Oid,
        removal: Option<&str>,
    ) -> Result<Item> {
        let git = Git::in_git_dir(&repository.common_dir, &self.context.deadline);
        let mut state = GitState::new(&repository.common_dir, &repository.common_dir);
        (state.branch, state.head) = (Some(Exact(name.clone())), Some(tip));
        state.record_branches(&git, vec![(name.clone(), tip)])?;
        let (objects, has_settings) =
            (state.objects(), state.histories.iter().any(|history| !history.settings.is_empty()));
        let mut manifest = Manifest::new(ItemKind::Branch, &repository.dir()?, removal)?;
        manifest.git = Some(state);

        let refs = repository.refs()?;
        let mut item = Item::create(&self.context, manifest)?;
        let deleted = item.keep_objects(&git, objects, &refs, Trusting::OtherRefs).and_then(|()| {
            fs::create_dir(item.files()).cannot("create", item.files())?;
            git.delete_ref(&name.with_prefix("refs/heads/"), Some(tip))
        });
        if let Err(error) = deleted {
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
}

impl Item {
    /// Makes those of its branches again that are gone. Returns why for each that could not be.
    pub(super) fn recreate_branches(&self, git: &Git, state: &GitState, refs: &Refs) -> Vec<String> {
        let mut failures = Vec::new();
        for (index, (Exact(name), tip)) in
            state.branches.iter().enumerate().filter(|(_, (name, _))| refs.branch(&name.0).is_none())
        {
            if let Err(error) = self.recreate(
                git,
                name,
                *tip,
                state.histories.get(index).unwrap_or(&BranchHistory::default()),
            ) {
                let _ = git.delete_ref(&self.branch_in_transit().with_prefix("refs/heads/"), None);
                failures
                    .push(format!("the branch {name} could not be made again at {tip}: {}", error.message));
            }
        }
        failures
    }

    /// The rename comes last, so the branch never exists at an older commit or without its settings.
    fn recreate(&self, git: &Git, name: &OsText, tip: Oid, history: &BranchHistory) -> Result<()> {
        let in_transit = self.branch_in_transit();
        let full_name = in_transit.with_prefix("refs/heads/");
        git.delete_ref(&full_name, None)?;
        git.replay_reflog(&full_name, &history.reflog[history.reflog.len().saturating_sub(MOST_REPLAYED)..])?;
        git.set_ref(&full_name, tip)?;
        let present = git.branch_settings(name)?;
        for (Exact(key), Exact(value)) in &history.settings {
            if !present.contains(&(key.clone(), value.clone())) {
                git.add_branch_setting(name, key, value)?;
            }
        }
        git.rename_branch(&in_transit, name)
    }
}
