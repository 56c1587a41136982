//! Turns the caller's variables from another worktree to this one. With the primary checkout's virtual environment
//! active, tests would run that checkout's code, and `pip install -e .` would make it run this one's.

use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::link::repository_of;
use crate::os::files;

pub const SEARCH_PATHS: [&str; 3] = ["VIRTUAL_ENV", "PYTHONPATH", "NODE_PATH"];

/// Of `PATH`, only the virtual environment's folder moves.
pub fn leading_into(dir: &Path, mut environment: Vec<(OsString, OsString)>) -> Vec<(OsString, OsString)> {
    let active = env::var_os("VIRTUAL_ENV").map(PathBuf::from);
    environment.retain_mut(|(name, value)| {
        let is_path = name.eq_ignore_ascii_case("PATH");
        if is_path || SEARCH_PATHS.iter().any(|known| name == known) {
            let moves =
                |path: &&PathBuf| !is_path || active.as_deref().is_some_and(|it| path.parent() == Some(it));
            let own =
                |path: PathBuf| Some(&path).filter(moves).and_then(|it| same_in(dir, it)).unwrap_or(path);
            *value = env::join_paths(env::split_paths(value).map(own)).unwrap_or_else(|_| value.clone());
        }
        // Installers refuse an environment that has yet to be made.
        name != "VIRTUAL_ENV" || Path::new(value).exists()
    });
    environment
}

/// `None` unless `path` leads into a worktree of the same repository.
fn same_in(dir: &Path, path: &Path) -> Option<PathBuf> {
    let (path, own) = (path.is_absolute().then(|| files::resolve(path))?, repository_of(dir)?);
    let top = path.ancestors().find(|top| repository_of(top).as_ref() == Some(&own))?;
    Some(dir.join(path.strip_prefix(top).ok()?))
}
