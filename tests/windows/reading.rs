//! The two documented calls, with a path in each of its spellings.

use windows_sys::Win32::Storage::FileSystem::GetShortPathNameW;

use crate::world::*;

const ID: &str = "3f2b8c1e-5a47-4d09-9b6e-0c7d1e2f3a4b";

/// The same as `path` on a volume that keeps no short names.
#[expect(unsafe_code, reason = "std has no such call")]
fn short(path: &str) -> String {
    let (long, mut short) = (Vec::from_iter(path.encode_utf16().chain([0])), [0; 1024]);
    // SAFETY: the path ends in a NUL, and the buffer has the size that is stated.
    let length = unsafe { GetShortPathNameW(long.as_ptr(), short.as_mut_ptr(), short.len() as u32) };
    String::from_utf16(&short[..length as usize]).unwrap()
}

fn spellings(path: &str) -> [String; 5] {
    [
        path.replace('\\', "/"),
        path.to_lowercase(),
        format!(r"{}\", path.to_uppercase()),
        short(path),
        format!(r"\\?\{path}"),
    ]
}

#[test]
fn get_worktree_answers_alike_for_every_spelling() {
    let w = World::new();
    w.write("Side Tree/src/new.py", "new\n");
    w.commit(TREE);
    w.write("Side Tree/a.txt", "edited\n");
    w.write("Side Tree/big/data", &"x".repeat(300_000));

    let answer = w.get(&w.path(TREE));
    assert_eq!(answer["worktree"]["dir"], w.path(TREE));
    assert_eq!(
        (&answer["ahead"], &answer["behind"], &answer["baseRef"]),
        (&json!(1), &json!(0), &json!("refs/heads/main")),
        "{answer:#}"
    );
    assert_eq!(answer["entries"][0]["path"], "big");
    assert!((300_000..400_000).contains(&answer["sizeBytes"].as_i64().unwrap()), "{answer:#}");
    assert_eq!(each(&answer["risks"], "kind"), json!(["uncommitted"]), "{answer:#}");
    for dir in spellings(&w.path(TREE)).iter().map(String::as_str).chain([r"..\side tree"]) {
        let other = w.get(dir);
        for field in ["/worktree/dir", "/worktree/branch", "/sizeBytes", "/ahead", "/commits", "/risks"] {
            assert_eq!(other.pointer(field).unwrap(), answer.pointer(field).unwrap(), "{field} of {dir}");
        }
    }
}

#[test]
fn get_session_worktrees_spells_paths_as_windows_does() {
    let w = World::new();
    w.json(&["rpc", "list-sessions"]);
    // Git keeps a path as it was typed.
    w.write(
        "Repo/.git/worktrees/Side-Tree/gitdir",
        &format!("{}/.git\n", w.path(TREE).to_lowercase().replace('\\', "/")),
    );
    for dir in spellings(&w.path(REPO)) {
        w.write(
            &format!("home/.copilot/session-state/{ID}/workspace.yaml"),
            &format!("id: {ID}\r\ncwd: {dir}\r\n"),
        );
        w.json(&["rpc", "set-session-override", "--session-id", ID, "--branch", "feature"]);
        let answer = w.json(&["rpc", "get-session-worktrees", "--session-id", ID]);
        assert_eq!(answer["resolvedDirectory"], w.path(REPO), "{dir}");
        assert_eq!(answer["resolvedBranch"], "main");
        assert_eq!(each(&answer["worktrees"], "path"), json!([w.path(REPO), w.path(TREE)]));
        assert_eq!(each(&answer["worktrees"], "exists"), json!([true, true]));
        assert_eq!(each(&answer["advisories"], "kind"), json!(["BranchInDifferentWorktree"]));
        assert_eq!(answer["advisories"][0]["suggestedPath"], w.path(TREE));
    }
}

#[test]
fn settings_are_read_from_appdata_and_records_go_to_localappdata() {
    let w = World::new();
    w.run(REPO, &["list"]);
    assert!(w.exists("home/Local/komrad/komrad.db") && !w.exists("home/.local"));
    w.write("home/Roaming/komrad/config.toml", "unknown = 1\r\n");
    mentions(w.fails(REPO, &["list"]), &w.path("home/Roaming/komrad/config.toml"));
}
