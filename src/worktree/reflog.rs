//! When a ref last moved, by the dates in its reflog. The file's own time will not do: `git gc` rewrites it.

use std::collections::HashMap;
use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::Path;

use bstr::ByteSlice;

use super::{OpenedWorktree, Repository};
use crate::cache::kinds;
use crate::error::{IoContext, Result};
use crate::model::{DiskPath, Oid, RefName, Timestamp};
use crate::os::files;

/// How much of a reflog's end is read.
const TAIL_BYTES: u64 = 16 << 10;

impl OpenedWorktree {
    /// The last commit, checkout or reset.
    pub fn head_moved_at(&self) -> Result<Option<Timestamp>> {
        let git_dir = &self.registration.git_dir;
        let Some(commit) = self.head.commit else { return latest_in(&git_dir.join("logs/HEAD")) };
        let (logged, switched_at) = match files::read_small(&git_dir.join("reftable/tables.list"))? {
            // Every write to a reftable changes this list, so an answer holds as long as it does.
            Some(tables) => {
                let ask = || Ok(self.git.reflog_dates(&[RefName::new("HEAD")])?.into_values().max());
                (
                    self.repository.cached(
                        kinds::HEAD_MOVED,
                        &(DiskPath::new(git_dir), tables, commit),
                        ask,
                    )?,
                    None,
                )
            }
            None => (latest_in(&git_dir.join("logs/HEAD"))?, files::modified_at(&git_dir.join("HEAD"))),
        };
        if logged.is_some() {
            return Ok(logged);
        }
        // Reflogs are turned off, or this one has expired.
        Ok(self.repository.commit_dates(&[commit])?.into_values().chain(switched_at).max())
    }
}

impl Repository {
    /// For each branch, the date of its reflog's latest entry, or else of its commit.
    pub fn branches_moved_at(&self, branches: &[(RefName, Oid)]) -> Result<Vec<Option<Timestamp>>> {
        let names: Vec<RefName> = branches.iter().map(|(name, _)| name.with_prefix("refs/heads/")).collect();
        let mut logged = HashMap::new();
        if !files::exists(&self.common_dir.join("reftable"))? {
            for name in &names {
                let latest = latest_in(&name.log_file(&self.common_dir))?;
                logged.extend(latest.map(|date| (name.clone(), date)));
            }
        } else if !names.is_empty() {
            logged = self.git.reflog_dates(&names)?;
        }
        let tips = || names.iter().zip(branches.iter().map(|(_, tip)| *tip));
        let unlogged: Vec<Oid> =
            tips().filter(|(name, _)| !logged.contains_key(name)).map(|(_, tip)| tip).collect();
        let committed = self.commit_dates(&unlogged)?;
        Ok(tips().map(|(name, tip)| logged.get(name).or_else(|| committed.get(&tip)).copied()).collect())
    }
}

fn latest_in(log: &Path) -> Result<Option<Timestamp>> {
    let metadata = files::optional(log.metadata()).cannot("look at", log)?;
    let Some(metadata) = metadata.filter(|metadata| metadata.is_file()) else { return Ok(None) };
    let mut tail = Vec::new();
    let mut read = || {
        let mut file = File::open(log)?;
        file.seek(SeekFrom::Start(metadata.len().saturating_sub(TAIL_BYTES)))?;
        file.take(TAIL_BYTES).read_to_end(&mut tail)
    };
    files::optional(read()).cannot("read", log)?;
    Ok(tail.lines().filter_map(date_of).max())
}

/// An entry is `OLD NEW NAME <EMAIL> SECONDS ZONE`, and perhaps a tab and a message.
fn date_of(entry: &[u8]) -> Option<Timestamp> {
    Oid::from_hex(entry.split_once_str(" ")?.0)?;
    let (_, date) = entry.split_once_str("> ")?;
    Some(Timestamp::from_seconds(date.split_once_str(" ")?.0.to_str().ok()?.parse().ok()?))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn an_entry_gives_its_date_and_the_end_of_one_gives_none(name in "[^<>\n]{0,9}", message in "[a> 1\t]{0,20}", seconds in 0..1i64 << 40) {
            let hash = "ab".repeat(20);
            let entry = format!("{hash} {hash} {name} <a@b> {seconds} +0530\t{message}");
            prop_assert_eq!(date_of(entry.as_bytes()), Some(Timestamp::from_seconds(seconds)));
            prop_assert_eq!(date_of(message.as_bytes()), None);
        }
    }
}
