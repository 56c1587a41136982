//! Tells a long-lived process which groups of paths have changed.

#[cfg(target_os = "linux")]
mod linux;
#[cfg(any(test, not(target_os = "linux")))]
#[cfg_attr(target_os = "linux", expect(dead_code, reason = "built here only to be tested"))]
mod portable;

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard};
use std::time::{Duration, Instant};

#[cfg(target_os = "linux")]
use self::linux::Source;
#[cfg(not(target_os = "linux"))]
use self::portable::Source;
use super::parallel::lock;

/// A mount, or a write through a hard link made since, reaches no watched folder. This bounds the harm.
const TRUSTED_FOR: Duration = Duration::from_secs(300);
/// A group that nobody has asked about for this long gives its watches back.
const KEPT_FOR: Duration = Duration::from_secs(3600);
/// Another thread may take the news that a waiter is waiting for.
const LONGEST_NAP: Duration = Duration::from_millis(250);
/// Files get watches of their own only while all the watches are within this fraction of the allowance.
const SHARE_FOR_FILES: usize = 8;

/// The system's name for one watch. Two paths to one entry get the same.
type Id = i32;

enum News {
    /// For each event its watch, and if an entry was only written to, its path below the watched one.
    About(BTreeSet<(Id, Option<PathBuf>)>),
    /// The system's queue overflowed, so anything may have changed.
    Lost,
}

/// What to watch. No folder is watched recursively.
#[derive(Default)]
pub struct Paths {
    pub folders: Vec<PathBuf>,
    /// A watch on its folder misses what is done to a file under another name.
    pub files: Vec<PathBuf>,
    /// Writes to these, and to what is in them, are passed over. Their coming and going is not.
    pub ignored: HashSet<PathBuf>,
    /// Whether a change of permissions or times alone is to be passed over.
    pub content_only: bool,
}

/// The moment from which a group has been watched.
pub struct WatchStart {
    serial: u64,
    /// Whether every change from then on will be heard of, before the next question is answered.
    pub is_airtight: bool,
    pub covers_files: bool,
}

struct WatchGroup {
    /// Sorted.
    ids: Vec<Id>,
    folders: HashMap<Id, PathBuf>,
    ignored: HashSet<PathBuf>,
    /// That of the latest `WatchStart`, until something changes.
    serial: Option<u64>,
    vouched: Option<(u128, Instant)>,
    asked_at: Instant,
}

impl WatchGroup {
    fn is_touched_by(&self, (id, written): &(Id, Option<PathBuf>)) -> bool {
        let path = written.as_ref().zip(self.folders.get(id)).map(|(written, folder)| folder.join(written));
        self.ids.binary_search(id).is_ok()
            && !path.is_some_and(|path| path.ancestors().any(|above| self.ignored.contains(above)))
    }
}

#[derive(Default)]
struct State {
    groups: HashMap<PathBuf, WatchGroup>,
    marks: u64,
    has_news: bool,
}

pub struct Watcher {
    source: Source,
    state: Mutex<State>,
}

impl Watcher {
    /// `None` if the system has no watcher to spare.
    pub fn start() -> Option<Watcher> {
        Some(Watcher { source: Source::open()?, state: Mutex::default() })
    }

    /// The state, with all that has happened until now taken in.
    fn caught_up(&self) -> MutexGuard<'_, State> {
        let mut state = lock(&self.state);
        let news = self.source.take_news();
        if matches!(&news, News::About(events) if events.is_empty()) {
            return state;
        }
        let State { groups, has_news, .. } = &mut *state;
        for group in groups.values_mut() {
            let is_touched = match &news {
                News::About(events) => events.iter().any(|event| group.is_touched_by(event)),
                News::Lost => true,
            };
            if is_touched {
                (group.serial, group.vouched, *has_news) = (None, None, true);
            }
        }
        state
    }

    /// Makes these the paths of the group `name`. Those that there is no room for go unwatched.
    pub fn watch(&self, name: &Path, paths: &Paths) -> WatchStart {
        let mut state = self.caught_up();
        let is_over =
            |key: &PathBuf, group: &mut WatchGroup| key == name || group.asked_at.elapsed() > KEPT_FOR;
        let former: Vec<Id> = state.groups.extract_if(is_over).flat_map(|(_, group)| group.ids).collect();

        let with_folders =
            paths.folders.len() + state.groups.values().map(|group| group.ids.len()).sum::<usize>();
        let covers_folders = with_folders <= self.source.allowance();
        let covers_files = with_folders + paths.files.len() <= self.source.allowance() / SHARE_FOR_FILES;
        let folders = paths.folders.iter().filter(|_| covers_folders);
        let wanted = folders.chain(paths.files.iter().filter(|_| covers_files));
        let added: Vec<Option<Id>> = wanted.map(|path| self.source.add(path, paths.content_only)).collect();
        let is_airtight = Source::IS_PROMPT && covers_folders && !added.contains(&None);

        // Where one watch covers a whole tree, the first folder is its top.
        let folders =
            added.iter().zip(&paths.folders).rev().filter_map(|(id, path)| Some(((*id)?, path.clone())));
        let (folders, ignored) = (folders.collect(), paths.ignored.clone());
        let mut ids: Vec<Id> = added.into_iter().flatten().collect();
        ids.sort_unstable();
        state.marks += 1;
        let serial = state.marks;
        let group = WatchGroup {
            ids,
            folders,
            ignored,
            serial: Some(serial),
            vouched: None,
            asked_at: Instant::now(),
        };
        let dropped: Vec<Id> = former.into_iter().filter(|id| group.ids.binary_search(id).is_err()).collect();
        for id in dropped {
            if state.groups.values().all(|other| other.ids.binary_search(&id).is_err()) {
                self.source.remove(id);
            }
        }
        state.groups.insert(name.to_owned(), group);
        WatchStart { serial, is_airtight, covers_files }
    }

    /// Notes that the group was found in the state `token`, by a look that began after `mark`.
    pub fn vouch(&self, name: &Path, mark: &WatchStart, token: u128) {
        if let Some(group) = self.caught_up().groups.get_mut(name)
            && group.serial == Some(mark.serial)
        {
            group.vouched = Some((token, Instant::now()));
        }
    }

    /// Whether the group is still in the state that was vouched for as `token`.
    pub fn is_still(&self, name: &Path, token: u128) -> bool {
        let mut state = self.caught_up();
        let Some(group) = state.groups.get_mut(name) else { return false };
        group.asked_at = Instant::now();
        group.vouched.is_some_and(|(vouched, at)| vouched == token && at.elapsed() < TRUSTED_FOR)
    }

    /// For a change that came before its folder was watched.
    pub fn report_change(&self) {
        lock(&self.state).has_news = true;
    }

    /// Whether anything has changed since this last said so.
    pub fn wait_for_change(&self, timeout: Duration) -> bool {
        let start = Instant::now();
        while !std::mem::take(&mut self.caught_up().has_news) {
            let left = timeout.saturating_sub(start.elapsed());
            if left.is_zero() {
                return false;
            }
            self.source.wait(left.min(LONGEST_NAP));
        }
        true
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[cfg(target_os = "linux")]
    fn folders(dirs: &[&Path]) -> Paths {
        Paths { folders: dirs.iter().map(PathBuf::from).collect(), ..Paths::default() }
    }

    #[test]
    fn the_portable_source_hears_of_a_new_file() {
        let (folder, source) = (tempfile::tempdir().unwrap(), portable::Source::open().unwrap());
        let id = source.add(&folder.path().canonicalize().unwrap(), false).unwrap();
        fs::write(folder.path().join("new"), "").unwrap();
        let is_heard = || {
            source.wait(Duration::from_millis(100));
            matches!(source.take_news(), News::About(events) if events.contains(&(id, None)))
        };
        assert!(std::iter::repeat_with(is_heard).take(300).any(|heard| heard));
    }

    #[test]
    #[cfg(target_os = "linux")]
    fn a_change_ends_the_trust_in_every_group_that_has_the_folder() {
        let (folder, watcher) = (tempfile::tempdir().unwrap(), Watcher::start().unwrap());
        let [one, other, gone] = ["one", "other", "gone"].map(Path::new);
        for name in [one, other, gone] {
            watcher.vouch(name, &watcher.watch(name, &folders(&[folder.path()])), 7);
        }
        watcher.watch(gone, &Paths::default());
        assert!(watcher.is_still(one, 7) && !watcher.is_still(one, 8));
        assert!(!watcher.wait_for_change(Duration::ZERO));

        let early = watcher.watch(other, &folders(&[folder.path()]));
        fs::write(folder.path().join("new"), "").unwrap();
        watcher.vouch(other, &early, 7);
        assert!(!watcher.is_still(one, 7) && !watcher.is_still(other, 7));
        assert!(watcher.wait_for_change(Duration::ZERO) && !watcher.wait_for_change(Duration::ZERO));
    }

    #[test]
    #[cfg(target_os = "linux")]
    fn an_ignored_file_is_heard_of_only_when_it_comes_or_goes() {
        let (folder, watcher) = (tempfile::tempdir().unwrap(), Watcher::start().unwrap());
        let (dir, log) = (folder.path(), folder.path().join("dev.log"));
        fs::write(&log, "").unwrap();
        watcher.vouch(
            dir,
            &watcher.watch(dir, &Paths { ignored: [log.clone()].into(), ..folders(&[dir]) }),
            7,
        );
        fs::write(&log, "more").unwrap();
        assert!(watcher.is_still(dir, 7) && !watcher.wait_for_change(Duration::ZERO));
        fs::remove_file(&log).unwrap();
        assert!(!watcher.is_still(dir, 7));
    }

    #[test]
    #[cfg(target_os = "linux")]
    fn a_group_that_there_is_no_room_for_is_not_airtight() {
        let (folder, watcher) = (tempfile::tempdir().unwrap(), Watcher::start().unwrap());
        let (dir, too_many) = (folder.path(), watcher.source.allowance() + 1);
        assert!(watcher.watch(dir, &folders(&[dir])).is_airtight);
        assert!(!watcher.watch(dir, &folders(&[dir, &dir.join("absent")])).is_airtight);
        assert!(!watcher.watch(dir, &folders(&vec![Path::new(""); too_many])).is_airtight);
    }

    #[test]
    #[cfg(target_os = "linux")]
    fn an_overflow_ends_all_trust() {
        let (folder, watcher) = (tempfile::tempdir().unwrap(), Watcher::start().unwrap());
        let [busy, quiet] = ["busy", "quiet"].map(|name| folder.path().join(name));
        for dir in [&busy, &quiet] {
            fs::create_dir(dir).unwrap();
            watcher.vouch(dir, &watcher.watch(dir, &folders(&[dir])), 7);
        }
        let room = fs::read_to_string("/proc/sys/fs/inotify/max_queued_events").unwrap();
        // Like events in a row are merged, so two files take turns.
        let files = ["a", "b"].map(|name| fs::File::create(busy.join(name)).unwrap());
        for turn in 0..=room.trim().parse().unwrap() {
            files[turn % 2].set_len(0).unwrap();
        }
        assert!(!watcher.is_still(&quiet, 7));
    }
}
