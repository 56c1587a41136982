//! What Linux and macOS do differently.

#[cfg(target_os = "linux")]
mod linux;
#[cfg(any(test, not(target_os = "linux")))]
#[cfg_attr(target_os = "linux", expect(dead_code, reason = "built here only to be tested"))]
mod portable;

#[cfg(target_os = "linux")]
pub use linux::*;
#[cfg(not(target_os = "linux"))]
pub use portable::*;

#[derive(Clone, Debug, PartialEq)]
pub struct Process {
    pub parent: i32,
    pub group: i32,
    pub name: String,
}

#[cfg(test)]
mod tests {
    use std::io::Read;
    use std::os::unix::process::CommandExt;
    use std::process::{Command, Stdio};

    use super::*;

    #[test]
    fn both_ways_find_a_process_by_its_working_directory() {
        let folder = tempfile::tempdir().unwrap();
        let dir = folder.path().canonicalize().unwrap();
        let mut command = Command::new("bash");
        command.args(["-c", "echo; read"]).current_dir(&dir).process_group(0);
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        child.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();

        let pid = child.id().cast_signed();
        let expected = Process { parent: std::process::id().cast_signed(), group: pid, name: "bash".into() };
        for found in [working_in(&dir), portable::working_in(&dir)] {
            assert_eq!(found.unwrap(), [(pid, dir.clone())]);
        }
        assert_eq!([process(pid), portable::process(pid)], [Some(expected.clone()), Some(expected)]);
        child.wait().unwrap();
        assert_eq!([process(pid), portable::process(pid)], [None, None]);
    }
}
