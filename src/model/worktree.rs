use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::{
    DiffStat, DiskPath, Landed, Oid, PullRequest, RefName, RepoPath, Timestamp, Verdict, WorktreeAgent,
    WorktreeSession,
};

/// One worktree directory.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Worktree {
    /// The directory, absolute and with symlinks resolved.
    pub dir: DiskPath,
    /// The primary checkout or bare repository that it was cut from, or where that used to be.
    pub repo_dir: DiskPath,
    /// The branch that HEAD names. Empty when HEAD is detached or cannot be read.
    pub branch: RefName,
    /// Whether the git directory that its `.git` names still exists.
    pub readable: bool,
    /// Whether this is the repository's own checkout.
    pub primary: bool,
    /// The agent that the directory was made for.
    pub agent: Option<WorktreeAgent>,
    /// The other live agents that work here.
    pub occupants: Vec<WorktreeAgent>,
    /// Coding agents' sessions here: the live ones, and the newest that can be resumed.
    pub sessions: Option<Vec<WorktreeSession>>,
    /// Why sessions is left out.
    pub sessions_error: Option<String>,
    /// Disk taken at the last walk, in bytes. Left out before the first walk and after a failed one.
    pub size_bytes: Option<i64>,
    /// The part of sizeBytes that has no hard link outside the directory, and shares no blocks with a copy.
    pub reclaimable_bytes: Option<i64>,
    /// When the last walk ended, whether or not it failed.
    pub measured_at: Option<Timestamp>,
    /// Why the last walk failed, or empty.
    pub size_error: String,
    /// When its agent last changed state or was archived; with no agent, when `.git` was written.
    pub last_active_at: Option<Timestamp>,
    /// Which operation may delete it.
    pub fate: Fate,
    /// In a listing, why git could not answer for this row.
    pub error: Option<String>,
}

#[skip_serializing_none]
#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
pub struct ListingRow {
    #[serde(flatten)]
    pub worktree: Worktree,
    pub detail: Option<Detail>,
    /// Where they were asked for, and it has work to land.
    pub conflicts: Option<Conflicts>,
    /// Whether the command was run in it. Only `komrad list` says.
    pub here: Option<bool>,
}

/// Where a worktree's work, committed or not, will conflict.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Conflicts {
    /// The paths at which merging it into the base conflicts, sorted.
    pub with_base: Vec<RepoPath>,
    pub with_worktrees: Vec<ConflictingWorktree>,
    /// Why there may be more.
    pub unknown: Option<String>,
    /// How many other worktrees could not be judged.
    pub others_unknown: usize,
}

/// How a worktree would merge into its base.
#[derive(Clone, Default)]
pub struct Mergeability {
    pub conflicts: Vec<RepoPath>,
    /// Where `git rebase --onto` from this commit would avoid them.
    pub rebase_from: Option<Oid>,
}

/// Another worktree that this one conflicts with.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct ConflictingWorktree {
    pub dir: DiskPath,
    /// Empty when HEAD is detached.
    pub branch: RefName,
    pub paths: Vec<RepoPath>,
}

/// UNOWNED goes by remove-unowned-worktrees, ARCHIVED by delete-agents, LIVE by nothing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, JsonSchema)]
pub enum Fate {
    #[default]
    #[serde(rename = "WORKTREE_FATE_UNOWNED")]
    Unowned,
    #[serde(rename = "WORKTREE_FATE_ARCHIVED")]
    Archived,
    #[serde(rename = "WORKTREE_FATE_LIVE")]
    Live,
}

impl Fate {
    pub fn of(agent: Option<&WorktreeAgent>) -> Fate {
        match agent {
            None => Fate::Unowned,
            Some(agent) if agent.archived_at.is_some() => Fate::Archived,
            Some(_) => Fate::Live,
        }
    }
}

/// A top-level file or folder of a worktree.
#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Entry {
    /// Its name within the worktree.
    pub path: RepoPath,
    /// Disk taken by it and all below it, in bytes. Left out if part of it could not be read.
    pub size_bytes: Option<i64>,
    /// Whether it is a folder.
    pub dir: bool,
}

/// What git says of a worktree: all that needs no walk of the disk.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Detail {
    #[serde(flatten)]
    pub verdict: Verdict,
    /// The last sign of a person or an agent: its creation, a commit, a checkout, an edit, a session.
    pub used_at: Option<Timestamp>,
    /// Whether its branch's upstream is configured and absent. Left out if no refspec fetches that.
    pub upstream_gone: Option<bool>,
    /// Its pull request, as of the last fetch. Left out if none is known.
    pub pull_request: Option<PullRequest>,
    /// With fetch, why the pull requests could not be brought up to date. Git's own answers stand.
    pub forge_error: Option<String>,
    /// Which operation is part-way, and how to end it. This is known even where there is no base.
    #[serde(skip)]
    pub part_way: Option<&'static str>,
    #[serde(flatten)]
    pub uncommitted: Option<Uncommitted>,
    /// Why modified and untracked are left out, when git could not see every file.
    pub status_error: Option<String>,
    /// The ref that the branch is measured against. When empty, nothing after baseError is measured.
    pub base_ref: RefName,
    /// Why baseRef is empty, or empty.
    pub base_error: Option<String>,
    #[serde(flatten)]
    pub standing: Option<Standing>,
    /// How many of the commits counted by ahead no remote-tracking branch holds.
    pub unpushed: Option<i32>,
    /// The paths that those commits change since the fork, sorted, with both sides of a rename.
    pub changed: Option<Vec<RepoPath>>,
    /// The size of what has not landed, uncommitted and untracked files included.
    pub work: Option<DiffStat>,
}

#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
pub struct Uncommitted {
    /// Tracked paths that differ from HEAD, staged or not.
    pub modified: Vec<RepoPath>,
    /// Files that git neither tracks nor ignores.
    pub untracked: Vec<RepoPath>,
}

impl Uncommitted {
    /// After `git rm --cached` a path is in both lists, and counts once.
    pub fn count(&self) -> usize {
        let only_untracked = self.untracked.iter().filter(|path| self.modified.binary_search(path).is_err());
        self.modified.len() + only_untracked.count()
    }
}

/// A branch measured against its base.
#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Standing {
    /// Commits on the branch that are not on the base.
    pub ahead: i32,
    /// Commits on the base that are not on the branch.
    pub behind: i32,
    #[serde(flatten)]
    pub landed: Option<Landed>,
    /// Why landedCommits, landed and landedIn are left out.
    pub landed_error: Option<String>,
    /// Whether a merge, rebase, cherry-pick, revert or `git am` is part-way.
    pub sequence_in_progress: bool,
    /// Whether deleting the agent would keep the branch: it is adopted, or alone in holding its commits.
    pub keeps_branch: bool,
    /// The newest fifty of the commits counted by ahead, newest first.
    pub commits: Vec<Commit>,
}

#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Commit {
    /// The commit's hash.
    pub sha: Oid,
    /// The first line of its message.
    pub subject: String,
    /// Its committer date.
    pub committed_at: Timestamp,
    /// Whether it is one of landedCommits.
    pub landed: Option<bool>,
}
