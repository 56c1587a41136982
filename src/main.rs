//! komrad reads git worktrees exactly, and removes them without losing work.
//! docs/architecture.md shows how a request passes through these modules.

mod build_output;
mod cache;
mod cleanup;
mod cli;
mod config;
mod conflicts;
mod context;
mod create;
mod disk;
mod error;
mod forge;
mod git;
mod home;
mod landed;
mod launcher;
mod model;
mod ops;
mod os;
mod presence;
mod providers;
mod report;
mod risks;
mod server;
mod sessions;
mod status;
mod store;
#[cfg(test)]
mod testing;
mod tmux;
mod trash;
mod verdict;
mod work;
mod worktree;

fn main() -> std::process::ExitCode {
    cli::run()
}
