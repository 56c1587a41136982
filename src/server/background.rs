//! What a server does unasked: it keeps sizes fresh, and notices agents' changes of state.

use std::io::{self, Write};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use crate::context::Context;
use crate::error::Result;
use crate::launcher;
use crate::model::text::printable;
use crate::os::Deadline;
use crate::worktree::{discover, sizes};

const SIZES_EVERY: Duration = Duration::from_secs(5);
const AGENTS_EVERY: Duration = Duration::from_secs(2);

pub struct Background {
    running: Deadline,
    threads: [JoinHandle<()>; 2],
}

pub fn start(timeout: Duration) -> Background {
    let running = Deadline::default();
    let repeat = |pause: Duration, round: fn(&Context, &Deadline) -> Result<()>| {
        let running = running.clone();
        thread::spawn(move || {
            let mut last_failure = None;
            while running.check().is_ok() {
                let start = Instant::now();
                let outcome =
                    Context::open(running.at_most(timeout)).and_then(|context| round(&context, &running));
                let failure = outcome.err().filter(|_| running.check().is_ok()).map(printable);
                if let Some(new) = failure.as_ref().filter(|_| failure != last_failure) {
                    let _ = writeln!(io::stderr(), "warning: in the background: {new}");
                }
                last_failure = failure;
                thread::park_timeout(pause.saturating_sub(start.elapsed()));
            }
        })
    };
    let threads = [
        repeat(SIZES_EVERY, measure),
        repeat(AGENTS_EVERY, |context, _| launcher::observe(context, |_| true).map(drop)),
    ];
    Background { running, threads }
}

impl Background {
    pub fn stop(self) {
        self.running.abandon();
        for thread in self.threads {
            thread.thread().unpark();
            let _ = thread.join();
        }
    }
}

/// A long round is cut short, so that a new worktree does not wait behind a hundred stale ones.
fn measure(context: &Context, running: &Deadline) -> Result<()> {
    let start = Instant::now();
    let found = discover::everywhere(context)?.found;
    let dirs: Vec<_> = found.iter().map(|found| found.located.dir.as_path()).collect();
    for dir in sizes::due(context, &dirs) {
        // A walk has no time limit here, since nobody is waiting for it.
        sizes::measure(context, dir, running, sizes::Priority::Low)?;
        if start.elapsed() > SIZES_EVERY {
            break;
        }
    }
    Ok(())
}
