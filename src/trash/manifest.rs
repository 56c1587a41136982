//! `manifest.json`: all that is needed to put one item back. Every later release must read every format
//! that has been released. A format only adds to the one before, so each addition has a default.

use std::collections::BTreeSet;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::kept_agent::KeptAgent;
use crate::error::{Code, IoContext, Result};
use crate::git::ReflogEntry;
use crate::model::{DiskPath, Exact, ItemKind, Oid, RawText, RefName, RepoPath, Timestamp};
use crate::os::files;

const FORMAT: u32 = 3;
/// The disk that a folder or a small file takes, as a rule.
pub const BLOCK: i64 = 4096;
const ID_BYTES: usize = 4;

/// Where a submodule is checked out, and its git directory relative to the registration.
pub type SubmodulePaths = (Exact<RepoPath>, Exact<DiskPath>);

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Manifest {
    format: u32,
    pub id: String,
    #[serde(default)]
    pub kind: ItemKind,
    /// The worktree's. For a branch, the repository's.
    pub dir: Exact<DiskPath>,
    pub removed_at: Timestamp,
    /// The id of the command that removed it, which undo goes by.
    pub removal: Option<String>,
    /// What the item takes on disk, once the removal has finished.
    pub size_bytes: Option<i64>,
    /// The files that neither git nor another worktree had. Format 1 did not record them.
    pub only_here: Option<Vec<Exact<RepoPath>>>,
    /// The ignored files that another worktree had too, by that worktree.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub copied: Vec<(Exact<DiskPath>, Vec<Exact<RepoPath>>)>,
    /// Of the repository's git directory, or else of `dir`, by which a rename is followed.
    pub identity: Option<String>,
    /// `None` for a directory that had no registration of its own.
    pub git: Option<GitState>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub agents: Vec<KeptAgent>,
}

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct GitState {
    pub common_dir: Exact<DiskPath>,
    /// Where the registration was.
    pub git_dir: Exact<DiskPath>,
    /// Before format 3, a commit that reached every object that the item needs, and that its ref named.
    pub keeper: Option<Oid>,
    pub head: Option<Oid>,
    pub branch: Option<Exact<RefName>>,
    /// The branches to make again if they are gone by then.
    pub branches: Vec<(Exact<RefName>, Oid)>,
    /// One for each of `branches`.
    #[serde(default)]
    pub histories: Vec<BranchHistory>,
    /// Each submodule's path in the worktree, and its git directory's within the registration.
    pub submodules: Vec<SubmodulePaths>,
    /// Of the registration, as it was copied.
    pub fingerprint: Option<u64>,
    /// The worktree's own refs and HEAD's reflog, for a repository that by then stores refs another way.
    #[serde(default)]
    pub own_refs: Vec<(Exact<RefName>, Oid)>,
    #[serde(default)]
    pub head_reflog: Vec<ReflogEntry>,
    /// What the item's ref names. The pack has all that `objects` reach and this does not.
    pub base: Option<Oid>,
    #[serde(default)]
    pub objects: BTreeSet<Oid>,
    /// The commits at which the history of a shallow clone stopped.
    #[serde(default)]
    pub shallow: Vec<Oid>,
    /// Whether the base had the work of `head`, if under other hashes.
    #[serde(default)]
    pub landed: bool,
    #[serde(default)]
    pub tips: Vec<Tip>,
    /// The submodules' repositories that were reduced to what a commit does not reach, each with that commit.
    #[serde(default)]
    pub submodule_bases: Vec<(Exact<DiskPath>, Oid)>,
}

/// The newest commit of a line of work that the base did not hold.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Tip {
    pub commit: Oid,
    pub subject: String,
    pub kind: TipKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum TipKind {
    /// HEAD, a branch or a ref of the worktree's own.
    Ref,
    /// Only a reflog or a paused operation knew of it.
    Reflog,
    /// Likewise, and it was amended or rebased into a commit that a ref held.
    Rewritten,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct BranchHistory {
    /// Its section of the repository's config, as (key, value).
    pub settings: Vec<(Exact<RawText>, Exact<RawText>)>,
    pub reflog: Vec<ReflogEntry>,
}

pub fn new_id() -> Result<String> {
    files::random_hex(ID_BYTES)
}

pub fn is_id(name: &str) -> bool {
    name.len() == 2 * ID_BYTES && name.bytes().all(|byte| byte.is_ascii_hexdigit())
}

impl Manifest {
    pub fn new(kind: ItemKind, dir: &Path, removal: Option<&str>) -> Result<Manifest> {
        Ok(Manifest {
            format: FORMAT,
            id: new_id()?,
            kind,
            dir: Exact::of(dir),
            removed_at: Timestamp::now(),
            removal: removal.map(str::to_owned),
            size_bytes: None,
            only_here: Some(Vec::new()),
            copied: Vec::new(),
            identity: files::identity(dir),
            git: None,
            agents: Vec::new(),
        })
    }

    /// In format 1, each item was a removal of its own.
    pub fn removal(&self) -> Option<&str> {
        if self.format == 1 { Some(&self.id) } else { self.removal.as_deref() }
    }

    /// Whether its ref may name what the base never held.
    pub fn has_keeper_ref(&self) -> bool {
        self.format < 3
    }

    pub fn upgrade(&mut self) {
        self.removal = self.removal().map(str::to_owned);
        self.format = FORMAT;
    }

    pub fn read(path: &Path) -> Result<Option<Manifest>> {
        #[derive(Deserialize)]
        struct Versioned {
            format: u32,
        }
        let file = files::optional(files::open_without_waiting(path, std::fs::File::options().read(true)));
        let Some(file) = file.cannot("read", path)? else { return Ok(None) };
        let text = std::io::read_to_string(file).cannot("read", path)?;
        let damaged =
            |error| Code::FailedPrecondition.with(format!("{} is damaged: {error}", path.display()));
        let Versioned { format } = serde_json::from_str(&text).map_err(damaged)?;
        if format > FORMAT {
            let message =
                format!("{} was written by a newer komrad (format {format}); upgrade komrad", path.display());
            return Err(Code::FailedPrecondition.with(message));
        }
        serde_json::from_str(&text).map(Some).map_err(damaged)
    }

    /// About the disk that its file takes.
    pub fn size(&self) -> i64 {
        (serde_json::to_vec_pretty(self).map_or(0, |text| text.len()) as i64 / BLOCK + 1) * BLOCK
    }

    pub fn write(&self, path: &Path) -> Result<()> {
        files::write_atomically(path, &serde_json::to_vec_pretty(self).cannot("write", path)?)
    }
}
