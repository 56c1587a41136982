//! Text on its way in from the system or a person, and on its way out to a terminal.

mod os_text;
mod size;
mod terminal;
mod url;

pub use os_text::{DiskPath, OsText, RawText, RefName, RepoPath, path_for_git, path_from_bytes};
pub use size::parse_size;
pub use terminal::{counted, printable, printable_json, shell_word};
pub use url::without_credentials;
