//! The commands for people.

use unicode_width::UnicodeWidthStr;

use crate::support::*;

/// `done` has landed, `tree` has partly landed and has an edit, and `lost` is an orphan.
pub fn mixed() -> World {
    let w = World::new();
    w.write("repo/.env", "");
    w.sh("cd tree; put c 1; commit first; cd ../repo; squash; git worktree add -q ../done; git worktree add -q .claude/worktrees/lost; rm -r .git/worktrees/lost
          cd ../done; put d 1; commit; put d 2; commit; cd ../repo; squash done; cd ../tree; put e 1; commit second; put a.txt edited");
    w.write("done/node_modules/big/blob", vec![1; (3 << 20) - (16 << 10)]);
    w.sh("installed done big");
    w
}

/// The words of the line that has `name` in it.
#[track_caller]
pub fn row(output: &str, name: &str) -> String {
    let line =
        output.lines().find(|line| line.contains(name)).unwrap_or_else(|| panic!("no {name} in:\n{output}"));
    line.split_whitespace().collect::<Vec<_>>().join(" ")
}

#[test]
fn list_shows_each_worktrees_standing_and_what_the_finished_would_give_back() {
    let w = mixed();
    let listed = w.page("tree/src", "");
    assert_snapshot!("list", listed);
    mentions(row(&listed.text, "done"), " 3.0M ");
    mentions(&listed.text, "4 worktrees against origin/main, 3.");

    w.backdate("tree done");
    mentions(
        w.run_in("repo", "list").stdout,
        "1 finished and idle, up to 3.0M: `komrad clean` shows what can go.",
    );
    mentions(w.run_in("repo", "list --all --base main").stdout, "`komrad clean --all --base main`");
    assert!(!w.run_in("done", "list").stdout.contains("komrad clean"));
    w.sh("touch done/.git repo/new");
    mentions(w.run_in("repo", "list --sort size").stdout.lines().nth(1).unwrap(), "done");
    mentions(w.run_in("repo", "list --sort age").stdout.lines().nth(1).unwrap(), "feature");
    let mut from_outside = w.rpc("list-worktrees --repo repo --detail --conflicts");
    from_outside["worktrees"][1]["here"] = json!(true);
    assert_eq!(w.run_in("repo", "list --json").json(), from_outside);
    mentions(
        w.run_in("repo", "list --base absent").stdout,
        "? 3 worktrees: this clone does not hold the base 'absent'",
    );

    w.sh("git clone -q origin.git second");
    assert!(!w.run_in("second", "list").stdout.contains("feature"));
    mentions(w.run_in("second", "list --all").stdout, "5 worktrees");
}

#[test]
fn list_and_show_say_who_is_in_a_worktree_and_who_is_waiting() {
    let w = World::new();
    if lacks("/proc", std::path::Path::new("/proc/self/stat").exists()) {
        return;
    }
    let pid = std::process::id();
    let record = json!({
        "pid": pid, "procStart": w.sh(&format!("cut -d ' ' -f 22 /proc/{pid}/stat")), "cwd": w.path("tree"),
        "sessionId": "3f2b8c1e-5a47-4d09-9b6e-0c7d1e2f3a4b", "status": "waiting", "kind": "interactive",
    });
    w.write(format!("home/.claude/sessions/{pid}.json"), record.to_string());
    let listed = w.run_in("repo", "list").stdout;
    assert!(row(&listed, "feature").starts_with("feature waiting: claude 0 "), "{listed}");
    mentions(row(&listed, "feature"), " in-use");
    mentions(&listed, "Waiting for you: claude in feature");
    mentions(row(&w.run("show tree").stdout, "Session: claude"), "waiting");
    let plain = w.rpc("list-worktrees --repo repo");
    has(&plain["worktrees"][0], json!({ "sessions": [] }));
    has(&plain["worktrees"][1]["sessions"][0], json!({ "provider": "claude", "live": true }));
}

#[test]
fn touching_finds_the_worktrees_whose_work_changes_a_path() {
    let w = World::new();
    w.sh("cd tree; git mv src/lib.py moved.py; commit; git worktree add -q -b editing ../editing main; put ../editing/src2/new 1");
    let branches = |dir, path| {
        each(&w.run_in(dir, &format!("list --json --touching {path}")).json()["worktrees"], "branch")
    };
    assert_eq!(branches("repo", "src/"), json!(["feature"]));
    assert_eq!(branches("repo/src", "lib.py"), json!(["feature"]));
    assert_eq!(branches("repo/src", "../src2"), json!(["editing"]));
    assert_eq!(branches("repo", "a.txt"), json!([]));
    w.sh("cd repo; squash");
    assert_eq!(branches("repo", "src"), json!([]));
}

#[test]
fn tables_fit_eighty_columns_line_up_and_escape_control_characters() {
    let w = World::new();
    w.sh(r#"cd repo; git worktree add -q -b "機能/$(printf 'とても長い名前%.0s' 1 2 3 4 5 6)" ../wide; git worktree add -q --detach $'../\e[2Jodd'
        cd ../tree; put $'\a.txt' 1; commit $'\e]0;title\a subject'; put $'\e[31m' 1"#);
    w.request("create-agent", json!({ "dir": "wide", "name": format!("\x1b[1m{}", "long 名前 ".repeat(9)) }));
    let listed = w.run_in("repo", "list").stdout;
    let stays_at = |line: &str| line.rsplit_once("  ").unwrap().0.width();
    let table: Vec<&str> = listed.lines().take(5).collect();
    assert!(table.iter().all(|line| line.width() <= 80 && stays_at(line) == stays_at(table[0])), "{listed}");
    let shown = w.run("show tree").stdout;
    mentions(&shown, r"\u{1b}]0;title\u{7} subject");
    for output in [
        listed,
        shown,
        w.run("check tree").stdout,
        w.run("remove tree").stderr,
        w.run_in("repo", "prune").stdout,
    ] {
        assert!(!output.is_empty() && !output.contains(['\x1b', '\x07']), "{output:?}");
    }
}

#[test]
fn colour_is_for_a_terminal_that_has_not_refused_it() {
    let w = mixed();
    if lacks_program("tmux") {
        return;
    }
    for (variables, coloured) in [("", true), ("NO_COLOR=1", false)] {
        w.sh(&format!(r#"tmux -L {coloured} -f /dev/null new-session -d -x 160 -c "$ROOT/repo" '{variables} "$KOMRAD" list; sleep 60'"#));
        let screen = || w.sh(&format!("tmux -L {coloured} capture-pane -p -e"));
        eventually("the table is drawn", || screen().contains("finished"));
        assert_eq!(screen().contains("\x1b[32m"), coloured);
        mentions(screen(), &w.path("done"));
    }
}

#[test]
fn show_has_bars_marked_commits_and_risks() {
    let w = mixed();
    mentions(row(&w.run("show done").stdout, "node_modules/"), &format!("3.0M {}", "█".repeat(24)));
    assert_snapshot!("show", w.page("tree/src", "show"));
    assert_snapshot!("show_an_orphan", w.page("", "show repo/.claude/worktrees/lost"));
    has(&w.run("show tree --json").json(), json!({ "landedCommits": 1 }));
}

#[test]
fn check_exits_with_0_1_or_3_and_gives_a_line_for_each_condition() {
    let w = mixed();
    let table = [
        ("done", 0, "ok clean: nothing is uncommitted or part-way"),
        ("tree", 1, "FAILED clean: 1 path not committed"),
        ("done --landed --removable", 0, "ok landed: 2 of 2 commits landed on origin/main"),
        ("done --finished", 0, "ok finished"),
        ("tree --finished", 1, "FAILED finished: uncommitted"),
        ("done --finished --base absent", 3, "unknown finished"),
        ("tree --mergeable", 0, "ok mergeable: it merges into origin/main"),
        ("tree --mergeable --base absent", 3, "unknown mergeable: this clone does not hold"),
        ("tree --landed", 1, "FAILED landed: 1 of 2"),
        ("tree --max-behind 2", 0, "ok max-behind: 2 commits behind origin/main; the limit is 2"),
        ("tree --max-behind 1", 1, "FAILED max-behind"),
        ("done --max-size 4M", 0, "ok max-size: it takes 3.0M; the limit is 4.0M"),
        ("done --max-size 2mb", 1, "FAILED max-size"),
        ("tree --removable", 1, "FAILED removable: uncommitted"),
        ("done --base absent", 0, "ok clean"),
        ("done --landed --base absent", 3, "unknown landed: this clone does not hold"),
        ("tree --clean --max-behind 9 --base absent", 1, "FAILED clean"),
        ("repo/.claude/worktrees/lost", 3, "unknown clean"),
    ];
    for (arguments, code, first_line) in table {
        let run = w.run(&format!("check {arguments}"));
        assert!(
            run.code == Some(code) && row(&run.stdout, "").starts_with(first_line),
            "{arguments}: {run:?}"
        );
    }
    assert_eq!(w.run("check done --clean --landed --max-size 1G").stdout.lines().count(), 3);
    has(&w.run("check done --json").json()["checks"][0], json!({ "condition": "clean", "holds": true }));
    assert_eq!(w.run("check home").code, Some(3));
    w.sh("cd repo; put e theirs; advance");
    let run = w.run("check tree --mergeable");
    assert!(
        run.code == Some(1) && run.stdout.contains("conflicts with origin/main in 1 path (e)"),
        "{run:?}"
    );
    w.sh("cd done; git merge -q --no-ff --no-commit -s ours feature");
    assert_eq!(w.run("check done --base absent").code, Some(1));
    w.sh("mkdir done/node_modules/loop; ln -s .git done/node_modules/loop/.git");
    assert_eq!(w.run("check done --base absent").code, Some(1));
}

#[test]
fn completions_print_as_they_are_shipped() {
    assert_eq!(World::empty().run("completions zsh").stdout, include_str!("../../completions/_komrad"));
}
