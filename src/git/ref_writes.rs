//! The few changes that komrad makes to refs.

use super::Git;
use crate::error::Result;
use crate::model::{Oid, OsText};

impl Git {
    /// Fails if the ref exists.
    pub fn create_ref(&self, name: &OsText, target: Oid) -> Result<()> {
        let call = self.call("update-ref --no-deref --").without_hooks();
        call.arg(name).arg(target.to_string()).arg("").succeed().map(drop)
    }

    /// With `expected`, fails if the ref has moved.
    pub fn delete_ref(&self, name: &OsText, expected: Option<Oid>) -> Result<()> {
        let call = self.call("update-ref --no-deref -d --").without_hooks().arg(name);
        expected.iter().fold(call, |call, target| call.arg(target.to_string())).succeed().map(drop)
    }

    /// Moves HEAD alone: no branch, no index, no file.
    pub fn detach_head(&self, commit: Oid) -> Result<()> {
        self.call("update-ref --no-deref HEAD").without_hooks().arg(commit.to_string()).succeed().map(drop)
    }
}
