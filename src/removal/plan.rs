//! The plan for one worktree: that it may go, what goes for good, and what it was like when that was decided.

use std::path::Path;

use super::examine::{self, Examination, Setting};
use super::{NotRemoved, Outcome, Terms};
use crate::build_output::{BuildOutput, Fates, Worktree};
use crate::context::Context;
use crate::disk::{Share, Usage};
use crate::model::{OsText, ReasonKind, Risk, RiskKind};
use crate::presence::agents;
use crate::store::AgentRow;
use crate::trash::{self, TrashInput};
use crate::worktree::{LocatedWorktree, row};

/// Ignored files that exist only in a worktree do not stop `clean` while they total this much or less.
const SMALL_IGNORED_FILES: u64 = 1 << 20;

pub struct Plan {
    pub worktree: TrashInput,
    pub output: BuildOutput,
    pub usage: Option<Usage>,
    /// Whether it would be different if another worktree were gone.
    pub leans_on_a_sibling: bool,
}

/// A plan as it is shown. It is small, so a dry run can hold one for each worktree.
pub struct Preview {
    pub deleted: Share,
    pub overhead: i64,
    pub trash_bytes: i64,
    pub deleted_for_good: Vec<OsText>,
    pub kept_in_trash: Vec<OsText>,
}

impl Plan {
    /// The only way to come by a plan.
    pub fn make(setting: &Setting, dir: &Path, terms: &Terms) -> Outcome<Plan> {
        let context = &setting.context;
        let located = examine::locate(context, dir)?;
        let agents = others_in(context, &located, terms)?;
        let base = terms.finished.and_then(|finished| finished.base);
        let examination = Examination::take(setting, located, agents, base)?;
        if terms.finished.is_some() && !setting.is_dry_run {
            terms.admit(&examination.detail(context, base)?)?;
        }

        let Examination { located, survey, inventory, fingerprint, assessment, .. } = examination;
        let ignored = assessment.ignored;
        let is_excused = |risk: &Risk| {
            terms.lean
                && risk.kind == RiskKind::IgnoredFiles
                && ignored.length_only_here <= SMALL_IGNORED_FILES
        };
        let (accepted, standing): (Vec<&Risk>, _) =
            assessment.risks.iter().partition(|risk| terms.accepted.accepts(risk.kind) || is_excused(risk));
        NotRemoved::over(standing, assessment.failed)?;

        let at_risk = accepted
            .iter()
            .filter(|risk| risk.kind != RiskKind::InUse)
            .flat_map(|risk| risk.paths.iter().cloned());
        let mut only_here: Vec<OsText> = at_risk.chain(ignored.excused).collect();
        // Of an orphan, nothing is known to be elsewhere.
        only_here.extend(survey.opened.is_none().then(|| OsText::new(".")));
        let lean = survey
            .opened
            .as_ref()
            .filter(|_| terms.lean)
            .and_then(|opened| Some((opened, opened.head.commit?)));
        let opened = survey.opened.as_ref();
        let worktree = TrashInput {
            head: opened.and_then(|opened| opened.head.commit),
            base: opened
                .map(|opened| trash::base_of(context, &opened.repository, base))
                .transpose()?
                .flatten(),
            landed: terms.finished.is_some(),
            committed: lean
                .map(|(opened, head)| setting.files_of(opened, head))
                .transpose()?
                .unwrap_or_default(),
            registration: located.registration().cloned().zip(fingerprint),
            dir: located.dir,
            inventory,
            submodules: assessment.submodules,
            output_folders: ignored.output.folders.iter().map(|folder| folder.path.clone()).collect(),
            only_here,
            agents_branch: terms.agent.map(|agent| agent.branch.clone()).filter(|branch| !branch.is_empty()),
        };
        Ok(Plan {
            worktree,
            output: ignored.output,
            usage: survey.walk.usage.ok(),
            leans_on_a_sibling: ignored.leans_on_a_sibling,
        })
    }

    pub fn fates<'a>(&'a self, context: &'a Context) -> Outcome<Fates<'a>> {
        Ok(self.output.fates(
            &self.worktree.dir,
            &self.worktree.inventory,
            Worktree::Goes,
            &context.deadline,
        )?)
    }

    pub fn preview(&self, context: &Context) -> Outcome<Preview> {
        let (inventory, fates) = (&self.worktree.inventory, self.fates(context)?);
        let left = trash::forecast(context, &self.worktree)?;
        let deleted = match self.worktree.committed.is_empty() {
            true => fates.deleted.share(),
            false => inventory
                .select(
                    fates.deleted.files().chain(left.files).collect(),
                    inventory.folders().iter().collect(),
                )
                .share(),
        };
        let size = self.usage.map_or(0, |usage| usage.size_bytes);
        Ok(Preview {
            trash_bytes: (size - deleted.total_bytes()).max(0) + left.overhead.max(0),
            deleted,
            overhead: left.overhead,
            deleted_for_good: fates.deleted_from.iter().map(OsText::new).collect(),
            kept_in_trash: self.worktree.last_copies(&fates),
        })
    }
}

/// The agents in the directory, less the one that it goes with. Whether that one may go is the caller's to say.
fn others_in(context: &Context, located: &LocatedWorktree, terms: &Terms) -> Outcome<Vec<AgentRow>> {
    let mut agents = agents::in_dir(context, &located.dir)?;
    let is_going = |agent: &AgentRow| terms.agent.is_some_and(|going| going.id == agent.id);
    if let Some(agent) = row::owner(&agents).filter(|agent| !is_going(agent) && !located.is_primary()) {
        let (state, verb) = if agent.is_live() { ("live", "archive") } else { ("archived", "delete") };
        let remedy = format!("`komrad rpc {verb}-agents --ids {}`", agent.id);
        return Err(ReasonKind::Agent
            .with(format!("it belongs to the {state} agent '{}'; run {remedy}", agent.name))
            .into());
    }
    refuse_strangers(context, &located.dir)?;
    agents.retain(|agent| !is_going(agent) || !agent.is_live());
    Ok(agents)
}

pub(super) fn refuse_strangers(context: &Context, dir: &Path) -> Outcome<()> {
    agents::of_another_state_folder(context, dir)?.map_or(Ok(()), |(state, agent)| {
        let message =
            format!("it belongs to the live agent '{}' of the state folder {}", agent.name, state.display());
        Err(ReasonKind::Agent.with(message).into())
    })
}
