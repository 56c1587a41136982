//! The command line: arguments in, exit status out.

mod agents;
mod arguments;
mod cd;
mod clearing;
mod complete;
mod conflicts;
mod create;
mod diff;
mod draw;
#[cfg(test)]
mod generated;
mod help;
mod output;
mod prompt;
mod reading;
mod rpc;
mod serve;
mod shell;
mod verbose;
mod watch;
mod watchdog;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::error::ErrorKind;
use clap::parser::ValueSource;
use clap::{ArgMatches, CommandFactory, FromArgMatches, Parser, Subcommand};

use self::output::Exit;
use crate::context::Context;
use crate::error::Result;
use crate::model::Span;
use crate::os::{Deadline, signals};

const HELP_WIDTH: usize = 100;
/// No command has the same, so it tells the first page of help from theirs.
const FIRST_EXAMPLE: &str = "komrad list --sort size";

/// See what each git worktree holds, whether its work has landed and what it costs, and remove it
/// without losing work
#[derive(Parser)]
#[command(name = "komrad", version, max_term_width = HELP_WIDTH, after_help = example(FIRST_EXAMPLE))]
struct Arguments {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten, next_help_heading = "Options of list, which is what runs with no command")]
    list: reading::ListArgs,
    /// Give up on a read after this long
    #[arg(long, global = true, value_name = "TIME", default_value = "60s", display_order = 100, help_heading = None)]
    timeout: Span,
    /// Show each git command, with its time and exit status, on standard error; KOMRAD_LOG=1 does too
    #[arg(long, global = true, display_order = 101, help_heading = None)]
    verbose: bool,
    /// From the function of `shell-init`: the file for the directory that the shell is to go to.
    #[arg(long, hide = true, help_heading = None)]
    cd_file: Option<PathBuf>,
}

#[derive(Subcommand)]
#[command(defer = true)]
enum Command {
    #[command(flatten)]
    Reading(reading::ReadingCommand),
    Diff(diff::DiffArgs),
    Cd(cd::CdArgs),
    ShellInit(shell::ShellInitArgs),
    Conflicts(conflicts::ConflictsArgs),
    Watch(watch::WatchArgs),
    Prompt(prompt::PromptArgs),
    #[command(flatten)]
    Create(create::CreateCommand),
    #[command(flatten)]
    Clearing(clearing::ClearingCommand),
    #[command(flatten)]
    Agents(agents::AgentCommand),
    Serve(serve::ServeArgs),
    Mcp(serve::McpArgs),
    Completions(complete::CompletionsArgs),
}

/// The commands that give one answer and change nothing, so that the watchdog may end them.
const READS: [&str; 7] = ["list", "show", "check", "conflicts", "sessions", "branches", "path"];

fn example(line: &str) -> String {
    format!("Example:\n  {line}")
}

/// A subcommand gets its flags and its description only when it is called, which saves each call a millisecond.
fn lazy_command() -> clap::Command {
    Arguments::command().subcommand(rpc::command())
}

fn command() -> clap::Command {
    let mut command = lazy_command();
    command.build();
    command
}

pub fn run() -> ExitCode {
    let matches = lazy_command().try_get_matches().unwrap_or_else(|error| {
        let is_first_page =
            error.kind() == ErrorKind::DisplayHelp && error.to_string().contains(FIRST_EXAMPLE);
        if is_first_page {
            std::process::exit(help::by_task(command()).print_help().map_or(1, |()| 0));
        }
        error.exit()
    });
    dispatch(&matches).inspect_err(output::report).unwrap_or(Exit::Failure).into()
}

fn dispatch(matches: &ArgMatches) -> Result<Exit> {
    refuse_flags_of_list_before_a_command(matches);
    let is_verbose = matches.get_flag("verbose") || verbose::asked_for_by_environment();
    if is_verbose {
        verbose::start();
    }
    let timeout = matches.get_one::<Span>("timeout").map(|span| span.0).unwrap_or_default();
    if let Some(flags) = matches.subcommand_matches("rpc") {
        signals::take_children_along();
        return rpc::run(flags, Deadline::after(timeout));
    }
    let arguments = Arguments::from_arg_matches(matches).unwrap_or_else(|error| error.exit());
    shell::use_cd_file(arguments.cd_file);
    let command =
        arguments.command.unwrap_or(Command::Reading(reading::ReadingCommand::List(arguments.list)));
    let on_error = match &command {
        Command::Reading(command) => command.exit_on_error(),
        _ => Exit::Failure,
    };
    let open = || {
        signals::take_children_along();
        let deadline = Deadline::after(timeout);
        if matches.subcommand_name().is_none_or(|name| READS.contains(&name)) {
            watchdog::start(&deadline, on_error);
        }
        Context::open(deadline)
    };
    match command {
        Command::Reading(command) => {
            let outcome = open().and_then(|context| command.run(&context));
            return Ok(outcome.inspect_err(output::report).unwrap_or(on_error));
        }
        Command::Create(command) => return command.run(&open()?),
        Command::Clearing(command) => return command.run(&open()?),
        Command::Conflicts(command) => return command.run(&open()?),
        Command::Diff(diff) => return diff.run(timeout),
        Command::Cd(cd) => return cd.run(timeout),
        Command::ShellInit(init) => init.run()?,
        Command::Watch(watch) => return watch.run(timeout),
        Command::Prompt(prompt) => return Ok(prompt.run(timeout, is_verbose)),
        Command::Agents(command) => return command.run(open),
        Command::Serve(serve) => serve.run(timeout)?,
        Command::Mcp(mcp) => mcp.run(timeout)?,
        Command::Completions(completions) => completions.run()?,
    }
    Ok(Exit::Success)
}

/// They would be ignored, and `komrad --base next prune` must not prune against another base.
fn refuse_flags_of_list_before_a_command(matches: &ArgMatches) {
    let Some(name) = matches.subcommand_name() else { return };
    let of_list = <reading::ListArgs as clap::Args>::augment_args(clap::Command::new("list"));
    let is_given =
        |flag: &&clap::Arg| matches.value_source(flag.get_id().as_str()) == Some(ValueSource::CommandLine);
    if let Some(flag) = of_list.get_arguments().find(is_given).and_then(clap::Arg::get_long) {
        command()
            .error(ErrorKind::ArgumentConflict, format!("put --{flag} after '{name}', not before it"))
            .exit();
    }
}
