//! Where programs keep a user's files, unless an XDG variable names another place.

use std::path::{Path, PathBuf};

pub use local_data as state;

pub fn config(home: &Path) -> PathBuf {
    named_by("APPDATA").unwrap_or_else(|| home.join(r"AppData\Roaming"))
}

pub fn local_data(home: &Path) -> PathBuf {
    named_by("LOCALAPPDATA").unwrap_or_else(|| home.join(r"AppData\Local"))
}

fn named_by(variable: &str) -> Option<PathBuf> {
    std::env::var_os(variable).map(PathBuf::from).filter(|path| path.is_absolute())
}
