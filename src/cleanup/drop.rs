//! The plan of `drop`: each named worktree with its branch, and each named branch with its worktree.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use super::Plan;
use super::choose::{inner_first, name_of};
use super::steps::{DeleteBranch, StopAgents, VacateWorktree};
use crate::context::Context;
use crate::error::Result;
use crate::model::{Action, DiskPath, RawText, RefName};
use crate::os::files;
use crate::report::{self, ReportOptions, Reporter, WorktreeReport};
use crate::worktree::names::Target;
use crate::worktree::{self, Registration, Repository, discover, sequence};

/// What the names come to.
#[derive(Default)]
struct Doomed {
    /// Each with its repository's name, and its registration if it is gone.
    dirs: BTreeMap<PathBuf, (DiskPath, Option<Registration>)>,
    /// By git directory and name, each with whether the caller named it.
    branches: BTreeMap<(PathBuf, RefName), (Arc<Repository>, bool)>,
}

impl Plan {
    pub fn drop(context: &Context, targets: Vec<Target>, kill: bool, stop: StopAgents) -> Result<Plan> {
        let (mut plan, mut doomed) = (Plan::default(), Doomed::default());
        for target in targets {
            match target {
                Target::Worktree(dir) => drop(doomed.dirs.insert(dir, Default::default())),
                Target::Branch(repository, name, _) => doomed.add_branch(context, repository, name)?,
            }
        }
        let reporter = Reporter::new(context, ReportOptions::default());
        for (dir, (repo, _)) in doomed.dirs.iter_mut().filter(|(dir, _)| dir.exists()) {
            let report = WorktreeReport::new(&reporter, worktree::locate(context, dir)?);
            let row = report.row()?;
            repo.clone_from(&row.repo_dir);
            plan.worktrees.push(row);
            if let Ok(Some(opened)) = report.opened() {
                for name in branches_of(&report)? {
                    let key = (opened.repository.common_dir.clone(), name);
                    doomed.branches.entry(key).or_insert_with(|| (opened.repository.clone(), false));
                }
            }
        }
        for (dir, (repo, registration)) in inner_first(Vec::from_iter(doomed.dirs), |(dir, _)| dir) {
            let action = if dir.exists() { Action::RemoveWorktree } else { Action::DropRegistration };
            plan.only.extend((dir.exists() || registration.is_some()).then(|| RawText::new(&dir)));
            plan.add(action, &repo, RawText::new(&dir), VacateWorktree { dir, registration, kill, stop });
        }
        for ((_, name), (repository, is_named)) in doomed.branches {
            for listed in report::branches(context, &repository, &reporter.options, Some(&name))? {
                plan.only.extend(is_named.then(|| RawText::new(&name)));
                let step = DeleteBranch { repository: repository.clone(), listed, finished: None, is_named };
                plan.add(Action::DeleteBranch, &name_of(&repository), RawText::new(&name), step);
            }
        }
        Ok(plan)
    }
}

impl Doomed {
    /// No worktree has it checked out. One may be rebasing it, or be gone and have left a record or an agent.
    fn add_branch(&mut self, context: &Context, repository: Arc<Repository>, name: RefName) -> Result<()> {
        let repo = name_of(&repository);
        for agent in context.store.agents()? {
            if agent.branch == name
                && agent.git_dir.path() == repository.common_dir
                && !agent.dir.path().exists()
            {
                self.dirs.entry(agent.dir.path().to_owned()).or_insert_with(|| (repo.clone(), None));
            }
        }
        let holders =
            repository.worktrees()?.iter().filter(|listed| listed.head.branch.as_ref() == Some(&name));
        let holders: Vec<&PathBuf> = holders.map(|listed| &listed.path).collect();
        for registration in discover::registrations_in(&repository.common_dir) {
            let Some(dir) = registration.listed_as.clone() else { continue };
            if holders.contains(&&dir) || sequence::branches_awaited(&registration.git_dir)?.contains(&name) {
                self.dirs.insert(files::resolve(&dir), (repo.clone(), Some(registration)));
            }
        }
        self.branches.insert((repository.common_dir.clone(), name), (repository, true));
        Ok(())
    }
}

/// The one that it has checked out. With HEAD detached: the one that it is rebasing, and the one made for its agent.
fn branches_of(report: &WorktreeReport) -> Result<Vec<RefName>> {
    let Some(opened) = report.opened()? else { return Ok(Vec::new()) };
    if let Some(branch) = &opened.head.branch {
        return Ok(vec![branch.clone()]);
    }
    let agents = report.owner()?.filter(|agent| !agent.adopted).map(|agent| agent.branch.clone());
    Ok(sequence::branches_awaited(&opened.registration.git_dir)?.into_iter().chain(agents).collect())
}
