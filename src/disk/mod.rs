//! Whole directory trees: measuring, listing, copying and deleting them. None of these follows a
//! symlink or leaves the file system that it starts on.

mod clone;
mod copy;
mod delete;
mod inventory;
mod ledger;
mod selection;
mod walk;

pub use clone::{CloneRules, TreeClone};
pub use copy::{copy_tree, create_folders_like, link_file, link_tree};
pub use delete::delete_tree;
pub use inventory::{File, FileEntry, Folder, Inventory};
pub use ledger::{Ledger, Share, SharedFile};
pub use selection::Selection;
pub use walk::{Usage, Walk, walk, walk_and_list, walk_and_list_beside};
