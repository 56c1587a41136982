//! Names as the system holds them, and as a terminal may be shown them.

mod size;

use std::borrow::Cow;
use std::ffi::{OsStr, OsString};
use std::fmt;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

pub use size::parse_size;

/// A path or a ref name. It keeps its real bytes and sorts by them; in JSON, bytes that are not
/// UTF-8 become U+FFFD.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct OsText(OsString);

impl OsText {
    pub fn bytes(&self) -> &[u8] {
        self.0.as_encoded_bytes()
    }

    pub fn path(&self) -> &Path {
        Path::new(&self.0)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn with_prefix(&self, prefix: &str) -> OsText {
        OsText::from_bytes(&[prefix.as_bytes(), self.bytes()].concat())
    }

    pub fn strip_prefix(&self, prefix: &str) -> Option<OsText> {
        self.bytes().strip_prefix(prefix.as_bytes()).map(OsText::from_bytes)
    }

    /// Nothing is lost on Unix, where a name is any bytes.
    pub fn from_bytes(bytes: &[u8]) -> OsText {
        OsText(bytes.to_os_str_lossy().into_owned())
    }

    /// Blank is none.
    pub fn trimmed(bytes: &[u8]) -> Option<OsText> {
        Some(OsText::from_bytes(bytes.trim_ascii())).filter(|name| !name.is_empty())
    }

    pub fn new(text: impl AsRef<OsStr>) -> OsText {
        OsText(text.as_ref().to_owned())
    }
}

pub fn path_from_bytes(bytes: &[u8]) -> PathBuf {
    OsText::from_bytes(bytes).0.into()
}

impl From<OsString> for OsText {
    fn from(text: OsString) -> OsText {
        OsText(text)
    }
}

impl AsRef<OsStr> for OsText {
    fn as_ref(&self) -> &OsStr {
        &self.0
    }
}

impl AsRef<Path> for OsText {
    fn as_ref(&self) -> &Path {
        self.path()
    }
}

impl fmt::Display for OsText {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.pad(&self.0.to_string_lossy())
    }
}

impl fmt::Debug for OsText {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(formatter)
    }
}

impl Serialize for OsText {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if serializer.is_human_readable() {
            serializer.serialize_str(&self.0.to_string_lossy())
        } else {
            serializer.serialize_bytes(self.bytes())
        }
    }
}

impl<'de> Deserialize<'de> for OsText {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<OsText, D::Error> {
        if !deserializer.is_human_readable() {
            return <&[u8]>::deserialize(deserializer).map(OsText::from_bytes);
        }
        let text = String::deserialize(deserializer)?;
        if text.contains('\0') {
            return Err(serde::de::Error::custom("a path or a name cannot hold a NUL character"));
        }
        Ok(OsText(text.into()))
    }
}

impl JsonSchema for OsText {
    fn schema_name() -> Cow<'static, str> {
        String::schema_name()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        String::json_schema(generator)
    }

    fn inline_schema() -> bool {
        true
    }
}

/// Spells out the characters that would move the cursor, restyle a terminal or reorder a line.
pub fn printable(text: impl fmt::Display) -> String {
    let mut shown = String::new();
    for character in text.to_string().chars() {
        let reorders = matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        if character.is_control() || reorders {
            shown.extend(character.escape_default());
        } else {
            shown.push(character);
        }
    }
    shown
}

/// One word of a command that a person may paste into a shell.
pub fn shell_word(word: impl AsRef<OsStr>) -> String {
    let bytes = word.as_ref().as_encoded_bytes();
    let plain = |byte: &u8| byte.is_ascii_alphanumeric() || b"/._-+:,@".contains(byte);
    match str::from_utf8(bytes) {
        Ok(text) if !text.is_empty() && bytes.iter().all(plain) => text.to_owned(),
        Ok(text) if printable(text) == text => format!("'{}'", text.replace('\'', r"'\''")),
        _ => format!("$'{}'", bytes.escape_ascii()),
    }
}

/// Cuts the middle out of a text of more than `most` bytes. The end of a message often has its cause.
pub fn abridged(text: &str, most: usize) -> String {
    if text.len() <= most {
        return text.to_owned();
    }
    let start = &text[..text.floor_char_boundary(most / 2)];
    let end = &text[text.ceil_char_boundary(text.len() - most / 2)..];
    format!("{start} … {end}")
}

/// "1 commit", "2 commits".
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn control_and_reordering_characters_are_spelled_out() {
        assert_eq!(printable("a\x1b[2J\n\u{9b}\u{202e}é"), r"a\u{1b}[2J\n\u{9b}\u{202e}é");
    }

    #[test]
    fn shell_words_are_quoted_only_where_needed() {
        assert_eq!(shell_word("/a/b-c"), "/a/b-c");
        assert_eq!(shell_word("it's $HOME"), r"'it'\''s $HOME'");
        assert_eq!(shell_word(OsText::from_bytes(b"a\n\xff'")), r"$'a\n\xff\''");
        assert_eq!(shell_word(""), "''");
    }
}
