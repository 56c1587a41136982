//! The commands that take one worktree or agent by its name.

use std::io::{self, IsTerminal, Write};

use clap::{Args, ValueHint};

use crate::cli::draw::{BOLD, DIM, Page, WARN, format, plain, styled};
use crate::cli::example;
use crate::cli::output::{self, Exit};
use crate::context::Context;
use crate::error::{Error, Result};
use crate::git::INHERITED;
use crate::model::text::printable;
use crate::model::{DiskPath, RawText};
use crate::ops::agent::by_name::{Named, WayIn};
use crate::os::{process, terminal};

/// Go to a worktree's pane, or resume its last session
#[derive(Args)]
#[command(after_help = example("komrad attach fix-login"))]
pub struct AttachArgs {
    /// A directory, a branch, or an agent's name or id
    #[arg(value_hint = ValueHint::DirPath)]
    name: RawText,
}

impl AttachArgs {
    pub fn run(self, context: Context) -> Result<Exit> {
        let WayIn { words, dir } = Named::find(&context, &self.name)?.way_in(&context)?;
        drop(context);
        let program = process::find_program(&words[0].to_string_lossy())?;
        // The panes have a server of their own, so attaching from inside another tmux is fine.
        let unset = [&INHERITED[..], if words[0] == "tmux" { &["TMUX"] } else { &[] }].concat();
        Err(Error::io("run", &program, &terminal::hand_over(&program, &words[1..], &dir, &unset)))
    }
}

/// End the agents and background sessions of worktrees; the worktrees stay
#[derive(Args)]
#[command(after_help = example("komrad stop fix-login fix-cart"))]
pub struct StopArgs {
    /// A directory, a branch, or an agent's name or id
    #[arg(value_name = "NAME", value_hint = ValueHint::DirPath, required = true)]
    names: Vec<RawText>,
    /// Print the response of archive-agents, with the sessions that were ended or are still live
    #[arg(long)]
    json: bool,
}

impl StopArgs {
    pub fn run(self, context: &Context) -> Result<Exit> {
        let named = self.names.iter().map(|name| Named::find(context, name)).collect::<Result<_>>()?;
        let stopped = Named::stop(context, named)?;
        if self.json {
            return output::json(&stopped).map(|()| Exit::Success);
        }
        let mut page = Page::new();
        for agent in stopped.agents {
            let stays = format!("; its worktree stays in {}", format::path(&agent.dir));
            page.line(&[plain("Stopped "), styled(BOLD, &agent.summary.name), styled(DIM, stays)]);
        }
        for session in stopped.sessions {
            let name = format!("{} session {}", session.provider, session.id);
            match session.live {
                Some(false) => page.line(&[plain(format!("Stopped the {name}"))]),
                _ => page.sentence(styled(WARN, "! "), plain(format!("The {name} is still live there."))),
            }
        }
        page.print().map(|()| Exit::Success)
    }
}

/// Print a worktree's directory, for cd
#[derive(Args)]
#[command(after_help = example("cd \"$(komrad path fix-login)\""))]
pub struct PathArgs {
    /// A directory, a branch, or an agent's name or id
    #[arg(value_hint = ValueHint::DirPath)]
    name: RawText,
}

impl PathArgs {
    pub fn run(self, context: &Context) -> Result<Exit> {
        let dir = DiskPath::new(crate::worktree::canonical(&Named::find(context, &self.name)?.dir)?);
        // A shell needs the very bytes, and a terminal must not act on them.
        let bytes =
            if io::stdout().is_terminal() { printable(&dir).into_bytes() } else { dir.bytes().to_vec() };
        output::written(io::stdout().write_all(&[&bytes[..], b"\n"].concat())).map(|()| Exit::Success)
    }
}
