//! Makes up commits. Their parents choose the merge base, for which git 2.39 has no option.

use std::fmt::Write;

use super::MergeRepository;
use crate::error::Result;
use crate::git::{Blob, oids};
use crate::model::{Oid, RepoPath};
use crate::os::parallel::lock;

/// Later than any real commit, as git's search for a merge base expects of a child. It never changes, so
/// the same draft always gets the same hash.
const DATE: &str = "4000000000 +0000";

#[derive(Default)]
pub struct Draft {
    pub parents: Vec<Oid>,
    /// Left out: that of the first parent.
    pub tree: Option<Oid>,
    /// Laid over the tree in this order. `None` deletes.
    pub edits: Vec<(RepoPath, Option<Blob>)>,
}

impl MergeRepository {
    pub fn commit(&self, drafts: &[Draft]) -> Result<Vec<Oid>> {
        if drafts.is_empty() {
            return Ok(Vec::new());
        }
        let stream: String = drafts.iter().map(import_commands).collect();
        // Two imports of the same drafts would write one pack, and the second would fail.
        let _alone = lock(&self.importing);
        self.with_every_object(|| {
            let call = self.scratch.call("fast-import --quiet --depth=0").input(stream.as_str());
            call.parse(|output| oids(output).filter(|ids| ids.len() == drafts.len()))
        })
    }
}

/// The closing `reset` leaves no ref to write.
fn import_commands(draft: &Draft) -> String {
    let mut commands = format!("commit refs/draft\nmark :1\ncommitter komrad <> {DATE}\ndata 0\n");
    for (index, parent) in draft.parents.iter().enumerate() {
        commands += &format!("{} {parent}\n", if index == 0 { "from" } else { "merge" });
    }
    commands.extend(draft.tree.map(|tree| format!("M 040000 {tree} \"\"\n")));
    for (path, blob) in &draft.edits {
        commands += &match blob {
            Some(Blob { mode, id }) => format!("M {mode:o} {id} {}\n", quoted(path)),
            None => format!("D {}\n", quoted(path)),
        };
    }
    commands + "\nget-mark :1\nreset refs/draft\n\n"
}

fn quoted(path: &RepoPath) -> String {
    let mut quoted = String::from('"');
    for byte in path.bytes() {
        let _ = write!(quoted, "\\{byte:03o}");
    }
    quoted + "\""
}
