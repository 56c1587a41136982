//! A removal and a restore, killed or starved of disk at each system call that changes something.
//! strace does the interfering, so the binary under test has no hooks for it.

use crate::support::*;

/// Every step of either ends in one of these. A `?` is for names that not every processor has.
const STEPS: [&str; 5] = [
    "?rename,?renameat,renameat2",
    "?mkdir,mkdirat",
    "?unlink,unlinkat,?rmdir",
    "fsync,syncfs",
    "?vfork,?clone3",
];

/// strace counts each thread's calls apart, so with all traced it interferes with the first to get so far.
/// A worktree is removed on a thread of its own, and all else is done on the main one.
const MAIN_THREAD: &str = "";
const ALL_THREADS: &str = "-f -b execve";

const REMOVE: &str = "remove-unowned-worktrees --dirs tree --force";
const CLEAN: &str = "apply-cleanup --repo repo --idle 0s --stale 0s";
const RESTORE: &str = "restore-worktrees --dirs tree";

/// A failure to start a thread is not what a full disk causes.
fn calls_for(fault: &str) -> impl Iterator<Item = &'static str> {
    STEPS
        .iter()
        .flat_map(|calls| calls.split(','))
        .filter(move |call| fault.contains("KILL") || !call.contains("clone"))
}

fn run_under(w: &World, strace: &str, request: &str) {
    w.sh(&format!(r#"strace -o trace {strace} "$KOMRAD" rpc {request} > /dev/null 2>&1 || true"#));
}

/// Calls `attempt` with the options for strace: first to count the steps, and then to interfere with one.
fn at_each_step(w: &World, threads: &str, fault: &str, stride: usize, attempt: impl Fn(&str)) {
    let trace = |strace: &str| {
        attempt(&format!("{threads} {strace}"));
        std::fs::read_to_string(w.path("trace")).unwrap()
    };
    let undisturbed = trace(&format!("-e trace={}", STEPS.join(",")));
    let mut interruptions = 0;
    for call in calls_for(fault) {
        let start = format!("{}(", call.trim_start_matches('?'));
        let count = undisturbed.lines().filter(|line| line.contains(&start)).count();
        // What an interruption leaves behind can add steps, so a complete run goes on until there are none.
        for nth in turns(stride).take_while(|nth| *nth <= count || is_complete()) {
            let traced = trace(&format!("-e trace={call} -e inject={call}:{fault}:when={nth}"));
            if !traced.contains("INJECTED") && !traced.contains("killed by") {
                break;
            }
            interruptions += 1;
        }
    }
    assert!(interruptions >= 5, "only {interruptions} steps were interrupted");
}

fn survives(request: &str, fault: &str, across_file_systems: bool) {
    let mut w = World::new();
    if lacks_program("strace")
        || (across_file_systems && lacks("/dev/shm", w.move_state_to_another_file_system()))
    {
        return;
    }
    w.sh("cd tree; git checkout -q --detach; commit; put a.txt staged; git add a.txt; put a.txt unstaged; put .env secret");
    let before = w.snapshot("tree");
    at_each_step(&w, if request == REMOVE { ALL_THREADS } else { MAIN_THREAD }, fault, 7, |strace| {
        w.sh("installed tree x");
        if request == RESTORE {
            has(&w.rpc(REMOVE), json!({ "refused": [] }));
        }
        run_under(&w, strace, request);
        w.sh("cd repo; git worktree prune; git prune --expire=now");
        if !w.exists("tree") {
            has(&w.rpc(RESTORE), json!({ "refused": [], "notes": [] }));
        }
        assert_eq!(w.snapshot("tree"), before, "after {strace}");
    });
    w.rpc("empty-trash --older-than 0s");
    let litter = w.sh(&format!(
        "find . {} -path '*komrad-*' -o -path '*/trash/*' | grep -v '^/dev/shm/[^/]*$' || true",
        w.state().join("trash").display()
    ));
    assert_eq!(litter.lines().filter(|path| !path.ends_with("/komrad/trash")).collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn a_removal_killed_at_each_step() {
    survives(REMOVE, "signal=KILL", false);
}

#[test]
fn a_removal_across_file_systems_killed_at_each_step() {
    survives(REMOVE, "signal=KILL", true);
}

#[test]
fn a_removal_out_of_disk_at_each_step() {
    survives(REMOVE, "error=ENOSPC", true);
}

#[test]
fn a_restore_killed_at_each_step() {
    survives(RESTORE, "signal=KILL", false);
}

#[test]
fn a_restore_across_file_systems_killed_at_each_step() {
    survives(RESTORE, "signal=KILL", true);
}

#[test]
fn a_restore_out_of_disk_at_each_step() {
    survives(RESTORE, "error=ENOSPC", true);
}

/// With one step of each kind.
fn a_clean_survives(request: &str, threads: &str, fault: &str) {
    let w = World::new();
    if lacks_program("strace") {
        return;
    }
    w.sh("cd repo; git worktree add -q ../dirty; git worktree add -q --detach ../deleted; git push -qu origin feature; put ../tree/.env 1; put ../dirty/a.txt edited");
    w.sh("cd deleted; commit precious");
    let state = || {
        let refs = w.sh("cd repo; git branch --format='%(refname) %(objectname) %(upstream)' | grep -v komrad-restoring; git -C .git/worktrees/deleted log -1; cat ../dirty/node_modules/patch.js");
        (w.snapshot("tree"), w.snapshot("dirty"), refs)
    };
    w.write("dirty/node_modules/patch.js", "mine");
    let before = state();
    at_each_step(&w, threads, fault, 23, |strace| {
        w.sh("rm -rf deleted; installed dirty x");
        if request != CLEAN {
            assert_eq!(w.rpc(CLEAN)["done"].as_array().unwrap().len(), 4);
        }
        run_under(&w, strace, request);
        // A git that was under way ends by itself.
        eventually("no git holds a lock", || w.sh("find repo/.git -name '*.lock'").is_empty());
        w.sh("git -C repo prune --expire=now");
        while let Ok(undone) = serde_json::from_str::<Value>(&w.run("rpc undo-removal").stdout) {
            has(&undone, json!({ "refused": [] }));
        }
        assert!(state() == before, "after {strace}: {:#?}", state());
    });
}

#[test]
fn a_clean_killed_part_way() {
    a_clean_survives(CLEAN, MAIN_THREAD, "signal=KILL");
}

#[test]
fn a_clean_killed_while_it_removes_a_worktree() {
    a_clean_survives(CLEAN, ALL_THREADS, "signal=KILL");
}

#[test]
fn a_clean_out_of_disk_part_way() {
    a_clean_survives(CLEAN, MAIN_THREAD, "error=ENOSPC");
}

#[test]
fn a_clean_out_of_disk_while_it_removes_a_worktree() {
    a_clean_survives(CLEAN, ALL_THREADS, "error=ENOSPC");
}

#[test]
fn an_undo_killed_part_way() {
    a_clean_survives("undo-removal", MAIN_THREAD, "signal=KILL");
}
