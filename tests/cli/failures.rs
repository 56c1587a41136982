//! Bad requests, bad files and a bad git each get a clear error, and change nothing.

use std::os::unix::process::ExitStatusExt;
use std::process::Stdio;
use std::sync::Arc;

use rustix::process::{Pid, Signal, kill_process};

use crate::support::*;

#[test]
fn a_path_that_is_no_worktree_is_not_found() {
    let w = World::new();
    mentions(w.fails("not_found", "get-worktree --dir absent"), "absent does not exist");
    mentions(w.fails("not_found", "get-worktree --dir tree/a.txt"), "not a directory");
    mentions(w.fails("not_found", "get-worktree --dir home"), "no .git");
    mentions(
        w.fails("not_found", "get-worktree --dir tree/src"),
        &format!("around it is {}\n", w.path("tree")),
    );
    mentions(w.fails("not_found", "get-worktree --dir \x1b[2J"), r"\u{1b}[2J");
}

#[test]
fn a_malformed_request_names_its_fault() {
    let w = World::new();
    let table = [
        ("{", "not valid JSON"),
        ("[]", "JSON object"),
        ("{}", "missing field `dir`"),
        (r#"{"dir":""}"#, "empty"),
        (r#"{"dir":"a\u0000"}"#, "NUL"),
        (r#"{"dir":"tree","fech":true}"#, "`fech`"),
        (r#"{"dir":"tree","fetch":"yes"}"#, "fetch: invalid type"),
    ];
    for (request, fault) in table {
        mentions(w.fails("invalid_argument", &format!("get-worktree --request-json {request}")), fault);
    }
    w.fails(
        "invalid_argument",
        r#"remove-unowned-worktrees --request-json {"dirs":["tree"],"dryRun":true,"dry_run":false}"#,
    );
    w.fails(
        "invalid_argument",
        r#"remove-unowned-worktrees --request-json {"dirs":["tree"],"allow":["everything"]}"#,
    );
    mentions(
        w.sh(r#"yes | "$KOMRAD" rpc get-worktree --request-json - 2>&1 || true"#),
        "resource_exhausted: ",
    );
    for usage in [
        "rpc",
        "rpc get-worktree",
        "rpc get-worktree --dir tree --request-json {}",
        "list --timeout soon",
        "nonsense",
    ] {
        assert_eq!(w.run(usage).code, Some(2), "{usage}");
    }
}

#[test]
fn a_fault_in_the_config_file_is_named_with_its_line() {
    let w = World::new();
    w.configure("roots = []\r\n\r\n[workflows.default]\r\nbsae = 'main'\r\n");
    mentions(
        w.fails("invalid_argument", "get-worktree --dir tree"),
        "config.toml, line 4: unknown field `bsae`",
    );
    w.write("home/.config/komrad/config.toml", b"\n# caf\xe9\n");
    mentions(w.fails("invalid_argument", "list-worktrees"), "line 2: not UTF-8");
    w.configure(&"#".repeat((1 << 20) + 1));
    mentions(w.fails("resource_exhausted", "list-worktrees"), "config.toml");
    let utf16: Vec<u8> =
        "\u{feff}[workflows.default]\r\nbase = 'feature'".encode_utf16().flat_map(u16::to_le_bytes).collect();
    w.write("home/.config/komrad/config.toml", utf16);
    has(&w.get("tree"), json!({ "baseRef": "refs/heads/feature" }));
}

#[test]
fn a_missing_old_or_refusing_git_fails_the_call() {
    let mut w = World::new();
    w.intercept(
        "git",
        r#"case "$*" in *version) echo git version 2.34.1; exit;; esac; echo usage >&2; exit 129"#,
    );
    mentions(w.fails("unavailable", "get-worktree --dir tree"), "2.34.1 is too old");
    w.intercept("git", "export GIT_TEST_ASSUME_DIFFERENT_OWNER=1");
    mentions(w.fails("permission_denied", "get-worktree --dir tree"), "safe.directory");
    w.set("PATH", w.path("nowhere"));
    mentions(w.fails("unavailable", "get-worktree --dir tree"), "git is not on PATH");
    w.fails("unavailable", "list-worktrees --repo tree");
}

#[test]
fn a_hanging_git_is_ended_with_its_children_by_the_timeout_or_a_signal() {
    let w = World::new();
    w.hang_git_on("status");
    mentions(w.fails("deadline_exceeded", "get-worktree --dir tree --timeout 2s"), "time limit of 2s");
    w.fails("deadline_exceeded", "list-worktrees --repo tree --detail --timeout 1s");
    assert!(w.exists("hung"));
    assert_eq!(w.hung_children(), 0);

    let mut reading =
        w.komrad(&["rpc", "get-worktree", "--dir", "tree"]).stdout(Stdio::null()).spawn().unwrap();
    eventually("git hangs", || w.hung_children() == 1);
    kill_process(Pid::from_child(&reading), Signal::INT).unwrap();
    assert_eq!(reading.wait().unwrap().code(), None);
    eventually("git ends", || w.hung_children() == 0);
}

#[test]
fn a_damaged_or_newer_database_fails_the_call_and_is_left_as_it_is() {
    let w = World::new();
    w.rpc("create-agent --dir tree");
    let database = w.state().join("komrad.db");
    rusqlite::Connection::open(&database).unwrap().pragma_update(None, "user_version", 99).unwrap();
    let newer = std::fs::read(&database).unwrap();
    for (content, cause) in [(newer, "newer komrad"), (b"not a database".repeat(99), "not a database")] {
        w.write(&database, &content);
        for call in
            ["get-worktree --dir tree", "list-worktrees", "remove-unowned-worktrees --dirs tree --force"]
        {
            mentions(w.fails("failed_precondition", call), cause);
        }
        assert!(std::fs::read(&database).unwrap() == content && w.exists("tree"));
    }
}

#[test]
fn a_damaged_cache_is_started_afresh() {
    let w = World::new();
    w.get("tree");
    w.write(w.state().join("measurements/cache.sqlite"), "garbage".repeat(999));
    let size = w.get("tree")["sizeBytes"].clone();
    assert_eq!(w.rpc("list-worktrees")["worktrees"][1]["sizeBytes"], size);
}

#[test]
fn with_no_place_for_a_database_reads_warn_once_and_changes_fail() {
    let mut w = World::new();
    w.set("XDG_STATE_HOME", w.path("tree/a.txt/state"));
    let run = w.run("rpc get-worktree --dir tree");
    assert_eq!((run.code, run.stderr.lines().count()), (Some(0), 1), "{run:?}");
    mentions(run.stderr, "warning: ");
    mentions(run.stdout, r#""ahead": 0"#);
    assert_eq!(w.run("rpc remove-unowned-worktrees --dirs tree").code, Some(1));
    assert!(w.exists("tree"));
}

#[test]
fn the_first_format_of_the_database_opens_whole() {
    let w = World::new();
    w.write(w.state().join("komrad.db"), "");
    let dump = include_str!("../../fixtures/formats/store-1.sql").replace("/ROOT", w.root.to_str().unwrap());
    rusqlite::Connection::open(w.state().join("komrad.db")).unwrap().execute_batch(&dump).unwrap();
    let row = &w.rpc("list-worktrees")["worktrees"][1];
    has(
        row,
        json!({ "fate": "WORKTREE_FATE_ARCHIVED", "agent": { "name": "fix login", "adopted": true, "archivedAt": "2023-11-14T22:13:21Z" } }),
    );
    let session = w.rpc("set-session-override --session-id 3f2b8c1e-5a47-4d09-9b6e-0c7d1e2f3a4b");
    has(&session, json!({ "branch": "feature", "localPath": null }));
}

#[test]
fn verbose_shows_each_git_as_a_shell_can_run_it() {
    let mut w = World::new();
    let dir = "it's\u{1b}[2J";
    w.sh(r#"git -C repo worktree add -q -b odd ../$'it\'s\e[2J'; put $'it\'s\e[2J'/new 1"#);
    let mut log = String::new();
    let calls = w.git_calls(|| log = w.run(&format!("rpc get-worktree --dir {dir} --verbose")).stderr);
    assert_eq!(log.lines().count(), calls.len(), "{log}");
    assert!(!log.contains('\u{1b}'), "{log}");
    let status =
        log.lines().find(|line| line.contains("fsmonitor=false") && line.contains(" status ")).unwrap();
    mentions(status, " ms, exit status: 0");
    mentions(w.sh(status), "? new");

    w.set("KOMRAD_LOG", "1");
    mentions(w.run_in("repo", "list").stderr, "git -C ");
    w.set("KOMRAD_LOG", "0");
    w.get("tree");
}

#[test]
fn the_last_words_of_a_talkative_git_reach_the_user() {
    let w = World::new();
    w.intercept("git", "seq -f 'warning: %g' 9999 >&2; echo 'fatal: the cause' >&2; exit 128");
    let message = w.fails("failed_precondition", "list-worktrees --repo tree");
    mentions(&message, "fatal: the cause");
    assert!(message.len() < 3000);
}

/// The tests may run under `nohup` themselves. A signal that has a handler is not handed down as ignored.
pub fn let_hang_ups_through() {
    signal_hook::flag::register_conditional_default(Signal::HUP.as_raw(), Arc::new(true.into())).unwrap();
}

#[test]
fn a_hang_up_ends_komrad_with_its_children_unless_it_runs_under_nohup() {
    let_hang_ups_through();
    let w = World::new();
    w.hang_git_on("status");
    let hang_up = |trap: &str| {
        let script = format!(r#"{trap} exec "$KOMRAD" rpc get-worktree --dir tree"#);
        let reading = w.command("sh").args(["-c", &script]).spawn().unwrap();
        eventually("git hangs", || w.hung_children() == 1);
        kill_process(Pid::from_child(&reading), Signal::HUP).unwrap();
        reading
    };
    let mut immune = hang_up("trap '' HUP;");
    kill_process(Pid::from_child(&immune), Signal::TERM).unwrap();
    assert_eq!(immune.wait().unwrap().signal(), Some(Signal::TERM.as_raw()));
    eventually("git ends", || w.hung_children() == 0);

    assert_eq!(hang_up("").wait().unwrap().signal(), Some(Signal::HUP.as_raw()));
    eventually("git ends", || w.hung_children() == 0);
}

#[test]
fn a_setup_and_its_children_do_not_outlive_a_komrad_that_is_killed() {
    let w = World::new();
    if lacks_program("tmux") {
        return;
    }
    w.configure(
        r#"workflows.default = { command = "true", setup = "trap '' TERM; sleep 120 & echo $! > $ROOT/hung; wait" }"#,
    );
    let mut creating = w.komrad(&["rpc", "create-agent", "--repo", "repo"]).spawn().unwrap();
    eventually("the setup runs", || w.hung_children() == 1);
    creating.kill().unwrap();
    creating.wait().unwrap();
    eventually("the setup ends", || w.hung_children() == 0);
}

#[test]
fn the_flags_of_list_work_with_no_command_and_are_refused_before_one() {
    let w = World::new();
    let listing = w.run_in("repo", "--base feature --sort size --json --timeout 1m").json();
    has(&listing["worktrees"][0]["detail"], json!({ "baseRef": "refs/heads/feature" }));
    assert_eq!(w.run_in("repo", "--timeout 1m list").code, Some(0));
    let misplaced = w.run_in("repo", "--base feature prune");
    assert_eq!(misplaced.code, Some(2));
    mentions(misplaced.stderr, "put --base after 'prune'");
}
