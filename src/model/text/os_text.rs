//! Names and paths as the system holds them. Each kind has a type of its own, so that the compiler refuses
//! one where another is meant.

use std::borrow::Cow;
use std::ffi::{OsStr, OsString};
use std::fmt;
use std::marker::PhantomData;
use std::path::{Component, MAIN_SEPARATOR_STR, Path, PathBuf};

use bstr::ByteSlice;
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::error::{Code, Result};

/// A branch, a remote or a ref. Where git takes a revision, as for a base, it may also be a hash.
pub type RefName = OsText<kind::Ref>;

/// A path as git spells it: from the top of a worktree, which is the empty path, with `/` between names.
/// Git ends some folders with a `/`.
pub type RepoPath = OsText<kind::Repo>;

/// A path as the file system spells it.
pub type DiskPath = OsText<kind::Disk>;

/// What is none of the other three, such as a config value, or may be any of them, such as a word that the
/// user typed or the target of a step.
pub type RawText = OsText<kind::Raw>;

pub mod kind {
    #[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
    pub struct Ref;
    #[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
    pub struct Repo;
    #[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
    pub struct Disk;
    #[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
    pub struct Raw;

    /// The kinds that can be given to the file system as they are.
    pub trait AsPath {}
    impl AsPath for Disk {}
    impl AsPath for Raw {}
}

/// What the kinds share. It keeps its real bytes and sorts by them; in JSON, bytes that are not UTF-8
/// become U+FFFD.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct OsText<Kind>(OsString, PhantomData<Kind>);

impl<Kind> OsText<Kind> {
    /// Nothing is lost on Unix, where a name is any bytes.
    pub fn from_bytes(bytes: &[u8]) -> Self {
        bytes.to_os_str_lossy().into_owned().into()
    }

    /// Blank is none.
    pub fn trimmed(bytes: &[u8]) -> Option<Self> {
        Some(Self::from_bytes(bytes.trim_ascii())).filter(|name| !name.is_empty())
    }

    pub fn bytes(&self) -> &[u8] {
        self.0.as_encoded_bytes()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// `prefix` and then this, as in git's argument `:(literal)PATH`.
    pub fn after(&self, prefix: &str) -> RawText {
        RawText::from_bytes(&[prefix.as_bytes(), self.bytes()].concat())
    }
}

impl<Kind: kind::AsPath> OsText<Kind> {
    pub fn path(&self) -> &Path {
        Path::new(&self.0)
    }
}

impl RefName {
    pub fn new(name: impl AsRef<str>) -> RefName {
        OsString::from(name.as_ref()).into()
    }

    pub fn with_prefix(&self, prefix: &str) -> RefName {
        self.after(prefix).0.into()
    }

    pub fn strip_prefix(&self, prefix: &str) -> Option<RefName> {
        self.bytes().strip_prefix(prefix.as_bytes()).map(RefName::from_bytes)
    }

    /// Git cannot have both `a` and `a/b`.
    pub fn clashes_with(&self, other: &RefName) -> bool {
        is_within(self.bytes(), other.bytes()) || is_within(other.bytes(), self.bytes())
    }

    /// Where git keeps the reflog of this full name, unless the repository uses reftable.
    pub fn log_file(&self, git_dir: &Path) -> PathBuf {
        git_dir.join("logs").join(&self.0)
    }
}

impl RepoPath {
    pub fn new(path: impl AsRef<str>) -> RepoPath {
        OsString::from(path.as_ref()).into()
    }

    /// From a path on disk that is relative to the top. One that is absolute or has a `..` is refused.
    pub fn from_relative(path: impl AsRef<Path>) -> Result<RepoPath> {
        let path = path.as_ref();
        let names = path.components().map(|part| match part {
            Component::Normal(name) => Ok(name.as_encoded_bytes()),
            _ => Err(Code::InvalidArgument.with(format!("{} is not a path in a worktree", path.display()))),
        });
        Ok(RepoPath::from_bytes(&names.collect::<Result<Vec<_>>>()?.join(&b'/')))
    }

    pub fn from_each(paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Result<Vec<RepoPath>> {
        paths.into_iter().map(RepoPath::from_relative).collect()
    }

    /// Where it is in the worktree at `top`. An empty `top` gives a relative path.
    pub fn on_disk(&self, top: impl AsRef<Path>) -> PathBuf {
        top.as_ref().join(with_own_separators(self.bytes()).to_path_lossy())
    }

    pub fn join(&self, inner: &RepoPath) -> RepoPath {
        let slash: &[u8] = if self.is_empty() { b"" } else { b"/" };
        RepoPath::from_bytes(&[self.names(), slash, inner.bytes()].concat())
    }

    pub fn file_name(&self) -> &[u8] {
        self.names().rsplit_str("/").next().unwrap_or_default()
    }

    pub fn parent(&self) -> Option<RepoPath> {
        let (folder, _) = self.names().rsplit_once_str("/").unwrap_or_default();
        (!self.is_empty()).then(|| RepoPath::from_bytes(folder))
    }

    /// Itself, and then each folder above it up to the top. None ends with a `/`.
    pub fn ancestors(&self) -> impl Iterator<Item = RepoPath> + use<> {
        std::iter::successors(Some(RepoPath::from_bytes(self.names())), RepoPath::parent)
    }

    /// By whole names: `ab` does not start with `a`.
    pub fn starts_with(&self, folder: &RepoPath) -> bool {
        folder.is_empty() || is_within(self.bytes(), folder.names())
    }

    /// Without a folder's last `/`.
    fn names(&self) -> &[u8] {
        self.bytes().strip_suffix(b"/").unwrap_or(self.bytes())
    }
}

impl DiskPath {
    pub fn new(path: impl AsRef<Path>) -> DiskPath {
        let path = path.as_ref().as_os_str();
        if cfg!(windows) && path.as_encoded_bytes().contains(&b'/') {
            return path_from_bytes(path.as_encoded_bytes()).into_os_string().into();
        }
        path.to_owned().into()
    }
}

impl RawText {
    pub fn new(text: impl AsRef<OsStr>) -> RawText {
        text.as_ref().to_owned().into()
    }
}

fn is_within(name: &[u8], folder: &[u8]) -> bool {
    matches!(name.strip_prefix(folder), Some([] | [b'/', ..]))
}

/// From a path as git or another program has written it.
pub fn path_from_bytes(bytes: &[u8]) -> PathBuf {
    DiskPath::from_bytes(&with_own_separators(bytes)).0.into()
}

/// For git's own files, in which a path has `/` on every system.
pub fn path_for_git(path: &Path) -> Vec<u8> {
    path.as_os_str().as_encoded_bytes().replace(MAIN_SEPARATOR_STR, "/")
}

fn with_own_separators(path: &[u8]) -> Cow<'_, [u8]> {
    if cfg!(windows) { path.replace("/", MAIN_SEPARATOR_STR).into() } else { path.into() }
}

impl<Kind> From<OsString> for OsText<Kind> {
    fn from(text: OsString) -> Self {
        OsText(text, PhantomData)
    }
}

impl<Kind> AsRef<OsStr> for OsText<Kind> {
    fn as_ref(&self) -> &OsStr {
        &self.0
    }
}

impl<Kind: kind::AsPath> AsRef<Path> for OsText<Kind> {
    fn as_ref(&self) -> &Path {
        self.path()
    }
}

impl<Kind> fmt::Display for OsText<Kind> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.pad(&self.0.to_string_lossy())
    }
}

impl<Kind> fmt::Debug for OsText<Kind> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(formatter)
    }
}

impl<Kind> JsonSchema for OsText<Kind> {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        String::schema_name()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        String::json_schema(generator)
    }
}

impl<Kind> Serialize for OsText<Kind> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if serializer.is_human_readable() {
            serializer.serialize_str(&self.0.to_string_lossy())
        } else {
            serializer.serialize_bytes(self.bytes())
        }
    }
}

impl<'de, Kind> Deserialize<'de> for OsText<Kind> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        if !deserializer.is_human_readable() {
            return <&[u8]>::deserialize(deserializer).map(Self::from_bytes);
        }
        let text = String::deserialize(deserializer)?;
        if text.contains('\0') {
            return Err(serde::de::Error::custom("a path or a name cannot hold a NUL character"));
        }
        Ok(OsString::from(text).into())
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn a_repo_path_splits_as_a_path_on_disk_does(text in "([ab]{1,2}/){0,3}[ab]{0,2}", other in "([ab]/){0,2}a?") {
            let (path, folder, on_disk) = (RepoPath::new(&text), RepoPath::new(&other), Path::new(&text));
            prop_assert_eq!(Vec::from_iter(path.ancestors()), RepoPath::from_each(on_disk.ancestors()).unwrap());
            prop_assert_eq!(path.file_name(), on_disk.file_name().unwrap_or_default().as_encoded_bytes());
            prop_assert_eq!(path.starts_with(&folder), on_disk.starts_with(&other));
            prop_assert_eq!(folder.join(&path).on_disk("/top"), Path::new("/top").join(&other).join(&text));
        }
    }

    #[test]
    fn a_path_that_may_lead_out_is_no_repo_path() {
        for path in ["/a", "../a", "a/../../b"] {
            assert!(RepoPath::from_relative(path).is_err(), "{path}");
        }
    }
}
