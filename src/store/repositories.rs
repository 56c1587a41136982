//! The repositories that komrad has been asked about.

use super::{Store, warn_not_recording};
use crate::error::Result;
use crate::model::DiskPath;

#[derive(Clone, Debug, PartialEq)]
pub struct KnownRepository {
    pub git_dir: DiskPath,
    /// A git directory that is kept apart from its checkout does not record where that is.
    pub checkout: Option<DiskPath>,
}

impl Store {
    pub fn repositories(&self) -> Result<Vec<KnownRepository>> {
        self.with(|connection| {
            let mut query =
                connection.prepare("SELECT git_dir, checkout FROM repositories ORDER BY git_dir")?;
            query
                .query_map([], |row| Ok(KnownRepository { git_dir: row.get(0)?, checkout: row.get(1)? }))?
                .collect()
        })
    }

    /// Writes only what is new, so that the usual read takes no write lock.
    pub fn remember(&self, repository: &KnownRepository) {
        let values = (&repository.git_dir, &repository.checkout);
        let written = self.with(|connection| {
            let known = "SELECT 1 FROM repositories WHERE git_dir = ?1 AND (?2 IS NULL OR checkout = ?2)";
            if !connection.prepare(known)?.exists(values)? {
                let add = "INSERT INTO repositories VALUES (?1, ?2)
                           ON CONFLICT DO UPDATE SET checkout = coalesce(?2, checkout)";
                connection.execute(add, values)?;
            }
            Ok(())
        });
        if let Err(error) = written {
            warn_not_recording(&error.message);
        }
    }
}
