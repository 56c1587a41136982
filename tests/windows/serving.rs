//! MCP and HTTP, and who may use them.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Stdio};

use crate::world::*;

struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

/// With its address.
fn serve(w: &World) -> (Running, String) {
    let mut command = w.komrad(REPO, &["serve", "--listen", "127.0.0.1:0"]);
    let (mut server, mut line) = (Running(command.stderr(Stdio::piped()).spawn().unwrap()), String::new());
    BufReader::new(server.0.stderr.as_mut().unwrap()).read_line(&mut line).unwrap();
    (server, line.trim().rsplit_once("//").unwrap_or_else(|| panic!("{line}")).1.to_owned())
}

fn post(address: &str, method: &str, header: &str, body: Value) -> String {
    let (mut stream, body, mut reply) =
        (TcpStream::connect(address).unwrap(), body.to_string(), String::new());
    let head = format!("Host: {address}\r\nContent-Type: application/json\r\nConnection: close\r\n{header}");
    let request = format!(
        "POST /worktree.v1.WorktreeService/{method} HTTP/1.1\r\n{head}Content-Length: {}\r\n\r\n{body}",
        body.len()
    );
    stream.write_all(request.as_bytes()).unwrap();
    stream.read_to_string(&mut reply).unwrap();
    reply
}

#[test]
fn the_server_lets_its_user_read_and_wants_the_token_for_a_change() {
    let w = World::new();
    let (_server, address) = serve(&w);
    let reply = post(&address, "GetWorktree", "", json!({ "dir": w.path(TREE).replace('\\', "/") }));
    mentions(&reply, "HTTP/1.1 200");
    mentions(&reply, &json!(w.path(TREE)).to_string());

    let bearer = format!("Authorization: Bearer {}\r\n", w.read("home/Local/komrad/token").trim());
    mentions(post(&address, "EmptyTrash", "", json!({ "olderThan": "0s" })), "HTTP/1.1 401");
    mentions(post(&address, "EmptyTrash", &bearer, json!({ "olderThan": "0s" })), "HTTP/1.1 200");
    // A second server finds the token private.
    let (_second, address) = serve(&w);
    mentions(post(&address, "EmptyTrash", &bearer, json!({ "olderThan": "0s" })), "HTTP/1.1 200");
}

#[test]
fn a_token_that_others_can_read_is_refused() {
    let w = World::new();
    w.write("home/Local/komrad/token", "0123\n");
    succeeded(
        w.command("icacls", "home/Local/komrad").args(["token", "/grant", "*S-1-1-0:R"]).output().unwrap(),
    );
    mentions(w.fails(REPO, &["serve", "--listen", "127.0.0.1:0"]), "others may read");
}

#[test]
fn mcp_answers_get_worktree() {
    let w = World::new();
    let mut server =
        Running(w.komrad(REPO, &["mcp"]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap());
    let hello = json!({ "protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": { "name": "test", "version": "1" } });
    let call = json!({ "name": "get_worktree", "arguments": { "dir": w.path(TREE).to_lowercase() } });
    for message in [
        json!({ "jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello }),
        json!({ "jsonrpc": "2.0", "method": "notifications/initialized" }),
        json!({ "jsonrpc": "2.0", "id": 2, "method": "tools/call", "params": call }),
    ] {
        write!(server.0.stdin.as_ref().unwrap(), "{message}\r\n").unwrap();
    }
    let lines = BufReader::new(server.0.stdout.take().unwrap()).lines();
    let reply = lines
        .map(|line| serde_json::from_str::<Value>(&line.unwrap()).unwrap())
        .find(|reply| reply["id"] == 2);
    assert_eq!(reply.unwrap()["result"]["structuredContent"]["worktree"]["dir"], w.path(TREE));
}
