//! What a plan takes, refuses and reports, and the facts that the pages draw from JSON.

use crate::support::*;

#[test]
fn a_bare_name_that_fits_two_repositories_deletes_neither_branch() {
    let w = World::new();
    w.sh("git clone -q origin.git other; for repo in repo other; do git -C $repo branch spare; done");
    w.get("other");
    w.get("repo");
    let done = w.rpc("apply-cleanup --idle 0s --only spare");
    has(&done, json!({ "done": [] }));
    mentions(&done["refused"][0]["reason"], "2 repositories");
    assert_eq!(
        each(&w.rpc("apply-cleanup --repo other --idle 0s --only spare")["done"], "target"),
        json!(["spare"])
    );
    w.sh("git -C repo show-ref -q refs/heads/spare");
}

#[test]
fn a_failure_is_never_called_nothing_to_clean() {
    let w = World::new();
    w.write(w.state().join("trash"), "in the way");
    for command in ["clean", "prune"] {
        let run = w.run_in("repo", &format!("{command} --idle 0s --yes"));
        mentions(&run.stdout, "failure");
        assert!(run.code == Some(1) && !run.stdout.contains("Nothing to"), "{run:?}");
    }
}

#[test]
fn a_removal_beside_a_clean_waits_for_it() {
    let w = World::new();
    w.sh("git -C repo worktree add -q ../zebra");
    // Once the clean has the trash, a removal of its last worktree starts and gets time to take its own locks.
    w.intercept(
        "git",
        r#"case "$*" in *pack-objects*|*update-ref*) mkdir "$ROOT/once" 2> /dev/null && {
             ("$KOMRAD" remove "$ROOT/zebra"; echo $? > "$ROOT/ended") > /dev/null 2>&1 < /dev/null & sleep 0.3; };; esac"#,
    );
    let done = w.rpc("apply-cleanup --repo repo --idle 0s --timeout 10s");
    has(&done, json!({ "refused": [] }));
    eventually("the removal ends", || w.exists("ended"));
    assert!(!w.exists("tree") && !w.exists("zebra"));
}

#[test]
fn the_plan_reads_each_env_a_fixed_number_of_times() {
    if lacks_program("strace") {
        return;
    }
    let w = World::new();
    let calls = |numbers: &str| -> usize {
        w.sh(&format!(
            r#"cd repo; for n in $(seq {numbers}); do git worktree add -q ../w$n; put ../w$n/.env KEY=$((n + 100)); done
               strace -f -e trace=%file -o ../calls "$KOMRAD" clean --idle 0s > /dev/null; grep -c '/w[0-9]*/.env"' ../calls"#
        ))
        .parse()
        .unwrap()
    };
    let (few, many) = (calls("1 3"), calls("4 12"));
    assert!(many <= 5 * few, "{few} calls, and {many} for four times the worktrees");
}

#[test]
fn a_dry_run_lists_the_worktrees_as_often_for_many_names_as_for_one() {
    let w = World::new();
    w.sh("cd repo; for n in 1 2 3 4; do git worktree add -q ../w$n; done");
    for command in ["drop", "remove"] {
        let listings = |names: &str| {
            let dry_run =
                || mentions(&w.run_in("repo", &format!("{command} --dry-run {names}")).stdout, "w1");
            w.git_calls(dry_run).iter().filter(|call| call.contains("worktree list")).count()
        };
        assert_eq!(listings("w1 w2 w3 w4"), listings("w1"), "{command}");
    }
}

#[test]
fn a_dry_run_keeps_to_the_time_limit_of_a_read() {
    let w = World::new();
    w.hang_git_on("status");
    for command in ["drop tree", "remove tree", "rpc remove-unowned-worktrees --dirs ../tree"] {
        let run = w.run_in("repo", &format!("{command} --dry-run --timeout 500ms"));
        mentions(&run.stderr, "time limit of 500ms");
    }
}

#[test]
fn json_has_the_conflicts_and_the_recent_use_that_the_table_shows() {
    let w = World::new();
    w.sh("cd repo; git worktree add -q ../other; git worktree add -q ../spare; edit ../tree/a.txt 2 mine; edit ../other/a.txt 2 theirs");
    let conflicts = json!({
        "withBase": [],
        "withWorktrees": [{ "dir": w.path("other"), "branch": "other", "paths": ["a.txt"] }],
        "unknown": null,
    });
    has(&w.get("tree --conflicts")["conflicts"], conflicts.clone());
    has(&w.get("tree"), json!({ "conflicts": null, "recent": null }));
    let rows = w.run_in("tree", "list --json").json()["worktrees"].take();
    assert_eq!(each(&rows, "branch"), json!(["other", "main", "spare", "feature"]));
    has(&rows[3], json!({ "conflicts": conflicts, "here": true }));
    has(&rows[2], json!({ "conflicts": null, "here": null, "detail": { "finished": true, "recent": true } }));
    w.backdate("spare");
    has(&w.get("spare"), json!({ "recent": false }));
}
