//! Refs and settings.

mod dates;
mod logs;
mod settings;
mod status_settings;

use std::collections::BTreeMap;

use bstr::ByteSlice;

pub use self::logs::{BranchMove, Stash};
pub use self::settings::Settings;
use super::{Git, Head, line};
use crate::error::{Code, Result};
use crate::model::{Oid, RawText, RefName};

/// Branches, tags and remote-tracking branches, by full name.
#[derive(Debug, Default)]
pub struct Refs {
    pub direct: BTreeMap<RefName, Oid>,
    /// Symbolic refs whose target exists.
    pub aliases: BTreeMap<RefName, RefName>,
}

impl Refs {
    pub fn get(&self, name: &RefName) -> Option<Oid> {
        self.direct.get(self.aliases.get(name).unwrap_or(name)).copied()
    }

    pub fn branch(&self, branch: &RefName) -> Option<Oid> {
        self.get(&branch.with_prefix("refs/heads/"))
    }

    /// The direct refs whose names start with `prefix`, sorted and without it.
    pub fn under(&self, prefix: &RefName) -> impl Iterator<Item = (RefName, Oid)> {
        self.direct.range(prefix.clone()..).map_while(|(name, target)| {
            Some((RefName::from_bytes(name.bytes().strip_prefix(prefix.bytes())?), *target))
        })
    }
}

impl Git {
    pub fn refs(&self) -> Result<Refs> {
        self.call(
            "for-each-ref --format=%(objectname)%20%(refname)%20%(symref) refs/heads refs/remotes refs/tags",
        )
        .parse(parse_refs)
    }

    /// For a checkout that `git worktree list` does not show.
    pub fn head(&self) -> Result<Head> {
        Ok(Head { commit: self.commit_named(&RefName::new("HEAD"))?, branch: self.branch_of_head()? })
    }

    pub fn branch_of_head(&self) -> Result<Option<RefName>> {
        let target = self.call("symbolic-ref --quiet HEAD").answer()?;
        Ok(target.and_then(|target| RefName::from_bytes(line(&target)).strip_prefix("refs/heads/")))
    }

    /// The commit that any revision names.
    pub fn commit_named(&self, revision: &RefName) -> Result<Option<Oid>> {
        let peeled = [revision.bytes(), b"^{commit}"].concat();
        let found = self
            .call("rev-parse --quiet --verify --end-of-options")
            .arg(RawText::from_bytes(&peeled))
            .answer();
        match found {
            // Some spellings, such as an `@{upstream}` that is not set, die in spite of --quiet.
            Err(error) if error.code == Code::FailedPrecondition && revision.bytes().contains_str("@{") => {
                Ok(None)
            }
            found => Ok(found?.and_then(|output| Oid::from_hex(line(&output)))),
        }
    }

    pub fn has_branch(&self, branch: &RefName) -> Result<bool> {
        Ok(self
            .call("show-ref --verify --quiet --")
            .arg(branch.with_prefix("refs/heads/"))
            .answer()?
            .is_some())
    }

    pub fn is_valid_branch_name(&self, branch: &RefName) -> Result<bool> {
        Ok(self.call("check-ref-format").arg(branch.with_prefix("refs/heads/")).answer()?.is_some())
    }
}

fn parse_refs(output: &[u8]) -> Option<Refs> {
    let mut refs = Refs::default();
    for line in output.lines() {
        let (target, rest) = line.split_once_str(" ")?;
        let (name, alias_of) = rest.split_once_str(" ")?;
        if alias_of.is_empty() {
            refs.direct.insert(RefName::from_bytes(name), Oid::from_hex(target)?);
        } else {
            refs.aliases.insert(RefName::from_bytes(name), RefName::from_bytes(alias_of));
        }
    }
    Some(refs)
}
