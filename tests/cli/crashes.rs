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

const REMOVE: &str = "remove-unowned-worktrees --dirs tree --force";
const RESTORE: &str = "restore-worktrees --dirs tree";

/// Whether the `nth` such call came about.
fn interfere(w: &World, request: &str, call: &str, fault: &str, nth: usize) -> bool {
    let strace = format!("strace -o trace -e trace={call} -e inject={call}:{fault}:when={nth}");
    w.sh(&format!(r#"{strace} "$KOMRAD" rpc {request} > /dev/null 2>&1 || true; grep -c -e INJECTED -e 'killed by' trace || true"#)) != "0"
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
    let mut interruptions = 0;
    // A failure to start a thread is not what a full disk causes.
    for call in STEPS
        .iter()
        .flat_map(|calls| calls.split(','))
        .filter(|call| fault.contains("KILL") || !call.contains("clone"))
    {
        for nth in 1.. {
            w.write("tree/node_modules/x", "1");
            if request == RESTORE {
                has(&w.rpc(REMOVE), json!({ "refused": [] }));
            }
            let interrupted = interfere(&w, request, call, fault, nth);
            w.sh("cd repo; git worktree prune; git prune --expire=now");
            if !w.exists("tree") {
                has(&w.rpc(RESTORE), json!({ "refused": [], "notes": [] }));
            }
            assert_eq!(w.snapshot("tree"), before, "after {call} number {nth}");
            if !interrupted {
                break;
            }
            interruptions += 1;
        }
    }
    assert!(interruptions >= 10, "only {interruptions} steps were interrupted");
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
