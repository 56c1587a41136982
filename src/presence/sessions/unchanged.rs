//! Spares reading a file again while it has the same size and times.

use std::collections::HashMap;
use std::hash::{Hash, Hasher};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use serde::Serialize;
use serde::de::DeserializeOwned;
use xxhash_rust::xxh3::Xxh3Default;

use crate::context::Context;
use crate::error::Result;
use crate::os::{files, parallel};

/// A file's time moves in steps, so one that was written just now can change again unnoticed.
const SETTLING: Duration = Duration::from_millis(50);

/// The same for as long as these files are. `None` if that cannot be relied on.
fn fingerprint(paths: &[PathBuf]) -> Option<u64> {
    let mut hasher = Xxh3Default::new();
    for path in paths {
        hasher.write(path.as_os_str().as_encoded_bytes());
        let Some(metadata) = files::optional(path.metadata()).ok()? else { continue };
        let modified = metadata.modified().ok()?;
        if SystemTime::now().duration_since(modified).is_ok_and(|age| age < SETTLING) {
            return None;
        }
        (metadata.len(), modified, metadata.created().ok()).hash(&mut hasher);
    }
    Some(hasher.finish())
}

/// What `read` gives for each of `paths`. `sources` names the files that it reads for one. All the
/// answers are one value in the cache, under `kind` and `scope`, so thousands cost one look-up.
pub fn read_each<V: Serialize + DeserializeOwned + Send>(
    context: &Context,
    (kind, scope): (&str, &Path),
    paths: &[PathBuf],
    sources: impl Fn(&Path) -> Vec<PathBuf> + Sync,
    read: impl Fn(&Path) -> Result<V> + Sync,
) -> Vec<Result<V>> {
    if paths.is_empty() {
        return Vec::new();
    }
    let key = scope.as_os_str().as_encoded_bytes();
    let fingerprints = parallel::map(paths, |path| fingerprint(&sources(path)));
    let mut kept: HashMap<u64, V> = context.cache.get(kind, &key).unwrap_or_default();
    let known: Vec<Option<V>> = fingerprints.iter().map(|print| kept.remove(print.as_ref()?)).collect();

    let changed: Vec<usize> = (0..paths.len()).filter(|index| known[*index].is_none()).collect();
    let fresh = parallel::map(&changed, |index| context.deadline.check().and_then(|()| read(&paths[*index])));
    let has_news =
        changed.iter().zip(&fresh).any(|(index, read)| fingerprints[*index].is_some() && read.is_ok());

    let mut fresh = fresh.into_iter();
    let values: Vec<Result<V>> =
        known.into_iter().filter_map(|known| known.map(Ok).or_else(|| fresh.next())).collect();
    if has_news {
        let good =
            fingerprints.iter().zip(&values).filter_map(|(print, value)| print.zip(value.as_ref().ok()));
        context.cache.put(kind, &key, &good.collect::<HashMap<u64, &V>>());
    }
    values
}

/// What `read` gives for a SQLite database, whose newest rows are in a log beside it.
pub fn read_database<V: Serialize + DeserializeOwned + Send>(
    context: &Context,
    kind: &str,
    database: &Path,
    read: impl Fn(&Path) -> Result<V> + Sync,
) -> Result<V> {
    let with_log = |database: &Path| {
        let log = super::external_table::beside(database, "-wal");
        // A reader can leave an empty log behind, which changes nothing.
        let is_used = log.metadata().is_ok_and(|metadata| metadata.len() > 0);
        [database.to_owned()].into_iter().chain(is_used.then_some(log)).collect()
    };
    read_each(context, (kind, database), &[database.to_owned()], with_log, read).remove(0)
}
