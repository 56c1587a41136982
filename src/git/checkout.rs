//! Filling a new worktree, and finding the ignored files that are to be copied into it.

use std::collections::BTreeSet;
use std::path::Path;

use super::{Git, records};
use crate::error::Result;
use crate::model::{Oid, RawText, RefName, RepoPath};

impl Git {
    /// Checks out a local branch, or makes one that tracks its namesake on a remote. The user's hooks and filters
    /// run, as LFS needs.
    pub fn add_worktree(&self, dir: &Path, branch: &RefName) -> Result<()> {
        self.call("worktree add --quiet --").arg(dir).arg(branch).online().succeed().map(drop)
    }

    /// As `add_worktree`, but the files wait for `fill_worktree`.
    pub fn add_empty_worktree(&self, dir: &Path, branch: &RefName) -> Result<()> {
        self.call("worktree add --quiet --no-checkout --").arg(dir).arg(branch).online().succeed().map(drop)
    }

    /// The two steps that `--no-checkout` leaves out. As in `worktree add`, the hook is that of `caller`: here, a
    /// relative `core.hooksPath` would name a file of the new branch.
    pub fn fill_worktree(&self, caller: &Git) -> Result<()> {
        self.call("reset --hard --quiet --no-recurse-submodules").online().succeed()?;
        let hooks = caller.call("rev-parse --path-format=absolute --git-path hooks").stdout()?;
        let hooks = RawText::from_bytes(&[b"core.hooksPath=", hooks.trim_ascii_end()].concat());
        let head = self.commit_named(&RefName::new("HEAD"))?.map(|head| head.to_string()).unwrap_or_default();
        let hook = self.call("hook run --ignore-missing post-checkout --").arg("0".repeat(head.len()));
        hook.setting(hooks).arg(head).arg("1").online().succeed().map(drop)
    }

    /// With the submodules inside them.
    pub fn check_out_submodules(&self, paths: &[RepoPath]) -> Result<()> {
        let call = self.call("submodule --quiet update --init --recursive --jobs=4 --");
        let call = paths.iter().fold(call, |call, path| call.arg(path.after(":(literal)")));
        call.env("SSH_ASKPASS_REQUIRE", "never").online().succeed().map(drop)
    }

    /// A folder that is ignored whole is listed with a `/` at its end, and is not searched.
    pub fn ignored_entries(&self) -> Result<Vec<RepoPath>> {
        Ok(paths(&self.call("ls-files -z --others --ignored --exclude-standard --directory").stdout()?))
    }

    /// The untracked files that match the gitignore patterns in the file `patterns`, outside the folders `skipped`.
    pub fn untracked_matching(&self, patterns: &Path, skipped: &[RepoPath]) -> Result<Vec<RepoPath>> {
        let call =
            self.call("ls-files -z --others --ignored --exclude-from").arg(patterns).arg("--").arg(".");
        let call = skipped.iter().fold(call, |call, folder| call.arg(folder.after(":(exclude,literal)")));
        Ok(paths(&call.stdout()?))
    }

    /// Those of `candidates` that git ignores, or would if they were there. None may lie beyond a symlink.
    pub fn ignored_among(&self, candidates: &[RepoPath]) -> Result<BTreeSet<RepoPath>> {
        if candidates.is_empty() {
            return Ok(BTreeSet::new());
        }
        // A leading `:` would be read as a pathspec's.
        let input = bstr::concat(candidates.iter().flat_map(|path| [b"./", path.bytes(), b"\0"]));
        let output = self.call("check-ignore --no-index -z --stdin").input(input).answer()?;
        Ok(paths(&output.unwrap_or_default()).into_iter().collect())
    }

    /// Whether the tracked files at these paths are now as `commit` has them.
    pub fn files_are_as_in(&self, commit: Oid, paths: &[RepoPath]) -> Result<bool> {
        // `git diff` would refresh the index, and `--quiet` would count a file that was only touched.
        let call =
            self.call("diff-index --patch --no-ext-diff --no-textconv").arg(commit.to_string()).arg("--");
        Ok(paths.iter().fold(call, |call, path| call.arg(path.after(":(literal)"))).stdout()?.is_empty())
    }
}

fn paths(output: &[u8]) -> Vec<RepoPath> {
    records(output).map(|path| RepoPath::from_bytes(path.strip_prefix(b"./").unwrap_or(path))).collect()
}
