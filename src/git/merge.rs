//! Many three-way merges of file contents, in one `git merge-tree`.
//!
//! They run in a throwaway repository that holds only the blobs concerned. There no merge driver,
//! attribute or setting of the user's applies, the merge base is ours to choose even on git 2.39,
//! and the real repository is not written to, not even the times of its packs.

use std::collections::{BTreeSet, HashMap};

use bstr::ByteSlice;

use super::run::unintelligible;
use super::scratch::Scratch;
use super::{Git, records};
use crate::error::Result;
use crate::model::Oid;
use crate::os::Deadline;

/// Blobs: the common ancestor, ours, theirs.
pub type Triple = [Oid; 3];

/// Once this much text has been read it is merged, and let go of.
const BATCH_BYTES: usize = 16 << 20;

/// Merges that wait for one scratch repository.
#[derive(Default)]
struct Batch {
    triples: Vec<Triple>,
    /// For `fast-import`, which knows each text in it by a number, its mark.
    stream: Vec<u8>,
    marks: HashMap<Oid, usize>,
}

impl Git {
    /// The blob that each merge gives, or `None` for a conflict.
    pub fn merge_blobs(&self, triples: &[Triple]) -> Result<Vec<Option<Oid>>> {
        let (mut merged, mut batch) = (Vec::new(), Batch::default());
        self.with_texts(triples.as_flattened(), |texts| {
            for triple in triples {
                for id in triple {
                    batch.add_text(*id, texts.read()?);
                }
                batch.triples.push(*triple);
                if batch.stream.len() >= BATCH_BYTES {
                    match std::mem::take(&mut batch).merge(self.deadline()) {
                        Ok(blobs) => merged.extend(blobs),
                        Err(error) => return Ok(Err(error)),
                    }
                }
            }
            Ok(Ok(()))
        })??;
        merged.extend(batch.merge(self.deadline())?);
        Ok(merged)
    }
}

impl Batch {
    fn add_text(&mut self, id: Oid, text: Option<Vec<u8>>) {
        let Some(text) = text.filter(|_| !self.marks.contains_key(&id)) else { return };
        let mark = self.marks.len() + 1;
        self.marks.insert(id, mark);
        self.stream.extend(format!("blob\nmark :{mark}\ndata {}\n", text.len()).bytes());
        self.stream.extend(text);
    }

    /// Adds three commits, in which the file named N holds the blobs of triple N. A triple that is not
    /// text alone is left out. Says whether any is left in.
    fn add_commits(&mut self) -> bool {
        let is_text = |index: &usize| self.triples[*index].iter().all(|id| self.marks.contains_key(id));
        let mergeable: Vec<usize> = (0..self.triples.len()).filter(is_text).collect();
        for (side, branch) in ["ancestor", "ours", "theirs"].into_iter().enumerate() {
            let parent = if side == 0 { "" } else { "from refs/heads/ancestor\n" };
            let header =
                format!("commit refs/heads/{branch}\ncommitter komrad <> {side} +0000\ndata 0\n{parent}");
            self.stream.extend(header.bytes());
            for index in &mergeable {
                let mark = self.marks[&self.triples[*index][side]];
                self.stream.extend(format!("M 100644 :{mark} {index}\n").bytes());
            }
        }
        !mergeable.is_empty()
    }

    fn merge(mut self, deadline: &Deadline) -> Result<Vec<Option<Oid>>> {
        let mut merged = vec![None; self.triples.len()];
        if !self.add_commits() {
            return Ok(merged);
        }
        let scratch = Scratch::new(self.triples[0][0].is_sha256(), deadline)?;
        scratch.call("fast-import --quiet --depth=0").input(self.stream).succeed()?;
        let mut merge = scratch.call("merge-tree --write-tree -z --name-only --no-messages ours theirs");
        let output = merge.output()?;
        let mut fields = records(&output.stdout);
        let tree = fields.next().and_then(Oid::from_hex).ok_or_else(|| merge.failure(&output))?;
        let conflicts: BTreeSet<&[u8]> = fields.collect();

        let listing = scratch.call("ls-tree -z").arg(tree.to_string()).stdout()?;
        for record in records(&listing) {
            let (id, name) = parse_entry(record).ok_or_else(|| unintelligible("git ls-tree"))?;
            if let Some(slot) =
                name.to_str().ok().and_then(|name| merged.get_mut(name.parse::<usize>().ok()?))
            {
                *slot = (!conflicts.contains(name)).then_some(id);
            }
        }
        Ok(merged)
    }
}

fn parse_entry(record: &[u8]) -> Option<(Oid, &[u8])> {
    let (fields, name) = record.split_once_str("\t")?;
    Some((Oid::from_hex(fields.rsplit_once_str(" ")?.1)?, name))
}
