//! Hands a report's facts to `work`, a repository at a time.

use super::{Report, WorktreeReport};
use crate::os::parallel;
use crate::work::{self, CountInput};
use crate::worktree::sequence::Sequence;

impl Report {
    /// Gives `full_detail` the size of each worktree's work. Where that cannot be counted, it stays unknown.
    pub fn count_work(&self) {
        parallel::map(&Vec::from_iter(self.repositories().into_values()), |(repository, worktrees)| {
            let (known, inputs): (Vec<&WorktreeReport>, Vec<_>) =
                worktrees.iter().filter_map(|worktree| Some((*worktree, worktree.count_input()?))).unzip();
            for (worktree, stat) in
                known.into_iter().zip(work::count(&self.reporter.context, repository, &inputs))
            {
                worktree.diff_stat.get_or_init(|| stat);
            }
        });
    }
}

impl WorktreeReport {
    /// Part-way through a merge or a rebase, the files hold some of the base's changes, or lack some of its own.
    fn count_input(&self) -> Option<CountInput<'_>> {
        let (opened, status) = self.checkout().ok()?.zip(self.status().ok()?)?;
        let (base, comparison) = self.position().ok()?.as_ref().ok()?;
        let is_settled =
            status.incomplete.is_none() && self.sequence().ok()?.is_none_or(|it| it == Sequence::Bisect);
        is_settled.then_some(CountInput {
            opened,
            status,
            head: opened.head.commit?,
            base: base.commit,
            comparison,
        })
    }
}
