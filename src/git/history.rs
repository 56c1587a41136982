//! Questions about the commit graph: `rev-list`, `merge-base` and `cherry`.
//! They take hashes, so no tag or file can be mistaken for a branch.

use std::io::{self, BufRead, Read};

use bstr::ByteSlice;

use super::{Git, line, lines_of, oids};
use crate::error::Result;
use crate::model::{Oid, Timestamp};

/// Of a longer message, only this much is kept.
const MAX_MESSAGE: u64 = 64 << 10;

#[derive(Clone, Debug, PartialEq)]
pub struct Logged {
    pub id: Oid,
    pub parents: Vec<Oid>,
    pub committed_at: Timestamp,
    /// The name alone: a forge often gives a squash another address.
    pub author: String,
    pub message: String,
}

impl Logged {
    pub fn subject(&self) -> &str {
        self.message.lines().next().unwrap_or_default()
    }
}

impl Git {
    /// How many commits `head` alone contains, and how many `base` alone contains.
    pub fn ahead_behind(&self, head: Oid, base: Oid) -> Result<(i32, i32)> {
        self.call("rev-list --left-right --count").arg(format!("{head}...{base}")).arg("--").parse(|output| {
            let (ahead, behind) = line(output).to_str().ok()?.split_once('\t')?;
            Some((ahead.parse().ok()?, behind.parse().ok()?))
        })
    }

    /// The commits that exactly one of the two contains.
    pub fn symmetric_difference(&self, head: Oid, base: Oid) -> Result<Vec<Oid>> {
        self.call("rev-list").arg(format!("{head}...{base}")).arg("--").parse(oids)
    }

    /// The commits that any of `tips` contains and `known` does not. A parent never precedes its child.
    pub fn log(&self, tips: &[Oid], known: Oid) -> Result<Vec<Logged>> {
        let call = self.call(
            "rev-list --date-order --encoding=UTF-8 --no-commit-header --format=%H%x20%ct%x20%P%x09%an%n%B%x00",
        );
        // A range among the arguments shows in `--verbose`, but many tips would not fit there.
        let call = match tips {
            [tip] => call.arg(format!("{known}..{tip}")),
            _ => call.arg("--stdin").input(format!("{}^{known}\n", lines_of(tips))),
        };
        call.arg("--").stream(read_log)
    }

    /// The commit that lies `depth` first parents below `tip`, or the root if that is nearer.
    pub fn first_parent_ancestor(&self, tip: Oid, depth: usize) -> Result<Oid> {
        let call = self.call("rev-list --first-parent").arg(format!("--max-count={}", depth + 1));
        call.arg(tip.to_string()).arg("--").parse(|output| oids(output)?.pop())
    }

    pub fn merge_bases(&self, one: Oid, other: Oid) -> Result<Vec<Oid>> {
        let output = self.call("merge-base --all").arg(one.to_string()).arg(other.to_string()).answer()?;
        Ok(output.and_then(|output| oids(&output)).unwrap_or_default())
    }

    /// The commits of `head` that have a twin in `upstream`: the same patch, white space aside.
    pub fn cherry(&self, upstream: Oid, head: Oid) -> Result<Vec<Oid>> {
        self.call("cherry").arg(upstream.to_string()).arg(head.to_string()).parse(|output| {
            ByteSlice::lines(output).filter_map(|line| line.strip_prefix(b"- ")).map(Oid::from_hex).collect()
        })
    }
}

fn read_log(output: &mut impl BufRead) -> io::Result<Vec<Logged>> {
    let mut log = Vec::new();
    loop {
        let (mut header, mut message) = (Vec::new(), Vec::new());
        if output.read_until(b'\n', &mut header)? == 0 {
            return Ok(log);
        }
        output.by_ref().take(MAX_MESSAGE).read_until(0, &mut message)?;
        if message.pop_if(|byte| *byte == 0).is_none() {
            output.skip_until(0)?;
        }
        output.skip_until(b'\n')?;
        log.push(parse_commit(line(&header), &message).ok_or(io::ErrorKind::InvalidData)?);
    }
}

fn parse_commit(header: &[u8], message: &[u8]) -> Option<Logged> {
    let (header, author) = header.split_once_str("\t").unwrap_or((header, b""));
    let mut fields = header.split_str(" ");
    let id = Oid::from_hex(fields.next()?)?;
    // Git prints nothing for a date that it cannot read.
    let seconds = fields.next()?.to_str().ok()?.parse().unwrap_or(0);
    let parents = fields.filter(|field| !field.is_empty()).map(Oid::from_hex).collect::<Option<_>>()?;
    Some(Logged {
        id,
        parents,
        committed_at: Timestamp::from_seconds(seconds),
        author: author.to_str_lossy().into(),
        message: message.to_str_lossy().into(),
    })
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
            let log = read_log(&mut output.as_bytes()).unwrap();
            prop_assert!(log.iter().all(|commit| commit.parents.len() == parents));
            prop_assert_eq!(log.into_iter().map(|commit| commit.message).collect::<Vec<_>>(), messages);
        }
    }
}
