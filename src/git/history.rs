//! Questions about the commit graph: `rev-list`, `merge-base` and `cherry`.
//! They take hashes, so no tag or file can be mistaken for a branch.

use bstr::ByteSlice;

use super::{Git, line, oids};
use crate::error::Result;
use crate::model::{Oid, Timestamp};

#[derive(Clone, Debug, PartialEq)]
pub struct Logged {
    pub id: Oid,
    pub parents: Vec<Oid>,
    pub committed_at: Timestamp,
    pub message: String,
}

impl Logged {
    pub fn subject(&self) -> &str {
        self.message.lines().next().unwrap_or_default()
    }
}

impl Git {
    /// How many commits `head` alone holds, and how many `base` alone holds.
    pub fn ahead_behind(&self, head: Oid, base: Oid) -> Result<(i32, i32)> {
        self.call("rev-list --left-right --count").arg(format!("{head}...{base}")).arg("--").parse(|output| {
            let (ahead, behind) = line(output).to_str().ok()?.split_once('\t')?;
            Some((ahead.parse().ok()?, behind.parse().ok()?))
        })
    }

    /// The commits that exactly one of the two holds.
    pub fn held_by_one_side(&self, head: Oid, base: Oid) -> Result<Vec<Oid>> {
        self.call("rev-list").arg(format!("{head}...{base}")).arg("--").parse(oids)
    }

    /// The commits that `tip` holds and `known` does not. A parent never precedes its child.
    pub fn log(&self, tip: Oid, known: Oid) -> Result<Vec<Logged>> {
        self.call(
            "rev-list --date-order --encoding=UTF-8 --no-commit-header --format=%H%x20%ct%x20%P%n%B%x00",
        )
        .arg(format!("{known}..{tip}"))
        .arg("--")
        .parse(parse_log)
    }

    pub fn merge_bases(&self, one: Oid, other: Oid) -> Result<Vec<Oid>> {
        let output = self.call("merge-base --all").arg(one.to_string()).arg(other.to_string()).answer()?;
        Ok(output.and_then(|output| oids(&output)).unwrap_or_default())
    }

    /// The commits of `head` that have a twin in `upstream`: the same patch, white space aside.
    pub fn cherry(&self, upstream: Oid, head: Oid) -> Result<Vec<Oid>> {
        self.call("cherry").arg(upstream.to_string()).arg(head.to_string()).parse(|output| {
            output.lines().filter_map(|line| line.strip_prefix(b"- ")).map(Oid::from_hex).collect()
        })
    }
}

fn parse_log(output: &[u8]) -> Option<Vec<Logged>> {
    let parse_one = |record: &[u8]| {
        let (header, message) = record.split_once_str("\n")?;
        let mut fields = header.split_str(" ");
        let id = Oid::from_hex(fields.next()?)?;
        // Git prints nothing for a date that it cannot read.
        let seconds = fields.next()?.to_str().ok()?.parse().unwrap_or(0);
        let parents = fields.filter(|field| !field.is_empty()).map(Oid::from_hex).collect::<Option<_>>()?;
        Some(Logged {
            id,
            parents,
            committed_at: Timestamp::from_seconds(seconds),
            message: message.to_str_lossy().into(),
        })
    };
    output.split_str("\0\n").filter(|record| !record.is_empty()).map(parse_one).collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn any_message_survives(messages in prop::collection::vec("[^\0]{0,40}", 0..5), parents in 0..3usize) {
            let hash = "ab".repeat(20);
            let header = format!("{hash} 7 {}", vec![hash.as_str(); parents].join(" "));
            let output: String = messages.iter().map(|message| format!("{header}\n{message}\0\n")).collect();
            let log = parse_log(output.as_bytes()).unwrap();
            prop_assert!(log.iter().all(|commit| commit.parents.len() == parents));
            prop_assert_eq!(log.into_iter().map(|commit| commit.message).collect::<Vec<_>>(), messages);
        }
    }
}
