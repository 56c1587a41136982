//! Reads a table of another program's database, while that program may be writing to it.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::time::Duration;

use rusqlite::types::ValueRef;
use rusqlite::{Connection, ErrorCode, OpenFlags};

use super::log;
use crate::error::{Code, Result};
use crate::model::{DiskPath, RawText, SessionId};

pub struct ExternalTable<'a> {
    pub database: &'a Path,
    pub name: &'static str,
    pub key: &'static str,
}

/// A number is given in digits, and a blank value is none.
pub type ExternalRows<const N: usize> = HashMap<SessionId, [Option<RawText>; N]>;

/// One of the files that SQLite keeps beside a database.
pub(super) fn beside(database: &Path, suffix: &str) -> PathBuf {
    let mut path = database.as_os_str().to_owned();
    path.push(suffix);
    path.into()
}

/// Runs `query` on the database. One that is missing holds nothing.
pub(super) fn read_only<T: Default>(
    database: &Path,
    query: impl Fn(&Connection) -> rusqlite::Result<T>,
) -> Result<T> {
    if !log::is_file(database)? {
        return Ok(T::default());
    }
    let has_log = log::is_file(&beside(database, "-wal"))?;
    for suffix in ["-shm", "-journal"] {
        log::is_file(&beside(database, suffix))?;
    }
    let query_at = |location: &OsStr| {
        let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI;
        let connection = Connection::open_with_flags(location, flags)?;
        connection.busy_timeout(Duration::from_secs(5))?;
        query(&connection)
    };
    // Read-only, and not `immutable`, which would miss all that is still in the write-ahead log.
    let read = match query_at(database.as_os_str()) {
        // With no log there is no writer, and in a read-only folder SQLite cannot make one.
        Err(error)
            if matches!(error.sqlite_error_code(), Some(ErrorCode::ReadOnly | ErrorCode::CannotOpen))
                && !has_log =>
        {
            let escaped: String =
                DiskPath::new(database).bytes().iter().map(|byte| format!("%{byte:02x}")).collect();
            query_at(format!("file:{escaped}?immutable=1").as_ref())
        }
        read => read,
    };
    read.map_err(|error| {
        Code::FailedPrecondition.with(format!("cannot read {}: {error}", database.display()))
    })
}

impl ExternalTable<'_> {
    /// These columns of one session's row, or of all. A missing file, table or column holds nothing,
    /// and a row whose key is no id is no session.
    pub fn read<const N: usize>(
        &self,
        only: Option<&SessionId>,
        columns: [&str; N],
    ) -> Result<ExternalRows<N>> {
        read_only(self.database, |connection| self.query(connection, only, columns))
    }

    fn query<const N: usize>(
        &self,
        connection: &Connection,
        only: Option<&SessionId>,
        columns: [&str; N],
    ) -> rusqlite::Result<ExternalRows<N>> {
        let mut found = HashMap::new();
        let mut listing = connection.prepare("SELECT lower(name) FROM pragma_table_info(?)")?;
        let present: Vec<String> =
            listing.query_map([self.name], |row| row.get(0))?.collect::<Result<_, _>>()?;
        if present.is_empty() {
            return Ok(found);
        }
        let ExternalTable { name, key, .. } = self;
        let wanted =
            columns.map(|column| if present.iter().any(|name| name == column) { column } else { "NULL" });
        let mut query = connection.prepare(&format!(
            "SELECT {}, {key} FROM {name} WHERE ?1 IS NULL OR {key} = ?1 COLLATE NOCASE",
            wanted.join(", ")
        ))?;
        let mut rows = query.query([only.map(SessionId::as_str)])?;
        while let Some(row) = rows.next()? {
            let value = |column: usize| match row.get_ref(column).ok()? {
                ValueRef::Integer(number) => Some(RawText::new(number.to_string())),
                other => RawText::trimmed(other.as_bytes().ok()?),
            };
            if let Some(id) = value(N).and_then(|id| SessionId::parse(&id.to_string()).ok()) {
                found.insert(id, std::array::from_fn(value));
            }
        }
        Ok(found)
    }
}
