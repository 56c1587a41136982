//! What tools and other people do in a worktree while komrad is about.

use std::fs::File;
use std::os::unix::process::CommandExt;
use std::process::Child;
use std::time::{Duration, SystemTime};

use super::{World, eventually, lacks, on_path, turns};

/// A process that ends when this is dropped.
pub struct Holder(Child);

impl Drop for Holder {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

impl World {
    /// What an installer leaves: `count` files of 10 kB named `N/M.js`, all written at one time long ago.
    pub fn built(&self, folder: &str, count: usize) {
        for number in 0..count {
            let path = self.root.join(format!("{folder}/{}/{number}.js", number / 20));
            self.write(&path, [b'x'; 10_000]);
            File::open(path)
                .unwrap()
                .set_modified(SystemTime::UNIX_EPOCH + Duration::from_secs(1_600_000_000))
                .unwrap();
        }
    }

    /// Starts a process with this shell redirection.
    pub fn hold(&self, redirection: &str) -> Holder {
        self.sh("rm -f holding");
        let script = format!("exec {redirection}; touch holding; exec sleep 120");
        let holder = Holder(self.command("sh").args(["-c", &script]).process_group(0).spawn().unwrap());
        eventually("the file is open", || self.exists("holding"));
        holder
    }

    /// Runs `act` again and again: with `work` done in `dir` just before its first git, then before a later one,
    /// and so on. `after` is told each time whether the work could be done. Returns the first turn at which it could not.
    pub fn at_each_git_call(&self, dir: &str, work: &str, act: impl Fn(), after: impl Fn(bool)) -> usize {
        let path = on_path("git").unwrap().with_file_name("").display().to_string();
        for turn in turns(4) {
            self.sh("rm -rf turns; mkdir turns");
            self.intercept(
                "git",
                &format!(
                    r#"n=1; until mkdir "$ROOT/turns/$n" 2> /dev/null; do n=$((n + 1)); done
                    [ $n != {turn} ] || env -i HOME="$ROOT/home" PATH="{path}:/usr/bin:/bin" sh -ec "cd '$ROOT/{dir}'; {work}; : > '$ROOT/turns/came'" > /dev/null 2>&1 < /dev/null"#
                ),
            );
            act();
            self.sh("rm bin/git");
            let came = self.exists("turns/came");
            after(came);
            // Once the directory has gone, nobody can work in it.
            if !came {
                return turn;
            }
        }
        unreachable!()
    }

    /// The words that run a command where it sees no other process, if this machine allows that.
    pub fn sandbox(&self) -> Option<&'static str> {
        let unshare = "unshare -rpf --mount-proc";
        let can = self.sh(&format!("{unshare} true && echo yes || true")) == "yes";
        (!lacks("pid namespaces", can)).then_some(unshare)
    }

    pub fn lacks_mounts(&self) -> bool {
        let can = self.sh("unshare -rm mount -t tmpfs none home 2> /dev/null && echo yes || true") == "yes";
        lacks("unshare and the right to mount", can)
    }
}
