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

/// Blobs: the common ancestor, ours, theirs.
pub type Triple = [Oid; 3];

impl Git {
    /// The blob that each merge gives, or `None` for a conflict.
    pub fn merge_blobs(&self, triples: &[Triple]) -> Result<Vec<Option<Oid>>> {
        let Some([first, ..]) = triples.first() else { return Ok(Vec::new()) };
        let (stream, mergeable) = self.import_stream(triples)?;
        let mut merged = vec![None; triples.len()];
        if mergeable.is_empty() {
            return Ok(merged);
        }
        let scratch = Scratch::new(first.is_sha256(), self.deadline())?;
        scratch.call("fast-import --quiet --depth=0").input(stream).succeed()?;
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

    /// Three commits for `fast-import`, in which the file named N holds the blobs of triple N, and
    /// the numbers of the triples that are in them: those made of text alone.
    fn import_stream(&self, triples: &[Triple]) -> Result<(Vec<u8>, Vec<usize>)> {
        let ids: Vec<Oid> = triples.iter().flatten().copied().collect::<BTreeSet<_>>().into_iter().collect();
        let (mut stream, mut marks) = (Vec::new(), HashMap::new());
        self.read_texts(&ids, |id, text| {
            let Some(text) = text else { return };
            let mark = marks.len() + 1;
            marks.insert(id, mark);
            stream.extend(format!("blob\nmark :{mark}\ndata {}\n", text.len()).bytes());
            stream.extend(text);
        })?;
        let mergeable: Vec<usize> = (0..triples.len())
            .filter(|index| triples[*index].iter().all(|id| marks.contains_key(id)))
            .collect();
        for (side, branch) in ["ancestor", "ours", "theirs"].into_iter().enumerate() {
            let parent = if side == 0 { "" } else { "from refs/heads/ancestor\n" };
            stream.extend(
                format!("commit refs/heads/{branch}\ncommitter komrad <> {side} +0000\ndata 0\n{parent}")
                    .bytes(),
            );
            for index in &mergeable {
                stream.extend(format!("M 100644 :{} {index}\n", marks[&triples[*index][side]]).bytes());
            }
        }
        Ok((stream, mergeable))
    }
}

fn parse_entry(record: &[u8]) -> Option<(Oid, &[u8])> {
    let (fields, name) = record.split_once_str("\t")?;
    Some((Oid::from_hex(fields.rsplit_once_str(" ")?.1)?, name))
}
