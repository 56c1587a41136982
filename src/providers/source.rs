//! Finds the folders that hold a program's records.
//!
//! A variable such as `CODEX_HOME` is set in one shell, and not under cron. So komrad notes each value that
//! it has seen, one file each, and goes on reading that folder until it is gone.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use xxhash_rust::xxh3::xxh3_64;

use super::provider::{Provider, Source};
use crate::home::{Home, variable};
use crate::model::text::path_from_bytes;
use crate::os::files;

impl Source {
    /// Of each program, the current one comes first.
    pub(super) fn all(home: &Home, providers: &[&'static Provider]) -> Vec<Source> {
        let notes = files::children(&home.agent_folders()).unwrap_or_default();
        let mut sources: Vec<Source> = Vec::new();
        for &provider in providers {
            let current = Source::at(home, provider, variable(provider.moved_by.0), true);
            current.remember(home, &notes);
            let noted = notes.iter().filter_map(|note| Source::noted(home, provider, note));
            for source in [current, Source::at(home, provider, None, false)].into_iter().chain(noted) {
                let is_same = |other: &Source| {
                    other.provider.name == provider.name
                        && (other.folder == source.folder
                            || files::resolve(&other.folder) == files::resolve(&source.folder))
                };
                if !sources.iter().any(is_same) {
                    sources.push(source);
                }
            }
        }
        sources.retain(|source| !is_gone(&source.folder));
        sources
    }

    fn at(home: &Home, provider: &'static Provider, value: Option<PathBuf>, is_current: bool) -> Source {
        let folder = match &value {
            Some(value) => value.join(provider.moved_by.1).components().collect(),
            None => home.user.join(provider.folder),
        };
        Source { provider, folder, value, is_current }
    }

    fn remember(&self, home: &Home, notes: &[PathBuf]) {
        let Some(value) = self.value.as_ref().filter(|value| value.is_absolute()) else { return };
        let value = value.as_os_str().as_encoded_bytes();
        let note = home.agent_folders().join(format!("{:016x}.{}", xxh3_64(value), self.provider.name));
        if !notes.contains(&note) && self.folder.read_dir().is_ok() {
            // A read must work where nothing can be written, as in a sandbox.
            let _ = files::create_private_dir(&home.agent_folders())
                .and_then(|()| files::write_atomically(&note, value));
        }
    }

    fn noted(home: &Home, provider: &'static Provider, note: &Path) -> Option<Source> {
        note.extension().filter(|name| *name == provider.name)?;
        let value = path_from_bytes(&files::read_small(note).ok()??);
        let source = Source::at(home, provider, Some(value), false);
        if is_gone(&source.folder) {
            let _ = std::fs::remove_file(note);
        }
        Some(source).filter(|source| source.folder.is_absolute())
    }

    /// The command that runs the program on this folder.
    pub fn command(&self, arguments: &[String]) -> Vec<OsString> {
        let name = self.provider.moved_by.0;
        let mut words: Vec<OsString> = match &self.value {
            _ if self.is_current => Vec::new(),
            Some(value) => {
                vec!["env".into(), [name.as_ref(), value.as_os_str()].join(std::ffi::OsStr::new("="))]
            }
            None => vec!["env".into(), "-u".into(), name.into()],
        };
        words.push(self.provider.command.into());
        words.extend(arguments.iter().map(OsString::from));
        words
    }
}

fn is_gone(folder: &Path) -> bool {
    matches!(files::exists(folder), Ok(false))
}
