//! `komrad rpc VERB`: any operation, as JSON.

use std::ffi::OsString;
use std::io::{self, IsTerminal};
use std::sync::mpsc;
use std::time::Duration;

use clap::{Arg, ArgAction, ArgMatches, Command, value_parser};

use super::output::{self, Exit};
use super::watchdog;
use crate::error::{Code, Result};
use crate::ops::{Declaration, Effect, OPERATIONS, ParsedRequest, parse_json};
use crate::os::{Deadline, files};

const REQUEST_JSON: &str = "request-json";
const COMPACT: &str = "compact";
/// However short the time limit is, the other end of a pipe gets this long to start and write.
const LEAST_FOR_INPUT: Duration = Duration::from_secs(2);

pub fn command() -> Command {
    Command::new("rpc")
        .about("Call an operation and print its response as JSON")
        .after_help(super::example("komrad rpc get-worktree --dir . | jq .ahead"))
        .subcommand_required(true)
        .arg_required_else_help(true)
        .subcommand_value_name("VERB")
        .subcommand_help_heading("Verbs")
        .arg(
            Arg::new(COMPACT)
                .long(COMPACT)
                .global(true)
                .action(ArgAction::SetTrue)
                .help("Print the response on one line"),
        )
        // Every other command would wait for the verbs' flags to be built.
        .defer(|rpc| rpc.subcommands(OPERATIONS.iter().map(verb)))
}

fn verb(operation: &Declaration) -> Command {
    let whole_request = Arg::new(REQUEST_JSON)
        .long(REQUEST_JSON)
        .value_name("JSON")
        .value_parser(value_parser!(OsString))
        .help("The whole request as JSON, in place of the other flags; - reads standard input");
    let command = (operation.add_flags)(Command::new(operation.verb));
    command
        .alias(operation.tool_name())
        .mut_args(|flag| flag.conflicts_with(REQUEST_JSON))
        .arg(whole_request)
        .after_help(super::example(&format!("komrad rpc {} {}", operation.verb, operation.example)))
}

pub fn run(matches: &ArgMatches, deadline: Deadline) -> Result<Exit> {
    let called = matches
        .subcommand()
        .and_then(|(verb, flags)| Some((OPERATIONS.iter().find(|known| known.verb == verb)?, flags)));
    let (operation, flags) = called.ok_or_else(|| Code::Internal.with("no such verb"))?;
    let call = request(operation, flags, &deadline)?;
    let deadline = deadline.renewed();
    if operation.effect == Effect::Reads {
        watchdog::start(&deadline, Exit::Failure);
    }
    let response = call.run(deadline)?;
    output::written(response.write_json(&mut io::stdout().lock(), flags.get_flag(COMPACT)))?;
    Ok(Exit::Success)
}

fn request(operation: &Declaration, flags: &ArgMatches, deadline: &Deadline) -> Result<ParsedRequest> {
    let json = match flags.get_one::<OsString>(REQUEST_JSON) {
        Some(text) if text == "-" => standard_input(deadline)?,
        Some(text) => text.as_encoded_bytes().to_vec(),
        None => return Ok(operation.understand_flags(flags)?.unwrap_or_else(|error| error.exit())),
    };
    operation.understand(parse_json(&json)?)
}

/// A person who types the request may take any time.
fn standard_input(deadline: &Deadline) -> Result<Vec<u8>> {
    let patience =
        if io::stdin().is_terminal() { Duration::MAX } else { deadline.remaining().max(LEAST_FOR_INPUT) };
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || sender.send(files::read_limited(io::stdin(), "the request".as_ref())));
    let late = || Code::DeadlineExceeded.with("standard input did not end within the time limit");
    receiver.recv_timeout(patience).map_err(|_| late())?
}
