//! The part of a repository's configuration that bears on what a merge gives, less all that names a program.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use serde::Serialize;

use crate::error::Result;
use crate::git::{Git, records};
use crate::model::OsText;
use crate::model::text::path_from_bytes;
use crate::os::files;

/// Git falls back on its text merge where an attribute or `merge.default` names a driver that it lacks.
const FOLLOWED: [&str; 12] = [
    "core.autocrlf",
    "core.eol",
    "core.filemode",
    "core.ignorecase",
    "core.precomposeunicode",
    "core.symlinks",
    "diff.renamelimit",
    "merge.default",
    "merge.directoryrenames",
    "merge.renamelimit",
    "merge.renames",
    "merge.renormalize",
];

#[derive(Clone, Serialize)]
pub struct Rules {
    /// As `git -c` takes them.
    pub(super) settings: Vec<OsText>,
    pub(super) own_attributes: Vec<u8>,
    pub(super) global_attributes: Vec<u8>,
    /// The names of the filters that `git add` would run.
    pub(super) filters: BTreeSet<OsText>,
}

impl Git {
    pub fn merge_rules(&self, common_dir: &Path) -> Result<Rules> {
        let listed = self.call("config --list -z").stdout()?;
        // A later value overrules an earlier one, and a key alone means true.
        let values: BTreeMap<&[u8], &[u8]> =
            records(&listed).map(|record| record.split_once_str("\n").unwrap_or((record, b"true"))).collect();
        let value = |key: &str| values.get(key.as_bytes()).copied();
        let setting = |key: &str, value| OsText::from_bytes(value).with_prefix(&format!("{key}="));

        let renames = setting("merge.renames", value("diff.renames").unwrap_or(b"true"));
        let followed = FOLLOWED.iter().filter_map(|key| Some(setting(key, value(key)?)));
        let filter_name = |key: &&[u8]| {
            let (name, variable) = key.strip_prefix(b"filter.")?.rsplit_once_str(".")?;
            matches!(variable, b"clean" | b"process").then(|| OsText::from_bytes(name))
        };
        // Git too carries on without a file of attributes that it cannot read.
        let read = |path: PathBuf| files::read_small(&path).ok().flatten();
        Ok(Rules {
            settings: [renames].into_iter().chain(followed).collect(),
            own_attributes: read(common_dir.join("info/attributes")).unwrap_or_default(),
            global_attributes: global_attributes(value("core.attributesfile"))
                .and_then(read)
                .unwrap_or_default(),
            filters: values.keys().filter_map(filter_name).collect(),
        })
    }
}

fn global_attributes(configured: Option<&[u8]>) -> Option<PathBuf> {
    let Some(configured) = configured else {
        let stated = std::env::var_os("XDG_CONFIG_HOME").filter(|dir| !dir.is_empty()).map(PathBuf::from);
        return Some(stated.or_else(|| Some(std::env::home_dir()?.join(".config")))?.join("git/attributes"));
    };
    match configured.strip_prefix(b"~/") {
        Some(rest) => Some(std::env::home_dir()?.join(path_from_bytes(rest))),
        None => Some(path_from_bytes(configured)),
    }
}
