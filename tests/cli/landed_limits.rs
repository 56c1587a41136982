//! Big histories. Their cost is counted in gits, which no load on the machine changes.

use crate::support::*;

/// A commit's message and its files. A text of `None` deletes the path.
type Commit = (String, Vec<(String, Option<String>)>);

fn files(files: impl IntoIterator<Item = (String, String)>) -> Commit {
    ("work".into(), files.into_iter().map(|(path, text)| (path, Some(text))).collect())
}

fn import(w: &World, branch: &str, start: &str, commits: impl IntoIterator<Item = Commit>) {
    let (mut stream, mut from) = (String::new(), format!("from {start}^0\n"));
    for (message, files) in commits {
        stream +=
            &format!("commit refs/heads/{branch}\ncommitter {branch} <t@example.com> 1800000000 +0000\n");
        stream += &format!("data {}\n{message}\n{}", message.len(), std::mem::take(&mut from));
        for (path, text) in files {
            stream += &match text {
                Some(text) => format!("M 644 inline {path}\ndata {}\n{text}\n", text.len()),
                None => format!("D {path}\n"),
            };
        }
    }
    w.write("stream", stream);
    w.sh("git -C repo fast-import --quiet --force < stream");
}

/// The answer for `feature` against `base`, and how many gits it took.
fn ask(w: &World) -> (Value, usize) {
    let mut answer = Value::Null;
    let calls = w.git_calls(|| answer = w.get("tree --base base"));
    (answer, calls.len())
}

fn file(number: usize, header: &str, line: &str) -> (String, String) {
    let text = format!("{header}\nthis is file {number}\nof a great many\nthat are much alike\n{line}\n");
    (format!("old/{number}"), text)
}

#[test]
fn many_commits_on_files_that_the_base_has_touched_take_few_gits() {
    let w = World::new();
    import(&w, "base", "main", [files((0..100).map(|n| file(n, "first", "first")))]);
    import(&w, "feature", "base", (0..100).rev().map(|n| files([file(n, "first", "mine")])));
    import(&w, "base", "base", [files((0..100).map(|n| file(n, "theirs", "first")))]);
    let (answer, gits) = ask(&w);
    has(&answer, json!({ "ahead": 100, "landedCommits": 0 }));
    assert!(gits < 60, "{gits}");
}

#[test]
fn a_silent_revert_of_many_files_takes_few_gits() {
    let w = World::new();
    let all = |header, line| files((0..100).map(|n| file(n, header, line)));
    import(&w, "base", "main", [all("first", "first")]);
    import(&w, "feature", "base", [all("first", "mine")]);
    import(&w, "base", "base", [all("first", "mine"), all("first", "  mine"), all("theirs", "  first")]);
    let (answer, gits) = ask(&w);
    has(&answer, json!({ "landed": false, "undoneBy": [w.sh("git -C repo rev-parse base")] }));
    assert!(gits < 80, "{gits}");
}

#[test]
fn more_renames_than_git_will_guess_are_unknown_unless_the_names_stay() {
    for (suffix, landed) in [("", json!(true)), (".txt", Value::Null)] {
        let w = World::new();
        import(&w, "base", "main", [files((0..1001).map(|n| file(n, "first", "first")))]);
        import(&w, "feature", "base", [files([file(0, "first", "mine")])]);
        let mut renamed = files((0..1001).map(|n| (format!("new/{n}{suffix}"), file(n, "other", "first").1)));
        renamed.1.push(("old".into(), None));
        let squash = files([(format!("new/0{suffix}"), file(0, "other", "mine").1)]);
        import(&w, "base", "base", [renamed, squash]);
        let answer = w.get("tree --base base");
        has(&answer, json!({ "landed": landed }));
        if landed.is_null() {
            mentions(&answer["landedError"], "over 1000 files");
        }
    }
}

#[test]
fn a_branch_too_far_ahead_is_counted_and_not_searched() {
    let w = World::new();
    import(&w, "feature", "main", (0..10_000).map(|_| files([])).chain([files([file(0, "", "")])]));
    let answer = w.get("tree");
    has(&answer, json!({ "ahead": 10_001, "landed": null, "changed": ["old/0"] }));
    mentions(&answer["landedError"], "over 10000 commits");
}

#[test]
fn a_huge_message_is_cut_and_the_next_commit_is_still_read() {
    let w = World::new();
    import(&w, "feature", "main", [files([]), ("x".repeat(1 << 20), Vec::new())]);
    let subjects = each(&w.get("tree")["commits"], "subject");
    assert_eq!((subjects[0].as_str().unwrap().len(), &subjects[1]), (64 << 10, &json!("work")));
}

#[test]
fn a_change_of_more_lines_than_are_kept_lands_and_is_undone() {
    let w = World::new();
    let big = |header: &str, word: &str| {
        let lines: String = (0..3000).map(|n| format!("{word} {n}\n")).collect();
        files([("big".into(), format!("{header}\n\n{lines}"))])
    };
    import(&w, "base", "main", [big("first", "old")]);
    import(&w, "feature", "base", [big("first", "new")]);
    import(&w, "base", "base", [big("theirs", "old"), big("theirs", "new")]);
    has(&w.get("tree --base base"), json!({ "landed": true }));
    import(&w, "base", "base", [big("theirs", "\told")]);
    has(&w.get("tree --base base"), json!({ "landed": false }));
}
