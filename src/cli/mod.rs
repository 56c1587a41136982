//! The command line.

mod output;
mod rpc;

use std::process::ExitCode;

use clap::{Arg, Command, value_parser};
use signal_hook::consts::{SIGINT, SIGTERM};

use self::output::Exit;
use crate::model::Span;
use crate::os::{Deadline, process};

fn example(line: &str) -> String {
    format!("Example:\n  {line}")
}

pub fn command() -> Command {
    let timeout = Arg::new("timeout").long("timeout").global(true).value_name("TIME").default_value("60s");
    Command::new("komrad")
        .version(env!("CARGO_PKG_VERSION"))
        .about(env!("CARGO_PKG_DESCRIPTION"))
        .subcommand_required(true)
        .arg(timeout.value_parser(value_parser!(Span)).help("Give up on a read after this long"))
        .subcommand(rpc::command())
}

pub fn run() -> ExitCode {
    let matches = command().get_matches();
    let deadline =
        matches.get_one::<Span>("timeout").map(|limit| Deadline::after(limit.0)).unwrap_or_default();
    if let Ok(mut signals) = signal_hook::iterator::Signals::new([SIGINT, SIGTERM]) {
        std::thread::spawn(move || {
            if let Some(signal) = signals.forever().next() {
                process::kill_all();
                let _ = signal_hook::low_level::emulate_default_handler(signal);
            }
        });
    }
    let Some((_, flags)) = matches.subcommand() else { return Exit::Failure.into() };
    rpc::run(flags, deadline).inspect_err(output::report).unwrap_or(Exit::Failure).into()
}
