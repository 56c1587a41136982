//! `komrad rpc VERB`: any operation, as JSON.

use std::ffi::OsString;
use std::io;

use clap::{Arg, ArgAction, ArgMatches, Command, value_parser};

use super::output::{self, Exit};
use crate::error::{Code, Result};
use crate::ops::{Call, Declaration, OPERATIONS, parse_json};
use crate::os::{Deadline, files};

const REQUEST_JSON: &str = "request-json";
const COMPACT: &str = "compact";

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
        .subcommands(OPERATIONS.iter().map(verb))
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
    let response = request(operation, flags)?.run(deadline.renewed())?;
    output::written(response.write_json(&mut io::stdout().lock(), flags.get_flag(COMPACT)))?;
    Ok(Exit::Success)
}

fn request(operation: &Declaration, flags: &ArgMatches) -> Result<Call> {
    let json = match flags.get_one::<OsString>(REQUEST_JSON) {
        Some(text) if text == "-" => files::read_limited(io::stdin().lock(), "the request".as_ref())?,
        Some(text) => text.as_encoded_bytes().to_vec(),
        None => return Ok((operation.from_flags)(flags).unwrap_or_else(|error| error.exit())),
    };
    operation.understand(parse_json(&json)?)
}
