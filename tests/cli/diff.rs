//! `komrad diff`, and the `work` that counts the same lines.

use crate::support::*;

/// `expected` is `--numstat` with spaces for its tabs and `;` for its newlines.
#[track_caller]
fn work_is(w: &World, expected: &str) {
    let run = w.run_in("repo", "diff feature -- --numstat");
    assert_eq!(
        (run.stdout.trim_end().replace('\t', " ").replace('\n', "; "), run.code),
        (expected.into(), Some(0)),
        "{run:?}"
    );
    let column = |place| {
        let numbers = run.stdout.lines().filter_map(|line| line.split('\t').nth(place)?.parse::<u32>().ok());
        numbers.sum::<u32>()
    };
    let work = json!({ "files": run.stdout.lines().count(), "added": column(0), "deleted": column(1) });
    assert_eq!(w.get("tree")["work"], work);
    assert_eq!(listed_work(w, "feature"), work);
}

fn listed_work(w: &World, branch: &str) -> Value {
    let rows = w.rpc("list-worktrees --repo repo --detail")["worktrees"].clone();
    rows.as_array().unwrap().iter().find(|row| row["branch"] == branch).unwrap()["detail"]["work"].clone()
}

#[test]
fn the_staged_work_has_no_untracked_file() {
    let w = World::new();
    w.sh("cd tree; put committed 1; commit; put staged 1; git add staged; put untracked 1");
    for option in ["--cached", "--staged"] {
        assert_eq!(w.run_in("tree", &format!("diff -- {option} --name-only")).stdout, "committed\nstaged\n");
    }
}

#[test]
fn a_listing_counts_all_committed_work_with_one_git_and_then_with_none() {
    let w = World::new();
    w.sh("cd repo; for n in 1 2 3 4; do git worktree add -q ../w$n; (cd ../w$n; seq $n > own; commit); done
        put ../w1/untracked 1; edit ../tree/a.txt 2 edited");
    w.backdate("w1/untracked tree/a.txt");
    let counts = || {
        let calls = w.git_calls(|| mentions(w.run_in("repo", "list").stdout, "+4 -0"));
        calls.iter().filter(|call| call.contains("--numstat")).count()
    };
    assert_eq!(counts(), 2, "one for all the commits, and one for the edit");
    eventually("the files' times have settled", || counts() == 0);
    w.sh("put w1/untracked $'1\\n2'; edit tree/a.txt 3 edited");
    has(&listed_work(&w, "w1"), json!({ "added": 3 }));
    has(&listed_work(&w, "feature"), json!({ "added": 2 }));
}

#[test]
fn a_branch_comes_before_a_folder_of_its_name() {
    let w = World::new();
    w.sh("put repo/feature/theirs 1; put tree/mine 1");
    work_is(&w, "1 0 mine");
    assert_eq!(w.run_in("repo", "diff ./feature -- --name-only").stdout, "feature/theirs\n");
}

#[test]
fn work_is_unknown_part_way_through_a_merge() {
    let w = World::new();
    w.sh("cd repo; put theirs 1; advance; cd ../tree; put mine 1; commit; git merge -q --no-commit main");
    has(&w.get("tree"), json!({ "work": null }));
}

#[test]
fn work_is_what_has_not_landed_however_the_rest_did() {
    let w = World::new();
    work_is(&w, "");
    w.sh("cd tree; put one 1; commit; cd ../repo; squash; put one 'edited since'; advance");
    work_is(&w, "");
    w.sh("cd tree; edit a.txt 2 mine; commit; put picked 1; commit; put last 1; commit");
    work_is(&w, "1 1 a.txt; 1 0 last; 1 0 picked");
    w.sh("cd repo; git cherry-pick feature~1; put theirs 1; advance");
    work_is(&w, "1 1 a.txt; 1 0 last");
    w.sh("cd tree; edit a.txt 9 edited");
    work_is(&w, "2 2 a.txt; 1 0 last");
    w.sh("cd tree; commit; git merge -q -X theirs main");
    work_is(&w, "2 2 a.txt; 1 0 last");
}

#[test]
fn uncommitted_files_count_as_git_would_count_them() {
    let w = World::new();
    w.sh(r"cd tree; edit a.txt 2 x; commit; printf 'x\ny' > new; printf '\0\n' > binary; ln -s a.txt link
        put .env ignored; git init -q inner; : > empty");
    let new = "- - binary; 0 0 empty; 1 0 link; 2 0 new";
    work_is(&w, &format!("1 1 a.txt; {new}"));
    w.sh("cd tree; git show main:a.txt > a.txt");
    work_is(&w, new);
    w.sh("cd tree; git clean -qf; git checkout -q a.txt; mv b.txt c.txt; git rm -q --cached src/lib.py");
    work_is(&w, "1 1 a.txt; 0 0 b.txt => c.txt");
}

#[test]
fn two_names_are_compared_by_their_files_and_nothing_is_written() {
    let w = World::new();
    w.sh("cd repo; git worktree add -q ../other; git branch bare; git config core.splitIndex true
        cd ../tree; put same 1; put only-first 1; edit a.txt 2 first; git update-index --split-index
        cd ../other; put same 1; commit; put only-second 1; edit a.txt 2 second; touch b.txt");
    let state =
        || w.sh("find repo/.git -type f ! -name 'sharedindex.*' -newer mark; find repo/.git -type f | wc -l");
    w.sh("touch mark");
    let before = state();
    let names = |line| w.run_in("repo", &format!("diff {line} -- --name-status --no-renames")).stdout;
    assert_eq!(names("feature other"), "M\ta.txt\nD\tonly-first\nA\tonly-second\n");
    assert_eq!(names("other bare"), "M\ta.txt\nD\tonly-second\nD\tsame\n");
    assert_eq!(names("bare"), "");
    mentions(w.run_in("repo", "diff feature other -- a.txt").stdout, "-first\n+second\n");
    mentions(w.run_in("repo", "diff feature src").stderr, "a path goes last, as in `-- src`");
    assert_eq!(w.run_in("tree", "diff -- --quiet").code, Some(1));
    assert_eq!(state(), before);
    mentions(w.run_in("repo", "diff feature --base absent").stderr, "does not hold the base 'absent'");
}

#[test]
fn the_users_pager_shows_it_and_gets_ctrl_c() {
    if lacks_program("tmux") {
        return;
    }
    let w = World::new();
    w.write(
        "pager",
        "trap 'echo interrupted' INT; cat; echo paged $LC_ALL.; until read -r _ < /dev/tty; do :; done",
    );
    w.sh(r#"put tree/new 'a line'; git config --global core.pager "sh $ROOT/pager""#);
    let terminal = crate::watch::Terminal::open(&w, "bash --norc");
    terminal.enter("komrad diff feature; echo ended $((1 + 1))");
    mentions(terminal.shows("paged ."), "+a line");
    terminal.press("C-c");
    assert!(!terminal.shows("interrupted").contains("ended 2"));
    terminal.enter("");
    terminal.shows("ended 2");
}
