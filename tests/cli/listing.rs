//! list-worktrees.

use crate::support::*;

fn dirs(w: &World, flags: &str) -> Vec<String> {
    let listed = each(&w.rpc(&format!("list-worktrees {flags}"))["worktrees"], "dir");
    listed.as_array().unwrap().iter().map(|dir| dir.as_str().unwrap().replace(&w.path(""), "")).collect()
}

#[test]
fn repositories_become_known_by_being_asked_about_or_run_in() {
    let w = World::new();
    w.sh("git clone -q origin.git second; git clone -q origin.git third; cd repo; git worktree add -q ../gone; git worktree lock ../gone; rm -r ../gone; touch ../gone");
    assert_eq!(dirs(&w, ""), [""; 0]);
    assert_eq!(dirs(&w, "--repo tree/src"), ["repo", "tree"]);
    w.get("second");
    w.run_in("third", "rpc list-worktrees").json();
    assert_eq!(dirs(&w, ""), ["repo", "second", "third", "tree"]);
    assert_eq!(dirs(&w, "--repo second"), ["second"]);
    w.sh("rm -rf second");
    assert_eq!(dirs(&w, ""), ["repo", "third", "tree"]);
    w.fails("not_found", "list-worktrees --repo home");
}

#[test]
fn a_row_carries_the_recorded_size_and_listing_walks_nothing() {
    let w = World::new();
    let row = || w.rpc("list-worktrees --repo repo")["worktrees"][1].clone();
    has(&row(), json!({ "sizeBytes": null, "measuredAt": null, "sizeError": "", "detail": null }));
    let answer = w.get("tree");
    w.write("tree/more", vec![1; 100_000]);
    assert_eq!(row(), answer["worktree"]);
    w.sh("mv tree old; cd repo; git worktree prune; git worktree add -q ../tree feature");
    has(&row(), json!({ "sizeBytes": null }));
}

#[test]
fn detail_equals_what_get_worktree_says() {
    let w = World::new();
    w.sh("cd tree; put c 1; commit; cd ../repo; squash; git worktree add -q -b stacked ../stacked feature; git worktree add -qf ../twice feature
          git worktree add -q --detach ../detached; cd ../stacked; put d 1; commit; put e 1; put a.txt 1");
    let rows = w.rpc("list-worktrees --repo repo --detail")["worktrees"].clone();
    assert_eq!(each(&each(&rows, "detail"), "keepsBranch"), json!([false, false, true, false, false]));
    for row in rows.as_array().unwrap() {
        let mut answer = w.get(row["dir"].as_str().unwrap());
        answer.as_object_mut().unwrap().retain(|key, _| {
            !["worktree", "sizeBytes", "reclaimableBytes", "entries", "risks", "borrows"].contains(&&**key)
        });
        assert_eq!(row["detail"], answer);
    }
}

#[test]
fn a_listing_costs_at_most_one_git_for_each_worktree_and_three_for_the_repository() {
    let w = World::new();
    w.sh("for n in 1 2 3 4 5 6; do git -C repo worktree add -q ../w$n; (cd w$n; put f$n 1; commit); done; cd repo; squash w1");
    w.rpc("list-worktrees --repo repo --detail");
    assert_eq!(w.git_calls(|| drop(w.rpc("list-worktrees --detail"))).len(), 8 + 3);
    assert_eq!(w.git_calls(|| drop(w.rpc("list-worktrees"))).len(), 1);
}

#[test]
fn roots_show_orphans_and_strays_but_not_the_folders_that_group_them() {
    let w = World::new();
    w.configure(r#"roots = ["~/parked", "$ROOT/mistyped"]"#);
    w.sh("cd repo; git worktree add -q ../home/parked/a/b/c/deep; git worktree add -q ../home/.codex/worktrees/12ab/repo
          git worktree add -q .claude/worktrees/lost; rm -r .git/worktrees/{deep,lost}
          cd ../home/parked; put stray/sub/file 1; put a/beside/file 1; put loose-file 1; ln -s ../../repo link; git init -q too/deep/to/be/seen");
    w.get("repo");
    let expected = [
        "home/.codex/worktrees/12ab/repo",
        "home/parked/a/b/c/deep",
        "home/parked/a/beside",
        "home/parked/stray",
        "home/parked/too",
        "repo",
        "repo/.claude/worktrees/lost",
        "tree",
    ];
    assert_eq!(dirs(&w, ""), expected);
    assert_eq!(dirs(&w, "--repo repo").len(), 5);
    has(
        &w.rpc("list-worktrees"),
        json!({
            "dirs": (["home/.codex/worktrees", "home/parked", "repo/.claude/worktrees"].map(|dir| w.path(dir))),
            "unreadableDirs": [w.path("mistyped")],
        }),
    );
    has(&w.get("home/parked/stray")["worktree"], json!({ "readable": false, "repoDir": "" }));
    w.fails("not_found", "get-worktree --dir home/parked/a");
}

#[test]
fn a_root_that_is_a_checkout_has_no_strays() {
    let w = World::new();
    w.configure(r#"roots = ["$ROOT/tree"]"#);
    assert_eq!(dirs(&w, ""), ["tree"]);
}

#[test]
fn a_broken_repository_or_worktree_spoils_only_its_own_rows() {
    let w = World::new();
    w.sh("git clone -q origin.git broken; git -C broken worktree add -q ../broken-side");
    w.get("broken");
    w.get("repo");
    w.sh("put broken/.git/config '[oops'; put repo/.git/worktrees/tree/index garbage");
    let listing = w.rpc("list-worktrees --detail");
    let rows = listing["worktrees"].as_array().unwrap();
    let errors: Vec<bool> = rows.iter().map(|row| row.get("error").is_some()).collect();
    assert_eq!(errors, [true, true, false, true]);
    assert!(rows.iter().all(|row| row.get("error").is_some() != row.get("detail").is_some()));
    has(&listing, json!({ "unreadableDirs": [w.path("broken")] }));
}

#[test]
fn a_failed_fetch_fails_a_listing_of_one_repository_and_spoils_only_its_rows_among_many() {
    let w = World::new();
    w.sh("git clone -q origin.git alone; git -C alone remote remove origin");
    w.fails("unavailable", "list-worktrees --repo alone --detail --fetch");
    w.get("repo");
    let rows = &w.rpc("list-worktrees --detail --fetch")["worktrees"];
    mentions(&rows[0]["error"], "cannot fetch");
    has(&rows[2]["detail"], json!({ "behind": 0 }));
}

#[test]
fn a_root_may_hold_bare_layouts_and_empty_folders_and_copilots_folder_is_one() {
    let w = World::new();
    w.configure(r#"roots = ["$ROOT/code"]"#);
    w.sh("git clone -q --bare origin.git code/shop/.bare; put code/shop/.git 'gitdir: ./.bare'; git -C code/shop worktree add -q cart
          git clone -q --bare origin.git code/blog.git; git -C code/blog.git worktree add -q ../../post
          mkdir -p code/group/emptied; touch code/group/.DS_Store; put repo.worktrees/stray/file 1");
    assert_eq!(dirs(&w, ""), ["code/shop/cart", "post"]);
    assert_eq!(dirs(&w, "--repo code/shop"), ["code/shop/cart"]);
    assert_eq!(dirs(&w, "--repo repo"), ["repo", "repo.worktrees/stray", "tree"]);
}
