//! The names by which commands take a worktree.

use crate::support::*;

/// The directory that `word` means in `cwd`, from the world's root, or else the error.
fn meaning(w: &World, cwd: &str, word: &str) -> String {
    let run = Run::from(w.komrad(&["show", "--json", word]).current_dir(w.path(cwd)).output().unwrap());
    let said = if run.code == Some(0) {
        run.json()["worktree"]["dir"].as_str().unwrap().to_owned()
    } else {
        run.stderr
    };
    said.replace(&w.path(""), "")
}

#[test]
fn every_name_that_list_prints_is_taken_back() {
    let w = World::new();
    w.sh("cd repo; for dir in home/.codex/worktrees/{a1b2,c3d4}/repo {x,y}/same; do git worktree add -q --detach ../$dir; done
          git worktree add -q -b fix/login ../elsewhere; put .claude/worktrees/stray/src/file 1");
    w.rpc("create-agent --dir tree --name scribe");
    let listed = w.run_in("repo", "ls").stdout;
    let table = [
        ("fix/login", "elsewhere"),
        ("a1b2/repo", "home/.codex/worktrees/a1b2/repo"),
        ("c3d4/repo (no branch)", "home/.codex/worktrees/c3d4/repo"),
        ("y/same", "y/same"),
        ("stray", "repo/.claude/worktrees/stray"),
        ("scribe", "tree"),
    ];
    for (name, dir) in table {
        mentions(&listed, name);
        assert_eq!(meaning(&w, "repo", name), dir);
    }
    assert_eq!(meaning(&w, "repo", "fix…gin"), "elsewhere");
    assert_eq!(meaning(&w, "repo", "elsewhere"), "elsewhere");
    assert_eq!(meaning(&w, "repo/.claude/worktrees/stray/src", "."), "repo/.claude/worktrees/stray");
    mentions(meaning(&w, "repo", "same"), "could mean x/same or y/same");
    mentions(meaning(&w, "repo", "absent"), "not_found: absent does not exist, and no worktree");
}

#[test]
fn the_current_repository_comes_first_and_two_meanings_are_an_error() {
    let w = World::new();
    w.sh("git clone -q origin.git second; cd second; git worktree add -q -b feature ../twin; git worktree add -q -b src ../far");
    w.get("second");
    assert_eq!(meaning(&w, "repo", "feature"), "tree");
    assert_eq!(meaning(&w, "repo", "far"), "far");
    assert_eq!(meaning(&w, "repo", "src"), "repo");
    mentions(w.run_in("repo", "remove src").stderr, "is not the top of a worktree");
    mentions(meaning(&w, "home", "feature"), "could mean tree or twin");
    mentions(meaning(&w, "second", "src"), "could mean far or second");
    assert_eq!(meaning(&w, "second", "./src"), "second");

    // The other repository's worktree of that name is not what was meant.
    w.sh("rm -r tree");
    mentions(meaning(&w, "repo", "feature"), "the worktree tree is gone; `komrad clean` drops");
    mentions(w.run_in("repo", "list").stdout, "tree is gone: `komrad clean` drops its registration");
}

#[test]
fn a_path_of_any_depth_is_refused_at_once() {
    let w = World::new();
    let deep = "/a".repeat(60_000);
    mentions(
        w.fails("invalid_argument", &format!("get-worktree --dir /\u{fffd}{deep}")),
        "longer than 4096 bytes",
    );
    w.write("tree/.git", format!("gitdir: {deep}"));
    has(&w.get("tree")["worktree"], json!({ "readable": false }));
}

#[test]
fn a_branch_names_its_worktree_while_it_is_being_rebased() {
    let w = World::new();
    w.sh("cd tree; put a.txt mine; commit; cd ../repo; put a.txt theirs; advance; git -C ../tree rebase main || true");
    assert_eq!(meaning(&w, "repo", "feature"), "tree");
    assert_eq!(w.run_in("repo", "new feature").stdout, w.path("tree") + "\n");
    w.sh(r#"put note ''; cd repo; "$KOMRAD" --cd-file ../note cd feat"#);
    assert_eq!(w.sh(r"tr -d '\0' < note"), w.path("tree"));
}
