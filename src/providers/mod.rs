//! The agent CLIs, and how to read their records. Each has a module that defines one `Provider`.
//!
//! Whether a session runs is decided first, and its state is read only then: after a kill, every program's
//! records still say that it works.

pub mod claude;
pub mod codex;
mod copilot;
mod cursor;
pub mod external_table;
mod gemini;
mod log;
mod machine;
mod opencode;
mod provider;
mod running;
mod source;
mod text;
mod unchanged;

pub use self::machine::Machine;
pub use self::provider::{Claim, Provider, Record, Recorded, Source};
pub use self::running::{Activity, Place, Running, Subagent};
use crate::home::Home;

pub static PROVIDERS: &[&Provider] = &[
    &claude::CLAUDE,
    &codex::CODEX,
    &copilot::COPILOT,
    &cursor::CURSOR,
    &gemini::GEMINI,
    &opencode::OPENCODE,
];

/// Every folder in which one of them keeps records.
pub fn sources(home: &Home) -> Vec<Source> {
    Source::all(home, PROVIDERS)
}

/// The processes that serve sessions elsewhere than where they stand.
pub fn daemons(home: &Home) -> Vec<i32> {
    sources(home).iter().flat_map(|source| (source.provider.daemons)(source)).collect()
}
