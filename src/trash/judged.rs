//! The gate before every removal.

use std::path::{Path, PathBuf};

use crate::context::Context;
use crate::disk::Usage;
use crate::error::Result;
use crate::model::Overrides;
use crate::risks::{self, Assessment, Occasion};
use crate::worktree::{Checkout, Survey, Working};

/// A directory whose risks have just been judged, and accepted. The trash takes nothing else.
pub struct Judged {
    pub(super) dir: PathBuf,
    pub(super) working: Option<Working>,
    pub(super) assessment: Assessment,
    pub(super) usage: Option<Usage>,
}

impl Judged {
    /// Looks at the directory afresh. The error of a refusal lists the risks that stand.
    pub fn pass(context: &Context, checkout: Checkout, overrides: &Overrides) -> Result<Judged> {
        let context = &context.renewed();
        let mut agents = context.store.agents()?;
        agents.retain(|agent| agent.dir.path() == checkout.dir);
        let working = Working::open(context, &checkout)?;
        let survey = Survey::take(context, &checkout, working.as_ref())?;
        let assessment =
            risks::assess(context, &checkout, working.as_ref(), &survey, &agents, Occasion::Removing)?;
        overrides.check(&assessment.risks)?;
        Ok(Judged { dir: checkout.dir, working, assessment, usage: survey.walk.usage.ok() })
    }

    /// For a checkout of komrad's own that it never finished. Every file is kept.
    pub fn files_only(dir: &Path) -> Judged {
        Judged { dir: dir.to_owned(), working: None, assessment: Assessment::default(), usage: None }
    }
}
