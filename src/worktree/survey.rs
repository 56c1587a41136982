//! One look at all that a directory holds: the walk, with git running beside it.

use super::{LocatedWorktree, OpenedWorktree};
use crate::context::Context;
use crate::disk::{self, Walk};
use crate::error::Result;
use crate::git::{Git, Index, Status};
use crate::os::parallel;

pub struct Survey {
    pub walk: Walk,
    /// `None` where the directory has no registration of its own.
    pub opened: Option<OpenedWorktree>,
    /// `None` where git has no index to compare the files with.
    pub tracked: Option<Tracked>,
}

pub struct Tracked {
    pub status: Status,
    pub index: Index,
}

impl Tracked {
    pub fn read(git: &Git) -> Result<Tracked> {
        let (status, index) = parallel::both(|| git.status(), || git.index());
        Ok(Tracked { status: status?, index: index? })
    }
}

impl Survey {
    /// The walk is usually the longest part, so it starts before git does. `beside` runs meanwhile too.
    pub fn take<T: Send>(
        context: &Context,
        located: &LocatedWorktree,
        beside: impl FnOnce(Option<&OpenedWorktree>) -> Result<T> + Send,
    ) -> Result<(Survey, T)> {
        let ask_git = || -> Result<_> {
            let opened = OpenedWorktree::open(context, located)?;
            let with_index = opened.as_ref().filter(|opened| !opened.bare);
            let (tracked, extra) = parallel::both(
                || with_index.map(|opened| Tracked::read(&opened.git)).transpose(),
                || beside(opened.as_ref()),
            );
            Ok((extra?, tracked?, opened))
        };
        let (walk, from_git) = parallel::both(|| disk::walk(&located.dir, &context.deadline), ask_git);
        let (extra, tracked, opened) = from_git?;
        Ok((Survey { walk: walk?, opened, tracked }, extra))
    }
}
