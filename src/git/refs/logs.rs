//! The stash, and the reflogs of many branches at once.

use std::collections::HashMap;

use bstr::ByteSlice;
use serde::{Deserialize, Serialize};

use super::dates::timestamp;
use crate::error::Result;
use crate::git::Git;
use crate::model::{Oid, RawText, RefName, Timestamp};

/// One entry of a branch's reflog.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct BranchMove {
    pub to: Oid,
    pub at: Timestamp,
    /// In git's words, such as `branch: Created from main`.
    pub cause: RawText,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Stash {
    /// The `N` of `stash@{N}`.
    pub number: usize,
    /// The branch that it was made on, by the name that it had then.
    pub branch: RefName,
    /// Where that branch stood.
    pub on: Oid,
    pub at: Timestamp,
}

impl BranchMove {
    /// A line of a reflog's file: `OLD NEW NAME <EMAIL> SECONDS ZONE`, and perhaps a tab and a message.
    pub fn parse(line: &[u8]) -> Option<BranchMove> {
        let (entry, cause) = line.split_once_str("\t").unwrap_or((line, b""));
        let mut fields = entry.split_str(" ");
        let (_, to) = (Oid::from_hex(fields.next()?)?, Oid::from_hex(fields.next()?)?);
        let at = timestamp(entry.rsplit_str(" ").nth(1)?)?;
        Some(BranchMove { to, at, cause: RawText::from_bytes(cause) })
    }
}

impl Git {
    /// By the branch's short name, oldest entry first.
    pub fn branch_logs(&self) -> Result<HashMap<RefName, Vec<BranchMove>>> {
        let call = self.call("log --walk-reflogs --no-show-signature --date=unix --format=%H%x20%gD%x20%gs");
        call.arg("--glob=refs/heads/*").arg("--").parse(|output| {
            let mut logs: HashMap<RefName, Vec<BranchMove>> = HashMap::new();
            for line in output.lines().rev() {
                let (to, rest) = line.split_once_str(" ")?;
                let (selector, cause) = rest.split_once_str(" ")?;
                let (name, seconds) = selector.strip_suffix(b"}")?.rsplit_once_str("@{")?;
                let (to, at, cause) = (Oid::from_hex(to)?, timestamp(seconds)?, RawText::from_bytes(cause));
                let name = RefName::from_bytes(name.strip_prefix(b"refs/heads/")?);
                logs.entry(name).or_default().push(BranchMove { to, at, cause });
            }
            Some(logs)
        })
    }

    /// The commit's subject names the branch even where the reflog's message, such as `autostash`, does not.
    pub fn stashes(&self) -> Result<Vec<Stash>> {
        self.call("log --walk-reflogs --ignore-missing --no-show-signature --encoding=UTF-8")
            .arg("--format=%ct %P:%s")
            .arg("refs/stash")
            .arg("--")
            .parse(|output| Some(output.lines().enumerate().filter_map(parse_stash).collect()))
    }
}

/// A branch's name holds no colon.
fn parse_stash((number, line): (usize, &[u8])) -> Option<Stash> {
    let (header, subject) = line.split_once_str(":")?;
    let named = subject.strip_prefix(b"WIP on ").or_else(|| subject.strip_prefix(b"On "))?;
    let mut fields = header.split_str(" ");
    let (at, on) = (timestamp(fields.next()?)?, Oid::from_hex(fields.next()?)?);
    Some(Stash { number, branch: RefName::from_bytes(named.split_once_str(":")?.0), on, at })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn no_message_passes_for_a_branch_or_a_date(branch in "[a-zé/]{1,9}", message in "(On x: |[a> 1\t:]){0,9}") {
            let hash = "ab".repeat(20);
            let stash = parse_stash((0, format!("7 {hash} {hash}:On {branch}: {message}").as_bytes())).unwrap();
            prop_assert_eq!((stash.branch, stash.at), (RefName::new(branch), Timestamp::from_seconds(7)));
            let entry = BranchMove::parse(format!("{hash} {hash} A B <a@b> 7 +0530\t{message}").as_bytes()).unwrap();
            prop_assert_eq!((entry.cause, entry.at), (RawText::new(message), Timestamp::from_seconds(7)));
        }
    }
}
