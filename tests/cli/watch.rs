//! `komrad watch` on a real terminal: a shell in tmux.

use crate::live_sessions::records::{Process, Records};
use crate::support::*;

pub struct Terminal<'a>(&'a World);

impl Terminal<'_> {
    /// An 80×24 terminal in `repo`, which runs `shell`.
    pub fn open<'a>(w: &'a World, shell: &str) -> Terminal<'a> {
        w.sh(&format!(
            r#"mkdir -p bin; ln -sf "$KOMRAD" bin/komrad; cd repo
            PS1='ready> ' SHELL=/bin/sh tmux -u -f /dev/null -L screen new-session -d -x 80 -y 24 '{shell}'"#
        ));
        Terminal(w)
    }

    fn bash(w: &World) -> Terminal<'_> {
        Terminal::open(w, r#"PS1="ready> " bash --norc"#)
    }

    fn tmux(&self, words: &[&str]) -> String {
        Run::from(self.0.command("tmux").args(["-u", "-L", "screen"]).args(words).output().unwrap()).stdout
    }

    /// By tmux's names, with spaces between them.
    pub fn press(&self, keys: &str) {
        self.tmux(&[vec!["send-keys"], keys.split(' ').collect()].concat());
    }

    pub fn write(&self, text: &str) {
        self.tmux(&["send-keys", "-l", "--", text]);
    }

    pub fn enter(&self, line: &str) {
        self.write(&format!("{line}\r"));
    }

    #[track_caller]
    fn until(&self, what: &str, holds: impl Fn(&str) -> bool) -> String {
        let start = std::time::Instant::now();
        loop {
            let screen = self.tmux(&["capture-pane", "-p"]);
            if holds(&screen) {
                return screen;
            }
            assert!(start.elapsed().as_secs() < 30, "never shown: {what}\n{screen}");
            std::thread::sleep(std::time::Duration::from_millis(50));
        }
    }

    #[track_caller]
    pub fn shows(&self, words: &str) -> String {
        self.until(words, |screen| screen.contains(words))
    }

    /// Notes komrad's pid, and afterwards its exit status and whether the terminal's settings are as they were.
    fn watch(&self, flags: &str) {
        self.0.write("run", format!(r#"echo $$ > "$ROOT/pid"; exec komrad watch {flags}"#));
        self.0.write(
            "session",
            r#"trap : INT; before=$(stty -g); sh "$ROOT/run"; status=$?; [ "$before" = "$(stty -g)" ] && echo "sane after $status.""#,
        );
        self.enter(r#"clear; sh "$ROOT/session""#);
    }

    #[track_caller]
    fn has_ended_with(&self, status: i32) -> String {
        let screen = self.shows(&format!("sane after {status}."));
        assert_eq!(self.tmux(&["display", "-p", "#{alternate_on} #{cursor_flag}"]).trim(), "0 1");
        screen
    }
}

/// With the finished worktrees `one` and `two`, and a commit in `tree`.
fn with_finished() -> World {
    let w = World::new();
    w.sh("cd tree; put own 1; commit 'own work'; cd ../repo
        for name in one two; do git worktree add -q ../$name; (cd ../$name; put $name 1; commit); squash $name; done");
    w
}

fn has_gone(w: &World) -> bool {
    !w.sh("ps -o stat= -p $(cat pid) || true").starts_with(['S', 'R', 'D'])
}

#[test]
fn it_needs_a_terminal() {
    let run = World::new().run_in("repo", "watch");
    assert_eq!((run.code, run.stdout.as_str()), (Some(1), ""));
    mentions(run.stderr, "watch needs a terminal");
}

#[test]
fn it_follows_edits_commits_sessions_and_the_window() {
    if lacks_program("tmux") {
        return;
    }
    let mut w = with_finished();
    w.set("NO_COLOR", "1");
    let terminal = Terminal::bash(&w);
    terminal.watch("");
    terminal.shows("4 worktrees, 2 finished");
    w.sh("put one/new 1");
    terminal.shows("4 worktrees, 1 finished");
    w.sh("cd repo; git worktree add -q ../three");
    terminal.shows("5 worktrees");

    let process = Process::start(&w);
    Records::new(&w, 1, "tree").claude_in(process.pid(), json!({}));
    let screen = terminal.shows("1 waiting for you: claude in feature");
    mentions(screen.lines().nth(2).unwrap(), "claude in feature asks: permission prompt");
    mentions(screen.lines().nth(4).unwrap(), "feature");
    let painted = terminal.tmux(&["capture-pane", "-p", "-e"]);
    assert!(painted.contains("7m") && !painted.contains("38;5;") && !painted.contains("[33m"), "{painted:?}");

    terminal.press("g");
    terminal.tmux(&["resize-window", "-x", "160", "-y", "40"]);
    terminal.shows("own work");
    drop(process);
    terminal.until("nobody waiting", |screen| !screen.contains("waiting for you"));
}

#[test]
fn it_cleans_what_it_showed_and_undoes_that() {
    if lacks_program("tmux") {
        return;
    }
    let w = with_finished();
    w.sh("put two/late 1");
    let terminal = Terminal::bash(&w);
    terminal.watch("--idle 0s");
    terminal.shows("1 finished");
    terminal.press("c");
    mentions(terminal.shows("y go ahead"), "Remove 1 finished worktree");
    w.sh("rm two/late");
    assert!(w.exists("one"));
    terminal.press("y");
    terminal.shows("Removed 1 finished worktree");
    assert!(!w.exists("one") && w.exists("two"));
    assert_eq!(w.sh("git -C repo branch --list one"), "");

    terminal.press("q u");
    terminal.shows("the branch one");
    terminal.press("y");
    terminal.shows("Restored");
    assert_eq!(w.sh("git -C one branch --show-current"), "one");
}

#[test]
fn it_drops_the_selected_rows_and_calls_no_branch_in_use_that_only_stays_with_its_worktree() {
    if lacks_program("tmux") {
        return;
    }
    let w = with_finished();
    let _server = Process::running(w.command("cat").current_dir(w.path("two")));
    let terminal = Terminal::bash(&w);
    terminal.watch("");
    terminal.shows("1 finished");
    terminal.press("/ f e a t u r e Enter Space c");
    let plan = terminal.shows("Nothing to clean.");
    assert!(plan.contains("unlanded") && !plan.contains("in-use"), "{plan}");

    terminal.press(&format!("q / {}t w o Enter Space d", "BSpace ".repeat(7)));
    mentions(terminal.shows("For --kill, press Esc and then D."), "Remove 1 worktree");
    terminal.press("q D");
    mentions(terminal.shows("End cat (pid"), "Remove 2 worktrees");
    assert!(w.exists("tree") && w.exists("two"));
    terminal.press("y");
    terminal.shows("Deleted 2 branches");
    assert_eq!((w.exists("tree"), w.exists("two"), w.local_branches()), (false, false, "main one".into()));
}

#[test]
fn a_step_that_was_not_shown_is_not_taken() {
    if lacks_program("tmux") {
        return;
    }
    let w = with_finished();
    w.sh("cd one; put package.json '{}'; installed . x");
    let terminal = Terminal::bash(&w);
    terminal.watch("--idle 0s --stale 0s");
    terminal.shows("1 finished");
    terminal.press("c");
    mentions(terminal.shows("y go ahead"), "Delete the build output of 1");
    w.sh("cd one; commit; cd ../repo; squash one");
    terminal.press("y");
    mentions(terminal.shows("Cleaned"), "Removed 1 finished worktree");
    assert!(w.exists("one") && !w.exists("two"));
}

#[test]
fn every_way_out_puts_the_terminal_right_while_git_hangs() {
    if lacks_program("tmux") {
        return;
    }
    let w = World::new();
    w.hang_git_on("status");
    let terminal = Terminal::bash(&w);
    for (way, status) in [("q", 0), ("C-c", 0), ("TERM", 143), ("HUP", 129), ("INT", 130)] {
        terminal.watch("");
        terminal.shows("2 worktrees, reading…");
        terminal.press("?");
        terminal.shows("carry out what c, d or u shows");
        terminal.press("q");
        match status {
            0 => terminal.press(way),
            _ => drop(w.sh(&format!("kill -{way} $(cat pid)"))),
        }
        terminal.has_ended_with(status);
    }
    terminal.watch("");
    terminal.shows("2 worktrees, reading…");
    terminal.tmux(&["kill-server"]);
    eventually("it ends with its terminal", || has_gone(&w) && w.hung_children() == 0);
}

#[test]
fn a_signal_lets_a_clean_up_end_its_step_and_take_no_other() {
    if lacks_program("tmux") {
        return;
    }
    let w = with_finished();
    w.sh("git -C repo worktree remove ../one; git -C repo worktree remove ../two");
    w.intercept(
        "git",
        r#"case "$*" in *update-ref*) touch "$ROOT/begun"; while [ ! -e "$ROOT/go" ]; do sleep 0.05; done;; esac"#,
    );
    let terminal = Terminal::bash(&w);
    terminal.watch("--idle 0s");
    terminal.shows("2 worktrees");
    terminal.press("c");
    terminal.shows("Delete 2 landed branches");
    terminal.press("y");
    eventually("the first step begins", || w.exists("begun"));
    w.sh("kill -TERM $(cat pid)");
    terminal.shows("Ending the step");
    w.write("go", "");
    mentions(terminal.has_ended_with(143), "Deleted 1 landed branch");
    assert_eq!(w.sh("git -C repo branch --list one two").trim(), "two");
}

#[test]
fn it_leaves_for_an_agents_pane_and_comes_back() {
    if lacks_program("tmux") {
        return;
    }
    let w = World::new();
    w.configure("workflows.default.command = 'echo in the pane; cat'");
    assert_eq!(w.run_in("repo", "start --json helped").code, Some(0));
    let terminal = Terminal::bash(&w);
    terminal.watch("");
    terminal.shows("3 worktrees");
    terminal.press("Enter");
    terminal.shows("no session to resume");
    terminal.press("/ h e l p e d Enter");
    terminal.shows("1 of 3 worktrees");
    terminal.press("Enter");
    terminal.shows("in the pane");
    terminal.enter("typed there");
    terminal.until("the echo", |screen| screen.matches("typed there").count() == 2);
    terminal.press("C-b d");
    terminal.shows("1 of 3 worktrees");
    terminal.press("q");
    terminal.has_ended_with(0);
}
