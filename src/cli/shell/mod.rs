//! Changes the directory of the shell that runs komrad.
//!
//! No program can do that itself. So `shell-init` prints a function, which gives komrad an empty file with
//! `--cd-file` and then goes to the directory that it finds there. That is a flag, and no variable, so that a
//! komrad which a set-up command or an agent runs does not inherit it.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use clap::{Args, ValueEnum};
use clap_complete::Shell;

use super::draw::{Page, WARN, plain, styled};
use super::{complete, example, output};
use crate::context::Context;
use crate::error::{Code, IoContext, Result};
use crate::model::text::shell_word;
use crate::model::{Borrow, BorrowKind};
use crate::presence;
use crate::worktree::{self, LocatedWorktree, Repository};

static CD_FILE: OnceLock<PathBuf> = OnceLock::new();

pub fn use_cd_file(file: Option<PathBuf>) {
    file.into_iter().for_each(|file| drop(CD_FILE.set(file)));
}

/// Whether the shell will follow `go_to`.
pub fn follows() -> bool {
    CD_FILE.get().is_some()
}

pub fn require_the_function() -> Result<()> {
    if follows() {
        return Ok(());
    }
    let (line, file) = KnownShell::usual().setup_line();
    Err(Code::FailedPrecondition.with(format!(
        "only a shell function can change directory; run `{line}`, and add that line to {file}"
    )))
}

/// Sends the shell there once komrad has ended. Without the function it does nothing.
pub fn go_to(dir: &Path) -> Result<()> {
    let Some(file) = CD_FILE.get() else { return Ok(()) };
    std::fs::write(file, [dir.as_os_str().as_encoded_bytes(), b"\0"].concat()).cannot("write", file)
}

/// As `go_to`. The shell takes its variables along, so this says where they lead back to another worktree's code.
pub fn enter(context: &Context, dir: &Path) -> Result<()> {
    go_to(dir)?;
    let is_set = worktree::environment::SEARCH_PATHS.iter().any(|name| std::env::var_os(name).is_some());
    if let Some(top) = worktree::worktree_around(dir).filter(|_| is_set)
        && std::env::set_current_dir(top).is_ok()
    {
        let mut borrows = presence::borrows(context, &LocatedWorktree::read(top)?, std::iter::empty());
        borrows.retain(|borrow| borrow.kind == BorrowKind::Environment);
        Borrow::sentences(&borrows).into_iter().for_each(warn);
    }
    Ok(())
}

fn warn(sentence: String) {
    let mut page = Page::new();
    page.sentence(styled(WARN, "! "), plain(sentence));
    page.print_as_error();
}

/// The way out of the worktree that the shell stands in, noted before a command that may remove that.
pub struct Retreat(Option<(PathBuf, PathBuf)>);

impl Retreat {
    pub fn prepare(context: &Context) -> Retreat {
        let from_and_to = || {
            let top = worktree::worktree_around(&worktree::canonical(Path::new(".")).ok()?)?.to_owned();
            let primary = Repository::around(context, &top).and_then(|repository| repository.dir()).ok();
            primary.or_else(|| top.parent().map(Path::to_owned)).map(|primary| (top, primary))
        };
        Retreat(from_and_to())
    }

    /// The shell's directory has moved along into the trash, where nothing should be saved.
    pub fn if_needed(self) -> Result<()> {
        let Some((_, primary)) = self.0.filter(|(top, _)| !top.exists()) else { return Ok(()) };
        if !follows() {
            warn(format!("Your shell's directory is gone; run `cd {}`", shell_word(&primary)));
        }
        go_to(&primary)
    }
}

/// Print the shell function that lets komrad change directory, with completion
///
/// Under it `cd` goes to a worktree, `new` goes to the one that it made, and `drop` or `remove` of the one that
/// you are in goes to the primary checkout.
#[derive(Args)]
#[command(after_help = example(&Vec::from_iter(KnownShell::value_variants().iter().map(|shell| shell.setup())).join("\n  ")))]
pub struct ShellInitArgs {
    #[arg(ignore_case = true)]
    shell: KnownShell,
}

#[derive(Clone, Copy, ValueEnum)]
enum KnownShell {
    Bash,
    Zsh,
    Fish,
    #[value(alias = "pwsh")]
    Powershell,
}

impl KnownShell {
    /// The user's login shell, or else the system's usual one.
    fn usual() -> KnownShell {
        let program = PathBuf::from(std::env::var_os("SHELL").unwrap_or_default());
        let name = program.file_stem().unwrap_or_default().to_string_lossy();
        KnownShell::from_str(&name, true).unwrap_or(if cfg!(windows) {
            KnownShell::Powershell
        } else {
            KnownShell::Bash
        })
    }

    /// The line that loads the function, and the file that it belongs in.
    fn setup_line(self) -> (&'static str, &'static str) {
        match self {
            KnownShell::Bash => (r#"eval "$(komrad shell-init bash)""#, "~/.bashrc"),
            KnownShell::Zsh => (r#"eval "$(komrad shell-init zsh)""#, "~/.zshrc"),
            KnownShell::Fish => ("komrad shell-init fish | source", "~/.config/fish/config.fish"),
            KnownShell::Powershell => ("komrad shell-init powershell | Out-String | iex", "$PROFILE"),
        }
    }

    fn setup(self) -> String {
        let (line, file) = self.setup_line();
        format!("{line:<48} # in {file}")
    }
}

impl ShellInitArgs {
    pub fn run(self) -> Result<()> {
        let (shell, function) = match self.shell {
            KnownShell::Bash => (Shell::Bash, include_str!("function.sh")),
            KnownShell::Zsh => (Shell::Zsh, include_str!("function.sh")),
            KnownShell::Fish => (Shell::Fish, include_str!("function.fish")),
            KnownShell::Powershell => (Shell::PowerShell, include_str!("function.ps1")),
        };
        output::written(io::stdout().write_all(&[function.as_bytes(), &complete::script(shell)].concat()))
    }
}
