//! The settings in Codex's `config.toml` that move its files.

use std::path::PathBuf;

use crate::error::Result;
use crate::home::{Home, variable};
use crate::os::files;
use crate::providers::provider::Source;

/// Codex does not start with a config that it cannot read, so such a one moves nothing.
fn path_at(home: &Home, source: &Source, keys: &[&str]) -> Option<PathBuf> {
    let text = files::read_text(&source.folder.join("config.toml")).ok()??;
    let config: toml::Value =
        toml::from_str(Some(&text).filter(|text| text.contains(keys[keys.len() - 1]))?).ok()?;
    let path = keys.iter().try_fold(&config, |table, key| table.get(key))?.as_str()?.trim();
    (!path.is_empty()).then(|| source.folder.join(home.expand(path.as_ref())))
}

/// The number in the name is a version, and the highest is in use.
pub fn database(home: &Home, source: &Source) -> Result<Option<PathBuf>> {
    let version = |path: &PathBuf| -> Option<u32> {
        path.file_name()?.to_str()?.strip_prefix("state_")?.strip_suffix(".sqlite")?.parse().ok()
    };
    let moved = path_at(home, source, &["sqlite_home"])
        .or_else(|| variable("CODEX_SQLITE_HOME").filter(|_| source.is_current));
    let paths = files::children(moved.as_ref().unwrap_or(&source.folder))?;
    Ok(paths.into_iter().filter(|path| version(path).is_some()).max_by_key(version))
}

/// A worktree is `ROOT/4HEX/NAME`. A root that a person chose may hold other things too, so of that only the
/// folders with such a name are Codex's.
pub fn worktrees(home: &Home, source: &Source) -> Vec<PathBuf> {
    let chosen = path_at(home, source, &["desktop", "git-worktree-root"]);
    let is_its_own = |folder: &PathBuf| {
        let name = folder.file_name().unwrap_or_default().as_encoded_bytes();
        name.len() == 4 && name.iter().all(u8::is_ascii_hexdigit) && folder.is_dir()
    };
    let folders = chosen.and_then(|root| files::children(&root).ok()).unwrap_or_default();
    folders.into_iter().filter(is_its_own).chain([source.folder.join("worktrees")]).collect()
}
