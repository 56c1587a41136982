//! What only one worktree, or only one submodule, holds.

use super::{Git, count, oids};
use crate::error::Result;
use crate::model::Oid;

impl Git {
    /// How many commits HEAD and this worktree's own refs hold that no branch, tag or remote does.
    pub fn count_unreferenced(&self) -> Result<usize> {
        self.call("rev-list --count --ignore-missing HEAD --glob=refs/worktree --not --branches --tags --remotes --")
            .parse(count)
    }

    /// How many commits of HEAD and the refs are on no remote-tracking branch.
    pub fn count_unpushed(&self) -> Result<usize> {
        // A submodule's `core.worktree` may name a checkout that is gone, which git would die of.
        let call = self.call("rev-list --count --all --not --remotes --");
        call.env("GIT_WORK_TREE", ".").parse(count)
    }

    /// Every commit that HEAD's reflog remembers.
    pub fn head_reflog(&self) -> Result<Vec<Oid>> {
        self.call("rev-list --walk-reflogs HEAD --").parse(oids)
    }

    /// What the refs that belong to this worktree alone point at.
    pub fn private_ref_targets(&self) -> Result<Vec<Oid>> {
        self.call("for-each-ref --format=%(objectname) refs/worktree refs/bisect refs/rewritten").parse(oids)
    }
}
