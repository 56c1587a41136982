//! Saves a worktree's registration, and notes all that it refers to.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use walkdir::WalkDir;

use super::Item;
use super::item::MARKER;
use super::manifest::{BranchHistory, GitState};
use crate::disk;
use crate::error::{IoContext, Result};
use crate::git::{Git, SPECIAL_REFS};
use crate::model::{Exact, Oid, RefName};
use crate::os::{Deadline, files, parallel};
use crate::worktree::sequence;

/// Differs once git has written anything in the registration at `git_dir`.
pub fn fingerprint(git_dir: &Path) -> Result<u64> {
    let (_, inventory) = disk::walk_and_list(git_dir, &[], &Deadline::default())?;
    // Git touches a shared index whenever it reads one.
    Ok(inventory.fingerprint(&[], |file| {
        file.name != MARKER && !file.name.as_encoded_bytes().starts_with(b"sharedindex.")
    }))
}

impl GitState {
    pub(super) fn new(common_dir: &Path, git_dir: &Path, base: Option<Oid>) -> GitState {
        GitState {
            common_dir: Exact::of(common_dir),
            git_dir: Exact::of(git_dir),
            base,
            ..GitState::default()
        }
    }

    /// The repository. No step of a change has a time limit.
    pub(super) fn git(&self) -> Git {
        Git::in_git_dir(self.common_dir.path(), &Deadline::default())
    }

    pub(super) fn uses_reftable(&self) -> bool {
        self.common_dir.path().join("reftable").exists()
    }

    /// HEAD's commit, the branches' and those of their reflogs.
    pub(super) fn commits(&self) -> impl Iterator<Item = Oid> {
        let reflogs = self.histories.iter().flat_map(|history| &history.reflog).chain(&self.head_reflog);
        self.branches.iter().map(|(_, tip)| *tip).chain(reflogs.map(|entry| entry.commit)).chain(self.head)
    }

    /// Notes the registration's refs and reflogs, and adds their objects. Returns HEAD's tree, if there is an index.
    fn record_refs(&mut self, git: &Git, also: Option<&RefName>) -> Result<Option<Oid>> {
        let git_dir = self.git_dir.path().to_owned();
        // In a reftable, the file only stands in for HEAD.
        let head_file =
            files::read_small(&git_dir.join("HEAD"))?.filter(|_| !git_dir.join("reftable").exists());
        let branch =
            match head_file.as_ref().and_then(|text| text.trim_ascii_end().strip_prefix(b"ref: refs/heads/"))
            {
                Some(name) => Some(RefName::from_bytes(name)),
                None => git.branch_of_head()?,
            };
        let mut names: BTreeSet<RefName> = branch.iter().chain(also).cloned().collect();
        names.extend(self.branches.iter().map(|(name, _)| name.0.clone()));
        names.extend(sequence::branches_awaited(&git_dir)?);

        let tree = if git_dir.join("index").exists() { "HEAD^{tree}" } else { "" };
        let mut asked = Vec::from(["HEAD", tree].map(RefName::new));
        asked.extend(SPECIAL_REFS.map(RefName::new));
        asked.extend(names.iter().map(|name| name.with_prefix("refs/heads/")));
        asked.extend(hashes_in(&git_dir)?);
        let mut found = git.objects_named(&asked)?.into_iter();
        let (head, tree) = (found.next().flatten(), found.next().flatten());
        let mut with_targets = |names: Vec<RefName>| -> Vec<(Exact<RefName>, Oid)> {
            names.into_iter().filter_map(|name| Some((Exact(name), found.next()??))).collect()
        };
        self.own_refs = with_targets(SPECIAL_REFS.map(RefName::new).into());
        self.branches = with_targets(names.into_iter().collect());
        if git_dir.join("reftable").exists() || !files::children(&git_dir.join("refs"))?.is_empty() {
            self.own_refs.extend(git.own_refs()?.into_iter().map(|(name, target)| (Exact(name), target)));
        }

        let (histories, head_reflog) = parallel::both(
            || self.branches.iter().map(|(name, _)| BranchHistory::read(git, &name.0)).collect::<Result<_>>(),
            || head.map(|_| git.reflog(&RefName::new("HEAD"))).transpose(),
        );
        (self.histories, self.head_reflog) = (histories?, head_reflog?.unwrap_or_default());
        (self.head, self.branch) = (head, branch.map(Exact));
        let own = self.own_refs.iter().map(|(_, target)| *target);
        self.objects = self.commits().chain(own).chain(found.flatten()).collect();
        Ok(tree)
    }
}

impl Item {
    /// Saves the registration and all that it refers to, and takes nothing away. It can be run again.
    pub(super) fn keep_registration(&mut self, also: Option<&RefName>) -> Result<()> {
        let Some(state) = &mut self.manifest.git else { return self.save() };
        let git_dir = state.git_dir.path().to_owned();
        let git = Git::in_git_dir(&git_dir, &Deadline::default());
        let (index, scratch) = (git_dir.join("index"), self.folder.join("index"));
        let staged = || index.exists().then(|| git.objects_of_index(&index, &scratch)).transpose();
        let (committed, staged) = parallel::both(|| state.record_refs(&git, also), staged);
        disk::delete_tree(&scratch)?;
        let committed = committed?;
        if let Some((tree, blobs)) = staged? {
            // Git would pack a tree that is asked for by name, even if a commit of the base has it.
            state.objects.extend(blobs.into_iter().chain((Some(tree) != committed).then_some(tree)));
        }
        self.keep_objects(None)?;

        let (marker, copy) = (git_dir.join(MARKER), self.registration());
        fs::write(&marker, &self.manifest.id).cannot("write", &marker)?;
        disk::delete_tree(&copy)?;
        let (anchored, copied) = parallel::both(|| self.anchor(), || disk::link_tree(&git_dir, &copy));
        anchored.and(copied)
    }
}

/// Every word that could be a hash, in the reflog and in the state of a rebase, a merge or a bisect.
/// Reading them all, and not the files that today's git is known to write, also covers tomorrow's.
pub(super) fn hashes_in(git_dir: &Path) -> Result<BTreeSet<RefName>> {
    let is_elsewhere = |name: &[u8]| {
        [
            &b"modules"[..],
            b"objects",
            b"hooks",
            b"reftable",
            b"index",
            b"FETCH_HEAD",
            b"lfs",
            MARKER.as_bytes(),
        ]
        .contains(&name)
            || name.starts_with(b"sharedindex.")
    };
    let logs = git_dir.join("logs");
    let mut hashes = BTreeSet::new();
    let entries = WalkDir::new(git_dir).into_iter();
    for entry in entries
        .filter_entry(|entry| entry.depth() != 1 || !is_elsewhere(entry.file_name().as_encoded_bytes()))
    {
        let entry = entry.cannot("read", git_dir)?;
        if entry.file_type().is_file() {
            let text = std::fs::read(entry.path()).cannot("read", entry.path())?;
            // A reflog abbreviates nothing, and its dates and messages would pass for abbreviations.
            let lengths = if entry.path().starts_with(&logs) { 40..=64 } else { 4..=64 };
            let is_hash =
                |word: &&[u8]| lengths.contains(&word.len()) && word.iter().all(u8::is_ascii_hexdigit);
            hashes.extend(text.split(u8::is_ascii_whitespace).filter(is_hash).map(RefName::from_bytes));
        }
    }
    Ok(hashes)
}
