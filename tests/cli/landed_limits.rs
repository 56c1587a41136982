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

#[track_caller]
fn is_remembered(w: &World, arguments: &str) {
    let calls = w.git_calls(|| drop(w.get(arguments)));
    assert!(
        !calls.iter().any(|call| call.contains(" rev-list ") || call.contains(" diff-tree ")),
        "{calls:#?}"
    );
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
            is_remembered(&w, "tree --base base");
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
    is_remembered(&w, "tree");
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

#[test]
fn history_that_is_unrelated_or_too_shallow_is_read_once() {
    let w = World::new();
    w.sh(r#"cd tree; put c 1; commit; git push -q origin feature; git checkout -q --orphan root; commit
        cd ../repo; put d 1; advance; git clone -q --depth 1 --no-single-branch -b feature "file://$ROOT/origin.git" ../thin"#);
    for (arguments, reason) in
        [("tree", "no history in common"), ("thin --base origin/main", "shallow clone")]
    {
        mentions(&w.get(arguments)["baseError"], reason);
        is_remembered(&w, arguments);
    }
    w.sh("git -C thin fetch -q --unshallow");
    has(&w.get("thin --base origin/main"), json!({ "ahead": 1, "behind": 1 }));
}

#[test]
fn a_failure_that_may_pass_is_not_remembered() {
    let w = World::new();
    w.sh("cd tree; edit a.txt 2 mine; commit; cd ../repo; edit a.txt 20 base; advance; squash; touch ../broken");
    w.intercept("git", r#"case "$*" in *merge-tree*) test ! -e "$ROOT/broken" || exit 128;; esac"#);
    has(&w.get("tree"), json!({ "landed": null }));
    w.sh("rm broken");
    has(&w.get("tree"), json!({ "landed": true }));
}

#[test]
fn the_branches_of_a_first_listing_share_their_gits() {
    let w = World::new();
    for number in 0..60 {
        import(&w, &format!("b{number}"), "main", [files([file(number, "first", "mine")])]);
    }
    import(&w, "base", "main", (0..30).map(|number| files([file(number, "first", "mine")])));
    let mut answer = Value::Null;
    let calls = w.git_calls(|| answer = w.rpc("list-branches --repo repo --base base"));
    let rows = answer["branches"].as_array().unwrap().iter();
    assert_eq!(rows.filter(|row| row["ahead"] == 1 && row["landed"] == true).count(), 30);
    assert!(calls.iter().filter(|call| call.contains("--date-order")).count() <= 2, "{calls:#?}");

    import(&w, "base", "main", [files([file(0, "rewritten", "first")])]);
    let calls = w.git_calls(|| drop(w.rpc("list-branches --repo repo --base base")));
    assert!(calls.iter().filter(|call| call.contains("--date-order")).count() <= 3, "{calls:#?}");
}
