//! Where the branch starts, and what is said of that.

use crate::support::*;

#[test]
fn unpushed_commits_are_named_with_the_flag_that_takes_them() {
    let w = World::new();
    w.sh("cd repo; put local 1; commit");
    let made = w.made("one");
    mentions(made.notes, "without 1 commit of main that you have not pushed; `--base refs/heads/main`");
    assert!(!w.exists(format!("{}/local", made.dir)));
    assert!(w.exists(format!("{}/local", w.made("two --base refs/heads/main").dir)));
}

#[test]
fn a_stale_base_is_named_and_fetch_updates_it() {
    let w = World::new();
    w.sh("git clone -q origin.git other; (cd other; put theirs 1; advance)
        find repo/.git/logs -type f -exec touch -t 202001010000 {} +");
    mentions(w.made("one").notes, "origin/main may be stale");
    let made = w.made("two --fetch");
    assert_eq!((made.notes.as_str(), w.exists(format!("{}/theirs", made.dir))), ("", true));
}

#[test]
fn an_old_branch_of_that_name_is_named() {
    let w = World::new();
    w.sh("cd repo; git branch old; git push -q origin main:theirs; advance");
    let notes = w.made("old").notes;
    mentions(&notes, "continues the existing branch old");
    mentions(&notes, "0 ahead of origin/main and 1 behind");
    mentions(w.made("theirs").notes, "continues origin/theirs");
}

#[test]
fn a_pull_request_gets_its_own_branch_and_a_forks_gets_no_setup() {
    let w = World::new();
    w.sh("git clone -q origin.git other; cd other; put own 1; commit; git push -q origin HEAD:topic HEAD:refs/pull/1/head
        put fork 1; commit; git push -q origin HEAD:refs/pull/2/head; git -C ../repo config komrad.setup 'touch .env'");
    let state = "git branch --show-current; ls -A | grep -x -e own -e fork -e .env | LC_ALL=C sort";
    assert_eq!(w.sh_in(&w.made("--pr 1").dir, state), "topic\n.env\nown");
    let fork = w.made("--pr #2");
    assert_eq!(w.sh_in(&fork.dir, state), "pr-2\nfork\nown");
    mentions(fork.notes, "did not run `touch .env`");
    w.sh_in(&fork.dir, r#""$KOMRAD" setup; test -e .env"#);
    mentions(w.refuses_to_make("--pr 3"), "no pull request #3");
}

#[test]
fn what_cannot_work_says_why_and_makes_nothing() {
    let w = World::new();
    for (arguments, words) in [
        ("a..b", "cannot be the name of a branch"),
        ("feature/more", "both the branches"),
        ("origin/main", "a remote's branch"),
        ("one --base nowhere", "nowhere"),
        ("one --workflow nothing", "nothing"),
    ] {
        mentions(w.refuses_to_make(arguments), words);
    }
    assert_eq!(w.sh("git -C repo branch --format '%(refname:short)'"), "feature\nmain");
    assert_eq!(w.sh("ls home/.local/state/komrad/worktrees 2> /dev/null || true"), "");
}

#[test]
fn the_full_name_of_a_ref_is_no_name_for_a_new_branch() {
    mentions(World::new().refuses_to_make("refs/heads/feature"), "cannot be the name of a branch");
}
