//! A sealed home with an origin, a clone `repo` and a worktree `tree` on the branch `feature`.
//! Tests set their scenes in shell, in git's own words, and give paths relative to the world's root.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU64, Ordering};

use serde_json::Value;
use tempfile::TempDir;

use super::template::Template;
use super::{each, on_path, template};

const KOMRAD: &str = env!("CARGO_BIN_EXE_komrad");

const PRELUDE: &str = r#"
set -e
git() { CLOCK=$((CLOCK + 1)); GIT_AUTHOR_DATE="$CLOCK +0530" GIT_COMMITTER_DATE="$CLOCK +0530" command git "$@"; }
# put FILE TEXT; edit FILE LINE TEXT; commit SUBJECT
put() { [[ $1 != */* || -d ${1%/*} ]] || mkdir -p -- "${1%/*}"; printf '%s\n' "$2" > "$1"; }
edit() { local text; text=$(exec awk -v n="$2" -v t="$3" 'NR == n { $0 = t } 1; END { printf "." }' "$1") && printf %s "${text%.}" > "$1"; }
commit() { git add -A; git commit -q --allow-empty -m "${1:-work}"; }
# installed PROJECT PACKAGE: as npm leaves it
installed() { put "$1/node_modules/$2/index.js" 1; put "$1/node_modules/$2/package.json" {}; put "$1/node_modules/.package-lock.json" "{\"packages\":{\"node_modules/$2\":{}}}"; }
# These two act on the base, in the primary checkout.
advance() { commit "${1:-base}"; git push -q origin main; }
squash() { git merge -q --squash "${1:-feature}" > /dev/null; advance "squash of ${1:-feature}"; }
"#;

const GITCONFIG: &str = "[user]\nname = Test\nemail = test@example.com\n[init]\ndefaultBranch = main\n\
    [protocol \"file\"]\nallow = always\n[gc]\nauto = 0\n[maintenance]\nauto = false\n[core]\nfsync = none\n";

pub struct World {
    pub root: PathBuf,
    environment: BTreeMap<&'static str, OsString>,
    /// Wraps each run of komrad.
    launcher: Vec<OsString>,
    clock: AtomicU64,
    folders: Vec<TempDir>,
}

#[derive(Debug)]
pub struct Run {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl World {
    pub fn empty() -> World {
        let folder = tempfile::Builder::new().prefix("komrad-").tempdir_in("/tmp").unwrap();
        let root = folder.path().canonicalize().unwrap();
        let fixed =
            [("LANG", "C.UTF-8"), ("GIT_CONFIG_NOSYSTEM", "1"), ("GIT_EDITOR", "true"), ("KOMRAD", KOMRAD)];
        let mut environment = BTreeMap::from(fixed.map(|(name, value)| (name, OsString::from(value))));
        environment.extend([
            ("GIT_TEMPLATE_DIR", template::for_git_init().into()),
            ("HOME", root.join("home").into()),
            ("ROOT", root.clone().into()),
            ("TMUX_TMPDIR", root.clone().into()),
        ]);
        let mut world = World {
            root,
            environment,
            launcher: Vec::new(),
            clock: 1_700_000_000.into(),
            folders: vec![folder],
        };
        world.set(
            "PATH",
            [world.root.join("bin").into(), std::env::var_os("PATH").unwrap()].join(OsStr::new(":")),
        );
        world.write("home/.gitconfig", GITCONFIG);
        world
    }

    pub fn new() -> World {
        static TEMPLATE: LazyLock<Template> = LazyLock::new(|| Template::of(&World::with_init_options("")));
        let world = World::empty();
        TEMPLATE.write_to(&world);
        // The copied indexes hold the inodes and times of other files.
        world.sh("git -C repo update-index --refresh; git -C tree update-index --refresh");
        world
    }

    pub fn with_init_options(options: &str) -> World {
        let world = World::empty();
        world.sh(&format!(
            r#"git init -q --bare {options} origin.git; git init -q {options} repo; cd repo
            git remote add origin ../origin.git; git config remote.origin.url "$ROOT/origin.git"
            for file in a b; do seq 30 | sed "s/^/$file line /" > $file.txt; done
            put src/lib.py 'if x:'; printf 'node_modules/\n.env\nscratch/\n.claude/\n' > .gitignore
            advance start; git remote set-head origin main; git worktree add -q -b feature ../tree"#
        ));
        world
    }

    pub fn set(&mut self, variable: &'static str, value: impl AsRef<OsStr>) {
        self.environment.insert(variable, value.as_ref().to_owned());
    }

    pub fn unset(&mut self, variable: &'static str) {
        self.environment.remove(variable);
    }

    /// Puts the state folder on another file system than the worktrees. False if there is none.
    pub fn move_state_to_another_file_system(&mut self) -> bool {
        let Ok(folder) = tempfile::tempdir_in("/dev/shm") else { return false };
        self.set("XDG_STATE_HOME", folder.path());
        self.folders.push(folder);
        true
    }

    /// Makes file permissions bind komrad even when the tests run as root. False if they cannot.
    pub fn drop_privileges(&mut self) -> bool {
        if !rustix::process::geteuid().is_root() {
            return true;
        }
        self.launch_with(&["setpriv", "--bounding-set=-all", "--inh-caps=-all"]);
        on_path("setpriv").is_some()
    }

    pub fn launch_with(&mut self, launcher: &[&str]) {
        self.launcher = launcher.iter().map(OsString::from).collect();
    }

    pub fn state(&self) -> PathBuf {
        self.environment
            .get("XDG_STATE_HOME")
            .map_or(self.root.join("home/.local/state"), PathBuf::from)
            .join("komrad")
    }

    /// The absolute path, as JSON has it.
    pub fn path(&self, relative: &str) -> String {
        self.root.join(relative).to_str().unwrap().to_owned()
    }

    pub fn exists(&self, path: impl AsRef<Path>) -> bool {
        self.root.join(path).symlink_metadata().is_ok()
    }

    pub fn write(&self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) {
        let path = self.root.join(path);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, content).unwrap();
    }

    pub fn configure(&self, toml: &str) {
        self.write("home/.config/komrad/config.toml", toml.replace("$ROOT", self.root.to_str().unwrap()));
    }

    /// Puts a script in front of `program`. It runs first, and the real program after it.
    pub fn intercept(&self, program: &str, script: &str) {
        let real = on_path(program).unwrap();
        // Written by a child: a descriptor open in this process could leak into another test's fork, and make the file busy.
        self.write(
            "script",
            format!(
                "#!/bin/sh\nROOT='{}'\n{script}\nexec '{}' \"$@\"\n",
                self.root.display(),
                real.display()
            ),
        );
        std::fs::create_dir_all(self.root.join("bin")).unwrap();
        let mut install = self.command("install");
        assert!(install.args(["script", &format!("bin/{program}")]).status().unwrap().success());
    }

    /// Makes the git commands whose arguments hold `word` hang, in a child whose pid goes to `hung`.
    pub fn hang_git_on(&self, word: &str) {
        self.intercept(
            "git",
            &format!(r#"case "$*" in *{word}*) sleep 120 & echo $! >> "$ROOT/hung"; wait;; esac"#),
        );
    }

    pub fn hung_children(&self) -> usize {
        let pids = std::fs::read_to_string(self.root.join("hung")).unwrap_or_default();
        let is_running =
            |pid: &&str| self.sh(&format!("ps -o stat= -p {pid} || true")).starts_with(['S', 'R']);
        pids.lines().filter(is_running).count()
    }

    /// The arguments of each git that komrad starts during `action`.
    pub fn git_calls(&self, action: impl FnOnce()) -> Vec<String> {
        self.calls_of("git", action)
    }

    pub fn calls_of(&self, program: &str, action: impl FnOnce()) -> Vec<String> {
        self.write("calls", "");
        self.intercept(program, r#"echo "$*" >> "$ROOT/calls""#);
        action();
        std::fs::remove_file(self.root.join("bin").join(program)).unwrap();
        std::fs::read_to_string(self.root.join("calls")).unwrap().lines().map(String::from).collect()
    }

    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.env_clear().envs(&self.environment).current_dir(&self.root).stdin(Stdio::null());
        command
    }

    /// Runs a script in the root, and gives its output without the last newline.
    #[track_caller]
    pub fn sh(&self, script: &str) -> String {
        let clock = self.clock.fetch_add(10_000, Ordering::Relaxed).to_string();
        let run =
            finish(self.command("bash").arg("-c").arg(format!("{PRELUDE}{script}")).env("CLOCK", clock));
        assert_eq!(run.code, Some(0), "{script}\n{}{}", run.stdout, run.stderr);
        run.stdout.trim_end_matches('\n').to_owned()
    }

    pub fn komrad(&self, arguments: &[&str]) -> Command {
        let mut words = self.launcher.iter().map(OsString::as_os_str).chain([KOMRAD.as_ref()]);
        let mut command = self.command(words.next().unwrap());
        command.args(words).args(arguments);
        command
    }

    /// `line` is split at spaces.
    pub fn run_in(&self, dir: &str, line: &str) -> Run {
        finish(self.komrad(&line.split_whitespace().collect::<Vec<_>>()).current_dir(self.root.join(dir)))
    }

    pub fn run(&self, line: &str) -> Run {
        self.run_in("", line)
    }

    #[track_caller]
    pub fn rpc(&self, line: &str) -> Value {
        self.run(&format!("rpc {line}")).json()
    }

    /// For requests that have spaces or odd characters in them.
    #[track_caller]
    pub fn request(&self, verb: &str, request: Value) -> Value {
        finish(&mut self.komrad(&["rpc", verb, "--request-json", &request.to_string()])).json()
    }

    #[track_caller]
    pub fn get(&self, dir_and_flags: &str) -> Value {
        self.rpc(&format!("get-worktree --dir {dir_and_flags}"))
    }

    #[track_caller]
    pub fn risks(&self, dir: &str) -> Value {
        each(&self.get(dir)["risks"], "kind")
    }

    #[track_caller]
    pub fn remove(&self, dir_and_flags: &str) -> Value {
        self.rpc(&format!("remove-unowned-worktrees --dirs {dir_and_flags}"))
    }

    /// The call fails with this code and prints nothing else. Gives the message.
    #[track_caller]
    pub fn fails(&self, code: &str, line: &str) -> String {
        let run = self.run(&format!("rpc {line}"));
        assert_eq!((run.code, run.stdout.as_str()), (Some(1), ""), "{run:?}");
        assert!(run.stderr.starts_with(&format!("{code}: ")), "{run:?}");
        run.stderr
    }

    pub fn du(&self, path: &str) -> i64 {
        self.sh(&format!("du -sxk -- '{path}' | cut -f1")).parse::<i64>().unwrap() * 1024
    }
}

fn finish(command: &mut Command) -> Run {
    Run::from(command.output().unwrap())
}

impl From<std::process::Output> for Run {
    fn from(output: std::process::Output) -> Run {
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        Run { code: output.status.code(), stdout: text(&output.stdout), stderr: text(&output.stderr) }
    }
}

impl Run {
    #[track_caller]
    pub fn json(&self) -> Value {
        assert_eq!((self.code, self.stderr.as_str()), (Some(0), ""), "{}", self.stdout);
        serde_json::from_str(&self.stdout).unwrap()
    }
}

impl Drop for World {
    fn drop(&mut self) {
        let entries = |dir: &Path| std::fs::read_dir(dir).into_iter().flatten().flatten();
        let of_tmux =
            entries(&self.root).filter(|entry| entry.file_name().as_encoded_bytes().starts_with(b"tmux-"));
        for socket in of_tmux.flat_map(|folder| entries(&folder.path())) {
            let _ = self.command("tmux").arg("-S").arg(socket.path()).arg("kill-server").output();
        }
        // What a test has made read-only must be writable before its `TempDir` can delete it.
        for folder in self.folders.iter().filter(|folder| std::fs::remove_dir_all(folder).is_err()) {
            let _ = Command::new("chmod").args(["-R", "u+rwX"]).arg(folder.path()).output();
        }
    }
}
