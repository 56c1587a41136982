//! Saves what an item needs of its repository, so that `git gc` spares it once the registration or the
//! branch, which has been protecting it, is gone.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use bstr::ByteSlice;
use walkdir::WalkDir;

use super::item::MARKER;
use super::manifest::{BranchHistory, GitState};
use super::{Item, lfs};
use crate::disk;
use crate::error::{IoContext, Result};
use crate::git::{Git, Refs};
use crate::model::{Exact, Oid, OsText};
use crate::os::{Deadline, entries, parallel};
use crate::worktree::sequence;

/// Which objects the item's own pack leaves to the repository.
#[derive(Clone, Copy, PartialEq)]
pub enum Trusting {
    EveryRef,
    /// For an item whose branch is about to be deleted too.
    OtherRefs,
}

/// Differs once git has written anything in the registration at `git_dir`.
pub fn fingerprint(git_dir: &Path) -> Result<u64> {
    let (_, inventory) = disk::walk_and_list(git_dir, &[], &Deadline::default())?;
    // Git touches a shared index whenever it reads one.
    Ok(inventory.fingerprint(&[], |file| {
        file.name != MARKER && !file.name.as_encoded_bytes().starts_with(b"sharedindex.")
    }))
}

impl GitState {
    pub(super) fn new(common_dir: &Path, git_dir: &Path) -> GitState {
        GitState {
            common_dir: Exact::of(common_dir),
            git_dir: Exact::of(git_dir),
            keeper: None,
            head: None,
            branch: None,
            branches: Vec::new(),
            histories: Vec::new(),
            submodules: Vec::new(),
            fingerprint: None,
            own_refs: Vec::new(),
            head_reflog: Vec::new(),
        }
    }

    pub(super) fn record_branches(&mut self, git: &Git, branches: Vec<(OsText, Oid)>) -> Result<()> {
        self.histories.clear();
        for (name, _) in &branches {
            let (reflog, settings) =
                parallel::both(|| git.reflog(&name.with_prefix("refs/heads/")), || git.branch_settings(name));
            let settings = settings?.into_iter().map(|(key, value)| (Exact(key), Exact(value))).collect();
            self.histories.push(BranchHistory { settings, reflog: reflog? });
        }
        self.branches = branches.into_iter().map(|(name, tip)| (Exact(name), tip)).collect();
        Ok(())
    }

    /// Every object that is recorded here.
    pub(super) fn objects(&self) -> BTreeSet<String> {
        let reflogs = self.histories.iter().flat_map(|history| &history.reflog).chain(&self.head_reflog);
        let refs = self.branches.iter().chain(&self.own_refs).map(|(_, target)| *target);
        refs.chain(reflogs.map(|entry| entry.commit)).chain(self.head).map(|id| id.to_string()).collect()
    }
}

impl Item {
    /// Saves the registration and all that it refers to, and takes nothing away. It can be run again.
    pub(super) fn keep_registration(&mut self, also: Option<&OsText>, trusting: Trusting) -> Result<()> {
        let Some(state) = &mut self.manifest.git else { return self.save() };
        let git_dir = state.git_dir.path().to_owned();
        let git = Git::in_git_dir(&git_dir, &Deadline::default());
        let (index, scratch) = (git_dir.join("index"), self.folder.join("index"));
        let staged = || if index.exists() { git.objects_of_index(&index, &scratch) } else { Ok(Vec::new()) };
        let (refs, staged) = parallel::both(|| record_refs(&git, state, also), staged);
        disk::delete_tree(&scratch)?;

        let mut revisions = state.objects();
        revisions.extend(hashes_in(&git_dir)?);
        revisions.extend(staged?.iter().map(Oid::to_string));
        self.keep_objects(&git, revisions, &refs?, trusting)?;

        let marker = git_dir.join(MARKER);
        fs::write(&marker, &self.manifest.id).cannot("write", &marker)?;
        disk::delete_tree(&self.registration())?;
        disk::copy_tree(&git_dir, &self.registration(), &[])?;
        entries::sync_tree(&self.registration()).cannot("write", self.registration())
    }

    /// The manifest is saved before the repository gains a ref, so that something accounts for that.
    pub(super) fn keep_objects(
        &mut self,
        git: &Git,
        revisions: BTreeSet<String>,
        refs: &Refs,
        trusting: Trusting,
    ) -> Result<()> {
        let mut objects = git.existing_objects(&Vec::from_iter(revisions))?;
        objects.sort();
        objects.dedup();
        let keeper = git
            .write_keeper(&objects, "Keep a removed worktree or branch restorable\n\nSee `komrad trash`.")?;
        let Some(state) = &mut self.manifest.git else { return Ok(()) };
        state.keeper = Some(keeper);

        let going: Vec<OsText> =
            state.branches.iter().map(|(name, _)| name.0.with_prefix("refs/heads/")).collect();
        let trusted =
            refs.direct.iter().filter(|(name, _)| trusting == Trusting::EveryRef || !going.contains(name));
        let trusted: Vec<Oid> = trusted.map(|(_, target)| *target).collect();
        // No commit can reach an annotated tag, so the pack alone keeps those.
        let wanted: Vec<Oid> = state.own_refs.iter().map(|(_, target)| *target).chain([keeper]).collect();
        let common_dir = state.common_dir.path().to_owned();
        self.save()?;
        git.set_ref(&self.keeper_ref(), keeper)?;
        git.pack(&wanted, &trusted, &self.pack())?;
        lfs::keep(git, &common_dir, keeper, &trusted, &self.folder)
    }
}

fn record_refs(git: &Git, state: &mut GitState, also: Option<&OsText>) -> Result<Refs> {
    let (head, refs) = (git.head()?, git.refs()?);
    let mut names: BTreeSet<OsText> = head.branch.iter().chain(also).cloned().collect();
    names.extend(state.branches.iter().map(|(name, _)| name.0.clone()));
    names.extend(sequence::branches_awaited(state.git_dir.path())?);
    state.record_branches(
        git,
        names.into_iter().filter_map(|name| refs.branch(&name).map(|tip| (name, tip))).collect(),
    )?;
    state.own_refs = git.own_refs()?.into_iter().map(|(name, target)| (Exact(name), target)).collect();
    state.head_reflog = if head.commit.is_some() { git.reflog(&OsText::new("HEAD"))? } else { Vec::new() };
    (state.head, state.branch) = (head.commit, head.branch.map(Exact));
    Ok(refs)
}

/// Every word that could be a hash, in the reflog and in the state of a rebase, a merge or a bisect.
/// Reading them all, and not the files that today's git is known to write, also covers tomorrow's.
fn hashes_in(git_dir: &Path) -> Result<BTreeSet<String>> {
    let is_elsewhere = |name: &[u8]| {
        [&b"modules"[..], b"reftable", b"index", b"FETCH_HEAD", b"lfs"].contains(&name)
            || name.starts_with(b"sharedindex.")
    };
    let mut hashes = BTreeSet::new();
    let entries = WalkDir::new(git_dir).into_iter();
    for entry in entries
        .filter_entry(|entry| entry.depth() != 1 || !is_elsewhere(entry.file_name().as_encoded_bytes()))
    {
        let entry = entry.cannot("read", git_dir)?;
        if entry.file_type().is_file() {
            let text = std::fs::read(entry.path()).cannot("read", entry.path())?;
            let is_hash =
                |word: &&[u8]| (4..=64).contains(&word.len()) && word.iter().all(u8::is_ascii_hexdigit);
            hashes.extend(
                text.split(u8::is_ascii_whitespace)
                    .filter(is_hash)
                    .map(|word| word.to_str_lossy().into_owned()),
            );
        }
    }
    Ok(hashes)
}
