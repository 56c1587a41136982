//! What the reports of one call share: what was asked for, and the facts that are about the whole machine.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};

use crate::context::Context;
use crate::error::Result;
use crate::model::{DiskPath, RefName};
use crate::os::parallel;
use crate::presence::{MachineSnapshot, Occasion, agents};
use crate::risks::CopyIndex;
use crate::store::AgentRow;
use crate::worktree::{LocatedWorktree, OpenedWorktree, Repository};

#[derive(Clone, Default)]
pub struct ReportOptions {
    /// In place of the usual base.
    pub base: Option<RefName>,
    pub fetch: bool,
    pub status: StatusSource,
    pub occasion: Occasion,
    /// Among many repositories, one that cannot be fetched spoils only its own rows.
    pub is_among_many: bool,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum StatusSource {
    /// Git's last answer, if that still holds.
    #[default]
    Reused,
    Fresh,
    /// The quickest, for a call about one worktree.
    FreshWithoutIgnored,
}

impl ReportOptions {
    pub fn against(base: Option<&RefName>, fetch: bool) -> ReportOptions {
        ReportOptions { base: base.cloned(), fetch, ..ReportOptions::default() }
    }

    /// A removal reuses no status.
    pub fn for_a_removal(base: Option<&RefName>) -> ReportOptions {
        ReportOptions {
            status: StatusSource::Fresh,
            occasion: Occasion::Removing,
            ..ReportOptions::against(base, false)
        }
    }

    pub fn for_leaving() -> ReportOptions {
        ReportOptions { occasion: Occasion::Leaving, ..ReportOptions::for_a_removal(None) }
    }
}

pub struct Reporter {
    pub context: Context,
    pub options: ReportOptions,
    pub(super) copies: CopyIndex,
    /// The directory, if the call is about one.
    only: Option<PathBuf>,
    machine: OnceLock<MachineSnapshot>,
    agents: OnceLock<Result<HashMap<DiskPath, Vec<AgentRow>>>>,
    repositories: Mutex<HashMap<PathBuf, Arc<Repository>>>,
}

impl Reporter {
    pub fn new(context: &Context, options: ReportOptions) -> Arc<Reporter> {
        Reporter::about(context, options, None)
    }

    pub fn for_one(context: &Context, options: ReportOptions, dir: &Path) -> Arc<Reporter> {
        Reporter::about(context, options, Some(dir.to_owned()))
    }

    fn about(context: &Context, options: ReportOptions, only: Option<PathBuf>) -> Arc<Reporter> {
        let (copies, machine, agents, repositories) = Default::default();
        Arc::new(Reporter { context: context.clone(), options, copies, only, machine, agents, repositories })
    }

    /// For a caller that has just looked at the agents' panes. Otherwise they are taken as last recorded.
    pub fn use_agents(&self, agents: Vec<AgentRow>) {
        self.agents.get_or_init(|| Ok(by_dir(agents)));
    }

    pub(super) fn agents_in(&self, dir: &Path) -> Result<&[AgentRow]> {
        let all =
            self.agents.get_or_init(|| agents::followed(&self.context, self.only.as_deref()).map(by_dir));
        Ok(all.as_ref().map_err(Clone::clone)?.get(&DiskPath::new(dir)).map_or(&[], Vec::as_slice))
    }

    pub(super) fn machine(&self) -> &MachineSnapshot {
        self.machine.get_or_init(|| MachineSnapshot::take(&self.context, self.options.occasion))
    }

    pub(super) fn open(&self, located: &LocatedWorktree) -> Result<Option<OpenedWorktree>> {
        let Some(registration) = located.registration() else { return Ok(None) };
        let through_it = || Arc::new(Repository::through(&self.context, &located.dir, registration));
        let repository = parallel::lock(&self.repositories)
            .entry(registration.common_dir.clone())
            .or_insert_with(through_it)
            .clone();
        // Each is a git, and both will be asked for.
        parallel::both(|| drop(repository.worktrees()), || drop(repository.settings()));
        OpenedWorktree::within(&self.context, located, repository)
    }
}

fn by_dir(agents: Vec<AgentRow>) -> HashMap<DiskPath, Vec<AgentRow>> {
    let mut by_dir: HashMap<DiskPath, Vec<AgentRow>> = HashMap::new();
    agents.into_iter().for_each(|agent| by_dir.entry(agent.dir.clone()).or_default().push(agent));
    by_dir
}
