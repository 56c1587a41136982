//! The few objects that keep a removed worktree's alive.

use std::fs::File;
use std::io::{self};
use std::path::Path;

use bstr::ByteSlice;

use super::{Git, line, lines_of};
use crate::error::{IoContext, Result};
use crate::model::Oid;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum ObjectKind {
    Commit,
    Tree,
    Blob,
}

impl Git {
    /// The objects that these revisions name. Those that name none are skipped.
    pub fn existing_objects(&self, revisions: &[String]) -> Result<Vec<(ObjectKind, Oid)>> {
        let input = lines_of(revisions.iter().map(|revision| format!("{revision}^{{}}")));
        let output = self.call("cat-file --batch-check --buffer").input(input).stdout()?;
        let object = |line: &[u8]| {
            let mut fields = line.split_str(" ");
            let id = Oid::from_hex(fields.next()?)?;
            match fields.next()? {
                b"commit" => Some((ObjectKind::Commit, id)),
                b"tree" => Some((ObjectKind::Tree, id)),
                b"blob" => Some((ObjectKind::Blob, id)),
                _ => None,
            }
        };
        Ok(output.split_str("\n").filter_map(object).collect())
    }

    /// Packs what `keeper` reaches and no branch, tag or remote-tracking branch does.
    pub fn pack_unreferenced(&self, keeper: Oid, pack: &Path) -> Result<()> {
        let others = self.refs()?.direct.into_values().map(|target| format!("^{target}"));
        let mut file = File::create(pack).cannot("write", pack)?;
        let call = self.call("pack-objects --revs --stdout --quiet --missing=allow-any");
        call.input(lines_of([keeper.to_string()].into_iter().chain(others))).stream(|reader| {
            io::copy(reader, &mut file)?;
            file.sync_all()
        })
    }

    pub fn unpack(&self, pack: &Path) -> Result<()> {
        self.call("unpack-objects -q").input(std::fs::read(pack).cannot("read", pack)?).succeed().map(drop)
    }

    /// Whether the repository has every object that `commit` reaches.
    pub fn holds_all_of(&self, commit: Oid) -> Result<bool> {
        // A partial clone may lack blobs. That option also makes git overlook a missing start, so that is asked first.
        let mut call = self.call(
            "rev-list --objects --quiet --missing=allow-promisor --stdin --not --branches --tags --remotes",
        );
        call = call.input(lines_of([commit]));
        Ok(!self.existing_objects(&[commit.to_string()])?.is_empty() && call.output()?.status.success())
    }

    /// Writes a commit from which all of `objects` can be reached.
    pub fn write_keeper(&self, objects: &[(ObjectKind, Oid)], message: &str) -> Result<Oid> {
        let (mut listing, mut parents) = (String::new(), String::new());
        for (kind, id) in objects {
            match kind {
                ObjectKind::Commit => parents += &format!("parent {id}\n"),
                ObjectKind::Tree => listing += &format!("040000 tree {id}\t{id}\n"),
                ObjectKind::Blob => listing += &format!("100644 blob {id}\t{id}\n"),
            }
        }
        let tree = self.call("mktree").input(listing).parse(|output| Oid::from_hex(line(output)))?;
        // Written by hand, it needs no identity, is never signed, and can have any number of parents.
        let identity = format!("komrad <> {} +0000", chrono::Utc::now().timestamp());
        let commit = format!("tree {tree}\n{parents}author {identity}\ncommitter {identity}\n\n{message}\n");
        self.call("hash-object -t commit -w --stdin")
            .input(commit)
            .parse(|output| Oid::from_hex(line(output)))
    }
}
