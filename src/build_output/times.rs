//! What files' times prove. A program can give a file any time of writing, so that alone proves nothing. The
//! *change time* is set by the system whenever a file is written, copied or moved, and no program can set it back.

use std::convert::identity;

use crate::disk::{FileEntry, Inventory};
use crate::os::Stat;

const SECOND: i64 = 1_000_000_000;
/// A longer gap between two changes ends a run.
pub const PAUSE: i64 = SECOND / 4;
/// How far the times of writing of files that were unpacked together can lie from their middle.
const SPREAD: u64 = 60 * SECOND as u64;
/// Fewer files than this may all be a person's.
pub const CROWD: usize = 10;

/// The stretches of time in which a worktree's files were changed without a pause, such as one install.
pub struct Runs {
    /// Sorted.
    ends: Vec<i64>,
}

impl Runs {
    pub fn of(inventory: &Inventory) -> Runs {
        let files = inventory.folders().iter().flat_map(|folder| &folder.files);
        Runs::of_times(files.filter_map(|file| changed(&file.stat)).collect(), PAUSE)
    }

    /// By the times of writing, which are all that a copy has left of its install.
    pub fn of_writing<'a>(files: impl Iterator<Item = &'a Stat>) -> Runs {
        Runs::of_times(files.map(|stat| stat.modified).collect(), SECOND)
    }

    fn of_times(mut times: Vec<i64>, pause: i64) -> Runs {
        times.sort_unstable();
        let runs = times.chunk_by(|earlier, later| later.saturating_sub(*earlier) <= pause);
        Runs { ends: runs.filter_map(|run| run.last().copied()).collect() }
    }

    /// The end of the run that holds `time`.
    pub fn end(&self, time: i64) -> i64 {
        self.ends.get(self.ends.partition_point(|end| *end < time)).map_or(time, |end| *end)
    }
}

/// `None` for a file with several names, whose change time moves whenever it gains or loses one.
fn changed(stat: &Stat) -> Option<i64> {
    (stat.links == 1).then_some(stat.changed)
}

/// The moment at which a tool had finished, read off a file that it writes last.
#[derive(Clone, Copy, Debug)]
pub struct Finish {
    pub modified: i64,
    pub changed: i64,
}

impl Finish {
    /// After `cp -a` or `chown -R`, files were changed in no particular order, so all of that run counts.
    pub fn of<'a>(last: &Stat, runs: impl FnOnce() -> &'a Runs) -> Finish {
        let changed = if is_as_written(last) { last.changed } else { runs().end(last.changed) };
        Finish { modified: last.modified, changed }
    }

    /// Whether the file was there then, and has not changed since.
    pub fn covers(&self, file: &Stat) -> bool {
        file.modified <= self.modified && changed(file).is_none_or(|changed| changed <= self.changed)
    }
}

/// Whether nothing has happened to a file since it was written, but for a rename into its place.
pub fn is_as_written(stat: &Stat) -> bool {
    (0..=PAUSE).contains(&stat.changed.saturating_sub(stat.modified))
}

/// Whether the file was written, or put in its place, no earlier than `start` was written.
pub fn is_since(file: &Stat, start: &Stat) -> bool {
    if is_as_written(start) { file.changed >= start.changed } else { file.modified >= start.modified }
}

/// Those of `files` that arrived with the first of them. `end` is given the time of that, and says until when the
/// tool went on writing. `busy_until` is as for `written_together`.
pub fn first_arrivals(
    mut files: Vec<FileEntry>,
    end: impl FnOnce(i64) -> i64,
    busy_until: impl Fn(i64) -> i64,
) -> Vec<FileEntry> {
    let arrived = |(_, file): &FileEntry| changed(&file.stat).unwrap_or(file.stat.modified);
    let first = files.iter().min_by_key(|entry| (entry.1.stat.links > 1, arrived(entry)));
    let end = first.map(arrived).map(end);
    files.retain(|entry| Some(arrived(entry)) <= end);
    written_together(files, busy_until)
}

/// A copy of the whole folder has new change times. Then only its time of writing sets a stranger apart. `busy_until` is
/// given a time of writing, and says until when the tool went on with these files or others.
pub fn written_together(mut files: Vec<FileEntry>, busy_until: impl Fn(i64) -> i64) -> Vec<FileEntry> {
    files.sort_by_key(|(_, file)| file.stat.modified);
    let Some(&(_, middle)) = files.get(files.len().saturating_sub(1) / 2) else { return files };
    let longest = if is_as_written(&middle.stat) { SPREAD } else { SECOND.unsigned_abs() };
    let mut batches = files.chunk_by(|(_, one), (_, next)| {
        next.stat.modified.abs_diff(one.stat.modified) <= longest
            || next.stat.modified <= busy_until(one.stat.modified)
    });
    let batch = batches.find(|batch| batch.iter().any(|(_, file)| std::ptr::eq(*file, middle)));
    let is_near = |(_, file): &&FileEntry| file.stat.modified.abs_diff(middle.stat.modified) <= SPREAD;
    batch.unwrap_or_default().iter().filter(is_near).copied().collect()
}

/// Whether it is a link into a package store. That has the time at which the store got it, unless it was edited since.
pub fn is_from_store((folder, file): &FileEntry) -> bool {
    file.stat.links > 1 && file.stat.modified <= folder.stat.modified
}

/// For a tool's own folder that has no record: the files of its one install. There are none unless that is a
/// crowd, and most of the folder.
pub fn only_install<'a>(files: Vec<FileEntry<'a>>, runs: &Runs) -> Vec<FileEntry<'a>> {
    let count = files.len();
    let linked: Vec<FileEntry> = files.iter().copied().filter(is_from_store).collect();
    let mut install = first_arrivals(files, |first| runs.end(first), identity);
    if 2 * linked.len() > count {
        // Among links, the first file that was written in place may be a person's. One that lost its other name is not.
        install.retain(|(folder, file)| {
            file.stat.links == 1 && !is_as_written(&file.stat) && file.stat.modified <= folder.stat.modified
        });
        install.extend(linked);
    }
    // Some tools give every file one and the same time. Then any other time is a stranger's.
    let middle = median_modified(install.iter());
    let is_stamped = |(_, file): &FileEntry| file.stat.modified == middle;
    if 2 * install.iter().filter(|entry| is_stamped(entry)).count() > count {
        install.retain(is_stamped);
    }
    if install.len() >= CROWD && 2 * install.len() > count { install } else { Vec::new() }
}

fn median_modified<'a>(files: impl Iterator<Item = &'a FileEntry<'a>>) -> i64 {
    let mut times: Vec<i64> = files.map(|(_, file)| file.stat.modified).collect();
    let middle = times.len().saturating_sub(1) / 2;
    if times.is_empty() { 0 } else { *times.select_nth_unstable(middle).1 }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::disk::{File, Folder};

    const HOUR: i64 = 3600 * SECOND;

    /// How many of the files, each given as (modified, changed), are taken for the install.
    fn installed(times: impl IntoIterator<Item = (i64, i64)>) -> usize {
        let file = |(modified, changed)| File {
            shared: Default::default(),
            name: "f".into(),
            stat: Stat { modified, changed, links: 1, ..Stat::default() },
        };
        let folder = Folder {
            path: "deps".into(),
            stat: Stat::default(),
            files: times.into_iter().map(file).collect(),
        };
        let runs = Runs::of_times(folder.files.iter().map(|file| file.stat.changed).collect(), PAUSE);
        only_install(folder.each_file().collect(), &runs).len()
    }

    fn written(count: i64, start: i64) -> impl Iterator<Item = (i64, i64)> + Clone {
        (0..count).map(move |n| (start + n * 1000, start + n * 1000))
    }

    #[test]
    fn a_later_file_is_no_part_of_the_install_whatever_time_it_was_given() {
        for late in [(HOUR, HOUR), (5000, HOUR), (-HOUR, SECOND), (HOUR, 5000), (-HOUR, 5000)] {
            assert_eq!(installed(written(30, 0).chain([late])), 30, "{late:?}");
        }
        assert_eq!(installed([(7, 0); 30].into_iter().chain([(8, 0)])), 30);
    }

    #[test]
    fn times_prove_nothing_where_no_one_install_explains_the_folder() {
        assert_eq!(installed(written(9, 0)), 0);
        assert_eq!(installed(written(30, 0).chain(written(30, HOUR))), 0);
        assert_eq!(installed(written(3, 0).chain(written(300, HOUR))), 0);
    }
}
