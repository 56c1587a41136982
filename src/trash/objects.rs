//! Keeps an item's git objects through `git gc`, and through the loss of the repository.
//!
//! `git push --mirror` publishes all that `refs/` reaches. So the item's ref names the base's commit, and
//! all that the base does not hold goes into the item's own pack. For a squashed branch that is its commits
//! and trees, and those versions of its files that the base no longer has.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use super::manifest::{BLOCK, GitState, Tip};
use super::{Item, Trash, last_copies, lfs};
use crate::context::Context;
use crate::disk;
use crate::error::{IoContext, Result};
use crate::git::{Git, Range};
use crate::model::{ItemKind, Oid, RefName};
use crate::os::{files, parallel};
use crate::worktree::Repository;
use crate::worktree::base::{self, BaseOptions};

/// The commit whose history the trash leaves to the repository. The default base comes first: a requested
/// one may be a local branch, which a new clone lacks.
pub fn base_of(
    context: &Context,
    repository: &Repository,
    requested: Option<&RefName>,
) -> Result<Option<Oid>> {
    for requested in [None].into_iter().chain(requested.map(Some)) {
        if let Ok(base) =
            base::resolve(context, repository, None, BaseOptions { requested, ..BaseOptions::default() })?
        {
            return Ok(Some(base.commit));
        }
    }
    Ok(None)
}

#[derive(Clone)]
pub(super) struct SharedPack {
    base: Option<Oid>,
    objects: BTreeSet<Oid>,
    path: PathBuf,
    /// Those of its HEAD, if that and its branch are all that it names.
    tips: Option<(Oid, Vec<Tip>)>,
}

impl Trash {
    /// A finished worktree's pack has its branch's commits, and nothing uncommitted.
    pub(super) fn offer_pack(&self, item: &Item) {
        let state = item.manifest.git.as_ref().filter(|state| state.landed);
        let shared = state.map(|state| SharedPack {
            base: state.base,
            objects: state.objects.clone(),
            path: item.pack(),
            tips: state
                .head
                .filter(|head| state.named_commits() == [*head].into())
                .zip(Some(state.tips.clone())),
        });
        parallel::lock(&self.packs).extend(shared);
    }

    pub(super) fn pack_with_all_of(&self, state: &GitState) -> Option<SharedPack> {
        let packs = parallel::lock(&self.packs);
        let covers = |pack: &&SharedPack| pack.base == state.base && pack.objects.is_superset(&state.objects);
        packs.iter().find(covers).filter(|pack| pack.path.exists()).cloned()
    }
}

impl GitState {
    /// The commits of HEAD, the branches and the worktree's own refs.
    pub(super) fn named_commits(&self) -> BTreeSet<Oid> {
        let own = self.own_refs.iter().filter(|(name, _)| name.0.bytes().starts_with(b"refs/worktree/"));
        self.branches.iter().chain(own).map(|(_, tip)| *tip).chain(self.head).collect()
    }

    /// Between them, these reach all that the item needs.
    fn roots(&self) -> Vec<Oid> {
        let own = self.own_refs.iter().map(|(_, target)| *target);
        self.objects.iter().copied().chain(own).chain(self.keeper).collect()
    }
}

impl Item {
    /// `shared` is a pack that is known to have them.
    pub(super) fn keep_objects(&mut self, shared: Option<SharedPack>) -> Result<()> {
        self.write_pack(shared)?;
        // A branch's item gains only its manifest and an empty folder, so it need not be saved a second time.
        if self.manifest.kind == ItemKind::Branch {
            self.manifest.size_bytes = self.size()?.map(|bytes| bytes + self.manifest.size() + BLOCK);
        }
        self.save()
    }

    /// Comes after `keep_objects`, so that a manifest accounts for what the repository gains.
    pub(super) fn anchor(&self) -> Result<()> {
        let Some(state) = &self.manifest.git else { return Ok(()) };
        state.base.map_or(Ok(()), |base| state.git().set_ref(&self.anchor_ref(), base))
    }

    fn write_pack(&mut self, shared: Option<SharedPack>) -> Result<()> {
        let pack = self.pack();
        let Some(state) = &mut self.manifest.git else { return Ok(()) };
        let (git, range) =
            (state.git(), Range { wanted: state.roots(), base: state.base, ..Range::default() });
        state.shallow = shallow_commits(state.common_dir.path())?;
        let shared = shared.filter(|shared| fs::hard_link(&shared.path, &pack).is_ok());
        let known =
            shared.as_ref().filter(|shared| shared.objects == state.objects).and_then(|it| it.tips.clone());
        let tips = || match known {
            _ if range.wanted.iter().all(|id| Some(*id) == range.base) => Ok(Vec::new()),
            Some((head, tips)) if state.head == Some(head) => Ok(tips),
            _ => last_copies::tips(&git, state, state.base),
        };
        let packed = || shared.as_ref().map_or_else(|| git.pack(&range, &pack).map(drop), |_| Ok(()));
        let lfs = || match &shared {
            Some(shared) if !shared.path.with_file_name("lfs").exists() => Ok(()),
            _ => lfs::keep(&git, state.common_dir.path(), &range, &self.folder),
        };
        let (packed, (tips, kept)) = parallel::both(packed, || parallel::both(tips, lfs));
        packed?;
        state.tips = tips?;
        kept
    }

    /// Nobody has asked for the commits of a dropped registration to go, and with a detached HEAD they have
    /// no name but their hash. So that goes on working: git spares a pack that has a `.keep`, and pushes none of it.
    pub(super) fn lend_pack(&self) -> Result<()> {
        let is_nameless = |state: &&GitState| state.branch.is_none() && !state.tips.is_empty();
        let Some(state) = self.manifest.git.as_ref().filter(is_nameless) else { return Ok(()) };
        let keep = self.keep_file(state);
        disk::link_file(&self.pack(), &keep.with_extension("pack"))?;
        fs::write(&keep, "see `komrad trash`\n").cannot("write", &keep)?;
        state.git().index_pack(&keep.with_extension("pack"))
    }

    fn keep_file(&self, state: &GitState) -> PathBuf {
        self.pack_in(state.common_dir.path(), "head").with_extension("keep")
    }

    /// `git gc` never deletes a pack whose name is shorter than a hash.
    pub(super) fn pack_in(&self, git_dir: &Path, purpose: &str) -> PathBuf {
        git_dir.join(format!("objects/pack/pack-komrad-{purpose}-{:0>64}.pack", self.manifest.id))
    }

    /// Leaves to `git gc` all that the repository kept for this item.
    pub(super) fn release_objects(&self, state: &GitState) -> Result<()> {
        let (git, keep) = (state.git(), self.keep_file(state));
        files::optional(fs::remove_file(&keep)).cannot("delete", &keep)?;
        // Git never clears away a pack that has no index, as a removal that died leaves it.
        if !keep.with_extension("idx").exists() {
            disk::delete_tree(&keep.with_extension("pack"))?;
        }
        if state.uses_reftable() {
            git.delete_ref(&self.branch_in_transit().with_prefix("refs/heads/"), None)?;
        }
        self.release_submodules(state);
        git.delete_ref(&self.anchor_ref(), None)
    }

    /// Whether the repository has, or has been given back, all that the item needs. Registering without
    /// that would break its `git gc`.
    pub(super) fn regain_objects(&self, state: &GitState) -> Result<bool> {
        let (git, roots) = (state.git(), state.roots());
        if !git.holds_all_of(&roots)? {
            if !self.pack().exists() {
                return Ok(false);
            }
            git.unpack(&self.pack())?;
            mark_shallow(&git, state)?;
            if !git.holds_all_of(&roots)? {
                return Ok(false);
            }
        }
        lfs::give_back(&git, state.common_dir.path(), &self.folder).map(|()| true)
    }

    /// Before format 3, the item's ref reached all that it needs, and its pack left out what any other ref held.
    pub(super) fn replace_keeper_ref(&mut self, context: &Context) -> Result<()> {
        let Some(common_dir) = self.manifest.has_keeper_ref().then(|| self.repository(context)).flatten()
        else {
            return Ok(());
        };
        let (landed, anchor) = (self.has_landed(), self.anchor_ref());
        self.move_to(&common_dir);
        let (Some(state), Some(repository)) =
            (&self.manifest.git, Repository::at(context, &common_dir, None)?)
        else {
            return Ok(());
        };
        let git = state.git();
        if git.present(state.keeper)?.is_empty() || !self.regain_objects(state)? {
            return Ok(());
        }
        let base = base_of(context, &repository, None)?;
        self.manifest.git.iter_mut().for_each(|state| (state.base, state.landed) = (base, landed));
        self.write_pack(None)?;
        // The new pack must be on the disk before the ref lets go. The format changes last, so a crash repeats all this.
        self.save()?;
        base.map_or_else(|| git.delete_ref(&anchor, None), |base| git.set_ref(&anchor, base))?;
        self.manifest.upgrade();
        self.save()
    }

    /// Before format 3, only finished work lost its branch or its tracked files.
    pub(super) fn has_landed(&self) -> bool {
        let was_finished = || self.manifest.kind == ItemKind::Branch || self.tracked().exists();
        self.manifest.git.as_ref().is_some_and(|state| state.landed)
            || (self.manifest.has_keeper_ref() && was_finished())
    }
}

pub(super) fn shallow_commits(common_dir: &Path) -> Result<Vec<Oid>> {
    let path = common_dir.join("shallow");
    let text = files::optional(fs::read(&path)).cannot("read", &path)?.unwrap_or_default();
    Ok(text.lines().filter_map(Oid::from_hex).collect())
}

/// When `git gc` deletes a commit at which history stopped, it forgets that too. No command says it again.
fn mark_shallow(git: &Git, state: &GitState) -> Result<()> {
    let marked: BTreeSet<Oid> = shallow_commits(state.common_dir.path())?.into_iter().collect();
    let mut lines = String::new();
    for commit in git.present(state.shallow.iter().copied().filter(|commit| !marked.contains(commit)))? {
        if !git.holds_all_of(&[commit])? {
            lines += &format!("{commit}\n");
        }
    }
    if lines.is_empty() {
        return Ok(());
    }
    let path = state.common_dir.path().join("shallow");
    let file = fs::File::options().append(true).create(true).open(&path);
    file.and_then(|mut file| std::io::Write::write_all(&mut file, lines.as_bytes())).cannot("write", &path)
}
