//! Every kind of cached value.
//!
//! A kind's name ends in a version. Raise it when the value's layout or meaning changes. The kinds that are
//! worked out from it name it as a source, and so expire with it.

use serde::Serialize;

#[derive(Clone, Copy, Serialize)]
pub struct Kind {
    name: &'static str,
    sources: &'static [Kind],
}

const fn kind(name: &'static str, sources: &'static [Kind]) -> Kind {
    Kind { name, sources }
}

// Keyed by hashes, and so true for ever: what git says of commits.

pub const MERGE_BASES: Kind = kind("merge-bases/1", &[]);
pub const FORK_POINT: Kind = kind("fork-point/1", &[]);
pub const PARENTS_ABOVE: Kind = kind("parents-above/1", &[]);
pub const AHEAD_BEHIND: Kind = kind("ahead-behind/1", &[]);
pub const COMMIT_DATE: Kind = kind("commit-date/1", &[]);
pub const RELATIVES: Kind = kind("relatives/1", &[]);
pub const UNPUSHED: Kind = kind("unpushed/1", &[]);
pub const SOLE_TIPS: Kind = kind("sole-tips/1", &[]);
pub const PACK_SIZE: Kind = kind("pack-size/1", &[]);
pub const COMMITTED_FILES: Kind = kind("committed/1", &[]);

// Keyed by hashes: what has landed.

pub const TREE_CHANGES: Kind = kind("changes/1", &[]);
pub const RENAMES: Kind = kind("renames/2", &[]);
pub const DELTA: Kind = kind("delta/2", &[]);
pub const BLOB_MERGE: Kind = kind("merge/1", &[]);
pub const WITHDRAWN_MATCHES: Kind = kind("sightings/4", &[]);
pub const RESTORED: Kind = kind("restored/2", &[]);
/// Raise this one with any change to what counts as landed.
pub const COMPARISON: Kind =
    kind("comparison/10", &[TREE_CHANGES, RENAMES, DELTA, BLOB_MERGE, WITHDRAWN_MATCHES, RESTORED]);
pub const UNDONE_BETWEEN: Kind = kind("undone-between/1", &[COMPARISON]);
pub const LAST_BASE: Kind = kind("last-base/1", &[COMPARISON]);

// Keyed by hashes: what is still to land, and what will conflict.

pub const HUNKS: Kind = kind("hunks/1", &[]);
pub const FILE_VERSION: Kind = kind("file-version/1", &[]);
pub const CHANGED_LINES: Kind = kind("changed-lines/1", &[]);
pub const LINEAGE: Kind = kind("lineage/2", &[COMPARISON]);
pub const LINEAGE_WITHOUT_LANDED: Kind = kind("lineage-without-landed/2", &[LINEAGE]);
pub const COMMITTED_LINES: Kind = kind("committed-lines/1", &[]);
pub const SNAPSHOT: Kind = kind("forecast-snapshot/1", &[]);
pub const BASE_MERGE: Kind = kind("forecast-base/4", &[SNAPSHOT, LINEAGE_WITHOUT_LANDED]);
pub const PAIR_MERGE: Kind = kind("forecast-pair/1", &[BASE_MERGE]);

// True for as long as some files are unchanged, which a `Stamp` tells.

pub const STATUS: Kind = kind("status/4", &[]);
pub const FINGERPRINT: Kind = kind("fingerprint/2", &[STATUS]);
pub const WORK: Kind = kind("work/1", &[COMMITTED_LINES]);
pub const INDEX: Kind = kind("index/1", &[]);
pub const UNWATCHED_ENTRIES: Kind = kind("unwatched/2", &[INDEX]);
pub const BRANCH_LOGS: Kind = kind("branch-logs/1", &[]);
pub const REMOTE_LOG: Kind = kind("remote-log/1", &[]);
pub const STASHES: Kind = kind("stashes/1", &[]);
pub const REFERENCES: Kind = kind("references/5", &[]);
pub const HEAD_MOVED: Kind = kind("head-moved/1", &[]);
/// Raise this one with any change to how the base is chosen.
pub const PROMPT_POSITION: Kind = kind("glance-position/5", &[COMPARISON]);
pub const PROMPT_CONFLICTS: Kind = kind("glance-rivals/2", &[HUNKS, PAIR_MERGE]);
/// Raise this one with any change to what a provider reads from a record.
pub const SESSION_RECORDS: Kind = kind("session-records/2", &[]);

// Records of what was last done, which claim nothing about the present.

pub const SIZE: Kind = kind("size/1", &[]);
pub const SHARED_FILES: Kind = kind("shared-files/1", &[SIZE]);
pub const PULL_REQUESTS: Kind = kind("pull-requests/1", &[]);
pub const MERGED_HEAD: Kind = kind("merged-head/1", &[]);
pub const LAST_FORECAST: Kind = kind("glance-forecast/1", &[]);
pub const EDIT_TOLD: Kind = kind("neighbour-told/1", &[]);

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cache::Cache;

    #[test]
    fn a_value_expires_with_the_source_of_its_source() {
        const OLD: Kind = kind("top/1", &[kind("middle/1", &[kind("bottom/1", &[])])]);
        const NEW: Kind = kind("top/1", &[kind("middle/1", &[kind("bottom/2", &[])])]);
        let cache = Cache::at(None);
        cache.put(OLD, &"key", &7);
        assert_eq!([OLD, NEW].map(|kind| cache.get(kind, &"key")), [Some(7), None]);
    }
}
