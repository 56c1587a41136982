//! `komrad cd`.

use std::time::Duration;

use clap::{Args, ValueHint};

use super::output::Exit;
use super::{example, shell, watch};
use crate::context::Context;
use crate::error::Result;
use crate::model::RawText;
use crate::os::Deadline;
use crate::worktree::names::{self, Names};

/// Go to a worktree, or pick one from a list
///
/// It keeps you in the same subfolder, if that worktree has it. It needs the function that `shell-init` prints.
#[derive(Args)]
#[command(after_help = example("komrad cd login"))]
pub struct CdArgs {
    /// A worktree's directory, or any part of its name that fits no other; - goes back
    #[arg(value_hint = ValueHint::DirPath)]
    name: Option<RawText>,
}

impl CdArgs {
    pub fn run(self, timeout: Duration) -> Result<Exit> {
        shell::require_the_function()?;
        let context = Context::open(Deadline::after(timeout))?;
        let dir = match &self.name {
            Some(name) if name.bytes() == b"-" => return shell::go_to(name.path()).map(|()| Exit::Success),
            Some(name) => Names::new(&context).by_part(name)?,
            None => match watch::pick(timeout)? {
                Some(dir) => dir.path().to_owned(),
                None => return Ok(Exit::Failure),
            },
        };
        shell::enter(&context.renewed(), &names::same_folder_in(&dir)).map(|()| Exit::Success)
    }
}
