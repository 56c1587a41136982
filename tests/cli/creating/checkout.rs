//! What git keeps elsewhere than in the commit.

use crate::support::*;

#[test]
fn submodules_are_filled_or_named() {
    let w = World::new();
    w.sh(r#"for name in inner library; do git init -q $name; (cd $name; put $name.txt 1; commit); done
        cd library; git submodule -q add "$ROOT/inner"; commit
        cd ../repo; git submodule -q add "$ROOT/library"; advance"#);
    let made = w.made("one");
    assert!(w.exists(format!("{}/library/inner/inner.txt", made.dir)), "{}", made.notes);
    assert_eq!((w.extras(&made.dir), w.extras("repo")), (String::new(), String::new()));
    w.sh("rm -rf inner");
    mentions(w.made("two").notes, "run `git submodule update --init --recursive`");
}

#[test]
fn large_files_have_their_content_or_the_missing_filter_is_named() {
    if lacks_program("git-lfs") {
        return;
    }
    let w = World::new();
    w.sh("cd repo; git lfs install --skip-repo; git lfs track '*.bin'; put model.bin weights; advance");
    assert_eq!(w.sh_in(&w.made("one").dir, "cat model.bin"), "weights");
    w.sh("git config --global --remove-section filter.lfs");
    mentions(w.made("two").notes, "git lfs pull");
}

#[test]
fn encrypted_files_are_readable_where_the_repository_is_unlocked() {
    if lacks_program("git-crypt") {
        return;
    }
    let w = World::new();
    w.sh("cd repo; git-crypt init; put .gitattributes 'secret filter=git-crypt'; put secret plain; advance");
    assert_eq!(w.sh_in(&w.made("one").dir, "cat secret; git status --short"), "plain");
}

#[test]
fn no_hook_that_the_branch_tracks_is_run() {
    let w = World::new();
    w.sh(r#"cd tree; put hooks/post-checkout '#!/bin/sh
        touch "$ROOT/ran"'; chmod +x hooks/post-checkout; commit; git branch plain; git branch encrypted
        git config core.hooksPath hooks"#);
    w.made("plain");
    w.sh("mkdir repo/.git/git-crypt");
    w.made("encrypted");
    assert!(!w.exists("ran"));
}
