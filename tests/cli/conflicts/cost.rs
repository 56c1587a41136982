//! Cost follows the work: only the pairs whose edits may meet are merged.

use super::summary;
use crate::support::*;

impl World {
    /// How many merges git makes for a command in the primary checkout, and what that prints.
    fn count_merges(&self, command: &str) -> (usize, String) {
        let record = r#"case "$*" in *"merge-tree --stdin"*) tee -a "$ROOT/merged" | PATH=${PATH#*:} git "$@"; exit;; esac"#;
        self.intercept("git", record);
        self.sh(": > merged");
        let printed = self.run_in("repo", command).stdout;
        (self.sh("wc -l < merged").trim().parse().unwrap(), printed)
    }

    /// The forecast is this, and took so many merges.
    #[track_caller]
    fn foresees_by(&self, merges: usize, expected: &[&str]) {
        let (count, printed) = self.count_merges("conflicts --json");
        assert_eq!(summary(&serde_json::from_str(&printed).unwrap()), expected);
        assert_eq!(count, merges);
    }
}

#[test]
fn edits_of_one_file_take_no_merge_of_pairs_wherever_they_fork() {
    let w = World::new();
    w.scene(
        "work a a.txt 2; work b a.txt 4; base; edit a.txt 20 base; advance; cut c; edit a.txt 2 c
        base; edit a.txt 24 base; advance; cut d; edit a.txt 6 d; chmod +x a.txt
        work stale a.txt 20 main~2; edit a.txt 4 stale",
    );
    w.foresees_by(5, &["stale: a.txt", "a+c: a.txt"]);
    w.foresees_by(0, &["stale: a.txt", "a+c: a.txt"]);
    w.sh("cd d; edit a.txt 4 d");
    w.foresees_by(1, &["stale: a.txt", "a+c: a.txt", "b+d: a.txt"]);
}

#[test]
fn a_binary_file_always_conflicts_and_a_union_never() {
    let w = World::new();
    w.scene(
        r#"printf '\0\n' | cat - a.txt > image; cp a.txt whole; printf 'whole -merge\nb.txt merge=union\n' > .gitattributes; advance
        cut a; echo a | cat - image > new; mv new image; edit whole 2 a; edit b.txt 2 a
        cut b; echo b >> image; edit whole 20 b; edit b.txt 2 b"#,
    );
    w.foresees_by(2, &["a+b: image whole"]);
    w.scene("cd ../a; edit a.txt 2 a; cd ../b; edit a.txt 20 b; git config merge.default binary");
    w.foresees_by(2, &["a+b: a.txt image whole"]);
}

#[test]
fn attributes_that_land_first_rule_the_merge() {
    let w = World::new();
    w.scene("work a a.txt 2; put .gitattributes 'a.txt binary'; work b a.txt 20")
        .foresees_by(4, &["a+b: a.txt"]);
}

#[test]
fn one_worktrees_answer_takes_only_its_own_pairs() {
    let w = World::new();
    w.scene("work a a.txt 2; work b a.txt 3; for name in c d e; do cut $name; put new $name; done");
    let (merges, shown) = w.count_merges("show a");
    mentions(shown, "Conflicts: 1\n  with b: a.txt\n");
    // Each of the five into the base, and the adjacent edits in both orders.
    assert_eq!(merges, 7);
}
