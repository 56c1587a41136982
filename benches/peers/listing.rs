//! Listings of a hundred worktrees.

use crate::one::get_worktree;
use crate::stage::{Stage, komrad};
use crate::timing::{Contender, race};
use crate::workloads;

pub fn detail<'a>(name: &'a str, stage: &'a Stage) -> Contender<'a> {
    Contender::new(name, stage, &[komrad(), "rpc", "list-worktrees", "--repo", ".", "--detail"])
}

fn worktrunk(stage: &Stage) -> Contender<'_> {
    Contender::new("wt list", stage, &["wt", "list", "--format=json"])
}

/// The tables for people. komrad's has the conflicts, which its JSON lacks.
fn tables(stage: &Stage) -> [Contender<'_>; 2] {
    [
        Contender::new("wt list", stage, &["wt", "list"]),
        Contender::new("komrad list", stage, &[komrad(), "list"]),
    ]
}

pub fn repeated() {
    let stage = &workloads::settled_hundred();
    let plain = Contender::new("no detail", stage, &[komrad(), "rpc", "list-worktrees", "--repo", "."]);
    race("list-worktrees: repeated", 9, [worktrunk(stage), detail("--detail", stage), plain]);

    race("list: repeated", 9, tables(stage));

    // With every size on record, the server has no walks to make in the background.
    stage.sh(&format!("'{}' list --measure > /dev/null 2>&1", komrad()));
    let server = stage.serve();
    let url = format!("http://{}/worktree.v1.WorktreeService/ListWorktrees", server.address);
    let request = serde_json::json!({ "repo": stage.path("repo"), "detail": true }).to_string();
    let curl = ["curl", "-fsS", "-H", "Content-Type: application/json", "-d", &request, &url];
    race(
        "list-worktrees --detail: from a server",
        9,
        [worktrunk(stage), Contender::new("curl", stage, &curl)],
    );
}

pub fn first() {
    let stage = &workloads::settled_hundred();
    let listings = [
        ("list-worktrees --detail: first call", [worktrunk(stage), detail("komrad", stage)]),
        ("list: first call", tables(stage)),
    ];
    for (title, [peer, own]) in listings {
        race(title, 3, [peer.after(|| stage.sh("rm -rf .git/wt")), own.after(|| stage.forget())]);
    }
}

/// No git that may write an index has run in the fresh ones since their checkout.
pub fn fresh() {
    let [settled, fresh] = &[workloads::settled_hundred(), workloads::hundred("fresh")];
    race("list-worktrees --detail: repeated", 9, [detail("settled", settled), detail("fresh", fresh)]);

    let stirred = |name, stage| {
        let stir = move || Stage::sh(stage, "for w in ../w*; do : > $w/.stirred; done; rm ../w*/.stirred");
        detail(name, stage).after(stir)
    };
    race(
        "list-worktrees --detail: after a change in every worktree",
        5,
        [stirred("settled", settled), stirred("fresh", fresh)],
    );
}

pub fn sessions() {
    let (hundred, one) = &(workloads::settled_hundred(), workloads::with_entries(60_000));
    let list = |name| Contender::new(name, hundred, &[komrad(), "list"]);
    // komrad goes on reading a folder that the variable has once named.
    let forget = |stage: &Stage| stage.sh("rm -rf ~/.local/state/komrad/agent-folders");
    let with_sessions =
        list("5,000 sessions").with("CLAUDE_CONFIG_DIR", workloads::transcripts(hundred, 100));
    race("list: ended sessions, one of 1 GB", 15, [list("none").after(|| forget(hundred)), with_sessions]);
    let with_sessions =
        get_worktree("5,000 sessions", one).with("CLAUDE_CONFIG_DIR", workloads::transcripts(one, 1));
    race(
        "get-worktree: ended sessions, one of 1 GB",
        31,
        [get_worktree("none", one).after(|| forget(one)), with_sessions],
    );
}
