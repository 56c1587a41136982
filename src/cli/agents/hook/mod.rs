//! `komrad hook`, which the coding agents call. Whatever goes wrong, it ends soon and with 0: any
//! other status is shown as an error, and 2 stops the agent.

mod protocol;

use std::io::{self, Write};
use std::sync::mpsc;
use std::time::Duration;

use clap::Args;

use self::protocol::{HookEvent, Input};
use crate::cli::create::showing_progress;
use crate::cli::example;
use crate::cli::output::{self, Exit};
use crate::context::Context;
use crate::error::{Code, Result};
use crate::ops::session::{claude_worktrees, notes};
use crate::os::{Deadline, process, signals};

/// For the input to arrive, and then again for a note, since the agent is waiting.
const PATIENCE: Duration = Duration::from_secs(3);
/// For the checks before a worktree is made or removed. The change itself is never cut short.
const PATIENCE_WITH_WORKTREES: Duration = Duration::from_secs(50);

/// Answer a hook of Claude Code, Codex or Copilot CLI, given as JSON on standard input
#[derive(Args)]
#[command(after_help = example(r#"echo '{"hook_event_name":"SessionStart","cwd":"."}' | komrad hook"#))]
pub struct HookArgs {
    /// A usage error would exit with 2.
    #[arg(hide = true, trailing_var_arg = true, allow_hyphen_values = true)]
    ignored: Vec<std::ffi::OsString>,
}

impl HookArgs {
    pub fn run(self) -> Exit {
        signals::take_children_along();
        match within(PATIENCE, || Input::read(io::stdin().lock())).and_then(answer) {
            Ok(Some(answer)) => drop(io::stdout().write_all(&[&answer[..], b"\n"].concat())),
            Ok(None) => {}
            Err(error) => output::report(&error),
        }
        Exit::Success
    }
}

fn answer(input: Input) -> Result<Option<Vec<u8>>> {
    let deadline = Deadline::after(PATIENCE_WITH_WORKTREES);
    match input.event {
        HookEvent::WorktreeCreate => {
            // A fault in the config or the store must not keep Claude Code from starting.
            let context = Context::open(deadline.clone()).or_else(|error| {
                output::report(&error);
                Context::without_user_files(deadline, error)
            })?;
            let (context, name) =
                (showing_progress(&context, false), input.name.as_deref().unwrap_or_default());
            let dir = claude_worktrees::create_for(&context, input.session().as_ref(), &input.cwd, name)?;
            Ok(Some(dir.into_os_string().into_encoded_bytes()))
        }
        HookEvent::WorktreeRemove => {
            let dir = input.cwd.join(
                input.worktree_path.as_ref().ok_or_else(|| Code::InvalidArgument.with("no worktree_path"))?,
            );
            claude_worktrees::remove(&Context::open(deadline)?, &dir, input.session().as_ref()).map(|()| None)
        }
        HookEvent::Other => Ok(None),
        HookEvent::PreToolUse if input.edited_files().is_empty() => Ok(None),
        HookEvent::SessionStart | HookEvent::PreToolUse => within(PATIENCE, move || {
            let note = note_for(&input, &Context::open(Deadline::after(PATIENCE))?)?;
            Ok(note.map(|note| input.with_note(&note)))
        }),
    }
}

/// What the model should know at this event.
fn note_for(input: &Input, context: &Context) -> Result<Option<String>> {
    match input.event {
        HookEvent::SessionStart => {
            notes::at_start(context, &input.cwd, input.session().as_ref(), input.start)
        }
        HookEvent::PreToolUse => {
            notes::before_an_edit(context, &input.edited_files(), input.session().as_ref())
        }
        _ => Ok(None),
    }
}

/// Gives up on work that hangs or panics.
fn within<T: Send + 'static>(
    limit: Duration,
    work: impl FnOnce() -> Result<T> + Send + 'static,
) -> Result<T> {
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || sender.send(work()));
    receiver.recv_timeout(limit).unwrap_or_else(|_| {
        process::kill_all();
        Err(Code::DeadlineExceeded.with(format!("the hook had no answer within {limit:?}")))
    })
}
