//! The base and the branch as git records them, read once and indexed.

pub mod bases;
pub mod branch;
pub mod mainline;
mod numbers;
pub mod objects;
pub mod revert_messages;
pub mod rounds;
pub mod timeline;
