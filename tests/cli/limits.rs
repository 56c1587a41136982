//! Input that is too deep, too long or never ends is refused, and a full disk stops no read.

use std::io::Read;
use std::process::Stdio;

use crate::support::*;

const STATE: &str = "home/.local/state/komrad";

#[test]
fn deep_and_long_requests_are_refused_and_the_server_goes_on() {
    let w = World::new();
    let server = Server::start(&w, &[]);
    let post = |method: &str, body: String| {
        server.post(&format!("{WORKTREES}/{method}"), body, &[("Authorization", &server.bearer)])
    };
    let deep = w.path(&"a/".repeat(200_000));
    let table = [
        ("GetWorktree", "[".repeat(500_000), "less than 128 levels"),
        ("GetWorktree", json!({ "dir": deep }).to_string(), "/a/a"),
        ("RestoreWorktrees", json!({ "dirs": [deep] }).to_string(), "/a/a"),
        ("RemoveUnownedWorktrees", json!({ "dirs": vec!["a"; 10_001] }).to_string(), "at most 10000"),
    ];
    for (method, body, cause) in table {
        let answer = post(method, body).1;
        mentions(&answer, cause);
        assert!(answer["message"].to_string().len() < 5000);
    }
    mentions(server.post("/mcp", "[".repeat(128), &[]).1, "less than 128 levels");
    mentions(post("ListTrash", "[".repeat(127)).1, "EOF");
    let (status, error) = post(&format!("ListTrash?{}", "a".repeat(64 << 10)), String::new());
    assert_eq!((status, &error["code"]), (414, &json!("resource_exhausted")));
    mentions(error, "longer than 64 KiB");
    mentions(server.post("/mcp", "", &[("A", "b"); 101]).1, "100 headers");
    assert_eq!(post("ListTrash", "{}".into()).0, 200);
    let flags = format!("remove-unowned-worktrees {}", "--dirs=a ".repeat(10_001));
    mentions(w.fails("resource_exhausted", &flags), "at most 10000");
}

#[test]
fn a_config_that_would_be_costly_is_refused_with_its_line() {
    let w = World::empty();
    let marks = |number| format!("[workflows.w{number}.marks]\nidle = ['a', 'b']\n");
    let table = [
        (format!("\nroots = {}", "[".repeat(500_000)), "line 2: "),
        (format!("\nroots = {}", "{a=".repeat(100_000)), "line 2: "),
        (format!("{}a = 1", "a.".repeat(100_000)), "line 1: "),
        (format!("\nkeep = [{}]", "'a',".repeat(1001)), "line 2: `keep` has more than 1000"),
        (format!("keep = ['{}{}']", "{a,".repeat(200), "}".repeat(200)), "32 pairs of braces"),
        (format!("rebuildable = ['{}']", "a*".repeat(501)), "1000 bytes"),
        ((0..101).map(marks).collect(), "the workflows have more than 200 marks"),
        ("workflows.a.marks.idle = ['(a{999}){999}']".into(), "size limit"),
    ];
    for (config, cause) in table {
        w.configure(&config);
        mentions(w.fails("invalid_argument", "list-trash"), cause);
    }
}

#[test]
fn a_pipe_or_a_device_in_the_place_of_a_file_is_named() {
    let w = World::new();
    w.get("tree");
    let table = [
        ("home/.config/komrad/config.toml".to_owned(), "rpc list-trash", 1),
        (format!("{STATE}/komrad.db"), "rpc list-trash", 1),
        (format!("{STATE}/komrad.db-journal"), "rpc list-trash", 1),
        (format!("{STATE}/measurements/cache.sqlite"), "rpc get-worktree --dir tree", 0),
        (format!("{STATE}/token"), "serve --listen 127.0.0.1:0", 1),
        (format!("{STATE}/locks/trash"), "rpc empty-trash --older-than 0s", 1),
    ];
    for (path, line, code) in table {
        w.sh(&format!("mkdir -p $(dirname {path}); rm -f {path}; mkfifo {path}"));
        let run = w.run(line);
        assert_eq!(run.code, Some(code), "{run:?}");
        mentions(run.stderr, &path);
        w.sh(&format!("rm {path}"));
        w.rpc("list-trash");
    }
    w.sh("ln -s /dev/zero home/.config/komrad/config.toml");
    w.fails("resource_exhausted", "list-trash");
    w.sh("ln -sf /dev/null home/.config/komrad/config.toml");
    w.rpc("list-trash");
}

#[test]
fn standard_input_that_stays_open_and_a_git_that_never_stops_printing_are_given_up_on() {
    let w = World::new();
    let mut command = w.komrad(&["rpc", "list-trash", "--request-json", "-", "--timeout", "1s"]);
    let mut waiting = command.stdin(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let _open = waiting.stdin.take();
    mentions(Run::from(waiting.wait_with_output().unwrap()).stderr, "deadline_exceeded: standard input");

    w.intercept("git", "exec cat /dev/zero");
    mentions(w.fails("resource_exhausted", "list-worktrees --repo repo"), "more than 512 MiB");
}

#[test]
fn a_hanging_system_call_ends_a_read_but_not_a_change() {
    if !cfg!(target_os = "linux") || lacks_program("strace") {
        return;
    }
    let w = World::new();
    w.configure("");
    let config = w.path("home/.config/komrad/config.toml");
    let start = |line: &str| {
        let mut strace = w.command("strace");
        strace.args(["-o", "/dev/null", "-P", &config, "-e", "inject=read:delay_enter=6s:when=1"]);
        strace.arg(env!("CARGO_BIN_EXE_komrad")).args(line.split(' ')).args(["--timeout", "100ms"]);
        strace.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
    };
    let lines = ["rpc list-trash", "check tree --clean", "rpc empty-trash --older-than 0s"];
    let [read, check, change] = lines.map(start).map(|child| Run::from(child.wait_with_output().unwrap()));
    assert_eq!(
        (read.code, check.code, change.code),
        (Some(1), Some(3), Some(0)),
        "{read:?} {check:?} {change:?}"
    );
    mentions(read.stderr, "may not be answering");
    mentions(check.stderr, "may not be answering");
}

#[test]
fn a_slow_reader_gets_the_whole_answer_after_the_time_limit() {
    let w = World::new();
    (0..1000).for_each(|number| w.write(format!("tree/{number:0200}"), ""));
    let mut command = w.komrad(&["rpc", "get-worktree", "--dir", "tree", "--timeout", "3s"]);
    let mut reading = command.stdout(Stdio::piped()).spawn().unwrap();
    reading.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();
    std::thread::sleep(std::time::Duration::from_secs(6));
    let run = Run::from(reading.wait_with_output().unwrap());
    assert!(run.code == Some(0) && run.stdout.ends_with("\n}\n"), "{:?}", run.code);
}

#[test]
fn a_full_disk_stops_no_read_and_no_lock() {
    if !cfg!(target_os = "linux") {
        return;
    }
    let w = World::new();
    if lacks("mount namespaces", w.sh("unshare -rm true && echo yes || true") == "yes") {
        return;
    }
    w.write(
        "full.sh",
        r#"set -e; mount -t tmpfs -o size=1m,nr_inodes=64 none disk
        export XDG_STATE_HOME="$ROOT/disk/used"
        "$KOMRAD" rpc create-agent --dir tree; "$KOMRAD" rpc empty-trash --older-than 0s
        cat /dev/zero > disk/filler || true
        "$KOMRAD" rpc get-worktree --dir tree > used.json 2>> disk/filler
        "$KOMRAD" rpc empty-trash --older-than 0s
        XDG_STATE_HOME="$ROOT/disk/new" "$KOMRAD" rpc get-worktree --dir tree > no-blocks.json
        touch $(seq -f disk/%g 64) || true
        XDG_STATE_HOME="$ROOT/disk/newer" "$KOMRAD" rpc get-worktree --dir tree > no-inodes.json
        "$KOMRAD" rpc empty-trash --older-than 0s"#,
    );
    w.sh("mkdir disk; unshare -rm sh full.sh");
    for (name, has_agent) in [("used", true), ("no-blocks", false), ("no-inodes", false)] {
        let answer: Value = w.sh(&format!("cat {name}.json")).parse().unwrap();
        has(&answer, json!({ "ahead": 0 }));
        assert_eq!(answer["worktree"].get("agent").is_some(), has_agent, "{name}");
    }
}
