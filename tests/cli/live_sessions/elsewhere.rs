//! Sessions that work in a worktree where they do not stand, and records in other folders than the usual.

use rusqlite::Connection;

use super::records::{Process, Records, hold};
use super::{is_free, is_protected, shown};
use crate::support::*;

#[test]
fn a_claude_subagent_protects_its_worktree_until_it_has_finished() {
    let w = World::new();
    let (session, process) = (Records::new(&w, 1, "repo"), Process::start(&w));
    session.claude_ended().claude_in(process.pid(), json!({ "status": "busy" }));
    let stem = session.transcript().replace(".jsonl", "/subagents/workflows/one/agent-a1");
    let meta = |text: Value| w.write(format!("{stem}.meta.json"), text.to_string());
    meta(json!({ "worktreePath": w.path("tree"), "description": "Side\nwork" }));
    is_protected(&w, "in-use");
    let subagents = json!([{ "id": "agent-a1", "title": "Side work", "directory": w.path("tree") }]);
    has(&w.get("tree")["worktree"]["sessions"][0], json!({ "id": session.id, "subagents": subagents }));
    has(&w.get("repo")["worktree"]["sessions"][0], json!({ "id": session.id, "subagents": null }));
    mentions(w.run("sessions").stdout, "subagent \"Side work\" in");

    meta(json!({ "worktreePath": w.path("tree"), "finished": true }));
    is_free(&w, "tree");
    w.write(format!("{stem}.meta.json"), "{\"agentType");
    w.write(format!("{stem}.jsonl"), json!({ "cwd": w.path("tree") }).to_string());
    is_protected(&w, "in-use");
    meta(json!({ "worktree": { "novelty": 1 } }));
    is_protected(&w, "in-use");
    drop(process);
    is_free(&w, "tree");
}

#[test]
fn a_claude_session_shows_what_its_subagent_asks() {
    let w = World::new();
    let (session, process) = (Records::new(&w, 1, "repo"), Process::start(&w));
    session.claude_in(process.pid(), json!({ "status": "waiting" }));
    let call = |name: &str, input: Value| {
        let content = json!([{ "type": "tool_use", "id": "1", "name": name, "input": input }]);
        json!({ "type": "assistant", "isSidechain": name != "Agent", "message": { "content": content } })
            .to_string()
    };
    w.write(session.transcript(), call("Agent", json!({ "description": "Tidy" })));
    for (subagent, asked) in [("a1", "Bash: rm -r build"), ("a2", "Agent: Tidy")] {
        let stem = session.transcript().replace(".jsonl", &format!("/subagents/agent-{subagent}"));
        w.write(format!("{stem}.meta.json"), "{}");
        w.write(format!("{stem}.jsonl"), call("Bash", json!({ "command": "rm -r build" })));
        has(&session.row(), json!({ "lastMessage": asked }));
    }
}

#[test]
fn a_worktree_that_names_a_live_session_is_in_use() {
    let w = World::new();
    let (claude, codex, process) =
        (Records::new(&w, 1, "repo"), Records::new(&w, 2, "repo"), Process::start(&w));
    claude.claude_in(process.pid(), json!({}));
    w.sh(&format!(
        "git -C repo worktree lock --reason 'claude agent agent-a1 (pid {})' ../tree",
        process.pid()
    ));
    assert_eq!(shown(&w, "tree"), json!([claude.id]));
    assert!(!w.get("tree")["risks"].to_string().contains("unlock"));
    w.sh("git -C repo worktree unlock ../tree");

    let lock = codex.codex_until("task_started").codex_lock();
    is_free(&w, "tree");
    w.write("repo/.git/worktrees/tree/codex-thread.json", json!({ "ownerThreadId": codex.id }).to_string());
    is_protected(&w, "in-use");
    drop(lock);
    is_free(&w, "tree");

    let event = json!({ "hook_event_name": "WorktreeCreate", "session_id": claude.id, "cwd": claude.dir, "name": "a2" });
    let dir = w.sh(&format!("echo '{event}' | $KOMRAD hook"));
    assert_eq!(w.risks(&dir), json!(["in-use"]));
    let meta = json!({ "worktreePath": dir, "finished": true });
    w.write(claude.transcript().replace(".jsonl", "/subagents/agent-a2.meta.json"), meta.to_string());
    is_free(&w, &dir);
}

#[test]
fn a_codex_session_works_and_asks_when_a_subagent_of_its_subagent_does() {
    let w = World::new();
    let [parent, child, grandchild] =
        [(1, "repo"), (2, "tree"), (3, "tree")].map(|(n, dir)| Records::new(&w, n, dir));
    let _locks =
        [&parent, &child, &grandchild].map(|thread| thread.codex_until("task_complete").codex_lock());
    let database = Connection::open(w.path("home/.codex/state_5.sqlite")).unwrap();
    for (thread, above) in [(&child, &parent), (&grandchild, &child)] {
        let source = json!({ "subagent": { "thread_spawn": { "parent_thread_id": above.id } } }).to_string();
        database.execute("UPDATE threads SET source = ? WHERE id = ?", [&source, &thread.id]).unwrap();
    }
    let log = |payload: Value| {
        let kind = if payload["call_id"].is_null() { "event_msg" } else { "response_item" };
        w.write("line", format!("{}\n", json!({ "type": kind, "payload": payload })));
        w.sh(&format!("cat line >> {}", grandchild.rollout()));
    };
    parent.is("IDLE");
    log(json!({ "type": "task_started" }));
    parent.is("THINKING");
    assert_eq!(shown(&w, "tree"), json!([parent.id]));

    let script = "await tools.exec_command({cmd:'rm a',sandbox_permissions:'require_escalated'})";
    log(json!({ "type": "custom_tool_call", "name": "exec", "call_id": "1", "input": script }));
    has(&parent.row(), json!({ "state": "AGENT_STATE_WAITING", "lastMessage": format!("exec: {script}") }));
    log(json!({ "type": "custom_tool_call_output", "call_id": "1" }));
    has(&parent.row(), json!({ "state": "AGENT_STATE_THINKING", "lastMessage": null }));
}

#[test]
fn codex_settings_move_its_database_and_its_worktrees() {
    let w = World::new();
    let session = Records::new(&w, 1, "tree");
    session.codex_until("task_complete");
    w.sh("mkdir home/databases; mv home/.codex/state_5.sqlite home/databases; put trees/00af/repo/a 1; put trees/notes/a 1");
    let config = format!(
        "\u{feff}sqlite_home = '~/databases'\r\n[desktop]\r\ngit-worktree-root = '{}'\r\n",
        w.path("trees")
    );
    w.write("home/.codex/config.toml", config);
    has(&session.row(), json!({ "title": "tidy the cart" }));
    let listing = w.rpc("list-worktrees").to_string();
    assert!(listing.contains("trees/00af/repo") && !listing.contains("trees/notes"), "{listing}");
}

#[test]
fn a_folder_that_a_variable_once_named_is_still_read_without_it() {
    let mut w = World::new();
    let id = Records::new(&w, 1, "tree").codex_until("task_started").id.clone();
    w.sh("mv home/.codex 'work account'");
    let lock = hold(&w, &format!("work account/thread-writer-locks/{id}.lock"));
    is_free(&w, "tree");
    w.set("CODEX_HOME", w.path("work account"));
    has(&w.rpc("list-sessions")["sessions"][0], json!({ "resume": format!("codex resume {id}") }));
    w.unset("CODEX_HOME");
    is_protected(&w, "in-use");
    drop(lock);
    let resume = format!("env CODEX_HOME='{}' codex resume {id}", w.path("work account"));
    has(&w.rpc("list-sessions")["sessions"][0], json!({ "live": false, "resume": resume }));
    w.sh("rm -r 'work account'");
    has(&w.rpc("list-sessions"), json!({ "sessions": [], "error": null }));
    assert_eq!(w.sh("ls home/.local/state/komrad/agent-folders"), "");
}

#[test]
fn a_waiting_session_shows_its_question_and_an_idle_one_its_answer() {
    let w = World::new();
    let [claude, codex, copilot] = [1, 2, 3].map(|number| Records::new(&w, number, "tree"));
    let (process, _locks) = (Process::start(&w), [codex.codex_lock(), copilot.copilot_lock()]);
    let said = |session: &Records| session.row()["lastMessage"].clone();
    assert_eq!(said(codex.codex_until("require_escalated")), "exec_command: touch made-by-mock");
    assert_eq!(said(codex.codex_until("task_complete")), "The mock has answered.");
    assert_eq!(said(copilot.copilot_until("permission.requested")), "bash: touch made-by-mock");
    assert_eq!(said(copilot.copilot_until("assistant.turn_end")), "The mock has answered.");

    let line = |kind: &str, block: Value| json!({ "type": kind, "cwd": claude.dir, "message": { "content": [block] } });
    let call = |id: u8, name: &str, input: Value| {
        line("assistant", json!({ "type": "tool_use", "id": id, "name": name, "input": input }))
    };
    let lines = [
        line("assistant", json!({ "type": "text", "text": format!("\x1b[2JDone.\n\n{}", "é".repeat(300)) })),
        call(1, "Read", json!({ "file_path": "a" })),
        call(2, "AskUserQuestion", json!({ "questions": [{ "question": "Which one?" }] })),
        call(3, "Bash", json!({ "command": "ls" })),
        line("user", json!({ "type": "tool_result", "tool_use_id": 1 })),
    ];
    claude.claude_in(process.pid(), json!({ "status": "waiting" }));
    assert_eq!(said(&claude), "permission prompt");
    w.write(claude.transcript(), lines.map(|line| format!("{line}\n")).concat());
    assert_eq!(said(&claude), "Which one?");
    claude.claude_in(process.pid(), json!({ "status": "idle" }));
    assert_eq!(said(&claude), format!("\x1b[2JDone. {}", "é".repeat(190)));
    for command in ["sessions", "show tree"] {
        let drawn = w.run(command).stdout;
        assert!(drawn.contains("said: \\u{1b}[2JDone.") && !drawn.contains('\x1b'), "{drawn}");
    }
}

#[test]
fn a_container_that_has_the_worktree_mounted_uses_it_wherever_it_stands() {
    let w = World::new();
    if lacks("mount namespaces", w.sh("unshare -rm true && echo yes || true") == "yes") {
        return;
    }
    let container = |folder: &str| {
        let script = format!("mkdir -p mnt; mount --bind {folder} mnt; cd /; touch $ROOT/up; exec cat");
        let process = Process::running(w.command("unshare").args(["-rm", "sh", "-ec", &script]));
        eventually("it is mounted", || w.exists("up"));
        w.sh("rm up");
        process
    };
    let _around = container(".");
    is_free(&w, "tree");
    let within = container("tree/src");
    mentions(&w.get("tree")["risks"], "mounted in the container");
    is_protected(&w, "in-use");
    drop(within);
    is_free(&w, "tree");
}

#[test]
fn a_sandbox_cannot_tell_whether_a_claude_that_names_no_namespace_runs() {
    let w = World::new();
    let Some(unshare) = w.sandbox() else { return };
    let session = Records::new(&w, 1, "tree");
    session.claude_in(4_000_000, json!({ "pidDomain": null }));
    let answer: Value = serde_json::from_str(&w.sh(&format!("{unshare} $KOMRAD rpc list-sessions"))).unwrap();
    has(&answer["sessions"][0], json!({ "id": session.id, "live": null }));
}
