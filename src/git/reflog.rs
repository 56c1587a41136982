//! Reflogs, read through git so that either way of storing refs will do, and written again.

use bstr::ByteSlice;
use serde::{Deserialize, Serialize};

use super::{Git, records};
use crate::error::Result;
use crate::model::{Oid, RefName};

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
    /// The old and the new value of the ref.
    fn step_from(&self, previous: &mut Option<Oid>) -> (String, String) {
        let new = self.commit.to_string();
        (previous.replace(self.commit).map_or_else(|| "0".repeat(new.len()), |old| old.to_string()), new)
    }

    /// A reflog's file with these entries, as gitrepository-layout(5) and git-update-ref(1) describe it.
    pub fn file_of(entries: &[ReflogEntry]) -> String {
        let (mut text, mut previous) = (String::new(), None);
        for entry @ ReflogEntry { name, email, date, message, .. } in entries {
            let (old, new) = entry.step_from(&mut previous);
            let tab = if message.is_empty() { "" } else { "\t" };
            text += &format!("{old} {new} {name} <{email}> {date}{tab}{message}\n");
        }
        text
    }
}

impl Git {
    /// Oldest first.
    pub fn reflog(&self, name: &RefName) -> Result<Vec<ReflogEntry>> {
        let call =
            self.call("log --walk-reflogs -z --no-show-signature --date=raw --format=%H%n%gn%n%ge%n%gd%n%gs");
        let mut entries = call
            .arg(name)
            .arg("--")
            .parse(|output| records(output).map(parse).collect::<Option<Vec<_>>>())?;
        entries.reverse();
        Ok(entries)
    }

    /// Adds these entries, as their authors did. Before git 2.52, that means moving the ref through them.
    pub fn replay_reflog(&self, name: &RefName, entries: &[ReflogEntry]) -> Result<()> {
        let (mut previous, mut can_write) = (None, true);
        for entry in entries {
            let as_its_author = |words| {
                self.call(words)
                    .without_hooks()
                    .env("GIT_COMMITTER_NAME", &entry.name)
                    .env("GIT_COMMITTER_EMAIL", &entry.email)
                    .env("GIT_COMMITTER_DATE", format!("@{}", entry.date))
            };
            let (old, new) = entry.step_from(&mut previous);
            let mut write = as_its_author("reflog write --end-of-options")
                .arg(name)
                .arg(old)
                .arg(&new)
                .arg(&entry.message);
            can_write = can_write && write.output()?.status.success();
            if !can_write {
                let mut call = as_its_author("update-ref --no-deref --create-reflog");
                if !entry.message.is_empty() {
                    call = call.arg("-m").arg(&entry.message);
                }
                call.arg("--").arg(name).arg(new).succeed()?;
            }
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
