//! The second half of `--fetch`: after the bases, the pull requests of the work that is being reported.
//!
//! The forge and the base's subjects name the heads that may have taken that work further. Git fetches those
//! in one go, and from then on `worktree::landed_as` tries them. No failure here fails the call.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::time::Duration;

use super::work;
use crate::cache::kinds;
use crate::context::Context;
use crate::error::{Error, Result, contain};
use crate::forge::{Address, Forge, ForgeRecord, Found, Lookup};
use crate::git::{Git, Settings};
use crate::model::{Oid, PullRequestState, RefName};
use crate::os::parallel::lock;
use crate::worktree::base::{self, Base};
use crate::worktree::compare::Comparison;
use crate::worktree::pull_requests::{BranchNames, PullRequests};
use crate::worktree::{Repository, detail};

const FORGE_LIMIT: Duration = Duration::from_secs(10);
/// On GitLab each costs a request, so the others wait for the next fetch.
const MOST_ASKED_FOR_FORMER_HEADS: usize = 2;

/// A branch, or a detached HEAD, with its base.
pub type WorkAndBase<'a> = (Option<&'a RefName>, Oid, &'a Base);

struct Subject<'a> {
    branch: Option<&'a RefName>,
    tip: Oid,
    base: &'a Base,
    names: BranchNames,
    comparison: Comparison,
}

/// The work whose bases are on one remote.
struct Fetch<'a> {
    context: &'a Context,
    repository: &'a Repository,
    settings: &'a Settings,
    remote: RefName,
    subjects: Vec<Subject<'a>>,
    known: PullRequests,
}

/// Each branch is asked about once in a call.
pub fn pull_requests(context: &Context, repository: &Repository, works: &[WorkAndBase]) -> Result<()> {
    let (settings, mut by_remote) = (repository.settings()?, BTreeMap::<RefName, Vec<Subject>>::new());
    let pairs = Vec::from_iter(works.iter().map(|(_, tip, base)| (*tip, base.commit)));
    repository.prepare_comparisons(context, &pairs)?;
    for &(branch, tip, base) in works {
        if lock(&repository.asked_about).insert((branch.cloned(), tip))
            && let Some(remote) = base::remote_of(repository, settings, base)?
            && let Ok(Ok((_, comparison))) =
                contain(detail::position_of(context, repository, branch, tip, Ok(base.clone())))?
        {
            let names = BranchNames::of(settings, branch, base.branch.as_ref());
            by_remote.entry(remote).or_default().push(Subject { branch, tip, base, names, comparison });
        }
    }
    for (remote, subjects) in by_remote {
        let known = PullRequests::clone(&repository.pull_requests());
        Fetch { context, repository, settings, remote, subjects, known }.run()?;
    }
    Ok(())
}

impl Fetch<'_> {
    fn run(mut self) -> Result<()> {
        let lookups = self.lookups()?;
        let forge = (self.context.config.asks_forge() && !lookups.is_empty()).then(|| self.forge()).flatten();
        let mut found = Found::new();
        if let Some(forge) = &forge {
            self.ask(forge, || forge.look_up(&lookups, &mut found))?;
        }
        let mut heads = self.heads_named_by(&found);
        let answered: HashSet<String> = found.iter().map(|(_, record)| record.url.clone()).collect();
        found.into_iter().for_each(|(_, record)| self.known.add(record));
        let unlanded = self.subjects.iter().filter(|subject| subject.comparison.has_unlanded_commits());
        for subject in unlanded {
            // These too, in case `git gc` has taken them since.
            heads.extend(self.known.heads_with_any(&[subject.tip]));
        }
        heads.extend(self.heads_named_by_the_base()?);
        self.fetch(&heads)?;
        self.trace(heads)?;
        if let Some(forge) = &forge {
            self.ask_for_former_heads(forge, &answered)?;
        }
        // A replaced head is not fetched. Where it is here all the same, it may have more than the tip.
        let records = answered.iter().map(|url| &self.known.records[url]);
        self.trace(records.flat_map(|record| record.former_heads.iter().copied()).collect())?;
        self.keep(&answered)
    }

    /// A merged pull request cannot change, so work that has landed through one is not asked about again.
    fn lookups(&self) -> Result<Vec<Lookup>> {
        let mut lookups = BTreeSet::new();
        for Subject { branch, tip, base, names, comparison } in &self.subjects {
            let known = work::pull_request(self.context, self.repository, *branch, *tip, base, comparison)?;
            let known = known.map(|known| known.shown);
            if known.as_ref().is_some_and(|it| it.state == PullRequestState::Merged)
                && !comparison.has_unlanded_commits()
            {
                continue;
            }
            lookups.extend((comparison.ahead > 0).then_some(Lookup::Commit(*tip)));
            lookups.extend(names.number.map(Lookup::Number));
            for name in names.names.iter().filter(|name| Some(*name) != base.branch.as_ref()) {
                lookups.insert(Lookup::Branch(name.clone()));
            }
            // One that was found by commit is found so no more once it is closed.
            let open = known.and_then(|it| self.known.records.get(&it.url)).filter(|it| it.state.is_open());
            lookups.extend(
                open.filter(|record| !names.name(record)).map(|record| Lookup::Number(record.number)),
            );
        }
        Ok(Vec::from_iter(lookups))
    }

    /// The forge leaves most of the call's time to git.
    fn forge(&self) -> Option<Forge> {
        let deadline = &self.context.deadline;
        let third = Duration::from_millis((deadline.remaining() / 3).min(FORGE_LIMIT).as_millis() as u64);
        let deadline = deadline.at_most(third);
        let written = self.settings.remotes.get(&self.remote)?.url.clone();
        let urls = written.into_iter().chain(self.repository.git.remote_url(&self.remote).ok());
        let mut addresses = Vec::from_iter(urls.filter_map(|url| Address::parse(&url.to_string())));
        addresses.dedup();
        let owners = self.settings.urls().filter_map(|url| Some(Address::parse(&url)?.owner()));
        Forge::of(&addresses, owners.chain(addresses.iter().map(Address::owner)).collect(), &deadline)
    }

    /// A host that has once been silent is not waited for again, for the call's other repositories.
    fn ask(&self, forge: &Forge, question: impl FnOnce() -> Result<()>) -> Result<()> {
        let silence = lock(&self.context.silent_hosts).get(forge.host()).cloned();
        let outcome = silence.map_or_else(question, Err);
        if let Err(error) = &outcome
            && error.ends_call()
        {
            lock(&self.context.silent_hosts).insert(forge.host().to_owned(), error.clone());
        }
        self.unless_failed(outcome)
    }

    fn unless_failed<T: Default>(&self, outcome: Result<T>) -> Result<T> {
        outcome.or_else(|Error { message, .. }| {
            self.repository.forge_error.get_or_init(|| message);
            self.context.deadline.check().map(|()| T::default())
        })
    }

    /// Where one of a name's pull requests is at a tip, the older ones of that name are of no interest.
    fn heads_named_by(&self, found: &Found) -> BTreeSet<Oid> {
        let tips: HashSet<Oid> = self.subjects.iter().map(|subject| subject.tip).collect();
        let exact = found.iter().filter(|(_, record)| tips.contains(&record.head));
        let settled: BTreeSet<&Lookup> = exact.map(|(lookup, _)| lookup).collect();
        let likely = found.iter().filter(|(lookup, record)| match lookup {
            Lookup::Branch(_) => {
                tips.contains(&record.head) || !(record.is_strangers || settled.contains(lookup))
            }
            Lookup::Number(_) | Lookup::Commit(_) => true,
        });
        likely.map(|(_, record)| record.head).filter(|head| !self.known.commits.contains_key(head)).collect()
    }

    /// With no forge: the heads of the numbers that the likeliest of the base's commits name.
    fn heads_named_by_the_base(&self) -> Result<Vec<Oid>> {
        let mut numbers = BTreeSet::new();
        for Subject { tip, base, comparison, .. } in &self.subjects {
            let is_at_tip =
                self.known.records.values().any(|record| record.head == *tip && record.state.is_open());
            if comparison.has_unlanded_commits() && !is_at_tip {
                let changed = comparison.changed().unwrap_or_default();
                numbers.extend(
                    contain(self.repository.landings.likely_numbers(*tip, base.commit, &changed))?
                        .unwrap_or_default(),
                );
            }
        }
        let (cache, url) = (&self.context.cache, self.settings.remotes.get(&self.remote).map(|it| &it.url));
        let (mut heads, mut unknown) = (Vec::new(), Vec::new());
        for number in numbers {
            match cache.get::<Oid>(kinds::MERGED_HEAD, &(url, number)) {
                Some(head) => heads.push(head),
                None => unknown.push(number),
            }
        }
        for (number, head) in self.unless_failed(self.online().pull_request_heads(&self.remote, &unknown))? {
            cache.put(kinds::MERGED_HEAD, &(url, number), &head);
            heads.push(head);
        }
        Ok(heads)
    }

    fn online(&self) -> Git {
        let deadline = &self.context.deadline;
        self.repository.git.with_deadline(&deadline.at_most(deadline.remaining() / 2))
    }

    fn fetch(&self, heads: &BTreeSet<Oid>) -> Result<()> {
        let present = self.repository.git.present(heads.iter().copied())?;
        let missing = Vec::from_iter(heads.iter().copied().filter(|head| !present.contains(head)));
        let fetched = self.online().fetch_commits(&self.remote, &missing);
        self.unless_failed(fetched.map_err(|error| error.prefixed("cannot fetch the pull requests' heads")))
    }

    /// Notes the commits of those heads that are here.
    fn trace(&mut self, mut heads: BTreeSet<Oid>) -> Result<()> {
        heads.retain(|head| !self.known.commits.contains_key(head));
        let (git, bases) =
            (&self.repository.git, BTreeSet::from_iter(self.subjects.iter().map(|it| it.base.commit)));
        let heads = Vec::from_iter(git.present(heads)?);
        for (head, mut commits) in
            contain(git.commits_of_each(&heads, &Vec::from_iter(bases)))?.unwrap_or_default()
        {
            // After a true merge, the base from before it tells which commits were the pull request's.
            let merged = self.known.records.values().find(|record| record.head == head && commits.is_empty());
            let is_tip = self.subjects.iter().any(|subject| subject.tip == head);
            if let Some(merge) = merged.and_then(|record| record.merge_commit).filter(|_| !is_tip)
                && let Some(before) = git.objects_named(&[RefName::new(format!("{merge}^"))])?[0]
            {
                commits = git.commits_of_each(&[head], &[before])?.into_values().flatten().collect();
            }
            self.known.commits.insert(head, commits);
        }
        Ok(())
    }

    /// Of those that have a branch's name and not its tip.
    fn ask_for_former_heads(&mut self, forge: &Forge, answered: &HashSet<String>) -> Result<()> {
        let is_puzzling = |record: &&ForgeRecord| {
            let lacks_tip = |it: &Subject| it.names.name(record) && !self.known.contains(record.head, it.tip);
            let mut unlanded = self.subjects.iter().filter(|it| it.comparison.has_unlanded_commits());
            let is_settled = !record.state.is_open() && !record.former_heads.is_empty();
            answered.contains(&record.url) && !is_settled && unlanded.any(lacks_tip)
        };
        let mut puzzling = Vec::from_iter(self.known.records.values().filter(is_puzzling).cloned());
        puzzling.sort_by_key(|record| record.state != PullRequestState::Merged);
        for mut record in puzzling.into_iter().take(MOST_ASKED_FOR_FORMER_HEADS) {
            self.ask(forge, || forge.add_former_heads(&mut record))?;
            self.known.add(record);
        }
        Ok(())
    }

    fn keep(mut self, answered: &HashSet<String>) -> Result<()> {
        let Fetch { context, repository, .. } = self;
        let mut local = repository.local_tips()?;
        let bases = Vec::from_iter(BTreeSet::from_iter(self.subjects.iter().map(|it| it.base.commit)));
        if !self.known.commits.is_empty() {
            local.extend(repository.parents_above(&local.clone(), bases[0])?.into_keys());
        }
        self.known.forget_unused(&*repository.refs()?, |commit| local.contains(commit));
        repository.keep_pull_requests(self.known.clone());
        let mut pairs = Vec::new();
        for Subject { base, comparison, .. } in
            self.subjects.iter().filter(|it| it.comparison.has_unlanded_commits())
        {
            pairs.extend(self.known.heads_with_any(comparison.ids()).map(|head| (head, base.commit)));
        }
        repository.prepare_comparisons(context, &pairs)?;
        for Subject { branch, tip, base, .. } in self.subjects.iter().filter(|_| !answered.is_empty()) {
            let position = detail::position_of(context, repository, *branch, *tip, Ok((*base).clone()))?;
            let work = work::gather(context, repository, *branch, Some(*tip), &position, false)?;
            if let Some(it) = work.pull_request.as_ref().map(|it| &it.shown)
                && it.state.is_open()
                && answered.contains(&it.url)
                && work.has_landed()
            {
                self.known.open_though_landed.insert((it.url.clone(), *tip));
            }
        }
        repository.keep_pull_requests(self.known);
        Ok(())
    }
}
