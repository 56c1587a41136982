//! Worktrees: finding them, and reading what each holds and how it stands against its base.

mod ancestry;
pub mod base;
mod branch_log;
pub mod compare;
mod comparison;
pub mod detail;
pub mod discover;
pub mod environment;
mod fork;
mod label;
mod landed_as;
mod link;
mod locate;
pub mod names;
mod opened;
mod paths;
pub mod pull_requests;
mod reflog;
mod repository;
mod roots;
pub mod row;
pub mod sequence;
mod settings;
pub mod sizes;

pub use branch_log::BranchLog;
pub use label::{label, labels};
pub use link::{Link, LocatedWorktree, Registration, folder_of, listed_path, target_of, write_link};
pub use locate::locate;
pub use opened::OpenedWorktree;
pub use paths::{MAX_PATH_BYTES, canonical, worktree_around};
pub use repository::{Asked, Repository};
pub use roots::IN_TRANSIT;

/// What a project's main branch is called, the likeliest name first.
pub const USUAL_DEFAULTS: [&str; 4] = ["main", "master", "trunk", "develop"];
