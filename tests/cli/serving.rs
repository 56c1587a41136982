//! `komrad serve`: Connect's protocol, the guards, stopping, and the background loop.

use std::io::Read;

use rustix::process::Signal;

use crate::support::*;

fn route(method: &str) -> String {
    format!("{WORKTREES}/{method}")
}

#[test]
fn failures_have_connects_status_and_body_and_the_server_goes_on() {
    let w = World::new();
    let server = Server::start(&w, &[]);
    let oversized = format!("{{\"dir\": \"{}\"}}", "x".repeat(2 << 20));
    let table = [
        ("GetWorktree", "{}", &[][..], 400, "invalid_argument"),
        ("GetWorktree", "{\"dir\": ", &[], 400, "invalid_argument"),
        ("GetWorktree", r#"{"dir": "absent"}"#, &[], 404, "not_found"),
        ("GetWorktree", &oversized, &[], 429, "resource_exhausted"),
        ("Nothing", "{}", &[], 404, "unimplemented"),
        ("ListTrash", "{}", &[("Host", "example.com")], 403, "permission_denied"),
        ("ListTrash", "{}", &[("Host", "localhost.example.com")], 403, "permission_denied"),
        ("ListTrash", "{}", &[("Origin", "http://example.com")], 403, "permission_denied"),
        ("ListTrash", "{}", &[("Origin", "http://localhost:1")], 403, "permission_denied"),
        ("ListTrash", "{}", &[("Origin", "null")], 403, "permission_denied"),
        ("ListTrash", "{}", &[("Content-Type", "text/plain")], 415, "invalid_argument"),
        ("ListTrash", "{}", &[("Content-Encoding", "br")], 501, "unimplemented"),
        ("ListTrash", "{}", &[("Connect-Timeout-Ms", "soon")], 400, "invalid_argument"),
        ("ListTrash", "{}", &[("Connect-Timeout-Ms", "0")], 504, "deadline_exceeded"),
        ("EmptyTrash", r#"{"olderThan": "0s"}"#, &[], 401, "unauthenticated"),
        (
            "EmptyTrash",
            r#"{"olderThan": "0s"}"#,
            &[("Authorization", "Bearer guess")],
            401,
            "unauthenticated",
        ),
    ];
    for (method, body, headers, status, code) in table {
        let (found, error) = server.post(&route(method), body, headers);
        assert_eq!((found, &error["code"]), (status, &json!(code)), "{method} {headers:?}: {error}");
    }
    assert_eq!(Server::reply(server.send_raw(b"not http\r\n\r\n")).0, 400);
    assert_eq!(server.post("/mcp", "{}", &[("Origin", "http://example.com")]).0, 403);
    let (origin, charset) = (format!("http://{}", server.address), "application/json; charset=utf-8");
    let allowed = [("Authorization", &*server.bearer), ("Origin", &origin), ("Content-Type", charset)];
    assert_eq!(
        server.post(&route("EmptyTrash"), r#"{"older_than": "0s"}"#, &allowed),
        (200, json!({ "dryRun": false, "emptied": [], "items": [] }))
    );
}

#[test]
fn a_get_answers_reads_behind_the_same_guards() {
    let w = World::new();
    let server = Server::start(&w, &[]);
    let get = |server: &Server, target: &str, header: &str| {
        let head = format!("GET {} HTTP/1.1\r\n{header}Host: {}\r\n", route(target), server.address);
        server.send_raw(format!("{head}Connection: close\r\n\r\n").as_bytes())
    };
    let plain = "ListTrash?encoding=json&message=%7B%7D";
    let with_token = format!("Authorization: {}\r\n", server.bearer);
    let table = [
        (plain, "", 200),
        (plain, "Sec-Fetch-Site: none\r\n", 200),
        ("ListTrash?connect=v1&base64=1&compression=identity&encoding=json&message=e30&t=1", "", 200),
        ("ListTrash?connect=v2&encoding=json&message=%7B%7D", "", 400),
        ("ListTrash?encoding=json", "", 400),
        ("ListTrash?encoding=json&message=%7B", "", 400),
        ("ListTrash?encoding=proto&message=", "", 415),
        ("ListTrash", "", 415),
        ("ListTrash?encoding=json&base64=1&compression=gzip&message=e30", "", 501),
        (plain, "Connect-Timeout-Ms: 0\r\n", 504),
        (plain, "Origin: http://example.com\r\n", 403),
        (plain, "Host: example.com\r\n", 403),
        (plain, "Sec-Fetch-Site: cross-site\r\n", 403),
        (plain, "Sec-Fetch-Site: same-site\r\n", 403),
        ("EmptyTrash?encoding=json&message=%7B%7D", &with_token, 405),
    ];
    for (target, header, status) in table {
        let reply = std::io::read_to_string(get(&server, target, header)).unwrap();
        assert!(reply.starts_with(&format!("HTTP/1.1 {status} ")), "{target} {header}: {reply}");
        mentions(&reply, "cache-control: no-store\r\n");
        assert_eq!(reply.contains("allow: POST\r\n"), status == 405, "{reply}");
    }
    let closed = Server::start(&w, &["--require-token"]);
    assert_eq!(Server::reply(get(&closed, plain, "")).0, 401);
    assert_eq!(Server::reply(get(&closed, plain, &with_token)), server.post(&route("ListTrash"), "{}", &[]));
}

#[test]
fn the_token_is_private_lasts_and_can_be_required_for_reads() {
    let w = World::new();
    let bearer = Server::start(&w, &[]).bearer.clone();
    assert_eq!(w.files(w.state())[std::path::Path::new("token")].0 & 0o777, 0o600);
    let server = Server::start(&w, &["--require-token", "--allow-host", "box"]);
    assert_eq!(server.post(&route("ListTrash"), "{}", &[]).0, 401);
    assert_eq!(server.post("/mcp", "{}", &[]).0, 401);
    assert_eq!(
        server.post(&route("ListTrash"), "{}", &[("Authorization", &bearer), ("Host", "box:8787")]).0,
        200
    );

    let taken = w.run(&format!("serve --listen {}", server.address));
    assert_eq!(taken.code, Some(1));
    mentions(taken.stderr, "the port is in use");
    w.sh("chmod 644 home/.local/state/komrad/token");
    mentions(w.run("serve --listen 127.0.0.1:0").stderr, "chmod 600");
}

#[test]
fn a_stalled_request_is_timed_out_and_holds_up_no_other() {
    let w = World::new();
    let server = Server::start(&w, &[]);
    let mut half_a_head = server.send_raw(b"POST / HT");
    let half_a_body = server.send(&route("ListTrash"), "{", &[("Content-Length", "99")]);
    assert_eq!(server.post(&route("ListTrash"), "{}", &[]).0, 200);
    assert_eq!(Server::reply(half_a_body).0, 504);
    assert_eq!(half_a_head.read(&mut [0; 64]).unwrap(), 0);
}

#[test]
fn a_timeout_or_a_hang_up_leaves_no_git_running() {
    let w = World::new();
    w.hang_git_on("status");
    let server = Server::start(&w, &[]);
    let request = json!({ "dir": w.path("tree") });
    assert_eq!(server.post(&route("GetWorktree"), &request, &[("Connect-Timeout-Ms", "1500")]).0, 504);
    assert_eq!(w.hung_children(), 0);

    let tool_call = json!({ "jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": { "name": "get_worktree", "arguments": request } });
    for (path, body) in [(route("GetWorktree"), request), ("/mcp".into(), tool_call)] {
        let client = server.send(&path, body, &[("Accept", "application/json, text/event-stream")]);
        eventually("git hangs", || w.hung_children() == 1);
        drop(client);
        eventually("git ends", || w.hung_children() == 0);
    }
}

#[test]
fn a_burst_queues() {
    let w = World::new();
    let at_once = (2 * std::thread::available_parallelism().unwrap().get().min(16)).max(4);
    w.intercept("git", r#"case "$*" in *status*) echo >> "$ROOT/started"; while [ ! -e "$ROOT/go" ]; do sleep 0.1; done;; esac"#);
    let server = Server::start(&w, &[]);
    let clients: Vec<_> = (0..at_once + 20)
        .map(|_| server.send(&route("GetWorktree"), json!({ "dir": w.path("tree") }), &[]))
        .collect();
    let started = || std::fs::read(w.path("started")).unwrap_or_default().len();
    eventually("the first calls start", || started() >= at_once);
    std::thread::sleep(std::time::Duration::from_millis(500));
    assert_eq!(started(), at_once);
    w.write("go", "");
    assert!(clients.into_iter().all(|client| Server::reply(client).0 == 200));
}

#[test]
fn a_signal_ends_the_reads_and_lets_a_removal_finish() {
    crate::failures::let_hang_ups_through();
    for signal in [Signal::INT, Signal::TERM, Signal::HUP] {
        let w = World::new();
        w.intercept("git", r#"case "$*" in *pack-objects*) touch "$ROOT/removing"; sleep 1;; *repo*status*) echo $$ >> "$ROOT/hung"; exec sleep 120;; esac"#);
        let server = Server::start(&w, &[]);
        let read = server.send(&route("GetWorktree"), json!({ "dir": w.path("repo") }), &[]);
        eventually("the read hangs", || w.exists("hung"));
        let removal = server.send(
            &route("RemoveUnownedWorktrees"),
            json!({ "dirs": [w.path("tree")] }),
            &[("Authorization", &server.bearer)],
        );
        eventually("the removal is under way", || w.exists("removing"));
        server.signal(signal);
        assert_eq!(Server::reply(read).0, 503);
        has(&Server::reply(removal).1, json!({ "removed": [w.path("tree")] }));
        assert!(server.wait().success());
        assert_eq!(w.hung_children(), 0);
    }
}

#[test]
fn sizes_are_measured_in_the_background_for_new_worktrees_too() {
    let w = World::new();
    let server = Server::start(&w, &[]);
    let size =
        |row: usize| server.post(&route("ListWorktrees"), "{}", &[]).1["worktrees"][row]["sizeBytes"].clone();
    eventually("tree is measured", || size(1) == w.du("tree"));
    w.sh("git -C repo worktree add -q ../younger");
    eventually("younger is measured", || size(2) == w.du("younger"));
}

#[test]
fn a_change_of_state_is_noticed_with_nobody_asking() {
    let w = World::new();
    if lacks_program("tmux") {
        return;
    }
    w.configure(
        "workflows.default.command = 'while [ ! -e $ROOT/go ]; do sleep 0.1; done; echo ❯; sleep 60'",
    );
    w.rpc("create-agent --repo repo");
    let _server = Server::start(&w, &[]);
    w.write("go", "");
    let store = rusqlite::Connection::open(w.state().join("komrad.db")).unwrap();
    eventually("it is recorded", || {
        store.query_row("SELECT state FROM agents", [], |row| row.get::<_, String>(0)).unwrap()
            == "AGENT_STATE_IDLE"
    });
}
