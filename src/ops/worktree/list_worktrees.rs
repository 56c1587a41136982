use std::collections::{BTreeSet, HashMap};
use std::path::Path;
use std::sync::LazyLock;

use clap::{Args, ValueHint};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use crate::agent;
use crate::context::Context;
use crate::error::{Code, Error, Result, contain};
use crate::model::{Detail, OsText, Worktree};
use crate::ops::{Effect, Operation, Service};
use crate::os::parallel;
use crate::store::AgentRow;
use crate::worktree::discover::{self, DiscoveredWorktree};
use crate::worktree::{OpenedWorktree, detail, row};

/// List worktrees with their branches, agents and last recorded sizes.
///
/// Call this first, to see which worktrees exist, orphaned directories among them. It walks no disk.
/// With detail, each row also says what is uncommitted and what has landed.
#[derive(Default, Args, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ListWorktrees {
    /// Any directory of one repository. Left out: every known repository, and the roots.
    #[arg(long, value_hint = ValueHint::DirPath)]
    pub repo: Option<OsText>,
    /// Add to each row the fields of get-worktree that need no walk.
    #[arg(long)]
    pub detail: bool,
    /// With detail, measure against this branch or revision, in place of the usual base.
    #[arg(long)]
    pub base: Option<OsText>,
    /// With detail, fetch each base from origin first.
    #[arg(long)]
    pub fetch: bool,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Listing {
    /// Sorted by dir.
    pub worktrees: Vec<ListingRow>,
    /// The roots that were searched.
    pub dirs: Vec<OsText>,
    /// The roots, folders and repositories that could not be read.
    pub unreadable_dirs: Vec<OsText>,
}

#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
pub struct ListingRow {
    #[serde(flatten)]
    pub worktree: Worktree,
    pub detail: Option<Detail>,
}

type AgentsByDir<'a> = HashMap<&'a Path, Vec<AgentRow>>;

impl Operation for ListWorktrees {
    const VERB: &str = "list-worktrees";
    const SERVICE: Service = Service::Worktree;
    const EFFECT: Effect = Effect::Reads;
    const EXAMPLE: &str = "--detail | jq -r '.worktrees[] | select(.detail.landed) | .dir'";
    type Response = Listing;

    fn run(self, context: &Context) -> Result<Listing> {
        let discovery = match self.repo.as_ref().filter(|repo| !repo.is_empty()) {
            Some(repo) => discover::in_repository(context, repo.path())?,
            None => discover::everywhere(context)?,
        };
        let found = &discovery.found;
        let dirs: Vec<&Path> = found.iter().map(|found| found.located.dir.as_path()).collect();
        let mut agents: AgentsByDir = dirs.iter().map(|dir| (*dir, Vec::new())).collect();
        for agent in agent::observe(context, |agent| agents.contains_key(agent.dir.path()))? {
            agents.get_mut(agent.dir.path()).into_iter().for_each(|present| present.push(agent.clone()));
        }

        let mut details =
            if self.detail { self.details(context, found, &agents) } else { Vec::new() }.into_iter();
        let mut worktrees = Vec::new();
        for (DiscoveredWorktree { located, opened }, measurement) in
            found.iter().zip(context.cache.measurements(&dirs))
        {
            let detail = contain(details.next().transpose())?;
            let error = opened.as_ref().err().or(detail.as_ref().err()).map(|error| error.message.clone());
            let opened = opened.as_ref().ok().and_then(Option::as_ref);
            let worktree = row::build(located, opened, &agents[located.dir.as_path()], measurement)?;
            worktrees
                .push(ListingRow { worktree: Worktree { error, ..worktree }, detail: detail.ok().flatten() });
        }
        let names = |dirs: &BTreeSet<_>| dirs.iter().map(OsText::new).collect();
        Ok(Listing {
            worktrees,
            dirs: names(&discovery.searched),
            unreadable_dirs: names(&discovery.unreadable),
        })
    }
}

impl ListWorktrees {
    /// One `git status` for each worktree. All else is asked once for a repository, or is in the cache.
    fn details(
        &self,
        context: &Context,
        found: &[DiscoveredWorktree],
        agents: &AgentsByDir,
    ) -> Vec<Result<Detail>> {
        let owner = |opened: &OpenedWorktree| row::owner(&agents[opened.dir.as_path()]);
        let mut by_repository: HashMap<&Path, Vec<&OpenedWorktree>> = HashMap::new();
        for opened in found.iter().filter_map(|found| found.opened.as_ref().ok()?.as_ref()) {
            by_repository.entry(&opened.repository.common_dir).or_default().push(opened);
        }
        // Among many repositories, one that cannot be fetched must not fail the call.
        let own_rows_only = |error: Error| match error.code {
            Code::Unavailable if self.repo.is_none() => Code::FailedPrecondition.with(error.message),
            _ => error,
        };
        let sole_holders_of = |worktrees: &Vec<&OpenedWorktree>| {
            if self.fetch {
                // What a fetch brings bears on which branches are alone in holding their commits.
                for opened in worktrees {
                    detail::base_of(context, opened, owner(opened), self.base.as_ref(), true)
                        .map(drop)
                        .map_err(own_rows_only)?;
                }
            }
            let branches: Vec<&OsText> =
                worktrees.iter().filter_map(|opened| detail::judged_branch(opened, owner(opened))).collect();
            worktrees[0].repository.sole_holders(&branches)
        };
        // Whichever thread first needs a repository's answer asks for it, while the others run `git status`.
        let sole_holders: HashMap<&Path, _> = by_repository
            .iter()
            .map(|(dir, worktrees)| (*dir, LazyLock::new(|| sole_holders_of(worktrees))))
            .collect();

        parallel::map(found, |DiscoveredWorktree { located, opened }| {
            let Some(opened) = opened.as_ref().map_err(Clone::clone)? else {
                return Ok(detail::without_git(located));
            };
            let status = (!opened.bare).then(|| opened.git.status()).transpose()?;
            let sole_holders =
                sole_holders[opened.repository.common_dir.as_path()].as_ref().map_err(Clone::clone)?;
            let base = detail::base_of(context, opened, owner(opened), self.base.as_ref(), self.fetch)?;
            let position = detail::position(context, opened, base)?;
            detail::assemble(opened, owner(opened), status, position, sole_holders)
        })
    }
}
