//! The sessions of Claude Code, Codex and Copilot CLI: live or ended, their states, and what they protect.

pub mod daemon;
mod elsewhere;
mod more_programs;
pub mod records;

use self::records::{Process, Records};
use crate::support::*;

#[track_caller]
fn is_protected(w: &World, kind: &str) {
    assert_eq!(w.risks("tree"), json!([kind]));
    assert_eq!(w.remove("tree --force")["removed"], json!([]));
}

#[track_caller]
fn is_free(w: &World, dir: &str) {
    let risks = w.risks(dir).to_string();
    assert!(!risks.contains("in-use") && !risks.contains("unchecked"), "{risks}");
}

fn shown(w: &World, dir: &str) -> Value {
    let sessions = w.get(dir)["worktree"]["sessions"].clone();
    if sessions.is_null() { json!([]) } else { each(&sessions, "id") }
}

#[test]
fn claude_is_live_while_its_very_process_runs() {
    let w = World::new();
    let (session, mut process) = (Records::new(&w, 1, "tree"), Process::start(&w));
    session.claude_in(process.pid(), json!({}));
    w.write("home/.claude/sessions/1.abc.key", "not JSON");
    has(&session.row(), json!({ "provider": "claude", "state": "AGENT_STATE_WAITING", "resume": null }));
    is_protected(&w, "in-use");
    session.claude_ended();
    for (status, state) in [("idle", "IDLE"), ("busy", "THINKING"), ("dreaming", "UNCERTAIN")] {
        session.claude_in(process.pid(), json!({ "status": status, "novelty": [1] }));
        session.is(state);
    }
    let resume = format!("claude --resume {}", session.id);
    has(&session.row(), json!({ "title": "tidy the cart", "resume": resume, "branch": "feature" }));

    if cfg!(target_os = "linux") {
        session.claude_in(process.pid(), json!({ "procStart": "1" }));
        session.has_ended();
    }
    session.claude_in(process.pid(), json!({ "status": "busy" }));
    process.kill(&w);
    session.has_ended();
    is_free(&w, "tree");
}

#[test]
fn claude_resumed_after_a_kill_is_live_and_clear_ends_the_old_session() {
    let w = World::new();
    let (old, new) = (Records::new(&w, 1, "tree"), Records::new(&w, 2, "tree"));
    let (mut killed, resumed) = (Process::start(&w), Process::start(&w));
    old.claude_ended().claude_in(killed.pid(), json!({ "status": "busy" }));
    killed.kill(&w);
    old.claude_in(resumed.pid(), json!({ "status": "idle" }));
    old.is("IDLE");
    is_protected(&w, "in-use");
    new.claude_in(resumed.pid(), json!({ "status": "idle" }));
    old.has_ended();
    has(&new.row(), json!({ "live": true, "sharesWithCount": 1, "sharesWithLive": [] }));
    assert_eq!(shown(&w, "tree"), json!([new.id, old.id]));
}

#[test]
fn a_claude_that_kept_its_worktree_resumes_in_the_repository_and_is_still_shown_in_both() {
    let w = World::new();
    let session = Records::new(&w, 1, "tree");
    let whole =
        session.captured("claude/transcript.jsonl") + &session.captured("claude/renamed-and-kept.jsonl");
    w.write(session.transcript(), whole);
    has(&session.row(), json!({ "directory": w.path("repo"), "title": "Cart work" }));
    assert_eq!([shown(&w, "repo"), shown(&w, "tree")], [json!([session.id]), json!([session.id])]);
}

#[test]
fn a_claude_record_that_is_cut_or_from_another_container_protects_only_its_own_directory() {
    let w = World::new();
    let (session, process) = (Records::new(&w, 1, "tree"), Process::start(&w));
    let path = session.claude_in(process.pid(), json!({ "sessionId": 7 }));
    is_protected(&w, "unchecked");
    is_free(&w, "repo");
    mentions(&w.rpc("list-sessions")["error"], &path);

    session.claude_in(process.pid(), json!({}));
    w.sh(&format!("sed 's/\"startedAt.*//' {path} > cut; mv cut {path}"));
    session.is("UNCERTAIN");
    session.claude_in(process.pid(), json!({ "pidDomain": "linux:0:pid:[1]", "pid": 4_000_000 }));
    has(&session.row(), json!({ "live": null, "state": null }));
    is_protected(&w, "unchecked");
    is_free(&w, "repo");

    w.write(&path, "{\"cwd");
    drop(process);
    is_free(&w, "tree");
}

#[test]
fn a_huge_transcript_is_read_at_its_ends_and_again_when_it_grows() {
    let w = World::new();
    let (session, moved) = (Records::new(&w, 1, "tree"), Records::new(&w, 1, "repo"));
    let path = session.claude_ended().transcript();
    std::fs::File::options().append(true).open(w.path(&path)).unwrap().set_len(100 << 30).unwrap();
    w.sh(&format!("touch -t 202001010000 {path}"));
    for _cold_and_cached in 0..2 {
        has(&session.row(), json!({ "directory": session.dir, "title": "tidy the cart" }));
    }
    mentions(&session.row()["usedAt"], "20");
    w.write("more", format!("\n{}{{\"type\":\"half", moved.captured("claude/transcript.jsonl")));
    w.sh(&format!("cat more >> {path}"));
    has(&session.row(), json!({ "directory": moved.dir }));
}

#[test]
fn codex_is_live_while_its_lock_is_held() {
    let w = World::new();
    let session = Records::new(&w, 1, "tree");
    let lock = session.codex_lock();
    for (words, state) in [
        ("task_started", "THINKING"),
        ("require_escalated", "WAITING"),
        ("function_call_output", "THINKING"),
        ("task_complete", "IDLE"),
    ] {
        session.codex_until(words).is(state);
    }
    is_protected(&w, "in-use");
    session.codex_until("task_started");
    drop(lock);
    let resume = format!("codex resume {}", session.id);
    has(
        &session.row(),
        json!({ "provider": "codex", "live": false, "title": "tidy the cart", "resume": resume }),
    );
    is_free(&w, "tree");
    has(
        &w.rpc(&format!("get-session-worktrees --session-id {}", session.id)),
        json!({ "resolvedBranch": "feature" }),
    );
}

#[test]
fn codex_before_its_first_prompt_is_known_by_the_worktree_or_by_the_daemon() {
    let w = World::new();
    let session = Records::new(&w, 1, "tree");
    let _lock = session.codex_lock();
    is_free(&w, "tree");
    w.write(
        "repo/.git/worktrees/tree/codex-thread.json",
        json!({ "version": 1, "ownerThreadId": session.id }).to_string(),
    );
    is_protected(&w, "in-use");
    w.sh("rm repo/.git/worktrees/tree/codex-thread.json");

    let status = json!({ "type": "active", "activeFlags": ["waitingOnApproval"] });
    let daemon = daemon::serve(&w, json!({ "cwd": session.dir, "ephemeral": false, "status": status }));
    session.is("WAITING");
    // The command has been allowed, which only the daemon knows.
    daemon.lock().unwrap().thread["status"]["activeFlags"] = json!([]);
    session.codex_until("require_escalated").is("THINKING");
}

#[test]
fn the_thread_that_codex_clears_is_not_taken_to_share_the_worktree() {
    let w = World::new();
    let (old, mut new) = (Records::new(&w, 1, "tree"), Records::new(&w, 2, "tree"));
    let now = format!("{:012x}", std::time::UNIX_EPOCH.elapsed().unwrap().as_millis());
    new.id = format!("{}-{}-7000-8000-000000000000", &now[..8], &now[8..]);
    let _locks = [old.codex_lock(), new.codex_lock()];
    let daemon = daemon::serve(&w, json!({ "cwd": old.dir, "status": { "type": "idle" } }));
    has(&new.row(), json!({ "sharesWithLive": [] }));
    daemon.lock().unwrap().thread["status"] = json!({ "type": "active" });
    has(&new.row(), json!({ "sharesWithLive": [old.id] }));
}

#[test]
fn codex_is_read_from_its_newest_database_or_else_from_its_logs() {
    let mut w = World::new();
    w.set("CODEX_SQLITE_HOME", w.path("databases"));
    let session = Records::new(&w, 1, "tree");
    let _lock = session.codex_until("task_complete").codex_lock();
    w.sh("mkdir databases; mv home/.codex/state_5.sqlite databases/state_10.sqlite; echo old > databases/state_9.sqlite");
    has(&session.row(), json!({ "title": "tidy the cart" }));
    for damage in ["seq 999 > databases/state_10.sqlite", "mkfifo databases/state_11.sqlite"] {
        w.sh(damage);
        session.is("IDLE");
        mentions(&w.rpc("list-sessions")["error"], "state_1");
        is_free(&w, "repo");
    }
    // Now nothing says where it is.
    w.sh(&format!("rm {0}; mkfifo {0}", session.rollout()));
    is_protected(&w, "unchecked");
}

#[test]
fn copilot_is_live_while_its_lock_is_held() {
    let w = World::new();
    let session = Records::new(&w, 1, "tree");
    let lock = session.copilot_lock();
    for (words, state) in [
        ("permission.requested", "WAITING"),
        ("tool.execution_complete", "THINKING"),
        ("assistant.turn_end", "IDLE"),
        ("session.start", "IDLE"),
        ("user.message", "THINKING"),
    ] {
        session.copilot_until(words).is(state);
    }
    is_protected(&w, "in-use");
    w.write(session.in_folder("workspace.yaml"), "cwd: \"/cut");
    session.is("THINKING");
    is_free(&w, "repo");

    // It was resumed after its worktree had gone, which only its events say.
    let event = json!({ "type": "session.resume", "data": { "context": { "cwd": w.path("repo") } } });
    w.sh(&format!("echo '{event}' >> {}", session.copilot_until("user.message").in_folder("events.jsonl")));
    Records::new(&w, 1, "repo").is("IDLE");
    is_free(&w, "tree");
    drop(lock);
    has(
        &session.row(),
        json!({ "live": false, "title": "tidy the cart", "resume": format!("copilot --resume={}", session.id) }),
    );
}

#[test]
fn a_live_session_whose_log_has_an_unknown_form_is_not_called_idle() {
    let w = World::new();
    let [codex, copilot] = [1, 2].map(|number| Records::new(&w, number, "tree"));
    let _locks = [
        codex.codex_until("session_meta").codex_lock(),
        copilot.copilot_until("session.start").copilot_lock(),
    ];
    for (session, log) in [(&codex, codex.rollout()), (&copilot, copilot.in_folder("events.jsonl"))] {
        session.is("IDLE");
        for text in ["\0\0\0\0", r#"{"version":2,"kind":"turn"}"#] {
            w.write(&log, text);
            session.is("UNCERTAIN");
        }
    }
}

#[test]
fn a_resumed_copilot_is_live_before_it_takes_a_lock() {
    let w = World::new();
    let session = Records::new(&w, 1, "tree");
    session.copilot_until("user.message");
    let log = |pid| format!("home/.copilot/logs/process-1798213878851-{pid}.log");
    let (process, unrelated) = (Process::writing_to(&w, log), Process::start(&w));
    w.write(log(process.pid()), session.captured("copilot/resumed.log"));
    session.is("IDLE");
    is_protected(&w, "in-use");
    w.sh(&format!(
        "echo '[INFO] Unregistering foreground session: {}' >> {}",
        session.id,
        log(process.pid())
    ));
    session.has_ended();

    w.write(log(unrelated.pid()), session.captured("copilot/resumed.log"));
    w.sh(&format!("touch -t 202001010000 {}", log(unrelated.pid())));
    session.has_ended();
}

#[test]
fn a_live_copilot_is_found_among_many_that_have_ended() {
    let w = World::new();
    for number in 2..520 {
        std::fs::create_dir_all(w.path(&Records::new(&w, number, "").in_folder(""))).unwrap();
    }
    let _lock = Records::new(&w, 1, "tree").copilot_until("user.message").copilot_lock();
    is_protected(&w, "in-use");
}

#[test]
fn brackets_and_fifos_are_refused_and_spoil_nothing_else() {
    let w = World::new();
    let [good, brackets, fifo, transcript] = [1, 2, 3, 4].map(|number| Records::new(&w, number, "tree"));
    good.claude_ended();
    w.write(brackets.in_folder("workspace.yaml"), format!("cwd: {}", "[".repeat(500_000)));
    let fifos =
        [fifo.in_folder("workspace.yaml"), transcript.transcript(), "home/.copilot/session-store.db".into()];
    w.sh(&format!(
        "mkdir -p home/.claude/sessions {}; mkfifo home/.claude/sessions/4000000.json {}",
        fifo.in_folder(""),
        fifos.join(" ")
    ));
    mentions(&brackets.row()["error"], "more than 1000 brackets");
    for session in [fifo, transcript] {
        mentions(
            w.fails("failed_precondition", &format!("get-session-worktrees --session-id {}", session.id)),
            "not a regular file",
        );
    }
    has(&good.row(), json!({ "branch": "feature", "error": null }));
    is_free(&w, "tree");
}

#[test]
fn a_session_belongs_to_the_innermost_worktree_and_to_what_would_take_that_along() {
    let w = World::new();
    w.sh("git -C repo worktree add -q .claude/worktrees/inner; git init -q tree/scratch/clone; ln -s repo/.claude/worktrees/inner link");
    let dirs =
        ["link/src", "tree/scratch/clone", "repo/.claude/worktrees/gone", "tree", "tree/src", "tree-two"];
    let sessions: Vec<Records> =
        dirs.iter().enumerate().map(|(number, dir)| Records::new(&w, number, dir)).collect();
    sessions.iter().for_each(|session| _ = session.claude_ended());
    w.sh(&format!("mkdir tree-two; touch -t 202001010000 {}", sessions[4].transcript()));
    let process = Process::start(&w);
    sessions[1].claude_in(process.pid(), json!({}));
    assert_eq!(shown(&w, "repo"), json!([]));
    assert_eq!(shown(&w, "repo/.claude/worktrees/inner"), json!([sessions[0].id]));
    assert_eq!(shown(&w, "tree"), json!([sessions[1].id, sessions[3].id]));
    assert_eq!(w.remove("tree --force")["removed"], json!([]));
}

#[test]
fn people_see_who_waits_first_and_are_warned_only_of_two_live_sessions() {
    let w = World::new();
    let [ended, working, waiting] = [1, 2, 3].map(|number| Records::new(&w, number, "tree"));
    ended.claude_ended();
    let _working = working.copilot_until("user.message").copilot_lock();
    w.write(working.in_folder("workspace.yaml"), format!("cwd: {}\nname: \"\\e[2J\"", working.dir));
    let drawn = w.run("sessions").stdout;
    assert!(!drawn.contains("share") && !drawn.contains('\x1b'), "{drawn}");

    let _waiting = waiting.codex_until("require_escalated").codex_lock();
    let drawn = w.page("", "sessions");
    assert!(
        [&waiting, &working, &ended].map(|session| drawn.text.find(&session.id).unwrap()).is_sorted(),
        "{}",
        drawn.text
    );
    assert_snapshot!("sessions", drawn);
}
