//! A sealed home with a repository `Repo` and a worktree `Side Tree` on the branch `feature`. There is no shell to
//! set scenes in. Paths are relative to the world's root.

use std::fmt::Display;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

pub use serde_json::{Value, json};
use tempfile::TempDir;

pub const REPO: &str = "Repo";
pub const TREE: &str = "Side Tree";

const GITCONFIG: &str = "[user]\nname = Test\nemail = test@example.com\n[init]\ndefaultBranch = main\n\
    [gc]\nauto = 0\n[maintenance]\nauto = false\n[core]\nfsync = none\n";

pub struct World {
    root: PathBuf,
    _folder: TempDir,
}

impl World {
    pub fn new() -> World {
        let folder = tempfile::Builder::new().prefix("komrad-").tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap().to_str().unwrap().replace(r"\\?\", "").into();
        let w = World { root, _folder: folder };
        w.write("home/.gitconfig", GITCONFIG);
        w.write("Repo/.gitignore", "node_modules/\n.env\nshared\n");
        w.write("Repo/a.txt", "one\ntwo\nthree\n");
        w.write("Repo/src/lib.py", "pass\n");
        w.git(REPO, &["init", "-q"]);
        w.commit(REPO);
        w.git(REPO, &["worktree", "add", "-q", "-b", "feature", &w.path(TREE)]);
        w
    }

    /// The absolute path, as JSON has it.
    pub fn path(&self, relative: &str) -> String {
        self.root.join(relative.replace('/', r"\")).to_str().unwrap().to_owned()
    }

    pub fn write(&self, file: &str, text: &str) {
        let path = PathBuf::from(self.path(file));
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    #[track_caller]
    pub fn read(&self, file: &str) -> String {
        fs::read_to_string(self.path(file)).unwrap()
    }

    pub fn exists(&self, relative: &str) -> bool {
        fs::symlink_metadata(self.path(relative)).is_ok()
    }

    /// As npm leaves a package.
    pub fn install(&self, project: &str) {
        // Wine gives a folder's last change as its creation, and files older than their folder count as moved in.
        self.write(&format!("{project}/node_modules/.package-lock.json"), "");
        self.write(&format!("{project}/node_modules/pad/index.js"), "1");
        self.write(&format!("{project}/node_modules/pad/package.json"), "{}");
        self.write(
            &format!("{project}/node_modules/.package-lock.json"),
            r#"{"packages":{"node_modules/pad":{}}}"#,
        );
    }

    pub fn command(&self, program: &str, dir: &str) -> Command {
        let mut command = Command::new(program);
        for (name, _) in std::env::vars_os() {
            if ["GIT_", "XDG_", "KOMRAD_", "CLAUDE", "CODEX", "COPILOT"]
                .iter()
                .any(|start| name.to_string_lossy().starts_with(start))
            {
                command.env_remove(name);
            }
        }
        let homes = [
            ("HOME", "home"),
            ("USERPROFILE", "home"),
            ("APPDATA", "home/Roaming"),
            ("LOCALAPPDATA", "home/Local"),
        ];
        command.envs(homes.map(|(name, folder)| (name, self.path(folder)))).env("GIT_CONFIG_NOSYSTEM", "1");
        command.current_dir(self.path(dir));
        command
    }

    #[track_caller]
    pub fn git(&self, dir: &str, arguments: &[&str]) -> String {
        succeeded(self.command("git", dir).args(arguments).output().unwrap())
    }

    #[track_caller]
    pub fn commit(&self, dir: &str) {
        self.git(dir, &["add", "-A"]);
        self.git(dir, &["commit", "-q", "-m", dir]);
    }

    /// Under Wine, on a busy machine, one git can take seconds.
    pub fn komrad(&self, dir: &str, arguments: &[&str]) -> Command {
        let mut command = self.command(env!("CARGO_BIN_EXE_komrad"), dir);
        command.args(["--timeout", "10m"]).args(arguments);
        command
    }

    #[track_caller]
    pub fn run(&self, dir: &str, arguments: &[&str]) -> String {
        succeeded(self.komrad(dir, arguments).output().unwrap())
    }

    /// All that it prints.
    #[track_caller]
    pub fn fails(&self, dir: &str, arguments: &[&str]) -> String {
        let output = self.komrad(dir, arguments).output().unwrap();
        assert!(!output.status.success(), "{output:?}");
        String::from_utf8([output.stdout, output.stderr].concat()).unwrap()
    }

    #[track_caller]
    pub fn json(&self, arguments: &[&str]) -> Value {
        serde_json::from_str(&self.run(REPO, arguments)).unwrap()
    }

    #[track_caller]
    pub fn get(&self, dir: &str) -> Value {
        self.json(&["rpc", "get-worktree", "--dir", dir])
    }
}

/// Beside the program. On the workflow's runner and under Wine, no rename reaches there from a world.
pub fn on_another_drive() -> TempDir {
    tempfile::tempdir_in(Path::new(env!("CARGO_BIN_EXE_komrad")).parent().unwrap()).unwrap()
}

#[track_caller]
pub fn succeeded(output: Output) -> String {
    let [stdout, stderr] = [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
    assert!(output.status.success(), "{}\n{stdout}\n{stderr}", output.status);
    stdout.into()
}

pub fn each(list: &Value, field: &str) -> Value {
    list.as_array().unwrap_or_else(|| panic!("{list}")).iter().map(|item| item[field].clone()).collect()
}

#[track_caller]
pub fn mentions(text: impl Display, words: &str) {
    assert!(text.to_string().contains(words), "no {words:?} in:\n{text}");
}
