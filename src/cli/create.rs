//! The commands that make a worktree ready, and how their progress is shown.

use std::io::{self, Write};
use std::sync::{Arc, Mutex};

use clap::{Args, Subcommand, ValueHint};

use super::draw::{DIM, Page, Progress, plain, styled};
use super::output::{self, Exit};
use super::{example, shell};
use crate::context::{Context, ProgressEvent};
use crate::error::Result;
use crate::model::{DiskPath, RawText, RefName};
use crate::ops::Operation;
use crate::ops::create::{CreateWorktree, SetupWorktree};
use crate::os::parallel::lock;
use crate::worktree::names::Names;

#[derive(Subcommand)]
#[command(defer = true)]
pub enum CreateCommand {
    New(NewArgs),
    Setup(SetupArgs),
}

/// Make a worktree that is ready to work in, and print its directory
///
/// It gets its submodules, the ignored files that .worktreeinclude names, and a copy of the dependencies
/// of a worktree with the same lock file. Then your set-up command runs: `git config komrad.setup`, or else
/// the workflow's. If the branch has a worktree already, that one is printed.
#[derive(Args)]
#[command(after_help = example("cd \"$(komrad new fix-login)\""))]
pub struct NewArgs {
    /// The branch to work on; it is made from the base if there is none of that name
    #[arg(required_unless_present = "pr")]
    branch: Option<RefName>,
    #[command(flatten)]
    origin: OriginArgs,
    #[command(flatten)]
    ready: ReadyArgs,
    /// Any directory of the repository
    #[arg(long, value_name = "DIR", default_value = ".", value_hint = ValueHint::DirPath)]
    repo: DiskPath,
    /// Print the response of create-worktree
    #[arg(long)]
    json: bool,
}

/// Ready a worktree that another tool made, or whose set-up failed
///
/// It gets what `komrad new` gives a new one. No file that is there is overwritten.
#[derive(Args)]
#[command(after_help = example("git worktree add ../fix-login && komrad setup fix-login"))]
pub struct SetupArgs {
    /// A worktree's directory, or a name that `list` prints for it
    #[arg(default_value = ".", value_name = "NAME", value_hint = ValueHint::DirPath)]
    target: RawText,
    #[command(flatten)]
    ready: ReadyArgs,
    /// Print the response of setup-worktree
    #[arg(long)]
    json: bool,
}

#[derive(Args)]
pub struct OriginArgs {
    /// Start from this pull request, on its own branch or else on pr-N
    #[arg(long, value_name = "N", value_parser = |text: &str| text.trim_start_matches(['#', '!']).parse::<u64>())]
    pub pr: Option<u64>,
    /// The branch or revision that a new branch starts from
    #[arg(long)]
    pub base: Option<RefName>,
    /// Fetch the base first, and the branch if the remote has it
    #[arg(long)]
    pub fetch: bool,
}

#[derive(Args)]
pub struct ReadyArgs {
    /// A workflow of config.toml [default: default]
    #[arg(long, short)]
    pub workflow: Option<String>,
    /// Copy no dependencies
    #[arg(long)]
    pub bare: bool,
}

impl CreateCommand {
    pub fn run(self, context: &Context) -> Result<Exit> {
        match self {
            CreateCommand::New(NewArgs { branch, origin, ready, repo, json }) => {
                let (OriginArgs { pr, base, fetch }, ReadyArgs { workflow, bare }) = (origin, ready);
                let request = CreateWorktree { repo, branch, pr, base, fetch, workflow, bare };
                let made = request.call(&showing_progress(context, json))?;
                shell::enter(&context.renewed(), made.dir.path())?;
                match json {
                    true => output::json(&made)?,
                    false => output::written(io::stdout().write_all(&[made.dir.bytes(), b"\n"].concat()))?,
                }
            }
            CreateCommand::Setup(SetupArgs { target, ready, json }) => {
                let dir = DiskPath::new(Names::new(context).within(&target)?);
                let request = SetupWorktree { dir, workflow: ready.workflow, bare: ready.bare };
                let readied = request.call(&showing_progress(context, json))?;
                if json {
                    output::json(&readied)?;
                } else if readied.notes.is_empty() {
                    say("there was nothing to copy");
                }
            }
        }
        Ok(Exit::Success)
    }
}

/// Notes and the set-up's output go to standard error. On a terminal, the step under way shows until the next
/// event, or until the context is dropped. JSON has the notes itself.
pub fn showing_progress(context: &Context, for_json: bool) -> Context {
    let spinner: Mutex<Option<Progress>> = Mutex::new(None);
    let show = move |event: ProgressEvent| {
        let mut spinner = lock(&spinner);
        *spinner = None;
        match event {
            ProgressEvent::Step(step) => *spinner = Some(Progress::start(step)),
            ProgressEvent::Note(_) if for_json => {}
            ProgressEvent::Note(note) => say(note),
            ProgressEvent::Output(output) => drop(io::stderr().write_all(output)),
        }
    };
    Context { on_progress: Some(Arc::new(show)), ..context.clone() }
}

fn say(note: &str) {
    let mut page = Page::new();
    page.line(&[styled(DIM, "komrad: "), plain(note)]);
    page.print_as_error();
}
