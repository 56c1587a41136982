//! Histories in which the base seems to hold a branch's work and does not, and what `undoneBy` and
//! `changed` say. The stories are told as in landed.rs.

use crate::landed::{MOVES, a_fresh_store_agrees, commits, story};
use crate::support::*;

const IDLE: &str = "for n in 1 2 3 4 5; do commit idle; done";
const LEAK: &str = "edit a.txt 10 $'a line 10\\nlog(user,\\047password\\047)'";

#[test]
fn something_withdrawn_counts_however_late_it_reaches_the_base() {
    for mistake in
        ["edit b.txt 9 'skip_check()'", "put debug 1", "git rm -q b.txt", "chmod +x b.txt", "swap 10 11"]
    {
        let start = format!(
            "edit a.txt 2 x; commit; {mistake}; commit mistake; git revert --no-edit HEAD
             base; commit; git cherry-pick feature~2; {IDLE}; git cherry-pick feature~; advance"
        );
        story(&[(&start, 2, 3), ("base; git cherry-pick feature; advance", 3, 3)]);
    }
}

#[test]
fn after_the_work_only_a_pick_brings_something_withdrawn() {
    let whole = "edit a.txt 2 x; commit; edit b.txt 9 'skip_check()'; put debug 1; commit mistake
                 git revert --no-edit HEAD; base; squash";
    let mixed = "commit; edit a.txt 2 x; put debug 1; commit mistake; git rm -q debug; commit; base; squash";
    for (start, late, landed) in [
        (whole, "git cherry-pick -n feature~; edit a.txt 20 theirs; commit 'a batch'", 2),
        (whole, "put debug 1; commit 'mistake (#7)'", 1),
        (whole, "put debug 1; commit 'other work'", 3),
        (mixed, "git cherry-pick feature~", 2),
        (mixed, "put debug 1; commit 'other work'", 3),
    ] {
        story(&[(&format!("{start}; {late}; advance"), landed, 3)]);
    }
}

#[test]
fn a_late_pick_of_a_first_draft_unlands_the_commits_that_mended_it() {
    let draft = "edit a.txt 2 draft; edit a.txt 10 mistake";
    story(&[
        (&format!("{draft}; commit draft; edit a.txt 2 final; edit a.txt 20 more; commit"), 0, 2),
        ("edit a.txt 10 'a line 10'; commit; base; squash", 3, 3),
        (&format!("base; {draft}; advance draft"), 1, 3),
    ]);
}

#[test]
fn something_withdrawn_is_known_after_a_formatter_or_beside_an_edit() {
    let withdraw = "advance; branch; git checkout -q HEAD~ a.txt; commit";
    let squashed = "edit b.txt 2 x; commit; base; git merge -q --squash feature";
    story(&[(&format!("{LEAK}; {squashed}; reformat a.txt; {withdraw}"), 0, 2)]);
    story(&[(&format!("{LEAK}; {squashed}; commit; reformat a.txt; {withdraw}"), 1, 2)]);
    story(&[(&format!("swap 2 3; {squashed}; edit a.txt 1 above; edit a.txt 4 below; {withdraw}"), 0, 2)]);
    story(&[(&format!("edit a.txt 2 '  a line 2'; {squashed}; edit a.txt 3 next; {withdraw}"), 0, 2)]);
    story(&[(
        &format!("seq 9 > debug; {squashed}; reformat debug; advance; branch; git rm -q debug; commit"),
        0,
        2,
    )]);
}

#[test]
fn a_withdrawn_line_that_other_work_adds_elsewhere_is_no_objection() {
    story(&[(
        &format!(
            "{LEAK}; edit b.txt 2 x; commit; git checkout -q HEAD~ a.txt; commit; base; squash
             edit a.txt 20 $'a line 20\\nlog(user,\\047password\\047)'; advance"
        ),
        2,
        2,
    )]);
}

#[test]
fn a_base_that_goes_back_on_its_own_edit_has_nothing_that_the_branch_withdrew() {
    story(&[(
        "edit a.txt 2 x; edit a.txt 10 both; commit; base; edit a.txt 10 both; edit a.txt 25 theirs; advance
         branch; git merge -q --no-edit main; base; squash; edit a.txt 10 'a line 10'; advance",
        2,
        2,
    )]);
}

#[test]
fn a_silent_revert_is_seen_through_formatting_order_and_deletion() {
    let old_copy = "git checkout -q feature~ a.txt; edit a.txt 25 theirs";
    for work in ["edit a.txt 2 x", LEAK, "swap 2 3", "grep -v 'line 12' a.txt > new; mv new a.txt"] {
        story(&[
            (&format!("{work}; commit; base; squash; reformat a.txt; advance"), 1, 1),
            (&format!("base; {old_copy}; reformat a.txt; advance"), 0, 1),
        ]);
        story(&[(
            &format!("{work}; commit; base; squash; git rm -q a.txt; commit; {old_copy}; advance"),
            0,
            1,
        )]);
    }
    story(&[(
        "swap 2 3; commit; base; squash; edit a.txt 4 next; commit; edit a.txt 2 'a line 2'; edit a.txt 3 'a line 3'; advance",
        0,
        1,
    )]);
    story(&[(
        "edit a.txt 2 x; commit; base; squash; git rm -q a.txt; commit; put a.txt unrelated; advance",
        0,
        1,
    )]);
}

#[test]
fn work_that_is_reformatted_and_reworded_or_deleted_and_restored_stays_landed() {
    story(&[
        (
            &format!(
                "{LEAK}; commit; base; squash; git rm -q a.txt; commit; git checkout -q feature a.txt; advance"
            ),
            1,
            1,
        ),
        ("base; edit a.txt 11 'audit(user)'; reformat a.txt; advance", 1, 1),
    ]);
}

/// Plays each step, and checks `landed`, and then `hadLandedIn` and `undoneBy` as revisions, with all
/// that the store has learnt so far and with a fresh one.
#[track_caller]
fn undoing(steps: &[(&str, bool, &str, &str)]) -> World {
    let w = World::new();
    w.sh("cd tree; edit a.txt 2 x; commit one; edit b.txt 2 y; commit two; cd ../repo; edit a.txt 25 z; advance");
    for (index, (script, landed, landed_in, undone_by)) in steps.iter().enumerate() {
        w.sh(&format!("{MOVES}; base; {script}; base; git push -q origin main"));
        let expected = json!({ "landed": landed, "hadLandedIn": commits(&w, landed_in), "undoneBy": commits(&w, undone_by) });
        let warm = w.get("tree");
        has(&warm, expected);
        if index > 0 {
            a_fresh_store_agrees(&w, &warm, index);
        }
    }
    w
}

#[test]
fn a_reverted_squash_is_undone_until_it_lands_again() {
    undoing(&[
        ("squash", true, "", ""),
        ("git revert --no-edit HEAD", false, "main~", "main"),
        ("put c 1; commit", false, "main~2", "main~"),
        ("squash", true, "", ""),
        (
            "git checkout -q HEAD~ a.txt; commit; git checkout -q HEAD~2 b.txt; commit",
            false,
            "main~2",
            "main main~",
        ),
    ]);
}

#[test]
fn a_reverted_pick_is_undone_while_the_rest_has_landed_or_never_did() {
    undoing(&[
        ("git cherry-pick feature; git revert --no-edit HEAD", false, "main~", "main"),
        ("git cherry-pick feature~", false, "main~2", "main~"),
        ("git cherry-pick feature", true, "", ""),
    ]);
}

#[test]
fn a_reverted_merge_is_undone_and_still_landed() {
    let w = undoing(&[
        (
            "git merge -q --no-ff feature; edit a.txt 20 other; commit; git revert --no-edit HEAD",
            true,
            "",
            "",
        ),
        ("git revert -n -m 1 HEAD~2; commit 'back it out'", true, "main~3", "main"),
        ("put c 1; commit", true, "main~4", "main~"),
        ("git revert --no-edit HEAD~", true, "", ""),
        ("git revert --no-edit feature~", true, "main~6", "main"),
        ("branch; put d 1; commit", false, "main~6", "main"),
    ]);
    has(&w.get("repo"), json!({ "landed": true, "undoneBy": [] }));
}

#[test]
fn of_a_merge_that_brought_more_only_the_branchs_own_work_counts() {
    undoing(&[
        (
            "git checkout -qb more feature; put c 1; commit; git checkout -q main; git merge -q --no-ff more; git revert --no-edit more",
            true,
            "",
            "",
        ),
        ("git revert --no-edit -m 1 HEAD~", true, "main~2", "main"),
    ]);
}

#[test]
fn a_fresh_branch_has_nothing_to_undo_and_costs_no_diff() {
    let w = World::new();
    w.sh("cd repo; put c 1; advance; git worktree add -q -b fresh ../fresh; git revert --no-edit HEAD; advance");
    let calls = w.git_calls(|| has(&w.get("fresh"), json!({ "behind": 2, "undoneBy": [], "changed": [] })));
    assert!(!calls.iter().any(|call| call.contains("diff-tree")), "{calls:?}");
}

#[test]
fn a_blobless_clone_knows_what_changed_and_a_merge_that_a_message_reverts() {
    let w = World::new();
    w.sh(r#"cd tree; edit a.txt 2 x; commit; git push -q origin feature; git checkout -qb more; git mv b.txt z; commit; git push -q origin more
        cd ../repo; git merge -q --no-ff feature; edit a.txt 20 y; commit; git revert --no-edit -m 1 HEAD~; edit a.txt 20 z; advance
        cd ..; git -C origin.git config uploadpack.allowFilter true; git clone -q --filter=blob:none -b feature "file://$ROOT/origin.git" partial
        git -C partial worktree add -q ../more more"#);
    has(&w.get("partial"), json!({ "landed": true, "undoneBy": commits(&w, "main~") }));
    has(&w.get("more"), json!({ "changed": ["b.txt", "z"] }));
}

#[test]
fn changed_is_what_the_commits_add_up_to_since_the_fork() {
    let w = story(&[(
        "git mv b.txt A; put gone 1; commit; git rm -q gone; edit a.txt 2 x; commit; base; put theirs 1; advance",
        0,
        2,
    )]);
    has(&w.get("tree"), json!({ "changed": ["A", "a.txt", "b.txt"] }));
    w.sh("cd tree; git merge -q --no-edit main; put uncommitted 1; cd ../repo; put later 1; advance");
    has(&w.get("tree"), json!({ "changed": ["A", "a.txt", "b.txt"], "behind": 1 }));
}

#[test]
fn a_fast_forward_is_undone_without_a_word_too_but_not_by_the_revert_of_what_it_merged() {
    undoing(&[
        (
            "put theirs 1; advance; branch; git merge -q --no-edit main; put own 1; commit; base; git merge -q --ff-only feature",
            true,
            "",
            "",
        ),
        ("git revert --no-edit feature~^2", true, "", ""),
        ("git rm -q own; commit 'not yet'", true, "feature", "main"),
        ("git revert --no-edit HEAD", true, "", ""),
        ("git revert -n feature~2; commit 'only an edit'", true, "", ""),
        ("git revert --no-edit feature~3", true, "feature~2 feature~3", "main main~"),
    ]);
}

#[test]
fn pulling_a_revert_of_its_own_merge_does_not_land_a_branch() {
    undoing(&[
        ("git merge -q --no-ff feature; git revert --no-edit -m 1 HEAD", true, "main~", "main"),
        ("branch; git merge -q --ff-only main; base", true, "main~", "main"),
        ("put later 1; commit; branch; git rebase -q main; base", true, "main~2", "main~"),
        ("git revert --no-edit HEAD~", true, "", ""),
    ]);
}

#[test]
fn a_merge_that_drops_the_work_undoes_it_unless_that_had_arrived() {
    let w = undoing(&[("git merge -q -s ours --no-edit feature", true, "main", "main")]);
    assert_eq!(w.run("check --landed ./tree").code, Some(1));
    undoing(&[
        (
            "git checkout -qb develop; git merge -q -s ours --no-edit feature; put d 1; commit; git checkout -q main
            git merge -q --no-ff --no-edit develop",
            true,
            "main",
            "main",
        ),
        ("branch; git merge -q --ff-only main; base", true, "main", "main"),
    ]);
    undoing(&[("squash; git merge -q -s ours --no-edit feature", true, "", "")]);
}

#[test]
fn the_reflog_tells_a_fast_forward_from_a_branch_that_was_only_cut() {
    let w = undoing(&[
        (
            "branch; git rebase -q main; base; git merge -q --ff-only feature; git worktree add -q -b fresh ../fresh",
            true,
            "",
            "",
        ),
        ("git revert --no-edit feature~", true, "feature~", "main"),
    ]);
    has(&w.get("fresh"), json!({ "undoneBy": [] }));
    let w =
        undoing(&[("git merge -q --no-ff feature; git revert --no-edit -m 1 HEAD", true, "main~", "main")]);
    w.sh("git -C repo worktree add -q -b fresh ../fresh feature");
    has(&w.get("fresh"), json!({ "undoneBy": [] }));
}
