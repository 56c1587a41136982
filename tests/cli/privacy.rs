//! Nothing of a user's reaches another user, and no name is run as a command.

use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::process::{Child, Stdio};

use rustix::process::{Pid, Signal, kill_process};

use crate::support::*;

fn can_change_user() -> bool {
    !lacks_program("setpriv") && !lacks_program("curl") && rustix::process::geteuid().is_root()
}

#[test]
fn the_server_answers_another_user_only_with_the_token() {
    if !can_change_user() {
        return;
    }
    let w = World::new();
    let server = Server::start(&w, &[]);
    let status = |user: u32, route: &str, header: &str| {
        w.sh(&format!(
            "cd /; setpriv --reuid {user} curl -qso /dev/null -w '%{{http_code}}' -H '{header}' -d '{{}}' \
             -H 'Content-Type: application/json' http://{}{route}",
            server.address
        ))
    };
    let (read, token) = (format!("{WORKTREES}/ListTrash"), format!("Authorization: {}", server.bearer));
    for route in [&read, "/mcp", "/unknown"] {
        assert_eq!([status(65534, route, "A: b"), status(1234, route, "A: b")], ["401", "401"], "{route}");
    }
    assert_eq!([status(0, &read, "A: b"), status(1234, &read, &token)], ["200", "200"]);
}

/// There its own id reads like that of every other user.
#[test]
fn a_server_whose_user_is_not_mapped_needs_the_token() {
    let mut w = World::new();
    if !w.command("unshare").args(["--user", "true"]).status().is_ok_and(|status| status.success()) {
        return;
    }
    w.launch_with(&["unshare", "--user"]);
    let (server, read) = (Server::start(&w, &[]), format!("{WORKTREES}/ListTrash"));
    assert_eq!(server.post(&read, "{}", &[]).0, 401);
    assert_eq!(server.post(&read, "{}", &[("Authorization", &server.bearer)]).0, 200);
}

/// Uncommitted work that conflicts with the base. No merge ends while the file `hold` is there.
fn with_merges_held() -> World {
    let mut w = World::new();
    w.sh("mkdir tmp; touch hold; cd repo; edit a.txt 2 theirs; advance; cd ../tree; edit a.txt 2 mine");
    w.set("TMPDIR", w.path("tmp"));
    w.intercept(
        "git",
        r#"case "$*" in *merge-tree*) touch "$ROOT/merging"; while [ -e "$ROOT/hold" ]; do sleep 0.05; done;; esac"#,
    );
    w
}

fn start_merging(w: &World) -> Child {
    w.sh("rm -f merging");
    let child = w.komrad(&["conflicts"]).current_dir(w.path("repo")).stdout(Stdio::null()).spawn().unwrap();
    eventually("a merge begins", || w.exists("merging"));
    child
}

fn end(mut child: Child, signal: Signal) {
    kill_process(Pid::from_child(&child), signal).unwrap();
    child.wait().unwrap();
}

fn temporary(w: &World) -> Vec<PathBuf> {
    std::fs::read_dir(w.path("tmp")).unwrap().map(|entry| entry.unwrap().path()).collect()
}

#[test]
fn a_scratch_repository_is_private_and_is_swept_once_its_call_was_killed() {
    let w = with_merges_held();
    let first = start_merging(&w);
    let in_use = temporary(&w);
    assert!(!in_use.is_empty());
    assert!(in_use.iter().all(|dir| dir.metadata().unwrap().permissions().mode() & 0o077 == 0));
    let second = start_merging(&w);
    assert!(in_use.iter().all(|dir| dir.exists()), "a running call keeps its own");
    end(first, Signal::KILL);
    end(second, Signal::KILL);

    w.sh("rm hold; mkdir -m 700 tmp/komrad-scratch-notes mine; put mine/a 1; ln -s ../mine tmp/komrad-scratch-0123456789ab");
    mentions(w.run_in("repo", "conflicts").stdout, "a.txt");
    assert_eq!(w.sh("ls tmp; cat mine/a"), "komrad-scratch-0123456789ab\nkomrad-scratch-notes\n1");
}

#[test]
fn a_signal_or_a_time_limit_leaves_no_scratch_repository() {
    let w = with_merges_held();
    end(start_merging(&w), Signal::TERM);
    eventually("the signal has cleared up", || temporary(&w).is_empty());
    w.run_in("repo", "conflicts --timeout 1s");
    assert_eq!(temporary(&w), [] as [PathBuf; 0]);
    w.run("prompt --limit 1s tree");
    w.sh("rm hold");
    eventually("the late prompt has cleared up", || temporary(&w).is_empty());
}

#[test]
fn the_state_folder_is_private_whatever_the_umask() {
    let w = World::new();
    w.configure("workflows.default.setup = 'echo secret'");
    w.sh(r#"umask 0; mkdir -p home/.local/state/komrad; cd repo; put ../tree/.env secret
        "$KOMRAD" list; "$KOMRAD" rpc create-agent --repo .; "$KOMRAD" remove --force ../tree"#);
    let entries = std::fs::read_dir(w.state()).unwrap().map(|entry| entry.unwrap().path());
    let open: Vec<_> =
        entries.filter(|it| it.metadata().unwrap().permissions().mode() & 0o077 != 0).collect();
    assert_eq!(open, [] as [PathBuf; 0]);
}

#[test]
fn a_remotes_credentials_are_in_no_error_and_no_log() {
    let w = World::new();
    w.intercept("git", r#"case "$*" in *" fetch "*) echo "fatal: could not read Password for 'https://s3cret@forge.invalid'" >&2; exit 128;; esac"#);
    let run = w.run("rpc get-worktree --dir tree --fetch --verbose");
    let said = run.stdout + &run.stderr;
    mentions(&said, "https://***@forge.invalid");
    assert!(!said.contains("s3cret"), "{said}");
}

#[test]
fn a_suggested_command_runs_nothing_from_a_name_in_any_shell() {
    let w = World::new();
    w.sh(r#"cd repo; git worktree add -q -b odd "../a\\'; touch ran; #\$(touch ran)""#);
    for shell in ["sh", "bash", "zsh", "fish"].into_iter().filter(|shell| !lacks_program(shell)) {
        w.sh("cd repo; git worktree lock ../a*");
        let refusal = w.run_in("repo", "remove odd");
        let said = refusal.stdout + &refusal.stderr;
        let advice = said.split('`').find(|part| part.starts_with("git worktree unlock")).expect(&said);
        let status = w.command(shell).args(["-c", advice]).current_dir(w.path("repo")).status().unwrap();
        assert!(status.success() && !w.exists("repo/ran"), "{shell}: {advice}");
    }
}

#[test]
fn the_tmux_recipe_shows_the_worktree_and_runs_nothing_from_a_folders_name() {
    if lacks_program("tmux") {
        return;
    }
    let w = World::new();
    let manual = std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/docs/prompt.md")).unwrap();
    let recipe = manual.lines().filter(|line| line.starts_with("set -g status-"));
    w.write("tmux.conf", recipe.collect::<Vec<_>>().join("\n") + "\nset -g status-interval 1\n");
    w.sh(r#"mkdir -p bin; ln -s "$KOMRAD" bin/komrad; put tree/new 1
        name=$'tree/é\ntouch\tran\n$(touch ran)"\';touch ran;#(touch ran)'; mkdir "$name"; ln -s "$name" place
        tmux -L outer -f /dev/null new-session -d -x 120 'cd -P place && TMUX= tmux -L inner -f "$ROOT/tmux.conf" new-session sleep 60'"#);
    eventually("the status line shows", || w.sh("tmux -L outer capture-pane -p").contains("dirty:1"));
    assert_eq!(w.sh("find . -name ran"), "");
}

#[test]
fn a_prompt_is_on_no_command_line_of_komrads_making() {
    if lacks_program("tmux") {
        return;
    }
    let w = World::new();
    w.configure(r#"workflows.default.command = 'echo "$1" > $ROOT/given; ps -ww -o args= -p $$ > $ROOT/shown; sleep 60'"#);
    w.sh(r#"cd repo; "$KOMRAD" start job -- s3cret"#);
    eventually("the command runs", || w.sh("cat shown 2> /dev/null || true").contains("sleep"));
    assert_eq!(w.sh("grep -l s3cret given shown"), "given");
}
