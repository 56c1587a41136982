//! Planning a cleanup, and carrying one out.

use crate::stage::{Stage, komrad};
use crate::timing::{Contender, race};
use crate::workloads::{self, Shape};

const WORKTREES: usize = 20;
const IGNORED_FILES: usize = 50_000;

pub fn plan() {
    let stage = &workloads::settled_hundred();
    let worktrunk =
        Contender::new("wt step prune", stage, &["wt", "step", "prune", "--dry-run", "--min-age", "0s"]);
    let plan =
        Contender::new("komrad", stage, &[komrad(), "rpc", "plan-cleanup", "--repo", ".", "--idle", "0s"]);
    race("plan-cleanup: 100 worktrees, repeated", 7, [worktrunk, plan]);
}

pub fn clean() {
    let stage = &Stage::named("clean", |stage| {
        workloads::generate(stage, Shape { files: 100, commits: 10, branches: 0 });
        stage.sh("echo {} > package.json; git add .; git commit -qm package
            git commit -q --allow-empty -m later; git update-ref refs/remotes/origin/main main");
    });
    let lay_out = || {
        stage.sh("for w in ../w*; do test ! -e $w; done");
        stage.forget();
        for number in 0..WORKTREES {
            stage.sh(&format!("git worktree add -q -B w{number} ../w{number} main~"));
            workloads::add_packages(
                stage,
                &format!("w{number}/node_modules"),
                IGNORED_FILES / workloads::FILES_IN_A_PACKAGE,
            );
        }
        stage.sh("sync");
    };
    let git = ["sh", "-ec", "for w in ../w*; do git worktree remove --force $w; done"];
    let contenders = [
        Contender::new("git worktree remove", stage, &git).after(lay_out),
        Contender::new("clean --yes", stage, &[komrad(), "clean", "--yes", "--idle", "0s"]).after(lay_out),
    ];
    race("clean: 20 finished worktrees of 50,000 ignored files", 1, contenders);
    stage.sh("for w in ../w*; do test ! -e $w; done");
}
