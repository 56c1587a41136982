//! Measurements, kept by key. Losing any of them costs time and nothing else, so no failure here
//! fails a call, and a damaged file is started afresh. The file is not the store's, so that a read costs no
//! fsync and a crash in one can harm no record.
//!
//! `kinds` lists what is kept. A value that depends on files is kept with their `Stamp`.

pub mod kinds;
mod sizes;
mod stamp;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, OnceLock};
use std::time::Duration;

use rusqlite::{Connection, ErrorCode, OptionalExtension, TransactionBehavior};
use serde::Serialize;
use serde::de::DeserializeOwned;
use xxhash_rust::xxh3::xxh3_64;

pub use self::kinds::Kind;
pub use self::sizes::Measurement;
pub use self::stamp::{Moment, Stamp, digest_of};
use crate::os::parallel::lock;
use crate::store::{prepare_file, warn_not_recording};

/// Past this, the older half of the rows is dropped.
const MAX_BYTES: i64 = 256 << 20;

/// Past this, the values that wait are written at once.
const MAX_UNWRITTEN_BYTES: usize = 4 << 20;

/// Values wait in memory and are written in one transaction when the cache is dropped.
pub struct Cache {
    path: Option<PathBuf>,
    connection: OnceLock<Option<Mutex<Connection>>>,
    unwritten: Mutex<HashMap<Key, Vec<u8>>>,
    unwritten_bytes: AtomicUsize,
}

type Key = [u8; 16];

fn key_of(kind: Kind, key: &impl Serialize) -> Key {
    digest_of(&(kind, key)).to_le_bytes()
}

/// The file is never synced, so after a power cut a row can hold another row's bytes.
fn checksum(key: &Key, value: &[u8]) -> [u8; 8] {
    (xxh3_64(key) ^ xxh3_64(value)).to_le_bytes()
}

fn decode<V: DeserializeOwned>(key: &Key, stored: &[u8]) -> Option<V> {
    let (value, sum) = stored.split_last_chunk()?;
    (checksum(key, value) == *sum).then(|| postcard::from_bytes(value).ok())?
}

impl Cache {
    /// With no path, values last as long as the call.
    pub fn at(path: Option<PathBuf>) -> Cache {
        Cache { path, connection: OnceLock::new(), unwritten: Mutex::default(), unwritten_bytes: 0.into() }
    }

    pub fn get<V: DeserializeOwned>(&self, kind: Kind, key: &impl Serialize) -> Option<V> {
        self.get_all(kind, &[key]).pop()?
    }

    pub fn get_all<V: DeserializeOwned>(&self, kind: Kind, keys: &[impl Serialize]) -> Vec<Option<V>> {
        let keys: Vec<Key> = keys.iter().map(|key| key_of(kind, key)).collect();
        let unwritten = lock(&self.unwritten);
        let mut values: Vec<Option<V>> = keys.iter().map(|key| decode(key, unwritten.get(key)?)).collect();
        drop(unwritten);
        if values.iter().any(Option::is_none) {
            self.with(|connection| {
                let transaction = connection.transaction()?;
                let mut query = transaction.prepare_cached("SELECT value FROM measurements WHERE key = ?")?;
                for (key, value) in keys.iter().zip(&mut values).filter(|(_, value)| value.is_none()) {
                    let read =
                        |row: &rusqlite::Row| Ok(decode(key, row.get_ref(0)?.as_bytes().unwrap_or_default()));
                    *value = query.query_row([key], read).optional()?.flatten();
                }
                Ok(())
            });
        }
        values
    }

    pub fn put(&self, kind: Kind, key: &impl Serialize, value: &impl Serialize) {
        let key = key_of(kind, key);
        if let Ok(mut stored) = postcard::to_stdvec(value) {
            stored.extend(checksum(&key, &stored));
            let waiting = self.unwritten_bytes.fetch_add(stored.len(), Ordering::Relaxed);
            lock(&self.unwritten).insert(key, stored);
            if waiting > MAX_UNWRITTEN_BYTES && self.path.is_some() {
                self.flush();
            }
        }
    }

    pub fn flush(&self) {
        self.unwritten_bytes.store(0, Ordering::Relaxed);
        let rows = std::mem::take(&mut *lock(&self.unwritten));
        if rows.is_empty() {
            return;
        }
        self.with(|connection| {
            let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
            let pragma = |name| transaction.pragma_query_value(None, name, |row| row.get::<_, i64>(0));
            if (pragma("page_count")? - pragma("freelist_count")?) * pragma("page_size")? > MAX_BYTES {
                let evict = "DELETE FROM measurements WHERE rowid < (SELECT avg(rowid) FROM measurements)";
                transaction.execute(evict, [])?;
            }
            let mut insert = transaction.prepare("INSERT OR REPLACE INTO measurements VALUES (?, ?)")?;
            rows.iter().try_for_each(|row| insert.execute(row).map(drop))?;
            drop(insert);
            transaction.commit()
        });
    }

    fn with(&self, query: impl FnOnce(&mut Connection) -> rusqlite::Result<()>) {
        let Some(path) = &self.path else { return };
        let connect =
            || connect(path).or_else(|_| connect(path)).inspect_err(|cause| warn_not_recording(cause));
        if let Some(connection) = self.connection.get_or_init(|| connect().ok().map(Mutex::new))
            && let Err(error) = query(&mut lock(connection))
        {
            warn_not_recording(&discard_if_damaged(path, &error));
        }
    }
}

impl Drop for Cache {
    fn drop(&mut self) {
        self.flush();
    }
}

fn connect(path: &Path) -> Result<Connection, String> {
    prepare_file(path).map_err(|error| error.message)?;
    let open = || {
        let connection = Connection::open(path)?;
        connection.busy_timeout(Duration::from_secs(5))?;
        connection.execute_batch(
            "PRAGMA synchronous = OFF;
             CREATE TABLE IF NOT EXISTS measurements (key BLOB UNIQUE NOT NULL, value BLOB NOT NULL)",
        )?;
        Ok(connection)
    };
    open().map_err(|error| discard_if_damaged(path, &error))
}

fn discard_if_damaged(path: &Path, error: &rusqlite::Error) -> String {
    if matches!(error.sqlite_error_code(), Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase)) {
        let _ = std::fs::remove_file(path);
    }
    format!("cannot use {}: {error}", path.display())
}
