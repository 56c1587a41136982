//! Where programs keep a user's files, unless an XDG variable names another place.

use std::path::{Path, PathBuf};

pub fn config(home: &Path) -> PathBuf {
    home.join(".config")
}

pub fn state(home: &Path) -> PathBuf {
    home.join(".local/state")
}

pub fn local_data(home: &Path) -> PathBuf {
    home.join(if cfg!(target_os = "macos") { "Library/Application Support" } else { ".local/share" })
}
