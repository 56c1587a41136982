//! Standard output, standard error and the exit status.

use std::io::{self, Write};
use std::process::ExitCode;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::error::{Error, IoContext, Result};
use crate::model::text::printable;
use crate::ops::Response;

/// A usage error exits with 2, by way of clap.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Exit {
    Success = 0,
    /// A failed call, a refusal, or a condition that does not hold.
    Failure = 1,
    /// From `check` alone.
    CannotTell = 3,
}

impl Exit {
    pub fn success_if(holds: bool) -> Exit {
        if holds { Exit::Success } else { Exit::Failure }
    }
}

impl From<Exit> for ExitCode {
    fn from(exit: Exit) -> ExitCode {
        ExitCode::from(exit as u8)
    }
}

static BEGUN: AtomicBool = AtomicBool::new(false);

/// Whether any of the answer has been written.
pub fn has_begun() -> bool {
    BEGUN.load(Ordering::Relaxed)
}

/// A reader that has gone, as `head` does, is no failure.
pub fn written(result: io::Result<()>) -> Result<()> {
    BEGUN.store(true, Ordering::Relaxed);
    match result {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        other => other.cannot("write to", "standard output"),
    }
}

pub fn json(response: &impl Response) -> Result<()> {
    written(response.write_json(&mut io::stdout().lock(), false))
}

pub fn report(error: &Error) {
    let _ = writeln!(io::stderr(), "{}", printable(error));
}
