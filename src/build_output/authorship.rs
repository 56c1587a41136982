//! Tells what a tool wrote from what a person may have. Tools write many files within seconds, and
//! people write one. Wrongly keeping a file costs kilobytes, so each doubt keeps it.

use std::collections::HashMap;
use std::path::Path;

use super::table::TABLE;
use super::{Evidence, SMALL};
use crate::disk::{File, Folder};

/// Files that follow each other within this many nanoseconds were written in one burst.
const PAUSE: i64 = 2_000_000_000;
/// A script can edit a file right after an install. It still takes this long to get to it.
const BREATH: i64 = 10_000_000;
/// How many files at either end of a burst may be such edits.
const STRAGGLERS: usize = 8;
/// How long an installer may stall in the middle of one package.
const STALL: i64 = 30_000_000_000;
/// The fewest files that make a burst a tool's. In a large folder it takes a tenth of them, up to the second figure.
const CROWD: (usize, usize) = (10, 500);

type Entry<'a> = (&'a Folder, &'a File);

/// The files that a tool made, and those that a person may have written.
pub fn split(mut files: Vec<Entry>, evidence: Evidence) -> (Vec<Entry>, Vec<Entry>) {
    files.sort_by_key(|(_, file)| file.stat.modified);
    let mut in_crowd = crowds(&files);
    if evidence == (Evidence::Folder { installed: true }) {
        join_stalled_packages(&files, &mut in_crowd);
    }
    let is_small =
        files.iter().map(|(_, file)| file.stat.length).filter(|length| *length <= SMALL).sum::<u64>()
            <= SMALL;

    let (mut tools, mut persons) = (Vec::new(), Vec::new());
    for ((folder, file), in_crowd) in files.into_iter().zip(in_crowd) {
        let name = Path::new(&file.name);
        let is_tools = match evidence {
            _ if TABLE.secrets.cover(name) && !TABLE.compiled.cover(folder.path_of(file)) => false,
            Evidence::Folder { .. } if file.stat.length > SMALL => in_crowd || !TABLE.documents.cover(name),
            Evidence::Listed if file.stat.length > SMALL => true,
            Evidence::Named if file.stat.length > SMALL => in_crowd,
            _ if in_crowd && !is_small && !TABLE.logs.cover(name) => true,
            Evidence::Folder { .. } => TABLE.compiled.cover(folder.path_of(file)),
            Evidence::Listed | Evidence::Named => false,
        };
        (if is_tools { &mut tools } else { &mut persons }).push((folder, file));
    }
    (tools, persons)
}

/// For each of these files, oldest first, whether it was written in the thick of a tool's burst.
fn crowds(files: &[Entry]) -> Vec<bool> {
    let pause =
        |earlier: &Entry, later: &Entry| later.1.stat.modified.saturating_sub(earlier.1.stat.modified);
    let enough = (files.len() / 10).clamp(CROWD.0, CROWD.1);
    let mut files_in: HashMap<*const Folder, usize> = HashMap::new();
    files.iter().for_each(|(folder, _)| *files_in.entry(*folder).or_default() += 1);

    let mut verdicts = Vec::with_capacity(files.len());
    for burst in files.chunk_by(|earlier, later| pause(earlier, later) <= PAUSE) {
        let follows_a_breath = |index: &usize| pause(&burst[index - 1], &burst[*index]) >= BREATH;
        let reach = STRAGGLERS.min(burst.len() / 4);
        let start = (1..=reach).rev().find(follows_a_breath).unwrap_or(0);
        let end = (burst.len() - reach..burst.len()).find(follows_a_breath).unwrap_or(burst.len());
        // People do copy pictures and data by the dozen.
        let members =
            burst.iter().filter(|(_, file)| !TABLE.documents.cover(&file.name)).take(enough).count();
        let mut written_in: HashMap<*const Folder, usize> = HashMap::new();
        burst.iter().for_each(|(folder, _)| *written_in.entry(*folder).or_default() += 1);

        verdicts.extend(burst.iter().enumerate().map(|(index, (folder, file))| {
            // A link into a package store keeps the time at which the store got the file.
            if file.stat.links > 1 {
                return members >= CROWD.0;
            }
            // A patch can fall within the burst of a tool that is writing elsewhere.
            let key = std::ptr::from_ref(*folder);
            let stands_out = written_in[&key] == 1 && files_in[&key] > 1;
            members >= enough && (start..end).contains(&index) && !stands_out
        }));
    }
    verdicts
}

/// The first files of a package stand apart where the installer stalled after them. Kept, they would pass for
/// the whole package. Nobody writes into one that is still being unpacked.
fn join_stalled_packages(files: &[Entry], in_crowd: &mut [bool]) {
    let mut unpacked_at: HashMap<*const Folder, i64> = HashMap::new();
    for ((folder, file), in_crowd) in files.iter().zip(in_crowd).rev() {
        let is_package = folder.path.iter().nth(1).is_some() && file.stat.links == 1;
        match unpacked_at.get(&std::ptr::from_ref(*folder)) {
            _ if *in_crowd && is_package => drop(unpacked_at.insert(*folder, file.stat.modified)),
            Some(later) => *in_crowd |= later.saturating_sub(file.stat.modified) <= STALL,
            None => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::os::Stat;

    const MILLISECOND: i64 = 1_000_000;
    const HOUR: i64 = 3_600_000 * MILLISECOND;

    fn file(name: &str, modified: i64, length: u64) -> File {
        File { name: name.into(), stat: Stat { modified, length, links: 1, ..Stat::default() } }
    }

    /// The names that are kept of a folder which an installer wrote from time 0 to 300 ms, and `more`.
    fn kept(more: Vec<File>) -> Vec<String> {
        let mut files: Vec<File> =
            (0..300).map(|n| file(&format!("{n}.js"), n * MILLISECOND, 10_000)).collect();
        files.extend(more);
        let folder = Folder { path: "node_modules".into(), stat: Stat::default(), files };
        let (_, persons) = split(folder.each_file().collect(), Evidence::Folder { installed: true });
        persons.iter().map(|(_, file)| file.name.to_str().unwrap().to_owned()).collect()
    }

    #[test]
    fn what_was_written_apart_from_the_install_is_kept() {
        assert_eq!(kept(Vec::new()), [""; 0]);
        for time in [-HOUR, -50 * MILLISECOND, 320 * MILLISECOND, HOUR] {
            assert_eq!(kept(vec![file("patch.js", time, 9)]), ["patch.js"], "{time}");
        }
        assert_eq!(kept((0..25).map(|n| file(&format!("sed{n}"), HOUR, 9)).collect()).len(), 25);
        assert_eq!(kept((0..100).map(|n| file(&format!("added{n}"), HOUR, 9)).collect()).len(), 0);
        assert_eq!(kept((0..100).map(|n| file(&format!("{n}.png"), HOUR, 9)).collect()).len(), 100);
    }

    #[test]
    fn a_package_whose_unpacking_stalled_goes_whole() {
        let mut files: Vec<File> = (0..300).map(|n| file(&format!("{n}.js"), 0, 10_000)).collect();
        files.extend([file("package.json", -5000 * MILLISECOND, 9), file("patch.js", 5000 * MILLISECOND, 9)]);
        let folder = Folder { path: "node_modules/debug".into(), stat: Stat::default(), files };
        for (installed, kept) in [(true, 1), (false, 2)] {
            assert_eq!(split(folder.each_file().collect(), Evidence::Folder { installed }).1.len(), kept);
        }
    }

    #[test]
    fn names_and_sizes_tip_the_balance() {
        let table = [
            (".env.local", MILLISECOND, 9, true),
            ("run.log", MILLISECOND, 9, true),
            ("run.log", HOUR, SMALL + 1, false),
            ("bundle.js", HOUR, SMALL, true),
            ("bundle.js", HOUR, SMALL + 1, false),
            ("survey.sqlite", HOUR, 50 * SMALL, true),
            ("logo.png", MILLISECOND, 50 * SMALL, false),
            ("lib.pyc", HOUR, 9, false),
        ];
        for (name, time, length, is_kept) in table {
            assert_eq!(
                kept(vec![file(name, time, length)]).len(),
                usize::from(is_kept),
                "{name} of {length}"
            );
        }
    }
}
