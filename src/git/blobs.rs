//! Reads blobs.

use std::io::{self, BufRead, Read};

use bstr::ByteSlice;

use super::{Git, lines_of};
use crate::error::Result;
use crate::model::Oid;

/// A blob above this is never held in memory, and is compared by its hash alone.
const MAX_BLOB: u64 = 32 << 20;

/// The blobs that were asked for, one at a time and in that order.
pub struct Texts<'a>(&'a mut dyn BufRead);

impl Texts<'_> {
    /// The next blob's content if it is text, `None` if it is binary or huge.
    pub fn read(&mut self) -> io::Result<Option<Vec<u8>>> {
        Ok(self.read_bytes()?.filter(|content| content.find_byte(0).is_none()))
    }

    /// The next blob's content, or `None` if it is huge.
    pub fn read_bytes(&mut self) -> io::Result<Option<Vec<u8>>> {
        let mut header = String::new();
        self.0.read_line(&mut header)?;
        let Some(size) = header.trim_end().split_once(" blob ").and_then(|(_, size)| size.parse().ok())
        else {
            let id = header.split(' ').next().unwrap_or_default();
            return Err(io::Error::other(format!("the blob {id} is missing from this clone")));
        };
        let mut content = Vec::new();
        if size <= MAX_BLOB {
            content.resize(size as usize, 0);
            self.0.read_exact(&mut content)?;
        } else {
            io::copy(&mut self.0.take(size), &mut io::sink())?;
        }
        self.0.read_exact(&mut [0])?;
        Ok((size <= MAX_BLOB).then_some(content))
    }
}

impl Git {
    /// Lets `reader` take the blobs in turn. Those that it leaves are never held in memory.
    pub fn with_texts<T>(&self, ids: &[Oid], reader: impl FnOnce(&mut Texts) -> io::Result<T>) -> Result<T> {
        if ids.is_empty() {
            return reader(&mut Texts(&mut io::empty()))
                .map_err(|_| super::run::unintelligible("git cat-file"));
        }
        self.call("cat-file --batch --buffer").input(lines_of(ids)).stream(|output| {
            let result = reader(&mut Texts(output));
            io::copy(output, &mut io::sink())?;
            result
        })
    }

    /// Hands each blob to `visit` in turn: its content if it is text, `None` if binary or huge.
    pub fn read_texts(&self, ids: &[Oid], mut visit: impl FnMut(Oid, Option<Vec<u8>>)) -> Result<()> {
        self.with_texts(ids, |texts| {
            for id in ids {
                visit(*id, texts.read()?);
            }
            Ok(())
        })
    }
}
