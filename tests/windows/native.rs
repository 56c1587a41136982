//! What only Windows itself can show: junctions, files that are held open, and PowerShell.

use std::fs::{self, File};
use std::path::Path;

use crate::world::*;

const JUNCTIONS: [&str; 3] =
    ["Side Tree/shared", "Side Tree/node_modules/pad/inner", "Side Tree/node_modules/linked"];

/// Each junction leads to `outside`, which has one large file.
fn with_junctions() -> World {
    let w = World::new();
    w.write("outside/precious.txt", &"x".repeat(1 << 20));
    w.write("Side Tree/package.json", "{}");
    w.commit(TREE);
    w.write("Side Tree/node_modules/pad/index.js", "1");
    JUNCTIONS.iter().for_each(|link| junction::create(w.path("outside"), w.path(link)).unwrap());
    w.install(TREE);
    w
}

#[track_caller]
fn assert_outside_is_whole(w: &World) {
    assert_eq!(w.read("outside/precious.txt").len(), 1 << 20);
}

#[test]
fn a_size_counts_nothing_behind_a_junction() {
    let w = with_junctions();
    assert!(w.get(&w.path(TREE))["sizeBytes"].as_i64().unwrap() < 1 << 19);
}

#[test]
fn no_removal_follows_a_junction() {
    let w = with_junctions();
    w.run(REPO, &["remove", "--force", "feature"]);
    assert!(!w.exists(TREE));
    assert_outside_is_whole(&w);
    w.run(REPO, &["undo"]);
    assert_eq!(junction::get_target(w.path("Side Tree/shared")).unwrap(), Path::new(&w.path("outside")));

    w.run(REPO, &["drop", "feature"]);
    w.json(&["rpc", "empty-trash", "--older-than", "0s"]);
    assert_eq!(fs::read_dir(w.path("home/Local/komrad/trash")).unwrap().count(), 0);
    assert_outside_is_whole(&w);
}

#[test]
fn a_junction_is_copied_as_one_into_a_trash_on_another_drive() {
    let (w, state) = (with_junctions(), on_another_drive());
    for arguments in [&["remove", "--force", "feature"][..], &["undo"]] {
        succeeded(w.komrad(REPO, arguments).env("LOCALAPPDATA", state.path()).output().unwrap());
        assert_outside_is_whole(&w);
    }
    assert_eq!(junction::get_target(w.path("Side Tree/shared")).unwrap(), Path::new(&w.path("outside")));
}

#[test]
fn new_points_a_copied_junction_at_its_own_worktree() {
    let w = World::new();
    w.write("Repo/package.json", r#"{"dependencies":{"pad":"1"}}"#);
    w.commit(REPO);
    w.write("Repo/node_modules/pad/index.js", "1");
    junction::create(w.path("Repo/src"), w.path("Repo/node_modules/own")).unwrap();
    w.install(REPO);
    w.run(REPO, &["--cd-file", &w.path("note"), "new", "login"]);
    let dir = w.read("note").replace('\0', "");
    assert_eq!(
        junction::get_target(format!(r"{dir}\node_modules\own")).unwrap(),
        Path::new(&dir).join("src")
    );
}

#[test]
fn a_file_that_is_held_open_refuses_the_removal_and_changes_nothing() {
    let w = World::new();
    let (held, listed) =
        (File::open(w.path("Side Tree/src/lib.py")).unwrap(), w.git(REPO, &["worktree", "list"]));
    mentions(w.fails(REPO, &["remove", "--force", "feature"]), "close that program");
    assert_eq!(w.git(REPO, &["worktree", "list"]), listed);
    assert_eq!(w.git(TREE, &["status", "--short"]), "");
    assert_eq!(w.json(&["rpc", "list-trash"])["items"], json!([]));
    drop(held);
    w.run(REPO, &["remove", "feature"]);
    assert!(!w.exists(TREE));
}

#[test]
fn both_powershells_change_directory() {
    let w = World::new();
    let folder = Path::new(env!("CARGO_BIN_EXE_komrad")).parent().unwrap();
    let path = format!("{};{}", folder.display(), std::env::var("PATH").unwrap());
    let script = "komrad shell-init powershell | Out-String | iex; komrad cd main; $PWD.Path; komrad cd feat; $PWD.Path; komrad drop feature | Out-Null; $PWD.Path";
    for shell in ["powershell", "pwsh"] {
        let said = succeeded(
            w.command(shell, TREE)
                .env("PATH", &path)
                .args(["-NoProfile", "-Command", script])
                .output()
                .unwrap(),
        );
        assert_eq!(Vec::from_iter(said.lines()), [REPO, TREE, REPO].map(|dir| w.path(dir)), "{shell}");
        w.run(REPO, &["undo"]);
    }
}
