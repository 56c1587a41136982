//! `komrad clean`, and the undoing of it.

use crate::support::*;

/// A worktree for each name, with one commit that has been squashed into the base.
fn landed(names: &str) -> World {
    let w = World::new();
    w.sh(&format!(
        "cd repo; git worktree remove ../tree; git branch -qD feature; head -c 400000 /dev/urandom > asset; advance
         for name in {names}; do git worktree add -q ../$name; (cd ../$name; put $name.txt 1; commit); squash $name; done"
    ));
    w
}

fn targets(w: &World, steps: &Value, action: &str) -> String {
    let of_action = steps.as_array().unwrap().iter().filter(|step| step["action"] == action);
    of_action
        .map(|step| step["target"].as_str().unwrap().replace(&w.path(""), ""))
        .collect::<Vec<_>>()
        .join(" ")
}

fn branches(w: &World) -> String {
    w.sh("git -C repo for-each-ref --format='%(refname:short)' refs/heads | xargs")
}

#[track_caller]
fn assert_near(promised: &Value, freed: i64) {
    let promised = promised.as_i64().unwrap();
    assert!((promised - freed).abs() < freed / 20, "promised {promised}, freed {freed}");
}

#[test]
fn it_does_what_its_plan_says_and_undo_brings_all_but_the_output_back() {
    let w = landed("plain secret dirty data");
    w.write("data/scratch/survey.db", vec![1; 2 << 20]);
    w.sh("put secret/.env old; put dirty/a.txt edited; cd repo; git worktree add -q ../develop; git push -qu origin plain; git branch spare; git branch release/1");
    let all = ["plain", "secret", "dirty", "data", "develop"];
    all.iter().for_each(|tree| w.built(&format!("{tree}/node_modules"), 150));
    w.backdate(&all.join(" "));
    w.built("dirty/dist", 120);
    w.sh("put dirty/node_modules/1/20.js patched; put dirty/dist/NOTES 1; put dirty/package.json {}; echo dist >> repo/.git/info/exclude; touch -t 202001010000 dirty/package.json dirty/dist/NOTES");
    let state = || {
        (["plain", "secret", "data", "develop"].map(|tree| w.snapshot(tree)), branches(&w), w.sh("git -C repo config --get-regexp ^branch; git -C repo reflog --date=raw --format='%H %gd %gn %gs' plain | tail -2"))
    };
    let (before, size) = (state(), w.du("."));

    let plan = w.run_in("repo", "clean --json").json();
    assert_eq!(
        ["remove-worktree", "delete-branch", "delete-build-output"].map(|action| targets(
            &w,
            &plan["steps"],
            action
        )),
        ["plain secret", "plain secret spare", "data develop dirty"]
    );
    has(&plan["steps"][1], json!({ "keptInTrash": [".env"], "deletedForGood": ["node_modules"] }));
    assert_snapshot!("clean", w.page("repo", "clean"));
    assert!(state() == before);

    let done = w.run_in("repo", "clean --yes --json").json();
    has(&done, json!({ "refused": [] }));
    assert_eq!(each(&done["done"], "target"), each(&plan["steps"], "target"));
    assert_near(&plan["freesBytes"], size - w.du("."));
    assert_near(&done["freedBytes"], size - w.du("."));
    assert_eq!(w.sh("ls -d */node_modules 2> /dev/null || git -C origin.git branch --format='%(refname:short)' | xargs"), "main plain");

    assert_eq!(w.sh("ls dirty/dist | xargs"), "0 1 2 3 4 5 NOTES");

    w.sh("cd repo; git -c gc.reflogExpire=never -c gc.reflogExpireUnreachable=never gc -q --prune=now");
    has(&w.rpc("undo-removal"), json!({ "id": done["id"], "refused": [], "notes": [] }));
    assert!(state() == before);
    assert_eq!(w.sh("cat dirty/node_modules/*/*; git -C repo for-each-ref refs/komrad"), "patched");
    has(&w.run_in("repo", "clean --json").json(), json!({ "steps": [] }));
}

#[test]
fn files_come_back_with_their_bytes_modes_and_times_whatever_git_would_write() {
    let w = landed("tree");
    w.sh(r#"cd repo; git config filter.up.clean 'tr a-z A-Z'; git config filter.up.smudge cat; printf '*.txt text\n*.up filter=up\n' > .gitattributes
            put f.up AAA; put ro/file 1; put run.sh 1; chmod +x run.sh; ln -s a.txt link; put $'odd\n"\\' 1; advance; cd ../tree; git reset -q --hard main
            sed 's/$/\r/' a.txt > crlf; mv crlf a.txt; put f.up aaa; git add -A; chmod 600 b.txt; chmod 555 ro; mkdir -p empty/deeper; ln src/lib.py ../twin"#);
    w.backdate("tree");
    let times = || w.sh("cd tree; find . -mindepth 1 ! -name .git ! -type l -newer ../repo/a.txt");
    let before = w.snapshot("tree");
    assert_eq!(targets(&w, &w.rpc("apply-cleanup --repo repo")["done"], "remove-worktree"), "tree");
    let kept = w.sh(&format!(
        "cd {}/trash; find */files ! -type d | cut -d/ -f3- | sort | xargs",
        w.state().display()
    ));
    assert_eq!(kept, ".git a.txt f.up link src/lib.py");
    w.sh("rm -rf repo; git clone -q origin.git repo; git -C repo config filter.up.clean 'tr a-z A-Z'");
    has(&w.rpc("undo-removal"), json!({ "refused": [], "notes": [] }));
    assert_eq!((w.snapshot("tree"), times()), (before, String::new()));
}

#[test]
fn a_branch_stays_while_anything_holds_it_or_it_has_just_moved() {
    let w = landed("gone more rebased away");
    w.sh("cd more; commit; put x 1; commit; cd ../rebased; ! git rebase -qf -x false HEAD~ 2> /dev/null > /dev/null; cd ../repo
          git worktree remove ../gone; git worktree remove ../more; mkdir ../disk; git worktree move ../away ../disk/away; mv ../disk ../unplugged; command git branch new");
    let done = w.rpc("apply-cleanup --repo repo");
    assert_eq!(
        (targets(&w, &done["done"], "delete-branch"), branches(&w)),
        ("gone".into(), "away main more new rebased".into())
    );
    w.sh("git -C repo branch gone main");
    mentions(&w.rpc("undo-removal")["refused"][0]["reason"], "another commit");
    w.sh("git -C repo branch -qD gone");
    mentions(w.run_in("repo", "restore gone").stdout, "Restored gone");
}

#[test]
fn what_finder_or_explorer_left_is_no_work() {
    let w = landed("browsed edited");
    w.backdate("browsed edited");
    w.sh("for tree in browsed edited; do put $tree/.DS_Store 1; put $tree/src/Thumbs.db 1; done; put edited/my.DS_Store 1");
    assert_eq!(targets(&w, &w.rpc("apply-cleanup --repo repo")["done"], "remove-worktree"), "browsed");
    w.rpc("undo-removal");
    assert!(w.exists("browsed/src/Thumbs.db"));
}

#[test]
fn a_registration_goes_only_if_its_directory_was_deleted() {
    let w = landed("deleted locked moved");
    let tip = w.sh("cd deleted; git checkout -q --detach; commit precious; put a.txt staged; git add a.txt; git rev-parse HEAD");
    w.sh("git -C repo worktree lock ../locked; rm -r deleted locked; mv moved elsewhere");
    w.backdate("repo/.git/worktrees");
    let done = w.rpc("apply-cleanup --repo repo");
    assert_eq!(targets(&w, &done["done"], "drop-registration"), "deleted");
    assert_eq!(w.sh("ls repo/.git/worktrees | xargs"), "locked moved");
    w.sh("git -C repo gc -q --prune=now");
    w.rpc("undo-removal");
    assert_eq!(w.sh("cd deleted; git rev-parse HEAD; git show :a.txt"), format!("{tip}\nstaged"));
}

#[test]
fn a_budget_goes_on_to_the_least_recently_used_and_spares_the_busy_and_the_primary() {
    let w = landed("busy old middle new");
    for (tree, day) in [("busy", 1), ("old", 2), ("middle", 3), ("new", 4), ("repo", 1)] {
        w.built(&format!("{tree}/node_modules"), 120);
        w.sh(&format!("put {tree}/a.txt edited; touch -t 2024010{day}0000 {tree}/a.txt {tree}/.git"));
    }
    let _holder = w.hold("3>> busy/b.txt");
    has(&w.rpc("plan-cleanup --repo repo --stale 9999d"), json!({ "steps": [] }));
    for (verb, steps) in [("plan-cleanup", "steps"), ("apply-cleanup", "done")] {
        let answer = w.rpc(&format!("{verb} --repo repo --stale 9999d --free 2M"));
        assert_eq!(targets(&w, &answer[steps], "delete-build-output"), "middle old");
    }
    assert_eq!(w.sh("ls -d */node_modules | xargs"), "busy/node_modules new/node_modules repo/node_modules");
}

#[test]
fn a_hard_linked_file_is_promised_once_and_only_with_its_last_name() {
    let w = landed("one two");
    w.built("store", 300);
    w.built("one/node_modules/own", 200);
    w.sh("cp -al store one/node_modules/shared; cp -al one/node_modules two/node_modules");
    mentions(
        w.run_in("repo", "list").stdout,
        &format!(
            " {:.1}M.",
            w.sh("du -sxkc repo one two | tail -1 | cut -f1").parse::<f64>().unwrap() / 1024.0
        ),
    );
    let (plan, size) = (w.rpc("plan-cleanup --repo repo --idle 0s"), w.du("."));
    w.rpc("apply-cleanup --repo repo --idle 0s");
    assert_near(&plan["freesBytes"], size - w.du("."));
}

#[test]
fn packages_whose_store_has_gone_are_still_proved_in_the_last_worktree() {
    let w = landed("one two");
    w.write("store/big/index.js", vec![1; 4 << 20]);
    w.sh(r#"put store/big/package.json {}; sleep 0.05
        for tree in one two; do
            modules=$tree/node_modules/.pnpm; mkdir -p $modules/big@1.0.0/node_modules; cp -rl store/big $modules/big@1.0.0/node_modules
            put $modules/lock.yaml $'lockfileVersion: "9.0"\npackages:\n  big@1.0.0:\n    resolution: {integrity: x}'
        done; rm -r store; sleep 0.3"#);
    let (plan, size) = (w.rpc("plan-cleanup --repo repo --idle 0s"), w.du("."));
    w.rpc("apply-cleanup --repo repo --idle 0s");
    assert!(plan["freesBytes"].as_i64() > Some(4 << 20), "{plan}");
    assert_near(&plan["freesBytes"], size - w.du("."));
}

#[test]
fn the_next_worktree_is_judged_while_the_last_is_deleted_and_a_budget_waits_for_both() {
    let w = landed("one two stays");
    ["one", "two", "stays"].iter().for_each(|tree| w.built(&format!("{tree}/node_modules"), 120));
    w.sh("put stays/a.txt edited");
    // The first removal cannot end until the second worktree has left its place.
    w.intercept(
        "git",
        r#"case "$*" in *hash-object*) while [ -e "$ROOT/two" ]; do sleep 0.01; done; sleep 0.3;; esac"#,
    );
    let size = w.du(".");
    let answer = w.rpc("apply-cleanup --repo repo --idle 0s --stale 9999d --free 2M");
    assert_eq!(targets(&w, &answer["done"], "remove-worktree"), "one two");
    assert_near(&answer["freedBytes"], size - w.du("."));
    assert!(w.exists("stays/node_modules"));
}

#[test]
fn only_takes_what_it_names_and_accounts_for_each_name() {
    let w = landed("one two dirty");
    w.sh("put dirty/new 1");
    let done =
        w.rpc("apply-cleanup --repo repo --idle 0s --only ./one --only two --only ./dirty --only absent");
    assert_eq!(each(&done["done"], "target"), json!([w.path("one"), w.path("two"), "two"]));
    assert_eq!(each(&done["refused"], "target"), json!([w.path("dirty"), "absent"]));
}

#[test]
fn undo_goes_back_one_command_at_a_time_and_overwrites_nothing() {
    let w = landed("first second third");
    w.built("third/node_modules", 120);
    w.sh("put third/node_modules/1/20.js patched; put third/new 1");
    w.run("remove first");
    w.run_in("repo", "prune --idle 0s --yes");
    w.rpc("apply-cleanup --repo repo --idle 999w --stale 0s");
    w.sh("put third/node_modules/1/20.js installed");
    mentions(&w.rpc("undo-removal")["notes"][0]["message"], "would replace newer ones");
    for tree in ["second", "first"] {
        has(&w.rpc("undo-removal"), json!({ "restored": [w.path(tree)] }));
    }
    w.fails("not_found", "undo-removal");
    has(
        &w.rpc("list-trash")["items"][0],
        json!({ "kind": "build-output", "onlyHere": ["node_modules/1/20.js"] }),
    );
}

#[test]
fn a_commit_that_arrives_before_any_git_call_is_never_cleaned_away() {
    let w = World::new();
    let apply = || drop(w.run("rpc apply-cleanup --repo repo --idle 0s"));
    w.at_each_git_call(
        "tree",
        "echo late > late.txt; git add late.txt; git commit -qm late",
        apply,
        |came| {
            assert!(!came || w.sh("git -C repo show feature:late.txt; cat tree/late.txt") == "late\nlate");
            w.run("undo");
            w.assert_sound("tree");
            w.sh("cd tree; git reset -q --hard main");
        },
    );
}

#[test]
fn ctrl_c_stops_between_steps() {
    let w = landed("one two");
    w.intercept(
        "git",
        r#"case "$*" in *pack-objects*) [ -e "$ROOT/sent" ] || { touch "$ROOT/sent"; kill -INT $PPID; };; esac"#,
    );
    let run = w.run_in("repo", "clean --idle 0s --yes");
    mentions(&run.stdout, "Stopped before the end");
    assert_eq!(
        (run.code, w.exists("one"), w.exists("two"), branches(&w)),
        (Some(1), false, true, "main one two".into())
    );
}

#[test]
fn it_makes_its_own_room_on_a_disk_that_is_full() {
    let w = World::new();
    if w.lacks_mounts() {
        return;
    }
    w.built("output", 150);
    for dirty in ["echo edited > a.txt", ":"] {
        let said = w.sh(&format!(
            r#"mkdir -p small; unshare -rm sh -ec 'mount -t tmpfs -o size=4m none small; cd small; export XDG_STATE_HOME="$PWD/state"
            git clone -q ../origin.git repo; git -C repo worktree add -q ../tree; cp -a ../output tree/node_modules; (cd tree; {dirty})
            cat /dev/zero > filler 2> /dev/null || true
            "$KOMRAD" rpc apply-cleanup --repo repo --idle 0s --stale 0s 2> /dev/null | grep failed; test ! -e tree/node_modules; ls'"#
        ));
        assert_eq!((said.contains("true"), said.ends_with("tree")), (false, dirty != ":"), "{said}");
    }
}

#[test]
fn the_second_format_of_the_trash_restores_whole() {
    let w = World::new();
    let [head, blob] = ["HEAD", "HEAD:a.txt"].map(|name| w.sh(&format!("git -C tree rev-parse {name}")));
    w.sh("chmod 755 tree; chmod 640 tree/a.txt");
    let before = w.snapshot("tree");
    let filled = |sample: &str| {
        sample
            .replace("/ROOT", w.root.to_str().unwrap())
            .replace("HEAD_COMMIT", &head)
            .replace("A_BLOB", &blob)
    };
    let (worktree, branch) = (w.state().join("trash/2a000001"), w.state().join("trash/2a000002"));
    w.write(
        worktree.join("manifest.json"),
        filled(include_str!("../../fixtures/formats/trash-2/worktree.json")),
    );
    w.write(worktree.join("tracked"), filled(include_str!("../../fixtures/formats/trash-2/tracked")));
    w.write(branch.join("manifest.json"), filled(include_str!("../../fixtures/formats/trash-2/branch.json")));
    let (worktree, branch) = (worktree.display(), branch.display());
    w.sh(&format!(
        "rm tree/a.txt; mv tree {worktree}/files; mv repo/.git/worktrees/tree {worktree}/registration; mkdir {branch}/files
         printf 2a000001 > {worktree}/registration/komrad-trash-id; git -C repo branch -qD feature"
    ));
    has(
        &w.rpc("undo-removal"),
        json!({ "id": "2b000000", "restored": ["spare", w.path("tree")], "notes": [] }),
    );
    assert_eq!(w.snapshot("tree"), before);
    assert_eq!(
        w.sh("cd repo; git config branch.spare.remote; git reflog --format=%gs spare | tail -1"),
        "origin\nbranch: Created from main"
    );
}
