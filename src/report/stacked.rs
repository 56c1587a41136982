//! Finds the open work that is stacked on a branch.
//!
//! After `lower` is squashed, `upper` still holds its commits, and `git rebase --onto main lower upper`
//! needs the branch. To descend from `lower` proves nothing by itself: after a plain merge, all that is
//! cut from the base does.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::Path;
use std::sync::Arc;

use super::work;
use crate::context::Context;
use crate::error::{Result, contain};
use crate::git::Settings;
use crate::model::{DiskPath, Oid, Over, RawText, RefName};
use crate::os::files;
use crate::status;
use crate::store::AgentRow;
use crate::verdict::{Stacked, StackedAs};
use crate::worktree::base::{self, Base};
use crate::worktree::{Asked, LocatedWorktree, OpenedWorktree, Repository, detail};

/// A local branch that is not long-lived, or a detached HEAD.
struct StackHead<'a> {
    branch: Option<RefName>,
    tip: Oid,
    dir: Option<&'a Path>,
}

/// The commits that the heads have and one base lacks.
struct Graph {
    commits: HashSet<Oid>,
    children: HashMap<Oid, Vec<Oid>>,
}

/// One for a repository. Git is asked for one graph for each base.
pub struct BranchStacks<'a> {
    context: &'a Context,
    repository: &'a Arc<Repository>,
    settings: &'a Settings,
    heads: Vec<StackHead<'a>>,
    /// The indexes of `heads`, by tip and by the name of the branch that they track.
    at: HashMap<Oid, Vec<usize>>,
    tracking: HashMap<RefName, Vec<usize>>,
    /// By their bases, each with the index of its branch.
    agents_on: HashMap<&'a RefName, Vec<(usize, &'a AgentRow)>>,
    graphs: Asked<Oid, Arc<Graph>>,
    dirty: Asked<usize, bool>,
}

impl<'a> BranchStacks<'a> {
    pub fn new(
        context: &'a Context,
        repository: &'a Arc<Repository>,
        settings: &'a Settings,
        agents: &'a [AgentRow],
    ) -> Result<BranchStacks<'a>> {
        let (mut heads, mut dirs) = (Vec::new(), HashMap::new());
        for listed in repository.worktrees()? {
            let dir = listed.path.as_path();
            match &listed.head.branch {
                Some(branch) => drop(dirs.insert(branch, dir)),
                None => heads.extend(listed.head.commit.map(|tip| StackHead {
                    branch: None,
                    tip,
                    dir: Some(dir),
                })),
            }
        }
        let mut tracking: HashMap<RefName, Vec<usize>> = HashMap::new();
        for (name, tip) in repository.refs()?.under(&RefName::new("refs/heads/")) {
            if work::is_long_lived(context, repository, settings, &name, None)? {
                continue;
            }
            let upstream = settings.upstreams.get(&name).and_then(|upstream| upstream.merge.as_ref());
            if let Some(tracked) = upstream.and_then(|merge| merge.strip_prefix("refs/heads/")) {
                tracking.entry(tracked).or_default().push(heads.len());
            }
            heads.push(StackHead { dir: dirs.get(&name).copied(), branch: Some(name), tip });
        }
        let (mut at, mut agents_on): (HashMap<_, Vec<_>>, HashMap<_, Vec<_>>) = Default::default();
        heads.iter().enumerate().for_each(|(index, head)| at.entry(head.tip).or_default().push(index));
        let places: HashMap<_, _> =
            heads.iter().enumerate().map(|(index, head)| (head.branch.as_ref(), index)).collect();
        for agent in agents {
            let place = places.get(&Some(&agent.branch)).map(|index| (*index, agent));
            agents_on.entry(&agent.base).or_default().extend(place);
        }
        let (graphs, dirty) = (Asked::new(), Asked::new());
        Ok(BranchStacks { context, repository, settings, heads, at, tracking, agents_on, graphs, dirty })
    }

    /// What is stacked on `branch`, whose own work has landed on `base`.
    pub fn on(&self, branch: &RefName, tip: Oid, base: &Base) -> Result<Vec<Stacked>> {
        let (built, mut found) = (self.built_on(branch, tip, base)?, Vec::new());
        let (tracking, agents) =
            (self.tracking.get(branch).into_iter().flatten(), self.agents_on.get(branch));
        let agents: HashMap<usize, &AgentRow> = agents.into_iter().flatten().copied().collect();
        for index in tracking.chain(&built).chain(agents.keys()).copied().collect::<BTreeSet<_>>() {
            let head = &self.heads[index];
            if head.branch.as_ref() == Some(branch) || !self.is_open(index, tip, base)? {
                continue;
            }
            let name =
                head.branch.as_ref().map(RawText::new).or(head.dir.map(RawText::new)).unwrap_or_default();
            let how = match agents.get(&index) {
                Some(agent) => StackedAs::Agent { name: agent.name.clone(), branch: agent.branch.clone() },
                None if built.contains(&index) => {
                    StackedAs::Built { name, on: branch.clone(), base: base.reference.clone() }
                }
                None => StackedAs::Tracks(name),
            };
            let over = contain(self.over(head, base))?.unwrap_or_default();
            if !over.is_empty() && self.is_bookmark(head, branch)? {
                continue;
            }
            found.push(Stacked { how, dir: head.dir.filter(|_| !over.is_empty()).map(DiskPath::new), over });
        }
        Ok(found)
    }

    /// Whether it only names a commit: it has no worktree, nobody has committed on it here, and nothing ties it to
    /// `lower` by name. Once its work is over, nobody is going to rebase it.
    fn is_bookmark(&self, head: &StackHead, lower: &RefName) -> Result<bool> {
        let (Some(branch), None) = (&head.branch, head.dir) else { return Ok(false) };
        let log = self.repository.branch_log(branch)?;
        let is_at_a_hash = log
            .creation()
            .is_some_and(|(first, source)| first.to.to_string().starts_with(&source.to_string()));
        let tracks_it =
            self.tracking.get(lower).into_iter().flatten().any(|it| self.heads[*it].branch == head.branch);
        Ok(is_at_a_hash && log.moves().len() == 1 && !tracks_it)
    }

    fn over(&self, head: &StackHead, base: &Base) -> Result<Vec<Over>> {
        let (context, repository, tip) = (self.context, self.repository, head.tip);
        let Some(branch) = &head.branch else { return Ok(Vec::new()) };
        let position = detail::position_of(context, repository, Some(branch), tip, Ok(base.clone()))?;
        let moved_at = repository.branches_moved_at(&[(branch.clone(), tip)])?[0];
        let work = work::gather(context, repository, Some(branch), Some(tip), &position, false)?;
        Ok(if work.stashes.as_ref().is_ok_and(Vec::is_empty) { work.over(moved_at) } else { Vec::new() })
    }

    fn built_on(&self, branch: &RefName, tip: Oid, base: &Base) -> Result<BTreeSet<usize>> {
        let graph = self.graphs.once(base.commit, || self.graph(base.commit).map(Arc::new))?;
        let mut built = BTreeSet::new();
        if graph.commits.contains(&tip) {
            built.extend(self.heads_from(&graph, tip));
        }
        // The branch may have moved on since, or have been merged. Then reflogs tell what was cut from it.
        for commit in self.repository.branch_log(branch)?.own_commits().collect::<BTreeSet<_>>() {
            // One that still stands on that commit is a backup, with no work of its own.
            for index in self.heads_from(&graph, commit).filter(|index| self.heads[*index].tip != commit) {
                let Some(upper) = self.heads[index].branch.as_ref().filter(|_| !built.contains(&index))
                else {
                    continue;
                };
                let log = self.repository.branch_log(upper)?;
                if let Some((_, source)) = log.creation().filter(|(first, _)| first.to == commit)
                    && (graph.commits.contains(&commit)
                        || base::branch_in(self.repository, self.settings, &source)? == *branch)
                {
                    built.insert(index);
                }
            }
        }
        Ok(built)
    }

    fn graph(&self, base: Oid) -> Result<Graph> {
        let parents = self.repository.parents_above(&self.at.keys().copied().collect(), base)?;
        let mut children: HashMap<Oid, Vec<Oid>> = HashMap::new();
        for (child, parents) in &parents {
            parents.iter().for_each(|parent| children.entry(*parent).or_default().push(*child));
        }
        Ok(Graph { commits: parents.into_keys().collect(), children })
    }

    /// The heads at `commit`, and those that descend from it through commits which the base lacks.
    fn heads_from(&self, graph: &Graph, commit: Oid) -> impl Iterator<Item = usize> {
        let (mut seen, mut next) = (HashSet::new(), vec![commit]);
        while let Some(commit) = next.pop() {
            if seen.insert(commit) {
                next.extend(graph.children.get(&commit).into_iter().flatten());
            }
        }
        seen.into_iter().filter_map(|commit| self.at.get(&commit)).flatten().copied()
    }

    /// Whether it has uncommitted work, or commits that reached neither the base nor the branch below it.
    fn is_open(&self, index: usize, lower: Oid, base: &Base) -> Result<bool> {
        let BranchStacks { context, repository, .. } = *self;
        let StackHead { branch, tip, dir } = &self.heads[index];
        let has_landed_on = |commit| -> Result<bool> {
            let base = Ok(Base { commit, ..base.clone() });
            let position = detail::position_of(context, repository, branch.as_ref(), *tip, base)?;
            Ok(work::progress(repository, &position).is_ok_and(|progress| progress.is_complete()))
        };
        let is_dirty = || -> Result<bool> {
            let Some(dir) = dir.and_then(|dir| files::canonical(dir).ok()) else { return Ok(false) };
            let opened = OpenedWorktree::within(context, &LocatedWorktree::read(&dir)?, repository.clone())?;
            let status = opened
                .filter(|opened| !opened.bare)
                .map(|opened| status::of(context, &opened, true))
                .transpose()?;
            Ok(status.is_some_and(|status| {
                !status.modified.is_empty() || status.untracked_work().next().is_some()
            }))
        };
        let local = base.branch.as_ref().and_then(|name| repository.refs().ok()?.branch(name));
        for commit in [base.commit, lower].into_iter().chain(local) {
            if contain(has_landed_on(commit))?.unwrap_or(false) {
                return self.dirty.once(index, || Ok(contain(is_dirty())?.unwrap_or(true)));
            }
        }
        Ok(true)
    }
}
