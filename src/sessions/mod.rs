//! Coding agents' sessions, as the `providers` read them: which worktree each belongs to, where it would launch,
//! and whether its branch label tells the truth.

pub mod advisories;
mod catalog;
pub mod claims;
mod innermost;
pub mod launch_dir;
pub mod overrides;
mod places;
mod session;

pub use self::catalog::{Catalog, InWorktree, Sessions};
pub use self::session::Session;
