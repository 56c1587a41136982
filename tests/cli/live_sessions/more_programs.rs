//! opencode, Gemini CLI and Cursor, none of which records the process that runs a session.

use std::os::unix::process::CommandExt;

use rusqlite::{Connection, params};

use super::records::{Process, Records};
use super::{is_free, is_protected};
use crate::support::*;

const ID: &str = "ses_d3b50e892ffekqL0Q25NUiAZhP";

fn now() -> i64 {
    chrono::Utc::now().timestamp_millis()
}

/// While it has the database open, the test's process is the server.
struct Opencode<'a>(&'a World, Connection);

impl Opencode<'_> {
    fn open(w: &World) -> Opencode<'_> {
        w.write("home/.local/share/opencode/log/opencode.log", "");
        let database = Connection::open(w.path("home/.local/share/opencode/opencode.db")).unwrap();
        let schema = "PRAGMA synchronous = OFF; PRAGMA journal_mode = WAL;
            CREATE TABLE session (id PRIMARY KEY, parent_id, directory, title, time_updated);
            CREATE TABLE message (id PRIMARY KEY, session_id, time_created, data);
            CREATE TABLE part (id PRIMARY KEY, message_id, time_updated, data)";
        database.execute_batch(schema).unwrap();
        Opencode(w, database)
    }

    /// Makes this the session's last message.
    fn write(&self, (id, parent, dir): (&str, Option<&str>, &str), at: i64, message: Value, part: Value) {
        let Opencode(w, database) = self;
        database
            .execute("REPLACE INTO session VALUES (?, ?, ?, 'Cart', ?)", params![id, parent, w.path(dir), at])
            .unwrap();
        for (table, data) in [("message", message), ("part", part)] {
            database
                .execute(
                    &format!("REPLACE INTO {table} VALUES (?1, ?1, ?2, ?3)"),
                    params![id, at, data.to_string()],
                )
                .unwrap();
        }
    }

    fn log(&self, lines: &[(i64, &str, &str)]) {
        let line = |(at, run, message): &(i64, &str, &str)| {
            let time = chrono::DateTime::from_timestamp_millis(*at).unwrap().to_rfc3339();
            format!("timestamp={time} level=INFO run={run} message={message}\n")
        };
        self.0
            .write("home/.local/share/opencode/log/opencode.log", lines.iter().map(line).collect::<String>());
    }
}

#[test]
fn opencode_is_live_while_a_turn_is_open_and_its_server_runs() {
    let w = World::new();
    let (server, own) = (Opencode::open(&w), (ID, None, "tree"));
    let row = || w.rpc("list-sessions")["sessions"][0].clone();
    let at_work = json!({ "role": "assistant", "time": { "created": 1 } });
    let done = |finish| json!({ "role": "assistant", "time": { "completed": 2 }, "finish": finish });
    let call = json!({ "type": "tool", "tool": "bash", "state": { "status": "running", "input": { "command": "ls" } } });
    let refused =
        json!({ "type": "tool", "state": { "status": "error", "error": "The user rejected permission" } });
    for (message, part, state) in [
        (json!({ "role": "user" }), json!({}), Some("THINKING")),
        (at_work.clone(), call.clone(), Some("THINKING")),
        (done("tool-calls"), json!({}), Some("THINKING")),
        (json!({ "novelty": 1 }), json!({}), Some("UNCERTAIN")),
        (done("tool-calls"), refused, None),
        (done("stop"), json!({}), None),
    ] {
        server.write(own, now(), message, part);
        has(
            &row(),
            json!({ "live": state.is_some(), "state": state.map(|state| format!("AGENT_STATE_{state}")) }),
        );
    }
    is_free(&w, "tree");
    has(&w.rpc(&format!("get-session-worktrees --session-id {ID}")), json!({ "resolvedBranch": "feature" }));
    w.fails("invalid_argument", "get-session-worktrees --session-id ses_other");

    let (at, turn) = (now(), format!("loop session.id={ID} step=0"));
    server.write(own, at, at_work.clone(), call);
    server.log(&[(1000, "own", "init"), (at, "own", &turn), (at + 100, "own", "asking id=per_1")]);
    has(&row(), json!({ "state": "AGENT_STATE_WAITING", "lastMessage": "bash: ls" }));
    is_protected(&w, "in-use");
    // The turn was another process's, which began long after this one and has been killed.
    server.log(&[(1000, "own", "init"), (at + 100_000, "killed", &turn)]);
    is_free(&w, "tree");
    server.log(&[]);
    server.write(own, 1000, at_work.clone(), json!({}));
    is_free(&w, "tree");

    server.write((ID, None, "repo"), now(), done("stop"), json!({}));
    server.write(("ses_child", Some(ID), "tree"), now(), at_work, json!({}));
    has(&w.get("tree")["worktree"]["sessions"][0], json!({ "id": ID, "state": "AGENT_STATE_THINKING" }));
    server.1.execute("DROP TABLE part", []).unwrap();
    is_protected(&w, "unchecked");
    drop(server);
    has(&row(), json!({ "live": false, "title": "Cart", "resume": format!("opencode --session {ID}") }));
    is_free(&w, "tree");
}

#[test]
fn gemini_is_live_while_a_process_that_is_older_than_its_last_line_stands_there() {
    let w = World::new();
    let [session, older] = [1, 2].map(|number| Records::new(&w, number, "tree"));
    let chat = |name: &str| format!("home/.gemini/tmp/tree/chats/session-{name}.jsonl");
    w.write("home/.gemini/tmp/tree/.project_root", &session.dir);
    w.write(chat("older"), older.captured("gemini/chat.jsonl"));
    w.sh(&format!("touch -t 202001010000 {}", chat("older")));
    let process = Process::running(w.command("cat").arg0("/usr/bin/gemini").current_dir(&session.dir));
    older.has_ended();
    for (words, state, message) in [
        ("session_context", "IDLE", None),
        ("make a file", "THINKING", None),
        ("scheduled", "WAITING", Some("run_shell_command: touch made")),
        ("functionResponse", "THINKING", None),
        ("That is done.", "IDLE", Some("That is done.")),
        ("cancelled", "IDLE", None),
    ] {
        w.write(chat("new"), session.until("gemini/chat.jsonl", words));
        has(&session.row(), json!({ "state": format!("AGENT_STATE_{state}"), "lastMessage": message }));
    }
    drop(process);
    w.write(chat("damaged"), "{\"sess");
    let resume = format!("gemini --resume {}", session.id);
    has(&session.row(), json!({ "live": false, "title": "tidy the cart", "resume": resume }));
    mentions(&w.rpc("list-sessions")["error"], "session-damaged.jsonl names no session");
    is_free(&w, "tree");
}

#[test]
fn cursor_is_live_in_the_same_way_and_has_no_state() {
    let w = World::new();
    let [session, subagent] = [1, 2].map(|number| Records::new(&w, number, "tree"));
    let process = Process::running(w.command("cat").arg0("/bin/cursor-agent").current_dir(&session.dir));
    for (chat, is_subagent) in [(&session, false), (&subagent, true)] {
        let meta =
            json!({ "cwd": chat.dir, "title": "Cart", "hasConversation": true, "isSubagent": is_subagent });
        w.write(format!("home/.cursor/chats/0a/{}/meta.json", chat.id), meta.to_string());
    }
    session.is("UNCERTAIN");
    drop(process);
    has(&session.row(), json!({ "live": false, "resume": format!("cursor-agent --resume {}", session.id) }));
    assert_eq!(each(&w.rpc("list-sessions")["sessions"], "title"), json!(["Cart"]));
}

#[test]
fn records_that_cannot_be_listed_are_named_and_stray_files_are_not() {
    let w = World::new();
    let folders = [".claude/projects", ".cursor/chats", ".gemini/tmp"];
    folders.iter().for_each(|folder| drop(w.sh(&format!("put home/{folder}/.DS_Store 1"))));
    let server = Opencode::open(&w);
    has(&w.rpc("list-sessions"), json!({ "error": null }));

    server.1.execute("ALTER TABLE session RENAME TO conversation", []).unwrap();
    drop(server);
    folders.iter().for_each(|folder| drop(w.sh(&format!("ln -s loop home/{folder}/loop"))));
    let error = &w.rpc("list-sessions")["error"];
    folders.iter().chain(&["opencode.db"]).for_each(|name| mentions(error, name));
    is_free(&w, "tree");
}

#[test]
fn their_folders_are_searched_for_worktrees_that_git_has_forgotten() {
    let w = World::new();
    w.get("tree");
    let dirs = [
        "repo/.gemini/worktrees/a",
        "home/.cursor/worktrees/repo/b",
        "home/.local/share/opencode/worktree/0a/c",
    ];
    w.sh(&format!(
        "for dir in {}; do git -C repo worktree add -q --detach ../$dir; done; rm -r repo/.git/worktrees/?",
        dirs.join(" ")
    ));
    let listing = w.rpc("list-worktrees");
    dirs.iter().for_each(|dir| mentions(&listing, &w.path(dir)));
}
