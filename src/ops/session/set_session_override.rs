use clap::{Args, ValueHint};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use crate::context::Context;
use crate::error::{Code, IoContext, Result};
use crate::model::{DiskPath, RefName, SessionId};
use crate::ops::{Effect, Operation, Service};
use crate::sessions::Catalog;

/// Label a coding agent's session with a branch, or give it a launch directory.
///
/// The values are kept by komrad and come before Narnia's. One that is left out stays as it is, and
/// a blank one is cleared. Nothing is checked out.
#[derive(Args, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SetSessionOverride {
    /// The session's id, as list-sessions gives it.
    #[arg(long, value_name = "ID")]
    pub session_id: String,
    /// The branch label.
    #[arg(long)]
    pub branch: Option<RefName>,
    /// The directory to launch in.
    #[arg(long, value_hint = ValueHint::DirPath)]
    pub local_path: Option<DiskPath>,
}

/// komrad's own override, as it is now.
#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SessionOverride {
    pub session_id: SessionId,
    pub branch: Option<RefName>,
    pub local_path: Option<DiskPath>,
}

impl Operation for SetSessionOverride {
    const VERB: &str = "set-session-override";
    const SERVICE: Service = Service::Session;
    const EFFECT: Effect = Effect::Sets;
    const EXAMPLE: &str = "--session-id 3f2b8c1e-5a47-4d09-9b6e-0c7d1e2f3a4b --branch fix-login";
    type Response = SessionOverride;

    fn run(self, context: &Context) -> Result<SessionOverride> {
        let id = SessionId::parse(&self.session_id)?;
        // The override of a session that its program has since deleted can still be cleared.
        if let Err(error) = Catalog::find(context, &id)
            && matches!(error.code, Code::NotFound | Code::InvalidArgument)
            && !context.store.overrides()?.contains_key(&id)
        {
            return Err(error);
        }
        let absolute = |path: DiskPath| {
            std::path::absolute(context.home.expand(path.path())).cannot("resolve", &path).map(DiskPath::new)
        };
        let local_path = self
            .local_path
            .map(|path| DiskPath::trimmed(path.bytes()).map(absolute).transpose())
            .transpose()?;
        let now = context.store.update_override(&id, |values| {
            if let Some(branch) = self.branch {
                values.branch = RefName::trimmed(branch.bytes());
            }
            if let Some(path) = local_path {
                values.local_path = path;
            }
        })?;
        Ok(SessionOverride { session_id: id, branch: now.branch, local_path: now.local_path })
    }
}
