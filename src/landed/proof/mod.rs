//! Chooses the changes of a branch to look for, and proves each one.

pub mod prover;
pub mod search;
mod withdrawn;
mod withdrawn_matches;
