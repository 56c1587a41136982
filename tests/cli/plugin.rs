//! The plugin's files, and `komrad hook`.

use std::io::Write;
use std::process::Stdio;

use crate::live_sessions::records::{Process, Records};
use crate::support::*;

/// Whatever it is given, it exits with 0.
#[track_caller]
fn hook(w: &World, input: impl ToString) -> Run {
    w.write("input", input.to_string());
    let run: Run =
        w.komrad(&["hook"]).stdin(std::fs::File::open(w.path("input")).unwrap()).output().unwrap().into();
    assert_eq!(run.code, Some(0), "{run:?}");
    run
}

fn starts(session: &Records, source: &str) -> Value {
    json!({ "hook_event_name": "SessionStart", "session_id": session.id, "cwd": session.dir, "source": source })
}

#[test]
fn the_marketplace_leads_to_a_plugin_of_this_version_whose_hook_survives_a_missing_komrad() {
    let read = |path: &str| -> Value {
        serde_json::from_slice(&std::fs::read(format!("{}/{path}", env!("CARGO_MANIFEST_DIR"))).unwrap())
            .unwrap()
    };
    let marketplace = read(".claude-plugin/marketplace.json");
    let plugin = marketplace["plugins"][0]["source"].as_str().unwrap();
    has(
        &read(&format!("{plugin}/.claude-plugin/plugin.json")),
        json!({ "name": "komrad", "version": env!("CARGO_PKG_VERSION") }),
    );
    has(
        &read(&format!("{plugin}/.mcp.json"))["mcpServers"]["komrad"],
        json!({ "command": "komrad", "args": ["mcp"] }),
    );
    let hooks = read(&format!("{plugin}/hooks/hooks.json"));
    let command = hooks["hooks"]["SessionStart"][0]["hooks"][0]["command"].as_str().unwrap();
    assert_eq!(World::empty().sh(&format!("PATH=/nowhere; {command}")), "");
}

#[test]
fn a_starting_session_hears_of_the_others_that_are_live_in_its_worktree() {
    let mut w = World::new();
    let (own, process) = (Records::new(&w, 1, "tree/src"), Process::start(&w));
    own.claude_ended().claude_in(process.pid(), json!({}));
    let _elsewhere = Records::new(&w, 2, "repo").copilot_until("user.message").copilot_lock();
    let other = Records::new(&w, 3, "tree");
    other.codex_until("task_started");
    assert_eq!(hook(&w, starts(&own, "startup")).stdout, "");

    let _lock = other.codex_lock();
    let (words, input) = (format!("codex {} (working)", other.id), starts(&own, "a new source"));
    // Claude Code is not yet back in its worktree when it resumes.
    for input in [&input, &starts(&Records::new(&w, 1, "repo"), "resume")] {
        let answer = hook(&w, input).json();
        has(
            &answer,
            json!({ "hookSpecificOutput": { "hookEventName": "SessionStart" }, "additionalContext": null }),
        );
        mentions(&answer["hookSpecificOutput"]["additionalContext"], &words);
    }
    w.set("COPILOT_PLUGIN_ROOT", "/plugin");
    let answer = hook(&w, input).json();
    has(&answer, json!({ "hookSpecificOutput": null }));
    mentions(&answer["additionalContext"], &words);
}

#[test]
fn a_hook_that_fails_prints_nothing_and_blocks_nobody() {
    let w = World::new();
    for input in [
        "",
        "{",
        "[]",
        "{}",
        &"[".repeat(100_000),
        r#"{"hook_event_name":"Novelty"}"#,
        r#"{"hook_event_name":"WorktreeRemove"}"#,
    ] {
        assert_eq!(hook(&w, input).stdout, "", "{input:.20}");
    }
    assert_eq!(w.run("hook --novel flag").code, Some(0));
    let input = starts(&Records::new(&w, 1, "tree"), "startup");
    w.write("home/.local/state/komrad/komrad.db", "garbage".repeat(99));
    assert_eq!(hook(&w, &input).stdout, "");
    w.configure("oops");
    mentions(hook(&w, &input).stderr, "config.toml");

    let mut waiting = w.komrad(&["hook"]).stdin(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    let mut never_closed = waiting.stdin.take().unwrap();
    never_closed.write_all(b"{").unwrap();
    assert!(waiting.wait().unwrap().success());
}

#[test]
fn claudes_own_worktree_goes_to_the_trash_unless_somebody_else_is_in_it() {
    let w = World::new();
    let create = |name: &str| {
        hook(&w, json!({ "hook_event_name": "WorktreeCreate", "cwd": w.path("tree"), "name": name }))
    };
    assert_eq!([create("../out").stdout, create("").stdout], ["", ""]);
    let dir = "repo/.claude/worktrees/task";
    assert_eq!([create("task").stdout, create("task").stdout], [w.path(dir) + "\n", w.path(dir) + "\n"]);
    assert_eq!(w.sh(&format!("cd {dir}; put notes mine; git branch --show-current")), "worktree-task");

    let (own, process) = (Records::new(&w, 1, dir), Process::start(&w));
    own.claude_in(process.pid(), json!({}));
    let input =
        json!({ "hook_event_name": "WorktreeRemove", "session_id": own.id, "worktree_path": own.dir });
    let other = Records::new(&w, 2, dir).copilot_until("user.message").copilot_lock();
    mentions(hook(&w, &input).stderr, "in-use");
    drop(other);
    let mut shell = w.command("cat").current_dir(&own.dir).stdin(Stdio::piped()).spawn().unwrap();
    mentions(hook(&w, &input).stderr, "in-use");
    shell.wait().unwrap();

    assert_eq!((hook(&w, &input).stderr.as_str(), w.exists(dir)), ("", false));
    w.rpc(&format!("restore-worktrees --dirs {dir}"));
    assert_eq!(w.sh(&format!("cat {dir}/notes")), "mine");
}

#[test]
fn a_session_is_told_once_of_another_worktree_that_changes_the_file_that_it_edits() {
    let w = World::new();
    w.sh("cd repo; git worktree add -q ../other; cd ../other; edit a.txt 7 theirs");
    let call = |session: usize, tool: &str, input: &Value| {
        let id = Records::new(&w, session as _, "tree").id;
        let input = json!({ "hook_event_name": "PreToolUse", "session_id": id, "cwd": w.path("tree"), "tool_name": tool, "tool_input": input });
        hook(&w, input).stdout
    };
    let edits = [
        ("Edit", json!({ "file_path": w.path("tree/a.txt") })),
        ("Write", json!({ "path": "a.txt" })),
        (
            "apply_patch",
            json!({ "command": "*** Begin Patch\n*** Update File: b.txt\n*** Update File: a.txt\n*** End Patch" }),
        ),
        ("Edit", json!("*** Begin Patch\n*** Update File: a.txt\n*** End Patch")),
    ];
    assert_eq!(call(0, "Read", &edits[0].1), "");
    for (session, (tool, input)) in edits.iter().enumerate() {
        let answer = call(session, tool, input);
        mentions(&answer, &format!("{} (branch other) also changes line 7 of a.txt", w.path("other")));
        assert!(!answer.contains("permissionDecision") && !answer.contains("b.txt"), "{answer}");
        assert_eq!(call(session, tool, input), "");
    }
}
