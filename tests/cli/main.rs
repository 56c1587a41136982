//! The built binary, on real git, SQLite and tmux, in temporary homes. One file for each capability.

mod agents;
mod base;
mod clearing;
mod commands;
mod crashes;
mod failures;
mod landed;
mod landed_random;
mod layouts;
mod listing;
mod manual;
mod mcp;
mod reading;
mod removal;
mod removal_random;
mod risks;
mod serving;
mod sessions;
mod support;
mod trash;
