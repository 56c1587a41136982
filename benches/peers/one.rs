//! Questions about one worktree.

use crate::stage::{Stage, komrad};
use crate::timing::{Contender, race};
use crate::workloads;

pub fn get_worktree<'a>(name: &'a str, stage: &'a Stage) -> Contender<'a> {
    Contender::new(name, stage, &[komrad(), "rpc", "get-worktree", "--dir", "../w0"])
}

pub fn get() {
    let stage = &workloads::with_entries(60_000);
    let inside = |name, words: &[&'static str]| Contender::new(name, stage, words).within("w0");
    let status = || inside("git status", &["git", "status"]);
    let check = |name| inside(name, &[komrad(), "check", "--clean"]);
    let prompt = |name| inside(name, &[komrad(), "prompt"]);
    let touch = || stage.sh("touch ../w0/.stirred; rm ../w0/.stirred");
    race("check and prompt: 60,000 entries", 51, [status(), check("check --clean"), prompt("prompt")]);
    race(
        "check and prompt: just after a change",
        51,
        [status().after(touch), check("check --clean").after(touch), prompt("prompt").after(touch)],
    );

    let du = Contender::new("du -sx", stage, &["du", "-sx", "../w0"]);
    let first_call = get_worktree("komrad, first call", stage).after(|| stage.forget());
    let diskus = Contender::new("diskus", stage, &["diskus", "../w0"]);
    race("get-worktree: 60,000 entries", 31, [du, first_call, get_worktree("komrad", stage), diskus]);
}
