//! One look at all that a directory holds: the walk, with git running beside it.

use super::{Checkout, Working};
use crate::context::Context;
use crate::disk::{self, Walk};
use crate::error::Result;
use crate::git::{Git, Index, Status};
use crate::os::parallel;

pub struct Survey {
    pub walk: Walk,
    /// `None` where git has no index to compare the files with.
    pub tracked: Option<Tracked>,
}

pub struct Tracked {
    pub status: Status,
    pub index: Index,
}

impl Tracked {
    pub fn of(working: Option<&Working>) -> Result<Option<Tracked>> {
        working.filter(|working| !working.bare).map(|working| Tracked::read(&working.git)).transpose()
    }

    pub fn read(git: &Git) -> Result<Tracked> {
        let (status, index) = parallel::both(|| git.status_with_ignored(), || git.index());
        Ok(Tracked { status: status?, index: index? })
    }
}

impl Survey {
    pub fn take(context: &Context, checkout: &Checkout, working: Option<&Working>) -> Result<Survey> {
        let (walk, tracked) =
            parallel::both(|| disk::walk(&checkout.dir, &context.deadline), || Tracked::of(working));
        Ok(Survey { tracked: tracked?, walk: walk? })
    }
}
