//! Worktrees: finding them, and reading what each holds and how it stands against its base.

pub mod base;
mod checkout;
mod compare;
pub mod detail;
pub mod discover;
mod locate;
mod repository;
mod roots;
pub mod row;
pub mod sequence;
pub mod sizes;
mod survey;
mod working;

pub use checkout::{Checkout, Link, Registration, listed_path, target_of, write_link};
pub use locate::{canonical, locate, worktree_around};
pub use repository::Repository;
pub use roots::IN_TRANSIT;
pub use survey::{Survey, Tracked};
pub use working::{Working, last_written};
