//! What `--fetch` has learnt of one repository's pull requests, and which of them is a branch's.
//!
//! Names are used again, and strangers use them too. So a name only says where to look, and commits decide.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::forge::ForgeRecord;
use crate::git::{self, Refs, Settings};
use crate::model::{Oid, PullRequestState, RefName, Relation, Timestamp};

/// How long a record is kept once no local branch bears on it.
const UNUSED_FOR: Duration = Duration::from_secs(30 * 86_400);

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct PullRequests {
    /// By URL.
    pub records: BTreeMap<String, ForgeRecord>,
    /// For each head that git has seen, the commits that it has and its base had not.
    pub commits: BTreeMap<Oid, BTreeSet<Oid>>,
    /// (URL, tip) where the pull request was open although the tip had landed.
    pub open_though_landed: BTreeSet<(String, Oid)>,
}

/// What a forge could know a local branch by.
#[derive(Default)]
pub struct BranchNames {
    /// Its own name, and its upstream's.
    pub names: Vec<RefName>,
    /// Where it tracks `refs/pull/N/head`, as `gh pr checkout` leaves it.
    pub number: Option<u64>,
}

impl BranchNames {
    /// A branch often tracks the `base` that it was cut from, which says nothing of where it is pushed.
    pub fn of(settings: &Settings, branch: Option<&RefName>, base: Option<&RefName>) -> BranchNames {
        let Some(branch) = branch else { return BranchNames::default() };
        let upstream = settings.upstreams.get(branch).filter(|it| it.remote != Some(RefName::new(".")));
        let tracked = upstream.and_then(|upstream| upstream.merge.as_ref());
        let other = tracked.and_then(|name| name.strip_prefix("refs/heads/"));
        let other = other.filter(|name| name != branch && Some(name) != base);
        BranchNames {
            names: [branch.clone()].into_iter().chain(other).collect(),
            number: tracked.and_then(git::pull_request_number),
        }
    }

    pub fn name(&self, record: &ForgeRecord) -> bool {
        self.number == Some(record.number) || (!record.is_strangers && self.names.contains(&record.branch))
    }
}

/// A branch, or a detached HEAD.
pub struct LocalWork<'a> {
    pub names: &'a BranchNames,
    pub tip: Oid,
    /// Those that the base lacks.
    pub commits: &'a [Oid],
    /// Whether the branch has ever stood at a commit.
    pub stood_at: &'a dyn Fn(Oid) -> bool,
}

impl PullRequests {
    pub fn contains(&self, head: Oid, commit: Oid) -> bool {
        head == commit || self.commits.get(&head).is_some_and(|commits| commits.contains(&commit))
    }

    /// The heads that have one of `commits`, which are children first.
    pub fn heads_with_any(&self, commits: &[Oid]) -> impl Iterator<Item = Oid> {
        let has_one = |theirs: &BTreeSet<Oid>| commits.iter().rev().any(|commit| theirs.contains(commit));
        self.commits.iter().filter(move |(_, theirs)| has_one(theirs)).map(|(head, _)| *head)
    }

    pub fn of(&self, work: &LocalWork, refs: &Refs) -> Option<(&ForgeRecord, Relation)> {
        let related =
            self.records.values().filter_map(|record| Some((record, self.relation(record, work, refs)?)));
        related.max_by_key(|(record, relation)| {
            let state = record.state;
            (
                work.names.name(record),
                state.is_open(),
                *relation,
                state == PullRequestState::Merged,
                record.number,
            )
        })
    }

    fn relation(&self, record: &ForgeRecord, work: &LocalWork, refs: &Refs) -> Option<Relation> {
        let (head, tip) = (record.head, work.tip);
        if !work.names.name(record) {
            // It may be the upper branch of a stack, or a stranger's attempt to carry this work on.
            let is_anothers = || !record.is_strangers && refs.branch(&record.branch).is_some();
            let is_plain = head == tip || record.state != PullRequestState::Closed;
            let is_its = self.contains(head, tip) && !work.commits.is_empty() && is_plain && !is_anothers();
            return is_its.then_some(Relation::Contains);
        }
        if self.contains(head, tip) {
            Some(Relation::Contains)
        } else if record.former_heads.iter().any(|former| self.contains(*former, tip)) {
            Some(Relation::Replaced)
        } else {
            let heads = || [&head].into_iter().chain(&record.former_heads);
            let shares = heads().any(|head| work.commits.iter().any(|commit| self.contains(*head, *commit)));
            // An amend or a rebase that is yet to be pushed leaves only the reflog to go by.
            (shares || (record.state.is_open() && (work.stood_at)(head))).then_some(Relation::Behind)
        }
    }

    /// A lookup by commit says nothing of forced pushes, so those that are known stay.
    pub fn add(&mut self, mut record: ForgeRecord) {
        if let Some(old) = self.records.remove(&record.url) {
            let known = BTreeSet::from_iter(old.former_heads.into_iter().chain(record.former_heads));
            record.former_heads = Vec::from_iter(known);
        }
        self.records.insert(record.url.clone(), record);
    }

    /// `is_local` says whether a local branch or a worktree has a commit that its base lacks, or stands at it.
    pub fn forget_unused(&mut self, refs: &Refs, is_local: impl Fn(&Oid) -> bool) {
        let is_used = |head: &Oid| {
            is_local(head) || self.commits.get(head).is_some_and(|all| all.iter().any(&is_local))
        };
        let is_young = |at: Timestamp| at.age() < UNUSED_FOR;
        self.records.retain(|_, it| {
            is_young(it.checked_at) || is_used(&it.head) || refs.branch(&it.branch).is_some()
        });
        let named = self.records.values().flat_map(|record| record.former_heads.iter().chain([&record.head]));
        let kept: BTreeSet<Oid> =
            named.chain(self.commits.keys().filter(|head| is_used(head))).copied().collect();
        self.commits.retain(|head, _| kept.contains(head));
        self.open_though_landed.retain(|(url, _)| self.records.get(url).is_some_and(|it| it.state.is_open()));
    }
}
