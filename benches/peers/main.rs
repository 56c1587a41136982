//! `cargo bench` times whole processes in turns beside the peers that are on PATH, and prints the
//! ratios of the medians. `cargo bench -- list load` runs only those groups.
//!
//! With `KOMRAD_BENCH_MIRROR` set to a git directory that holds `refs/pull/*/head`, the listings are
//! timed on that project's pull requests in place of generated branches.

mod load;
mod stage;
mod timing;
mod workloads;

use stage::{KOMRAD, Stage};
use timing::{Contender, race};
use workloads::Shape;

const USUAL: Shape = Shape { files: 2800, commits: 1000, branches: 1 };
const SMALL_FILES: usize = 100;

fn main() {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    if arguments.first().is_some_and(|first| first == timing::STOPWATCH) {
        return timing::stopwatch(&arguments[1..]);
    }
    let groups: [(&str, fn()); 4] = [("get", get), ("list", list), ("scale", scale), ("load", load::run)];
    let wanted: Vec<String> = arguments.into_iter().filter(|word| !word.starts_with('-')).collect();
    for (_, group) in
        groups.iter().filter(|(name, _)| wanted.is_empty() || wanted.iter().any(|word| word == name))
    {
        group();
    }
}

fn get_worktree<'a>(name: &'a str, stage: &'a Stage) -> Contender<'a> {
    Contender::new(name, stage, &[KOMRAD, "rpc", "get-worktree", "--dir", "../w0"])
}

fn with_entries(entries: usize) -> Stage {
    let stage = workloads::generated(USUAL);
    workloads::fill_to(&stage, "w0/node_modules", entries);
    stage
}

fn get() {
    let stage = with_entries(60_000);
    let du = || Contender::new("du -sx", &stage, &["du", "-sx", "../w0"]);
    let first_call = get_worktree("komrad, first call", &stage).after(|| stage.forget());
    let diskus = Contender::new("diskus", &stage, &["diskus", "../w0"]);
    race(
        "get-worktree: 2,800 tracked files, 60,000 entries",
        31,
        [du(), first_call, get_worktree("komrad", &stage), diskus],
    );

    let large = with_entries(600_000);
    race(
        "get-worktree: ten times the entries",
        7,
        [get_worktree("60,000", &stage), get_worktree("600,000", &large)],
    );
    large.sh("cp -al ../w0/node_modules ../store");
    let du = Contender::new("du -sx", &large, &["du", "-sx", "../w0"]);
    race("get-worktree: 600,000 entries, all hard links", 5, [du, get_worktree("komrad", &large)]);
}

fn detail<'a>(name: &'a str, stage: &'a Stage) -> Contender<'a> {
    Contender::new(name, stage, &[KOMRAD, "rpc", "list-worktrees", "--repo", ".", "--detail"])
}

fn list() {
    let stage = match std::env::var("KOMRAD_BENCH_MIRROR") {
        Ok(mirror) => workloads::pull_requests(&mirror, 100),
        Err(_) => workloads::generated(Shape { branches: 100, ..USUAL }),
    };
    let wt = || Contender::new("wt list", &stage, &["wt", "list", "--format=json"]);
    let first_calls =
        [wt().after(|| stage.sh("rm -rf .git/wt")), detail("komrad", &stage).after(|| stage.forget())];
    race("list-worktrees --detail: 100 worktrees, first call", 3, first_calls);

    let statuses = Contender::new(
        "git status in each",
        &stage,
        &["sh", "-c", "for w in ../w*; do git -C $w status --porcelain=v2; done"],
    );
    let plain =
        Contender::new("komrad, no detail", &stage, &[KOMRAD, "rpc", "list-worktrees", "--repo", "."]);
    race(
        "list-worktrees: 100 worktrees, repeated",
        11,
        [wt(), detail("komrad --detail", &stage), plain, statuses],
    );

    let advance = || {
        stage.sh("echo $$ >> moving.txt; git add moving.txt; git commit -qm more; git update-ref refs/remotes/origin/main HEAD")
    };
    race(
        "list-worktrees --detail: after the base gains a commit",
        3,
        [wt().after(advance), detail("komrad", &stage).after(advance)],
    );
}

fn scale() {
    let [few, many] =
        [100, 1000].map(|branches| workloads::generated(Shape { files: SMALL_FILES, branches, ..USUAL }));
    let first = |name, stage| detail(name, stage).after(|| Stage::forget(stage));
    race(
        "list-worktrees --detail: ten times the worktrees, first call",
        3,
        [first("100", &few), first("1,000", &many)],
    );
    race(
        "list-worktrees --detail: ten times the worktrees, repeated",
        7,
        [detail("100", &few), detail("1,000", &many)],
    );

    let [few, many] = [10_000, 100_000].map(|count| {
        let stage = workloads::generated(Shape { files: SMALL_FILES, ..USUAL });
        workloads::fill_to(&stage, "w0/generated", count);
        stage
    });
    race(
        "get-worktree: ten times the untracked files",
        9,
        [get_worktree("10,000", &few), get_worktree("100,000", &many)],
    );

    let [few, many] = [1000, 10_000].map(|commits| workloads::generated(Shape { commits, ..USUAL }));
    let first = |name, stage| get_worktree(name, stage).after(|| Stage::forget(stage));
    race(
        "get-worktree: ten times the base's commits, first call",
        7,
        [first("1,000", &few), first("10,000", &many)],
    );

    let [few, many] = [500, 5000].map(workloads::sessions);
    let sessions = |name, stage| Contender::new(name, stage, &[KOMRAD, "rpc", "list-sessions"]);
    race("list-sessions: ten times the sessions", 11, [sessions("500", &few), sessions("5,000", &many)]);
}
