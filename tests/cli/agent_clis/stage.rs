//! A world in which a real coding agent can do no harm: it has no network but its own loopback, and sees
//! no process but the test's.

use std::process::Command;
use std::time::{Duration, Instant};

use crate::support::*;

/// Runs this test again as the first process of new namespaces, so that all it starts ends with it.
/// True in there.
pub fn enter() -> bool {
    if std::process::id() == 1 {
        // With an init it is a whole machine. In a sandbox, komrad would never know that a session has ended.
        std::fs::write("/proc/1/comm", "init").unwrap();
        return true;
    }
    let test = std::thread::current().name().unwrap().to_owned();
    if std::env::var_os("KOMRAD_AGENT_CLIS").is_none() {
        // Past the harness's capture of `eprintln!`, which would hide it.
        let line = format!("skipped {test}: it needs the real program, which .ci/agent-clis installs\n");
        std::io::Write::write_all(&mut std::io::stderr(), line.as_bytes()).unwrap();
        return false;
    }
    let mut unshare = Command::new("unshare");
    unshare.args((!rustix::process::geteuid().is_root()).then_some("--map-root-user"));
    unshare.args(["--net", "--pid", "--fork", "--kill-child", "--mount-proc"]);
    unshare
        .args(["sh", "-c", r#"ip link set lo up && exec "$@""#, "sh"])
        .arg(std::env::current_exe().unwrap());
    let run = Run::from(unshare.args(["--exact", &test]).output().unwrap());
    assert!(run.code == Some(0) && run.stdout.contains("1 passed"), "{}{}", run.stdout, run.stderr);
    false
}

/// Komrad's panes and the test's own are on one tmux server, and one of them at a time has the keys.
pub struct Stage(pub World);

impl Stage {
    /// Runs the command in the repository, in the pane `NAME:`.
    pub fn open(&self, name: &str, command: &str) {
        self.0.sh(&format!(
            r#"tmux -L komrad -f /dev/null new -d -s {name} -x 160 -y 50 -c "$ROOT/repo" {command}"#
        ));
    }

    pub fn screen(&self, pane: &str) -> String {
        self.0.sh(&format!("tmux -L komrad capture-pane -p -t {pane} || true"))
    }

    pub fn press(&self, pane: &str, key: &str) {
        // A key that follows others at once passes for part of a paste.
        std::thread::sleep(Duration::from_millis(800));
        self.0.sh(&format!("tmux -L komrad send-keys -t {pane} {key}"));
    }

    pub fn say(&self, pane: &str, prompt: &str) {
        self.press(pane, &format!("-l {prompt}"));
        self.until(pane, "the prompt is typed", || self.screen(pane).contains(prompt));
        self.press(pane, "Enter");
    }

    #[track_caller]
    pub fn until(&self, pane: &str, what: &str, mut holds: impl FnMut() -> bool) {
        let start = Instant::now();
        while !holds() {
            assert!(
                start.elapsed() < Duration::from_secs(90),
                "never happened: {what}\n{}",
                self.screen(pane)
            );
            // Codex asks once whether to trust the plugin's hook.
            if self.screen(pane).contains("2. Trust all") {
                self.press(pane, "Down");
                self.press(pane, "Enter");
            }
            std::thread::sleep(Duration::from_millis(300));
        }
    }

    /// Nothing gets to tidy its records.
    pub fn kill_all(&self) {
        assert_eq!(std::process::id(), 1, "only in a namespace of its own");
        self.0.sh("kill -STOP -1 || true; kill -KILL -1 || true");
    }
}

impl Drop for Stage {
    /// Codex's daemon keeps its sockets outside the home folder, behind links.
    fn drop(&mut self) {
        let script = r#"for link in home/.codex/app-server-*/*.sock; do
            if [ -L "$link" ]; then target=$(readlink "$link"); rm -f "$target" "$target.lock"; fi; done"#;
        self.kill_all();
        self.0.sh(script);
    }
}
