//! What the trash keeps, and restoring into a world that has moved on.

use crate::support::*;

fn notes(w: &World) -> Value {
    let answer = w.rpc("restore-worktrees --dirs tree");
    has(&answer, json!({ "restored": [w.path("tree")] }));
    each(&answer["notes"], "message")
}

#[test]
fn items_are_private_listed_newest_first_and_emptied_only_on_request() {
    let w = World::new();
    let mut ids = Vec::new();
    for secret in ["old", "middle", "new"] {
        w.sh(&format!("[ -e tree ] || git -C repo worktree add -q ../tree feature; put tree/.env {secret}"));
        ids.insert(0, w.remove("tree --force")["trashed"][0]["id"].as_str().unwrap().to_owned());
    }
    let items = w.rpc("list-trash")["items"].clone();
    assert_eq!(each(&items, "id"), json!(ids));
    has(&items[0], json!({ "dir": w.path("tree"), "branch": "feature" }));
    assert_eq!(w.files(w.state().join("trash"))[std::path::Path::new("")].0 & 0o777, 0o700);

    w.rpc("restore-worktrees --dirs tree");
    assert_eq!(w.sh("cat tree/.env"), "new");
    mentions(&w.rpc(&format!("restore-worktrees --ids {}", ids[1]))["refused"][0]["reason"], "exists");
    mentions(&w.rpc("restore-worktrees --dirs other")["refused"][0]["reason"], "nothing from there");
    w.fails("invalid_argument", "empty-trash");
    w.fails("not_found", &format!("empty-trash --ids {} --ids ../..", ids[1]));
    has(&w.rpc("empty-trash --older-than 1h"), json!({ "emptied": [] }));
    has(&w.rpc(&format!("empty-trash --ids {}", ids[2])), json!({ "emptied": [ids[2]] }));
    has(&w.rpc("empty-trash --older-than 0s"), json!({ "emptied": [ids[1]] }));
    assert_eq!(
        (w.files(w.state().join("trash")).len(), w.sh("git -C repo for-each-ref refs/komrad")),
        (1, String::new())
    );
}

#[test]
fn another_file_system_keeps_modes_times_links_and_holes() {
    let mut w = World::new();
    if lacks("/dev/shm", w.move_state_to_another_file_system()) {
        return;
    }
    w.sh("cd tree; installed . x; put ro/file 1; ln ro/file twin; ln -s nowhere dangling; mkfifo pipe; mkdir empty; put a.txt staged; git add a.txt
          echo end | dd of=sparse bs=1 seek=5000000 2> /dev/null; touch -t 200102030405 ro/file ro; chmod 400 ro/file; chmod 500 ro");
    let details = || w.sh("cd tree; ls -ld ro ro/file twin; du -k sparse");
    let before = details();
    w.round_trip("--force");
    assert_eq!(details(), before);
    assert!(!w.exists("tree/node_modules"));
    assert_eq!(w.sh("ls -A | grep komrad || true"), "");
}

#[test]
fn a_deleted_branch_comes_back_even_after_gc() {
    let w = World::new();
    w.sh("cd tree; put c 1; commit lost; git reset -q --hard HEAD~; put d 1; commit");
    let before = w.snapshot("tree");
    w.remove("tree");
    w.sh("git -C repo branch -qD feature");
    w.collect_garbage();
    assert_eq!(notes(&w), json!([]));
    assert_eq!(w.snapshot("tree"), before);
}

#[test]
fn a_branch_that_has_moved_or_been_taken_is_left_alone() {
    for (meanwhile, cause) in
        [("commit; git branch -f feature", "has moved"), ("git checkout -q feature", "is now checked out")]
    {
        let w = World::new();
        let head = w.sh("git -C tree rev-parse HEAD");
        w.remove("tree");
        let tip = w.sh(&format!("cd repo; {meanwhile}; git rev-parse feature"));
        mentions(&notes(&w)[0], cause);
        assert_eq!(
            w.sh("cd tree; git rev-parse HEAD feature; git status --porcelain; git branch --show-current"),
            format!("{head}\n{tip}")
        );
    }
}

#[test]
fn a_registrations_name_may_have_been_taken_and_its_parent_folder_deleted() {
    let w = World::new();
    w.sh("cd repo; git worktree add -q -b deep ../a/b/same; cd ../a/b/same; git submodule -q add ../origin.git sub; commit; put sub/new 1");
    w.remove("a/b/same --force");
    w.sh("rm -r a; git -C repo worktree add -q -b namesake ../same");
    has(&w.rpc("restore-worktrees --dirs a/b/same"), json!({ "refused": [], "notes": [] }));
    has(&w.get("a/b/same"), json!({ "modified": ["sub"], "worktree": { "branch": "deep" } }));
    has(&w.get("same"), json!({ "risks": [], "worktree": { "branch": "namesake" } }));
}

#[test]
fn with_the_repository_gone_the_files_and_the_index_still_come_back() {
    let w = World::new();
    w.remove("tree");
    w.sh("mv repo moved");
    mentions(&notes(&w)[0], "is gone");
    assert!(w.exists("tree/a.txt") && w.exists("tree/.komrad-registration/index"));
}

#[test]
fn a_damaged_or_newer_item_is_reported_and_never_deleted() {
    let w = World::new();
    let id = w.remove("tree")["trashed"][0]["id"].as_str().unwrap().to_owned();
    let item = w.state().join("trash").join(&id);
    for (manifest, cause) in [("{", "damaged"), (r#"{"format": 99}"#, "newer komrad")] {
        w.write(item.join("manifest.json"), manifest);
        mentions(&w.rpc("list-trash")["problems"][0], cause);
        w.fails("failed_precondition", &format!("empty-trash --ids {id}"));
        w.rpc("empty-trash --older-than 0s");
        assert!(item.join("files/a.txt").exists());
    }
}

#[test]
fn the_first_format_of_the_trash_restores_whole() {
    let w = World::new();
    let head = w.sh("cd tree; put staged 1; git add staged; git rev-parse HEAD");
    let before = w.snapshot("tree");
    let item = w.state().join("trash/0a1b2c3d");
    let manifest = include_str!("../../fixtures/formats/trash-1.json")
        .replace("/ROOT", w.root.to_str().unwrap())
        .replace("HEAD_COMMIT", &head);
    w.write(item.join("manifest.json"), manifest);
    let item = item.display();
    w.sh(&format!("mv tree {item}/files; mv repo/.git/worktrees/tree {item}/registration; printf 0a1b2c3d > {item}/registration/komrad-trash-id; git -C repo branch -qD feature"));
    assert_eq!(notes(&w), json!([]));
    assert_eq!(w.snapshot("tree"), before);
}

#[test]
fn commits_and_staged_work_outlive_the_items_ref() {
    let w = World::new();
    w.sh("cd tree; git checkout -q --detach; commit precious; put a.txt staged; git add a.txt; put a.txt unstaged");
    let before = w.snapshot("tree");
    w.remove("tree --force");
    w.sh("cd repo; git update-ref -d $(git for-each-ref --format='%(refname)' refs/komrad)");
    w.collect_garbage();
    assert_eq!(notes(&w), json!([]));
    assert_eq!(w.snapshot("tree"), before);
}

#[test]
fn a_repository_that_lacks_the_base_is_not_given_the_registration() {
    let w = World::new();
    w.sh("cd tree; put c 1; commit unpushed");
    w.remove("tree");
    w.sh("rm -rf repo; git init -q repo");
    mentions(&notes(&w)[0], "lacks its commits");
    assert_eq!(w.sh("git -C repo gc -q; cat tree/c"), "1");
}
