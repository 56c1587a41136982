//! Removing worktrees, and bringing them back.

use std::fs;
use std::process::Stdio;

use crate::world::*;

#[test]
fn a_removal_is_undone_with_all_its_work() {
    let w = World::new();
    w.write("Side Tree/src/done.py", "committed\n");
    w.commit(TREE);
    w.write("Side Tree/a.txt", "staged\n");
    w.git(TREE, &["add", "a.txt"]);
    let long = format!("Side Tree/shared/{}notes.txt", "a folder with a long name/".repeat(12));
    for file in [&long, "Side Tree/.env", "Side Tree/é.txt"] {
        w.write(file, file);
    }
    let mut read_only = fs::metadata(w.path("Side Tree/src/lib.py")).unwrap().permissions();
    read_only.set_readonly(true);
    fs::set_permissions(w.path("Side Tree/src/lib.py"), read_only).unwrap();
    let state = || {
        let files =
            [&long, "Side Tree/.env", "Side Tree/é.txt", "Side Tree/src/lib.py", "Side Tree/src/done.py"];
        let files = files.map(|file| (w.read(file), fs::metadata(w.path(file)).unwrap()));
        let files =
            files.map(|(text, found)| (text, found.modified().unwrap(), found.permissions().readonly()));
        (files, w.git(TREE, &["status", "--short"]), w.git(REPO, &["worktree", "list", "--porcelain"]))
    };
    let before = state();

    mentions(w.fails(REPO, &["remove", "feature"]), "uncommitted");
    w.run(REPO, &["remove", "--force", &w.path(TREE).to_uppercase()]);
    assert!(!w.exists(TREE) && !w.exists("Repo/.git/worktrees/Side-Tree"));
    w.run(REPO, &["undo"]);
    assert_eq!(state(), before);

    w.run(REPO, &["remove", "--force", "feature"]);
    w.run(REPO, &["restore", &w.path(TREE).to_lowercase()]);
    assert_eq!(state(), before);

    w.run(REPO, &["remove", "--force", "feature"]);
    w.json(&["rpc", "empty-trash", "--older-than", "0s"]);
    assert_eq!(fs::read_dir(w.path("home/Local/komrad/trash")).unwrap().count(), 0);
}

#[test]
fn drop_takes_the_worktree_that_komrad_stands_in() {
    let w = World::new();
    w.write("Side Tree/a.txt", "an attempt\n");
    w.commit(TREE);
    w.run("Side Tree/src", &["--cd-file", &w.path("note"), "drop", "feature"]);
    assert!(!w.exists(TREE));
    mentions(w.read("note"), &w.path(REPO));
    assert_eq!(w.git(REPO, &["branch", "--list", "feature"]), "");
    w.run(REPO, &["undo"]);
    assert_eq!(w.read("Side Tree/a.txt"), "an attempt\n");
    assert_eq!(w.git(TREE, &["branch", "--show-current"]), "feature\n");
}

#[test]
fn clean_takes_what_has_landed_and_deletes_only_what_a_tool_made() {
    let w = World::new();
    w.write("Side Tree/package.json", "{}");
    w.commit(TREE);
    w.install(TREE);
    w.git(REPO, &["merge", "-q", "--squash", "feature"]);
    w.commit(REPO);
    mentions(w.run(REPO, &["clean", "--yes", "--idle", "0s"]), "feature");
    assert!(!w.exists(TREE));
    w.run(REPO, &["undo"]);
    assert_eq!(w.read("Side Tree/package.json"), "{}");
    assert!(!w.exists("Side Tree/node_modules/pad/index.js"));
}

#[test]
fn a_worktree_in_which_a_program_works_stays() {
    let w = World::new();
    let mut program = w.command("git", "side TREE");
    program.args(["cat-file", "--batch-check"]).stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut program = program.stderr(Stdio::null()).spawn().unwrap();
    // Once it has answered, it has started.
    std::io::Write::write_all(program.stdin.as_mut().unwrap(), b"HEAD\n").unwrap();
    std::io::Read::read_exact(program.stdout.as_mut().unwrap(), &mut [0]).unwrap();
    mentions(w.fails(REPO, &["remove", "feature"]), &program.id().to_string());
    // Windows itself refuses what komrad is told to accept.
    mentions(w.fails(REPO, &["remove", "--allow", "in-use", "feature"]), "close that program");
    assert_eq!(w.git(TREE, &["branch", "--show-current"]), "feature\n");
    assert_eq!(w.json(&["rpc", "list-trash"])["items"], json!([]));
    program.wait().unwrap();
    w.run(REPO, &["remove", "feature"]);
    assert!(!w.exists(TREE));
}

#[test]
fn a_file_named_nul_goes_to_the_trash_and_comes_back() {
    let w = World::new();
    let file = format!(r"\\?\{}\nul", w.path("Side Tree/shared"));
    fs::create_dir(w.path("Side Tree/shared")).unwrap();
    fs::write(&file, "redirected").unwrap();
    w.run(REPO, &["remove", "--force", "feature"]);
    w.run(REPO, &["undo"]);
    assert_eq!(fs::read_to_string(&file).unwrap(), "redirected");
}

#[test]
fn a_trash_on_another_drive_gives_all_back() {
    let (w, state) = (World::new(), on_another_drive());
    let files = ["Side Tree/.env", "Side Tree/a.txt", "Side Tree/shared/deep/notes.txt"];
    files.iter().for_each(|file| w.write(file, file));
    let run =
        |arguments| succeeded(w.komrad(REPO, arguments).env("LOCALAPPDATA", state.path()).output().unwrap());
    let look = || files.map(|file| (w.read(file), fs::metadata(w.path(file)).unwrap().modified().unwrap()));
    let before = look();
    run(&["remove", "--force", "feature"]);
    assert_eq!(fs::read_dir(w.path("")).unwrap().count(), 2, "only the home and the repository are left");
    run(&["undo"]);
    assert_eq!(look(), before);
    assert_eq!(w.git(TREE, &["status", "--short"]), " M a.txt\n");
}

#[test]
fn a_worktree_that_a_hook_or_an_editable_install_needs_is_in_use() {
    let w = World::new();
    let risks = || w.get(&w.path(TREE))["risks"].take();
    w.write(
        "Repo/.git/hooks/pre-push",
        &format!("#!/bin/sh\nexec python '{}'\n", w.path("side tree/src/lib.py")),
    );
    mentions(risks(), "pre-push");
    w.write("Repo/.venv/Lib/site-packages/own.pth", &format!("{}\r\n", w.path("Side Tree/src")));
    fs::remove_file(w.path("Repo/.git/hooks/pre-push")).unwrap();
    mentions(risks(), "own.pth");
}
