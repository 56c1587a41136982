use clap::Args;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::context::Context;
use crate::error::{Code, Result};
use crate::ops::{Effect, Operation, Service};

/// Forecast conflicts.
#[derive(Args, Deserialize, JsonSchema)]
pub struct ForecastConflicts {}

impl Operation for ForecastConflicts {
    const VERB: &str = "forecast-conflicts";
    const SERVICE: Service = Service::Worktree;
    const EFFECT: Effect = Effect::Reads;
    const EXAMPLE: &str = "";
    type Response = super::Listing;

    fn run(self, _context: &Context) -> Result<Self::Response> {
        Err(Code::Unimplemented.with("forecast-conflicts is not built yet"))
    }
}
