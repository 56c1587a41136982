//! Copilot CLI's sessions and their overrides.

use rusqlite::Connection;

use crate::support::*;

const ID: &str = "3f2b8c1e-5a47-4d09-9b6e-0c7d1e2f3a4b";

fn id(number: usize) -> String {
    format!("00000000-0000-4000-8000-{number:012x}")
}

fn workspace(id: &str) -> String {
    format!("home/.copilot/session-state/{id}/workspace.yaml")
}

fn start(w: &World, id: &str, dir: &str) {
    w.write(workspace(id), format!("id: {id}\ncwd: {}\nbranch: recorded-by-copilot\n", w.path(dir)));
}

fn label(w: &World, id: &str, branch: &str) {
    w.request("set-session-override", json!({ "sessionId": id, "branch": branch }));
}

fn ask(w: &World) -> Value {
    w.rpc(&format!("get-session-worktrees --session-id {ID}"))
}

fn kinds(w: &World) -> Value {
    each(&ask(w)["advisories"], "kind")
}

#[test]
fn every_worktree_is_listed_and_what_is_unset_is_null() {
    let w = World::new();
    let head = w.sh("git clone -q --bare origin.git hub.git; cd hub.git; git worktree add -q ../main main; git worktree add -q --detach ../gone
                     git worktree lock ../gone; rm -r ../gone; git rev-parse HEAD");
    start(&w, ID, "main");
    let listed = |path,
                  branch: Option<&str>,
                  head: Option<&str>,
                  [bare, detached, primary, exists]: [bool; 4]| {
        json!({ "path": w.path(path), "branch": branch, "head": head, "isBare": bare, "isDetached": detached, "isPrimary": primary, "exists": exists })
    };
    assert_eq!(
        ask(&w),
        json!({
            "sessionId": ID, "resolvedDirectory": w.path("main"), "resolvedBranch": "main", "branchOverride": null, "advisories": [],
            "worktrees": [
                listed("hub.git", None, None, [true, false, true, true]),
                listed("gone", None, Some(&head), [false, true, false, false]),
                listed("main", Some("main"), Some(&head), [false, false, false, true]),
            ],
        })
    );
}

#[test]
fn only_a_local_branch_of_exactly_that_name_is_found() {
    let w = World::new();
    w.sh("cd repo; git tag v1; git branch rel/1; git branch parked; git push -q origin main:remote-only");
    start(&w, ID, "repo");
    for name in
        ["legacy-label", "v1", "main~0", "mai*", "rel", "remote-only", "--all", "refs/heads/main", "a'; --"]
    {
        label(&w, ID, name);
        let advisories = ask(&w)["advisories"].clone();
        assert_eq!(each(&advisories, "kind"), json!(["BranchNotFound"]), "{name}");
        assert_eq!(
            (advisories[0].get("suggestedPath"), advisories[0].get("suggestedBranch")),
            (Some(&Value::Null), Some(&Value::Null))
        );
        [name, &w.path("repo"), "'main'"]
            .into_iter()
            .for_each(|words| mentions(&advisories[0]["message"], words));
        assert_eq!(w.rpc("list-sessions")["sessions"][0]["advisories"], advisories);
    }
    for name in ["main", " parked ", ""] {
        label(&w, ID, name);
        assert_eq!(kinds(&w), json!([]), "{name}");
    }
}

#[test]
fn a_branch_in_another_worktree_is_pointed_at_and_nothing_is_checked_out() {
    let w = World::new();
    start(&w, ID, "repo");
    label(&w, ID, "feature");
    let before = w.files("repo");
    let calls = w.git_calls(|| {
        has(&ask(&w)["advisories"][0], json!({ "kind": "BranchInDifferentWorktree", "suggestedPath": w.path("tree"), "suggestedBranch": "feature" }));
    });
    assert!(calls.len() == 1 && calls[0].contains("worktree list --porcelain"), "{calls:?}");
    assert_eq!(w.files("repo"), before);
    has(
        &w.rpc(&format!("set-session-override --session-id {ID} --local-path tree/src")),
        json!({ "branch": "feature", "localPath": w.path("tree/src") }),
    );
    has(
        &ask(&w),
        json!({ "resolvedDirectory": w.path("tree/src"), "resolvedBranch": "feature", "advisories": [] }),
    );
}

#[test]
fn the_directory_is_the_first_that_exists_and_belongs_to_the_innermost_worktree() {
    let w = World::new();
    w.sh("cd repo; git worktree add -q .claude/worktrees/inner; ln -s repo/.claude/worktrees/inner/src ../link");
    w.write(
        workspace(ID),
        format!("\u{feff}cwd: \"{}\"\r\ngit_root: {}\r\n", w.path("link"), w.path("repo")),
    );
    w.rpc(&format!("set-session-override --session-id {ID} --local-path absent --branch inner"));
    has(
        &ask(&w),
        json!({ "resolvedDirectory": w.path("link"), "resolvedBranch": "inner", "advisories": [] }),
    );
    w.sh("rm link");
    has(&ask(&w), json!({ "resolvedDirectory": w.path("repo"), "resolvedBranch": "main" }));
    w.write(workspace(ID), include_str!("../../fixtures/sessions/windows.yaml"));
    assert_eq!(
        (ask(&w).get("resolvedDirectory"), kinds(&w)),
        (Some(&Value::Null), json!(["GitUnavailable"]))
    );
}

#[test]
fn not_a_repository_is_only_what_git_has_said() {
    let mut w = World::new();
    start(&w, ID, "home");
    has(&ask(&w), json!({ "worktrees": [], "advisories": [], "gitError": null }));
    label(&w, ID, "main");
    assert_eq!(kinds(&w), json!(["NotARepository"]));

    start(&w, ID, "tree");
    for breakage in ["put repo/.git/config '[oops'", "rm -r repo/.git/worktrees"] {
        w.sh(breakage);
        assert_eq!(kinds(&w), json!(["GitUnavailable"]), "{breakage}");
    }
    start(&w, ID, "home");
    w.set("PATH", w.path("nowhere"));
    assert_eq!(kinds(&w), json!(["GitUnavailable"]));
    label(&w, ID, "");
    assert_eq!(kinds(&w), json!([]));
    mentions(&ask(&w)["gitError"], "not on PATH");
}

#[test]
fn an_unreadable_directory_is_git_unavailable() {
    let mut w = World::new();
    if lacks("setpriv", w.drop_privileges()) {
        return;
    }
    w.sh("mkdir -p shut/inside; chmod 0 shut");
    for dir in ["shut", "shut/inside"] {
        start(&w, ID, dir);
        label(&w, ID, "main");
        assert_eq!(kinds(&w), json!(["GitUnavailable"]));
    }
}

#[test]
fn a_hanging_git_gets_five_seconds() {
    let w = World::new();
    start(&w, ID, "repo");
    label(&w, ID, "main");
    w.hang_git_on("worktree");
    let advisory = &ask(&w)["advisories"][0];
    has(advisory, json!({ "kind": "GitUnavailable" }));
    mentions(&advisory["message"], "time limit of 5s");
    assert_eq!(w.hung_children(), 0);
}

#[test]
fn other_programs_databases_are_read_while_they_write_and_are_not_changed() {
    let w = World::new();
    let open = |path: &str, sql: &str| {
        w.write(path, "");
        let connection = Connection::open(w.path(path)).unwrap();
        connection.execute_batch(&format!("PRAGMA journal_mode = WAL; {sql}")).unwrap();
        connection
    };
    let _copilot = open("home/.copilot/session-store.db", &format!(
        "CREATE TABLE sessions (novelty, cwd, id); INSERT INTO sessions VALUES (1, '{}', '{}'), (1, NULL, '{}'), (1, '/', 'no-guid');
         BEGIN IMMEDIATE; DELETE FROM sessions", w.path("repo"), ID.to_uppercase(), id(1)));
    let narnia =
        if cfg!(target_os = "linux") { "home/.local/share" } else { "home/Library/Application Support" };
    let _narnia = open(&format!("{narnia}/narnia/settings.db"), &format!(
        "CREATE TABLE session_overrides (session_id, notes, branch); INSERT INTO session_overrides VALUES ('{ID}', '', ' label ');
         BEGIN IMMEDIATE; DELETE FROM session_overrides"));
    let stored = || w.sh("cat home/.copilot/session-store.db{,-wal} | cksum");
    let before = stored();

    has(&ask(&w), json!({ "resolvedDirectory": w.path("repo"), "branchOverride": "label" }));
    label(&w, ID, "own");
    has(&ask(&w), json!({ "branchOverride": "own" }));
    label(&w, ID, " ");
    has(&ask(&w), json!({ "branchOverride": "label" }));
    start(&w, &id(1), "tree");
    assert_eq!(each(&w.rpc("list-sessions")["sessions"], "branch"), json!(["feature", "main"]));
    assert_eq!(stored(), before);
}

#[test]
fn ids_are_guids_in_either_case() {
    let mut w = World::new();
    start(&w, &ID.to_uppercase(), "repo");
    w.sh("mv home/.copilot elsewhere");
    w.set("COPILOT_HOME", w.path("elsewhere"));
    has(&ask(&w), json!({ "sessionId": ID, "resolvedBranch": "main" }));
    for verb in ["get-session-worktrees", "set-session-override"] {
        w.fails("invalid_argument", &format!("{verb} --session-id ../{ID}"));
        mentions(w.fails("not_found", &format!("{verb} --session-id {}", id(7))), &id(7));
    }
}

#[test]
fn a_damaged_or_oversized_file_is_named_and_spoils_only_its_own_row() {
    let w = World::new();
    start(&w, ID, "repo");
    w.write(workspace(&id(1)), "cwd: [unclosed");
    w.write(workspace(&id(2)), "#".repeat((1 << 20) + 1));
    mentions(
        w.fails("failed_precondition", &format!("get-session-worktrees --session-id {}", id(1))),
        &workspace(&id(1)),
    );
    mentions(
        w.fails("resource_exhausted", &format!("get-session-worktrees --session-id {}", id(2))),
        &workspace(&id(2)),
    );
    w.write("home/.copilot/session-store.db", "garbage".repeat(99));
    let listing = w.rpc("list-sessions");
    mentions(&listing["error"], "session-store.db");
    mentions(&listing["sessions"][1]["error"], &workspace(&id(2)));
    has(&listing["sessions"][0], json!({ "advisories": null, "sharesWith": null }));
    has(&listing["sessions"][2], json!({ "branch": "main", "error": null }));
}

#[test]
fn a_listing_shows_who_shares_a_working_tree_and_asks_git_once_for_a_repository() {
    let w = World::new();
    w.sh("git clone -q origin.git second");
    for (number, dir) in ["repo", "repo/src", "tree"].into_iter().chain(["second"; 30]).enumerate() {
        start(&w, &id(number), dir);
    }
    label(&w, &id(1), "feature");
    assert_eq!(w.git_calls(|| drop(w.rpc("list-sessions"))).len(), 2);
    let sessions = &w.rpc("list-sessions --repo tree")["sessions"];
    assert_eq!(each(sessions, "sharesWith"), json!([[id(1)], [id(0)], []]));
    has(
        &sessions[1],
        json!({ "id": id(1), "directory": w.path("repo/src"), "worktree": w.path("repo"), "branch": "main", "override": "feature" }),
    );
    let crowded = &w.rpc("list-sessions --repo second")["sessions"][0];
    assert_eq!(
        (crowded["sharesWith"].as_array().unwrap().len(), &crowded["sharesWithCount"]),
        (20, &json!(29))
    );
    let drawn = w.run("sessions").stdout;
    ["labelled feature", "33 sessions: 0 live; --all shows"].iter().for_each(|words| mentions(&drawn, words));
    assert!(!drawn.contains("share"), "sessions that have ended are in nobody's way");
}

#[test]
fn a_database_in_a_read_only_folder_is_read() {
    let mut w = World::new();
    if lacks("setpriv", w.drop_privileges()) {
        return;
    }
    w.write("home/.copilot/session-store.db", "");
    let fill = format!(
        "PRAGMA journal_mode = WAL; CREATE TABLE sessions (id, cwd); INSERT INTO sessions VALUES ('{ID}', '{}')",
        w.path("tree")
    );
    Connection::open(w.path("home/.copilot/session-store.db")).unwrap().execute_batch(&fill).unwrap();
    w.sh("chmod 555 home/.copilot");
    has(&ask(&w), json!({ "resolvedBranch": "feature" }));
}
