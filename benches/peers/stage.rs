//! A temporary home with a repository in it, where a workload is built and run.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use tempfile::TempDir;

pub const KOMRAD: &str = env!("CARGO_BIN_EXE_komrad");

pub struct Stage(TempDir);

impl Stage {
    pub fn new() -> Stage {
        let stage = Stage(tempfile::Builder::new().prefix("komrad-bench-").tempdir().unwrap());
        let settings =
            "[user]\nname = Bench\nemail = bench@example.com\n[gc]\nauto = 0\n[maintenance]\nauto = false\n";
        stage.write("home/.gitconfig", settings);
        std::fs::create_dir(stage.path("repo")).unwrap();
        stage.sh("git init -q -b main");
        stage
    }

    pub fn path(&self, relative: impl AsRef<Path>) -> PathBuf {
        self.0.path().join(relative)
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
}
