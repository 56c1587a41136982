//! The processes and the mounts, which each system lists in its own way.

#[cfg(target_os = "linux")]
mod linux;
#[cfg(all(unix, any(test, not(target_os = "linux"))))]
#[cfg_attr(target_os = "linux", expect(dead_code, reason = "built here only to be tested"))]
mod portable;
pub(super) mod scripts;

use std::path::PathBuf;

#[cfg(target_os = "linux")]
pub use linux::*;
#[cfg(all(unix, not(target_os = "linux")))]
pub use portable::*;

#[cfg(windows)]
pub use super::system::platform::*;

#[derive(Clone, Debug, PartialEq)]
pub struct Process {
    pub parent: i32,
    pub group: i32,
    pub name: String,
}

/// A folder or a file that a process uses.
pub struct Hold {
    pub pid: i32,
    /// To be compared with `place_of`.
    pub place: PathBuf,
    pub how: Use,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Use {
    WorkingDir,
    /// With a path by which the file can be looked at.
    #[cfg_attr(windows, expect(dead_code, reason = "there, an open file keeps its folder from being moved"))]
    Writes(PathBuf),
    /// Its program, its script, or a file that it has mapped into memory.
    Runs,
    /// Its container or sandbox has the folder mounted.
    Mounts,
}

#[cfg(all(test, unix))]
mod tests {
    use std::io::Read;
    use std::os::unix::process::CommandExt;
    use std::process::{Command, Stdio};

    use super::*;

    #[test]
    fn both_ways_find_a_process_by_its_working_directory_and_its_open_files() {
        let folder = tempfile::tempdir().unwrap();
        let dir = folder.path().canonicalize().unwrap();
        let mut command = Command::new("bash");
        command.args(["-c", "exec 3> 'é out' 4< 'é out'; echo; read"]).current_dir(&dir).process_group(0);
        let mut child =
            command.env("MARK", "1").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        child.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();

        let pid = child.id().cast_signed();
        let expected = Process { parent: std::process::id().cast_signed(), group: pid, name: "bash".into() };
        for found in [working_in(&dir), portable::working_in(&dir)] {
            assert_eq!(found.unwrap(), [(pid, dir.clone())]);
        }
        let of_child = |holds: Vec<Hold>, top: PathBuf| -> Vec<(PathBuf, bool)> {
            let within = |hold: Hold| {
                Some((hold.place.strip_prefix(&top).ok()?.to_owned(), matches!(hold.how, Use::Writes(_))))
            };
            holds.into_iter().filter(|hold| hold.pid == pid).filter_map(within).collect()
        };
        let held = [(PathBuf::new(), false), (PathBuf::from("é out"), true)];
        assert_eq!(of_child(holds().unwrap(), place_of(&dir).unwrap()), held);
        if crate::os::process::find_program("lsof").is_ok() || std::env::var_os("CI").is_some() {
            assert_eq!(of_child(portable::holds().unwrap(), portable::place_of(&dir).unwrap()), held);
        }
        for lines in [command_lines(), portable::command_lines()] {
            assert!(
                lines
                    .iter()
                    .any(|(own, words)| *own == pid && words[..2] == ["bash", "-c"].map(PathBuf::from))
            );
        }
        assert_eq!([was_given(pid, "MARK=1"), portable::was_given(pid, "MARK=1")], [true; 2]);
        assert_eq!([was_given(pid, "MARK="), portable::was_given(pid, "MARK=")], [false; 2]);
        assert_eq!([process(pid), portable::process(pid)], [Some(expected.clone()), Some(expected)]);
        child.wait().unwrap();
        assert_eq!([process(pid), portable::process(pid)], [None, None]);
    }
}
