//! The plans of `clean` and `prune`: which steps they propose, and in what order.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use super::steps::{DeleteBranch, DeleteBuildOutput, Refusal};
use super::{DropRegistration, Finished, Gone, Plan, PlanStep, RemoveOptions, RemoveWorktree, TakenAgents};
use crate::context::Context;
use crate::error::{Result, contain};
use crate::model::{AcceptedRisks, Action, DiskPath, RawText, ReasonKind, RefName};
use crate::os::{files, parallel};
use crate::presence::Occasion;
use crate::presence::agents::is_at_work;
use crate::report::{self, Report, ReportOptions, WorktreeReport};
use crate::worktree::{Repository, discover, folder_of};

pub struct CleanOptions<'a> {
    /// `None` for every known repository.
    pub repo: Option<&'a Path>,
    pub finished: Finished,
    pub fetch: bool,
    pub stale: Duration,
    /// Go on to newer build output until this many bytes are freed.
    pub free: Option<i64>,
    /// Directories and branches. Empty takes all.
    pub only: &'a [RawText],
}

/// A worktree, and its repository's name.
type ListedWorktree = (Arc<WorktreeReport>, DiskPath);

impl Plan {
    /// The finished worktrees, whole, and nothing else.
    pub fn prune(
        context: &Context,
        repo: Option<&Path>,
        fetch: bool,
        finished: Finished,
        accepted: AcceptedRisks,
    ) -> Result<Plan> {
        let (mut plan, _, listed) = Plan::listing(context, repo, &finished, fetch)?;
        plan.add_worktrees(
            &listed,
            &RemoveOptions {
                accepted,
                finished: Some(finished),
                other_agents: TakenAgents::NotAtWork,
                ..RemoveOptions::default()
            },
        );
        Ok(plan)
    }

    /// The worktrees that a caller names. An agent's is refused.
    pub fn remove(dirs: &[PathBuf], accepted: &AcceptedRisks) -> Plan {
        let (mut plan, options) =
            (Plan::default(), RemoveOptions { accepted: accepted.clone(), ..RemoveOptions::default() });
        for dir in inner_first(dirs.to_vec(), PathBuf::as_path) {
            let target = RawText::new(&dir);
            plan.add(
                Action::RemoveWorktree,
                &DiskPath::default(),
                target,
                RemoveWorktree { dir, options: options.clone(), listed: None },
            );
        }
        plan
    }

    pub fn clean(context: &Context, options: &CleanOptions) -> Result<Plan> {
        let (mut plan, report, mut listed) =
            Plan::listing(context, options.repo, &options.finished, options.fetch)?;
        (plan.only, plan.also) = (options.only.to_vec(), options.finished.also.clone());
        let named: HashSet<PathBuf> =
            options.only.iter().map(|target| files::resolve(target.path())).collect();
        let is_wanted = |dir: &Path| named.is_empty() || named.contains(dir);
        listed.retain(|(worktree, _)| is_wanted(worktree.dir()));
        let removal = RemoveOptions {
            finished: Some(options.finished.clone()),
            other_agents: TakenAgents::NotAtWork,
            lean: true,
            ..RemoveOptions::default()
        };
        let may_go = |(worktree, _): &ListedWorktree| {
            matches!(RemoveWorktree::listed(worktree, &removal).screen(&Gone::new()), Some(Ok(())))
        };
        let (going, staying): (Vec<ListedWorktree>, Vec<ListedWorktree>) =
            listed.iter().cloned().partition(may_go);

        // Build output comes first, since on a full disk it makes the room that the other steps need.
        plan.add_build_output(&staying, options.stale, None, options);
        plan.add_worktrees(&listed, &removal);
        let repositories = repositories(context, options.repo, &report)?;
        for repository in &repositories {
            plan.add_registrations(context, repository, &is_wanted, options)?;
        }
        plan.add_branches(&report, &repositories, options)?;
        plan.forge_errors = repositories.iter().filter_map(|it| it.forge_error.get().cloned()).collect();
        // A closer look may have kept some of these.
        plan.add_build_output(&going, options.stale, None, options);
        if options.free.is_some() {
            listed.sort_by_key(|(worktree, _)| worktree.detail().ok().and_then(|detail| detail.used_at));
            plan.add_build_output(&listed, Duration::ZERO, options.free, options);
        }
        Ok(plan)
    }

    /// A plan with no steps yet. The caller's own shell counts as being in a worktree.
    fn listing(
        context: &Context,
        repo: Option<&Path>,
        finished: &Finished,
        fetch: bool,
    ) -> Result<(Plan, Report, Vec<ListedWorktree>)> {
        let options = ReportOptions {
            occasion: Occasion::Removing,
            ..ReportOptions::against(finished.base.as_ref(), fetch)
        };
        let report = Report::of_all(context, repo, options)?;
        report.read_ahead(false);
        let judged = parallel::map(&report.worktrees, |worktree| contain(worktree.detail()).map(drop));
        judged.into_iter().collect::<Result<()>>()?;
        let worktrees: Vec<_> = report.rows(false)?.into_iter().map(|row| row.worktree).collect();
        let listed =
            report.worktrees.iter().cloned().zip(worktrees.iter().map(|row| row.repo_dir.clone())).collect();
        Ok((Plan { worktrees, ..Plan::default() }, report, listed))
    }

    fn add_worktrees(&mut self, listed: &[ListedWorktree], options: &RemoveOptions) {
        for (worktree, repo) in inner_first(listed.to_vec(), |(worktree, _)| worktree.dir()) {
            self.add(
                Action::RemoveWorktree,
                &repo,
                RawText::new(worktree.dir()),
                RemoveWorktree::listed(&worktree, options),
            );
        }
    }

    fn add_build_output(
        &mut self,
        listed: &[ListedWorktree],
        stale: Duration,
        budget: Option<i64>,
        options: &CleanOptions,
    ) {
        let first = self.steps.len();
        for (worktree, repo) in listed {
            let step =
                DeleteBuildOutput { listed: worktree.clone(), stale, base: options.finished.base.clone() };
            self.add(Action::DeleteBuildOutput, repo, RawText::new(worktree.dir()), step);
        }
        self.steps[first..].iter_mut().for_each(|planned| planned.budget = budget);
    }

    fn add_registrations(
        &mut self,
        context: &Context,
        repository: &Repository,
        is_wanted: &dyn Fn(&Path) -> bool,
        options: &CleanOptions,
    ) -> Result<()> {
        let (agents, repo) = (context.store.agents()?, name_of(repository));
        for registration in discover::registrations_in(&repository.common_dir) {
            let dir = registration
                .listed_as
                .as_deref()
                .filter(|dir| matches!(files::exists(dir), Ok(false)))
                .map(files::resolve);
            let Some(dir) = dir.filter(|dir| is_wanted(dir)) else { continue };
            let (action, target) = (Action::DropRegistration, RawText::new(&dir));
            match agents.iter().find(|agent| agent.dir.path() == dir && is_at_work(context, agent)) {
                Some(agent) => {
                    let reason = ReasonKind::Agent.with(format!(
                        "it is gone, but its agent still runs; end that with `komrad stop {}`",
                        agent.id
                    ));
                    self.add(action, &repo, target, Refusal(reason.into()));
                }
                None => {
                    let finished = Some(options.finished.clone());
                    self.add(
                        action,
                        &repo,
                        target,
                        DropRegistration { registration, dir, branch: None, finished, takes_agents: true },
                    );
                }
            }
        }
        Ok(())
    }

    fn add_branches(
        &mut self,
        report: &Report,
        repositories: &[Arc<Repository>],
        options: &CleanOptions,
    ) -> Result<()> {
        let (context, mut by_name) = (&report.reporter.context, BTreeMap::<RefName, Vec<_>>::new());
        for repository in repositories {
            let (listed, repo) =
                (report::branches(context, repository, &report.reporter.options, None), name_of(repository));
            match if options.repo.is_some() { contain(listed)? } else { listed } {
                Ok(branches) => branches.into_iter().for_each(|branch| {
                    by_name.entry(branch.name.clone()).or_default().push((repository, branch))
                }),
                Err(error) => {
                    let refusal = Refusal(error.prefixed("its branches cannot be judged").into());
                    self.add(Action::DeleteBranch, &repo, RawText::new(&repo), refusal);
                }
            }
        }
        let named: HashSet<&[u8]> = options.only.iter().map(RawText::bytes).collect();
        for (name, bearers) in
            by_name.into_iter().filter(|(name, _)| named.is_empty() || named.contains(name.bytes()))
        {
            let (is_named, count) = (!named.is_empty(), bearers.len());
            for (repository, listed) in bearers {
                let (action, repo) = (Action::DeleteBranch, name_of(repository));
                if is_named && count > 1 {
                    let reason = ReasonKind::Unknown
                        .with(format!("{count} repositories have a branch of that name; give `repo`"));
                    self.add(action, &repo, RawText::new(&name), Refusal(reason.into()));
                } else {
                    let step = DeleteBranch {
                        repository: repository.clone(),
                        listed,
                        finished: Some(options.finished.clone()),
                        is_named,
                    };
                    self.add(action, &repo, RawText::new(&name), step);
                }
            }
        }
        Ok(())
    }
}

/// A worktree inside another goes first, so that it no longer stands in that one's way.
pub(super) fn inner_first<T>(mut items: Vec<T>, dir: impl Fn(&T) -> &Path) -> Vec<T> {
    let dirs: HashSet<PathBuf> = items.iter().map(|item| dir(item).to_owned()).collect();
    items.sort_by_cached_key(|item| {
        Reverse(dir(item).ancestors().filter(|outer| dirs.contains(*outer)).count())
    });
    items
}

/// A bare repository may have no worktree left to be found by.
fn repositories(context: &Context, repo: Option<&Path>, report: &Report) -> Result<Vec<Arc<Repository>>> {
    let known = match repo {
        Some(repo) => vec![Repository::around(context, repo)?],
        None => {
            let known = context.store.repositories()?.into_iter();
            known
                .filter_map(|one| {
                    Repository::at(context, one.git_dir.path(), one.checkout.as_ref().map(DiskPath::path))
                        .ok()?
                })
                .collect()
        }
    };
    let listed = report.repositories().into_values().map(|(repository, _)| repository.clone());
    let all: BTreeMap<PathBuf, Arc<Repository>> = known
        .into_iter()
        .map(Arc::new)
        .chain(listed)
        .map(|repository| (repository.common_dir.clone(), repository))
        .collect();
    Ok(all.into_values().collect())
}

pub(super) fn name_of(repository: &Repository) -> DiskPath {
    DiskPath::new(repository.dir().unwrap_or_else(|_| folder_of(&repository.common_dir).to_owned()))
}
