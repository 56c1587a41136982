//! `komrad cd`.

use std::time::Duration;

use clap::{Args, ValueHint};

use super::KnownShell;
use crate::cli::output::Exit;
use crate::cli::{example, watch};
use crate::context::Context;
use crate::error::{Code, Result};
use crate::model::RawText;
use crate::os::Deadline;
use crate::worktree::names;

/// Go to a worktree, or pick one from a list
///
/// It keeps you in the same subfolder, if that worktree has it. It needs the function that `shell-init` prints.
#[derive(Args)]
#[command(after_help = example("komrad cd login"))]
pub struct CdArgs {
    /// A worktree's directory, or any part of its name that fits no other
    #[arg(value_hint = ValueHint::DirPath)]
    name: Option<RawText>,
}

impl CdArgs {
    pub fn run(self, timeout: Duration) -> Result<Exit> {
        if !super::follows() {
            let (line, file) = KnownShell::usual().setup_line();
            return Err(Code::FailedPrecondition.with(format!(
                "only a shell function can change directory; run `{line}`, and add that line to {file}"
            )));
        }
        let dir = match &self.name {
            Some(name) => names::resolve_part(&Context::open(Deadline::after(timeout))?, name)?,
            None => match watch::pick(timeout)? {
                Some(dir) => dir.path().to_owned(),
                None => return Ok(Exit::Failure),
            },
        };
        super::go_to(&names::same_folder_in(&dir)).map(|()| Exit::Success)
    }
}
