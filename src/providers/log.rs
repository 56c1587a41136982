//! Reads another program's files. A log can be gigabytes long, and end in half a line.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use serde::de::DeserializeOwned;

use crate::error::{Code, Error, IoContext, Result};
use crate::model::{SessionId, Timestamp};
use crate::os::files;

/// The most that is read from either end of a log.
const REACH: u64 = 2 << 20;
const FIRST_STEP: u64 = 16 << 10;

/// Whether the file is there. Opening a FIFO in its place would wait for ever.
pub fn is_file(path: &Path) -> Result<bool> {
    match files::optional(path.metadata()).cannot("look at", path)? {
        Some(metadata) if !metadata.is_file() => {
            Err(Code::FailedPrecondition.with(format!("{} is not a regular file", path.display())))
        }
        found => Ok(found.is_some()),
    }
}

/// The entries of a folder, if it is there. Sorting thousands would take longer than listing them.
pub fn entries(dir: &Path) -> Result<Vec<PathBuf>> {
    let entries = files::optional(dir.read_dir()).cannot("list", dir)?.into_iter().flatten();
    entries.map(|entry| Ok(entry?.path())).collect::<io::Result<_>>().cannot("list", dir)
}

/// The entries of all these folders. Why one of them cannot be listed is added to `errors`.
pub fn entries_of(dirs: impl IntoIterator<Item = PathBuf>, errors: &mut Vec<Error>) -> Vec<PathBuf> {
    dirs.into_iter()
        .filter_map(|dir| entries(&dir).map_err(|error| errors.push(error)).ok())
        .flatten()
        .collect()
}

/// The GUID at the end of a file's name, such as `ID.jsonl`.
pub fn id_in(path: &Path, suffix: &str) -> Option<SessionId> {
    let stem = path.file_name()?.to_str()?.strip_suffix(suffix)?;
    SessionId::guid(stem.get(stem.len().checked_sub(SessionId::GUID_LENGTH)?..)?)
}

pub struct Log {
    file: File,
    length: u64,
    pub modified_at: Option<Timestamp>,
}

impl Log {
    /// `None` if there is no such file.
    pub fn open(path: &Path) -> Result<Option<Log>> {
        if !is_file(path)? {
            return Ok(None);
        }
        let Some(file) = files::optional(File::open(path)).cannot("read", path)? else { return Ok(None) };
        let metadata = file.metadata().cannot("look at", path)?;
        Ok(Some(Log { file, length: metadata.len(), modified_at: metadata.modified().ok().map(Into::into) }))
    }

    /// Whether reading from one end gets to the other.
    pub fn is_within_reach(&self) -> bool {
        self.length <= REACH
    }

    /// Whether all of it can be read, and it is empty or opens as the known form does. Only then does it
    /// mean something that a line is missing.
    pub fn is_whole_and_opens_with(&mut self, kind: &str) -> bool {
        self.is_within_reach() && self.first_lines().next().is_none_or(|line| line.contains_str(kind))
    }

    /// The last of them may be cut short.
    pub fn first_lines(&mut self) -> impl Iterator<Item = Vec<u8>> {
        let reach = self.file.rewind().map_or(0, |()| REACH);
        BufReader::new((&self.file).take(reach)).split(b'\n').map_while(io::Result::ok)
    }

    /// Newest first. The last of them may have lost its start.
    pub fn last_lines(&mut self) -> impl Iterator<Item = Vec<u8>> {
        let (floor, mut start) = (self.length.saturating_sub(REACH), self.length);
        let mut unread: Vec<u8> = Vec::new();
        std::iter::from_fn(move || {
            loop {
                if let Some(newline) = unread.rfind_byte(b'\n') {
                    let line = unread.split_off(newline + 1);
                    unread.pop();
                    return Some(line);
                }
                if start == floor {
                    return Some(std::mem::take(&mut unread)).filter(|line| !line.is_empty());
                }
                // The steps double, so that a long line is not copied over and over.
                let step = FIRST_STEP.max(unread.len() as u64).min(start - floor);
                start -= step;
                let mut earlier = Vec::with_capacity(step as usize + unread.len());
                self.file.seek(SeekFrom::Start(start)).ok()?;
                (&self.file).take(step).read_to_end(&mut earlier).ok()?;
                earlier.append(&mut unread);
                unread = earlier;
            }
        })
    }
}

/// One line of JSON, if it is whole and has this shape.
pub fn parse<T: DeserializeOwned>(line: &[u8]) -> Option<T> {
    serde_json::from_slice(line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line)).ok()
}

/// The last value of a key in JSON that may be cut at either end. No text inside a string can pass for
/// the key, since its quotes would be escaped there.
pub fn salvage<T: DeserializeOwned>(json: &[u8], key: &str) -> Option<T> {
    let quoted = format!("\"{key}\"");
    json.rfind_iter(&quoted).find_map(|at| {
        let value = json[at + quoted.len()..].trim_ascii_start().strip_prefix(b":")?;
        serde_json::Deserializer::from_slice(value).into_iter().next()?.ok()
    })
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use proptest::prelude::*;

    use super::*;

    fn log_of(bytes: &[u8]) -> Log {
        let mut file = tempfile::NamedTempFile::new().unwrap();
        file.write_all(bytes).unwrap();
        Log::open(file.path()).unwrap().unwrap()
    }

    #[test]
    fn a_line_of_any_length_is_read_only_so_far() {
        let mut log = log_of(&vec![b'x'; 2 * REACH as usize + 1]);
        assert_eq!(log.last_lines().map(|line| line.len() as u64).collect::<Vec<_>>(), [REACH]);
        assert_eq!(log.first_lines().map(|line| line.len() as u64).collect::<Vec<_>>(), [REACH]);
    }

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn both_ends_give_the_same_lines(lengths in prop::collection::vec(1..20_000usize, 0..4)) {
            let lines: Vec<Vec<u8>> = lengths.iter().zip(b'a'..).map(|(length, letter)| vec![letter; *length]).collect();
            let mut log = log_of(&lines.join(&b'\n'));
            prop_assert!(log.last_lines().eq(lines.iter().rev().cloned()));
            prop_assert!(log.first_lines().eq(lines));
        }

        #[test]
        fn a_cut_record_gives_its_own_value_or_none(cwd in "[ -~é]{0,12}", cut in 0..90usize) {
            let json = serde_json::json!({ "cwd": cwd, "text": r#"{"cwd":"/other"}"# }).to_string();
            let is_whole = cut >= json.find(",\"text\":").unwrap();
            let found = salvage::<String>(&json.as_bytes()[..cut.min(json.len())], "cwd");
            prop_assert_eq!(found, is_whole.then_some(cwd));
        }
    }
}
