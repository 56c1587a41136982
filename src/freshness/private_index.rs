//! A copy of a worktree's index, in the state folder, that git may refresh.
//!
//! Git rereads every file that is as new as the index, until it gets to write the index again. A read may
//! not do that to the real one. A copy serves only while the surroundings and the attribute files are
//! those that it was made under, since they decide what a file's content counts as.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::{Duration, UNIX_EPOCH};

use tempfile::TempPath;

use super::digest_of;
use super::fingerprint::Look;
use super::moment::{Moment, second_of};
use super::surroundings::Surroundings;
use crate::context::Context;
use crate::model::OsText;
use crate::os::{Stat, files};
use crate::worktree::OpenedWorktree;

const WORTH_A_COPY: u64 = 1 << 20;
const KEPT_FOR: Duration = Duration::from_secs(24 * 3600);

pub struct PrivateIndex {
    /// Named by the worktree, a dot, and what it was made under. It is never written again.
    home: PathBuf,
    attributes: u128,
    stat: Stat,
    /// A new one, which no other call may see yet, and the second in which git began to refresh it.
    on_trial: Option<(TempPath, i64)>,
}

pub fn would_pay(look: &Look) -> bool {
    !look.is_opaque && look.doubted_bytes >= WORTH_A_COPY
}

impl PrivateIndex {
    /// Finds or makes one. `attributes` is the digest of the attribute files as they were last seen.
    pub fn open(
        context: &Context,
        opened: &OpenedWorktree,
        surroundings: &Surroundings,
        attributes: u128,
    ) -> Option<PrivateIndex> {
        if !surroundings.index_can_be_copied || !context.store.is_durable() {
            return None;
        }
        let names = [digest_of(&OsText::new(&opened.dir)), digest_of(&(surroundings.digest, attributes))];
        let folder = context.home.cache().with_file_name("indexes");
        let home = folder.join(format!("{:032x}.{:032x}", names[0], names[1]));
        if let Ok(stat) = Stat::of(&home) {
            return Some(PrivateIndex { home, attributes, stat, on_trial: None });
        }
        let start = Moment::now();
        let second = start.earliest_second();
        // Within the second of the checkout, a copy could vouch for no more than the index does.
        if second <= second_of(surroundings.index.modified) || is_split(&opened.registration.git_dir) {
            return None;
        }
        let copy = refreshed_copy(opened, surroundings, &folder, second)?;
        let stat = Stat::of(&copy).ok().filter(|_| surroundings.stood_still(context, opened, start))?;
        Some(PrivateIndex { home, attributes, stat, on_trial: Some((copy, second)) })
    }

    pub fn path(&self) -> &Path {
        self.on_trial.as_ref().map_or(&self.home, |(copy, _)| copy)
    }

    /// Whether git's answer from it can stand. `look` was taken afterwards, unless git failed.
    pub fn keep_if_sound(self, look: Option<&Look>) -> bool {
        // Git takes an index that has been deleted for an empty one.
        let is_intact = Stat::of(self.path()).is_ok_and(|now| now == self.stat);
        let Some(look) =
            look.filter(|look| is_intact && !look.is_opaque && look.attributes == self.attributes)
        else {
            let _ = fs::remove_file(self.path());
            return false;
        };
        let Some((copy, second)) = self.on_trial else { return true };
        // Git would miss a second such change within that second.
        if second_of(look.last_quiet_change) >= second {
            return false;
        }
        sweep_for(&self.home);
        let _ = copy.persist(&self.home);
        true
    }
}

/// The greater part of such an index is in a file that git rewrites in the repository.
fn is_split(git_dir: &Path) -> bool {
    let is_shared = |path: &PathBuf| path.file_stem().is_some_and(|stem| stem == "sharedindex");
    files::children(git_dir).map_or(true, |children| children.iter().any(is_shared))
}

/// An index's own time tells git which of its entries to doubt, so it is set before and after.
fn refreshed_copy(
    opened: &OpenedWorktree,
    surroundings: &Surroundings,
    folder: &Path,
    second: i64,
) -> Option<TempPath> {
    files::create_private_dir(folder).ok()?;
    let copy = tempfile::NamedTempFile::new_in(folder).ok()?.into_temp_path();
    let date = |second: i64| {
        let time = UNIX_EPOCH + Duration::from_secs(second.try_into().ok()?);
        File::open(&copy).and_then(|file| file.set_modified(time)).ok()
    };
    fs::copy(opened.registration.git_dir.join("index"), &copy).ok()?;
    date(second_of(surroundings.index.modified))?;
    opened.git.refresh_index_at(&copy).ok()?;
    date(second)?;
    Some(copy)
}

/// Deletes the same worktree's earlier copies, and all old ones.
fn sweep_for(home: &Path) {
    for other in home.parent().and_then(|folder| files::children(folder).ok()).unwrap_or_default() {
        let is_old = Stat::of(&other)
            .is_ok_and(|stat| Moment::now().is_after(stat.changed + KEPT_FOR.as_nanos() as i64));
        if is_old || other.file_stem() == home.file_stem() {
            let _ = fs::remove_file(other);
        }
    }
}
