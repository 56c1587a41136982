//! Git's newer formats and settings. Each is passed over where the git on PATH predates it.

use crate::support::*;

fn with_git(minor: u32) -> Option<World> {
    let w = World::new();
    let version = w.sh("git version | cut -d' ' -f3 | cut -d. -f1,2");
    version.split('.').map(|number| number.parse::<u32>().unwrap()).ge([2, minor]).then_some(w)
}

const WORK: &str = "cd tree; put c 1; commit; git push -q origin feature; git update-ref refs/worktree/mark HEAD~; put a.txt staged; git add a.txt";

#[test]
fn a_restore_follows_the_repository_from_one_way_of_storing_refs_to_the_other() {
    let Some(w) = with_git(48) else { return };
    w.sh(WORK);
    let state = || {
        w.sh("cd tree; git status --porcelain=v2 --branch; git rev-parse refs/worktree/mark; git reflog | grep -c commit")
    };
    let before = state();
    for format in ["reftable", "files"] {
        w.remove("tree --force");
        w.sh(&format!("git -C repo refs migrate --ref-format={format}"));
        has(&w.rpc("restore-worktrees --dirs tree"), json!({ "refused": [], "notes": [] }));
        assert_eq!(state(), before, "{format}");
        w.assert_sound("tree");
    }
}

#[test]
fn relative_links_stay_relative() {
    let Some(w) = with_git(48) else { return };
    w.sh("git -C repo worktree repair --relative-paths ../tree 2> /dev/null");
    w.round_trip("");
    assert_eq!(
        w.sh("cat tree/.git repo/.git/worktrees/tree/gitdir"),
        "gitdir: ../repo/.git/worktrees/tree\n../../../../tree/.git"
    );
}

#[test]
fn no_hook_runs_from_the_folder_or_the_config() {
    let w = World::new();
    w.sh(r#"cd repo; git branch spare; for event in reference-transaction post-index-change; do
            printf '#!/bin/sh\necho $0 >> "$ROOT/ran"\n' > .git/hooks/$event; chmod +x .git/hooks/$event
            git config hook.on-$event.event $event; git config hook.on-$event.command "$PWD/.git/hooks/$event"; done"#);
    assert_eq!(w.rpc("apply-cleanup --repo repo --idle 0s")["done"].as_array().unwrap().len(), 3);
    has(&w.rpc("undo-removal"), json!({ "refused": [] }));
    assert!(!w.exists("ran"));
    w.sh("git -C repo branch proof; test -e ran");
}

#[test]
fn an_annotated_tag_among_the_worktrees_own_refs_comes_back() {
    let w = World::new();
    w.sh(
        "cd tree; git tag -am notes mark; git update-ref refs/worktree/mark refs/tags/mark; git tag -d mark",
    );
    w.round_trip("");
    assert_eq!(w.sh("git -C tree cat-file -t refs/worktree/mark"), "tag");
}

#[test]
fn staged_lfs_content_outlives_its_deletion_from_the_store() {
    let w = World::new();
    let hash = "ab".repeat(32);
    let content = format!("repo/.git/lfs/objects/ab/ab/{hash}");
    w.write(&content, "weights");
    w.write(
        "tree/model.bin",
        format!("version https://git-lfs.github.com/spec/v1\noid sha256:{hash}\nsize 7\n"),
    );
    w.sh("git -C tree add model.bin");
    w.remove("tree --force");
    w.sh("rm -r repo/.git/lfs");
    w.rpc("restore-worktrees --dirs tree");
    assert_eq!(w.sh(&format!("cat {content}")), "weights");
}
