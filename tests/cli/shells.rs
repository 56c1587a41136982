//! `shell-init` and `cd`, in real shells.

use crate::support::*;
use crate::watch::Terminal;

/// A name that each shell would run, expand or split if it ever took it for code.
const ODD: &str = "my [trees]/$(touch ran) `touch ran` 'q' \"q\" *;\\n\n";

/// The program and its flags, the line that loads the function, and how to print a word and the directory.
const SHELLS: [(&str, &str, &str); 4] = [
    ("bash -euc", r#"eval "$(komrad shell-init bash)""#, r#"printf '%s|' "$PWD""#),
    ("zsh -fuec", r#"eval "$(komrad shell-init zsh)""#, r#"printf '%s|' "$PWD""#),
    ("fish -N -c", "komrad shell-init fish | source", r#"printf '%s|' "$PWD""#),
    ("pwsh -nop -c", "komrad shell-init powershell | Out-String | iex", "[Console]::Write($PWD.Path + '|')"),
];

/// Runs the script with `HERE` for printing the directory.
fn under_the_function(w: &World, (shell, setup, here): (&str, &str, &str), cwd: &str, script: &str) -> Run {
    w.sh(r#"mkdir -p bin tmp; ln -sf "$KOMRAD" bin/komrad"#);
    let mut words = shell.split(' ');
    let mut command = w.command(words.next().unwrap());
    command.args(words).arg(format!("{setup}\n{}", script.replace("HERE", here)));
    let run = Run::from(command.current_dir(w.path(cwd)).env("TMPDIR", w.path("tmp")).output().unwrap());
    Run { stdout: run.stdout.replace(&w.path(""), ""), ..run }
}

fn installed_shells() -> impl Iterator<Item = (&'static str, &'static str, &'static str)> {
    // No package manager that CI may count on has PowerShell.
    let is_there =
        |program| if program == "pwsh" { on_path(program).is_some() } else { !lacks_program(program) };
    SHELLS.into_iter().filter(move |(shell, ..)| is_there(shell.split(' ').next().unwrap()))
}

#[test]
fn each_shell_goes_to_part_of_a_name_and_no_name_is_run() {
    for shell in installed_shells() {
        let w = World::new();
        // To PowerShell, a backslash parts folders on every system.
        let odd = if shell.0.starts_with("pwsh") { ODD.replace('\\', "") } else { ODD.to_owned() };
        w.command("git")
            .args(["-C", "repo", "worktree", "add", "-qb", "Fix-$(login)", &w.path(&odd)])
            .status()
            .unwrap();
        w.sh("rm -r tree/src");
        let script = "komrad cd LOGIN; HERE; komrad --timeout 30s cd feat; HERE; komrad diff -- --name-only";
        let run = under_the_function(&w, shell, "repo/src", script);
        assert_eq!(run.stdout, format!("{odd}/src|tree|src/lib.py\n"), "{} {run:?}", shell.0);
        assert_eq!(w.sh("find . -name ran; find tmp -type f"), "", "{}", shell.0);
    }
}

#[test]
fn each_shell_leaves_the_worktree_that_it_drops_or_removes() {
    for shell in installed_shells() {
        let w = World::new();
        w.sh("cd repo; git worktree add -q ../other; git worktree add -q ../third");
        let script =
            "komrad drop third; HERE; komrad drop .; HERE; komrad cd other; komrad remove other; HERE";
        let run = under_the_function(&w, shell, "tree/src", script);
        let places = run.stdout.lines().filter_map(|line| Some(line.rsplit_once('|')?.0));
        assert_eq!(Vec::from_iter(places), ["tree/src", "repo", "repo"], "{} {run:?}", shell.0);
        assert_eq!((w.exists("other"), w.local_branches()), (false, "main other".into()), "{}", shell.0);
    }
}

#[test]
fn in_each_shell_a_dash_goes_back() {
    for shell in installed_shells() {
        let run = under_the_function(&World::new(), shell, "repo/src", "komrad cd feat; komrad cd -; HERE");
        assert!(run.stdout.ends_with("repo/src|"), "{} {run:?}", shell.0);
    }
}

#[test]
fn a_name_that_fits_none_or_two_leaves_the_shell_where_it_is() {
    let w = World::new();
    w.sh("cd repo; git worktree add -q ../try-a; git worktree add -q ../try-ab");
    let script =
        "komrad cd try || HERE; komrad cd absent || HERE; komrad cd try-a; HERE; komrad cd ../repo/src; HERE";
    let run = under_the_function(&w, SHELLS[0], "repo", script);
    assert_eq!(run.stdout, "repo|repo|try-a|repo|");
    mentions(&run.stderr, "'try' could mean try-a (");
    mentions(&run.stderr, "no worktree has 'absent' in its name");
    assert_eq!(
        w.run_in("repo", "remove feat").code,
        Some(1),
        "a command that removes takes only whole names"
    );
}

#[test]
fn powershell_completes_names_and_quotes_them() {
    let Some(shell) = installed_shells().find(|shell| shell.0.starts_with("pwsh")) else { return };
    let w = World::new();
    w.sh("git -C repo worktree add -qb 'fix-$(x)' ../odd");
    let run = under_the_function(
        &w,
        shell,
        "repo",
        "(TabExpansion2 'komrad cd f' 11).CompletionMatches.CompletionText",
    );
    assert_eq!(run.stdout, "feature\n'fix-$(x)'\n", "{run:?}");
}

#[test]
fn with_no_name_cd_lets_you_pick_and_tab_still_completes() {
    if lacks_program("tmux") {
        return;
    }
    let w = World::new();
    w.sh("cd repo; git worktree add -q ../try-a; git worktree add -q ../try-b");
    let terminal = Terminal::open(&w, r#"PS1="\W> " bash --norc"#);
    terminal.enter("komrad cd try-a");
    terminal.shows("only a shell function can change directory");
    terminal.enter(r#"clear; eval "$(komrad shell-init bash)"; komrad cd"#);
    terminal.shows("Enter go there");
    terminal.write("try");
    terminal.shows("2 of 4 worktrees");
    terminal.press("Down Enter");
    terminal.shows("try-b>");
    terminal.enter("komrad cd; echo ended with $?");
    terminal.shows("Enter go there");
    terminal.press("Escape");
    terminal.shows("ended with 1\ntry-b>");
    terminal.enter("komrad cd fe\t");
    terminal.shows("komrad cd feature\ntree>");
}

#[test]
fn help_groups_the_commands_by_task() {
    let w = World::empty();
    let help = w.run("--help").stdout;
    let places =
        ["See the work:\n  list", "Go there:", "Be done with it:\n  clean", "For scripts:", "--timeout"];
    assert!(places.map(|words| help.find(words).unwrap()).is_sorted(), "{help}");
    assert_eq!(w.run("help").stdout, help);
    mentions(w.run("help cd").stdout, "Usage: komrad cd");
}
