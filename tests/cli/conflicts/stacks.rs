//! Landed work, stacks and bases.

use super::{names, summary};
use crate::support::*;

#[test]
fn work_that_has_landed_is_not_blamed() {
    let w = World::new();
    w.scene(
        "work gone a.txt 2; work partly a.txt 10; work dirty a.txt 20; work pulled b.txt 10
        base; for name in gone partly dirty pulled; do squash $name; done
        for line in 2 10 20; do edit a.txt $line base; done; edit b.txt 10 base; advance
        cd ../partly; edit b.txt 2 partly; commit; cd ../dirty; edit b.txt 25 dirty
        cd ../pulled; git merge -q -X theirs main > /dev/null; edit b.txt 10 again; commit
        work fresh a.txt 10; edit a.txt 20 fresh; work rival b.txt 2",
    );
    let forecast = w.foresees(&["partly+rival: b.txt"]);
    assert_eq!(names(&forecast["order"]), ["dirty", "fresh", "pulled", "partly", "rival"]);
    w.sh("cd partly; edit a.txt 10 later");
    w.foresees(&["partly: a.txt", "partly+rival: b.txt"]);
}

#[test]
fn a_stack_lands_from_the_bottom_however_its_lower_branch_moves() {
    let w = World::new();
    w.scene("work lower a.txt 2; work higher a.txt 2 lower");
    let moves = [
        "true",
        "edit a.txt 10 uncommitted",
        "commit more",
        "git reset -q HEAD~; git commit -qa --amend -m reworded",
        "base; edit a.txt 20 base; advance; cd ../lower; git rebase -q main",
        "cd ../higher; edit b.txt 2 uncommitted",
    ];
    for change in moves {
        let forecast = w.scene(&format!("cd ../lower; {change}")).foresees(&[]);
        assert_eq!(names(&forecast["order"]), ["lower", "higher"], "{change}");
    }
    w.sh("cd lower; edit a.txt 2 reconsidered");
    w.foresees(&["higher+lower: a.txt"]);
}

#[test]
fn a_stack_survives_a_rebase_of_its_upper_branch_and_a_squash_of_its_lower() {
    let w = World::new();
    w.scene("work lower a.txt 2; work higher a.txt 2 lower; cut apart lower");
    w.scene("edit b.txt 2 base; advance; cd ../higher; git rebase -q main");
    assert_eq!(names(&w.foresees(&[])["order"]), ["lower", "apart", "higher"]);
    assert_eq!(names(&w.scene("squash lower").foresees(&[])["order"]), ["higher"]);
}

#[test]
fn two_versions_of_one_commit_are_rivals() {
    let w = World::new();
    w.scene("work one a.txt 2; cut two one; edit a.txt 2 two; git commit -qa --amend -m two");
    w.foresees(&["one+two: a.txt"]);
}

#[test]
fn only_worktrees_with_the_same_base_are_compared() {
    let w = World::new();
    w.scene(
        "git config extensions.worktreeConfig true; git branch release; edit b.txt 2 base; advance
        work lower a.txt 2; work fix a.txt 2 release; edit b.txt 2 fix; git config --worktree komrad.base release
        work higher a.txt 2 lower; git config --worktree komrad.base lower",
    );
    assert_eq!(names(&w.foresees(&[])["order"]), ["fix", "lower", "higher"]);
    let forecast = w.rpc("forecast-conflicts --repo repo --base main");
    assert_eq!(summary(&forecast), ["fix: b.txt", "fix+higher: a.txt", "fix+lower: a.txt"]);
}
