//! Every way to remove something, and to bring it back.
//!
//! `clean`, `drop`, `prune`, `remove` and `delete-agents` each make a `Plan`: a list of steps. A plan is then
//! either previewed, which changes nothing, or applied, which checks each step afresh just before it takes it.
//!
//! A new kind of step is a file in `steps`, and a line in `choose` that proposes it.

mod choose;
mod cleaned;
mod drop;
mod executor;
mod options;
mod outcome;
mod plan;
mod remover;
mod steps;
mod undo;

pub use self::choose::CleanOptions;
pub use self::cleaned::Cleaned;
pub use self::options::{Finished, RemoveOptions, TakenAgents};
pub use self::outcome::{NotRemoved, Outcome, Removed};
pub use self::plan::{Before, Outcomes, Plan};
pub use self::remover::Remover;
pub use self::steps::{DropRegistration, Estimate, Gone, PlanStep, Preview, RemoveWorktree};
pub use self::undo::{Restored, choose_removal, items_meant, restore};
