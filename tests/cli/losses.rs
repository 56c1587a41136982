//! Ways in which a removal or a restore could lose something, and alarms that would be false.

use std::process::Stdio;

use crate::support::*;

/// `tree` is a Node project, and git ignores these patterns.
fn project(ignored: &str) -> World {
    let w = World::new();
    w.write("repo/.git/info/exclude", ignored.replace(' ', "\n"));
    w.sh("cd tree; put package.json {}; commit");
    w
}

/// The files that are in `tree` after an unforced removal and a restore, and that git does not track.
#[track_caller]
fn survivors(w: &World) -> String {
    has(&w.remove("tree"), json!({ "refused": [] }));
    has(&w.rpc("restore-worktrees --dirs tree"), json!({ "refused": [] }));
    w.sh("cd tree; git ls-files --others | xargs")
}

#[test]
fn an_ordinary_name_or_a_bare_tag_is_no_evidence() {
    let w = project("build/ coverage/ target/ data/ venv/ old/");
    for folder in ["src/build", "notes/coverage", "target", "data", "venv", "old"] {
        w.built(&format!("tree/{folder}"), 3);
    }
    w.sh("cd tree; touch data/CACHEDIR.TAG old/CMakeCache.txt old/CMakeLists.txt");
    let risk = &w.get("tree")["risks"][0];
    let folders: Vec<&str> = risk["paths"]
        .as_array()
        .unwrap()
        .iter()
        .map(|path| path.as_str().unwrap().split('/').next().unwrap())
        .collect();
    assert_eq!(
        Vec::from_iter(std::collections::BTreeSet::from_iter(folders)),
        ["data", "notes", "old", "src", "target", "venv"]
    );
    assert!(!risk["message"].to_string().contains("rebuildable"));
}

#[test]
fn a_tracked_placeholder_and_an_installers_clones_raise_no_alarm_until_somebody_works_there() {
    let w = project("/deps/ /dist/*");
    w.sh("cd tree; put dist/app.js 1; touch mix.exs dist/.gitkeep; git add -f dist/.gitkeep; commit; git clone -q ../origin.git deps/plug");
    assert_eq!(survivors(&w), "deps/plug/ dist/app.js");
    assert!(w.exists("tree/dist/.gitkeep"));
    w.sh("cd tree/deps/plug; commit mine");
    assert_eq!(w.risks("tree"), json!(["nested-repository"]));
}

#[test]
fn a_folder_is_no_build_output_if_git_tracks_a_file_in_it_under_another_case() {
    let w = project("/.turbo/*");
    w.built("tree/.turbo", 120);
    let deleted = || w.remove("tree --dry-run --force")["deletedForGood"].clone();
    assert_eq!(deleted(), json!([w.path("tree/.turbo")]));
    w.sh("cd tree; put .Turbo/index.js mine; commit; mv .Turbo/index.js .turbo; git config core.ignoreCase true");
    assert_eq!(deleted(), json!([]));
}

#[test]
fn work_that_arrives_before_any_git_call_is_in_place_or_in_the_trash() {
    let late = "echo late > late.txt; git add late.txt";
    for (flags, work) in
        [("", late.to_owned()), ("--force", format!("git checkout -q --detach; {late}; git commit -qm late"))]
    {
        let w = World::new();
        let calls = w.at_each_git_call(
            "tree",
            &work,
            || drop(w.remove(&format!("tree {flags}"))),
            |came| {
                w.collect_garbage();
                if !w.exists("tree") {
                    has(&w.rpc("restore-worktrees --dirs tree"), json!({ "refused": [] }));
                }
                assert!(!came || w.sh("cd tree; git show :late.txt; cat late.txt") == "late\nlate");
                w.assert_sound("tree");
                w.sh("cd tree; git checkout -qf feature; git reset -q --hard");
            },
        );
        assert!(calls > 10, "{calls}");
    }
}

#[test]
fn a_writer_is_in_use_under_any_name_and_a_reader_is_not() {
    let w = World::new();
    w.sh("ln tree/b.txt twin; ln -s tree door");
    for (redirection, kinds) in
        [("3< tree/a.txt", json!([])), ("3>> door/a.txt", json!(["in-use"])), ("3<> twin", json!(["in-use"]))]
    {
        let _holder = w.hold(redirection);
        assert_eq!(w.risks("tree"), kinds, "{redirection}");
    }
}

#[test]
fn a_file_held_open_is_not_copied_to_another_file_system_until_it_is_closed() {
    let mut w = World::new();
    if lacks("/dev/shm", w.move_state_to_another_file_system()) {
        return;
    }
    let mut writer = w.command("sh");
    let mut writer = writer
        .args(["-c", "exec 3>> tree/a.txt; touch ready; read line; echo late >&3"])
        .stdin(Stdio::piped())
        .spawn()
        .unwrap();
    eventually("it opens the file", || w.exists("ready"));
    mentions(&w.remove("tree --allow in-use")["trashed"][0]["leftover"], "still uses it");
    writer.wait().unwrap();
    w.rpc("empty-trash --older-than 1d");
    assert_eq!(w.sh("ls -d .komrad-* 2> /dev/null || true"), "");
    w.rpc("restore-worktrees --dirs tree");
    assert_eq!(w.sh("tail -1 tree/a.txt"), "late");
}

#[test]
fn a_bind_mount_is_the_same_worktree() {
    let w = World::new();
    if w.lacks_mounts() {
        return;
    }
    let said = w.sh(r#"mkdir alias part; put tree/a.txt staged; git -C tree add a.txt; unshare -rm sh -ec '
        mount --bind tree alias; mount --bind tree/src part
        (cd part; touch ../ready; exec sleep 60) & until [ -e ready ] || [ -e tree/ready ]; do sleep 0.05; done
        "$KOMRAD" remove tree --force 2>&1 || true; kill $!; wait $! || true
        "$KOMRAD" remove alias --force' 2> /dev/null"#);
    mentions(said, "in-use: it is the working directory of");
    assert!(!w.exists("tree") && !w.exists("repo/.git/worktrees/tree"));
    w.collect_garbage();
    w.rpc("restore-worktrees --dirs tree");
    assert_eq!(w.sh("git -C tree show :a.txt"), "staged");
}

#[test]
fn two_state_folders_neither_race_nor_take_each_others_agents() {
    let w = World::new();
    w.sh("put tree/a.txt staged; git -C tree add a.txt");
    let before = w.snapshot("tree");
    w.sh(r#"for state in one two; do XDG_STATE_HOME="$ROOT/$state" "$KOMRAD" remove tree --force > /dev/null 2>&1 && echo $state >> won & done; wait"#);
    w.collect_garbage();
    w.sh(r#"XDG_STATE_HOME="$ROOT/$(cat won)" "$KOMRAD" undo"#);
    assert_eq!(w.snapshot("tree"), before);

    let dir = w.rpc("create-agent --repo repo")["agent"]["dir"].take();
    mentions(
        w.sh(&format!(r#"XDG_STATE_HOME="$ROOT/one" "$KOMRAD" remove {dir} --force 2>&1 || true"#)),
        "live agent",
    );
}

#[test]
fn a_worktree_that_another_links_into_goes_only_after_that_one() {
    let w = World::new();
    w.sh("put tree/node_modules/x 1; git -C repo worktree add -q ../user; ln -s ../tree/node_modules user/node_modules");
    assert_eq!((w.risks("tree"), w.risks("user")), (json!(["in-use"]), json!([])));
    has(&w.remove("tree --force"), json!({ "removed": [] }));
    for flags in ["--dry-run", ""] {
        has(&w.remove(&format!("tree --dirs user {flags}")), json!({ "refused": [] }));
    }
}

#[test]
fn of_two_worktrees_with_the_last_copies_one_stays_as_the_dry_run_says() {
    let w = World::new();
    w.sh("git -C repo worktree add -q ../twin; put tree/.env 1; put twin/.env 1");
    for flags in ["--dry-run", ""] {
        has(&w.remove(&format!("tree --dirs twin {flags}")), json!({ "removed": [w.path("tree")] }));
    }
}

#[test]
fn a_landed_detached_head_a_lagging_submodule_and_a_worktree_inside_are_no_work() {
    let w = World::new();
    w.sh("cd tree; git checkout -q --detach; put c 1; commit; cd ../repo; squash $(git -C ../tree rev-parse HEAD)");
    w.round_trip("");
    w.sh("cd repo; git submodule -q add ../origin.git lib; advance; cd ../tree; git checkout -q -B feature main; git submodule -q update --init
          cd ../repo; advance later; git -C lib pull -q origin main; advance bump; git -C ../tree merge -q main; git worktree add -q inner");
    has(&w.get("tree"), json!({ "modified": ["lib"], "risks": [], "finished": true }));
    assert_eq!(w.risks("repo"), json!(["nested-worktree", "primary"]));
    w.sh("cd tree/lib; git checkout -q --detach; commit mine");
    assert_eq!(w.risks("tree"), json!(["uncommitted", "unreferenced-commits"]));
}

#[test]
fn only_the_lock_of_a_claude_that_has_ended_is_passed_over() {
    let w = World::new();
    let (ended, running) = (w.sh("sh -c 'echo $$'"), std::process::id());
    let table = [
        (format!("claude session a (pid {ended} start 1)"), false),
        (format!("claude agent a (pid {running})"), true),
        (format!("backup (pid {ended})"), true),
    ];
    for (reason, stands) in table {
        w.write("repo/.git/worktrees/tree/locked", &reason);
        assert_eq!(w.risks("tree"), if stands { json!(["locked"]) } else { json!([]) }, "{reason}");
    }
    w.write("repo/.git/worktrees/tree/HEAD", "garbage");
    assert_eq!(w.risks("tree"), json!(["unverifiable", "locked"]));
}

#[test]
fn a_failure_is_told_from_a_refusal() {
    let w = World::new();
    has(&w.remove("repo")["refused"][0], json!({ "failed": false }));
    assert_eq!(w.run_in("repo", "prune --yes").code, Some(0));
    w.write("repo/.git/refs/komrad", "in the way");
    let refused = &w.remove("tree")["refused"][0];
    has(refused, json!({ "failed": true }));
    mentions(&refused["reason"], "refs/komrad");
    for command in ["prune", "clean"] {
        assert_eq!(w.run_in("repo", &format!("{command} --idle 0s --yes")).code, Some(1));
    }
}

#[test]
fn a_restore_while_the_repository_is_away_can_be_repeated() {
    let w = World::new();
    w.sh("cd tree; put a.txt staged; git add a.txt");
    let before = w.snapshot("tree");
    w.remove("tree --force");
    w.sh("mv repo away");
    mentions(&w.rpc("restore-worktrees --dirs tree")["notes"][0]["message"], "the trash still has it");
    w.sh("grep -q staged tree/a.txt; mv tree copy; mv away repo");
    has(&w.rpc("restore-worktrees --dirs tree"), json!({ "refused": [], "notes": [] }));
    assert_eq!(w.snapshot("tree"), before);
}

#[test]
fn a_restore_brings_the_branchs_settings_counts_as_use_and_measures_again() {
    let w = World::new();
    w.built("tree/node_modules", 120);
    w.sh("cd tree; git push -qu origin feature; git config branch.feature.description 'two\nlines'; git config branch.feature.x.remote other");
    let settings = || w.sh("git -C repo config --get-regexp ^branch | sort");
    let before = settings();
    w.backdate("tree");
    w.get("tree");
    has(&w.run_in("repo", "prune --yes --json").json(), json!({ "removed": [w.path("tree")] }));
    w.sh("git -C repo branch -qD feature");
    w.run_in("repo", "restore feature");
    assert_eq!(settings(), before);
    has(&w.run_in("repo", "prune --yes --json").json(), json!({ "removed": [] }));
    has(&w.rpc("list-worktrees")["worktrees"][1], json!({ "sizeBytes": w.du("tree") }));
}

#[test]
fn a_branchs_name_means_this_repositorys_worktree_or_is_refused() {
    let w = World::new();
    w.sh("git clone -q origin.git other; git -C other worktree add -q -b feature ../theirs");
    w.remove("tree");
    w.remove("theirs");
    mentions(w.run("restore feature").stderr, "could mean");
    w.run_in("repo", "restore feature");
    assert_eq!((w.exists("tree"), w.exists("theirs")), (true, false));
}

#[test]
fn the_trash_counts_all_that_it_keeps_and_deletes_only_that() {
    let w = World::new();
    w.sh("cd tree; head -c 300000 /dev/urandom > a.txt; git add a.txt; put a.txt small");
    let receipt = &w.remove("tree --force")["trashed"][0];
    let (trash, id) = (w.state().join("trash"), receipt["id"].as_str().unwrap());
    has(receipt, json!({ "sizeBytes": w.du(trash.join(id).to_str().unwrap()) }));
    let strangers = [
        "mine/letter",
        "mine.discarded/letter",
        "0123abcd/letter",
        "89abcdef.discarded/files/letter",
        "letter",
        &format!("{id}/letter"),
    ];
    strangers.iter().for_each(|path| w.write(trash.join(path), ""));
    let emptied = w.run("trash --empty").stdout;
    assert!(emptied.find("a.txt").unwrap() < emptied.find("Deleted").unwrap(), "{emptied}");
    w.rpc("empty-trash --older-than 0s");
    assert_eq!(
        w.sh(&format!("cd {}; find . -type f | grep -c letter; find . -type f | grep -c .", trash.display())),
        "6\n6"
    );
}

#[test]
fn an_agents_worktree_that_was_moved_by_hand_is_neither_deleted_nor_cut_again() {
    let mut w = World::new();
    w.set("FAIL", "yes");
    w.configure("workflows.default.setup = 'test -z \"$FAIL\"'");
    let agent = w.rpc("create-agent --repo repo")["agent"].take();
    let id = agent["id"].as_str().unwrap();
    w.unset("FAIL");
    w.sh(&format!(
        "mkdir keep; mv {} keep/moved; cd keep/moved; put a.txt staged; git add a.txt",
        agent["dir"]
    ));
    mentions(&w.rpc(&format!("retry-agent --id {id}"))["agent"]["error"], "git worktree repair");
    w.rpc(&format!("archive-agents --ids {id}"));
    mentions(
        &w.rpc(&format!("delete-agents --ids {id} --force"))["refused"][0]["reason"],
        "git worktree repair",
    );
    assert_eq!(
        w.sh("cd keep/moved; git show :a.txt; git branch --show-current"),
        format!("staged\nagent/{id}")
    );
}
