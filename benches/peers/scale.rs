//! Ten times the work.

use crate::listing::detail;
use crate::one::get_worktree;
use crate::stage::{Stage, komrad};
use crate::timing::{Contender, race};
use crate::workloads::{self, LockEdits, Shape, USUAL};

const SMALL: Shape = Shape { files: 100, ..USUAL };

fn first_call<'a>(contender: Contender<'a>, stage: &'a Stage) -> Contender<'a> {
    contender.after(|| stage.forget())
}

pub fn run() {
    let [few, many] = &[60_000, 600_000].map(workloads::with_entries);
    race("get-worktree: entries", 7, [get_worktree("60,000", few), get_worktree("600,000", many)]);

    let [few, many] = &[10_000, 100_000].map(|count| {
        Stage::named(&format!("untracked-{count}"), |stage| {
            workloads::generate(stage, SMALL);
            workloads::fill_to(stage, "w0/generated", count);
        })
    });
    race("get-worktree: untracked files", 9, [get_worktree("10,000", few), get_worktree("100,000", many)]);

    let [few, many] = &[1000, 10_000].map(|commits| workloads::generated(Shape { commits, ..USUAL }));
    let contenders =
        [first_call(get_worktree("1,000", few), few), first_call(get_worktree("10,000", many), many)];
    race("get-worktree: the base's commits, first call", 7, contenders);

    let [few, many] = &[100, 1000].map(|branches| workloads::generated(Shape { branches, ..SMALL }));
    let contenders = [first_call(detail("100", few), few), first_call(detail("1,000", many), many)];
    race("list-worktrees --detail: worktrees, first call", 1, contenders);
    race("list-worktrees --detail: worktrees, repeated", 7, [detail("100", few), detail("1,000", many)]);

    let [few, many] = &[500, 5000].map(workloads::sessions);
    let sessions = |name, stage| Contender::new(name, stage, &[komrad(), "rpc", "list-sessions"]);
    race("list-sessions: sessions", 11, [sessions("500", few), sessions("5,000", many)]);
}

pub fn branches() {
    let [few, many] = &[100, 1000].map(|branches| {
        Stage::named(&format!("branches-{branches}"), |stage| {
            workloads::import(stage, Shape { branches, ..SMALL })
        })
    });
    let branches =
        |name, stage| Contender::new(name, stage, &[komrad(), "rpc", "list-branches", "--repo", "."]);
    let contenders = [first_call(branches("100", few), few), first_call(branches("1,000", many), many)];
    race("list-branches: branches, first call", 1, contenders);
    race("list-branches: branches, repeated", 9, [branches("100", few), branches("1,000", many)]);
}

pub fn one_lock_file() {
    for edits in [LockEdits::Apart, LockEdits::OneLine, LockEdits::OwnForks, LockEdits::Uncommitted] {
        let [few, many] = &[5, 50].map(|count| workloads::one_lock_file(edits, count));
        for words in [&["list"][..], &["show", "w0"]] {
            let command = [&[komrad()], words].concat();
            let contender = |name, stage| first_call(Contender::new(name, stage, &command), stage);
            let title = format!("{}: worktrees that edit one lock file ({edits:?}), first call", words[0]);
            race(&title, 5, [contender("5", few), contender("50", many)]);
        }
    }
}
