//! The commands for people.

use crate::world::*;

#[test]
fn the_reading_commands_see_work_and_its_conflict() {
    let w = World::new();
    // As Git for Windows is installed.
    w.git(REPO, &["config", "core.autocrlf", "true"]);
    w.write("Side Tree/src/lib.py", "mine\r\n");
    w.commit(TREE);
    w.write("Side Tree/src/untracked.py", "fresh\r\n");
    w.write("Repo/src/lib.py", "theirs\r\n");
    w.commit(REPO);
    w.git(REPO, &["branch", "parked"]);
    // A trial merge borrows packs in another way than loose objects.
    w.git(REPO, &["repack", "-adq"]);

    let listed = w.json(&["list", "--json"]);
    assert!(
        each(&listed["worktrees"], "dir").as_array().unwrap().contains(&json!(w.path(TREE))),
        "{listed:#}"
    );
    mentions(w.run(REPO, &["list"]), "feature");
    mentions(w.run(TREE, &["show"]), "src/untracked.py");
    mentions(w.fails(TREE, &["check", "--clean"]), "clean");
    w.run(REPO, &["check", "--clean"]);
    mentions(w.run(REPO, &["branches"]), "parked");
    mentions(w.run(REPO, &["conflicts"]), "src/lib.py");
    let diff = w.run(REPO, &["diff", "feature"]);
    ["+mine", "+fresh"].into_iter().for_each(|line| mentions(&diff, line));
}

#[test]
fn a_session_of_claude_code_is_found_in_its_worktree() {
    let (w, id) = (World::new(), "3f2b8c1e-5a47-4d09-9b6e-0c7d1e2f3a4b");
    let dir = w.path(TREE).to_lowercase();
    let record = json!({ "pid": std::process::id(), "sessionId": id, "cwd": dir, "status": "busy" });
    w.write(&format!("home/.claude/sessions/{}.json", std::process::id()), &record.to_string());
    mentions(w.run(REPO, &["sessions"]), "feature");
    mentions(w.fails(REPO, &["remove", "feature"]), "session");
    assert!(w.exists(TREE));
}

#[test]
fn cd_tells_the_shell_where_to_go() {
    let w = World::new();
    mentions(
        w.komrad(REPO, &["cd", "feat"]).env_remove("SHELL").output().unwrap().stderr.escape_ascii(),
        "$PROFILE",
    );
    w.run("Repo/src", &["--cd-file", &w.path("note"), "cd", "feat"]);
    assert_eq!(w.read("note"), w.path("Side Tree/src") + "\0");
}

#[test]
fn a_workflow_with_a_command_is_refused_before_anything_is_made() {
    let w = World::new();
    w.write("home/Roaming/komrad/config.toml", "[workflows.default]\ncommand = 'claude'\n");
    mentions(w.fails(REPO, &["start", "login"]), "tmux");
    assert_eq!(w.git(REPO, &["branch", "--format=%(refname:short)"]), "feature\nmain\n");
}

#[test]
fn new_brings_dependencies_and_runs_the_setup() {
    let w = World::new();
    w.write("Repo/package.json", r#"{"dependencies":{"pad":"1"}}"#);
    w.write("Repo/.worktreeinclude", ".env\r\n");
    w.commit(REPO);
    w.write("Repo/.env", "KEY=1");
    w.install(REPO);
    w.git(
        REPO,
        &["config", "komrad.setup", r#"(echo "a b")> made.txt && (echo %KOMRAD_WORKTREE%)>> made.txt"#],
    );

    w.run(REPO, &["--cd-file", &w.path("note"), "new", "fix/login"]);
    let dir = w.read("note").replace('\0', "");
    assert_eq!(w.get(&dir)["worktree"]["dir"], dir);
    assert_eq!(w.git(&dir, &["branch", "--show-current"]), "fix/login\n");
    let made = [".env", "node_modules/pad/index.js", "made.txt"].map(|file| w.read(&format!("{dir}/{file}")));
    assert_eq!(made, ["KEY=1".into(), "1".into(), format!("\"a b\"\r\n{dir}\r\n")]);
}
