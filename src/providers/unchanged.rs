//! Spares reading a file again while its stamp is the same.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::cache::kinds::SESSION_RECORDS;
use crate::cache::{Moment, Stamp};
use crate::context::Context;
use crate::error::Result;
use crate::os::parallel;

/// What `read` gives for each of `paths`. `sources` names the files that it reads for one. All the
/// answers are one value in the cache, under `scope`, so thousands cost one look-up.
pub fn read_each<V: Serialize + DeserializeOwned + Send>(
    context: &Context,
    scope: &Path,
    paths: &[PathBuf],
    sources: impl Fn(&Path) -> Vec<PathBuf> + Sync,
    read: impl Fn(&Path) -> Result<V> + Sync,
) -> Vec<Result<V>> {
    if paths.is_empty() {
        return Vec::new();
    }
    let key = (std::any::type_name::<V>(), scope.as_os_str().as_encoded_bytes());
    let now = Moment::now();
    let stamps = parallel::map(paths, |path| Stamp::of(sources(path)).settled_by(now));
    let mut kept: HashMap<u128, V> = context.cache.get(SESSION_RECORDS, &key).unwrap_or_default();
    let known: Vec<Option<V>> = stamps.iter().map(|stamp| kept.remove(stamp.as_ref()?)).collect();

    let changed: Vec<usize> = (0..paths.len()).filter(|index| known[*index].is_none()).collect();
    let fresh = parallel::map(&changed, |index| context.deadline.check().and_then(|()| read(&paths[*index])));
    let has_news = changed.iter().zip(&fresh).any(|(index, read)| stamps[*index].is_some() && read.is_ok());

    let mut fresh = fresh.into_iter();
    let values: Vec<Result<V>> =
        known.into_iter().filter_map(|known| known.map(Ok).or_else(|| fresh.next())).collect();
    if has_news {
        let good = stamps.iter().zip(&values).filter_map(|(stamp, value)| stamp.zip(value.as_ref().ok()));
        context.cache.put(SESSION_RECORDS, &key, &good.collect::<HashMap<u128, &V>>());
    }
    values
}

/// What `read` gives for a SQLite database, whose newest rows are in a log beside it.
pub fn read_database<V: Serialize + DeserializeOwned + Send>(
    context: &Context,
    database: &Path,
    read: impl Fn(&Path) -> Result<V> + Sync,
) -> Result<V> {
    let with_log = |database: &Path| {
        let log = super::external_table::beside(database, "-wal");
        // A reader can leave an empty log behind, which changes nothing.
        let is_used = log.metadata().is_ok_and(|metadata| metadata.len() > 0);
        [database.to_owned()].into_iter().chain(is_used.then_some(log)).collect()
    };
    read_each(context, database, &[database.to_owned()], with_log, read).remove(0)
}
