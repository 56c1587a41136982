//! Remotes, and the only commands that reach the network.

use std::collections::BTreeMap;

use bstr::ByteSlice;

use super::run::Call;
use super::{Git, line, lines_of};
use crate::error::Result;
use crate::model::{Oid, RawText, RefName};

/// Where GitHub and Gitea, and where GitLab, keep the head of a pull request: before and after its number.
const HEAD_REFS: [(&str, &str); 2] = [("refs/pull/", "/head"), ("refs/merge-requests/", "/head")];

/// The `N` of a ref such as `refs/pull/N/head`.
pub fn pull_request_number(name: &RefName) -> Option<u64> {
    let name = name.to_string();
    HEAD_REFS.iter().find_map(|(start, end)| name.strip_prefix(start)?.strip_suffix(end)?.parse().ok())
}

pub struct PullRequestHead {
    /// Such as `refs/pull/N/head`.
    pub reference: RefName,
    pub commit: Oid,
    /// The remote's branches that are at the same commit.
    pub branches: Vec<RefName>,
}

impl Git {
    /// Updates one remote-tracking branch and nothing else.
    pub fn fetch_branch(&self, remote: &RefName, branch: &RefName) -> Result<()> {
        let (remote_name, branch) = (remote.bytes(), branch.bytes());
        let refspec = [b"+refs/heads/", branch, b":refs/remotes/", remote_name, b"/", branch].concat();
        self.fetch(remote, refspec).succeed().map(drop)
    }

    /// Brings these commits and writes no ref. One that the remote will not give is passed over.
    pub fn fetch_commits(&self, remote: &RefName, commits: &[Oid]) -> Result<()> {
        let mut wanted = commits.to_vec();
        while !wanted.is_empty() {
            let mut call = self.fetch(remote, lines_of(&wanted).into());
            let (output, count) = (call.output()?, wanted.len());
            if output.status.success() {
                break;
            }
            wanted.retain(|commit| !output.stderr.contains(&commit.to_string()));
            if wanted.len() == count {
                return Err(call.failure(&output));
            }
        }
        Ok(())
    }

    /// A plain fetch may prune tags, start a gc that prunes worktrees and, in a mirror, overwrite local branches.
    fn fetch(&self, remote: &RefName, refspecs: Vec<u8>) -> Call<'_> {
        let call = self.call_remote(
            "fetch --quiet --refmap= --no-tags --no-prune --no-recurse-submodules --no-auto-maintenance \
             --no-write-fetch-head --no-write-commit-graph --stdin --",
        );
        call.without_hooks().arg(remote).input(refspecs)
    }

    /// The branch that the remote's HEAD names.
    pub fn remote_default_branch(&self, remote: &RefName) -> Result<Option<RefName>> {
        let output = self.call_remote("ls-remote --symref --").arg(remote).arg("HEAD").stdout()?;
        let target =
            output.lines().find_map(|line| line.strip_prefix(b"ref: refs/heads/")?.strip_suffix(b"\tHEAD"));
        Ok(target.map(RefName::from_bytes))
    }

    /// The last commit of each of these pull requests that the remote has.
    pub fn pull_request_heads(&self, remote: &RefName, numbers: &[u64]) -> Result<BTreeMap<u64, Oid>> {
        if numbers.is_empty() {
            return Ok(BTreeMap::new());
        }
        let names =
            numbers.iter().flat_map(|number| HEAD_REFS.map(|(start, end)| format!("{start}{number}{end}")));
        let output = names.fold(self.call_remote("ls-remote --").arg(remote), Call::arg).stdout()?;
        let refs = output.lines().filter_map(listed_ref);
        Ok(refs.filter_map(|(name, commit)| Some((pull_request_number(&name)?, commit))).collect())
    }

    pub fn pull_request_head(&self, remote: &RefName, number: u64) -> Result<Option<PullRequestHead>> {
        let names = HEAD_REFS.map(|(start, end)| format!("{start}{number}{end}"));
        let call = self.call_remote("ls-remote --").arg(remote).arg("refs/heads/*");
        let output = names.into_iter().fold(call, Call::arg).stdout()?;
        let refs = Vec::from_iter(output.lines().filter_map(listed_ref));
        let head = refs.iter().find(|(name, _)| pull_request_number(name) == Some(number));
        Ok(head.cloned().map(|(reference, commit)| {
            let alike = refs.iter().filter(|(_, other)| *other == commit);
            let branches = alike.filter_map(|(name, _)| name.strip_prefix("refs/heads/")).collect();
            PullRequestHead { reference, commit, branches }
        }))
    }

    /// With `url.BASE.insteadOf` applied. It asks nothing of the remote.
    pub fn remote_url(&self, remote: &RefName) -> Result<RawText> {
        Ok(RawText::from_bytes(line(&self.call("ls-remote --get-url --").arg(remote).stdout()?)))
    }

    fn call_remote(&self, words: &'static str) -> Call<'_> {
        self.call(words).env("SSH_ASKPASS_REQUIRE", "never").env("GCM_INTERACTIVE", "never").online()
    }
}

/// A line of `git ls-remote`.
fn listed_ref(line: &[u8]) -> Option<(RefName, Oid)> {
    let (commit, name) = line.split_once_str("\t")?;
    Some((RefName::from_bytes(name), Oid::from_hex(commit)?))
}
