//! `komrad drop`, and the agents that it and `clean` take.

use crate::live_sessions::records::Process;
use crate::support::*;

impl World {
    /// `komrad start` in the primary checkout. Gives the directory.
    #[track_caller]
    pub fn started(&self, branch_and_flags: &str) -> String {
        let answer = self.run_in("repo", &format!("start --json {branch_and_flags}")).json();
        answer["agent"]["dir"].as_str().unwrap().to_owned()
    }

    pub fn local_branches(&self) -> String {
        self.sh("git -C repo for-each-ref --format='%(refname:short)' refs/heads | xargs")
    }

    /// The live ones, and then the archived.
    fn agent_names(&self) -> [Value; 2] {
        ["", "--archived"].map(|flag| each(&self.rpc(&format!("list-agents {flag}"))["agents"], "name"))
    }

    #[track_caller]
    fn succeeds(&self, line: &str) -> String {
        let run = self.run_in("repo", line);
        assert_eq!((run.code, run.stderr.as_str()), (Some(0), ""), "{}", run.stdout);
        run.stdout
    }

    #[track_caller]
    fn refuses(&self, line: &str) -> String {
        let page = self.page("repo", line).text;
        page.split_once("[exit status 1, standard error:]").unwrap_or_else(|| panic!("{page}")).1.to_owned()
    }

    fn is_running(&self, pid: impl std::fmt::Display) -> bool {
        self.sh(&format!("ps -o stat= -p {pid} || true")).starts_with(['S', 'R', 'D', 'T'])
    }
}

#[test]
fn one_drop_takes_attempts_of_every_kind_and_one_undo_brings_them_back() {
    let w = World::new();
    let first = w.started("first");
    w.sh(&format!(
        "cd {first}; put c 1; commit attempt; git push -qu origin first; put c 2; commit more
        cd $ROOT/tree; put PLAN.md 'never committed'; put package.json {{}}; installed . left-pad; edit a.txt 2 x
        cd ../repo; git checkout -qb bare; commit parked; git checkout -q main"
    ));
    let state = || {
        let of_branches = "git for-each-ref refs/heads; git config --get-regexp ^branch; git reflog --format=%gs bare | tail -2";
        (
            w.snapshot(&first),
            w.snapshot("tree"),
            w.sh(&format!("cd repo; {of_branches}")),
            w.rpc("list-agents"),
        )
    };
    let before = state();
    mentions(w.succeeds("drop first feature bare --dry-run"), "Nothing was changed.");
    assert_eq!(state(), before);

    assert_snapshot!("drop", w.page("repo", "drop first feature bare"));
    assert_eq!((w.exists(&first), w.exists("tree"), w.local_branches()), (false, false, "main".into()));
    assert_eq!(w.agent_names(), [json!([]), json!([])]);
    let only_here = each(&w.rpc("list-trash")["items"], "onlyHere").to_string();
    ["PLAN.md", "(more)", "(parked)"].into_iter().for_each(|last_copy| mentions(&only_here, last_copy));

    w.collect_garbage();
    w.succeeds("undo");
    assert_eq!(state(), before);
    w.assert_sound("tree");
}

#[test]
fn a_name_must_be_whole_and_this_repositorys_or_nothing_goes() {
    let w = World::new();
    w.sh(
        "git clone -q origin.git other; git -C other worktree add -q ../elsewhere; git -C other branch spare",
    );
    w.run_in("other", "list");
    mentions(w.refuses("drop feature feat"), "not_found: ");
    mentions(w.refuses("drop feature elsewhere"), "this repository has no 'elsewhere'");
    mentions(w.refuses("drop src"), "src");
    mentions(w.refuses("drop main"), "primary: ");
    assert_eq!((w.exists("tree"), w.local_branches()), (true, "feature main".into()));
    w.succeeds("drop other:elsewhere other:spare feature ../tree");
    assert_eq!((w.exists("elsewhere"), w.sh("git -C other branch")), (false, "* main".into()));
}

#[test]
fn a_long_lived_branch_and_a_locked_worktree_stay() {
    let w = World::new();
    w.sh("cd repo; git worktree add -q ../staging; git worktree lock ../tree");
    mentions(w.succeeds("drop staging"), "The branch staging stays: staging is a long-lived branch");
    mentions(w.refuses("drop staging"), "long-lived");
    mentions(w.refuses("drop feature"), "locked: ");
    assert_eq!((w.exists("staging"), w.exists("tree")), (false, true));
    assert_eq!(w.local_branches(), "feature main staging");
}

#[test]
fn the_branch_goes_with_a_worktree_that_is_rebasing_it_or_was_deleted_by_hand() {
    let w = World::new();
    w.sh("cd repo; git worktree add -q ../deleted; (cd ../deleted; commit); rm -r ../deleted
        edit a.txt 2 theirs; advance; cd ../tree; edit a.txt 2 mine; commit; git rebase main || true");
    let before = w.snapshot("tree");
    w.succeeds("drop feature deleted");
    assert_eq!((w.local_branches(), w.sh("git -C repo worktree list | wc -l").trim()), ("main".into(), "1"));
    w.collect_garbage();
    w.succeeds("undo");
    assert_eq!((w.snapshot("tree"), w.local_branches()), (before, "deleted feature main".into()));
}

#[test]
fn a_worktree_that_was_deleted_by_hand_is_known_by_its_path_too() {
    let w = World::new();
    w.sh("rm -r tree");
    w.succeeds("drop ../tree");
    assert_eq!((w.local_branches(), w.sh("git -C repo worktree list | wc -l").trim()), ("main".into(), "1"));
}

#[test]
fn a_process_is_ended_only_when_told_and_only_if_the_worktree_can_then_go() {
    let w = World::new();
    let stubborn = "trap '' TERM; touch ../ready; read -r _";
    let server = Process::running(w.command("bash").args(["-c", stubborn]).current_dir(w.path("tree/src")));
    let bystander = Process::start(&w);
    eventually("it has set its trap", || w.exists("tree/ready"));
    mentions(w.refuses("drop feature"), &format!("bash (pid {}); --kill", server.pid()));
    mentions(w.succeeds("drop feature --kill --dry-run"), &format!("End bash (pid {})", server.pid()));
    w.sh("git -C repo worktree lock ../tree");
    mentions(w.refuses("drop feature --kill"), "locked: ");
    assert!(w.is_running(server.pid()));

    w.sh("git -C repo worktree unlock ../tree");
    let done = w.run_in("repo", "drop feature --kill --json").json();
    assert_eq!(done["done"][0]["ended"], json!([format!("bash (pid {})", server.pid())]));
    assert_eq!(
        [w.exists("tree"), w.is_running(server.pid()), w.is_running(bystander.pid())],
        [false, false, true]
    );
}

#[test]
fn what_leads_into_a_worktree_refuses_it_even_with_kill() {
    let w = World::new();
    w.sh("put tree/hook 1; mkdir -p repo/.git/hooks; ln -s $ROOT/tree/hook repo/.git/hooks/pre-push");
    mentions(w.refuses("drop feature --kill"), "the git hook");
    assert!(w.exists("tree"));
}

#[test]
fn the_callers_shell_and_pipeline_may_stand_in_it_but_not_its_background_job() {
    let w = World::new();
    let said = w.sh(
        r#"cd tree/src; sleep 60 > /dev/null 2>&1 & "$KOMRAD" drop . 2>&1 || true; kill $!; wait $! || true
        "$KOMRAD" drop . 2>&1 | cat"#,
    );
    mentions(&said, "; --kill ends that first");
    mentions(&said, "Your shell's directory is gone");
    assert_eq!((w.exists("tree"), w.local_branches()), (false, "main".into()));
}

#[test]
fn a_running_agent_holds_its_worktree_from_clean_and_drop_stops_it() {
    if lacks_program("tmux") {
        return;
    }
    let w = World::new();
    w.configure(
        r#"workflows.default.command = 'echo $$ > "$ROOT/new"; mv "$ROOT/new" "$ROOT/pid"; exec cat'"#,
    );
    let dir = w.started("busy");
    eventually("its command runs", || w.exists("pid"));
    mentions(w.succeeds("clean --idle 0s --yes"), "komrad stop NAME");
    mentions(w.succeeds("drop busy"), "Ended agent busy");
    assert_eq!((w.exists(&dir), w.is_running("$(cat pid)")), (false, false));
    w.succeeds("undo");
    assert_eq!((w.exists(&dir), w.agent_names()), (true, [json!([]), json!(["busy"])]));
}

#[test]
fn clean_takes_an_agent_that_runs_nothing_and_undo_brings_back_its_record() {
    let w = World::new();
    let dirs = ["stopped", "plain", "open"].map(|name| w.started(name));
    dirs.iter().enumerate().for_each(|(place, dir)| drop(w.sh(&format!("cd {dir}; put {place} 1; commit"))));
    w.sh("cd repo; squash stopped; squash plain; put ../tree/new 1");
    w.succeeds("stop stopped");
    let agents = || [w.rpc("list-agents"), w.rpc("list-agents --archived")];
    let (before, [_, plain, _]) = (agents(), &dirs);
    has(&w.get(plain), json!({ "finished": true }));
    mentions(w.succeeds("clean --yes"), "Nothing to clean.");

    w.succeeds("clean --idle 0s --yes");
    assert_eq!(
        (w.local_branches(), w.agent_names()),
        ("feature main open".into(), [json!(["open"]), json!([])])
    );
    w.succeeds("undo");
    for (now, before) in agents().iter().zip(&before) {
        let rows = |answer: &Value| {
            std::collections::BTreeSet::from_iter(
                answer["agents"].as_array().unwrap().iter().map(Value::to_string),
            )
        };
        assert_eq!(rows(now), rows(before));
    }
    assert!(dirs.iter().all(|dir| w.exists(dir)));
}

#[test]
fn an_agent_whose_worktree_is_gone_goes_with_its_branch() {
    let w = World::new();
    let [removed, deleted, unlanded] =
        ["removed", "deleted", "unlanded --name third"].map(|name| w.started(name));
    w.sh(&format!(
        "put tree/new 1; cd {unlanded}; put c 1; commit; cd $ROOT/repo
        git worktree remove {removed}; git worktree remove {unlanded}; rm -r {deleted}"
    ));
    w.succeeds("clean --idle 0s --yes");
    assert_eq!(
        (w.local_branches(), w.agent_names()),
        ("feature main unlanded".into(), [json!(["third"]), json!([])])
    );
    w.succeeds("drop third");
    assert_eq!((w.local_branches(), w.agent_names()), ("feature main".into(), [json!([]), json!([])]));
    w.succeeds("undo");
    assert_eq!(w.agent_names(), [json!(["third"]), json!([])]);
}

#[test]
fn a_base_that_cannot_be_fetched_holds_only_its_own_worktree() {
    let w = World::new();
    w.sh("git clone -q --bare origin.git fork.git; cd repo; git remote add fork ../fork.git; git fetch -q fork");
    let held = w.started("held --base fork/main");
    w.sh("rm -r fork.git");
    let page = w.page("repo", "clean --fetch --idle 0s --yes").text;
    assert_eq!((w.exists(&held), w.exists("tree")), (true, false), "{page}");
    mentions(page, "cannot fetch the base");
}

#[test]
fn remove_says_that_an_agents_branch_goes() {
    let w = World::new();
    w.started("made");
    w.succeeds("stop made");
    mentions(w.succeeds("remove made --dry-run"), "Would delete the agent's branch made");
    mentions(w.succeeds("remove made"), "Deleted the agent's branch made");
    assert_eq!(w.local_branches(), "feature main");
}
