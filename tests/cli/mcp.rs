//! MCP, and the agreement of all the doors.

use std::io::{BufRead, BufReader, Write};
use std::path::PathBuf;
use std::process::{Child, ChildStdout, Stdio};

use heck::ToUpperCamelCase;

use crate::support::*;

struct Session(Child, BufReader<ChildStdout>);

impl Session {
    fn start(w: &World, flags: &[&str]) -> Session {
        let mut child = w
            .komrad(&[&["mcp"], flags].concat())
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let output = BufReader::new(child.stdout.take().unwrap());
        let mut session = Session(child, output);
        session.ask("initialize", json!({ "protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": { "name": "test", "version": "1" } }));
        session.send(json!({ "jsonrpc": "2.0", "method": "notifications/initialized" }));
        session
    }

    fn send(&mut self, message: impl std::fmt::Display) {
        writeln!(self.0.stdin.as_ref().unwrap(), "{message}").unwrap();
    }

    fn ask(&mut self, method: &str, params: Value) -> Value {
        self.send(json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params }));
        let mut replies =
            (&mut self.1).lines().map(|line| serde_json::from_str::<Value>(&line.unwrap()).unwrap());
        replies.find(|reply| reply["id"] == 1).unwrap()["result"].take()
    }

    fn tool_names(&mut self) -> Vec<String> {
        serde_json::from_value(each(&self.ask("tools/list", json!({}))["tools"], "name")).unwrap()
    }

    fn call(&mut self, name: &str, arguments: Value) -> Value {
        self.ask("tools/call", json!({ "name": name, "arguments": arguments }))
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        drop(self.0.stdin.take());
        let status = self.0.wait().unwrap();
        assert!(status.success() || std::thread::panicking());
    }
}

#[test]
fn a_line_over_a_limit_is_refused_by_that_limit_and_the_session_goes_on() {
    let w = World::new();
    let mut session = Session::start(&w, &[]);
    let text = |mib: usize| format!("\"{}\"", "x".repeat(mib << 20));
    let table = [
        (format!(r#"{{"params":{}{},"id":7}}"#, "[".repeat(200), "]".repeat(200)), "128 levels"),
        (format!(r#"{{"params":{},"id":7}}"#, text(16)), "16 MiB"),
        (format!(r#"{{"id":7,"params":{}}}"#, text(33)), "16 MiB"),
    ];
    for (line, limit) in table {
        session.send(line);
        let reply: Value = serde_json::from_str(&(&mut session.1).lines().next().unwrap().unwrap()).unwrap();
        assert_eq!(reply["id"], 7, "{reply}");
        mentions(&reply["error"], limit);
    }
    assert!(!session.tool_names().is_empty());
}

const CHANGES: [&str; 8] = [
    "remove_unowned_worktrees",
    "restore_worktrees",
    "create_agent",
    "retry_agent",
    "archive_agents",
    "restore_agents",
    "delete_agents",
    "set_session_override",
];

#[test]
fn changing_tools_are_offered_only_on_request_and_never_with_force() {
    let w = World::new();
    w.write("tree/new", "1");
    let mut reader = Session::start(&w, &[]);
    let reads = reader.tool_names();
    assert!(CHANGES.iter().all(|change| !reads.iter().any(|read| read == change)), "{reads:?}");
    mentions(
        &reader.call("remove_unowned_worktrees", json!({ "dirs": ["tree"] }))["content"][0]["text"],
        "permission_denied: ",
    );

    let mut writer = Session::start(&w, &["--allow-writes"]);
    let tools = writer.ask("tools/list", json!({}))["tools"].take();
    let offered = writer.tool_names();
    assert!(CHANGES.iter().all(|change| offered.iter().any(|name| name == change)), "{offered:?}");
    for tool in tools.as_array().unwrap() {
        let name = tool["name"].as_str().unwrap();
        assert_eq!(tool["annotations"]["readOnlyHint"], reads.iter().any(|read| read == name));
        assert_eq!(
            (tool["annotations"].as_object().unwrap().len(), &tool["outputSchema"]["type"]),
            (4, &json!("object"))
        );
        assert!(tool["description"].as_str().unwrap().len() > 100, "{name}");
        has(&tool["inputSchema"]["properties"], json!({ "force": null, "allow": null }));
    }
    for overriding in
        [json!({ "dirs": ["tree"], "force": true }), json!({ "dirs": ["tree"], "allow": ["uncommitted"] })]
    {
        has(
            &writer.call("remove_unowned_worktrees", overriding),
            json!({ "isError": true, "structuredContent": null }),
        );
    }
    assert_eq!(writer.call("empty_trash", json!({ "olderThan": "0s" })), Value::Null);
    assert!(w.exists("tree/new"));
}

#[test]
fn a_failure_is_a_tool_error_in_the_same_words_and_garbage_does_not_end_the_session() {
    let w = World::new();
    let mut session = Session::start(&w, &[]);
    session.send("not json");
    let result = session.call("get_worktree", json!({ "dir": "absent" }));
    has(&result, json!({ "isError": true }));
    assert_eq!(result["content"][0]["text"], w.fails("not_found", "get-worktree --dir absent").trim_end());
}

#[test]
fn long_lists_are_cut_and_the_answer_gives_their_length() {
    let w = World::new();
    (0..5000).for_each(|number| w.write(format!("tree/generated/file-{number}"), ""));
    let answer =
        Session::start(&w, &[]).call("get_worktree", json!({ "dir": "tree" }))["structuredContent"].take();
    assert!(answer.to_string().len() < 50_000);
    assert_eq!(
        answer["truncated"][0],
        json!({ "path": ".untracked", "shown": answer["untracked"].as_array().unwrap().len(), "total": 5000 })
    );
}

#[test]
fn cancelling_a_call_or_closing_the_session_leaves_no_git_running() {
    let w = World::new();
    w.hang_git_on("status");
    let mut session = Session::start(&w, &[]);
    let call = |id| json!({ "jsonrpc": "2.0", "id": id, "method": "tools/call", "params": { "name": "get_worktree", "arguments": { "dir": "tree" } } });
    session.send(call(7));
    eventually("git hangs", || w.hung_children() == 1);
    session
        .send(json!({ "jsonrpc": "2.0", "method": "notifications/cancelled", "params": { "requestId": 7 } }));
    eventually("git ends", || w.hung_children() == 0);
    session.send(call(8));
    eventually("git hangs again", || w.hung_children() == 1);
    drop(session);
    assert_eq!(w.hung_children(), 0);
}

/// Something for every read to find. Returns each read's tool, route and request.
fn populate(w: &World) -> Vec<(String, String, Value)> {
    let session = "3f2b8c1e-5a47-4d09-9b6e-0c7d1e2f3a4b";
    w.sh("cd tree; put c 1; commit; put d 1; cd ../repo; squash; git worktree add -q ../removed; git worktree add -q .claude/worktrees/lost; rm -r .git/worktrees/lost");
    w.write(
        format!("home/.copilot/session-state/{session}/workspace.yaml"),
        format!("cwd: {}", w.path("repo")),
    );
    w.rpc(&format!("set-session-override --session-id {session} --branch feature"));
    w.remove("removed");
    let id = w.rpc("create-agent --dir tree")["agent"]["id"].take();
    w.run_in("repo", "list");
    let read = |tool: &Value| {
        let name = tool["name"].as_str().unwrap();
        let request = match name {
            "get_worktree" => json!({ "dir": w.path("tree") }),
            "list_worktrees" => json!({ "detail": true }),
            "get_agent" => json!({ "id": id }),
            "get_session_worktrees" => json!({ "sessionId": session }),
            _ if tool["inputSchema"]["properties"].get("repo").is_some() => json!({ "repo": w.path("repo") }),
            _ => json!({}),
        };
        let service = match name {
            "get_agent" | "list_agents" => "/agent.v1.AgentService",
            "get_session_worktrees" | "list_sessions" => "/session.v1.SessionService",
            _ => WORKTREES,
        };
        (name.to_owned(), format!("{service}/{}", name.to_upper_camel_case()), request)
    };
    let tools = Session::start(w, &[]).ask("tools/list", json!({}))["tools"].take();
    let reads: Vec<_> = tools.as_array().unwrap().iter().map(read).collect();
    assert!(reads.len() >= 9, "{reads:?}");
    reads
}

#[test]
fn every_door_gives_the_same_json_for_every_read() {
    let w = World::new();
    let requests = populate(&w);
    let (server, mut session) = (Server::start(&w, &[]), Session::start(&w, &[]));
    let timeless = |mut answer: Value| {
        answer.get_mut("worktree").map(|worktree| worktree["measuredAt"].take());
        answer
    };
    for (tool, route, request) in requests {
        let call = json!({ "jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": { "name": tool, "arguments": request } });
        let expected = timeless(w.request(&tool, request.clone()));
        assert_eq!(timeless(server.post(&route, &request, &[]).1), expected);
        let over_http = server.post("/mcp", call, &[("Accept", "application/json, text/event-stream")]);
        assert_eq!(timeless(over_http.1["result"]["structuredContent"].clone()), expected);
        assert_eq!(timeless(session.call(&tool, request)["structuredContent"].take()), expected);
    }
}

#[test]
fn no_door_sends_raw_what_a_terminal_would_act_on() {
    let w = World::new();
    let odd = "é\u{7f}\u{9b}\u{200f}\u{2028}\u{202e}";
    let escaped = r"é\u007f\u009b\u200f\u2028\u202e";
    w.write(format!("tree/{odd}"), "");
    let (server, mut session) = (Server::start(&w, &[]), Session::start(&w, &[]));
    let over_http = |path: &str, body: &Value| {
        std::io::read_to_string(server.send(path, body, &[("Accept", "application/json, text/event-stream")]))
            .unwrap()
    };
    let call = |name: &str| json!({ "jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": { "name": name, "arguments": { "dir": w.path("tree") } } });
    let mut texts = vec![w.run("rpc get-worktree --dir tree").stdout, w.run("show tree --json").stdout];
    for dir in ["tree", odd] {
        texts.push(over_http(&format!("{WORKTREES}/GetWorktree"), &json!({ "dir": w.path(dir) })));
    }
    for tool in ["get_worktree", odd] {
        texts.push(over_http("/mcp", &call(tool)));
        session.send(call(tool));
        texts.push((&mut session.1).lines().next().unwrap().unwrap());
    }
    for text in texts {
        mentions(&text, escaped);
        assert!(!text.contains(['\u{7f}', '\u{9b}', '\u{200f}', '\u{2028}', '\u{202e}']), "{text}");
    }
    let result = session.call("get_worktree", json!({ "dir": "tree" }));
    assert_eq!(result["structuredContent"]["untracked"], json!([odd]));
    mentions(result["content"][0]["text"].as_str().unwrap(), escaped);
}

/// tests/clients, with its packages installed.
fn installed_clients() -> Option<PathBuf> {
    let folder = PathBuf::from(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/clients"));
    (on_path("node").is_some() && folder.join("node_modules/.package-lock.json").exists()).then_some(folder)
}

#[test]
fn the_official_connect_and_mcp_clients_can_drive_it() {
    let clients = installed_clients();
    if lacks("node and `npm --prefix tests/clients ci`", clients.is_some()) {
        return;
    }
    let w = World::new();
    let reads: Value = populate(&w).into_iter().map(|(tool, _, request)| (tool, request)).collect();
    w.sh("git -C repo worktree add -q ../spare");
    let server = Server::start(&w, &[]);
    let mut node = w.command("node");
    node.args(["--test-reporter=tap", "--test"]).current_dir(clients.unwrap());
    node.env("SERVER", format!("http://{}", server.address))
        .env("BEARER", &server.bearer)
        .env("READS", reads.to_string());
    let run = Run::from(node.output().unwrap());
    assert_eq!(run.code, Some(0), "{}{}", run.stdout, run.stderr);
    mentions(run.stdout, "# pass 7");
}
