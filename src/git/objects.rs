//! Objects: reading blobs, and writing the few objects that keep a removed worktree's alive.

use std::fs::File;
use std::io::{self, BufRead, Read};
use std::path::Path;

use bstr::ByteSlice;

use super::{Git, line, lines_of};
use crate::error::{IoContext, Result};
use crate::model::Oid;

/// A blob above this is never held in memory, and is compared by its hash alone.
const MAX_BLOB: u64 = 32 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum ObjectKind {
    Commit,
    Tree,
    Blob,
}

impl Git {
    /// Hands each blob to `visit` in turn: its content if it is text, `None` if binary or huge.
    pub fn read_texts(&self, ids: &[Oid], mut visit: impl FnMut(Oid, Option<Vec<u8>>)) -> Result<()> {
        self.call("cat-file --batch --buffer").input(lines_of(ids)).stream(|reader| {
            let mut header = String::new();
            for id in ids {
                header.clear();
                reader.read_line(&mut header)?;
                let Some(size) =
                    header.trim_end().split_once(" blob ").and_then(|(_, size)| size.parse().ok())
                else {
                    return Err(io::Error::other(format!("this clone does not hold the blob {id}")));
                };
                let mut content = Vec::new();
                if size <= MAX_BLOB {
                    content.resize(size as usize, 0);
                    reader.read_exact(&mut content)?;
                } else {
                    io::copy(&mut reader.by_ref().take(size), &mut io::sink())?;
                }
                reader.read_exact(&mut [0])?;
                visit(*id, (size <= MAX_BLOB && content.find_byte(0).is_none()).then_some(content));
            }
            Ok(())
        })
    }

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
