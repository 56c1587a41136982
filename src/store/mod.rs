//! The records that cannot be measured again, in SQLite. They are synced to the disk and never second-guessed.

mod agents;
mod overrides;
mod repositories;

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, Once};
use std::time::Duration;

use rusqlite::types::{Assign, FromSql, FromSqlResult, ValueRef};
use rusqlite::{Connection, ErrorCode, ToSql, TransactionBehavior};

pub use agents::{AgentRow, Pane};
pub use overrides::LaunchOverride;
pub use repositories::KnownRepository;

use crate::error::{Code, Error, Result};
use crate::model::text::printable;
use crate::model::{OsText, Timestamp};
use crate::os::parallel::lock;
use crate::os::{Deadline, files};

/// Migration N takes `user_version` from N - 1 to N. A released one is never edited.
const MIGRATIONS: [&str; 1] = [include_str!("migrations/001_initial.sql")];

const BUSY_TIMEOUT: Duration = Duration::from_secs(20);

pub struct Store {
    connection: Mutex<Connection>,
    path: PathBuf,
    /// Why the database is only in memory.
    transient: Option<Error>,
}

impl Store {
    /// Where there is no database and none can be made, as on a full disk, an empty one in memory
    /// stands in.
    pub fn open(path: &Path, deadline: &Deadline) -> Result<Store> {
        let on_disk = prepare_file(path).and_then(|()| Store::over(Connection::open(path), path, deadline));
        match on_disk {
            Err(error) if !error.ends_call() && !may_hold_records(path) => {
                warn_not_recording(&error.message);
                Store::in_memory(path, deadline, error)
            }
            other => other,
        }
    }

    /// An empty one, in the place of that at `path`.
    pub fn in_memory(path: &Path, deadline: &Deadline, cause: Error) -> Result<Store> {
        Ok(Store { transient: Some(cause), ..Store::over(Connection::open_in_memory(), path, deadline)? })
    }

    fn over(connection: rusqlite::Result<Connection>, path: &Path, deadline: &Deadline) -> Result<Store> {
        let connection = connection.map_err(|error| failure(path, &error))?;
        let store = Store { connection: connection.into(), path: path.to_owned(), transient: None };
        let patience = deadline.remaining().clamp(Duration::from_secs(1), BUSY_TIMEOUT);
        store.with(|connection| connection.busy_timeout(patience))?;
        // Without it, a commit on macOS stops at the drive's cache.
        store.with(|connection| connection.pragma_update(None, "fullfsync", true))?;
        store.migrate()?;
        Ok(store)
    }

    pub fn is_durable(&self) -> bool {
        self.transient.is_none()
    }

    pub fn require_durable(&self) -> Result<()> {
        self.transient.clone().map_or(Ok(()), Err)
    }

    fn migrate(&self) -> Result<()> {
        let version_of =
            |connection: &Connection| connection.pragma_query_value(None, "user_version", |row| row.get(0));
        let version: i64 = self.with(|connection| {
            let version = version_of(connection)?;
            if version >= MIGRATIONS.len() as i64 {
                return Ok(version);
            }
            // Of several first calls one wins the write lock, and the rest find the work done.
            let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
            let version = version_of(&transaction)?;
            for (number, migration) in (1..).zip(MIGRATIONS).filter(|(number, _)| *number > version) {
                transaction.execute_batch(migration)?;
                transaction.pragma_update(None, "user_version", number)?;
            }
            transaction.commit().map(|()| version)
        })?;
        if version > MIGRATIONS.len() as i64 {
            let path = self.path.display();
            let message = format!("{path} was written by a newer komrad (format {version}); upgrade komrad");
            return Err(Code::FailedPrecondition.with(message));
        }
        Ok(())
    }

    fn with<T>(&self, query: impl FnOnce(&mut Connection) -> rusqlite::Result<T>) -> Result<T> {
        query(&mut lock(&self.connection)).map_err(|error| failure(&self.path, &error))
    }
}

/// An empty file is an empty database, and SQLite gives its journal the same mode.
pub fn prepare_file(path: &Path) -> Result<()> {
    // SQLite would wait for ever on a named pipe in the place of any of its files.
    for suffix in ["", "-journal", "-wal"] {
        let mut name = path.as_os_str().to_owned();
        name.push(suffix);
        if std::fs::metadata(&name).is_ok_and(|found| !found.is_file()) {
            let message = format!("{} is not a regular file; move it aside", name.display());
            return Err(Code::FailedPrecondition.with(message));
        }
    }
    // Closing a descriptor drops all of this process's locks on the file, so no other thread may
    // connect between the creation and the close.
    static CREATING: Mutex<()> = Mutex::new(());
    let _creating = lock(&CREATING);
    if files::exists(path)? { Ok(()) } else { files::create_private_file(path) }
}

/// A state folder that is there but cannot be looked into may well hold a database.
fn may_hold_records(path: &Path) -> bool {
    let is_empty = path.metadata().is_ok_and(|found| found.is_file() && found.len() == 0);
    path.parent().is_some_and(Path::is_dir) && !is_empty && !matches!(files::exists(path), Ok(false))
}

fn failure(path: &Path, error: &rusqlite::Error) -> Error {
    let (code, remedy) = match error.sqlite_error_code() {
        Some(ErrorCode::DatabaseBusy | ErrorCode::DatabaseLocked) => (Code::Unavailable, "; try again"),
        Some(ErrorCode::DiskFull) => (Code::ResourceExhausted, ""),
        Some(ErrorCode::SystemIoFailure) => (Code::FailedPrecondition, "; the disk may be full or failing"),
        Some(ErrorCode::ReadOnly | ErrorCode::CannotOpen | ErrorCode::PermissionDenied) => {
            (Code::PermissionDenied, "")
        }
        _ => {
            (Code::FailedPrecondition, "; restore it from a backup, or move it aside to start with no agents")
        }
    };
    code.with(format!("cannot use the database {}: {error}{remedy}", path.display()))
}

/// A read that cannot take notes still answers. It says so once.
pub fn warn_not_recording(cause: &str) {
    static WARNED: Once = Once::new();
    WARNED.call_once(|| {
        // Standard error may be a file on the same full disk.
        let _ = writeln!(io::stderr(), "warning: nothing is being recorded: {}", printable(cause));
    });
}

impl<Kind> ToSql for OsText<Kind> {
    fn to_sql(&self, slot: Assign) -> rusqlite::Result<()> {
        self.bytes().to_sql(slot)
    }
}

impl<Kind> FromSql for OsText<Kind> {
    fn column_result(value: ValueRef) -> FromSqlResult<Self> {
        value.as_bytes().map(OsText::from_bytes)
    }
}

impl ToSql for Timestamp {
    fn to_sql(&self, slot: Assign) -> rusqlite::Result<()> {
        self.0.to_sql(slot)
    }
}

impl FromSql for Timestamp {
    fn column_result(value: ValueRef) -> FromSqlResult<Timestamp> {
        value.as_i64().map(Timestamp)
    }
}
