//! The one decision: whether a worktree or a branch is finished, and if not, why it stays.

use std::time::Duration;

use super::NO_RECORD;
use crate::model::text::{counted, shell_word};
use crate::model::{
    DiskPath, Oid, Over, PullRequest, PullRequestState, RawText, Reason, ReasonKind, RefName, Relation, Risk,
    RiskKind, Timestamp, Verdict, short_age,
};

/// How long `prune` and `clean` leave finished work alone, unless they are told otherwise.
pub const DEFAULT_IDLE: Duration = Duration::from_secs(86_400);

const ABANDONED_AFTER: Duration = Duration::from_secs(30 * 86_400);

pub struct Facts<'a> {
    /// Those that need no walk of the disk.
    pub risks: &'a [Risk],
    /// For a branch, the name of the agent that it was made for, while that has a worktree.
    pub agent: Option<&'a str>,
    /// `None` where git has no record of the directory.
    pub work: Option<&'a Work>,
    /// When it was last used, or for a branch moved.
    pub used_at: Option<Timestamp>,
}

/// What history says of a branch, or of a detached HEAD.
pub struct Work {
    /// The branch, if it is a long-lived one.
    pub long_lived: Option<RefName>,
    /// Or why that is unknown.
    pub on_base: Result<LandingProgress, String>,
    /// Against the local branch of the base's name, where that has commits which the base lacks.
    pub on_local: Option<LandingProgress>,
    /// The `N` of each `stash@{N}` that was made on the branch, or why that is unknown.
    pub stashes: Result<Vec<usize>, String>,
    /// Or why that is unknown. It is looked for only once the work has landed, or is over.
    pub stacked: Result<Vec<Stacked>, String>,
    pub pull_request: Option<MatchedPullRequest>,
    /// Why a fetch could not tell whether it has one.
    pub forge_error: Option<String>,
}

pub struct MatchedPullRequest {
    pub shown: PullRequest,
    pub relation: Relation,
    /// Whether the work had already landed when the forge last said that it was open.
    pub was_open_though_landed: bool,
}

impl Work {
    pub fn has_landed(&self) -> bool {
        self.on_base.iter().chain(&self.on_local).any(LandingProgress::is_complete)
    }

    /// The ways in which it is over without having landed.
    pub fn over(&self, used_at: Option<Timestamp>) -> Vec<Over> {
        // What could not be asked may have been opened again.
        if self.has_landed()
            || self.on_base.is_err()
            || self.long_lived.is_some()
            || self.forge_error.is_some()
        {
            return Vec::new();
        }
        let ending = match self.pull_request.as_ref().map(|found| (found.shown.state, found.relation)) {
            Some((state, _)) if state.is_open() => return Vec::new(),
            Some((PullRequestState::Closed, Relation::Contains)) => Some(Over::Closed),
            Some((PullRequestState::Merged, Relation::Replaced)) => Some(Over::Superseded),
            _ => None,
        };
        ending.into_iter().chain(is_idle(used_at, ABANDONED_AFTER).then_some(Over::Abandoned)).collect()
    }
}

/// Open work that needs a branch.
pub struct Stacked {
    pub how: StackedAs,
    /// Where that work is over too: in what ways, and its worktree.
    pub over: Vec<Over>,
    pub dir: Option<DiskPath>,
}

/// The work is named by its own branch, or by its directory if it has none.
pub enum StackedAs {
    Built {
        name: RawText,
        on: RefName,
        base: RefName,
    },
    Tracks(RawText),
    /// The branch is this agent's base.
    Agent {
        name: String,
        branch: RefName,
    },
}

pub struct LandingProgress {
    pub base: RefName,
    pub ahead: i32,
    pub landed_commits: i32,
    pub undone_by: Vec<Oid>,
}

impl LandingProgress {
    pub fn is_complete(&self) -> bool {
        self.landed_commits == self.ahead && self.undone_by.is_empty()
    }
}

pub fn judge(facts: &Facts) -> Verdict {
    let mut reasons: Vec<Reason> =
        facts.risks.iter().filter(|risk| !risk.is_doubt).filter_map(from_risk).collect();
    if let Some(agent) = facts.agent {
        reasons
            .push(ReasonKind::Agent.with(format!(
                "it belongs to the agent '{agent}', and stays as long as that has a worktree"
            )));
    }
    if let Some(work) = facts.work {
        if let Some(branch) = &work.long_lived {
            reasons.push(ReasonKind::LongLived.with(format!("{branch} is a long-lived branch")));
        }
        let is_under_way =
            facts.risks.iter().any(|risk| matches!(risk.kind, RiskKind::Uncommitted | RiskKind::InUse));
        reasons.extend(unlanded(work, facts.used_at.filter(|_| !is_under_way)));
        reasons.extend(open_pull_request(work));
        reasons.extend(each_or_unknown(&work.stashes, stashed));
        reasons.extend(each_or_unknown(&work.stacked, stacked));
    } else if reasons.iter().all(|reason| !reason.kind.is_doubt()) {
        reasons.push(ReasonKind::Unknown.with(NO_RECORD));
    }
    reasons.sort_by_key(|reason| rank(reason.kind));
    reasons.dedup();

    let has_known_reason = reasons.iter().any(|reason| !reason.kind.is_doubt());
    reasons.extend(facts.risks.iter().filter(|risk| risk.is_doubt).filter_map(from_risk));
    let only_doubts = !reasons.is_empty() && !has_known_reason;
    Verdict {
        finished: (!only_doubts).then_some(reasons.is_empty()),
        recent: facts.used_at.filter(|_| reasons.is_empty()).map(|at| !is_idle(Some(at), DEFAULT_IDLE)),
        stays_because: reasons,
    }
}

fn from_risk(risk: &Risk) -> Option<Reason> {
    match risk.kind {
        RiskKind::IgnoredFiles => None,
        RiskKind::Unchecked => Some(ReasonKind::Unknown.with(&risk.message)),
        kind => Some(ReasonKind::Risk(kind).with(&risk.message)),
    }
}

fn each_or_unknown<T>(found: &Result<Vec<T>, String>, reason: fn(&T) -> Reason) -> Vec<Reason> {
    match found {
        Ok(found) => found.iter().map(reason).collect(),
        Err(cause) => vec![ReasonKind::Unknown.with(cause)],
    }
}

fn stashed(number: &usize) -> Reason {
    let remedy = format!("run `git stash pop {number}` there, or `git stash drop {number}`");
    ReasonKind::Stash.with(format!("stash@{{{number}}} was made on its branch; {remedy}"))
}

fn stacked(upper: &Stacked) -> Reason {
    let message = match &upper.how {
        StackedAs::Built { name, on, base } => format!(
            "{name} is stacked on it; land that, or where that is checked out run `git rebase --onto {} {}`",
            shell_word(base),
            shell_word(on)
        ),
        StackedAs::Tracks(name) => {
            format!("{name} tracks it; land that, or run `git branch --unset-upstream {}`", shell_word(name))
        }
        StackedAs::Agent { name, branch } => format!(
            "it is the base of the agent '{name}'; land that work, or give it up with `komrad drop {}`",
            shell_word(branch)
        ),
    };
    Reason { over: upper.over.clone(), ..ReasonKind::Stacked.with(message) }
}

/// Work that has landed since the forge was asked has most likely landed through this very pull request.
fn open_pull_request(work: &Work) -> Option<Reason> {
    let MatchedPullRequest { shown, was_open_though_landed, .. } = work.pull_request.as_ref()?;
    let message = format!("#{} is open; merge or close that, and pass --fetch", shown.number);
    (shown.state.is_open() && (*was_open_though_landed || !work.has_landed()))
        .then(|| ReasonKind::PullRequest.with(message))
}

fn unlanded(work: &Work, used_at: Option<Timestamp>) -> Option<Reason> {
    if work.has_landed() {
        return None;
    }
    let progress = match &work.on_base {
        Ok(progress) => progress,
        Err(cause) => return Some(ReasonKind::Unknown.with(cause)),
    };
    let LandingProgress { base, ahead, landed_commits, undone_by } = progress;
    let mut message = match undone_by.first() {
        Some(commit) => format!("its work reached {base}, and {} undid it", commit.short()),
        None => format!("{landed_commits} of {} landed on {base}", counted(*ahead as usize, "commit")),
    };
    let (over, number) =
        (work.over(used_at), work.pull_request.as_ref().map_or(0, |found| found.shown.number));
    message += &match over.first() {
        Some(Over::Closed) => format!("; #{number} was closed"),
        Some(Over::Superseded) => format!("; #{number} was merged with other commits in their place"),
        Some(Over::Abandoned) => format!("; unused for over {}", short_age(ABANDONED_AFTER)),
        None => String::new(),
    };
    Some(Reason { over, ..ReasonKind::Unlanded.with(message) })
}

/// What always holds it comes first, then who holds it, then the state of its work.
fn rank(kind: ReasonKind) -> u8 {
    match kind {
        ReasonKind::Risk(RiskKind::Primary | RiskKind::Unverifiable) => 0,
        ReasonKind::LongLived => 1,
        ReasonKind::Agent | ReasonKind::Risk(RiskKind::Occupied) => 2,
        ReasonKind::Risk(RiskKind::InUse) => 3,
        ReasonKind::Risk(RiskKind::Locked) => 4,
        ReasonKind::Risk(RiskKind::Sequence) => 5,
        ReasonKind::Risk(RiskKind::UnreferencedCommits) | ReasonKind::Stash | ReasonKind::Stacked => 8,
        ReasonKind::Risk(_) => 6,
        ReasonKind::Unlanded | ReasonKind::PullRequest => 7,
        ReasonKind::Recent | ReasonKind::Unknown => 9,
    }
}

/// An unknown time is not idle.
pub fn is_idle(used_at: Option<Timestamp>, idle: Duration) -> bool {
    used_at.is_some_and(|at| at.age() >= idle)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn progress(landed_commits: i32, undone: bool) -> LandingProgress {
        let undone_by = Vec::from_iter(Oid::from_hex(&[b'a'; 40]).filter(|_| undone));
        LandingProgress { base: RefName::new("origin/main"), ahead: 2, landed_commits, undone_by }
    }

    fn verdict(
        risks: &[RiskKind],
        on_base: Option<LandingProgress>,
        on_local: Option<LandingProgress>,
    ) -> (Option<bool>, String) {
        let risks: Vec<Risk> = risks.iter().map(|kind| kind.with("", Vec::new())).collect();
        let work = Work {
            pull_request: None,
            forge_error: None,
            long_lived: None,
            on_base: on_base.ok_or_else(|| "no base".into()),
            on_local,
            stashes: Ok(Vec::new()),
            stacked: Ok(Vec::new()),
        };
        let verdict = judge(&Facts { risks: &risks, agent: None, work: Some(&work), used_at: None });
        let kinds: Vec<String> = verdict.stays_because.iter().map(|reason| reason.kind.to_string()).collect();
        (verdict.finished, kinds.join(" "))
    }

    #[test]
    fn a_known_reason_outweighs_a_doubt_and_a_doubt_is_never_finished() {
        use RiskKind::*;
        let landed = || Some(progress(2, false));
        let table = [
            (verdict(&[], landed(), None), Some(true), ""),
            (verdict(&[IgnoredFiles], landed(), None), Some(true), ""),
            (verdict(&[], Some(progress(1, false)), None), Some(false), "unlanded"),
            (verdict(&[], Some(progress(2, true)), None), Some(false), "unlanded"),
            (verdict(&[], Some(progress(0, false)), landed()), Some(true), ""),
            (verdict(&[], Some(progress(0, false)), Some(progress(2, true))), Some(false), "unlanded"),
            (verdict(&[], None, None), None, "unknown"),
            (verdict(&[Unchecked], landed(), None), None, "unknown"),
            (
                verdict(&[Uncommitted, Unchecked, Locked], landed(), None),
                Some(false),
                "locked uncommitted unknown",
            ),
        ];
        for (found, finished, kinds) in table {
            assert_eq!(found, (finished, kinds.to_owned()));
        }
    }
}
