//! Reads a table of another program's database, while that program may be writing to it.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::path::Path;
use std::time::Duration;

use rusqlite::{Connection, ErrorCode, OpenFlags};

use crate::error::{Code, Result};
use crate::model::{OsText, SessionId};
use crate::os::files;

pub struct Table<'a> {
    pub database: &'a Path,
    pub name: &'static str,
    pub key: &'static str,
}

impl Table<'_> {
    /// These columns of one session's row, or of all. A missing file, table or column holds nothing,
    /// and a row whose key is no GUID is no session.
    pub fn read<const N: usize>(
        &self,
        only: Option<&SessionId>,
        columns: [&str; N],
    ) -> Result<HashMap<SessionId, [Option<OsText>; N]>> {
        if !files::exists(self.database)? {
            return Ok(HashMap::new());
        }
        // Read-only, and not `immutable`, which would miss all that is still in the write-ahead log.
        let read = match self.query(self.database.as_os_str(), only, columns) {
            // With no log there is no writer, and in a read-only folder SQLite cannot make one.
            Err(error)
                if matches!(error.sqlite_error_code(), Some(ErrorCode::ReadOnly | ErrorCode::CannotOpen))
                    && !self.has_log() =>
            {
                let escaped: String =
                    OsText::new(self.database).bytes().iter().map(|byte| format!("%{byte:02x}")).collect();
                self.query(format!("file:{escaped}?immutable=1").as_ref(), only, columns)
            }
            read => read,
        };
        read.map_err(|error| {
            Code::FailedPrecondition.with(format!("cannot read {}: {error}", self.database.display()))
        })
    }

    fn has_log(&self) -> bool {
        let mut log = self.database.as_os_str().to_owned();
        log.push("-wal");
        Path::new(&log).exists()
    }

    fn query<const N: usize>(
        &self,
        location: &OsStr,
        only: Option<&SessionId>,
        columns: [&str; N],
    ) -> rusqlite::Result<HashMap<SessionId, [Option<OsText>; N]>> {
        let connection = Connection::open_with_flags(
            location,
            OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI,
        )?;
        connection.busy_timeout(Duration::from_secs(5))?;
        let mut found = HashMap::new();
        if !connection.prepare("SELECT 1 FROM pragma_table_info(?)")?.exists([self.name])? {
            return Ok(found);
        }
        let Table { name, key, .. } = self;
        let mut query = connection
            .prepare(&format!("SELECT * FROM {name} WHERE ?1 IS NULL OR {key} = ?1 COLLATE NOCASE"))?;
        let mut rows = query.query([only.map(SessionId::as_str)])?;
        while let Some(row) = rows.next()? {
            let value = |column: &str| OsText::trimmed(row.get_ref(column).ok()?.as_bytes().ok()?);
            if let Some(id) = value(key).and_then(|id| SessionId::parse(&id.to_string()).ok()) {
                found.insert(id, columns.map(value));
            }
        }
        Ok(found)
    }
}
