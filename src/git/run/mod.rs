//! Starts git. Every setting that makes its answers independent of the caller's surroundings is here.

mod log;

use std::ffi::{OsStr, OsString};
use std::io::{self, BufReader};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::time::Instant;

use crate::error::{Code, Error, IoContext, Result, abridged};
use crate::os::Deadline;
use crate::os::process::{self, Child, Isolation, Output};

/// Set by git for its hooks, or by users for one repository. Each would redirect or distort a command.
pub const INHERITED: [&str; 24] = [
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_ATTR_SOURCE",
    "GIT_CEILING_DIRECTORIES",
    "GIT_COMMON_DIR",
    "GIT_CONFIG",
    "GIT_DEFAULT_HASH",
    "GIT_DIFF_OPTS",
    "GIT_DIR",
    "GIT_EXTERNAL_DIFF",
    "GIT_GLOB_PATHSPECS",
    "GIT_GRAFT_FILE",
    "GIT_ICASE_PATHSPECS",
    "GIT_IMPLICIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_INTERNAL_SUPER_PREFIX",
    "GIT_LITERAL_PATHSPECS",
    "GIT_NAMESPACE",
    "GIT_NOGLOB_PATHSPECS",
    "GIT_OBJECT_DIRECTORY",
    "GIT_PREFIX",
    "GIT_QUARANTINE_PATH",
    "GIT_REPLACE_REF_BASE",
    "GIT_SHALLOW_FILE",
    "GIT_WORK_TREE",
];

const ALWAYS: [(&str, &str); 4] = [
    // Failures are told apart by their English wording.
    ("LC_ALL", "C"),
    // Nobody is there to answer a prompt, and an askpass program would run in spite of the first.
    ("GIT_TERMINAL_PROMPT", "0"),
    ("GIT_ASKPASS", ""),
    // Git Credential Manager would open a window.
    ("GCM_INTERACTIVE", "false"),
];

const SEALED: [(&str, &str); 6] = [
    // `status` would otherwise refresh the index, and its lock would fail somebody's commit.
    ("GIT_OPTIONAL_LOCKS", "0"),
    // Replace refs and grafts make one hash mean two histories.
    ("GIT_NO_REPLACE_OBJECTS", "1"),
    ("GIT_GRAFT_FILE", ""),
    // A partial clone would fetch what it lacks. Older gits know only the second of these.
    ("GIT_NO_LAZY_FETCH", "1"),
    ("GIT_ALLOW_PROTOCOL", ""),
    // Into a pipe, git would otherwise make a system call for every record.
    ("GIT_FLUSH", "0"),
];

/// A file system monitor is a hook or a daemon, and a stale one hides edits.
const NO_MONITOR: &str = "core.fsmonitor=false";

/// Without it, Git for Windows does not see a file whose path is longer than 260 characters.
const LONG_PATHS: Option<&str> = if cfg!(windows) { Some("core.longpaths=true") } else { None };

/// How many bytes of git's complaint go into a message.
const MOST_QUOTED: usize = 2000;

/// Git, run in one directory under one deadline.
#[derive(Clone, Debug)]
pub struct Git {
    dir: PathBuf,
    scope: RepositorySearch,
    deadline: Deadline,
}

#[derive(Clone, Copy, Debug)]
enum RepositorySearch {
    Checkout,
    GitDir,
    Anywhere,
}

impl Git {
    /// For the top of a checkout. Git finds the repository by itself, and so applies
    /// `safe.directory`, but may not fall back on one further up.
    pub fn in_checkout(dir: &Path, deadline: &Deadline) -> Git {
        Git { dir: dir.to_owned(), scope: RepositorySearch::Checkout, deadline: deadline.clone() }
    }

    pub fn in_git_dir(dir: &Path, deadline: &Deadline) -> Git {
        Git { scope: RepositorySearch::GitDir, ..Git::in_checkout(dir, deadline) }
    }

    /// For any directory: git looks upwards for the repository.
    pub fn around(dir: &Path, deadline: &Deadline) -> Git {
        Git { scope: RepositorySearch::Anywhere, ..Git::in_checkout(dir, deadline) }
    }

    pub fn with_deadline(&self, deadline: &Deadline) -> Git {
        Git { deadline: deadline.clone(), ..self.clone() }
    }

    pub fn deadline(&self) -> &Deadline {
        &self.deadline
    }

    /// `words` is a subcommand and its fixed options, separated by spaces.
    pub(super) fn call(&self, words: &'static str) -> Call<'_> {
        Call {
            git: self,
            words,
            settings: [NO_MONITOR].into_iter().chain(LONG_PATHS).map(OsString::from).collect(),
            arguments: Vec::new(),
            environment: Vec::new(),
            input: Vec::new(),
            input_length: 0,
            online: false,
        }
    }

    /// The first two numbers. Git is asked once.
    pub(super) fn version(&self) -> Option<(u32, u32)> {
        static VERSION: OnceLock<(u32, u32)> = OnceLock::new();
        VERSION.get().copied().or_else(|| {
            let text = self.version_text()?;
            let mut numbers = text.split('.').map(|number| number.parse().ok());
            let version = (numbers.next()??, numbers.next()??);
            Some(*VERSION.get_or_init(|| version))
        })
    }

    fn version_text(&self) -> Option<String> {
        let output = self.call("version").output().ok()?;
        String::from_utf8_lossy(&output.stdout).split_whitespace().nth(2).map(str::to_owned)
    }

    /// Asked only after a usage error, which is how a git that is too old fails.
    fn complaint_about_version(&self) -> Option<Error> {
        let version = (self.version()? < (2, 39)).then(|| self.version_text())??;
        Some(Code::Unavailable.with(format!("git {version} is too old; komrad needs 2.39 or later")))
    }
}

fn program() -> Result<&'static Path> {
    static PROGRAM: OnceLock<PathBuf> = OnceLock::new();
    match PROGRAM.get() {
        Some(path) => Ok(path),
        None => process::find_program("git").map(|path| PROGRAM.get_or_init(|| path).as_path()),
    }
}

#[must_use]
pub(super) struct Call<'a> {
    git: &'a Git,
    words: &'static str,
    settings: Vec<OsString>,
    arguments: Vec<OsString>,
    environment: Vec<(&'static str, OsString)>,
    input: Vec<u8>,
    /// For the log, which is written when the input has gone to git.
    input_length: usize,
    online: bool,
}

impl Call<'_> {
    pub fn arg(mut self, argument: impl AsRef<OsStr>) -> Self {
        self.arguments.push(argument.as_ref().to_owned());
        self
    }

    pub fn setting(mut self, setting: impl AsRef<OsStr>) -> Self {
        self.settings.push(setting.as_ref().to_owned());
        self
    }

    /// For bookkeeping, which is no occasion for the user's hooks. From git 2.54 on, the config can
    /// hold hooks too, and those are turned off by event.
    pub fn without_hooks(self) -> Self {
        self.setting("core.hooksPath=/dev/null")
            .setting("hook.reference-transaction.enabled=false")
            .setting("hook.post-index-change.enabled=false")
    }

    pub fn env(mut self, name: &'static str, value: impl AsRef<OsStr>) -> Self {
        self.environment.push((name, value.as_ref().to_owned()));
        self
    }

    pub fn input(mut self, input: impl Into<Vec<u8>>) -> Self {
        self.input = input.into();
        self.input_length = self.input.len();
        self
    }

    /// Lets the command reach the network, though not the terminal.
    pub fn online(mut self) -> Self {
        self.online = true;
        self
    }

    fn label(&self) -> String {
        let subcommand = self.words.split(' ').next().unwrap_or_default();
        format!("git {subcommand} in {}", self.git.dir.display())
    }

    fn all_arguments(&self) -> Vec<&OsStr> {
        let mut arguments: Vec<&OsStr> = vec!["-C".as_ref(), self.git.dir.as_ref()];
        if let RepositorySearch::GitDir = self.git.scope {
            arguments.push("--git-dir=.".as_ref());
        }
        arguments.extend(self.settings.iter().flat_map(|setting| ["-c".as_ref(), setting.as_os_str()]));
        arguments.extend(self.words.split(' ').map(OsStr::new));
        arguments.extend(self.arguments.iter().map(OsString::as_os_str));
        arguments
    }

    fn start(&mut self) -> Result<Child> {
        let mut own = self.environment.clone();
        if let (RepositorySearch::Checkout, Some(parent)) = (self.git.scope, self.git.dir.parent()) {
            own.push(("GIT_CEILING_DIRECTORIES", parent.into()));
        }
        let fixed = ALWAYS.iter().chain(SEALED.iter().filter(|_| !self.online));
        let environment = std::env::vars_os()
            .filter(|(name, _)| !INHERITED.iter().any(|inherited| name == inherited))
            .chain(fixed.map(|(name, value)| (name.into(), value.into())))
            .chain(own.into_iter().map(|(name, value)| (name.into(), value)));

        let command = process::command(program()?, &self.all_arguments()).full_env(environment);
        let isolation = if self.online { Isolation::Session } else { Isolation::Group };
        Child::start(self.label(), &command, std::mem::take(&mut self.input), isolation, &self.git.deadline)
    }

    /// For a command that the person reads, with their language, pager and diff program. Tells whether it
    /// succeeded.
    pub fn on_terminal(self) -> Result<bool> {
        let mut command = process::command(program()?, &self.all_arguments());
        // The outermost setting of a variable is the first to be applied.
        for (name, value) in
            SEALED.iter().map(|(name, value)| (*name, value.into())).chain(self.environment.clone())
        {
            command = command.env(name, value);
        }
        for name in INHERITED.iter().filter(|name| !name.contains("DIFF")) {
            command = command.env_remove(name);
        }
        let status = process::run(&command.unchecked()).cannot("run", program()?)?;
        // A signal ends git when the pager or `head` has seen enough.
        Ok(status.code().is_none_or(|code| code == 0 || code == 141))
    }

    /// Whatever the exit status.
    pub fn output(&mut self) -> Result<Output> {
        let start = Instant::now();
        let outcome = self.start()?.finish();
        self.log(start, &outcome);
        outcome
    }

    pub fn succeed(mut self) -> Result<Output> {
        let output = self.output()?;
        if output.status.success() { Ok(output) } else { Err(self.failure(&output)) }
    }

    pub fn stdout(self) -> Result<Vec<u8>> {
        Ok(self.succeed()?.stdout)
    }

    /// For the commands that say "no" by exiting with 1.
    pub fn answer(mut self) -> Result<Option<Vec<u8>>> {
        let output = self.output()?;
        match output.status.code() {
            Some(0) => Ok(Some(output.stdout)),
            Some(1) => Ok(None),
            _ => Err(self.failure(&output)),
        }
    }

    /// `parser` gives `None` for output that it does not understand.
    pub fn parse<T>(self, parser: impl FnOnce(&[u8]) -> Option<T>) -> Result<T> {
        let label = self.label();
        parser(&self.stdout()?).ok_or_else(|| unintelligible(&label))
    }

    /// Parses output that is too large to hold.
    pub fn stream<T>(mut self, parser: impl FnOnce(&mut BufReader<Child>) -> io::Result<T>) -> Result<T> {
        let start = Instant::now();
        let mut reader = BufReader::with_capacity(1 << 16, self.start()?);
        let parsed = parser(&mut reader);
        // A parser may stop early. The exit status still counts, and `finish` reports a failure to read.
        let _ = io::copy(&mut reader, &mut io::sink());
        let outcome = reader.into_inner().finish();
        self.log(start, &outcome);
        let output = outcome?;
        if !output.status.success() {
            return Err(self.failure(&output));
        }
        parsed.map_err(|error| Code::FailedPrecondition.with(format!("{}: {error}", self.label())))
    }

    pub fn failure(&self, output: &Output) -> Error {
        if output.status.code() == Some(129)
            && self.words != "version"
            && let Some(error) = self.git.complaint_about_version()
        {
            return error;
        }
        let refused =
            output.stderr.contains("dubious ownership") || output.stderr.contains("Permission denied");
        let code = if refused { Code::PermissionDenied } else { Code::FailedPrecondition };
        let said = output.stderr.split_whitespace().collect::<Vec<_>>().join(" ");
        let cause = if said.is_empty() { output.status.to_string() } else { abridged(&said, MOST_QUOTED) };
        code.with(format!("{} failed: {cause}", self.label()))
    }
}

pub(super) fn unintelligible(command: &str) -> Error {
    Code::Internal.with(format!("{command} printed something that komrad does not understand"))
}
