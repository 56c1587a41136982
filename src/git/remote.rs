//! Remotes, and the only commands that reach the network.

use bstr::ByteSlice;

use super::Git;
use crate::error::Result;
use crate::model::{RawText, RefName};

impl Git {
    /// Updates one remote-tracking branch and nothing else. A plain fetch may prune tags, start a gc
    /// that prunes worktrees and, in a mirror, overwrite local branches.
    pub fn fetch_branch(&self, remote: &RefName, branch: &RefName) -> Result<()> {
        let (remote_name, branch) = (remote.bytes(), branch.bytes());
        let refspec = [b"+refs/heads/", branch, b":refs/remotes/", remote_name, b"/", branch].concat();
        let call = self.call(
            "fetch --quiet --refmap= --no-tags --no-prune --no-recurse-submodules --no-auto-maintenance \
             --no-write-fetch-head --no-write-commit-graph --",
        );
        let call = call.without_hooks().env("SSH_ASKPASS_REQUIRE", "never").env("GCM_INTERACTIVE", "never");
        call.arg(remote).arg(RawText::from_bytes(&refspec)).online().succeed().map(drop)
    }

    /// The branch that the remote's HEAD names.
    pub fn remote_default_branch(&self, remote: &RefName) -> Result<Option<RefName>> {
        let call = self.call("ls-remote --symref --").env("SSH_ASKPASS_REQUIRE", "never");
        let output = call.env("GCM_INTERACTIVE", "never").arg(remote).arg("HEAD").online().stdout()?;
        let target =
            output.lines().find_map(|line| line.strip_prefix(b"ref: refs/heads/")?.strip_suffix(b"\tHEAD"));
        Ok(target.map(RefName::from_bytes))
    }
}
