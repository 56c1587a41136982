//! The gate before every removal.

use std::path::{Path, PathBuf};

use crate::context::Context;
use crate::disk::Usage;
use crate::error::{IoContext, Result};
use crate::model::AcceptedRisks;
use crate::presence::{Census, Occasion};
use crate::risks::{self, Assessment};
use crate::worktree::{self, LocatedWorktree, OpenedWorktree, Registration, Survey};

/// A directory whose risks have just been judged, and accepted. The trash takes nothing else.
pub struct Judged {
    pub(super) dir: PathBuf,
    pub(super) opened: Option<OpenedWorktree>,
    pub(super) assessment: Assessment,
    pub(super) usage: Option<Usage>,
}

impl Judged {
    /// Looks at the directory afresh. The error of a refusal lists the risks that stand.
    pub fn pass(context: &Context, located: LocatedWorktree, accepted: &AcceptedRisks) -> Result<Judged> {
        let context = &context.renewed();
        let mut agents = context.store.agents()?;
        // Whether its own agent stands in the way is a matter of fate, and the caller's to decide.
        agents.retain(|agent| agent.dir.path() == located.dir && agent.occupant);
        let (survey, ()) = Survey::take(context, &located, |_| Ok(()))?;
        let presence = Census::take(context, Occasion::Removing).of(&located, agents);
        let assessment = risks::assess(context, &located, &survey, &presence, None, Occasion::Removing)?;
        accepted.check(&assessment.risks)?;
        Ok(Judged { dir: located.dir, opened: survey.opened, assessment, usage: survey.walk.usage.ok() })
    }

    pub fn usage(&self) -> Option<Usage> {
        self.usage
    }

    /// For a registration whose directory is gone, or has been moved behind git's back. A folder with
    /// only a `.git` stands in for the directory, so that the index and HEAD can be restored.
    pub fn stand_in(context: &Context, dir: &Path, registration: &Registration) -> Result<Judged> {
        std::fs::create_dir(dir).cannot("create", dir)?;
        worktree::write_link(&dir.join(".git"), &registration.git_dir)?;
        let opened = OpenedWorktree::open(context, &LocatedWorktree::read(dir)?)?;
        Ok(Judged { dir: dir.to_owned(), opened, assessment: Assessment::default(), usage: None })
    }
}
