//! Ends a read that is stuck where no deadline is looked at, as in a system call on a dead mount.
//! Never start it for a command that can change anything.

use std::io;
use std::thread;
use std::time::Duration;

use super::output::{self, Exit};
use crate::error::Code;
use crate::os::{Deadline, process};

/// Lets the read fail by itself first, with a message that says what it was waiting for.
const GRACE: Duration = Duration::from_secs(2);
const TICK: Duration = Duration::from_millis(250);

pub fn start(deadline: &Deadline, exit: Exit) {
    let deadline = deadline.clone();
    thread::spawn(move || {
        wait_until_overdue(&deadline);
        // A read that waits for a pager to take its answer is not stuck.
        drop(io::stdout().lock());
        thread::sleep(TICK);
        if output::has_begun() {
            return;
        }
        process::kill_all();
        let message = "no answer within the time limit; a disk or a network mount may not be answering";
        output::report(&Code::DeadlineExceeded.with(message));
        std::process::exit(exit as i32);
    });
}

/// A listing has the whole limit again for each size that it measures.
fn wait_until_overdue(deadline: &Deadline) {
    let allowance = deadline.remaining().saturating_add(GRACE);
    let (mut renewals, mut waited) = (deadline.renewals(), Duration::ZERO);
    // Counted in ticks, so that time spent suspended by Ctrl-Z is left out.
    while waited < allowance {
        thread::sleep(TICK);
        waited += TICK;
        if deadline.renewals() != renewals {
            (renewals, waited) = (deadline.renewals(), Duration::ZERO);
        }
    }
}
