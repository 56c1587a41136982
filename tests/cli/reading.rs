//! get-worktree: sizes, uncommitted paths, commits, and the form of the answer.

use crate::support::*;

#[test]
fn a_clean_worktree_prints_its_zeros_and_leaves_out_what_is_unset() {
    let w = World::new();
    let (answer, size) = (w.get("tree"), w.du("tree"));
    has(
        &answer,
        json!({
            "sizeBytes": size, "reclaimableBytes": size, "modified": [], "untracked": [], "baseRef": "origin/main", "baseError": "",
            "ahead": 0, "behind": 0, "landedCommits": 0, "landed": true, "landedIn": [], "sequenceInProgress": false,
            "keepsBranch": false, "commits": [], "risks": [],
        }),
    );
    has(
        &answer["worktree"],
        json!({
            "dir": w.path("tree"), "repoDir": w.path("repo"), "branch": "feature", "readable": true, "primary": false, "agent": null,
            "occupants": [], "sizeBytes": size, "sizeError": "", "fate": "WORKTREE_FATE_UNOWNED",
        }),
    );
    w.sh("TZ=UTC touch -t 202001020304.05 tree/.git");
    has(&w.get("tree")["worktree"], json!({ "lastActiveAt": "2020-01-02T03:04:05Z" }));
}

#[test]
fn output_is_indented_or_compact_and_a_closed_pipe_is_quiet() {
    let w = World::new();
    assert!(w.run("rpc get-worktree --dir tree").stdout.starts_with("{\n  \"worktree\": {\n    \"dir\""));
    let compact = w.run("rpc get_worktree --dir tree --compact").stdout;
    assert!(compact.ends_with("}\n") && compact.lines().count() == 1);
    assert_eq!(w.sh(r#"set -o pipefail; { sleep 0.2; "$KOMRAD" rpc get-worktree --dir tree 2> said; } | true; cat said"#), "");
}

#[test]
fn a_request_comes_as_flags_or_as_json_in_either_case() {
    let w = World::new();
    let request =
        format!("\u{feff}{{\r\n\"dirs\": [{:?}], \"dry_run\": true, \"force\": null}}\r\n", w.path("tree"));
    let mut command =
        assert_cmd::Command::from_std(w.komrad(&["rpc", "remove-unowned-worktrees", "--request-json", "-"]));
    has(
        &Run::from(command.write_stdin(request).output().unwrap()).json(),
        json!({ "removed": [w.path("tree")] }),
    );
    assert!(w.exists("tree"));
}

#[test]
fn sizes_are_blocks_with_each_hard_link_once_and_no_symlink_followed() {
    let w = World::new();
    w.write("tree/big/one", vec![1; 300_000]);
    w.write("tree/shared", vec![1; 100_000]);
    w.sh("cd tree; ln big/one twin; ln shared ../outside; ln -s ../repo link; dd if=/dev/null of=sparse bs=1 seek=1073741824 2> /dev/null");
    let answer = w.get("tree");
    has(&answer, json!({ "sizeBytes": w.du("tree"), "reclaimableBytes": w.du("tree") - w.du("outside") }));
    let entries = &answer["entries"];
    assert_eq!(entries[0], json!({ "path": "big", "sizeBytes": w.du("tree/big"), "dir": true }));
    let order = ["big", "shared", "src", ".git", ".gitignore", "a.txt", "b.txt", "link", "sparse", "twin"];
    assert_eq!(each(entries, "path"), json!(order));
    assert_eq!(entries[7], json!({ "path": "link", "sizeBytes": 0, "dir": false }));
    assert_eq!(entries[9]["sizeBytes"], 0);
}

#[test]
fn a_tree_deeper_than_a_path_can_be_is_measured() {
    let w = World::new();
    w.sh("mkdir tree/node_modules; cd tree/node_modules; n=$(printf %0200d 0); for _ in $(seq 25); do mkdir $n; cd $n; done; seq 9999 > leaf");
    has(&w.get("tree"), json!({ "sizeBytes": w.du("tree"), "risks": [] }));
    has(&w.remove("tree"), json!({ "refused": [] }));
}

#[test]
fn files_that_vanish_during_the_walk_are_skipped() {
    let w = World::new();
    let churn = "while [ ! -e stop ]; do mkdir -p tree/node_modules/{a,b,c}/{d,e}; touch tree/node_modules/{a,b,c}/{1,2}; rm -r tree/node_modules/*; done";
    let mut churning = w.command("bash").args(["-c", churn]).spawn().unwrap();
    let errors: Vec<Value> = (0..30).map(|_| w.get("tree")["worktree"]["sizeError"].clone()).collect();
    w.write("stop", "");
    churning.wait().unwrap();
    assert_eq!(errors, vec![json!(""); 30]);
}

#[test]
fn what_cannot_be_read_is_unknown_and_the_rest_still_answers() {
    let mut w = World::new();
    if lacks("setpriv", w.drop_privileges()) {
        return;
    }
    w.sh("cd tree; put node_modules/x/y 1; chmod 0 node_modules/x");
    let answer = w.get("tree");
    has(
        &answer,
        json!({ "sizeBytes": null, "reclaimableBytes": null, "modified": [], "ahead": 0, "worktree": { "sizeBytes": null } }),
    );
    mentions(&answer["worktree"]["sizeError"], "node_modules/x");
    assert_eq!(
        answer["entries"].as_array().unwrap().last(),
        Some(&json!({ "path": "node_modules", "dir": true }))
    );

    w.sh("cd tree; put src/lib.py edited; chmod 0 src");
    let answer = w.get("tree");
    has(&answer, json!({ "modified": null, "untracked": null, "ahead": 0 }));
    mentions(&answer["statusError"], "Permission denied");
    assert_eq!(w.run("check tree").code, Some(3));
}

#[test]
fn no_setting_of_the_users_hides_or_reshapes_uncommitted_work() {
    let w = World::new();
    w.write("monitor", "#!/bin/sh\ntouch \"$ROOT/monitor-ran\"; printf 'token\\0'\n");
    w.sh(r#"cd tree; put kept k; put gone g; put back b; commit; put stashed s; git stash -qu
        git mv b.txt 'moved name.txt'; put a.txt edited; put new/deep/é.txt x; put -rf x; put $'new\nline' x; put .env x
        put intended x; git add -N intended; git rm -q --cached kept; put back c; git add back; put back b; rm gone; git init -q nested
        chmod +x ../monitor
        for setting in status.showUntrackedFiles=no status.renames=copies status.showStash=true status.branch=true \
            color.ui=always core.quotePath=true core.fsmonitor="$ROOT/monitor"; do git config "${setting%%=*}" "${setting#*=}"; done"#);
    has(
        &w.get("tree"),
        json!({
            "modified": ["a.txt", "b.txt", "back", "gone", "intended", "kept", "moved name.txt"],
            "untracked": ["-rf", "kept", "nested/", "new\nline", "new/deep/é.txt"],
        }),
    );
    assert!(!w.exists("monitor-ran"));
}

#[test]
fn a_clean_filter_stays_on_and_a_missing_one_fails_the_call() {
    let w = World::new();
    w.sh("cd tree; git config filter.up.clean 'echo noise >&2; tr a-z A-Z'; put .gitattributes '*.up filter=up'; put x.up abc; commit; touch -t 203001010000 x.up");
    has(&w.get("tree"), json!({ "modified": [] }));
    w.sh("cd tree; git config filter.up.clean no-such-program; git config filter.up.required true");
    mentions(w.fails("failed_precondition", "get-worktree --dir tree"), "no-such-program");
}

#[test]
#[cfg(target_os = "linux")]
fn bytes_that_are_not_utf8_print_as_replacements_and_are_acted_on_as_they_are() {
    use std::ffi::OsStr;
    use std::os::unix::ffi::OsStrExt;

    let w = World::new();
    w.sh(r"cd repo; git worktree add -q -b $'caf\xe9' $'../caf\xe9\nx'; cd $'../caf\xe9\nx'; put a.txt 1; commit; put $'\xff' 1");
    let spelled = w.path("caf\u{fffd}\nx");
    let by_bytes = Run::from(
        w.komrad(&["rpc", "get-worktree", "--dir"]).arg(OsStr::from_bytes(b"caf\xe9\nx")).output().unwrap(),
    );
    for answer in [by_bytes.json(), w.request("get-worktree", json!({ "dir": spelled }))] {
        has(
            &answer,
            json!({ "untracked": ["\u{fffd}"], "keepsBranch": true, "worktree": { "dir": spelled, "branch": "caf\u{fffd}" } }),
        );
    }
    has(
        &w.request("remove-unowned-worktrees", json!({ "dirs": [spelled], "force": true })),
        json!({ "removed": [spelled] }),
    );
    has(
        &w.request("restore-worktrees", json!({ "dirs": [spelled] })),
        json!({ "restored": [spelled], "notes": [] }),
    );
    assert_eq!(w.sh(r"git -C $'caf\xe9\nx' status --porcelain"), r#"?? "\377""#);
}

#[test]
fn the_newest_fifty_commits_are_listed_with_the_first_line_of_each() {
    let w = World::new();
    w.sh(r#"cd tree; for n in $(seq 49); do git commit -q --allow-empty -m "step $n"; done
        git -c i18n.commitEncoding=ISO-8859-1 commit -q --allow-empty -m $'caf\xe9'
        git commit -q --allow-empty --allow-empty-message -m ''
        GIT_COMMITTER_DATE='1000000000 +1400' command git commit -q --allow-empty -m $'from the past\nsecond line'
        put HEAD 'a file named like the ref'; git config i18n.logOutputEncoding ISO-8859-1; git config log.showSignature true
        cd ../repo; advance"#);
    let answer = w.get("tree");
    has(&answer, json!({ "ahead": 52, "behind": 1 }));
    let commits = &answer["commits"];
    has(
        &commits[0],
        json!({ "sha": w.sh("git -C tree rev-parse HEAD"), "subject": "from the past", "committedAt": "2001-09-09T01:46:40Z" }),
    );
    assert_eq!([1, 2, 49].map(|index| commits[index]["subject"].clone()), ["", "café", "step 3"]);
    assert_eq!(commits[50], Value::Null);
}

#[test]
fn keeps_branch_counts_only_branches_tags_and_remote_branches() {
    let w = World::new();
    let steps = [
        ("put c 1; commit", true),
        (
            "put d 1; git stash -qu; git symbolic-ref refs/heads/alias refs/heads/feature; git update-ref refs/other/x HEAD",
            true,
        ),
        ("git branch earlier HEAD~", true),
        ("git tag -a v1 -m v1", false),
        ("commit", true),
        ("git checkout -q -b later; commit; git checkout -q feature", false),
        ("commit; git push -q origin feature", false),
        ("commit; git checkout -q --detach", false),
    ];
    for (script, keeps) in steps {
        w.sh(&format!("cd tree; {script}"));
        assert_eq!(w.get("tree")["keepsBranch"], keeps, "{script}");
    }
}

#[test]
fn keeps_branch_follows_a_shallow_clone_as_it_is_deepened() {
    let w = World::new();
    w.sh(r#"cd repo; git branch old; put c 1; commit; put c 2; commit; put c 3; commit; git branch new; cd ..
            git init -q shallow; cd shallow; git fetch -q --depth 1 "file://$ROOT/repo" old:old new:new; git checkout -q old"#);
    has(&w.get("shallow --base HEAD"), json!({ "keepsBranch": true }));
    w.sh(r#"git -C shallow fetch -q --unshallow "file://$ROOT/repo" new"#);
    has(&w.get("shallow --base HEAD"), json!({ "keepsBranch": false }));
}

#[test]
fn every_operation_that_is_part_way_is_noticed() {
    let w = World::new();
    w.sh("cd repo; edit a.txt 2 theirs; commit; put c 1; advance; cd ../tree; edit a.txt 2 mine; commit; edit a.txt 2 again; commit");
    let stops = [
        ("git merge main", "git merge --abort"),
        ("git merge --squash main", "git reset -q --merge"),
        ("git rebase main", "git rebase --abort"),
        ("git rebase --apply main", "git rebase --abort"),
        ("git cherry-pick main~", "git cherry-pick --abort"),
        ("git cherry-pick main~ main || commit; false", "git cherry-pick --quit; git reset -q --hard HEAD~"),
        ("git revert --no-edit HEAD~", "git revert --abort"),
        ("git format-patch -1 --stdout main~ | git am", "git am --abort"),
    ];
    for (start, end) in stops {
        w.sh(&format!("cd tree; ! {{ {start}; }}"));
        assert_eq!(w.get("tree")["sequenceInProgress"], true, "{start}");
        assert_eq!(w.get("repo")["sequenceInProgress"], false, "{start}");
        w.sh(&format!("cd tree; {end}"));
        assert_eq!(w.get("tree")["sequenceInProgress"], false, "{end}");
    }
    w.sh("cd tree; git rebase -q -X theirs main; git update-ref REBASE_HEAD HEAD");
    has(&w.get("tree"), json!({ "sequenceInProgress": false }));
}

#[test]
fn a_read_writes_nothing_in_the_repository_and_needs_no_lock() {
    let w = World::new();
    w.sh("cd tree; edit a.txt 2 one; commit; edit a.txt 3 two; commit; cd ../repo; edit a.txt 20 base; advance; squash
          git gc -q; touch -t 200001010000 ../tree/b.txt; touch .git/worktrees/tree/index.lock; touch ../mark; sleep 0.05");
    let before = w.files("repo/.git");
    has(&w.get("tree"), json!({ "landedCommits": 2, "modified": [] }));
    w.rpc("list-worktrees --detail");
    assert_eq!(w.files("repo/.git"), before);
    assert_eq!(w.sh("find repo tree -newer mark"), "");
}

#[test]
fn dir_may_be_spelled_in_any_way_and_a_hooks_environment_is_ignored() {
    let mut w = World::new();
    w.sh("ln -s tree alias; put tree/a.txt edited");
    for variable in ["GIT_DIR", "GIT_INDEX_FILE", "GIT_WORK_TREE", "GIT_OBJECT_DIRECTORY", "GIT_COMMON_DIR"] {
        w.set(variable, w.path("origin.git"));
    }
    for spelling in [".", "../tree/", "../alias", "src/.."] {
        let answer = w.run_in("tree", &format!("rpc get-worktree --dir {spelling}")).json();
        has(
            &answer,
            json!({ "modified": ["a.txt"], "worktree": { "dir": w.path("tree"), "branch": "feature" } }),
        );
    }
}

#[test]
fn first_calls_at_once_all_succeed_and_make_a_private_store() {
    let w = World::new();
    std::thread::scope(|scope| {
        (0..16).for_each(|_| drop(scope.spawn(|| has(&w.get("tree"), json!({ "ahead": 0 })))))
    });
    assert!(w.files(w.state()).values().all(|(mode, _)| mode & 0o077 == 0));
}
