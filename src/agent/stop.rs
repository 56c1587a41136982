//! Ends what an agent has running.

use std::time::{Duration, Instant};

use crate::context::Context;
use crate::error::Result;
use crate::os::platform;
use crate::os::process::{self, Signal};
use crate::store::AgentRow;
use crate::tmux;

const GRACE: Duration = Duration::from_secs(2);

/// Waits for the pane's processes to leave, so that a delete which follows finds nobody there.
pub fn close_pane(context: &Context, row: &AgentRow) -> Result<()> {
    let groups = match tmux::close(&row.id, row.pane.as_ref(), &context.deadline) {
        Ok(groups) => groups,
        // With no pane on record, this was only a precaution.
        Err(_) if row.pane.is_none() => return Ok(()),
        Err(error) => return Err(error.prefixed(format!("cannot close the pane of {}", row.id))),
    };
    let in_pane =
        |(pid, _): &(i32, _)| platform::process(*pid).is_some_and(|process| groups.contains(&process.group));
    // Closing a pane sends SIGHUP, which a command may ignore.
    for signal in [Signal::TERM, Signal::KILL] {
        let start = Instant::now();
        while platform::working_in(row.dir.path()).is_ok_and(|found| found.iter().any(in_pane)) {
            if start.elapsed() > GRACE {
                groups.iter().for_each(|group| process::signal_group(*group, signal));
                break;
            }
            std::thread::sleep(Duration::from_millis(10));
        }
    }
    Ok(())
}
