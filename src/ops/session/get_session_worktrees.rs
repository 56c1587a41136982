use clap::Args;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::context::Context;
use crate::error::Result;
use crate::model::{Advisory, DiskPath, RefName, SessionId, SessionWorktree};
use crate::ops::{Effect, Operation, Service};
use crate::sessions::Catalog;
use crate::sessions::advisories::{Launch, advise};
use crate::sessions::launch_dir::{self, LaunchDir, NoList};
use crate::sessions::overrides;

/// Show where a coding agent's session would launch, and whether its branch label matches git.
///
/// Call this to find the worktree that holds a branch before pointing a session at it, or to check a
/// session's directory. It lists the repository's worktrees and checks nothing out.
#[derive(Args, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct GetSessionWorktrees {
    /// The session's id, as list-sessions gives it.
    #[arg(long, value_name = "ID")]
    pub session_id: String,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SessionAnswer {
    /// The session's id. A GUID is in lower case.
    pub session_id: SessionId,
    /// Where it would launch today. Null if none of its directories exists.
    pub resolved_directory: Option<DiskPath>,
    /// The branch checked out there, or null.
    pub resolved_branch: Option<RefName>,
    /// The branch label set in komrad or Narnia, or null.
    pub branch_override: Option<RefName>,
    /// Every worktree of that repository.
    pub worktrees: Vec<SessionWorktree>,
    /// Empty if the label agrees with git, or if there is no label.
    pub advisories: Vec<Advisory>,
    /// Present only when worktrees is empty because git could not be asked.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub git_error: Option<String>,
}

impl Operation for GetSessionWorktrees {
    const VERB: &str = "get-session-worktrees";
    const SERVICE: Service = Service::Session;
    const EFFECT: Effect = Effect::Reads;
    const EXAMPLE: &str = "--session-id 3f2b8c1e-5a47-4d09-9b6e-0c7d1e2f3a4b | jq .advisories";
    type Response = SessionAnswer;

    fn run(self, context: &Context) -> Result<SessionAnswer> {
        let id = SessionId::parse(&self.session_id)?;
        let session = Catalog::find(context, &id)?;
        let overridden = overrides::load(context, Some(&id))?.remove(&id).unwrap_or_default();
        let dir = launch_dir::choose(context, &overridden, &session)?;
        let place = LaunchDir::of(dir.as_ref());
        let worktrees = place.as_ref().map_err(NoList::clone).and_then(|place| place.worktrees(context));

        let own = place
            .as_ref()
            .ok()
            .zip(worktrees.as_ref().ok())
            .and_then(|(place, worktrees)| place.own(worktrees));
        let launch = Launch { dir: dir.as_ref(), own, worktrees: worktrees.as_deref() };
        let advisory = advise(overridden.branch.as_ref(), &launch, |branch| {
            Ok(place.as_ref().map_err(NoList::clone)?.git(context).has_branch(branch)?)
        });
        Ok(SessionAnswer {
            session_id: id,
            resolved_branch: own.and_then(|own| own.branch.clone()),
            resolved_directory: dir,
            branch_override: overridden.branch,
            advisories: advisory.into_iter().collect(),
            git_error: if let Err(NoList::Unavailable(cause)) = &worktrees {
                Some(cause.clone())
            } else {
                None
            },
            worktrees: worktrees.unwrap_or_default(),
        })
    }
}
