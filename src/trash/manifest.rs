//! `manifest.json`: all that is needed to put one removed worktree back. Every later release must
//! read every format that has been released.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::error::{Code, IoContext, Result};
use crate::model::{Oid, OsText, Timestamp};
use crate::os::files;

const FORMAT: u32 = 1;

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Manifest {
    format: u32,
    pub id: String,
    pub dir: Exact,
    pub removed_at: Timestamp,
    /// What the item takes on disk, once the removal has finished.
    pub size_bytes: Option<i64>,
    pub rebuildable: Vec<Exact>,
    /// `None` for a directory that had no registration of its own.
    pub git: Option<GitState>,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct GitState {
    pub common_dir: Exact,
    /// Where the registration was.
    pub git_dir: Exact,
    /// A commit that reaches every object that the registration needs. Set before the first save.
    pub keeper: Option<Oid>,
    pub head: Option<Oid>,
    pub branch: Option<Exact>,
    /// The branches to make again if they are gone by then.
    pub branches: Vec<(Exact, Oid)>,
    /// Each submodule's path in the worktree, and its git directory's within the registration.
    pub submodules: Vec<(Exact, Exact)>,
}

/// A name that loses no byte in JSON: a string if it is UTF-8, else an array of numbers.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(from = "Spelling", into = "Spelling")]
pub struct Exact(pub OsText);

#[derive(Serialize, Deserialize)]
#[serde(untagged)]
enum Spelling {
    Text(String),
    Bytes(Vec<u8>),
}

impl From<Exact> for Spelling {
    fn from(Exact(name): Exact) -> Spelling {
        String::from_utf8(name.bytes().to_vec())
            .map_or_else(|error| Spelling::Bytes(error.into_bytes()), Spelling::Text)
    }
}

impl From<Spelling> for Exact {
    fn from(spelling: Spelling) -> Exact {
        match spelling {
            Spelling::Text(text) => Exact(OsText::new(text)),
            Spelling::Bytes(bytes) => Exact(OsText::from_bytes(&bytes)),
        }
    }
}

impl Exact {
    pub fn of(path: impl AsRef<Path>) -> Exact {
        Exact(OsText::new(path.as_ref()))
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }
}

impl Manifest {
    pub fn new(dir: &Path, rebuildable: &[PathBuf], git: Option<GitState>) -> Result<Manifest> {
        Ok(Manifest {
            format: FORMAT,
            id: files::random_hex(4)?,
            dir: Exact::of(dir),
            removed_at: Timestamp::now(),
            size_bytes: None,
            rebuildable: rebuildable.iter().map(Exact::of).collect(),
            git,
        })
    }

    pub fn rebuildable(&self) -> Vec<PathBuf> {
        self.rebuildable.iter().map(|path| path.path().to_owned()).collect()
    }

    pub fn read(path: &Path) -> Result<Option<Manifest>> {
        #[derive(Deserialize)]
        struct Versioned {
            format: u32,
        }
        let Some(bytes) = files::optional(std::fs::read(path)).cannot("read", path)? else { return Ok(None) };
        let damaged =
            |error| Code::FailedPrecondition.with(format!("{} is damaged: {error}", path.display()));
        let Versioned { format } = serde_json::from_slice(&bytes).map_err(damaged)?;
        if format > FORMAT {
            let message =
                format!("{} was written by a newer komrad (format {format}); upgrade komrad", path.display());
            return Err(Code::FailedPrecondition.with(message));
        }
        serde_json::from_slice(&bytes).map(Some).map_err(damaged)
    }

    pub fn write(&self, path: &Path) -> Result<()> {
        files::write_atomically(path, &serde_json::to_vec_pretty(self).cannot("write", path)?)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn any_name_survives_json(bytes in prop::collection::vec(prop_oneof![1..128u8, any::<u8>()], 0..8)) {
            let json = serde_json::to_string(&Exact(OsText::from_bytes(&bytes))).unwrap();
            prop_assert_eq!(serde_json::from_str::<Exact>(&json).unwrap().0, OsText::from_bytes(&bytes));
        }
    }
}
