//! Names as the system holds them.

use std::ffi::{OsStr, OsString};
use std::fmt;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// A path or a ref name. It keeps its real bytes and sorts by them; in JSON, bytes that are not
/// UTF-8 become U+FFFD.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash, JsonSchema)]
#[schemars(with = "String", inline, description = "")]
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
