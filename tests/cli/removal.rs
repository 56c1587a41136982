//! Removing by fate, and what a removal may and may not touch.

use crate::support::*;

fn archived(w: &World, flags: &str) -> (String, String) {
    let agent = &w.rpc(&format!("create-agent {flags}"))["agent"];
    let [id, dir] = ["id", "dir"].map(|key| agent[key].as_str().unwrap().to_owned());
    w.rpc(&format!("archive-agents --ids {id}"));
    (id, dir)
}

fn branches(w: &World) -> String {
    w.sh("git -C repo for-each-ref --format='%(refname:short)' refs/heads | xargs")
}

#[test]
fn build_output_goes_at_once_and_the_branch_stays() {
    let w = World::new();
    w.built("tree/node_modules", 120);
    let tip = w.sh("put outside/file 1; cd tree; ln -s ../../outside node_modules/link; touch -h -r node_modules/0/0.js node_modules/link; chmod 500 node_modules/1; commit; git rev-parse HEAD");
    let (before, freed) = (w.files("tree"), w.du("tree/node_modules"));
    has(&w.remove("tree --dry-run"), json!({ "removed": [w.path("tree")], "trashed": [] }));
    assert_eq!(w.files("tree"), before);
    has(
        &w.remove("tree --dirs tree/")["trashed"][0],
        json!({ "dir": w.path("tree"), "freedBytes": freed, "leftover": null }),
    );
    assert_eq!(
        w.sh("find . -name '*.js'; cat outside/file; git -C repo rev-parse feature"),
        format!("1\n{tip}")
    );
}

#[test]
fn only_that_worktrees_registration_is_touched_and_one_refusal_does_not_stop_the_rest() {
    let w = World::new();
    w.sh("git -C repo worktree add -q ../unplugged; mv unplugged away");
    let answer = w.remove("absent --dirs tree --dirs repo/src");
    assert_eq!(
        (&answer["removed"], each(&answer["refused"], "dir")),
        (&json!([w.path("tree")]), json!([w.path("absent"), w.path("repo/src")]))
    );
    assert_eq!(w.sh("ls repo/.git/worktrees"), "unplugged");
    w.fails("invalid_argument", r#"remove-unowned-worktrees --request-json {"dirs":[""]}"#);
}

#[test]
fn of_two_removals_at_once_one_wins() {
    let w = World::new();
    w.sh("put tree/new 1");
    let before = w.snapshot("tree");
    let answers = std::thread::scope(|scope| {
        [(); 2].map(|()| scope.spawn(|| w.remove("tree --force"))).map(|thread| thread.join().unwrap())
    });
    assert_eq!(answers.iter().filter(|answer| answer["refused"] == json!([])).count(), 1);
    assert_eq!(w.rpc("list-trash")["items"].as_array().unwrap().len(), 1);
    w.rpc("restore-worktrees --dirs tree");
    assert_eq!(w.snapshot("tree"), before);
}

#[test]
fn a_timeout_ends_a_check_that_hangs() {
    let w = World::new();
    w.hang_git_on("status");
    mentions(&w.remove("tree --timeout 1s")["refused"][0]["reason"], "time limit of 10s");
}

#[test]
fn a_timeout_never_ends_a_removal() {
    let w = World::new();
    w.intercept("git", r#"case "$*" in *pack-objects*) sleep 11;; esac"#);
    has(&w.remove("tree --timeout 1ms"), json!({ "refused": [] }));
}

#[test]
fn each_fate_has_one_way_out() {
    let w = World::new();
    let (id, dir) = archived(&w, "--repo repo");
    mentions(&w.remove(&format!("{dir} --force"))["refused"][0]["reason"], "delete-agents");
    w.rpc(&format!("restore-agents --ids {id}"));
    mentions(&w.remove(&format!("{dir} --force"))["refused"][0]["reason"], "komrad stop");
    mentions(&w.rpc(&format!("delete-agents --ids {id} --force"))["refused"][0]["reason"], "it is live");

    w.rpc(&format!("archive-agents --ids {id}"));
    w.write(format!("{dir}/new"), "1");
    mentions(&w.rpc(&format!("delete-agents --ids {id}"))["refused"][0]["reason"], "--allow uncommitted");
    has(
        &w.rpc(&format!("delete-agents --ids {id} --force --dry-run")),
        json!({ "deleted": [id], "trashed": [] }),
    );
    has(&w.rpc(&format!("get-agent --id {id}"))["agent"], json!({ "state": "AGENT_STATE_IDLE" }));
    let before = w.snapshot(&dir);
    has(&w.rpc(&format!("delete-agents --ids {id} --force")), json!({ "deleted": [id] }));
    assert_eq!(branches(&w), "feature main");
    w.collect_garbage();
    w.rpc(&format!("restore-worktrees --dirs {dir}"));
    assert_eq!(w.snapshot(&dir), before);
    has(&w.get(&dir)["worktree"], json!({ "fate": "WORKTREE_FATE_UNOWNED" }));
}

#[test]
fn a_branch_is_deleted_only_if_it_is_the_agents_and_another_ref_holds_it_at_that_moment() {
    let w = World::new();
    w.sh("git -C repo branch theirs");
    let (adopted, _) = archived(&w, "--repo repo --branch theirs");
    let ((first, one), (second, other)) = (archived(&w, "--repo repo"), archived(&w, "--repo repo"));
    w.sh(&format!("cd {one}; commit; cd {other}; git merge -q agent/{first}"));
    let ids = [adopted, first, second.clone()];
    has(&w.request("delete-agents", json!({ "ids": ids })), json!({ "deleted": ids }));
    assert_eq!(branches(&w), format!("agent/{second} feature main theirs"));
}

#[test]
fn an_occupant_or_an_agent_in_the_primary_checkout_loses_only_its_row() {
    let w = World::new();
    archived(&w, "--dir tree");
    let ids = [archived(&w, "--dir tree").0, archived(&w, "--dir repo").0];
    has(&w.request("delete-agents", json!({ "ids": ids })), json!({ "deleted": ids, "trashed": [] }));
    assert!(w.exists("tree/a.txt") && w.exists("repo/a.txt"));
}

#[test]
fn the_registration_of_an_agents_missing_directory_goes_to_the_trash() {
    let w = World::new();
    let (id, dir) = archived(&w, "--repo repo");
    w.sh(&format!("(cd {dir}; git checkout -q --detach; commit precious); rm -r {dir}"));
    has(&w.rpc(&format!("delete-agents --ids {id}")), json!({ "deleted": [id] }));
    assert_eq!(w.sh("ls repo/.git/worktrees"), "tree");
    w.collect_garbage();
    w.rpc(&format!("restore-worktrees --dirs {dir}"));
    assert_eq!(w.sh(&format!("git -C {dir} log -1 --format=%s")), "precious");
}

#[test]
fn an_agent_stays_with_a_worktree_that_is_moved() {
    let w = World::new();
    let id = w.rpc("create-agent --dir tree")["agent"]["id"].take();
    w.sh("git -C repo worktree move ../tree ../second");
    has(&w.rpc("list-agents")["agents"][0], json!({ "id": id, "dir": w.path("second") }));
    w.sh("mv second third");
    mentions(&w.remove("third --force")["refused"][0]["reason"], "live agent");
}

#[test]
fn a_branch_that_is_being_rebased_elsewhere_is_kept() {
    let w = World::new();
    let (id, dir) = archived(&w, "--repo repo");
    w.sh(&format!("git -C {dir} checkout -q --detach; cd tree; git checkout -q agent/{id}; commit; git tag held; ! git rebase -x false HEAD~"));
    has(&w.rpc(&format!("delete-agents --ids {id}")), json!({ "deleted": [id] }));
    mentions(branches(&w), &id);
}

#[test]
fn a_delete_that_fails_part_way_is_failed_to_cleanup_and_can_be_repeated() {
    let w = World::new();
    let (id, _) = archived(&w, "--repo repo");
    let lock = format!("repo/.git/refs/heads/agent/{id}.lock");
    w.write(&lock, "");
    has(&w.rpc(&format!("delete-agents --ids {id}")), json!({ "deleted": [] }));
    let agent = &w.rpc(&format!("get-agent --id {id}"))["agent"];
    has(agent, json!({ "state": "AGENT_STATE_FAILED_TO_CLEANUP" }));
    mentions(&agent["error"], ".lock");
    w.sh(&format!("rm {lock}"));
    has(&w.rpc(&format!("delete-agents --ids {id}")), json!({ "deleted": [id] }));
}

#[test]
fn a_mount_point_is_neither_measured_nor_deleted_through() {
    let w = World::new();
    if w.lacks_mounts() {
        return;
    }
    let said =
        w.sh(r#"mkdir -p tree/node_modules/{other,bound} kept; seq 99999 > kept/file; unshare -rm sh -ec '
        mount -t tmpfs none tree/node_modules/other; cp kept/file tree/node_modules/other
        "$KOMRAD" rpc get-worktree --dir tree | grep -c "^  .sizeBytes.: $(du -sxB1 tree | cut -f1),"
        umount tree/node_modules/other; mount --bind kept tree/node_modules/bound
        "$KOMRAD" remove tree --force 2>&1 || true'; test -s kept/file"#);
    assert!(said.starts_with("1\n"));
    mentions(said, "unchecked: a file system is mounted at node_modules/bound");
}

#[test]
fn a_full_disk_refuses_and_leaves_the_worktree_whole() {
    let w = World::new();
    if w.lacks_mounts() {
        return;
    }
    w.write("tree/large", vec![7; 2 << 20]);
    let before = w.snapshot("tree");
    let said = w.sh(r#"mkdir small; unshare -rm sh -ec 'mount -t tmpfs -o size=1m none small; export XDG_STATE_HOME="$ROOT/small"
        "$KOMRAD" remove tree --force 2>&1 || ls -A small/komrad/trash | wc -l'"#);
    mentions(&said, "No space left on device");
    assert!(said.ends_with("\n0"), "{said}");
    assert_eq!(w.snapshot("tree"), before);
    assert_eq!(w.sh("ls -d .komrad-* 2> /dev/null || git -C repo for-each-ref refs/komrad"), "");
}
