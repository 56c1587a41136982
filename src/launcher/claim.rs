//! Keeps two calls from launching or deleting one agent at once.

use std::path::PathBuf;
use std::time::Duration;

use crate::context::Context;
use crate::error::{Code, Result};
use crate::os::lock::Lock;

/// Proof that no other call is launching or deleting this agent.
pub struct Claim(#[expect(dead_code, reason = "held for its drop")] Lock);

pub fn claim(context: &Context, id: &str) -> Result<Claim> {
    // Readers probe the lock for an instant, so it is worth a short wait.
    let lock =
        Lock::acquire(&launch_lock(context, id), &context.deadline.at_most(Duration::from_millis(500)));
    lock.map(Claim).map_err(|error| match error.code {
        Code::DeadlineExceeded => Code::FailedPrecondition
            .with(format!("the agent {id} is still being set up; wait for that to end")),
        _ => error,
    })
}

/// Held for as long as a launch runs. A row that is `SETTING_UP` without it was interrupted.
pub(super) fn launch_lock(context: &Context, id: &str) -> PathBuf {
    context.home.lock(&format!("agent-{id}"))
}
