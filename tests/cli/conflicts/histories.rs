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

#[track_caller]
fn finished(w: &World, name: &str) -> bool {
    w.get(name)["finished"].as_bool().unwrap()
}

#[test]
fn a_backport_is_known_whatever_its_target_is_called_and_however_it_got_there() {
    for (target, backport) in [
        ("PHP-8.2", "git worktree add -q -b fix ../fix origin/PHP-8.2; git -C ../fix cherry-pick main"),
        (
            "production",
            "git checkout -q -b ahead; put e 1; commit; git worktree add -q -b fix ../fix origin/production
            git -C ../fix cherry-pick ahead; git checkout -q main; squash ahead",
        ),
        (
            "old",
            "git worktree add -q -b first ../fix origin/old; cd ../fix; git branch -m fix; git cherry-pick main",
        ),
        (
            "acme",
            "git worktree add -q -b fix ../fix main; cd ../fix; git reset -q --hard origin/acme; git cherry-pick main",
        ),
        (
            "1.x",
            "git worktree add -q -b fix ../fix main; cd ../fix; git reset -q --hard origin/1.x; git cherry-pick main",
        ),
        (
            "1.x",
            "cd ../tree; git checkout -q -b fix main; put c 1; commit; git push -q origin HEAD:main
            git rebase -q --onto origin/1.x HEAD^; cd ../repo; git worktree move ../tree ../fix",
        ),
    ] {
        let w = World::new();
        w.sh(&format!(
            "cd repo; git push -q origin main:{target}; put d 1; advance; edit a.txt 2 fixed; advance; {backport}"
        ));
        has(&w.get("fix"), json!({ "baseRef": format!("origin/{target}"), "finished": false }));
        w.sh(&format!("git -C fix push -q origin HEAD:{target}"));
        assert!(finished(&w, "fix"), "{backport}");
    }
}

#[test]
fn a_fix_for_a_tagged_release_is_finished_once_it_is_tagged() {
    let w = World::new();
    w.sh("cd repo; git tag -am one v1.0; put d 1; advance; edit a.txt 2 fixed; advance
        git worktree add -q -b fix ../fix v1.0; git -C ../fix cherry-pick main");
    has(&w.get("fix --fetch"), json!({ "baseRef": "refs/tags/v1.0", "finished": false }));
    w.sh("git -C fix tag -am next v1.0.1");
    has(&w.get("fix"), json!({ "baseRef": "refs/tags/v1.0.1", "finished": true }));
}

#[test]
fn work_that_was_reverted_on_its_way_to_the_base_is_not_finished() {
    for landing in [
        "git merge -q --squash staging; advance",
        "git merge -q --no-ff -m release staging; git push -q origin main",
    ] {
        for (reverts, is_finished) in [("", false), ("git revert --no-edit HEAD", true)] {
            let w = World::new();
            w.sh(&format!(
                "cd tree; edit a.txt 3 mine; commit; cd ../repo; git checkout -q -b staging
                git merge -q --no-ff -m try feature; git revert --no-edit -m 1 HEAD; {reverts}
                edit a.txt 20 other; commit; git checkout -q main; {landing}"
            ));
            assert_eq!(finished(&w, "tree"), is_finished, "{reverts}; {landing}");
        }
    }
}

#[test]
fn a_reverted_merge_stays_undone_when_the_branch_is_merged_again_or_pulls() {
    const MERGE: &str = "git merge -q --no-ff -m merge feature";
    const REVERT: &str = "git revert --no-edit -m 1 first";
    for story in [
        format!("{REVERT}; (cd ../tree; put fix 1; commit); {MERGE}"),
        format!("(cd ../tree; put fix 1; commit); {MERGE}; {REVERT}"),
        format!("git -C ../tree merge -q main; {REVERT}"),
    ] {
        let w = World::new();
        w.sh(&format!(
            "cd tree; put new 1; commit; cd ../repo; {MERGE}; git tag first; {story}; git push -q origin main"
        ));
        assert!(!finished(&w, "tree"), "{story}");
        w.sh("cd repo; git checkout -q first -- new; advance");
        assert!(finished(&w, "tree"), "{story}");
    }
}

#[test]
fn a_branch_that_takes_back_its_own_merged_work_is_finished_once_that_has_landed() {
    for landing in ["squash", "git merge -q --no-ff -m again feature; git push -q origin main"] {
        let w = World::new();
        w.sh(&format!(
            "cd tree; put new 1; commit; git -C ../repo merge -q --no-ff -m merge feature
            git revert --no-edit HEAD; put other 1; commit; cd ../repo; {landing}"
        ));
        assert!(finished(&w, "tree"), "{landing}");
    }
}

#[test]
fn a_landing_that_a_forced_push_removed_does_not_live_on_in_the_local_base() {
    let w = World::new();
    w.sh("cd tree; put new 1; commit; cd ../repo; squash");
    assert!(finished(&w, "tree"));
    w.sh("git -C repo push -qf origin HEAD^:main");
    assert!(!finished(&w, "tree"));
}

#[test]
fn a_reviewer_may_revert_a_part_of_the_work_but_not_all() {
    for (reverted, is_finished) in [("HEAD", true), ("HEAD HEAD^", false)] {
        let w = World::new();
        w.sh(&format!(
            "cd tree; put one 1; commit; put two 2; commit; git tag mine; git revert --no-edit {reverted}; put three 3
            commit; git push -qu origin feature; git reset -q --hard mine; cd ../repo; squash origin/feature"
        ));
        assert_eq!(finished(&w, "tree"), is_finished, "{reverted}");
    }
}
