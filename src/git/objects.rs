//! Looks objects up, and reads blobs.

use std::collections::HashSet;
use std::fmt::Display;
use std::io::{self, BufRead, Read};

use bstr::ByteSlice;

use super::{Git, lines_of, records};
use crate::error::Result;
use crate::model::{Oid, RefName, RepoPath};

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

    /// The object that each of these revisions names, if it is here.
    pub fn objects_named(&self, revisions: &[RefName]) -> Result<Vec<Option<Oid>>> {
        self.call_without_checkout("cat-file --batch-check=%(objectname) --buffer")
            .input(bstr::concat(revisions.iter().flat_map(|revision| [revision.bytes(), b"\n"])))
            .parse(|output| {
                Some(Vec::from_iter(ByteSlice::lines(output).map(Oid::from_hex)))
                    .filter(|ids| ids.len() == revisions.len())
            })
    }

    /// Those of `ids` that are here.
    pub fn present(&self, ids: impl IntoIterator<Item = Oid>) -> Result<HashSet<Oid>> {
        let names: Vec<RefName> = ids.into_iter().map(|id| RefName::new(id.to_string())).collect();
        if names.is_empty() {
            return Ok(HashSet::new());
        }
        Ok(self.objects_named(&names)?.into_iter().flatten().collect())
    }

    /// Those of `ids` that are here once a partial clone has fetched what it lacks, as it would for a checkout.
    pub fn present_or_fetched(&self, ids: impl IntoIterator<Item = Oid>) -> Result<HashSet<Oid>> {
        let call =
            self.call_without_checkout("cat-file --batch-check=%(objectname) --buffer").without_hooks();
        Ok(ByteSlice::lines(&call.online().input(lines_of(ids)).stdout()?[..])
            .filter_map(Oid::from_hex)
            .collect())
    }

    /// Hands `visit` the place of each blob in `ids` and its content, however large.
    pub fn each_blob(
        &self,
        ids: &[Oid],
        mut visit: impl FnMut(usize, &mut dyn Read) -> io::Result<()>,
    ) -> Result<()> {
        self.call_without_checkout("cat-file --batch=%(objectsize) --buffer").input(lines_of(ids)).stream(
            |reader| {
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
            },
        )
    }

    /// The regular files of a commit as (path, blob, length), less those that a partial clone lacks.
    pub fn files_of(&self, commit: impl Display) -> Result<Vec<(RepoPath, Oid, u64)>> {
        let file = |record: &[u8]| {
            let (fields, path) = record.split_once_str("\t")?;
            let [mode, _, id, length] = fields.fields_with(|byte| byte == ' ').collect::<Vec<_>>()[..] else {
                return None;
            };
            mode.starts_with(b"100").then_some((
                RepoPath::from_bytes(path),
                Oid::from_hex(id)?,
                length.to_str().ok()?.parse().ok()?,
            ))
        };
        let output = self
            .call_without_checkout("ls-tree -r -z --long --full-tree")
            .arg(commit.to_string())
            .output()?;
        Ok(if output.status.success() {
            records(&output.stdout).filter_map(file).collect()
        } else {
            Vec::new()
        })
    }

    /// The paths whose content in the index is not HEAD's.
    pub fn staged_paths(&self, head: Option<Oid>) -> Result<Vec<RepoPath>> {
        let call = match head {
            Some(head) => self
                .call_without_checkout("diff-index --cached -z --name-only --no-renames --diff-filter=d")
                .arg(head.to_string())
                .arg("--"),
            None => self.call_without_checkout("ls-files -z"),
        };
        Ok(records(&call.stdout()?).map(RepoPath::from_bytes).collect())
    }

    pub fn write_empty_blob(&self) -> Result<()> {
        self.call("hash-object -w --stdin").succeed().map(drop)
    }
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
