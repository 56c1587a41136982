//! The part of a repository's configuration that bears on what a merge gives, less all that names a program.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use xxhash_rust::xxh3::xxh3_128;

use crate::git::Git;
use crate::model::RawText;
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

/// The last value of each setting that bears on a merge.
#[derive(Clone, Debug, Default)]
pub struct MergeSettings {
    values: BTreeMap<&'static str, Vec<u8>>,
    filters: BTreeSet<RawText>,
    drivers: BTreeSet<RawText>,
}

/// Those settings, with the attributes that are in no tree.
#[derive(Clone)]
pub struct MergeRules {
    /// Of all the rest.
    pub digest: u128,
    /// As `git -c` takes them.
    pub(super) settings: Vec<RawText>,
    pub(super) own_attributes: Vec<u8>,
    pub(super) global_attributes: Vec<u8>,
    /// The names of the filters that `git add` would run.
    pub(super) filters: BTreeSet<RawText>,
}

impl MergeSettings {
    /// `record` is one of `git config --list -z`, in which a key alone means true.
    pub(in crate::git) fn note(&mut self, record: &[u8]) {
        let (key, value) = record.split_once_str("\n").unwrap_or((record, b"true"));
        let mut known = FOLLOWED.into_iter().chain(["diff.renames", "diff.algorithm", "core.attributesfile"]);
        self.values.extend(known.find(|known| known.as_bytes() == key).map(|key| (key, value.to_vec())));
        if let Some((name, b"clean" | b"process")) =
            key.strip_prefix(b"filter.").and_then(|rest| rest.rsplit_once_str("."))
        {
            self.filters.insert(RawText::from_bytes(name));
        }
        let driver = key.strip_prefix(b"merge.").and_then(|rest| rest.strip_suffix(b".driver"));
        self.drivers.extend(driver.filter(|name| !name.contains(&b'=')).map(RawText::from_bytes));
    }

    pub fn rules(&self, git: &Git, common_dir: &Path) -> MergeRules {
        let value = |key: &str| self.values.get(key).map(Vec::as_slice);
        let setting = |key: &str, value| RawText::from_bytes(value).after(&format!("{key}="));
        let renames = setting("merge.renames", value("diff.renames").unwrap_or(b"true"));
        let followed = FOLLOWED.iter().filter_map(|key| Some(setting(key, value(key)?)));
        let failing = self.drivers.iter().map(|name| setting(&format!("merge.{name}.driver"), b"exit 1"));
        // Before 2.50, git's merge used the histogram diff whatever was set.
        let algorithm = value("diff.algorithm")
            .filter(|name| !name.eq_ignore_ascii_case(b"histogram") && git.version() >= Some((2, 50)))
            .map(|name| setting("diff.algorithm", name));
        let settings: Vec<RawText> =
            [renames].into_iter().chain(followed).chain(failing).chain(algorithm).collect();
        // Git too carries on without a file of attributes that it cannot read.
        let read = |path: PathBuf| files::read_small(&path).ok().flatten();
        let own_attributes = read(common_dir.join("info/attributes")).unwrap_or_default();
        let global_attributes =
            global_attributes(value("core.attributesfile")).and_then(read).unwrap_or_default();
        let all = postcard::to_stdvec(&(&settings, &own_attributes, &global_attributes, &self.filters));
        let digest = xxh3_128(&all.unwrap_or_default());
        MergeRules { digest, settings, own_attributes, global_attributes, filters: self.filters.clone() }
    }
}

impl MergeRules {
    fn value(&self, key: &str) -> Option<&[u8]> {
        self.settings.iter().find_map(|it| it.bytes().strip_prefix(key.as_bytes())?.strip_prefix(b"="))
    }

    pub(super) fn is_program(&self, driver: &[u8]) -> bool {
        self.value(&format!("merge.{}.driver", driver.as_bstr())).is_some()
    }

    /// Whether files are merged as they are stored, and by the histogram diff.
    pub fn merges_as_usual(&self) -> bool {
        self.value("merge.renormalize").is_none_or(|value| value == b"false")
            && self.diff_algorithm().is_none()
    }

    pub(super) fn diff_algorithm(&self) -> Option<&[u8]> {
        self.value("diff.algorithm")
    }

    pub(super) fn default_driver(&self) -> &[u8] {
        self.value("merge.default").unwrap_or_default()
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
