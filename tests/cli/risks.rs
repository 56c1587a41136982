//! Each kind of risk: refused, overridden where it can be, and then restored byte for byte.

use crate::support::*;

#[track_caller]
fn is_refused(w: &World, flags: &str, kind: &str) {
    let before = w.files("tree");
    let answer = w.remove(&format!("tree {flags}"));
    has(&answer, json!({ "removed": [], "trashed": [] }));
    mentions(&answer["refused"][0]["reason"], &format!("{kind}: "));
    assert_eq!(w.files("tree"), before);
}

/// The script, run in `tree`, raises exactly these risks. Each must be allowed for it to go.
#[track_caller]
fn raises(script: &str, kinds: &[&str]) -> World {
    let w = World::new();
    w.sh(&format!("cd tree; {script}"));
    assert_eq!(w.risks("tree"), json!(kinds), "{:#}", w.get("tree")["risks"]);
    for kind in kinds {
        let others: String =
            kinds.iter().filter(|other| *other != kind).map(|other| format!(" --allow {other}")).collect();
        is_refused(&w, &others, kind);
    }
    w.round_trip(&kinds.iter().map(|kind| format!(" --allow {kind}")).collect::<String>());
    w
}

#[track_caller]
fn stands_against_every_flag(w: &World, kind: &str) {
    assert!(w.risks("tree").as_array().unwrap().contains(&json!(kind)));
    is_refused(w, &format!("--force --allow {kind}"), kind);
}

fn paths(w: &World) -> Value {
    w.get("tree")["risks"][0]["paths"].clone()
}

const SUBMODULE: &str = "git submodule -q add ../origin.git lib/sub; commit";

#[test]
fn an_ordinary_finished_worktree_has_none() {
    let w = World::new();
    w.configure("rebuildable = ['.gradle-out/', 'gen/*.pb']");
    w.sh(&format!(
        "put repo/.env KEY=1; put repo/scratch/settings.json 1; put repo/scratch/linked 1
         printf '%s\\n' 'target/*' out '*.pyc' '*.log' .gradle-out '*.pb' >> repo/.git/info/exclude; cd tree; {SUBMODULE}
         put .env KEY=1; put scratch/settings.json 1; ln -s ../../repo/scratch/linked scratch/linked; put scratch/run.log 1; mkdir scratch/empty
         put node_modules/a/index.js 1; put target/debug/app 1; put out/CACHEDIR.TAG 'Signature: 8a477f597d28d172789f06886806bc55'; touch Cargo.toml; commit; put out/x 1; put src/__pycache__/lib.pyc 1
         put .venv/.gitignore '*'; put .venv/bin/python 1; touch .venv/.git; put .gradle-out/x 1; put gen/a.pb 1; put lib/sub/node_modules/x 1
         git update-index --skip-worktree a.txt; git update-index --assume-unchanged b.txt"
    ));
    has(&w.get("tree"), json!({ "risks": [] }));
    has(&w.remove("tree")["trashed"][0], json!({ "deletedForGood": [] }));
    w.rpc("restore-worktrees --dirs tree");
    w.sh("cd tree; ls -d .env scratch/{empty,linked,settings.json,run.log} node_modules/a/index.js out/x gen/a.pb");
}

#[test]
fn uncommitted() {
    let w = raises(
        "put a.txt staged; git add a.txt; put a.txt unstaged; put run.sh 1; chmod 751 run.sh; git add -N run.sh; put new 1",
        &["uncommitted"],
    );
    assert_eq!(paths(&w), json!(["a.txt", "new", "run.sh"]));
    let w = raises(
        &format!("{SUBMODULE}; git config submodule.lib/sub.ignore all; put lib/sub/new 1"),
        &["uncommitted"],
    );
    assert_eq!(paths(&w), json!(["lib/sub", "lib/sub/new"]));
    raises(&format!("{SUBMODULE}; git submodule -q deinit lib/sub; put lib/sub/notes 1"), &["uncommitted"]);
    raises("git update-index --split-index; put a.txt staged; git add a.txt", &["uncommitted"]);
}

#[test]
fn hidden_edits() {
    let w = raises(
        r#"ln -s a.txt link; put $'odd\n"' 1; commit; git update-index --skip-worktree a.txt link $'odd\n"'; git update-index --assume-unchanged b.txt
           put a.txt 1; put b.txt 1; ln -sf b.txt link; put $'odd\n"' 2"#,
        &["hidden-edits"],
    );
    assert_eq!(paths(&w), json!(["a.txt", "b.txt", "link", "odd\n\""]));
    raises("git sparse-checkout set --sparse-index elsewhere; test ! -e src", &[]);
}

#[test]
fn ignored_files() {
    let w = raises("put ../repo/.env KEY=1; put .env KEY=2; put scratch/deep/notes 1", &["ignored-files"]);
    assert_eq!(paths(&w), json!([".env", "scratch/deep/notes"]));
    raises("put .env only; ln -s ../tree/.env ../repo/.env", &["ignored-files", "in-use"]);
    raises(
        "put build/.env 'in a folder that is not itself ignored'; put scratch/target 'a file, not a folder'",
        &["ignored-files"],
    );
    raises("put scratch/build/notes.md 'ignored only because scratch is'", &["ignored-files"]);
    raises(
        "put src/node_modules/patched.js 1; git add -f src; commit; put src/node_modules/beside.js 1",
        &["ignored-files"],
    );
    assert_eq!(
        paths(&raises("for n in $(seq 30); do put scratch/$n 1; done", &["ignored-files"])),
        json!(["scratch/"])
    );
}

#[test]
fn unreferenced_commits() {
    raises("git checkout -q --detach", &[]);
    raises("git checkout -q --detach; put c 1; commit", &["unreferenced-commits"]);
    raises(
        "put c 1; commit; git update-ref refs/worktree/kept HEAD; git reset -q --hard HEAD~",
        &["unreferenced-commits"],
    );
    let w = raises(
        &format!("{SUBMODULE}; (cd lib/sub; put c 1; commit 'only here'); commit"),
        &["unreferenced-commits"],
    );
    assert_eq!(w.sh("git -C tree/lib/sub log -1 --format=%s"), "only here");
    raises(
        &format!("{SUBMODULE}; (cd lib/sub; commit); git rm -qf lib/sub; commit"),
        &["unreferenced-commits"],
    );
}

#[test]
fn a_submodules_pin_is_not_work_but_its_tags_sequences_and_worktrees_are() {
    let pinned = "git commit-tree -m release HEAD^{tree} | xargs -I@ git push -q origin @:refs/tags/v1";
    raises(&format!("{pinned}; {SUBMODULE}; git -C lib/sub checkout -q v1; commit"), &[]);
    raises(
        &format!(
            "{SUBMODULE}; cd lib/sub; git checkout -q --detach; commit; git tag mine; git checkout -q main"
        ),
        &["unreferenced-commits"],
    );
    // Commits that were made in a worktree of the submodule are not in the reflog of its HEAD.
    for work in ["git checkout -q -b aside; commit; git tag mine", "commit; git branch aside"] {
        let aside = format!("git worktree add -q --detach ../../../aside; (cd ../../../aside; {work})");
        raises(
            &format!("{SUBMODULE}; cd lib/sub; {aside}; git worktree remove ../../../aside"),
            &["unreferenced-commits"],
        );
    }
    raises(&format!("{pinned}; {SUBMODULE}; git -C lib/sub checkout -q -b pin v1; commit"), &[]);
    raises(&format!("{SUBMODULE}; git -C lib/sub bisect start"), &["sequence"]);
    let w = World::new();
    w.sh(&format!("cd tree; {SUBMODULE}; git -C lib/sub worktree add -q ../../../outside"));
    stands_against_every_flag(&w, "nested-worktree");
}

#[test]
fn sequence() {
    let diverge =
        "(cd ../repo; edit a.txt 2 theirs; advance); edit a.txt 2 mine; commit; put c 1; commit second";
    let w = raises(
        &format!("{diverge}; put b.txt stashed; ! git rebase --autostash main"),
        &["uncommitted", "sequence"],
    );
    assert_eq!(
        w.sh(
            "cd tree; git checkout -q -m a.txt; git add a.txt; git rebase --continue > /dev/null; cat b.txt c"
        ),
        "stashed\n1"
    );
    let w = raises(
        &format!(
            "{diverge}; git checkout -q --detach; commit; picks=$(git rev-list --reverse -3 HEAD)
        git checkout -q -B feature main; ! git cherry-pick --allow-empty $picks; git add a.txt"
        ),
        &["uncommitted", "sequence"],
    );
    assert_eq!(
        w.sh("cd tree; git cherry-pick --continue > /dev/null; git log -1 --format=%s HEAD~"),
        "second"
    );
    raises("commit; commit; commit; git bisect start HEAD HEAD~3", &["sequence"])
        .sh("cd tree; git bisect reset; git symbolic-ref HEAD");
}

#[test]
fn unverifiable() {
    for loss in ["rm -rf repo", "rm -r repo/.git/worktrees", "rm tree/.git"] {
        let w = World::new();
        w.get("tree");
        w.sh(&format!("put tree/node_modules/x 'kept, since git cannot say that it is ignored'; {loss}"));
        is_refused(&w, "", "unverifiable");
        let before = w.files("tree");
        has(&w.remove("tree --force"), json!({ "refused": [] }));
        w.rpc("restore-worktrees --dirs tree");
        assert_eq!(w.files("tree"), before);
    }
}

#[test]
fn nested_repository() {
    let w = raises(
        "git clone -q ../origin.git node_modules/patched; cd node_modules/patched; commit unpushed; put node_modules/x 1",
        &["nested-repository"],
    );
    assert_eq!(
        w.sh("cd tree/node_modules/patched; git log -1 --format=%s; cat node_modules/x"),
        "unpushed\n1"
    );
    raises("git init -q --bare scratch/mirror.git", &["nested-repository"]);
    raises("git clone -q ../origin.git vendor", &["uncommitted", "nested-repository"]);
}

#[test]
fn in_use() {
    let w = World::new();
    let mut sleeper = w.command("sleep");
    let mut sleeper = std::os::unix::process::CommandExt::process_group(&mut sleeper, 0)
        .arg("60")
        .current_dir(w.path("tree/src"))
        .spawn()
        .unwrap();
    mentions(&w.get("tree")["risks"][0]["message"], &format!("sleep (pid {})", sleeper.id()));
    is_refused(&w, "--force", "in-use");
    w.round_trip("--allow in-use");
    sleeper.kill().unwrap();
    sleeper.wait().unwrap();
}

#[test]
fn the_calling_shell_counts_only_when_removing_and_komrad_never() {
    let w = World::new();
    mentions(w.sh(r#"cd tree; "$KOMRAD" rpc get-worktree --dir . --compact | cat"#), r#""risks":[]"#);
    mentions(w.sh(r#"cd tree; "$KOMRAD" rpc remove-unowned-worktrees --dirs . | cat"#), "in-use: ");
    has(
        &w.run_in("tree", "rpc remove-unowned-worktrees --dirs .").json(),
        json!({ "removed": [w.path("tree")] }),
    );
}

#[test]
fn occupied() {
    let w = World::new();
    let [owner, guest] =
        [(); 2].map(|()| w.rpc("create-agent --dir tree")["agent"]["id"].as_str().unwrap().to_owned());
    w.rpc(&format!("archive-agents --ids {owner}"));
    assert_eq!(w.risks("tree"), json!(["occupied"]));
    mentions(
        &w.request("delete-agents", json!({ "ids": [owner], "force": true, "allow": ["occupied"] }))["refused"]
            [0]["reason"],
        &guest,
    );
    assert!(w.exists("tree"));
}

#[test]
fn nested_worktree() {
    let w = World::new();
    w.sh("cd tree; git worktree add -q .claude/worktrees/inner");
    stands_against_every_flag(&w, "nested-worktree");
    has(&w.remove("tree --dirs tree/.claude/worktrees/inner"), json!({ "refused": [] }));
    has(
        &w.rpc("restore-worktrees --dirs tree/.claude/worktrees/inner --dirs tree"),
        json!({ "refused": [] }),
    );
    assert_eq!(w.risks("tree/.claude/worktrees/inner"), json!([]));
}

#[test]
fn unchecked() {
    let mut w = World::new();
    if lacks("setpriv", w.drop_privileges()) {
        return;
    }
    w.sh("mkdir -p tree/node_modules/shut; chmod 0 tree/node_modules/shut");
    assert_eq!(w.risks("tree"), json!(["unchecked"]));
    mentions(&w.remove("tree --force --allow unchecked")["refused"][0]["reason"], "unchecked: ");
    assert_eq!(w.run("check tree --removable").code, Some(3));
}

#[test]
fn locked() {
    let w = World::new();
    w.sh("git -C repo worktree lock --reason 'on a stick' ../tree");
    mentions(&w.get("tree")["risks"][0]["message"], "on a stick");
    stands_against_every_flag(&w, "locked");
    w.sh("rm tree/.git");
    stands_against_every_flag(&w, "locked");
}

#[test]
fn primary() {
    let w = World::new();
    w.sh("rm -r tree; git clone -q origin.git tree");
    stands_against_every_flag(&w, "primary");
}
