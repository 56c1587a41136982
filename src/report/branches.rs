//! Judges local branches, by the same rule as worktrees.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::stacked::BranchStacks;
use super::work;
use super::{ReportOptions, fetching};
use crate::context::Context;
use crate::error::{Result, contain};
use crate::git::Settings;
use crate::model::{Branch, DiskPath, Oid, RefName, Risk, RiskKind};
use crate::os::{files, parallel};
use crate::presence;
use crate::store::AgentRow;
use crate::verdict::{Facts, judge};
use crate::worktree::base::{self, Base, BaseOptions, Unmeasurable};
use crate::worktree::{LocatedWorktree, OpenedWorktree, Repository, detail, discover, sequence};

/// A worktree's claim on a branch. Its directory may be gone.
struct BranchClaim {
    dir: PathBuf,
    /// Otherwise it is rebasing or bisecting the branch.
    checked_out: bool,
}

/// Every local branch by name, or the one called `only`. A `Repository` reads its refs once, so a new
/// one gives a fresh answer.
pub fn branches(
    context: &Context,
    repository: &Arc<Repository>,
    options: &ReportOptions,
    only: Option<&RefName>,
) -> Result<Vec<Branch>> {
    let settings = repository.common_settings()?;
    let base_options = BaseOptions { requested: options.base.as_ref(), agents: None, fetch: options.fetch };
    // A base that cannot be fetched fails the call.
    base::resolve(context, repository, Some(&settings), base_options)?.ok();
    let holds = holds(repository)?;
    let holds_on = |name: &RefName| holds.get(name).map_or(&[][..], Vec::as_slice);
    let mut agents = context.store.agents()?;
    agents.retain(|agent| !agent.occupant && agent.git_dir.path() == repository.common_dir);
    // One that has lost its worktree holds nothing, unless it still runs.
    agents.retain(|agent| agent.dir.path().exists() || presence::agents::is_at_work(context, agent));
    let stacks = BranchStacks::new(context, repository, &settings, &agents)?;
    let agents: HashMap<&RefName, &AgentRow> = agents.iter().map(|agent| (&agent.branch, agent)).collect();

    let refs = repository.refs()?;
    let mut tips: Vec<(RefName, Oid)> = refs.under(&RefName::new("refs/heads/")).collect();
    tips.retain(|(name, _)| only.is_none_or(|only| only == name));
    let mut measured = Vec::new();
    for ((name, tip), moved_at) in tips.iter().zip(repository.branches_moved_at(&tips)?) {
        let own_base = own_base(
            context,
            repository,
            &settings,
            holds_on(name),
            agents.get(name).copied(),
            options,
            (name, *tip),
        )?;
        let common_base =
            || base::resolve_for(context, repository, &settings, base_options, (Some(name), *tip));
        measured.push((name, *tip, moved_at, own_base.map_or_else(common_base, Ok)?));
    }
    let pairs: Vec<(Oid, Oid)> =
        measured.iter().filter_map(|(_, tip, _, base)| Some((*tip, base.as_ref().ok()?.commit))).collect();
    if options.fetch {
        let works =
            measured.iter().filter_map(|(name, tip, _, base)| Some((Some(*name), *tip, base.as_ref().ok()?)));
        contain(fetching::pull_requests(context, repository, &Vec::from_iter(works)))?.ok();
    }
    let unpushed = contain(repository.unpushed(&pairs))?.unwrap_or_default();
    repository.prepare_comparisons(context, &pairs)?;

    let branches = parallel::map(&measured, |(name, tip, moved_at, base)| {
        let long_lived = work::is_long_lived(context, repository, &settings, name, base.as_ref().ok())?;
        let position = contain(detail::position_of(context, repository, Some(name), *tip, base.clone()))?;
        let position = position.unwrap_or_else(|error| Err(error.message));
        let mut work = work::gather(context, repository, Some(name), Some(*tip), &position, long_lived)?;
        if let Ok(base) = base
            && !long_lived
            && (work.has_landed() || !work.over(*moved_at).is_empty())
        {
            work.stacked = contain(stacks.on(name, *tip, base))?.map_err(|error| error.message);
        }
        let holds = holds_on(name);
        let risks: Vec<_> = holds.iter().map(BranchClaim::risk).collect();
        let owner = agents.get(name);
        let agent = owner.map(|agent| agent.name.as_str());
        let facts = Facts { risks: &risks, agent, work: Some(&work), used_at: *moved_at };
        let (base, comparison) = position.ok().unzip();
        Ok(Branch {
            name: (*name).clone(),
            sha: *tip,
            dir: holds.iter().find(|hold| hold.checked_out).map(|hold| DiskPath::new(&hold.dir)),
            held_by: holds
                .iter()
                .map(|hold| DiskPath::new(&hold.dir))
                .chain(owner.map(|it| it.dir.clone()))
                .collect(),
            moved_at: *moved_at,
            ahead: comparison.as_ref().map(|comparison| comparison.ahead),
            behind: comparison.as_ref().map(|comparison| comparison.behind),
            landed: comparison.and_then(|comparison| comparison.landed().ok()),
            unpushed: base.as_ref().and_then(|base| unpushed.get(&(*tip, base.commit)).copied()),
            base_ref: base.map(|base| base.reference).unwrap_or_default(),
            upstream_gone: work::upstream_gone(repository, &settings, Some(name))?,
            pull_request: work.pull_request.as_ref().map(|found| found.shown.clone()),
            forge_error: work.forge_error.clone(),
            waits_for: work.stacked.iter().flatten().filter_map(|upper| upper.dir.clone()).collect(),
            own_reasons: judge(&Facts { risks: &[], agent: None, ..facts }).stays_because,
            verdict: judge(&facts),
        })
    });
    branches.into_iter().collect()
}

/// A branch that is checked out, or is an agent's, has the base that its worktree has.
fn own_base(
    context: &Context,
    repository: &Arc<Repository>,
    settings: &Settings,
    holds: &[BranchClaim],
    agent: Option<&AgentRow>,
    options: &ReportOptions,
    (name, tip): (&RefName, Oid),
) -> Result<Option<Result<Base, Unmeasurable>>> {
    let open = |hold: &BranchClaim| {
        OpenedWorktree::within(context, &LocatedWorktree::read(&hold.dir)?, repository.clone())
    };
    let opened = contain(holds.iter().find(|hold| hold.checked_out).map_or(Ok(None), open))?.ok().flatten();
    let base_options = BaseOptions {
        requested: options.base.as_ref(),
        agents: agent.map(|agent| &agent.base),
        fetch: options.fetch,
    };
    let base = match opened.filter(|opened| opened.registration.common_dir == repository.common_dir) {
        Some(opened) => detail::base_of(context, &opened, agent, options.base.as_ref(), options.fetch),
        None if agent.is_some() => {
            base::resolve_for(context, repository, settings, base_options, (Some(name), tip))
        }
        None => return Ok(None),
    };
    let base =
        base.map_err(|error| detail::unless_its_own(context, repository, options.base.as_ref(), error));
    Ok(Some(contain(base)?.unwrap_or_else(|error| Err(error.message))))
}

/// Whether a worktree has the branch checked out, or is rebasing or bisecting it.
pub fn is_held(repository: &Repository, branch: &RefName) -> Result<bool> {
    Ok(holds(repository)?.contains_key(branch))
}

fn holds(repository: &Repository) -> Result<HashMap<RefName, Vec<BranchClaim>>> {
    let mut holds: HashMap<RefName, Vec<BranchClaim>> = HashMap::new();
    let primary = repository.dir()?;
    for (index, listed) in repository.worktrees()?.iter().enumerate() {
        let dir = if index == 0 { primary.clone() } else { files::resolve(&listed.path) };
        if let Some(branch) = &listed.head.branch {
            holds.entry(branch.clone()).or_default().push(BranchClaim { dir, checked_out: true });
        }
    }
    let linked = discover::registrations_in(&repository.common_dir)
        .into_iter()
        .filter_map(|registration| Some((registration.git_dir, files::resolve(&registration.listed_as?))));
    for (git_dir, dir) in linked.chain([(repository.common_dir.clone(), primary)]) {
        let mut awaited = sequence::branches_awaited(&git_dir)?;
        awaited.extend(updated_by_rebase(&git_dir)?);
        for branch in awaited {
            holds.entry(branch).or_default().push(BranchClaim { dir: dir.clone(), checked_out: false });
        }
    }
    Ok(holds)
}

/// The other branches that a paused `git rebase --update-refs` will move.
fn updated_by_rebase(git_dir: &Path) -> Result<Vec<RefName>> {
    let note = files::read_small(&git_dir.join("rebase-merge/update-refs"))?.unwrap_or_default();
    let lines = note.split(|byte| *byte == b'\n');
    Ok(lines.filter_map(|line| line.strip_prefix(b"refs/heads/")).map(RefName::from_bytes).collect())
}

impl BranchClaim {
    fn risk(&self) -> Risk {
        let dir = self.dir.display();
        if self.checked_out {
            return RiskKind::InUse.with(format!("it is checked out in {dir}"), Vec::new());
        }
        RiskKind::Sequence.with(format!("it is being rebased or bisected in {dir}"), Vec::new())
    }
}
