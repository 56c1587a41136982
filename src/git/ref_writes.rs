//! The few changes that komrad makes to refs and to branches' settings, and what it must note first.

use std::path::Path;

use bstr::ByteSlice;

use super::{Git, line, records};
use crate::error::Result;
use crate::model::{Oid, RawText, RefName};

/// The refs beside HEAD that git keeps for one worktree. In a reftable they are not files.
pub const SPECIAL_REFS: [&str; 7] = [
    "ORIG_HEAD",
    "CHERRY_PICK_HEAD",
    "REVERT_HEAD",
    "REBASE_HEAD",
    "BISECT_HEAD",
    "AUTO_MERGE",
    "MERGE_AUTOSTASH",
];

fn section_of(branch: &RefName) -> Vec<u8> {
    [b"branch.", branch.bytes()].concat()
}

impl Git {
    /// The refs under `refs/` that belong to this worktree alone.
    pub fn own_refs(&self) -> Result<Vec<(RefName, Oid)>> {
        let listed = self
            .call("for-each-ref --format=%(objectname)%20%(refname) refs/worktree refs/bisect refs/rewritten")
            .stdout()?;
        let found = |line: &[u8]| {
            line.split_once_str(" ")
                .and_then(|(id, name)| Some((RefName::from_bytes(name), Oid::from_hex(id)?)))
        };
        Ok(listed.lines().filter_map(found).collect())
    }

    /// For HEAD, this detaches it, and moves no branch, no index and no file.
    pub fn set_ref(&self, name: &RefName, target: Oid) -> Result<()> {
        self.call("update-ref --no-deref --")
            .without_hooks()
            .arg(name)
            .arg(target.to_string())
            .succeed()
            .map(drop)
    }

    pub fn attach_head(&self, branch: &RefName) -> Result<()> {
        self.call("symbolic-ref HEAD")
            .without_hooks()
            .arg(branch.with_prefix("refs/heads/"))
            .succeed()
            .map(drop)
    }

    /// Fails if the branch exists.
    pub fn recreate_branch(&self, branch: &RefName, tip: Oid) -> Result<()> {
        // Like git's own entry for a rename, this one is known by its first word to be no work.
        let call = self.call("update-ref --no-deref -m").without_hooks().arg("Branch: restored by komrad");
        call.arg("--").arg(branch.with_prefix("refs/heads/")).arg(tip.to_string()).arg("").succeed().map(drop)
    }

    /// With its reflog. Fails if `to` is checked out, or exists and is not to be replaced.
    pub fn rename_branch(&self, from: &RefName, to: &RefName, replace: bool) -> Result<()> {
        let call = self.call(if replace { "branch --move --force --" } else { "branch --move --" });
        call.without_hooks().arg(from).arg(to).succeed().map(drop)
    }

    /// The branch's section of the repository's own config, as (key, value).
    pub fn branch_settings(&self, branch: &RefName) -> Result<Vec<(RawText, RawText)>> {
        let output = self.call(r"config --local -z --get-regexp ^branch\.").answer()?.unwrap_or_default();
        let section = section_of(branch);
        let setting = |record: &[u8]| {
            let (name, value) = record.split_once_str("\n").unwrap_or((record, b"true"));
            let (_, key) = name.rsplit_once_str(".").filter(|(own, _)| *own == section)?;
            Some((RawText::from_bytes(key), RawText::from_bytes(value)))
        };
        Ok(records(&output).filter_map(setting).collect())
    }

    pub fn add_branch_setting(&self, branch: &RefName, key: &RawText, value: &RawText) -> Result<()> {
        let name = RawText::from_bytes(&[&section_of(branch), &b"."[..], key.bytes()].concat());
        self.call("config --local --add --").arg(name).arg(value).succeed().map(drop)
    }

    pub fn remove_branch_settings(&self, branch: &RefName) -> Result<()> {
        self.call("config --local --remove-section --")
            .arg(RawText::from_bytes(&section_of(branch)))
            .succeed()
            .map(drop)
    }

    pub fn config_value(&self, key: &str) -> Result<Option<RawText>> {
        let value = self.call_without_checkout("config --get").arg(key).answer()?;
        Ok(value.map(|value| RawText::from_bytes(line(&value))))
    }

    /// For a submodule's repository.
    pub fn set_checkout(&self, dir: &Path) -> Result<()> {
        self.call_without_checkout("config --local core.worktree").arg(dir).succeed().map(drop)
    }

    /// Fails if the ref exists.
    pub fn create_ref(&self, name: &RefName, target: Oid) -> Result<()> {
        let call = self.call("update-ref --no-deref --").without_hooks();
        call.arg(name).arg(target.to_string()).arg("").succeed().map(drop)
    }

    /// Fails if the ref is no longer at `from`.
    pub fn move_ref(&self, name: &RefName, from: Oid, to: Oid) -> Result<()> {
        let call = self.call("update-ref --no-deref --").without_hooks();
        call.arg(name).arg(to.to_string()).arg(from.to_string()).succeed().map(drop)
    }

    /// With `expected`, fails if the ref has moved.
    pub fn delete_ref(&self, name: &RefName, expected: Option<Oid>) -> Result<()> {
        let call = self.call("update-ref --no-deref -d --").without_hooks().arg(name);
        expected.iter().fold(call, |call, target| call.arg(target.to_string())).succeed().map(drop)
    }
}
