//! Ordinary histories that are easy to misread.

use crate::support::*;

fn forecast(w: &World) -> Value {
    w.rpc("forecast-conflicts --repo repo")
}

#[test]
fn a_landing_outlives_the_pulls_that_move_it_off_the_first_parents() {
    let w = World::new();
    w.sh("cd tree; edit a.txt 3 one; commit; edit a.txt 20 two; commit; cd ../repo; git branch first; git branch second
        edit a.txt 10 before; advance; squash; edit a.txt 3 improved; advance");
    for colleague in ["first", "second"] {
        w.sh(&format!("cd repo; git checkout -q {colleague}; put {colleague} 1; commit; git merge -q -m sync origin/main; git push -q origin HEAD:main"));
        has(&w.get("tree"), json!({ "landed": true, "finished": true }));
    }
    w.sh("cd repo; edit a.txt 3 'a line 3'; edit a.txt 20 'a line 20'; commit; git push -q origin HEAD:main");
    has(&w.get("tree"), json!({ "landed": false }));
}

#[test]
fn a_stack_is_merged_from_the_commit_that_its_lower_branch_has_rewritten() {
    const STACK: &str = "cd tree; edit a.txt 3 one; commit lower; edit a.txt 3 two; commit 'fixup! lower'
        git worktree add -q -b upper ../upper; (cd ../upper; edit a.txt 3 three; commit upper)";
    for (rewrite, conflicts) in [
        ("git rebase -q -i --autosquash main", 0),
        ("git reset -q --soft main; commit squashed", 0),
        ("git reset -q --hard main; edit a.txt 3 rival; commit", 1),
    ] {
        let w = World::new();
        w.sh(&format!("{STACK}; {rewrite}"));
        assert_eq!(forecast(&w)["pairs"].as_array().unwrap().len(), conflicts, "{rewrite}");
    }
    let w = World::new();
    w.sh("cd tree; edit a.txt 3 one; commit; git worktree add -q -b upper ../upper; (cd ../upper; edit b.txt 3 up; commit)
        edit a.txt 3 amended; git commit -qa --amend -m amended; cd ../repo; squash");
    has(&forecast(&w), json!({ "withBase": [], "order": [w.path("upper")] }));
    let advice = w.run_in("upper", "check --mergeable");
    assert_eq!(advice.code, Some(1));
    w.sh(&format!("cd upper; {}; $KOMRAD check --mergeable", advice.stdout.split('`').nth(1).unwrap()));
}

#[test]
fn a_release_branch_is_no_work_to_land_though_a_check_still_tries_it() {
    let w = World::new();
    w.sh(
        "cd tree; git branch -m release/1; edit a.txt 3 1.0.1; commit; cd ../repo; edit a.txt 3 2.0; advance",
    );
    has(&forecast(&w), json!({ "withBase": [], "order": [] }));
    assert_eq!(w.run_in("tree", "prompt --limit 60s").stdout, "clean ↑1 ↓1\n");
    assert_eq!(w.run_in("repo", "conflicts --file a.txt").stdout, "");
    assert_eq!(w.run_in("tree", "check --mergeable").code, Some(1));
}

#[test]
fn a_large_untracked_file_hides_no_other_conflict() {
    let w = World::new();
    w.sh("cd tree; edit a.txt 3 mine; commit; edit b.txt 3 mine; dd if=/dev/null of=capture bs=1048576 seek=40 2> /dev/null
        cd ../repo; edit a.txt 3 theirs; edit b.txt 3 theirs; advance");
    let found = forecast(&w);
    assert_eq!(each(&found["withBase"], "paths"), json!([["a.txt", "b.txt"]]));
    mentions(&found["unknown"][0]["reason"], "capture");
}

#[test]
fn a_file_that_a_program_would_merge_is_unknown() {
    let w = World::new();
    w.sh(r#"cd repo; git config merge.lock.driver "touch $ROOT/ran"; put .git/info/attributes 'a.txt merge=lock'
        git worktree add -q -b other ../other; cd ../tree; edit a.txt 3 mine; commit"#);
    has(&forecast(&w), json!({ "unknown": [] }));
    w.sh("cd other; edit a.txt 25 theirs; commit");
    mentions(&forecast(&w)["unknown"][0]["reason"], "merge driver");
    w.sh("cd repo; edit a.txt 3 theirs; advance");
    has(&forecast(&w), json!({ "withBase": [], "pairs": [], "order": [] }));
    assert_eq!((w.run_in("tree", "check --mergeable").code, w.exists("ran")), (Some(3), false));
}

#[test]
fn worktrees_with_the_very_same_uncommitted_file_are_all_judged() {
    let w = World::new();
    w.sh("cd repo; for n in 1 2 3 4 5 6; do git worktree add -q --detach ../w$n; : > ../w$n/empty; done");
    has(&forecast(&w), json!({ "unknown": [], "pairs": [] }));
}

#[test]
fn a_lower_branch_that_landed_in_another_form_and_is_gone_is_known_by_its_subject() {
    for (message, conflicts) in
        [("lower (#7)", 0), ("A title (#7)\n\n* lower\n\n* review", 0), ("other work", 1)]
    {
        let w = World::new();
        w.sh(&format!(
            "cd tree; edit a.txt 3 one; commit lower; git worktree add -q -b upper ../upper feature
            (cd ../upper; edit b.txt 3 up; commit); cd ../repo; git worktree remove ../tree; git branch -qD feature
            edit a.txt 3 reviewed; advance '{message}'"
        ));
        assert_eq!(forecast(&w)["withBase"].as_array().unwrap().len(), conflicts, "{message}");
    }
}
