//! Random states of a worktree survive a removal, a gc and a restore, also with work that arrives part-way.

use proptest::prelude::*;

use crate::support::*;

/// `$F` is a file's name and `$N` a number. A step that git refuses in that state is passed over.
const STEPS: [&str; 25] = [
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
    r#"put "scratch/$F" $N"#,
    r#"put package.json {}; put dist/.gitignore '*'; put "dist/$F" $N"#,
    r#"echo '*.log' >> .gitignore; put $N.log $N"#,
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

/// Gits that a removal runs: while it judges, while it saves, and last before it moves anything.
const MOMENTS: [&str; 3] = ["ignored=matching", "pack-objects", "update-ref"];

fn step((number, (script, file)): (usize, &(&str, &str))) -> String {
    format!("N={number} F='{file}'; {{ {script}; }} > /dev/null 2>&1 || true\n")
}

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn any_state_comes_back_equal_after_a_drop(
        steps in prop::collection::vec((prop::sample::select(&STEPS[..]), prop::sample::select(&FILES[..])), 1..12),
    ) {
        let w = World::new();
        w.sh(&format!("cd repo; edit a.txt 2 theirs; advance; cd ../tree\n{}", steps.iter().enumerate().map(step).collect::<String>()));
        let state = || (w.snapshot("tree"), w.sh("git -C repo for-each-ref refs/heads"));
        let before = state();
        has(&w.run("drop ./tree --json").json(), json!({ "refused": [] }));
        w.collect_garbage();
        has(&w.rpc("undo-removal"), json!({ "refused": [], "notes": [] }));
        prop_assert_eq!(state(), before);
        w.assert_sound("tree");
    }

    #[test]
    fn any_state_comes_back_equal(
        steps in prop::collection::vec((prop::sample::select(&STEPS[..]), prop::sample::select(&FILES[..])), 1..12),
        late in prop::option::of((prop::sample::select(&STEPS[..]), prop::sample::select(&FILES[..]), prop::sample::select(&MOMENTS[..]))),
        across_file_systems: bool,
    ) {
        let mut w = World::new();
        if across_file_systems {
            w.move_state_to_another_file_system();
        }
        w.sh(&format!("cd repo; edit a.txt 2 theirs; advance; cd ../tree\n{}", steps.iter().enumerate().map(step).collect::<String>()));
        let Some((script, file, moment)) = late else {
            w.round_trip("--force");
            return Ok(());
        };

        // The removal waits at that git while the work arrives.
        w.intercept("git", &format!(r#"case "$*" in *{moment}*) touch "$ROOT/waiting"; until [ -e "$ROOT/go" ]; do sleep 0.02; done;; esac"#));
        let expected = std::thread::scope(|scope| {
            let removal = scope.spawn(|| w.remove("tree --force --allow in-use"));
            eventually("the removal reaches that git", || w.exists("waiting"));
            w.sh(&format!("cd tree\n{}", step((99, &(script, file)))));
            let expected = w.snapshot("tree");
            w.write("go", "");
            has(&removal.join().unwrap(), json!({ "refused": [] }));
            expected
        });
        w.collect_garbage();
        has(&w.rpc("restore-worktrees --dirs tree"), json!({ "refused": [], "notes": [] }));
        prop_assert_eq!(w.snapshot("tree"), expected);
        w.assert_sound("tree");
    }
}
