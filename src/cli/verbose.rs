//! `--verbose`: komrad's tracing events, one line each on standard error.

use std::io::{self, IsTerminal, Write};

use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

pub fn asked_for_by_environment() -> bool {
    let value = std::env::var_os("KOMRAD_LOG").unwrap_or_default();
    !["", "0", "off", "false", "no"].iter().any(|off| value.eq_ignore_ascii_case(off))
}

pub fn start() {
    let may_spin = io::stderr().is_terminal() && std::env::var_os("TERM").is_some_and(|term| term != "dumb");
    let lines = tracing_subscriber::fmt::layer().without_time().with_level(false).with_target(false);
    tracing_subscriber::registry()
        .with(lines.with_writer(move || LogLine { may_spin }))
        .with(Targets::new().with_target(env!("CARGO_CRATE_NAME"), Level::DEBUG))
        .init();
}

/// A spinner may be on the cursor's line. It is wiped first, and draws itself again on the next.
struct LogLine {
    may_spin: bool,
}

impl Write for LogLine {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        let wipe: &[u8] = if self.may_spin { b"\r\x1b[2K" } else { b"" };
        // A log that nobody reads any more must not fail the command.
        let _ = io::stderr().write_all(&[wipe, line].concat());
        Ok(line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
