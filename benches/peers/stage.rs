//! A temporary home with a repository in it, where a workload is built and run.

use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::LazyLock;

use tempfile::TempDir;

/// The binary that is timed.
pub fn komrad() -> &'static str {
    static NAMED: LazyLock<Option<String>> = LazyLock::new(|| std::env::var("KOMRAD_BENCH_BINARY").ok());
    NAMED.as_deref().unwrap_or(env!("CARGO_BIN_EXE_komrad"))
}

pub struct Stage {
    root: PathBuf,
    _temporary: Option<TempDir>,
}

impl Stage {
    /// With `KOMRAD_BENCH_KEEP` set to a folder, it is built there once and found again by its name.
    pub fn named(name: &str, build: impl FnOnce(&Stage)) -> Stage {
        let stage = match std::env::var_os("KOMRAD_BENCH_KEEP") {
            Some(folder) => Stage { root: std::path::absolute(folder).unwrap().join(name), _temporary: None },
            None => {
                let folder = tempfile::Builder::new().prefix("komrad-bench-").tempdir().unwrap();
                Stage { root: folder.path().to_owned(), _temporary: Some(folder) }
            }
        };
        if !stage.path("built").exists() {
            let settings = "[user]\nname = Bench\nemail = bench@example.com\n[gc]\nauto = 0\n[maintenance]\nauto = false\n";
            stage.write("home/.gitconfig", settings);
            std::fs::create_dir(stage.path("repo")).expect("a half-built workload must be deleted");
            stage.sh("git init -q -b main");
            build(&stage);
            stage.sh("touch ../built; sync");
        }
        stage.forget();
        stage
    }

    pub fn path(&self, relative: impl AsRef<Path>) -> PathBuf {
        self.root.join(relative)
    }

    pub fn write(&self, relative: impl AsRef<Path>, content: &str) {
        let path = self.path(relative);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, content).unwrap();
    }

    /// It starts in the primary checkout.
    pub fn command(&self, words: &[&str]) -> Command {
        let mut command = Command::new(words[0]);
        command.args(&words[1..]).current_dir(self.path("repo")).stdin(Stdio::null());
        command.env_clear().env("PATH", std::env::var_os("PATH").unwrap()).env("HOME", self.path("home"));
        command
    }

    pub fn sh(&self, script: &str) {
        assert!(self.command(&["sh", "-ec", script]).status().unwrap().success(), "{script}");
    }

    /// Makes komrad's next call its first.
    pub fn forget(&self) {
        self.sh("rm -rf ~/.local/state/komrad");
    }

    pub fn serve(&self) -> Server {
        let mut command = self.command(&[komrad(), "serve", "--listen", "127.0.0.1:0"]);
        let (mut child, mut line) = (command.stderr(Stdio::piped()).spawn().unwrap(), String::new());
        BufReader::new(child.stderr.as_mut().unwrap()).read_line(&mut line).unwrap();
        Server { address: line.trim().rsplit_once("//").unwrap().1.to_owned(), child }
    }
}

pub struct Server {
    pub address: String,
    pub child: Child,
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = (self.child.kill(), self.child.wait());
    }
}
