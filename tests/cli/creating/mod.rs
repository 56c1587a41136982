//! `new` and `setup`, with the real installers, and what a worktree borrows from another.

mod borrows;
mod checkout;
mod dependencies;
mod include;
mod interruptions;
mod lock_files;
mod projects;
mod setup;
mod start;

use crate::support::*;

struct Made {
    dir: String,
    notes: String,
}

impl World {
    /// Runs `komrad new` in the primary checkout.
    #[track_caller]
    fn made(&self, arguments: &str) -> Made {
        let run = self.run_in("repo", &format!("new {arguments}"));
        assert_eq!((run.code, run.stdout.lines().count()), (Some(0), 1), "{run:?}");
        Made { dir: run.stdout.trim_end().to_owned(), notes: run.stderr }
    }

    #[track_caller]
    fn refuses_to_make(&self, arguments: &str) -> String {
        let run = self.run_in("repo", &format!("new {arguments}"));
        assert_eq!((run.code, run.stdout.as_str()), (Some(1), ""), "{run:?}");
        run.stderr
    }

    #[track_caller]
    fn sh_in(&self, dir: &str, script: &str) -> String {
        self.sh(&format!("cd '{dir}'\n{script}"))
    }

    /// The ignored and untracked entries.
    fn extras(&self, dir: &str) -> String {
        self.sh_in(dir, "git status --short --ignored")
    }
}

#[test]
fn it_prints_the_directory_and_the_same_when_asked_again() {
    let w = World::new();
    let made = w.made("fix/cart");
    assert_eq!(made.dir, format!("{}/worktrees/repo-fix-cart", w.state().display()));
    assert_eq!(
        (made.notes.as_str(), w.sh_in(&made.dir, "git branch --show-current").as_str()),
        ("", "fix/cart")
    );
    has(&w.get(&made.dir), json!({ "risks": [], "borrows": [] }));
    has(&w.rpc("list-agents"), json!({ "agents": [] }));
    has(
        &w.rpc("create-worktree --repo tree --branch fix/cart"),
        json!({ "dir": made.dir, "created": false }),
    );
    assert_eq!(w.made("fix-cart").dir, format!("{}-2", made.dir));
    assert_eq!(w.made("feature").dir, w.path("tree"));
    assert_eq!(w.extras("repo"), "");
}

#[test]
fn calls_at_the_same_time_share_one_worktree_for_each_branch() {
    let w = World::new();
    w.sh(r#"git -C repo config komrad.setup 'echo ran >> "$ROOT/runs"'"#);
    let dirs = w.sh(r#"cd repo; for name in a b a b a b; do "$KOMRAD" new $name 2> /dev/null & done; wait"#);
    let distinct: std::collections::BTreeSet<&str> = dirs.lines().collect();
    assert_eq!((dirs.lines().count(), distinct.len()), (6, 2), "{dirs}");
    assert_eq!(w.sh("cat runs"), "ran\nran");
}

#[test]
fn new_start_and_the_hook_bring_the_same() {
    let w = World::new();
    w.sh(r#"cd repo; put .worktreeinclude .env; put package.json '{"dependencies":{"tool":"1"}}'; advance
        put .env 1; installed . tool; git config komrad.setup 'mkdir scratch; echo 1 > scratch/seeded'"#);
    let event = r#"{"hook_event_name": "WorktreeCreate", "name": "task", "cwd": "'"$PWD"'"}"#;
    for command in [
        r#""$KOMRAD" new one"#,
        r#""$KOMRAD" start two --json | sed -n 's/.*"dir": *"\([^"]*\)".*/\1/p'"#,
        &format!(r#"echo '{event}' | "$KOMRAD" hook"#),
    ] {
        let dir = w.sh_in("repo", command);
        assert_eq!(w.extras(&dir), "!! .env\n!! node_modules/\n!! scratch/", "{command}");
    }
}
