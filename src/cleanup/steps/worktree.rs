//! Moves a worktree to the trash.

use std::path::PathBuf;
use std::sync::Arc;

use super::{Gone, PlanStep, agents, build_output, fresh_report, refuse_another_komrads, report_on};
use crate::build_output::{BuildOutput, Checkout, Fates, LinkProofs};
use crate::cleanup::{Estimate, NotRemoved, Outcome, Preview, RemoveOptions, Removed, Remover, TakenAgents};
use crate::context::Context;
use crate::disk::{self, Ledger, Usage};
use crate::model::{DiskPath, Reason, ReasonKind, Receipt, RefName, RepoPath, Risk, RiskKind};
use crate::os::{Deadline, entries, parallel};
use crate::presence::Occasion;
use crate::presence::agents::is_at_work;
use crate::report::{Inspection, WorktreeReport};
use crate::store::AgentRow;
use crate::trash::{self, Item, Put, TrashInput};

/// A prompt's or an editor's `git status` can rewrite the index at any moment, so one change is not yet a refusal.
const ATTEMPTS: usize = 3;
/// With less free space than this, the trash may not be able to write what it must.
const ROOM_TO_WORK: u64 = 16 << 20;
/// Ignored files that exist only in a worktree do not stop `clean` while they total this much or less.
const SMALL_IGNORED_FILES: u64 = 1 << 20;

pub struct RemoveWorktree {
    pub dir: PathBuf,
    pub options: RemoveOptions,
    /// The report of the listing that proposed it.
    pub listed: Option<Arc<WorktreeReport>>,
}

/// A worktree that may go, as it was when that was decided.
struct Cleared {
    input: TrashInput,
    output: BuildOutput,
    /// Those whose records go to the trash with it.
    agents: Vec<AgentRow>,
    usage: Option<Usage>,
    /// Whether some ignored file's only copy is in a worktree that could be removed too.
    leans_on_a_sibling: bool,
}

impl PlanStep for RemoveWorktree {
    fn screen(&self, gone: &Gone) -> Option<Outcome<()>> {
        Some(self.listed.as_ref().map_or(Ok(()), |listed| self.admit(listed, gone)))
    }

    fn preview(&self, preview: &Preview) -> Outcome<Estimate> {
        let report = match &self.listed {
            Some(listed) => listed.clone(),
            None if self.options.accepted.own_shell => Arc::new(report_on(preview.leaving, &self.dir)?),
            None => Arc::new(report_on(preview.reporter, &self.dir)?),
        };
        let cleared = self.clear(&report, preview.gone)?;
        let (context, inventory) = (report.context(), &cleared.input.inventory);
        let (fates, left) =
            (cleared.fates(context, Checkout::Goes, None)?, trash::forecast(context, &cleared.input)?);
        let deleted = match self.options.lean {
            true => inventory
                .select(
                    fates.deleted.files().chain(left.files).collect(),
                    inventory.folders().iter().collect(),
                )
                .share(),
            false => fates.deleted.share(),
        };
        let size = cleared.usage.map_or(0, |usage| usage.size_bytes);
        let trash_bytes = (size - deleted.total_bytes()).max(0) + left.overhead.max(0);
        let removed = Removed { trash_bytes, ..cleared.described(&fates) };
        Ok(Estimate {
            removed,
            deleted,
            overhead: left.overhead,
            depends_on_others: cleared.leans_on_a_sibling,
        })
    }

    fn apply(&self, remover: &Remover) -> Outcome {
        let _alone = remover.lock(&self.dir)?;
        let mut early = Removed::default();
        let is_short_of_room = self.is_short_of_room(&remover.context());
        // The caller that named an agent has more to do for it.
        let may_overlap = !is_short_of_room && self.options.agent.is_none();
        if self.options.lean && is_short_of_room {
            let (cleared, context) = (self.clear_now(remover)?, remover.context());
            let fates = cleared.fates(&context, Checkout::Stays, Some(&remover.links))?;
            early = build_output::delete(remover, &cleared.input.dir, &cleared.input.inventory, &fates)?;
        }
        for _ in 0..ATTEMPTS {
            if let Some(mut removed) = self.clear_now(remover)?.put(remover, may_overlap)? {
                removed.frees_bytes += early.frees_bytes;
                removed.deleted_for_good.append(&mut early.deleted_for_good);
                return Ok(removed);
            }
        }
        Err(NotRemoved::changing())
    }
}

impl RemoveWorktree {
    pub fn listed(report: &Arc<WorktreeReport>, options: &RemoveOptions) -> RemoveWorktree {
        RemoveWorktree {
            dir: report.dir().to_owned(),
            options: options.clone(),
            listed: Some(report.clone()),
        }
    }

    fn base(&self) -> Option<&RefName> {
        self.options.finished.as_ref()?.base.as_ref()
    }

    /// Whether the verdict lets it go.
    fn admit(&self, report: &WorktreeReport, gone: &Gone) -> Outcome<()> {
        let Some(finished) = &self.options.finished else { return Ok(()) };
        let detail = report.detail()?;
        let stands = |reason: &&Reason| match reason.kind {
            // Of an orphan nothing says that it has landed.
            ReasonKind::Risk(RiskKind::Unverifiable) => true,
            ReasonKind::Risk(kind) if self.options.accepted.accepts(kind) => false,
            // What used it may have been a link in a worktree that has gone since.
            ReasonKind::Risk(RiskKind::InUse) => gone.is_empty() || report.is_in_use(gone).unwrap_or(true),
            _ => true,
        };
        finished.admit(
            detail.verdict.stays_because.iter().filter(stands).cloned().collect(),
            "used",
            detail.used_at,
        )
    }

    fn is_short_of_room(&self, context: &Context) -> bool {
        let state = context.home.state.ancestors().find(|above| above.exists());
        state
            .into_iter()
            .chain([&*self.dir])
            .any(|path| entries::free_space(path).is_ok_and(|free| free < ROOM_TO_WORK))
    }

    fn clear_now(&self, remover: &Remover) -> Outcome<Cleared> {
        self.clear(&self.fresh_report(&remover.context())?, &Gone::new())
    }

    fn fresh_report(&self, context: &Context) -> Outcome<WorktreeReport> {
        let occasion = if self.options.accepted.own_shell { Occasion::Leaving } else { Occasion::Removing };
        fresh_report(context, &self.dir, self.base(), occasion)
    }

    /// The registration and the files are noted before git is asked, so all that git did not see shows as a change.
    fn clear(&self, report: &WorktreeReport, gone: &Gone) -> Outcome<Cleared> {
        let (options, registration) = (&self.options, report.located.registration());
        self.refuse_an_agents(report)?;
        let linked = registration.filter(|registration| !registration.is_primary());
        let fingerprint = linked.map(|registration| trash::fingerprint(&registration.git_dir)).transpose()?;
        let Inspection { walk, inventory, assessment, .. } = report.inspect(gone)?;
        let (admitted, committed) = parallel::both(
            || self.admit(report, gone),
            || if options.lean { report.committed_files() } else { Ok(Vec::new()) },
        );
        admitted?;

        let ignored = assessment.ignored;
        let is_accepted = |risk: &&Risk| match risk.kind {
            RiskKind::IgnoredFiles if options.lean && ignored.length_only_here <= SMALL_IGNORED_FILES => true,
            // The live agent that it goes with is no occupant.
            RiskKind::Occupied => report.agents().is_ok_and(|agents| {
                agents.iter().all(|agent| !agent.is_live() || self.goes_with(report, agent))
            }),
            kind => options.accepted.accepts(kind),
        };
        let (accepted, standing): (Vec<&Risk>, _) = assessment.risks.iter().partition(is_accepted);
        NotRemoved::over(standing, assessment.failed)?;

        let opened = report.opened()?;
        let at_risk = accepted
            .iter()
            .filter(|risk| risk.kind != RiskKind::InUse)
            .flat_map(|risk| risk.paths.iter().cloned());
        // Of an orphan, nothing is known to be elsewhere.
        let only_here =
            at_risk.chain(ignored.excused).chain(opened.is_none().then(|| RepoPath::new("."))).collect();
        let base = opened.map(|opened| trash::base_of(report.context(), &opened.repository, self.base()));
        let input = TrashInput {
            dir: report.dir().to_owned(),
            inventory,
            registration: registration.cloned().zip(fingerprint),
            submodules: assessment.submodules,
            output_folders: ignored.output.folders.iter().map(|folder| folder.path.clone()).collect(),
            only_here,
            copied: ignored.copied,
            agents_branch: options
                .agent
                .as_ref()
                .map(|agent| agent.branch.clone())
                .filter(|branch| !branch.is_empty()),
            committed: committed?,
            head: opened.and_then(|opened| opened.head.commit),
            base: base.transpose()?.flatten(),
            landed: (options.finished.is_some() || options.lean) && report.detail()?.verdict.has_landed(),
        };
        Ok(Cleared {
            input,
            output: ignored.output,
            agents: if options.other_agents == TakenAgents::None {
                Vec::new()
            } else {
                report.agents()?.to_vec()
            },
            usage: walk.usage.ok(),
            leans_on_a_sibling: ignored.leans_on_a_sibling,
        })
    }

    fn goes_with(&self, report: &WorktreeReport, agent: &AgentRow) -> bool {
        match self.options.other_agents {
            TakenAgents::None => self.options.agent.as_ref().is_some_and(|own| own.id == agent.id),
            TakenAgents::NotAtWork => !is_at_work(report.context(), agent),
            TakenAgents::All => true,
        }
    }

    /// Whether the agent that it goes with may go is the caller's to say.
    fn refuse_an_agents(&self, report: &WorktreeReport) -> Outcome<()> {
        if let Some(agent) =
            report.owner()?.filter(|agent| !self.goes_with(report, agent) && !report.located.is_primary())
        {
            let AgentRow { id, name, .. } = agent;
            let message = match agent.is_live() {
                true => format!("it belongs to the live agent '{name}'; run `komrad stop {id}` first"),
                false => format!(
                    "it belongs to the archived agent '{name}'; run `komrad rpc delete-agents --ids {id}`"
                ),
            };
            return Err(ReasonKind::Agent.with(message).into());
        }
        refuse_another_komrads(report)
    }
}

impl Cleared {
    fn fates<'a>(
        &'a self,
        context: &'a Context,
        worktree: Checkout,
        links: Option<&LinkProofs>,
    ) -> Outcome<Fates<'a>> {
        Ok(self.output.fates(&self.input.dir, &self.input.inventory, worktree, links, &context.deadline)?)
    }

    fn described(&self, fates: &Fates) -> Removed {
        Removed {
            dir: self.input.dir.clone(),
            is_gone: true,
            deleted_for_good: fates.deleted_from.clone(),
            kept_in_trash: self.input.last_copies(fates),
            ..Removed::default()
        }
    }

    /// `None` if the worktree is no longer as it was. With `may_overlap`, the next step need not wait for the deleting.
    fn put(&self, remover: &Remover, may_overlap: bool) -> Outcome<Option<Removed>> {
        let context = remover.context();
        let fates = self.fates(&context, Checkout::Goes, Some(&remover.links))?;
        let registration = self
            .input
            .registration
            .as_ref()
            .map(|(registration, _)| disk::walk(&registration.git_dir, &Deadline::default()));
        let registration = registration
            .transpose()?
            .and_then(|walk| walk.usage.ok())
            .map_or(0, |usage| usage.reclaimable_bytes);
        let (trash, id) = remover.hold_trash()?;
        let once_taken = |item: &mut Item| {
            let kept = agents::put_in(remover, item, &self.agents);
            // The next worktree may have the other name of a file, and could not say what deleting that frees.
            let is_alone = self.usage.is_some_and(|usage| usage.reclaimable_bytes == usage.size_bytes);
            if may_overlap && is_alone && item.has_left() {
                remover.announce_gone(&self.input.dir);
            }
            kept
        };
        let (item, leftover) = match trash.put(&self.input, &fates, id, once_taken)? {
            Put::Done { item, leftover } => (item, leftover),
            Put::Changed => return Ok(None),
            Put::Held => return Err(NotRemoved::held()),
        };

        let (removed, (files, whole)) = (self.described(&fates), item.reclaimable_bytes());
        let before = self.usage.map(|usage| usage.reclaimable_bytes);
        let measured =
            before.zip(files.and(whole)).map(|(before, after)| (before + registration - after).max(0));
        let deleted = || if leftover.is_some() { 0 } else { Ledger::default().add(&fates.deleted.share()) };
        let frees_bytes = measured.unwrap_or_else(deleted);
        let receipt = Receipt {
            id: item.manifest.id.clone(),
            dir: DiskPath::new(&removed.dir),
            freed_bytes: before.zip(files).map(|(before, after)| (before - after).max(0)),
            size_bytes: item.manifest.size_bytes,
            deleted_for_good: removed.deleted_for_good.clone(),
            leftover: leftover.map(|error| error.message),
        };
        Ok(Some(Removed {
            frees_bytes,
            trash_bytes: receipt.size_bytes.unwrap_or_default(),
            receipt: Some(receipt),
            ..removed
        }))
    }
}
