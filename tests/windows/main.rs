//! The built binary on Windows, with real git, in temporary homes. `.ci/check-windows` runs this under Wine, all but
//! `native`.

#![cfg(windows)]

mod daily;
mod native;
mod reading;
mod removal;
mod serving;
mod world;
