//! Whether a worktree is finished, why it stays, and when it was last used.

use crate::support::*;

impl World {
    /// `finished` and the kinds of `staysBecause`, on which a listing and get-worktree must agree.
    #[track_caller]
    pub fn verdict(&self, dir: &str) -> (Value, Value) {
        let answer = self.get(dir);
        let listing = self.rpc(&format!("list-worktrees --detail --repo {dir}"));
        let row = listing["worktrees"].as_array().unwrap().iter().find(|row| row["dir"] == self.path(dir));
        for key in ["finished", "staysBecause", "usedAt", "baseRef", "unpushed", "upstreamGone", "changed"] {
            assert_eq!(row.unwrap()["detail"][key], answer[key], "{key}");
        }
        (answer["finished"].clone(), each(&answer["staysBecause"], "kind"))
    }

    /// As if its files had been written in 2020. The commits of these tests are dated 2023.
    pub fn backdate(&self, dir: &str) {
        self.sh(&format!("find {dir} -exec touch -h -t 202001150000 {{}} +"));
    }

    pub fn with_reftable() -> Option<World> {
        let probe =
            World::empty().sh("git init -q --ref-format=reftable probe 2> /dev/null && echo yes || true");
        (!probe.is_empty()).then(|| World::with_init_options("--ref-format=reftable"))
    }
}

fn stays(kinds: &[&str]) -> (Value, Value) {
    (json!(kinds.is_empty()), json!(kinds))
}

#[test]
fn each_thing_that_holds_a_worktree_is_named_and_ignored_files_are_not_one() {
    let w = World::new();
    let steps: [(&str, &[&str]); 8] = [
        ("put c 1; commit", &["unlanded"]),
        ("cd ../repo; squash", &[]),
        ("put .env secret", &[]),
        ("put new 1", &["uncommitted"]),
        ("git worktree lock .", &["locked", "uncommitted"]),
        ("rm new; git worktree unlock .; git bisect start > /dev/null", &["sequence"]),
        ("git bisect reset 2> /dev/null; git branch -m release/2/x", &["long-lived"]),
        ("git checkout -q --detach", &[]),
    ];
    for (script, kinds) in steps {
        w.sh(&format!("cd tree; {script}"));
        assert_eq!(w.verdict("tree"), stays(kinds), "{script}");
    }
    assert_eq!(w.verdict("repo"), stays(&["primary", "long-lived"]));
}

#[test]
fn what_cannot_be_measured_is_neither_finished_nor_unfinished() {
    let w = World::new();
    w.sh("git -C repo config komrad.base absent");
    assert_eq!(w.verdict("tree"), (Value::Null, json!(["unknown"])));
    w.sh("put tree/new 1");
    assert_eq!(w.verdict("tree"), stays(&["uncommitted", "unknown"]));
}

#[test]
fn an_agent_that_runs_no_command_does_not_hold_its_worktree() {
    let w = World::new();
    let id = w.rpc("create-agent --dir tree")["agent"]["id"].as_str().unwrap().to_owned();
    has(&w.get("tree"), json!({ "finished": true }));
    w.rpc(&format!("archive-agents --ids {id}"));
    has(&w.get("tree"), json!({ "finished": true }));
    has(&w.run_in("repo", "prune --idle 0s --json").json(), json!({ "removed": [w.path("tree")] }));
}

#[test]
fn the_usual_base_and_the_kept_branches_stay_whatever_base_is_named() {
    let w = World::new();
    w.configure("keep = ['env/*']");
    w.sh("cd repo; git worktree add -q -b line ../line; git worktree add -q -b env/eu/live ../live
          git push -q origin line; git remote set-head origin line");
    for dir in ["line", "live", "tree"] {
        assert_eq!(
            each(&w.get(&format!("{dir} --base feature"))["staysBecause"], "kind"),
            json!(["long-lived"])
        );
    }
    assert_eq!(w.verdict("tree"), stays(&[]));
}

#[test]
fn work_merged_into_the_local_branch_is_finished_before_it_is_pushed() {
    let w = World::new();
    w.sh("cd tree; put c 1; commit; cd ../repo; put other 1; commit");
    assert_eq!(w.verdict("tree"), stays(&["unlanded"]));
    w.sh("cd repo; git merge -q --squash feature > /dev/null; commit");
    assert_eq!(w.verdict("tree"), stays(&[]));
    has(&w.get("tree"), json!({ "landed": false }));
    w.sh("cd repo; git revert --no-edit HEAD > /dev/null");
    assert_eq!(w.verdict("tree"), stays(&["unlanded"]));
}

#[test]
fn work_that_the_base_took_back_is_not_finished() {
    for landing in ["squash", "git merge -q --no-ff feature; git push -q origin main"] {
        let w = World::new();
        w.sh(&format!("cd tree; put c 1; commit; cd ../repo; {landing}; git rm -q c; advance"));
        assert_eq!(w.verdict("tree"), stays(&["unlanded"]), "{landing}");
        let short = |revision| w.sh(&format!("git -C repo rev-parse --short=8 {revision}"));
        mentions(
            w.run("show tree").stdout,
            &format!("landed in {}, undone by {}", short("main~"), short("main")),
        );
        mentions(w.run_in("repo", "list").stdout, " undone");
    }
}

#[test]
fn unpushed_commits_and_an_upstream_that_is_gone() {
    let w = World::new();
    let steps = [
        (
            "commit; git checkout -q -b side HEAD~; commit; commit; git checkout -q feature; git merge -q side",
            4,
            json!(false),
        ),
        ("git push -q origin side", 2, json!(false)),
        ("git push -qu origin feature:other-name", 0, json!(false)),
        ("git push -q origin :other-name :side", 4, json!(true)),
        ("git config branch.feature.merge refs/pull/7/head", 4, Value::Null),
        ("git branch -qu side", 4, json!(false)),
        ("git branch -qD side", 4, json!(true)),
    ];
    for (script, unpushed, gone) in steps {
        w.sh(&format!("cd tree; {script}"));
        has(&w.get("tree"), json!({ "unpushed": unpushed, "upstreamGone": gone }));
    }
}

#[test]
fn people_move_the_time_of_use_and_housekeeping_does_not() {
    for w in [Some(World::new()), World::with_reftable()].into_iter().flatten() {
        let used_at = || w.get("tree")["usedAt"].as_str().unwrap().to_owned();
        w.backdate("tree");
        let made_at = used_at();
        assert!(made_at.starts_with("2023-11"), "{made_at}");
        w.sh("cd repo; advance; cd ../tree; git fetch -q; git status > /dev/null; git -c gc.reflogExpire=never gc -q; put .env 1");
        assert_eq!(used_at(), made_at);
        w.sh("cd tree; git checkout -q --detach");
        assert!(used_at() > made_at && used_at().starts_with("2023-11"));
        w.sh("cd tree; put new 1; touch -t 202401150000 new");
        assert!(used_at().starts_with("2024-01"));
        w.sh("cd tree; rm src/lib.py; touch -t 202402150000 src");
        assert!(used_at().starts_with("2024-02"));
    }
}

#[test]
fn with_no_reflog_a_commit_is_still_use() {
    let w = World::new();
    w.sh("cd tree; git config core.logAllRefUpdates false; commit; rm -r ../repo/.git/worktrees/tree/logs");
    w.backdate("tree repo/.git/worktrees");
    assert_eq!(w.get("tree")["usedAt"], w.get("tree")["commits"][0]["committedAt"]);
}

#[test]
fn the_gate_fails_while_a_landing_is_reverted() {
    let landings =
        [("git merge -q --no-ff feature", "-m1"), ("git merge -q --ff-only feature", ""), ("squash", "")];
    for (landing, flag) in landings {
        let w = World::new();
        w.sh("cd tree; put c 1; commit");
        let revert = |flag| format!("git revert --no-edit {flag} HEAD > /dev/null");
        for (script, code) in [(landing.to_owned(), 0), (revert(flag), 1), (revert(""), 0)] {
            w.sh(&format!("cd repo; {script}; git push -q origin main"));
            assert_eq!(w.run("check --landed tree").code, Some(code), "{landing}; {script}");
        }
    }
}

#[test]
fn a_stash_holds_the_branch_that_it_was_made_on() {
    for w in [Some(World::new()), World::with_reftable()].into_iter().flatten() {
        let steps: [(&str, &[&str]); 6] = [
            ("cd ../repo; put a.txt 1; git stash -q", &[]),
            ("put a.txt 2; git stash -q -m 'On main: half'", &["stash"]),
            ("git branch -m fix/renamed", &["stash"]),
            ("git stash drop -q", &[]),
            ("put a.txt 3; git stash store -m autostash $(git stash create); git checkout -q .", &["stash"]),
            ("git checkout -q --detach; git branch -qD fix/renamed; git checkout -q -b fix/renamed", &[]),
        ];
        for (script, kinds) in steps {
            w.sh(&format!("cd tree; {script}"));
            assert_eq!(w.verdict("tree"), stays(kinds), "{script}");
        }
    }
}

#[test]
fn a_backport_is_finished_once_it_is_on_its_release_branch() {
    // The last start leaves neither an upstream nor a name in the reflog.
    let starts = ["origin/1.x", "--no-track origin/1.x", "$(git rev-parse origin/1.x)"];
    for (start, bump) in starts.into_iter().flat_map(|start| [(start, ""), (start, "put version 1; commit;")])
    {
        let w = World::new();
        w.sh(&format!(
            "cd repo; git checkout -q --detach; {bump} git push -q origin HEAD:refs/heads/1.x; git checkout -q main
             put c 1; advance; edit a.txt 2 fixed; advance
             git worktree add -q -b backport ../backport {start}; git -C ../backport cherry-pick main > /dev/null
             cd ../tree; put d 1; commit; cd ../repo; squash"
        ));
        assert_eq!(w.verdict("backport"), stays(&["unlanded"]), "{start} {bump}");
        assert_eq!(w.verdict("tree"), stays(&[]), "it was cut where the release was, but for the base");
        w.sh("git -C backport push -qu origin backport");
        assert_eq!(w.run("check --landed backport").code, Some(1), "{start} {bump}");
        w.sh(
            "cd repo; git checkout -q --detach origin/1.x; git merge -q --squash backport > /dev/null; commit
              git push -q ../origin.git HEAD:1.x",
        );
        has(&w.get("backport --fetch"), json!({ "baseRef": "origin/1.x", "finished": true }));
    }
}

#[test]
fn work_on_its_way_to_the_base_is_no_backport() {
    let w = World::new();
    w.sh("cd tree; put c 1; commit; git push -q origin feature:staging main:release/1");
    has(&w.get("tree"), json!({ "baseRef": "origin/main", "finished": false }));
    w.sh("cd repo; put d 1; advance; cd ../tree; git branch -qu origin/release/1; git rebase -q main; cd ../repo; squash");
    assert_eq!(w.verdict("tree"), stays(&[]));
}

#[test]
fn work_that_is_amended_after_it_landed_is_no_backport() {
    let w = World::new();
    w.sh("cd repo; git branch 1.x; git worktree add -q -b fix ../fix main; cd ../fix; put c 1; commit
          cd ../repo; squash fix; git -C ../fix commit -q --amend -m reworded");
    assert_eq!(w.verdict("fix"), stays(&[]));
}
