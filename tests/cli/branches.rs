//! list-branches and `komrad branches`.

use crate::support::*;

fn branch(w: &World, name: &str) -> Value {
    let answer = w.rpc("list-branches --repo repo");
    answer["branches"].as_array().unwrap().iter().find(|branch| branch["name"] == name).unwrap().clone()
}

fn kinds(w: &World, name: &str) -> Value {
    each(&branch(w, name)["staysBecause"], "kind")
}

#[test]
fn a_branch_with_no_worktree_gets_the_proof_and_the_verdict() {
    let w = World::new();
    w.sh("cd tree; put c 1; commit; put c 2; commit; git branch done; git push -qu origin done; git push -q origin :done
          put d 1; commit; git branch more; cd ../repo; squash done; git branch release/1 main");
    assert_eq!(kinds(&w, "done"), json!(["stacked", "stacked"]));
    w.sh("cd tree; git checkout -q --detach main~; put c 1; commit again; put c 2; commit; put d 1; commit
          git branch -f more; git checkout -q -B feature");
    let done = json!({
        "sha": w.sh("git -C repo rev-parse done"), "dir": null, "ahead": 2, "landedCommits": 2, "landed": true,
        "unpushed": 2, "upstreamGone": true, "finished": true, "staysBecause": [],
    });
    has(&branch(&w, "done"), done);
    has(&branch(&w, "more"), json!({ "ahead": 3, "landedCommits": 2, "finished": false }));
    has(&branch(&w, "feature"), json!({ "dir": w.path("tree") }));
    assert_eq!(kinds(&w, "release/1"), json!(["long-lived"]));

    assert_snapshot!("branches", w.page("tree", "branches"));
    mentions(w.run_in("tree", "branches --base absent").stdout, "? 5 branches: this clone does not hold");
    assert_eq!(w.run_in("tree", "branches --json").json(), w.rpc("list-branches --repo repo"));
    w.fails("not_found", "list-branches --repo home");
}

#[test]
fn a_worktree_holds_the_branches_that_it_will_return_to() {
    let w = World::new();
    w.sh("cd tree; put c 1; commit; git branch below; put d 1; commit; cd ../repo; squash");
    assert_eq!((kinds(&w, "feature"), kinds(&w, "below")), (json!(["in-use"]), json!([])));
    w.sh("cd tree; ! git rebase -q -f --update-refs --exec false HEAD~2 > /dev/null 2>&1");
    assert_eq!((kinds(&w, "feature"), kinds(&w, "below")), (json!(["sequence"]), json!(["sequence"])));
    w.sh("cd tree; git rebase --abort; git bisect start HEAD HEAD~2 > /dev/null; cd ..; rm -r tree");
    assert_eq!(kinds(&w, "feature"), json!(["sequence"]));
}

#[test]
fn a_branch_moves_when_its_ref_does_and_without_a_reflog_goes_by_its_commit() {
    for w in [Some(World::new()), World::with_reftable()].into_iter().flatten() {
        w.sh("cd repo; CLOCK=1710000000; git branch new; git -c core.logAllRefUpdates=false branch unlogged; git pack-refs --all");
        mentions(&branch(&w, "new")["movedAt"], "2024-03");
        mentions(&branch(&w, "unlogged")["movedAt"], "2023-11");
    }
}

#[test]
fn asking_again_costs_three_gits_however_many_branches_there_are() {
    let w = World::new();
    w.sh("CLOCK=$(date +%s); cd tree; for n in 1 2 3 4 5; do put f$n 1; commit; git branch b$n; done; cd ../repo; squash b2; commit");
    let first = w.rpc("list-branches --repo repo");
    assert_eq!(each(&first["branches"], "unpushed"), json!([1, 2, 3, 4, 5, 5, 1]));
    let calls = w.git_calls(|| assert_eq!(w.rpc("list-branches --repo repo"), first));
    assert_eq!(calls.len(), 3, "{calls:#?}");
}
