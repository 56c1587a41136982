//! Linux and macOS.

mod attributes;
pub mod clock;
pub mod clone;
pub mod entries;
pub mod file_system;
pub mod files;
pub mod folders;
pub mod groups;
pub mod pipes;
pub mod signals;
pub mod socket;
mod stat;
pub mod temporary;
pub mod terminal;
