//! The few objects that keep a removed worktree's alive.

use std::fs::File;
use std::io::{self, BufRead, Read};
use std::path::Path;

use bstr::ByteSlice;

use super::{Git, line, lines_of, oids, records};
use crate::error::{IoContext, Result};
use crate::model::{Oid, OsText};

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

    /// Packs what `wanted` reach and `trusted` do not.
    pub fn pack(&self, wanted: &[Oid], trusted: &[Oid], pack: &Path) -> Result<()> {
        let mut file = File::create(pack).cannot("write", pack)?;
        let call = self.call("pack-objects --revs --stdout --quiet --missing=allow-any");
        call.input(range(wanted, trusted)).stream(|reader| {
            io::copy(reader, &mut file)?;
            file.sync_all()
        })
    }

    /// The blobs shorter than `limit` that `tip` reaches and `trusted` do not.
    pub fn small_blobs(&self, tip: Oid, trusted: &[Oid], limit: u64) -> Result<Vec<Oid>> {
        self.call("rev-list --objects --no-object-names --stdin --missing=allow-any --filter-provided-objects --filter=object:type=blob")
            .arg(format!("--filter=blob:limit={limit}"))
            .input(range(&[tip], trusted))
            .parse(oids)
    }

    /// Hands `visit` the place of each blob in `ids` and its content, however large.
    pub fn each_blob(
        &self,
        ids: &[Oid],
        mut visit: impl FnMut(usize, &mut dyn Read) -> io::Result<()>,
    ) -> Result<()> {
        self.call("cat-file --batch=%(objectsize) --buffer").input(lines_of(ids)).stream(|reader| {
            for (index, id) in ids.iter().enumerate() {
                let mut header = String::new();
                reader.read_line(&mut header)?;
                let length = header
                    .trim_end()
                    .parse()
                    .map_err(|_| io::Error::other(format!("the repository lacks the blob {id}")))?;
                let mut content = Exactly(reader.by_ref().take(length));
                visit(index, &mut content)?;
                io::copy(&mut content, &mut io::sink())?;
                reader.read_exact(&mut [0])?;
            }
            Ok(())
        })
    }

    /// The regular files of a commit as (path, blob, length), less those that a partial clone lacks.
    pub fn files_of(&self, commit: Oid) -> Result<Vec<(OsText, Oid, u64)>> {
        let file = |record: &[u8]| {
            let (fields, path) = record.split_once_str("\t")?;
            let [mode, _, id, length] = fields.fields_with(|byte| byte == ' ').collect::<Vec<_>>()[..] else {
                return None;
            };
            mode.starts_with(b"100").then_some((
                OsText::from_bytes(path),
                Oid::from_hex(id)?,
                length.to_str().ok()?.parse().ok()?,
            ))
        };
        let output = self.call("ls-tree -r -z --long --full-tree").arg(commit.to_string()).output()?;
        Ok(if output.status.success() {
            records(&output.stdout).filter_map(file).collect()
        } else {
            Vec::new()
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

fn range(wanted: &[Oid], trusted: &[Oid]) -> String {
    lines_of(wanted.iter().map(Oid::to_string).chain(trusted.iter().map(|id| format!("^{id}"))))
}

/// Fails where git has died part-way, so that half a blob never passes for a whole one.
struct Exactly<R>(io::Take<R>);

impl<R: Read> Read for Exactly<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match self.0.read(buffer)? {
            0 if self.0.limit() > 0 && !buffer.is_empty() => Err(io::ErrorKind::UnexpectedEof.into()),
            count => Ok(count),
        }
    }
}
