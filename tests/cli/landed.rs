//! landedCommits, case by case. Each story starts in `tree`; `base` and `branch` move between the two.

use crate::support::*;

pub const MOVES: &str = r#"base() { cd "$ROOT/repo"; }; branch() { cd "$ROOT/tree"; }
    swap() { edit a.txt $1 "a line $2"; edit a.txt $2 "a line $1"; }
    reformat() { awk '{ gsub(/,/, ",\n\t\t"); gsub(/\047/, "\""); print "\t" $0 "\r" }' $1 > $1.new; mv $1.new $1; }; branch"#;
const TWO_COMMITS: &str = "edit a.txt 2 draft; put new.txt new; commit one; edit a.txt 2 final; commit two; base; edit a.txt 25 theirs; advance";

/// Plays each step, and checks (landed, ahead) after it, both with all that the store has learnt so
/// far and with a fresh one.
#[track_caller]
pub fn story(steps: &[(&str, i32, i32)]) -> World {
    let w = World::new();
    for (index, (script, landed, ahead)) in steps.iter().enumerate() {
        w.sh(&format!("{MOVES}; {}", script.replace("TWO_COMMITS", TWO_COMMITS)));
        let warm = w.get("tree");
        assert_eq!(
            (&warm["landedCommits"], &warm["ahead"], &warm["landed"]),
            (&json!(landed), &json!(ahead), &json!(landed == ahead)),
            "{script}"
        );
        if index > 0 {
            a_fresh_store_agrees(&w, &warm, index);
        }
    }
    w
}

/// For the steps after the first, whose store was fresh anyway.
#[track_caller]
pub fn a_fresh_store_agrees(w: &World, warm: &Value, step: usize) {
    let mut command = w.komrad(&["rpc", "get-worktree", "--dir", "tree"]);
    let cold =
        Run::from(command.env("XDG_STATE_HOME", w.path(&format!("cold{step}"))).output().unwrap()).json();
    for key in ["behind", "landed", "landedIn", "commits", "undoneBy", "hadLandedIn", "changed"] {
        assert_eq!(warm[key], cold[key], "{key} after step {step}");
    }
}

pub fn commits(w: &World, revisions: &str) -> Value {
    w.sh(&format!("git -C repo rev-parse {revisions}")).lines().collect()
}

#[test]
fn a_squash_lands_and_stays_landed_through_edits_and_renames() {
    let w = story(&[
        ("TWO_COMMITS", 0, 2),
        ("base; put unrelated 1; advance", 0, 2),
        ("base; squash", 2, 2),
        ("base; edit a.txt 2 'edited later'; advance", 2, 2),
        ("base; git mv a.txt moved.txt; git mv new.txt newer.txt; advance", 2, 2),
        ("base; git rm -q moved.txt; advance", 2, 2),
        ("edit b.txt 9 more; commit three", 2, 3),
    ]);
    let answer = w.get("tree");
    assert_eq!(answer["landedIn"], commits(&w, "main~3"));
    assert_eq!(each(&answer["commits"], "landed"), json!([false, true, true]));
}

#[test]
fn an_added_line_or_file_that_is_later_edited_or_renamed_is_not_reverted() {
    story(&[("echo added >> a.txt; commit; base; squash; edit a.txt 31 reworded; advance", 1, 1)]);
    story(&[(
        "seq 50 > new.txt; commit; base; squash; git mv new.txt other.txt; edit other.txt 1 x; advance",
        1,
        1,
    )]);
}

#[test]
fn a_batch_lands_each_branch_in_it_and_a_revert_can_take_one_out() {
    story(&[
        (
            "edit a.txt 2 one; commit; edit a.txt 3 two; commit; base; git merge -q --squash feature; edit a.txt 20 other; put c 1; advance",
            2,
            2,
        ),
        (
            "base; edit a.txt 20 'a line 20'; git rm -q c; advance \"This reverts commit $(git rev-parse HEAD).\"",
            2,
            2,
        ),
        ("base; edit a.txt 2 'a line 2'; edit a.txt 3 'a line 3'; edit a.txt 28 also; advance", 0, 2),
    ]);
}

#[test]
fn undoing_a_line_that_other_work_had_brought_too_is_an_edit() {
    story(&[(
        "edit a.txt 2 mine; edit a.txt 10 noise; commit; base; edit a.txt 10 noise; edit a.txt 20 theirs; advance; squash
         edit a.txt 10 'a line 10'; advance",
        1,
        1,
    )]);
}

#[test]
fn an_altered_or_incomplete_squash_proves_nothing() {
    story(&[("TWO_COMMITS; git merge -q --squash feature; edit a.txt 2 altered; advance", 0, 2)]);
    story(&[(
        "edit a.txt 2 x; edit b.txt 2 y; commit; base; edit a.txt 2 x; edit b.txt 20 z; advance",
        0,
        1,
    )]);
    story(&[("edit a.txt 2 same; commit; base; edit a.txt 12 same; advance", 0, 1)]);
    story(&[(
        "put src/lib.py $'if x:\\n    w()'; commit; base; put src/lib.py $'if x:\\nw()'; advance",
        0,
        1,
    )]);
}

#[test]
fn a_change_may_arrive_in_pieces() {
    let w = story(&[
        (
            "edit a.txt 2 x; edit a.txt 12 y; edit b.txt 2 z; commit; base; edit a.txt 2 x; advance; edit b.txt 2 z; advance",
            0,
            1,
        ),
        ("base; edit b.txt 2 since; advance; edit a.txt 12 y; advance", 1, 1),
    ]);
    assert_eq!(w.get("tree")["landedIn"], commits(&w, "main main~2 main~3"));
}

#[test]
fn a_branch_that_merged_its_base() {
    story(&[
        ("TWO_COMMITS; branch; git merge -q --no-edit main; edit b.txt 9 more; commit three", 0, 4),
        ("base; squash", 4, 4),
        ("git merge -q --no-edit main", 5, 5),
        (
            "base; put c 1; advance; branch; git merge -q --no-commit --no-ff main; put smuggled 1; commit",
            5,
            6,
        ),
    ]);
}

#[test]
fn a_stack_lands_from_the_bottom_even_if_the_base_edits_in_between() {
    story(&[
        (
            "TWO_COMMITS; git branch lower feature; branch; edit a.txt 10 upper; commit; edit a.txt 10 done; commit; base; squash lower",
            2,
            4,
        ),
        ("base; edit a.txt 2 'edited later'; advance", 2, 4),
        ("base; edit a.txt 10 done; advance", 4, 4),
    ]);
}

#[test]
fn a_rebase_lands_every_commit_and_a_revert_of_one_takes_that_one_out() {
    let w = story(&[
        (
            "for n in 2 10 18; do edit a.txt $n mine$n; commit $n; done; base; edit a.txt 28 x; advance; git cherry-pick ..feature; advance",
            3,
            3,
        ),
        ("base; git revert -n HEAD~3; advance 'back the first out'", 2, 3),
    ]);
    assert_eq!(each(&w.get("tree")["commits"], "landed"), json!([true, true, false]));
}

#[test]
fn a_pick_from_the_middle_counts_with_the_same_or_another_context() {
    for base_edit in ["edit b.txt 25 far", "edit b.txt 11 near"] {
        let script = format!(
            "TWO_COMMITS; {base_edit}; advance; branch; edit b.txt 9 fix; commit; put c 1; commit; base; git cherry-pick feature~; advance"
        );
        story(&[(&script, 1, 4), ("base; git revert --no-edit HEAD~; advance", 0, 4)]);
    }
}

#[test]
fn picks_that_only_move_lines_or_files() {
    story(&[("put c 1; commit; swap 2 9; commit; base; git cherry-pick feature; advance", 1, 2)]);
    story(&[(
        "put c 1; commit; swap 2 9; commit; base; edit a.txt 11 near; advance; git cherry-pick feature; advance",
        1,
        2,
    )]);
    story(&[(
        "edit a.txt 2 unlanded; commit; git mv a.txt z; commit; base; edit a.txt 20 x; advance; git cherry-pick feature; advance",
        1,
        2,
    )]);
}

#[test]
fn a_rebased_commit_that_only_moves_lines_or_brackets_can_be_reverted() {
    for faint in ["swap 2 6", "echo '}' >> a.txt"] {
        let script = format!(
            "{faint}; commit faint; edit a.txt 20 x; commit; base; put c 1; commit; git cherry-pick ..feature; advance"
        );
        story(&[(&script, 2, 2), ("base; git revert --no-edit HEAD~2; advance", 1, 2)]);
    }
}

#[test]
fn a_revert_of_what_landed_before_the_branch_merged_its_base() {
    story(&[(
        "edit a.txt 2 x; commit; base; squash; branch; git merge -q --no-edit main; edit b.txt 2 y; commit
         base; git revert --no-edit HEAD; git cherry-pick feature; advance",
        1,
        3,
    )]);
}

#[test]
fn an_inverse_patch_counts_beside_an_edit_in_steps_and_across_a_rename() {
    story(&[(
        "edit a.txt 2 x; commit; base; squash; edit a.txt 3 next; advance; edit a.txt 2 'a line 2'; advance",
        0,
        1,
    )]);
    story(&[
        (
            "edit a.txt 2 x; edit a.txt 10 y; commit; base; squash; edit a.txt 25 z; advance; edit a.txt 10 'a line 10'; advance",
            1,
            1,
        ),
        ("base; edit a.txt 2 'a line 2'; advance", 0, 1),
    ]);
    story(&[(
        "git mv a.txt z; commit; base; squash; edit z 20 x; advance; git revert -n HEAD~; advance",
        0,
        1,
    )]);
    story(&[(
        "edit a.txt 2 x; edit b.txt 2 y; commit; base; squash; git rm -q b.txt; advance; edit a.txt 2 'a line 2'; advance",
        0,
        1,
    )]);
}

#[test]
fn what_a_branch_withdrew_counts_against_it_wherever_it_landed() {
    let long_lived =
        "edit a.txt 2 x; commit; base; squash; for n in 1 2 3 4; do put c $n; advance; done; branch";
    story(&[(
        &format!("{long_lived}; edit a.txt 10 bad; commit; base; squash; branch; git revert --no-edit HEAD"),
        2,
        3,
    )]);
    story(&[(
        &format!(
            "{long_lived}; put debug 1; commit; base; git cherry-pick feature; advance; branch; git rm -q debug; commit"
        ),
        2,
        3,
    )]);
    story(&[(
        "edit a.txt 2 x; swap 10 14; commit; base; edit a.txt 25 y; advance; squash; branch; git checkout -q HEAD~ a.txt; edit a.txt 2 x; commit",
        1,
        2,
    )]);
    story(&[(
        "edit a.txt 2 x; commit; base; put c 1; advance; branch; git merge -q --no-commit main; put debug 1; commit; base; squash; branch; git rm -q debug; commit",
        2,
        3,
    )]);
    story(&[(
        "edit a.txt 2 x; edit a.txt 10 bad; commit; base; git merge -q --squash feature; edit a.txt 11 next; advance; branch; edit a.txt 10 'a line 10'; commit",
        0,
        2,
    )]);
}

#[test]
fn a_revert_by_message_or_by_patch_undoes_a_landing_until_the_next() {
    let w = story(&[
        ("TWO_COMMITS; squash; git revert --no-edit HEAD; advance", 0, 2),
        ("base; squash", 2, 2),
        ("base; git revert -n HEAD; git commit -qm 'back it out'; git push -q origin main", 0, 2),
        ("base; git revert --no-edit HEAD; git push -q origin main", 2, 2),
    ]);
    assert_eq!(w.get("tree")["landedIn"], commits(&w, "main"));
}

#[test]
fn a_revert_counts_after_an_edit_or_a_rename_and_from_a_side_branch() {
    let edited = "TWO_COMMITS; squash; landed=$(git rev-parse HEAD); edit a.txt 2 edited; advance";
    story(&[(
        &format!("{edited}; edit a.txt 2 'much as before'; advance \"This reverts commit $landed.\""),
        0,
        2,
    )]);
    story(&[(
        "TWO_COMMITS; squash; git mv a.txt moved.txt; edit moved.txt 15 x; advance; git revert -n HEAD~; advance",
        0,
        2,
    )]);
    story(&[(
        "TWO_COMMITS; squash; git checkout -qb undo; git revert --no-edit HEAD; git checkout -q main; git merge -q --no-ff undo; advance",
        0,
        2,
    )]);
    story(&[
        ("TWO_COMMITS; squash; git rm -q new.txt; advance", 2, 2),
        ("base; edit a.txt 2 'a line 2'; advance", 0, 2),
    ]);
}

#[test]
fn a_branch_that_takes_back_part_of_what_landed_has_not_landed() {
    story(&[
        ("TWO_COMMITS; squash; branch; git rm -q new.txt; commit", 2, 3),
        ("base; git rm -q new.txt; advance", 3, 3),
    ]);
    story(&[(
        "edit a.txt 2 x; edit a.txt 12 y; commit; base; edit a.txt 25 z; advance; squash; branch; edit a.txt 12 'a line 12'; commit",
        1,
        2,
    )]);
    story(&[(
        "edit a.txt 2 x; commit; edit a.txt 12 y; commit; base; put c 1; commit; git cherry-pick ..feature; advance; branch; git revert --no-edit HEAD",
        2,
        3,
    )]);
}

#[test]
fn nothing_proves_nothing() {
    story(&[(
        "edit a.txt 2 idea; commit; git revert --no-edit HEAD; base; edit a.txt 25 x; advance; git revert --no-edit HEAD; advance",
        0,
        2,
    )]);
    story(&[("commit empty; base; advance 'another empty one'", 0, 1)]);
}

#[test]
fn renames_before_the_landing_on_either_side() {
    story(&[("TWO_COMMITS; git mv a.txt moved.txt; advance", 0, 2), ("base; squash", 2, 2)]);
    story(&[
        ("git mv a.txt moved.txt; edit moved.txt 2 x; commit; base; edit a.txt 25 y; advance", 0, 1),
        ("base; squash", 1, 1),
    ]);
    story(&[(
        "git mv a.txt z; commit; base; git merge -q --squash feature; edit z 20 batched; advance",
        1,
        1,
    )]);
    story(&[
        ("git rm -q a.txt; commit; base; git mv a.txt moved.txt; advance", 0, 1),
        ("base; git rm -q moved.txt; advance", 1, 1),
    ]);
}

#[test]
fn modes_symlinks_and_binary_files() {
    story(&[
        (
            "chmod +x a.txt; ln -s b.txt link; printf '\\0one' > blob; commit; base; edit a.txt 9 x; ln -s b.txt link; printf '\\0two' > blob; advance",
            0,
            1,
        ),
        ("base; printf '\\0one' > blob; advance", 0, 1),
        ("base; chmod +x a.txt; advance", 1, 1),
    ]);
}

#[test]
fn the_users_merge_drivers_and_diff_settings_play_no_part() {
    let settings = r#"git config --global merge.ours.driver "touch $ROOT/driver-ran"; git config merge.default ours
        git config diff.external "touch $ROOT/driver-ran"; git config diff.noprefix true; git config color.ui always
        put "$ROOT/repo/.git/info/attributes" '* merge=ours'; put "$ROOT/home/.config/git/attributes" '* merge=union'"#;
    let w = story(&[(
        &format!(
            "edit a.txt 2 x; edit a.txt 12 y; commit; base; edit a.txt 2 y; edit a.txt 12 x; advance; {settings}"
        ),
        0,
        1,
    )]);
    assert!(!w.exists("driver-ran"));
}

#[test]
fn a_landing_in_a_merge_or_thousands_of_commits_back() {
    let many = r#"for n in $(seq 2500); do printf 'commit refs/heads/main\ncommitter T <t@example.com> %d +0000\ndata 0\n' $((CLOCK + n))
        [ $n != 1 ] || echo 'from refs/heads/main^0'; printf 'M 100644 inline a.txt\ndata <<.\n%d\n.\n' $n; done | git fast-import --quiet; git push -q origin main"#;
    story(&[(
        &format!(
            "TWO_COMMITS; git checkout -qb queue; git merge -q --squash feature; commit; git checkout -q main; git merge -q --no-ff queue; {many}"
        ),
        2,
        2,
    )]);
}

#[test]
fn a_repeated_question_is_free_and_a_moved_base_costs_only_its_new_commits() {
    let w = story(&[("TWO_COMMITS; squash", 2, 2)]);
    let about_history = |w: &World| -> Vec<String> {
        let calls = w.git_calls(|| has(&w.get("tree"), json!({ "landedCommits": 2 })));
        let is_history = |call: &String| {
            ["rev-list", "diff-tree", "cat-file", "merge-tree", "cherry"]
                .iter()
                .any(|word| call.contains(word))
        };
        calls.into_iter().filter(is_history).collect()
    };
    assert_eq!(about_history(&w), [""; 0]);
    let range = w.sh("cd repo; put other 1; advance; echo $(git rev-parse main~)..$(git rev-parse main)");
    let calls = about_history(&w);
    // Which refs hold which commits, asked with `rev-list --stdin`, can change with any ref that moves.
    let calls: Vec<_> =
        calls.iter().filter(|call| !(call.contains("rev-list") && call.contains("--stdin"))).collect();
    assert!(calls.len() == 2 && calls[0].contains(&range) && calls[1].contains("diff-tree"), "{calls:?}");
    w.sh("cd repo; git merge -q --no-edit feature~ -s ours; git push -q origin main");
    has(&w.get("tree"), json!({ "ahead": 1, "behind": 4 }));
}
