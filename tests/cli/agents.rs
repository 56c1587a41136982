//! Agents: their worktrees, their panes and their states.

use std::process::Stdio;

use crate::support::*;

/// Shows the file `screen` until it is told to stop by the pane's closing.
const SHOW_SCREEN: &str = r#"[workflows.default]
command = '''while :; do printf '\033[H\033[2J%s\n' "$(cat "$ROOT/screen")"; sleep 0.1; done'''"#;

fn create(w: &World, flags: &str) -> (String, Value) {
    let agent = w.rpc(&format!("create-agent {flags}"))["agent"].clone();
    (agent["id"].as_str().unwrap().to_owned(), agent)
}

fn dir(agent: &Value) -> &str {
    agent["dir"].as_str().unwrap()
}

fn read(w: &World, id: &str) -> Value {
    w.rpc(&format!("get-agent --id {id}"))["agent"].clone()
}

#[track_caller]
fn reaches(w: &World, id: &str, state: &str) {
    eventually(state, || read(w, id)["state"] == format!("AGENT_STATE_{state}"));
}

#[test]
fn fate_and_last_activity_follow_the_agent_and_no_command_needs_no_tmux() {
    let w = World::new();
    w.write("bin/tmux", "");
    let (id, agent) = create(&w, "--repo tree --name fix");
    has(
        &agent,
        json!({ "name": "fix", "state": "AGENT_STATE_IDLE", "branch": format!("agent/{id}"), "base": "main", "adopted": false, "error": "", "attach": null }),
    );
    let row = || w.get(dir(&agent))["worktree"].clone();
    has(
        &row(),
        json!({ "fate": "WORKTREE_FATE_LIVE", "repoDir": w.path("repo"), "agent": { "id": id, "archivedAt": null } }),
    );

    let archived_at = w.rpc(&format!("archive-agents --ids {id}"))["agents"][0]["archivedAt"].clone();
    has(&row(), json!({ "fate": "WORKTREE_FATE_ARCHIVED", "lastActiveAt": archived_at }));
    assert_eq!(w.rpc(&format!("archive-agents --ids {id}"))["agents"][0]["archivedAt"], archived_at);
    assert_eq!(
        (w.rpc("list-agents")["agents"].clone(), each(&w.rpc("list-agents --archived")["agents"], "id")),
        (json!([]), json!([id]))
    );
    w.rpc(&format!("restore-agents --ids {id}"));
    has(&row(), json!({ "fate": "WORKTREE_FATE_LIVE" }));
    assert_eq!(row()["agent"], w.rpc("list-worktrees")["worktrees"][0]["agent"]);
}

#[test]
fn keeps_branch_judges_the_agents_branch_whatever_head_names() {
    let w = World::new();
    let (_, own) = create(&w, "--repo repo");
    w.sh(&format!("git -C repo branch theirs; cd {}; commit; git checkout -q --detach HEAD~", dir(&own)));
    has(&w.get(dir(&own)), json!({ "ahead": 0, "keepsBranch": true }));
    let (_, adopted) = create(&w, "--repo repo --branch theirs");
    has(
        &w.get(dir(&adopted)),
        json!({ "ahead": 0, "keepsBranch": true, "worktree": { "branch": "theirs", "agent": { "adopted": true } } }),
    );
}

#[test]
fn the_first_agent_in_a_directory_takes_it_over_and_later_ones_are_occupants() {
    let w = World::new();
    w.configure("[workflows.default]\nsetup = 'touch set-up'");
    let ((owner, _), (guest, _)) = (create(&w, "--dir tree"), create(&w, "--dir tree"));
    let row = w.get("tree")["worktree"].clone();
    has(&row["agent"], json!({ "id": owner, "adopted": true }));
    assert_eq!(each(&row["occupants"], "id"), json!([guest]));
    assert!(!w.exists("tree/set-up"));
    w.rpc(&format!("archive-agents --ids {guest}"));
    has(&w.get("tree")["worktree"], json!({ "occupants": [] }));
}

#[test]
fn a_bad_request_makes_and_changes_nothing() {
    let w = World::new();
    for flags in ["", "--repo repo --dir tree", "--dir tree --branch main"] {
        w.fails("invalid_argument", &format!("create-agent {flags}"));
    }
    for flags in [
        "--repo home",
        "--dir tree/src",
        "--repo repo --workflow absent",
        "--repo repo --branch=--force",
        "--repo repo --branch main~0",
    ] {
        w.fails("not_found", &format!("create-agent {flags}"));
    }
    for flags in ["--repo repo --base absent", "--repo repo --branch feature"] {
        w.fails("failed_precondition", &format!("create-agent {flags}"));
    }
    has(&w.rpc("list-agents"), json!({ "agents": [] }));

    let (id, _) = create(&w, "--repo repo");
    w.fails("failed_precondition", &format!("retry-agent --id {id}"));
    for verb in ["archive", "restore", "delete"] {
        let before = read(&w, &id);
        mentions(w.fails("not_found", &format!("{verb}-agents --ids {id} --ids stranger")), "stranger");
        assert_eq!(read(&w, &id), before);
        w.rpc(&format!("archive-agents --ids {id}"));
    }
}

#[test]
fn a_failed_setup_says_why_and_can_be_retried() {
    let w = World::new();
    w.sh("cd repo; git push -q origin main:release; advance");
    w.configure(
        "[workflows.hotfix]\nbase = 'release'\nsetup = 'echo no lock file; sleep 1.5; test -e $ROOT/ready'",
    );
    let (id, agent) = create(&w, "--repo repo --workflow hotfix --timeout 1s");
    has(&agent, json!({ "state": "AGENT_STATE_FAILED_TO_CREATE" }));
    mentions(&agent["error"], "(exit status: 1): no lock file");
    w.sh(&format!("touch ready {}/mine", dir(&agent)));
    has(
        &w.rpc(&format!("retry-agent --id {id}"))["agent"],
        json!({ "state": "AGENT_STATE_IDLE", "error": "" }),
    );
    has(&w.get(dir(&agent)), json!({ "baseRef": "origin/release", "behind": 0, "untracked": ["mine"] }));
}

#[test]
fn a_creation_that_is_killed_leaves_a_row_that_can_be_retried() {
    let wait = r#"if [ ! -e "$ROOT/go" ]; then echo $$ > "$ROOT/waiting"; exec sleep 60; fi"#;
    for during_checkout in [false, true] {
        let w = World::new();
        if during_checkout {
            w.write("filter", format!("{wait}; cat"));
            w.sh(r#"cd repo; put .git/info/attributes 'b.txt filter=slow'; git config filter.slow.smudge "sh $ROOT/filter""#);
        } else {
            w.configure(&format!("[workflows.default]\nsetup = '{wait}'"));
        }
        let mut creating =
            w.komrad(&["rpc", "create-agent", "--repo", "repo"]).stdout(Stdio::null()).spawn().unwrap();
        eventually("the launch stalls", || w.exists("waiting"));
        let agent = w.rpc("list-agents")["agents"][0].clone();
        let id = agent["id"].as_str().unwrap();
        has(&agent, json!({ "state": "AGENT_STATE_SETTING_UP" }));
        w.fails("failed_precondition", &format!("retry-agent --id {id}"));

        creating.kill().unwrap();
        creating.wait().unwrap();
        w.sh(if during_checkout {
            // Git may have ended already, on writing to the pipe that was komrad's.
            "kill -9 -- -$(ps -o pgid= -p $(cat waiting) | tr -d ' ') || true; touch go"
        } else {
            "kill $(cat waiting); touch go"
        });
        // Until the killed child has gone, the launch still counts as under way.
        eventually("the launch has failed", || read(&w, id)["state"] == "AGENT_STATE_FAILED_TO_CREATE");
        mentions(&read(&w, id)["error"], "interrupted");
        has(
            &w.rpc(&format!("retry-agent --id {id}"))["agent"],
            json!({ "state": "AGENT_STATE_IDLE", "error": "" }),
        );
        has(&w.get(dir(&agent)), json!({ "modified": [], "untracked": [] }));
        assert_eq!(w.risks(dir(&agent)), json!(["occupied"]));
    }
}

#[test]
fn every_state_of_a_pane_is_read_and_a_change_is_recorded() {
    let w = World::new();
    if lacks_program("tmux") {
        return;
    }
    w.configure(SHOW_SCREEN);
    w.write("screen", "starting");
    let (id, agent) = create(&w, "--repo repo");
    let last_active = || w.get(dir(&agent))["worktree"]["lastActiveAt"].clone();
    for sample in ["thinking-codex", "waiting-claude", "idle-claude-suggestion", "uncertain-typing"] {
        let before = last_active();
        w.sh(&format!(
            "sed 's/\\\\e/\x1b/g' {}/fixtures/panes/{sample}.txt > next; mv next screen",
            env!("CARGO_MANIFEST_DIR")
        ));
        reaches(&w, &id, &sample.split('-').next().unwrap().to_uppercase());
        assert_ne!(last_active(), before);
    }
    w.configure(&format!("{SHOW_SCREEN}\nmarks.waiting = ['now explain']"));
    reaches(&w, &id, "WAITING");
}

#[test]
fn a_pane_that_is_gone_or_dead_is_uncertain_and_can_be_launched_again() {
    let w = World::new();
    if lacks_program("tmux") {
        return;
    }
    w.configure("[workflows.default]\ncommand = 'no-such-agent'");
    let (id, agent) = create(&w, "--repo repo");
    eventually("the command ends", || read(&w, &id)["error"].as_str().unwrap().contains("not found"));
    w.configure(SHOW_SCREEN);
    w.write("screen", "❯");
    w.rpc(&format!("retry-agent --id {id}"));
    reaches(&w, &id, "IDLE");

    w.sh(&agent["attach"].as_str().unwrap().replace(" attach ", " kill-session "));
    let (other, _) = create(&w, "--repo repo");
    has(&read(&w, &id), json!({ "state": "AGENT_STATE_UNCERTAIN" }));
    mentions(&read(&w, &id)["error"], "pane is gone");
    reaches(&w, &other, "IDLE");
    w.rpc(&format!("archive-agents --ids {id}"));
    w.rpc(&format!("restore-agents --ids {id}"));
    reaches(&w, &id, "IDLE");
}

#[test]
fn odd_names_stay_text_and_each_pane_gets_its_callers_environment() {
    let mut w = World::new();
    if lacks_program("tmux") {
        return;
    }
    let odd = "#(touch ran) $(touch ran) 'x';";
    w.sh(r#"git -C repo worktree add -q -b odd "../#(touch ran) \$(touch ran) 'x';""#);
    w.configure(r#"workflows.default.command = 'echo "$RED$BLUE $PWD" > $ROOT/out; mv $ROOT/out $ROOT/$RED$BLUE; sleep 60;'"#);
    for (variable, colour) in [("RED", "red"), ("BLUE", "blue")] {
        w.unset("RED");
        w.set(variable, colour);
        has(
            &w.request("create-agent", json!({ "dir": odd, "name": odd }))["agent"],
            json!({ "name": odd, "error": "" }),
        );
        eventually(colour, || w.exists(colour));
        assert_eq!(w.sh(&format!("cat {colour}")), format!("{colour} {}", w.path(odd)));
    }
    assert_eq!(w.sh("find . -name ran"), "");
}

#[test]
fn twenty_at_once_all_start_are_read_in_one_call_and_leave_nobody_behind() {
    let w = World::new();
    if lacks_program("tmux") {
        return;
    }
    w.configure("workflows.default.command = 'echo ❯; sleep 120'");
    std::thread::scope(|scope| {
        (0..20).for_each(|_| {
            drop(scope.spawn(|| {
                has(&w.run_in("tree", "rpc create-agent --repo .").json()["agent"], json!({ "error": "" }))
            }))
        })
    });
    eventually("all are idle", || {
        each(&w.rpc("list-agents")["agents"], "state") == json!(vec!["AGENT_STATE_IDLE"; 20])
    });
    assert_eq!(w.calls_of("tmux", || drop(w.rpc("list-worktrees"))).len(), 1);
    assert_eq!(w.risks("tree"), json!([]), "the tmux server holds the directory that it was started from");

    let ids = each(&w.rpc("list-agents")["agents"], "id");
    w.request("archive-agents", json!({ "ids": ids }));
    has(&w.request("delete-agents", json!({ "ids": ids })), json!({ "deleted": ids }));
    assert_eq!(w.sh("git -C repo branch --list 'agent/*'"), "");
}

#[test]
fn a_retry_keeps_a_checkout_that_was_whole_when_its_hook_failed() {
    let w = World::new();
    w.sh("put repo/.git/hooks/post-checkout $'#!/bin/sh\\nexit 2'; chmod +x repo/.git/hooks/post-checkout");
    let (id, agent) = create(&w, "--repo repo");
    has(&agent, json!({ "state": "AGENT_STATE_FAILED_TO_CREATE" }));
    w.sh(&format!("cd {}; put a.txt staged; git add a.txt", dir(&agent)));
    has(&w.rpc(&format!("retry-agent --id {id}"))["agent"], json!({ "error": "" }));
    has(&w.get(dir(&agent)), json!({ "modified": ["a.txt"] }));
}

#[test]
fn archiving_ends_a_command_that_ignores_the_hang_up() {
    let w = World::new();
    if lacks_program("tmux") {
        return;
    }
    w.configure(r#"workflows.default.command = 'trap "" HUP; echo $$ >> $ROOT/hung; exec sleep 60'"#);
    let (id, _) = create(&w, "--repo repo");
    eventually("it runs", || w.hung_children() == 1);
    w.rpc(&format!("archive-agents --ids {id}"));
    assert_eq!(w.hung_children(), 0);
}
