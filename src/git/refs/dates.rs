//! When commits were made, and when refs moved.

use std::collections::HashMap;

use bstr::ByteSlice;

use crate::error::Result;
use crate::git::{Git, lines_of};
use crate::model::{Oid, RefName, Timestamp};

impl Git {
    pub fn commit_dates(&self, commits: &[Oid]) -> Result<HashMap<Oid, Timestamp>> {
        let parse_one = |line: &[u8]| {
            let (seconds, commit) = line.split_once_str(" ")?;
            Some((Oid::from_hex(commit)?, timestamp(seconds)?))
        };
        self.call("rev-list --no-walk=unsorted --timestamp --stdin")
            .input(lines_of(commits))
            .parse(|output| output.lines().map(parse_one).collect())
    }

    /// The latest date in the reflog of each of these refs that has one.
    pub fn reflog_dates(&self, refs: &[RefName]) -> Result<HashMap<RefName, Timestamp>> {
        let names = bstr::concat(refs.iter().flat_map(|name| [name.bytes(), b"\n"]));
        let call = self.call("log --walk-reflogs --no-show-signature --date=unix --format=%gD --stdin --");
        call.input(names).parse(|output| {
            let mut dates = HashMap::new();
            for line in output.lines() {
                let (name, seconds) = line.strip_suffix(b"}")?.rsplit_once_str("@{")?;
                let date = timestamp(seconds)?;
                let latest = dates.entry(RefName::from_bytes(name)).or_insert(date);
                *latest = date.max(*latest);
            }
            Some(dates)
        })
    }
}

pub(super) fn timestamp(seconds: &[u8]) -> Option<Timestamp> {
    let seconds: u64 = seconds.to_str().ok()?.parse().ok()?;
    Some(Timestamp::from_seconds(seconds.try_into().unwrap_or(i64::MAX)))
}
