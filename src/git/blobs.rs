//! Reads blobs.

use std::io::{self, BufRead, Read};

use bstr::ByteSlice;

use super::{Git, lines_of};
use crate::error::Result;
use crate::model::Oid;

/// A blob above this is never held in memory, and is compared by its hash alone.
const MAX_BLOB: u64 = 32 << 20;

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
}
