//! A copy that cannot be finished leaves nothing, and can be made later.

use crate::support::*;

fn installed() -> World {
    let w = World::new();
    w.sh(r#"cd repo; put package.json '{"dependencies":{"tool":"1"}}'; advance; installed . tool"#);
    w.built("repo/node_modules/tool", 300);
    w
}

#[test]
fn a_full_disk_leaves_no_half_of_a_folder() {
    let w = installed();
    if w.lacks_mounts() {
        return;
    }
    w.write(
        "script",
        r#"mount -t tmpfs -o size=2m none small; export XDG_STATE_HOME=$PWD/small; cd repo
        cd "$("$KOMRAD" new one 2> "$ROOT/notes")"; git status --short --ignored"#,
    );
    assert_eq!(w.sh("mkdir small; unshare -rm sh -e script"), "");
    mentions(w.sh("cat notes"), "No space left on device");
}

#[test]
fn after_a_signal_in_the_copy_the_next_call_finishes_it() {
    if lacks_program("strace") {
        return;
    }
    let mut w = installed();
    let folder = w.path("repo/node_modules/tool/7");
    for signal in ["INT", "KILL"] {
        // The delay gives the signal's handler its turn.
        let injection = format!("inject=getdents64:signal={signal}:delay_exit=500000:when=1");
        w.launch_with(&["strace", "-fo", "/dev/null", "-P", &folder, "-e", &injection]);
        let printed = w.run_in("repo", &format!("new {signal}")).stdout;
        w.launch_with(&[]);
        let dir = format!("{}/worktrees/repo-{signal}", w.state().display());
        let is_whole = format!("diff -r repo/node_modules {dir}/node_modules");
        assert!(signal == "INT" || printed.is_empty(), "{printed}");
        assert_eq!(
            w.sh(&format!("git -C {dir} status --short; test ! -e {dir}/node_modules || {is_whole}")),
            ""
        );
        assert!(signal == "KILL" || !w.exists(format!("{dir}/.komrad-copy")));
        assert_eq!(w.made(signal).dir, dir);
        assert_eq!(w.extras(&dir), "!! node_modules/");
        w.sh(&is_whole);
    }
}
