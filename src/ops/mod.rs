//! The operations. Each is one file: a request type, a response type and a function. Its flags, HTTP
//! route, MCP tool, schemas and man page all follow from that file and its line in `OPERATIONS`.

pub mod agent;
pub mod cleanup;
pub mod create;
mod declaration;
mod drop;
pub mod prompt;
pub mod session;
pub mod vocabulary;
pub mod worktree;

pub use declaration::{
    Declaration, Effect, Operation, ParsedRequest, Response, Service, check_depth, parse_json, too_large,
};
pub use drop::plan_drop;

pub static OPERATIONS: &[Declaration] = &[
    Declaration::of::<worktree::GetWorktree>(),
    Declaration::of::<worktree::ListWorktrees>(),
    Declaration::of::<worktree::ListBranches>(),
    Declaration::of::<worktree::ForecastConflicts>(),
    Declaration::of::<create::CreateWorktree>(),
    Declaration::of::<create::SetupWorktree>(),
    Declaration::of::<cleanup::PlanCleanup>(),
    Declaration::of::<cleanup::ApplyCleanup>(),
    Declaration::of::<cleanup::UndoRemoval>(),
    Declaration::of::<cleanup::RemoveUnownedWorktrees>(),
    Declaration::of::<cleanup::ListTrash>(),
    Declaration::of::<cleanup::RestoreWorktrees>(),
    Declaration::of::<cleanup::EmptyTrash>(),
    Declaration::of::<agent::CreateAgent>(),
    Declaration::of::<agent::GetAgent>(),
    Declaration::of::<agent::ListAgents>(),
    Declaration::of::<agent::RetryAgent>(),
    Declaration::of::<agent::ArchiveAgents>(),
    Declaration::of::<agent::RestoreAgents>(),
    Declaration::of::<agent::DeleteAgents>(),
    Declaration::of::<session::GetSessionWorktrees>(),
    Declaration::of::<session::ListSessions>(),
    Declaration::of::<session::SetSessionOverride>(),
];
