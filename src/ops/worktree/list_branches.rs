use clap::Args;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::context::Context;
use crate::error::{Code, Result};
use crate::ops::{Effect, Operation, Service};

/// List local branches.
#[derive(Args, Deserialize, JsonSchema)]
pub struct ListBranches {}

impl Operation for ListBranches {
    const VERB: &str = "list-branches";
    const SERVICE: Service = Service::Worktree;
    const EFFECT: Effect = Effect::Reads;
    const EXAMPLE: &str = "";
    type Response = super::Listing;

    fn run(self, _context: &Context) -> Result<Self::Response> {
        Err(Code::Unimplemented.with("list-branches is not built yet"))
    }
}
