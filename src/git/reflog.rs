//! Reflogs, read through git so that either way of storing refs will do, and written again.

use bstr::ByteSlice;
use serde::{Deserialize, Serialize};

use super::{Git, records};
use crate::error::Result;
use crate::model::{Oid, OsText};

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct ReflogEntry {
    pub commit: Oid,
    pub name: String,
    pub email: String,
    /// Seconds since 1970, and the zone.
    pub date: String,
    pub message: String,
}

impl ReflogEntry {
    /// A reflog's file with these entries, as gitrepository-layout(5) and git-update-ref(1) describe it.
    pub fn file_of(entries: &[ReflogEntry]) -> String {
        let (mut text, mut previous) = (String::new(), None);
        for ReflogEntry { commit, name, email, date, message } in entries {
            let new = commit.to_string();
            let old = previous.replace(new.clone()).unwrap_or_else(|| "0".repeat(new.len()));
            let tab = if message.is_empty() { "" } else { "\t" };
            text += &format!("{old} {new} {name} <{email}> {date}{tab}{message}\n");
        }
        text
    }
}

impl Git {
    /// Oldest first.
    pub fn reflog(&self, name: &OsText) -> Result<Vec<ReflogEntry>> {
        let call =
            self.call("log --walk-reflogs -z --no-show-signature --date=raw --format=%H%n%gn%n%ge%n%gd%n%gs");
        let mut entries = call
            .arg(name)
            .arg("--")
            .parse(|output| records(output).map(parse).collect::<Option<Vec<_>>>())?;
        entries.reverse();
        Ok(entries)
    }

    /// Moves the ref through these entries, as their authors did. A reftable can be written in no other way.
    pub fn replay_reflog(&self, name: &OsText, entries: &[ReflogEntry]) -> Result<()> {
        for entry in entries {
            let mut call = self.call("update-ref --no-deref --create-reflog").without_hooks();
            if !entry.message.is_empty() {
                call = call.arg("-m").arg(&entry.message);
            }
            call.env("GIT_COMMITTER_NAME", &entry.name)
                .env("GIT_COMMITTER_EMAIL", &entry.email)
                .env("GIT_COMMITTER_DATE", format!("@{}", entry.date))
                .arg("--")
                .arg(name)
                .arg(entry.commit.to_string())
                .succeed()?;
        }
        Ok(())
    }
}

fn parse(record: &[u8]) -> Option<ReflogEntry> {
    let [commit, name, email, selector, message] = record.splitn_str(5, "\n").collect::<Vec<_>>()[..] else {
        return None;
    };
    let date = selector.strip_suffix(b"}")?.rsplit_once_str("@{")?.1;
    let [name, email, date, message] =
        [name, email, date, message].map(|text| text.to_str_lossy().into_owned());
    Some(ReflogEntry { commit: Oid::from_hex(commit)?, name, email, date, message })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn any_message_and_branch_survive(message in "[^\0]{0,30}", branch in "[a-z@{}]{1,9}") {
            let record = format!("{}\nA B\na@b\n{branch}@{{7 -0130}}\n{message}", "ab".repeat(20));
            let entry = parse(record.as_bytes()).unwrap();
            prop_assert_eq!((entry.date, entry.message), ("7 -0130".to_owned(), message));
        }
    }
}
