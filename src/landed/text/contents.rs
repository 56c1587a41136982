//! Reads versions of files, one at a time.

use std::io;

use crate::error::Result;
use crate::git::{Blob, Git, Texts};

/// What a tree has at a path. `None` where it has nothing.
pub type Version = Option<Blob>;

#[derive(Default)]
pub struct Content {
    /// Empty where there is no file, or it is not text.
    pub text: Vec<u8>,
    /// Lines that stand for what has none: a file's existence and mode, and content that is not text.
    pub traits: Vec<u8>,
}

/// Gives the versions that were asked for, in that order.
pub trait ContentReader {
    fn read(&mut self) -> io::Result<Content>;
}

struct FromGit<'a, 'b> {
    versions: std::vec::IntoIter<Version>,
    texts: &'a mut Texts<'b>,
}

impl ContentReader for FromGit<'_, '_> {
    fn read(&mut self) -> io::Result<Content> {
        let Some(blob) = self.versions.next().flatten() else { return Ok(Content::default()) };
        let text = if blob.is_file() { self.texts.read()? } else { None };
        let traits = match text {
            Some(_) => format!("\0{}\n", blob.mode),
            None => format!("\0{}\n\0{}\n", blob.mode, blob.id),
        };
        Ok(Content { text: text.unwrap_or_default(), traits: traits.into() })
    }
}

/// Lets `reader` take the versions in turn, from one git.
pub fn read<T>(
    git: &Git,
    versions: Vec<Version>,
    reader: impl FnOnce(&mut dyn ContentReader) -> io::Result<T>,
) -> Result<T> {
    let ids: Vec<_> = versions.iter().flatten().copied().filter(Blob::is_file).map(|blob| blob.id).collect();
    git.with_texts(&ids, |texts| reader(&mut FromGit { versions: versions.into_iter(), texts }))
}

/// For the tests of rules: each text is a version of a file, with `|` between its lines.
#[cfg(test)]
impl<'a, I: Iterator<Item = &'a str>> ContentReader for I {
    fn read(&mut self) -> io::Result<Content> {
        let text = self.next().ok_or(io::ErrorKind::UnexpectedEof)?.replace('|', "\n") + "\n";
        Ok(Content { text: text.into(), traits: Vec::new() })
    }
}
