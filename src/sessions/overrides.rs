//! A session's branch label and launch directory, as set in komrad or else in Narnia.

use std::collections::HashMap;

use crate::context::Context;
use crate::error::Result;
use crate::model::{DiskPath, RefName, SessionId};
use crate::providers::external_table::ExternalTable;
use crate::store::LaunchOverride;

/// Each of the two values falls back by itself.
pub fn load(context: &Context, only: Option<&SessionId>) -> Result<HashMap<SessionId, LaunchOverride>> {
    let mut overrides = context.store.overrides()?;
    let narnia = ExternalTable {
        database: &context.home.narnia_settings(),
        name: "session_overrides",
        key: "session_id",
    };
    for (id, [branch, local_path]) in narnia.read(only, ["branch", "local_path"])? {
        let own = overrides.entry(id).or_default();
        own.branch = own.branch.take().or(branch.map(|name| RefName::from_bytes(name.bytes())));
        own.local_path = own.local_path.take().or(local_path.map(DiskPath::new));
    }
    Ok(overrides)
}
