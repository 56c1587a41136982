//! Whole directory trees: measuring, copying and deleting them. None of these follows a symlink or
//! leaves the file system that it starts on.

mod copy;
mod delete;
mod walk;

use std::io;
use std::path::Path;

use walkdir::OpenOptions;
use walkdir::cursor::Dir;
use walkdir::os::unix::OpenOptionsExt;

pub use copy::{copy_tree, rename_new, sync_tree};
pub use delete::{delete_tree, delete_within};
pub use walk::{Landmarks, Usage, Walk, walk};

/// Opens a folder relative to its parent's handle, so depth is not bound by `PATH_MAX`, and a
/// folder that has just been swapped for a symlink is not entered.
fn open_child(parent: &Dir, name: impl AsRef<Path>) -> io::Result<Dir> {
    let mut options = OpenOptions::new();
    options.read(true).custom_flags(rustix::fs::OFlags::NOFOLLOW.bits().cast_signed());
    parent.open_dir_with(name, &options)
}
