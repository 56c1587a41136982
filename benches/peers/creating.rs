//! From the command to a worktree whose tests start, on the file system of the temporary folder.

use crate::stage::{Stage, komrad};
use crate::timing::{Contender, race};

pub fn new() {
    let Ok(project) = std::env::var("KOMRAD_BENCH_PROJECT") else {
        return println!("new: KOMRAD_BENCH_PROJECT names no installed npm project");
    };
    let stage = &Stage::named("new", |stage| stage.sh(&format!("rm -rf .git; cp -a '{project}/.' .")));
    // Each turn has a branch of its own, since ext4 is slow to make files just after it has deleted many.
    let [worktrunk, ours, npm] = [
        "wt switch -c turn$$ --no-cd; cd ../repo.turn$$; wt step copy-ignored",
        r#"dir=$("$0" new turn$$); cd "$dir""#,
        "git worktree add ../repo.turn$$ -b turn$$; cd ../repo.turn$$; npm ci --prefer-offline --ignore-scripts --no-audit",
    ]
    .map(|script| format!("{script}; test -d node_modules/.bin"));
    let contender = |name, program, script| {
        let is_there = stage.command(&[program, "--version"]).output().is_ok();
        let words = if is_there { vec!["sh", "-ec", script, komrad()] } else { vec![program] };
        Contender::new(name, stage, &words).after(|| stage.sh("sync"))
    };
    race(
        "new: against worktrunk",
        5,
        [contender("worktrunk", "wt", &worktrunk), contender("komrad", komrad(), &ours)],
    );
    // Npm's cache is in the user's home.
    let install = contender("npm ci", "npm", &npm).with("HOME", std::env::home_dir().unwrap());
    race("new: against a warm install", 3, [install, contender("komrad", komrad(), &ours)]);
    disk_of_ten(stage);
    stage.sh("rm -rf ../repo.* ~/.local/state; git worktree prune; git branch --list 'turn*' | xargs git branch -qD");
}

fn disk_of_ten(stage: &Stage) {
    let used = || {
        let df = stage.command(&["sh", "-ec", "sync; df -Pk . | awk 'END { print $3 }'"]).output().unwrap();
        str::from_utf8(&df.stdout).unwrap().trim().parse::<f64>().unwrap() * 1024.0 / 1e6
    };
    let growth = |script: &str| {
        let before = used();
        stage.sh(script);
        used() - before
    };
    let nine_times =
        |words| format!("for n in $(seq 9); do '{}' {words} turn-$n > /dev/null 2>&1; done", komrad());
    stage.sh(&nine_times("new --bare"));
    let more = growth(&nine_times("setup"));
    let one = growth("mkdir ../repo.one; tar c node_modules | tar xC ../repo.one");
    println!(
        "new: dependencies of one worktree {one:.0} MB, of ten {:.0} MB, ratio {:.2}",
        one + more,
        1.0 + more / one
    );
}
