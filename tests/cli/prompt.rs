//! What a shell asks of komrad: its prompt, and its completions.

use crate::live_sessions::records::{Process, Records};
use crate::support::*;
use crate::watch::Terminal;

impl World {
    #[track_caller]
    fn prompt(&self, arguments: &str) -> String {
        let run = self.run(&format!("prompt {arguments}"));
        assert_eq!((run.code, run.stderr.as_str()), (Some(0), ""));
        run.stdout.trim_end().to_owned()
    }

    #[track_caller]
    fn patient_prompt(&self, dir: &str) -> String {
        self.prompt(&format!("--limit 30s {dir}"))
    }

    /// So that nothing writes in the world while it is being deleted.
    pub fn wait_for_the_background(&self) {
        let pattern = format!("[c]atch-up.*{}", self.root.display());
        eventually("it has caught up", || {
            self.sh(&format!("ps -e -ww -o args= | grep '{pattern}' || true")).is_empty()
        });
    }

    fn offers(&self, dir: &str, line: &str) -> Vec<String> {
        let mut command = self.komrad(&["completions", "fish", &format!("--line={line}")]);
        let run = Run::from(command.current_dir(self.path(dir)).output().unwrap());
        assert_eq!((run.code, run.stderr.as_str()), (Some(0), ""));
        run.stdout.lines().map(|offer| offer.split('\t').next().unwrap().to_owned()).collect()
    }
}

#[test]
fn the_line_follows_the_work() {
    let w = World::new();
    for (script, line) in [
        ("true", "clean"),
        ("cd tree; edit a.txt 3 mine; put new 1", "dirty:2"),
        ("cd tree; commit", "clean ↑1"),
        ("cd repo; squash", "clean ↑1 ↓1 landed"),
        ("cd tree; put more 1; commit", "clean ↑2 ↓1 landed:1/2"),
        (
            "cd repo; edit b.txt 3 theirs; advance; cd ../tree; edit b.txt 3 mine",
            "dirty:1 ↑2 ↓2 landed:1/2 conflicts:origin/main",
        ),
        ("cd tree; edit b.txt 3 theirs", "dirty:1 ↑2 ↓2 landed:1/2"),
        (
            "cd tree; git checkout -q .; git merge -q --no-commit -s ours main 2> /dev/null",
            "clean part-way ↑2 ↓2 landed:1/2",
        ),
    ] {
        w.sh(script);
        assert_eq!(w.patient_prompt("tree/src"), line, "{script}");
    }
    let json = w.run("prompt --limit 30s --json tree").json();
    has(
        &json,
        json!({ "branch": "feature", "dirty": 0, "ahead": 2, "landed": false, "baseConflicts": null }),
    );
    w.wait_for_the_background();
}

#[test]
fn a_repeated_prompt_lists_no_refs_and_yet_sees_the_base_move() {
    let w = World::new();
    w.sh("cd repo; put c 1; commit; git branch next");
    let is_cheap = || {
        let calls = w.git_calls(|| assert_eq!(w.patient_prompt("tree"), "clean"));
        !calls.concat().contains("for-each-ref")
    };
    eventually("the answer is kept", is_cheap);
    w.sh("cd repo; git config komrad.base next");
    assert_eq!(w.patient_prompt("tree"), "clean ↓1");
    w.sh("cd repo; git config --unset komrad.base; git push -q origin main");
    assert_eq!(w.patient_prompt("tree"), "clean ↓1");
}

#[test]
fn a_rival_is_named_harmlessly_and_only_while_it_conflicts() {
    let w = World::new();
    w.sh(r#"cd repo; git worktree add -q -b '$(id)#{x}%n`a`' ../other; edit ../other/a.txt 3 theirs; edit ../tree/a.txt 3 mine"#);
    eventually("it is on record", || w.patient_prompt("tree") == "dirty:1 conflicts:__id___x__n_a_");
    // The worktree that asked is recorded before the others.
    eventually("so is the rival", || w.patient_prompt("other") == "dirty:1 conflicts:feature");
    has(&w.run("prompt --limit 30s --json other").json()["knownConflicts"][0], json!({ "paths": ["a.txt"] }));
    w.sh("cd other; git checkout -q .");
    assert_eq!(w.patient_prompt("tree"), "dirty:1");
    w.wait_for_the_background();
}

#[test]
fn its_conflicts_follow_the_users_merge_attributes() {
    let w = World::new();
    w.sh("cd repo; git worktree add -q ../other; edit b.txt 2 base; advance; edit ../other/a.txt 3 theirs
        cd ../tree; edit a.txt 3 mine; edit b.txt 2 mine");
    eventually("both are named", || w.patient_prompt("tree") == "dirty:2 ↓1 conflicts:origin/main,other");
    w.write("home/.config/git/attributes", "*.txt merge=union\n");
    assert_eq!(w.patient_prompt("tree"), "dirty:2 ↓1");
    w.wait_for_the_background();
}

#[test]
fn a_path_that_is_both_deleted_and_untracked_counts_once() {
    let w = World::new();
    w.sh("cd tree; git rm -q --cached a.txt");
    assert_eq!(w.patient_prompt("tree"), "dirty:1");
    w.wait_for_the_background();
}

#[test]
fn a_session_is_another_unless_it_is_the_one_asking() {
    let w = World::new();
    Records::new(&w, 1, "tree").claude_in(std::process::id(), json!({}));
    assert_eq!(w.patient_prompt("tree"), "clean");
    let process = Process::start(&w);
    Records::new(&w, 2, "tree").claude_in(process.pid(), json!({}));
    assert_eq!([w.patient_prompt("tree"), w.patient_prompt("repo")], ["clean also:claude", "clean"]);
}

#[test]
fn it_says_nothing_where_it_cannot_answer() {
    let w = World::new();
    for place in ["", "home", "absent", "origin.git", "--json home"] {
        assert_eq!(w.patient_prompt(place), "", "{place}");
    }
    assert!(!w.state().exists());
    w.configure("not toml");
    assert_eq!(w.patient_prompt("tree"), "");
    w.configure("");
    w.sh("mkdir -p home/.local; rm -rf home/.local/state; touch home/.local/state");
    assert_eq!(w.patient_prompt("tree"), "clean");
    w.sh("echo broken > repo/.git/worktrees/tree/index");
    assert_eq!(w.patient_prompt("tree"), "");
}

#[test]
fn what_was_too_slow_is_finished_in_the_background() {
    let w = World::new();
    w.sh("cd tree; put c 1; commit; cd ../repo; squash");
    w.intercept("git", r#"case "$*" in *rev-list*) while [ ! -e "$ROOT/go" ]; do sleep 0.05; done;; esac"#);
    assert_eq!(w.prompt("--limit 100ms tree"), "");
    w.write("go", "");
    w.wait_for_the_background();
    w.sh("rm go");
    assert_eq!(w.patient_prompt("tree"), "clean ↑1 ↓1 landed");
}

#[test]
fn a_status_that_is_too_slow_for_a_prompt_is_reused_until_an_edit() {
    let w = World::new();
    w.intercept("git", r#"case "$*" in *porcelain=v2*) sleep 1.1;; esac"#);
    eventually("a reused status", || w.prompt("--limit 1s tree") == "clean");
    w.write("tree/new", "1");
    assert_eq!(w.prompt("--limit 1s tree"), "");
    w.wait_for_the_background();
}

#[test]
fn completions_offer_the_names_that_each_command_takes() {
    let w = World::new();
    assert_eq!(w.offers("home", "komrad remove f"), [""; 0]);
    w.sh("cd repo; git branch idea; git worktree add -q ../gone");
    assert_eq!(w.run_in("repo", "remove gone").code, Some(0));
    for (line, offers) in [
        ("komrad wa", &["watch"][..]),
        ("komrad show ", &["feature", "main"]),
        ("A=1 komrad rm main --force f", &["feature"]),
        ("komrad attach ../tr", &["../tree/"]),
        ("komrad start i", &["idea"]),
        ("komrad list --base=o", &["--base=origin/main"]),
        ("komrad list --sort s", &["size"]),
        ("komrad restore ", &["gone"]),
        ("komrad prompt --c", &[]),
    ] {
        assert_eq!(w.offers("repo", line), offers, "{line}");
    }
    assert_eq!(w.offers("home", "komrad path f"), ["feature"]);
    for shell in ["bash", "zsh", "fish", "elvish", "powershell"] {
        mentions(w.run(&format!("completions {shell}")).stdout, "komrad");
    }
}

#[test]
fn a_tab_in_each_shell_types_an_odd_name_as_text() {
    for (shell, start, load) in [
        ("bash", "bash --norc", r#"eval "$(komrad completions bash)""#),
        ("zsh", "zsh -f", "autoload compinit; compinit -u; source <(komrad completions zsh)"),
        ("fish", "fish --no-config", "komrad completions fish | source"),
    ] {
        if lacks_program("tmux") || lacks_program(shell) {
            continue;
        }
        let w = World::new();
        w.sh(r#"cd repo; git worktree add -q -b "odd'\$(id)=;!\"é" ../strange"#);
        let terminal = Terminal::open(&w, start);
        terminal.enter(&format!("{load}; expr 100 + 1"));
        terminal.shows("101");
        terminal.enter("komrad path od\t");
        terminal.shows(&w.path("strange"));
        terminal.enter("komrad path ../tr\tsrc/..");
        terminal.shows(&w.path("tree"));
        terminal.enter("komrad check --max-behind 0 --base=or\t");
        terminal.shows("0 commits behind origin/main");
    }
}
