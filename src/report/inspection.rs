//! The facts that take a walk of the disk: a worktree's size, and the risks of removing it.

use std::collections::BTreeSet;
use std::path::PathBuf;

use super::{StatusSource, WorktreeReport};
use crate::cache::Measurement;
use crate::disk::{self, Inventory, Walk};
use crate::error::Result;
use crate::git::Tracked;
use crate::model::{Oid, RepoPath};
use crate::os::parallel;
use crate::presence::Occasion;
use crate::risks::{self, Assessment, RiskInput, RiskOptions};
use crate::status;

pub struct Inspection {
    pub walk: Walk,
    pub measurement: Measurement,
    /// Empty unless the occasion is a removal.
    pub inventory: Inventory,
    pub assessment: Assessment,
}

impl WorktreeReport {
    /// The worktrees at `gone` count as gone.
    ///
    /// For a removal the files are noted before git is asked, so that all that git did not see shows as a change.
    /// So this must be the first thing that is asked of such a report.
    pub fn inspect(&self, gone: &BTreeSet<PathBuf>) -> Result<Inspection> {
        let (context, options) = (self.context(), &self.reporter.options);
        let ((walk, inventory), tracked) = match options.occasion {
            Occasion::Removing | Occasion::Leaving => {
                let seen = std::mem::take(&mut *parallel::lock(&self.folders_seen));
                (disk::walk_and_list_beside(self.dir(), seen, &context.deadline)?, self.tracked()?)
            }
            Occasion::Reading => {
                let (walk, tracked) = parallel::both(
                    || disk::walk(self.dir(), &context.deadline),
                    || self.presence().and_then(|_| self.tracked()),
                );
                let tracked = tracked?;
                ((walk?, Inventory::default()), tracked)
            }
        };
        // What has been walked need not be measured again for a listing.
        walk.usage
            .iter()
            .for_each(|usage| context.cache.record_shared_files(self.dir(), *usage, &walk.shared));
        let measurement = context.cache.record_walk(self.dir(), walk.usage.clone());
        let input = RiskInput {
            located: &self.located,
            opened: self.opened()?,
            tracked: tracked.as_ref(),
            walk: &walk,
            presence: self.presence()?,
            has_landed: &|| self.has_landed(),
        };
        let options = RiskOptions { occasion: options.occasion, gone, copies: &self.reporter.copies };
        let assessment = risks::assess(context, &input, &options)?;
        Ok(Inspection { walk, measurement, inventory, assessment })
    }

    fn tracked(&self) -> Result<Option<Tracked>> {
        let Some(opened) = self.checkout()? else { return Ok(None) };
        let options = &self.reporter.options;
        let (status, index) =
            match options.status == StatusSource::Fresh && options.occasion != Occasion::Reading {
                true => parallel::both(|| self.status(), || opened.git.index()),
                false => (self.status(), status::index(self.context(), opened)),
            };
        Ok(Some(Tracked { status: status?.cloned().unwrap_or_default(), index: index? }))
    }

    /// The files of HEAD, each with its blob and that blob's length.
    pub fn committed_files(&self) -> Result<Vec<(RepoPath, Oid, u64)>> {
        match self.opened()?.and_then(|opened| Some((opened, opened.head.commit?))) {
            Some((opened, head)) if self.reporter.options.status == StatusSource::Fresh => {
                opened.git.files_of(head)
            }
            Some((opened, head)) => status::files_of(self.context(), opened, head),
            None => Ok(Vec::new()),
        }
    }
}
