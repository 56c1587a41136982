//! Which commits other refs hold.

use std::collections::{BTreeSet, HashMap, HashSet};

use bstr::ByteSlice;

use super::{Git, lines_of, oids};
use crate::error::Result;
use crate::model::Oid;

impl Git {
    /// Those of `tips` that no commit in `others` contains, and that no other tip descends from.
    pub fn sole_tips(&self, tips: &[Oid], others: &[Oid]) -> Result<Vec<Oid>> {
        let wanted = tips.iter().map(|tip| format!("{tip}\n^{tip}^@"));
        let input = lines_of(wanted.chain(others.iter().map(|other| format!("^{other}"))));
        self.call("rev-list --stdin").input(input).parse(oids)
    }

    /// The parents of each commit that one of `tips` holds and none of `others` does.
    pub fn parents_above(&self, tips: &[Oid], others: &[Oid]) -> Result<HashMap<Oid, Vec<Oid>>> {
        let input = lines_of(tips) + &lines_of(others.iter().map(|other| format!("^{other}")));
        self.call("rev-list --parents --stdin").input(input).parse(parse_parents)
    }

    /// For each of `tips`, how many commits it contains that none of `others` does.
    pub fn count_each(&self, tips: &[Oid], others: &[Oid]) -> Result<HashMap<Oid, i32>> {
        let parents = self.parents_above(tips, others)?;
        Ok(tips.iter().map(|tip| (*tip, reached_from(*tip, &parents).len() as i32)).collect())
    }

    /// For each of `tips`, those commits themselves.
    pub fn commits_of_each(&self, tips: &[Oid], others: &[Oid]) -> Result<HashMap<Oid, BTreeSet<Oid>>> {
        let parents = if tips.is_empty() { HashMap::new() } else { self.parents_above(tips, others)? };
        Ok(tips.iter().map(|tip| (*tip, reached_from(*tip, &parents).into_iter().collect())).collect())
    }
}

fn parse_parents(output: &[u8]) -> Option<HashMap<Oid, Vec<Oid>>> {
    let parse_one = |line: &[u8]| {
        let mut commits = line.split_str(" ").map(Oid::from_hex);
        Some((commits.next()??, commits.collect::<Option<_>>()?))
    };
    output.lines().map(parse_one).collect()
}

fn reached_from(tip: Oid, parents: &HashMap<Oid, Vec<Oid>>) -> HashSet<Oid> {
    let (mut seen, mut next) = (HashSet::new(), vec![tip]);
    while let Some(commit) = next.pop() {
        if let Some(parents) = parents.get(&commit)
            && seen.insert(commit)
        {
            next.extend(parents);
        }
    }
    seen
}
