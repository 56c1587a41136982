//! The commands that clear things away and bring them back, as people type them.

use crate::commands::{mixed, row};
use crate::support::*;

#[test]
fn remove_takes_a_branch_or_a_directory_and_says_how_to_undo_or_override() {
    let w = mixed();
    let removed = w.page("repo", "remove done feature");
    assert_eq!((w.exists("done"), w.exists("tree")), (false, true));
    assert_snapshot!("remove", removed);
    mentions(removed.text, "Freed 3.0M");
    assert_eq!(w.run("remove tree --allow uncommitted").code, Some(0));

    assert_snapshot!("trash", w.page("", "trash"));
    mentions(w.run("restore feature").stdout, &format!("Restored {}", w.path("tree")));
    mentions(w.run("restore feature").stderr, "not_found: ");
    assert_snapshot!("trash_emptied", w.page("", "trash --empty"));
    assert_eq!(w.run("trash").stdout, "The trash is empty.\n");
}

#[test]
fn remove_goes_by_fate_and_does_not_guess() {
    let w = World::new();
    let id = w.rpc("create-agent --dir tree")["agent"]["id"].as_str().unwrap().to_owned();
    assert_eq!(w.run("remove tree --force").code, Some(1));
    w.rpc(&format!("archive-agents --ids {id}"));
    w.sh("cd repo; git worktree add -q -b tree ../other");
    mentions(w.run("remove tree").stderr, "could mean");
    mentions(w.run("remove ./tree absent").stderr, "not_found: ");
    mentions(w.run("remove main").stderr, "primary: ");
    has(&w.run("remove ./tree --json").json(), json!({ "removed": [w.path("tree")] }));
    has(&w.rpc("list-agents --archived"), json!({ "agents": [] }));
}

#[test]
fn prune_takes_only_what_is_finished_idle_and_free_of_risks() {
    let w = mixed();
    w.sh("cd repo; git checkout -q --detach; git worktree add -q ../base main; git worktree add -q ../secret; put ../secret/.env 1; git worktree add -q ../owned");
    w.rpc("create-agent --dir owned");
    mentions(row(&w.run_in("repo", "prune --yes").stdout, "done"), "--idle is 1d");
    w.backdate("done base secret owned");
    let plan = w.page("repo", "prune");
    assert_snapshot!("prune", plan);
    mentions(plan.text, "1 worktree; 3.0M comes back at once");
    assert!(w.exists("done"));

    for base in ["remotes/origin/main", "origin/HEAD", "HEAD"] {
        let removed = w.run_in("repo", &format!("prune --json --base {base}")).json()["removed"].to_string();
        assert!(
            !removed.contains("/tree") && (base == "HEAD" || !removed.contains("/base")),
            "{base}: {removed}"
        );
    }
    assert_eq!(w.run("prune --yes").code, Some(1));
    has(
        &w.run("prune --all --yes --allow ignored-files --json").json(),
        json!({ "removed": [w.path("done"), w.path("secret")] }),
    );
}

#[test]
fn clean_says_what_it_did_and_undo_what_came_back() {
    let w = mixed();
    w.backdate("done");
    assert_snapshot!("clean_done", w.page("repo", "clean --yes"));
    assert_snapshot!("undo", w.page("repo", "undo"));
}
