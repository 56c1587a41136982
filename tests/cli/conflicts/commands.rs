//! The forecast in the commands for people.

use super::folder;
use crate::support::*;

#[test]
fn conflicts_draws_a_matrix_while_it_fits_and_a_list_beyond() {
    let mut w = World::new();
    assert_eq!(w.run_in("repo", "conflicts").stdout, "No worktree has unlanded or uncommitted work.\n");
    w.scene("work one a.txt 2; work two a.txt 2; work calm a.txt 25; work stale b.txt 2; base; edit b.txt 2 base; advance");
    assert_snapshot!("conflicts", w.page("repo", "conflicts"));
    assert_eq!(w.run_in("repo", "conflicts --json").json(), w.forecast());

    w.scene("for n in 1 2 3 4; do cut more$n; put new $n; done");
    w.set("COLUMNS", "40");
    mentions(w.run_in("repo", "conflicts").stdout, "   2  one       two\n");
}

impl World {
    /// Who else changes this file: `NAME LINES` for each.
    fn neighbours(&self, file_and_flags: &str) -> Vec<String> {
        let answer = self.run(&format!("conflicts --json --file {file_and_flags}")).json();
        let describe = |row: &Value| {
            let ranges =
                row["lines"].as_array().unwrap().iter().map(|it| format!(" {}-{}", it["first"], it["last"]));
            let deleted = if row["deleted"] == true { " deleted" } else { "" };
            format!("{}{deleted}{}", folder(&row["dir"]), String::from_iter(ranges))
        };
        answer["neighbours"].as_array().unwrap().iter().map(describe).collect()
    }
}

#[test]
fn before_an_edit_a_session_is_told_once_who_else_changes_which_lines() {
    let w = World::new();
    w.scene(
        "work committed a.txt 2; edit a.txt 3 x; edit a.txt 9 x; cut deleter; rm a.txt; cut idle; work other b.txt 2
        work landed a.txt 20; work partly a.txt 22; base; squash landed; squash partly; edit a.txt 20 base; advance
        cd ../partly; edit a.txt 28 partly; commit; cut me",
    );
    let all = ["committed 2-3 9-9", "deleter deleted", "partly 28-28"];
    assert_eq!(w.neighbours("me/a.txt --once one"), all);
    assert!(w.neighbours("me/a.txt --once one").is_empty());
    let calls = w.git_calls(|| assert_eq!(w.neighbours("me/a.txt --once two"), all));
    assert!(
        calls.iter().filter(|call| call.contains(" status ")).all(|call| call.ends_with("a.txt")),
        "{calls:#?}"
    );

    w.sh("cd idle; edit a.txt 30 idle");
    assert_eq!(w.neighbours("me/a.txt --once one"), ["idle 30-30"]);
    let told = format!("The worktree {} (branch other) also changes line 2 of b.txt.\n", w.path("other"));
    assert_eq!(w.run_in("me", "conflicts --file b.txt --once one").stdout, told);
    assert!(w.git_calls(|| assert!(w.neighbours("me/src/lib.py").is_empty())).is_empty());
    mentions(w.run("conflicts --file me/src").stderr, "is a folder");
}

#[test]
fn a_copy_that_differs_without_being_anothers_work_is_not_told() {
    let w = World::new();
    w.scene(
        r#"git config filter.upper.clean 'tr a-z A-Z'; git config filter.upper.smudge 'tr A-Z a-z'
        printf '*.up filter=upper\nb.txt eol=crlf\n' > .gitattributes; put x.up text; printf 'a\0' > image; advance
        work lower a.txt 2; put .env lower; put new lower; printf 'b\0' > image
        cut sparse; git sparse-checkout set docs
        work me a.txt 2 lower; put .env me; for file in b.txt src/lib.py x.up; do put $file me; done; work higher b.txt 5 me"#,
    );
    for file in ["a.txt", ".env", "src/lib.py", "x.up"] {
        assert_eq!(w.neighbours(&format!("me/{file}")), [""; 0], "{file}");
    }
    assert_eq!(w.neighbours("me/b.txt"), ["higher 5-5"]);
    assert_eq!(w.neighbours("me/new"), ["lower 1-1"]);
    assert_eq!(w.neighbours("me/image"), ["lower"]);
}

#[test]
fn check_gates_on_the_base_alone() {
    let w = World::new();
    w.scene(
        "cut stale; edit b.txt 2 stale; work behind a.txt 2; base; edit b.txt 2 base; advance; work fresh a.txt 2
        cut unrelated; git checkout -q --orphan root; commit",
    );
    let code = |dir: &str| w.run(&format!("check {dir} --mergeable")).code.unwrap();
    assert_eq!(["stale", "behind", "fresh", "tree", "unrelated"].map(code), [1, 0, 0, 0, 3]);
    assert_eq!(code("stale --base stale"), 0);
    mentions(
        w.run("check stale --mergeable").stdout,
        "mergeable: it conflicts with origin/main in 1 path (b.txt)",
    );
}

#[test]
fn list_marks_conflicts_with_the_statuses_that_it_has_and_show_names_them() {
    let w = World::new();
    w.scene("cut one; edit a.txt 2 one; edit b.txt 2 one; work calm a.txt 25");
    assert!(!w.run_in("repo", "list").stdout.contains("CONFLICTS"));
    w.scene("edit b.txt 2 base; advance; work two a.txt 2");
    let mut listed = String::new();
    let calls = w.git_calls(|| listed = w.run_in("repo", "list").stdout);
    assert_eq!(calls.iter().filter(|call| call.contains(" status ")).count(), 5);
    let column_end = listed.find("CONFLICTS").unwrap() + "CONFLICTS".len();
    let mark = |name: &str| {
        let row = listed.lines().find(|row| row.contains(&format!(" {name} "))).unwrap();
        row[column_end - "CONFLICTS".len()..column_end].trim()
    };
    assert_eq!(["one", "two", "calm"].map(mark), ["base+1", "1", ""]);
    mentions(&listed, "`komrad conflicts` says where");
    mentions(w.run("show one").stdout, "Conflicts: 2\n  with origin/main: b.txt\n  with two: a.txt\n");
    mentions(w.run("show calm").stdout, "Conflicts: none\n");
}

#[test]
fn work_that_has_landed_touches_nothing() {
    let w = World::new();
    w.scene(
        "work landed a.txt 2; work partly a.txt 10; work open a.txt 20; base; squash landed; squash partly
        cd ../partly; edit b.txt 2 partly; commit; cd ../landed; edit b.txt 9 uncommitted",
    );
    let touching = |path| {
        each(&w.run_in("repo", &format!("list --json --touching {path}")).json()["worktrees"], "branch")
    };
    assert_eq!([touching("a.txt"), touching("b.txt")], [json!(["open"]), json!(["landed", "partly"])]);
}
