//! Random states of a worktree survive a removal, a gc and a restore.

use proptest::prelude::*;

use crate::support::*;

/// `$F` is a file's name and `$N` a number. A step that git refuses in that state is passed over.
const STEPS: [&str; 22] = [
    r#"put "$F" $N"#,
    r#"put "$F" $N; git add -f -- "$F""#,
    r#"put "$F" $N; git add -N -- "$F""#,
    r#"printf '\0\377\r\n%s' $N > "$F""#,
    r#"rm -- "$F""#,
    r#"git rm -q --cached -- "$F""#,
    r#"git mv -- "$F" moved$N"#,
    r#"chmod $((6 + N % 2))$((N % 8))0 -- "$F""#,
    r#"ln -sf -- elsewhere$N "$F""#,
    r#"ln -- "$F" twin$N"#,
    r#"git update-index --skip-worktree -- "$F"; put "$F" hidden$N"#,
    "mkdir -p empty/$N",
    "put node_modules/$N 1",
    "commit $N",
    "git checkout -q --detach",
    "git reset -q --soft HEAD~",
    "git stash -qu",
    "git write-tree",
    "edit a.txt 2 mine$N; commit; git merge main",
    "edit a.txt 2 mine$N; commit; put b.txt $N; git rebase --autostash main",
    "git bisect start",
    "git init -q scratch/clone; (cd scratch/clone; commit $N)",
];
const FILES: [&str; 8] =
    ["a.txt", "b.txt", "src/lib.py", ".env", "scratch/notes", "-rf", "é 漢", "new\nline"];

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn any_state_comes_back_equal(
        steps in prop::collection::vec((prop::sample::select(&STEPS[..]), prop::sample::select(&FILES[..])), 1..12),
        across_file_systems: bool,
    ) {
        let mut w = World::new();
        if across_file_systems {
            w.move_state_to_another_file_system();
        }
        let step = |(number, (script, file)): (usize, &(&str, &str))| format!("N={number} F='{file}'; {{ {script}; }} > /dev/null 2>&1 || true\n");
        w.sh(&format!("cd repo; edit a.txt 2 theirs; advance; cd ../tree\n{}", steps.iter().enumerate().map(step).collect::<String>()));
        w.round_trip("--force");
    }
}
