//! `komrad completions`. The scripts for bash, zsh, fish and PowerShell hand the line back to komrad at each Tab,
//! so that they can offer the names of worktrees and branches.

mod words;

use std::ffi::{OsStr, OsString};
use std::io::{self, Write};
use std::time::Duration;

use clap::{Arg, Args, Command, ValueHint};
use clap_complete::Shell;
use clap_complete::engine::{self, ArgValueCompleter, CompletionCandidate, PathCompleter, ValueCompleter};

use self::words::Typed;
use super::output::{self, Exit};
use super::{example, watchdog};
use crate::context::Context;
use crate::error::Result;
use crate::model::text::printable;
use crate::ops::vocabulary::{self, NameKind};
use crate::os::{Deadline, signals};

/// Somebody is waiting at a key.
const PATIENCE: Duration = Duration::from_secs(3);

/// Print a shell's completion script
///
/// All but that of elvish also offer the names of worktrees, of branches, and of what is in the trash.
/// `shell-init` includes it.
#[derive(Args)]
#[command(after_help = example("komrad completions fish > ~/.config/fish/completions/komrad.fish"))]
pub struct CompletionsArgs {
    shell: Shell,
    /// From a script: the command line, up to the cursor.
    #[arg(long, hide = true)]
    line: Option<OsString>,
    /// From bash's script: the end of that line which bash will replace.
    #[arg(long, hide = true, requires = "line")]
    replacing: Option<OsString>,
}

impl CompletionsArgs {
    pub fn run(self) -> Result<()> {
        let text = match &self.line {
            None => script(self.shell),
            Some(line) => {
                let replacing = self.replacing.unwrap_or_default();
                offers(self.shell, &line.to_string_lossy(), &replacing.to_string_lossy()).into_bytes()
            }
        };
        output::written(io::stdout().write_all(&text))
    }
}

pub fn script(shell: Shell) -> Vec<u8> {
    match shell {
        Shell::Bash => include_bytes!("../../../completions/komrad.bash").to_vec(),
        Shell::Zsh => include_bytes!("../../../completions/_komrad").to_vec(),
        Shell::Fish => include_bytes!("../../../completions/komrad.fish").to_vec(),
        Shell::PowerShell => include_bytes!("../../../completions/komrad.ps1").to_vec(),
        _ => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut super::command(), "komrad", &mut script);
            script
        }
    }
}

/// One on each line. Other shells quote what they insert, and take a description after a tab; bash does neither.
fn offers(shell: Shell, line: &str, replacing: &str) -> String {
    let typed = Typed::read(line);
    let kept = Typed::read(line.strip_suffix(replacing).unwrap_or(line));
    let mut offers = String::new();
    for candidate in candidates(&typed) {
        let Some(value) = candidate.get_value().to_str().filter(|value| printable(value) == *value) else {
            continue;
        };
        if shell == Shell::Bash {
            offers += &kept.continuation(value).unwrap_or_default();
        } else {
            let help = candidate.get_help().map(ToString::to_string).unwrap_or_default();
            offers += &format!("{value}\t{}", help.lines().next().unwrap_or_default());
        }
        offers.push('\n');
    }
    offers
}

fn candidates(typed: &Typed) -> Vec<CompletionCandidate> {
    let is_assignment = |word: &&String| word.contains('=');
    let words: Vec<OsString> =
        typed.whole.iter().skip_while(is_assignment).chain([&typed.last]).map(OsString::from).collect();
    let (last, here) = (words.len() - 1, std::env::current_dir().ok());
    let mut all =
        engine::complete(&mut with_names(super::command()), words, last, here.as_deref()).unwrap_or_default();
    all.retain(|candidate| !candidate.is_hide_set());
    // Flags would bury the names, and wait for their dash.
    let is_value =
        |candidate: &CompletionCandidate| !candidate.get_value().as_encoded_bytes().starts_with(b"-");
    if all.iter().any(is_value) {
        all.retain(is_value);
    }
    all
}

fn with_names(command: Command) -> Command {
    let name = command.get_name().to_owned();
    let add = |argument: Arg| match kind_of(&name, &argument) {
        Some(kind) => {
            let takes_folders = argument.get_value_hint() == ValueHint::DirPath;
            argument.add(ArgValueCompleter::new(move |typed: &OsStr| names(kind, takes_folders, typed)))
        }
        None => argument,
    };
    command.mut_args(add).mut_subcommands(with_names)
}

fn kind_of(command: &str, argument: &Arg) -> Option<NameKind> {
    match (command, argument.get_id().as_str()) {
        (_, "base") => Some(NameKind::Base),
        (_, "branch") => Some(NameKind::Branch),
        _ if !argument.is_positional() => None,
        ("show" | "check" | "remove" | "attach" | "stop" | "path" | "cd" | "setup", _) => {
            Some(NameKind::Worktree)
        }
        ("diff", "for_git") => None,
        ("diff" | "drop", _) => Some(NameKind::WorktreeOrBranch),
        ("restore", _) => Some(NameKind::TrashItem),
        ("undo", _) => Some(NameKind::Removal),
        _ => None,
    }
}

/// Folders are offered only where no name fits.
fn names(kind: NameKind, takes_folders: bool, typed: &OsStr) -> Vec<CompletionCandidate> {
    let deadline = Deadline::after(PATIENCE);
    signals::take_children_along();
    watchdog::start(&deadline, Exit::Success);
    let all =
        Context::open(deadline).and_then(|context| vocabulary::names(&context, kind)).unwrap_or_default();
    let fitting = all.iter().filter(|name| name.bytes().starts_with(typed.as_encoded_bytes()));
    let names: Vec<_> = fitting.map(|name| CompletionCandidate::new(name.path())).collect();
    if names.is_empty() && takes_folders { PathCompleter::dir().complete(typed) } else { names }
}
