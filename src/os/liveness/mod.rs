//! Whether another program is still running: its start time, and the files that it holds.
//! `None` is always "that cannot be told from here".

#[cfg(target_os = "linux")]
mod linux;
pub(super) mod lock_table;
pub(super) mod locks;
#[cfg(all(unix, any(test, not(target_os = "linux"))))]
#[cfg_attr(target_os = "linux", allow(dead_code, reason = "built here only to be tested"))]
mod portable;

use std::path::Path;
use std::time::{Duration, Instant};

#[cfg(target_os = "linux")]
use linux as system;
pub use locks::{LockHolder, Locks, range_lock_on};
#[cfg(all(unix, not(target_os = "linux")))]
use portable as system;
pub use system::{
    booted_at, is_in_outermost_namespace, pid_namespace, start_mark, started_at, working_dir, writes_to,
};

use super::process::{self, Signal};
use super::system::groups;
#[cfg(windows)]
use super::system::liveness as system;
use super::{files, platform};

/// Whether the process that had this pid is over. A zombie is. `start` is its start time as Claude
/// Code records it, by which a later process with the same pid is told from it.
pub fn has_ended(pid: i32, start: Option<&str>) -> Option<bool> {
    if pid <= 0 {
        return None;
    }
    let ended = if groups::is_absent(pid) { Some(true) } else { system::has_ended(pid, start) };
    ended.filter(|ended| !ended || !platform::hides_pids())
}

/// Whether the process has this file open.
pub fn has_open(pid: i32, path: &Path) -> Option<bool> {
    Some(system::open_files(pid)?.contains(&files::canonical(path).ok()?))
}

/// Asks the processes to end, and kills those that have not after a few seconds. A shell heeds only a hang-up.
pub fn end_all(pids: &[i32]) {
    let mut running = Vec::from_iter(pids.iter().map(|pid| (*pid, start_mark(*pid))));
    for (signal, seconds) in [(Signal::TERM, 3), (Signal::HUP, 1), (Signal::KILL, 3)] {
        running
            .iter()
            .for_each(|(pid, _)| [signal, Signal::CONT].into_iter().for_each(|it| process::signal(*pid, it)));
        let until = Instant::now() + Duration::from_secs(seconds);
        while !running.is_empty() && Instant::now() < until {
            std::thread::sleep(Duration::from_millis(10));
            running.retain(|(pid, start)| has_ended(*pid, None) != Some(true) && start_mark(*pid) == *start);
        }
    }
}

/// The process and those above it, nearest first.
pub fn lineage(pid: i32) -> impl Iterator<Item = i32> {
    let parent =
        |pid: &i32| platform::process(*pid).map(|process| process.parent).filter(|parent| *parent > 1);
    std::iter::successors(Some(pid), parent).take(64)
}

#[cfg(all(test, unix))]
mod tests {
    use std::fs::File;
    use std::process::{Command, Stdio};

    use super::*;
    use crate::model::Timestamp;

    #[test]
    fn a_process_runs_until_it_is_a_zombie() {
        let mut child = Command::new("cat").stdin(Stdio::piped()).spawn().unwrap();
        let pid = child.id().cast_signed();
        assert_eq!([has_ended(pid, None), portable::has_ended(pid, None)], [Some(false); 2]);
        let by_ps = portable::status_by_ps(pid).filter(|(_, is_zombie)| !is_zombie).map(|(start, _)| start);
        for started in [started_at(pid), portable::started_at(pid), by_ps] {
            assert!(started.unwrap().0.abs_diff(Timestamp::now().0) < 60_000);
        }
        drop(child.stdin.take());
        while has_ended(pid, None) != Some(true) {
            std::thread::yield_now();
        }
        assert_eq!(portable::has_ended(pid, None), Some(true));
        child.wait().unwrap();
        assert_eq!([has_ended(pid, None), has_ended(0, None), has_ended(-1, None)], [Some(true), None, None]);
    }

    #[test]
    #[cfg(target_os = "linux")]
    fn a_pid_with_another_start_time_was_used_again() {
        let stat = std::fs::read_to_string("/proc/self/stat").unwrap();
        let (pid, start) = (std::process::id().cast_signed(), stat.split(' ').nth(21));
        assert_eq!(has_ended(pid, start), Some(false));
        assert_eq!(has_ended(pid, Some("1")), Some(true));
        assert_eq!(has_ended(pid, Some("Mon Dec 21 09:00:00 2026")), None);
    }

    #[test]
    fn a_start_time_as_ps_prints_it_tells_a_later_process_too() {
        let pid = std::process::id().cast_signed();
        let mut ps = Command::new("/bin/ps");
        ps.args(["-o", "lstart=", "-p", &pid.to_string()]).envs([("LC_ALL", "C"), ("TZ", "UTC")]);
        let own = String::from_utf8(ps.output().unwrap().stdout).unwrap();
        let starts = [own.as_str(), "Mon Dec  7 09:00:00 2020", "Mon Dec 7 09:00:00 2020", "4711"];
        let ended = starts.map(|start| portable::has_ended(pid, Some(start)));
        assert_eq!(ended, [Some(false), Some(true), Some(true), None]);
    }

    #[test]
    fn a_lock_is_seen_with_the_table_and_without_it() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().canonicalize().unwrap().join("lock");
        let file = File::create(&path).unwrap();
        let seen =
            || [Locks::default(), Locks::without_table()].map(|locks| locks.on(&path).unwrap().is_some());
        assert_eq!(seen(), [false; 2]);
        file.lock().unwrap();
        assert_eq!(seen(), [true; 2]);
        assert!(
            Locks::default().held_under(path.parent().unwrap()).is_none_or(|held| held == [path.clone()])
        );
        file.unlock().unwrap();
        assert_eq!(seen(), [false; 2]);
    }

    #[test]
    fn a_lock_is_seen_while_others_come_and_go() {
        let folder = tempfile::tempdir().unwrap();
        let create = |number: usize| File::create(folder.path().join(number.to_string())).unwrap();
        // The second list is longer than a page.
        for count in [4, 120] {
            let (held, passing): (Vec<_>, Vec<_>) =
                (0..count).map(|n| (create(n), create(count + n))).unzip();
            held.iter().for_each(|file| file.lock().unwrap());
            let missed = std::thread::scope(|scope| {
                let looks = scope.spawn(|| {
                    let is_seen = |locks: &Locks, n: usize| {
                        locks.on(&folder.path().join(n.to_string())).unwrap().is_some()
                    };
                    let tables = std::iter::repeat_with(Locks::default).take(2000 / count);
                    tables.filter(|locks| !(0..count).all(|n| is_seen(locks, n))).count()
                });
                while !looks.is_finished() {
                    passing.iter().for_each(|file| file.lock().unwrap());
                    passing.iter().for_each(|file| file.unlock().unwrap());
                }
                looks.join().unwrap()
            });
            held.iter().for_each(|file| file.unlock().unwrap());
            assert_eq!(missed, 0, "among {count} locks");
        }
    }
}
