//! Histories in which work looks finished and is not: backports, reverts and forced pushes.

use crate::support::*;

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
    for w in [Some(World::new()), World::with_reftable()].into_iter().flatten() {
        w.sh("cd tree; put new 1; commit; cd ../repo; squash");
        assert!(finished(&w, "tree"));
        w.sh("git -C repo push -qf origin HEAD^:main");
        assert!(!finished(&w, "tree"));
    }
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
