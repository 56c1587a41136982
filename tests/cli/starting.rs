//! `start`, `attach`, `stop` and `path`, and agents whose commands keep records.

use crate::live_sessions::daemon;
use crate::live_sessions::records::{Process, Records};
use crate::support::*;

impl World {
    /// A program of that name, which writes its directory and its arguments to the file `ran`.
    fn stand_in(&self, program: &str, then: &str) {
        self.write("script", format!("#!/bin/sh\nprintf '%s|' \"$PWD\" \"$@\" > \"$ROOT/running\"; mv \"$ROOT/running\" \"$ROOT/ran\"\n{then}\n"));
        self.sh(&format!("mkdir -p bin; cp script bin/{program}; chmod +x bin/{program}"));
    }

    fn ran(&self) -> String {
        eventually("the program runs", || self.exists("ran"));
        self.sh("cat ran; rm ran")
    }

    fn start(&self, arguments: &[&str]) -> Run {
        self.komrad(&[&["start"], arguments].concat()).current_dir(self.path("repo")).output().unwrap().into()
    }

    fn only_agent(&self) -> Value {
        self.rpc("list-agents")["agents"][0].clone()
    }

    #[track_caller]
    fn agent_becomes(&self, state: &str) {
        eventually(state, || self.only_agent()["state"] == format!("AGENT_STATE_{state}"));
    }
}

#[test]
fn a_branch_is_made_fetched_or_taken_with_its_worktree() {
    let w = World::new();
    w.sh("cd repo; git branch parked; commit theirs; git push -q origin HEAD:theirs; git reset -q --hard HEAD~");
    for (branch, adopted) in [("fix/login", false), ("parked", true), ("theirs", true), ("feature", true)] {
        let agent = w.start(&[branch, "--json"]).json()["agent"].clone();
        has(&agent, json!({ "branch": branch, "name": branch, "adopted": adopted }));
        assert_eq!(
            w.run_in("repo", &format!("path {branch}")).stdout,
            format!("{}\n", agent["dir"].as_str().unwrap())
        );
        assert_eq!(w.sh(&format!("git -C {} branch --show-current", agent["dir"])), branch);
    }
    assert_eq!(w.sh("git -C repo rev-parse --abbrev-ref theirs@{u}"), "origin/theirs");
    mentions(w.start(&[]).stdout, "Made agent/");
}

#[test]
fn a_start_that_cannot_work_says_why_and_makes_nothing() {
    let w = World::new();
    for (arguments, words) in [
        (&["a..b"][..], "cannot be the name of a branch"),
        (&["HEAD"], "cannot be the name of a branch"),
        (&["feature/more"], "both the branches"),
        (&["origin/main"], "a remote's branch"),
        (&["main"], "primary checkout"),
        (&["new", "--", "hello"], "no command to give the prompt to"),
        (&["new", "--", &"x".repeat(100_001)], "at most 100000 bytes"),
    ] {
        let run = w.start(arguments);
        assert_eq!(run.code, Some(1), "{run:?}");
        mentions(run.stderr, words);
    }
    has(&w.rpc("list-agents"), json!({ "agents": [] }));
    mentions(w.run_in("repo", "stop feature").stderr, "has no agent");
    let absent = w.run_in("repo", "path absent");
    assert_eq!((absent.code, absent.stdout.as_str()), (Some(1), ""));
}

#[test]
fn a_prompt_is_one_argument_outlives_a_failed_setup_and_is_given_once() {
    let w = World::new();
    if lacks_program("tmux") {
        return;
    }
    w.stand_in("claude", "exec sleep 60");
    w.configure("[workflows.default]\nsetup = 'test -e $ROOT/ready'\ncommand = 'claude --fast'");
    let prompt = "--help; $(touch $ROOT/oops) `touch $ROOT/oops` #(touch oops) 'a' \"b\"\n* é\\";
    assert_eq!(w.start(&["task", "--", prompt]).code, Some(1));
    w.write("ready", "");
    mentions(w.start(&["task"]).stdout, "komrad attach task");
    let dir = w.sh(r#"cd repo; "$KOMRAD" path task"#);
    assert_eq!(w.ran(), format!("{dir}|--fast|--|{prompt}|"));
    mentions(w.start(&["task"]).stderr, "works there already");

    mentions(w.run_in("repo", "stop task").stdout, "Stopped task");
    has(&w.get(&dir)["worktree"], json!({ "fate": "WORKTREE_FATE_ARCHIVED" }));
    w.start(&["task"]);
    assert_eq!(w.ran(), format!("{dir}|--fast|"));
    assert_eq!(w.sh("find . -name oops"), "");
}

#[test]
fn attach_goes_to_the_pane_or_else_resumes_the_last_session() {
    let w = World::new();
    if lacks_program("tmux") {
        return;
    }
    mentions(w.run_in("repo", "attach feature").stderr, "no pane, and no session to resume");
    w.stand_in("claude", "exit 7");
    let (session, process) = (Records::new(&w, 1, "tree/src"), Process::start(&w));
    Records::new(&w, 2, "tree").codex_until("task_complete");
    w.sh("cd home/.codex; rm state_5.sqlite; touch -t 202001010000 sessions/*/*/*/*");
    session.claude_ended().claude_in(process.pid(), json!({}));
    mentions(w.run_in("repo", "attach feature").stderr, "open in another terminal");
    drop(process);
    assert_eq!(w.run_in("repo", "attach feature").code, Some(7));
    assert_eq!(w.ran(), format!("{}|--resume|{}|", session.dir, session.id));

    w.configure("workflows.default.command = 'echo in the pane; sleep 60'");
    w.start(&["feature"]);
    w.sh(r#"tmux -L outer -f /dev/null new -d -c "$ROOT/repo" "$KOMRAD" attach feature"#);
    eventually("it is attached", || w.sh("tmux -L outer capture-pane -p").contains("in the pane"));
}

#[test]
fn an_agent_takes_its_state_from_its_own_session_and_not_from_a_neighbour() {
    let w = World::new();
    if lacks_program("tmux") {
        return;
    }
    w.stand_in("claude", "echo $$ > \"$ROOT/pid\"; echo ❯; exec sleep 60");
    w.configure("workflows.default.command = 'claude'");
    w.start(&["feature"]);
    w.agent_becomes("IDLE");
    let neighbour = Process::start(&w);
    Records::new(&w, 1, "tree").claude_in(neighbour.pid(), json!({ "status": "waiting" }));
    has(&w.only_agent(), json!({ "state": "AGENT_STATE_IDLE" }));
    Records::new(&w, 2, "tree").claude_in(w.sh("cat pid").parse().unwrap(), json!({ "status": "busy" }));
    has(&w.only_agent(), json!({ "state": "AGENT_STATE_THINKING" }));
}

#[test]
fn stopping_codex_ends_the_turn_that_its_daemon_runs() {
    let w = World::new();
    if lacks_program("tmux") {
        return;
    }
    w.stand_in("codex", "exit");
    w.configure("workflows.default.command = 'codex'");
    w.start(&["feature"]);
    let session = Records::new(&w, 1, "tree");
    let _lock = session.codex_lock();
    let daemon = daemon::serve(&w, json!({ "cwd": session.dir, "status": { "type": "active" } }));
    eventually("the pane ends", || w.only_agent()["error"] != "");
    has(&w.only_agent(), json!({ "state": "AGENT_STATE_THINKING" }));
    assert_eq!(w.run_in("repo", "stop feature").code, Some(0));
    mentions(daemon.lock().unwrap().calls.join(" "), "turn/interrupt thread/archive thread/unarchive");
    session.is("IDLE");
}

#[test]
fn a_lost_socket_is_not_a_dead_pane() {
    let w = World::new();
    if lacks_program("tmux") {
        return;
    }
    w.configure("workflows.default.command = 'echo $$ >> $ROOT/hung; exec sleep 60'");
    let id = w.start(&["task", "--json"]).json()["agent"]["id"].as_str().unwrap().to_owned();
    eventually("it runs", || w.hung_children() == 1);
    // The world ends the server through this other name.
    w.sh("cd tmux-*; mv komrad moved");
    has(&w.only_agent(), json!({ "state": "AGENT_STATE_UNCERTAIN" }));
    mentions(&w.only_agent()["error"], "is lost, and its command is still running");
    mentions(w.fails("failed_precondition", &format!("retry-agent --id {id}")), "out of reach");
    assert_eq!(w.run_in("repo", "stop task").code, Some(0));
    assert_eq!(w.hung_children(), 0);
}

#[test]
fn attach_and_stop_reach_a_claude_in_the_background() {
    let w = World::new();
    let (session, process) = (Records::new(&w, 1, "tree"), Process::start(&w));
    let record = session.claude_in(process.pid(), json!({ "kind": "bg", "jobId": "9167a260" }));
    w.stand_in("claude", "echo busy >&2; exit 7");
    assert_eq!(w.run_in("repo", "attach feature").code, Some(7));
    assert_eq!(w.ran(), format!("{}|attach|9167a260|", session.dir));
    mentions(w.run_in("repo", "stop feature").stderr, "may work on: `claude stop 9167a260` failed: busy");

    w.stand_in("claude", &format!("kill {}; rm $ROOT/{record}", process.pid()));
    mentions(w.run_in("repo", "stop feature main").stderr, "has no agent");
    assert!(w.exists(&record));
    mentions(w.run_in("repo", "stop feature").stdout, &format!("Stopped the claude session {}", session.id));
    assert_eq!(w.ran(), "/|stop|9167a260|");
}

#[test]
fn stop_takes_several_names_and_ends_what_those_agents_left_running() {
    let w = World::new();
    if lacks_program("tmux") {
        return;
    }
    // With job control, the server gets a process group of its own.
    w.write("agent", "set -m; nohup sleep 60 > /dev/null 2>&1 & echo $! >> $ROOT/hung; exec sleep 60");
    w.configure("workflows.default.command = 'exec bash $ROOT/agent'");
    for name in ["feature", "second", "third"] {
        w.start(&[name]);
    }
    eventually("they run", || w.hung_children() == 3);
    let stranger = Process::running(w.command("cat").current_dir(w.path("tree")));
    let stopped = w.run_in("repo", "stop feature second --json").json();
    assert_eq!(each(&stopped["agents"], "name"), json!(["feature", "second"]));
    assert_eq!(w.hung_children(), 1);
    mentions(&w.get("tree")["risks"], &format!("of cat (pid {});", stranger.pid()));
    w.run_in("repo", "stop third");
}

#[test]
fn a_pane_tells_shift_enter_from_enter_and_passes_on_colours_the_mouse_and_the_clipboard() {
    let mut w = World::new();
    if lacks_program("tmux") {
        return;
    }
    w.set("COLORTERM", "truecolor");
    w.write(
        "agent",
        r"stty raw; printf '\033[>4;2m\033[38;2;1;2;3mready'; read -r keys; exec sleep 60"
            .replace("read -r keys", "dd bs=20 count=1 of=$ROOT/keys"),
    );
    w.configure("workflows.default.command = 'sh $ROOT/agent'");
    w.start(&["feature"]);
    w.write("outer.conf", "set -s extended-keys always");
    w.sh(r#"tmux -L outer -f outer.conf new -d -c "$ROOT/repo" "$KOMRAD" attach feature"#);
    eventually("it is shown", || w.sh("tmux -L outer capture-pane -p -e").contains("[38;2;1;2;3mready"));
    w.sh("tmux -L outer send-keys S-Enter");
    eventually("the key arrives", || w.exists("keys") && !w.sh("cat keys").is_empty());
    mentions(w.sh("cat keys"), "13");
    assert_eq!(
        w.sh("tmux -L outer display -p '#{mouse_any_flag}'; tmux -L komrad show -sv set-clipboard"),
        "1\non"
    );
}
