//! komrad's own session overrides.

use std::collections::HashMap;

use rusqlite::{OptionalExtension, TransactionBehavior};

use super::Store;
use crate::error::Result;
use crate::model::{DiskPath, RefName, SessionId};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct LaunchOverride {
    pub branch: Option<RefName>,
    pub local_path: Option<DiskPath>,
}

impl Store {
    pub fn overrides(&self) -> Result<HashMap<SessionId, LaunchOverride>> {
        let rows: Vec<(String, LaunchOverride)> = self.with(|connection| {
            let mut query =
                connection.prepare("SELECT session_id, branch, local_path FROM session_overrides")?;
            query
                .query_map([], |row| {
                    Ok((row.get(0)?, LaunchOverride { branch: row.get(1)?, local_path: row.get(2)? }))
                })?
                .collect()
        })?;
        rows.into_iter().map(|(id, values)| Ok((SessionId::parse(&id)?, values))).collect()
    }

    pub fn update_override(
        &self,
        id: &SessionId,
        change: impl FnOnce(&mut LaunchOverride),
    ) -> Result<LaunchOverride> {
        self.with(|connection| {
            let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
            let take = "DELETE FROM session_overrides WHERE session_id = ? RETURNING branch, local_path";
            let old = transaction.query_row(take, [id.as_str()], |row| {
                Ok(LaunchOverride { branch: row.get(0)?, local_path: row.get(1)? })
            });
            let mut values = old.optional()?.unwrap_or_default();
            change(&mut values);
            if values != LaunchOverride::default() {
                let row = (id.as_str(), &values.branch, &values.local_path);
                transaction.execute("INSERT INTO session_overrides VALUES (?, ?, ?)", row)?;
            }
            transaction.commit().map(|()| values)
        })
    }
}
