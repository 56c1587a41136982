//! Which worktrees will conflict, with the base and with each other.

use crate::support::*;

/// `cut NAME [START]` makes a worktree and goes there; `work NAME FILE LINE` also commits an edit in it.
pub const HELPERS: &str = r#"
cut() { git -C "$ROOT/repo" worktree add -q -b "$1" "$ROOT/$1" "${2:-main}"; cd "$ROOT/$1"; }
work() { cut "$1" "$4"; edit "$2" "$3" "$1"; commit "$1"; }
base() { cd "$ROOT/repo"; }
base
"#;

impl World {
    #[track_caller]
    fn scene(&self, script: &str) -> &World {
        self.sh(&format!("{HELPERS}{script}"));
        self
    }

    #[track_caller]
    fn forecast(&self) -> Value {
        self.rpc("forecast-conflicts --repo repo")
    }

    /// The forecast is this, as `summary` words it.
    #[track_caller]
    fn foresees(&self, expected: &[&str]) -> Value {
        let forecast = self.forecast();
        assert_eq!(summary(&forecast), expected, "{forecast:#}");
        forecast
    }
}

fn names(list: &Value) -> Vec<&str> {
    list.as_array().unwrap().iter().map(folder).collect()
}

fn folder(dir: &Value) -> &str {
    dir.as_str().unwrap().rsplit('/').next().unwrap()
}

/// `a: PATHS` for a conflict with the base, `a+b: PATHS` for a pair, and `a?` for the unknown.
pub fn summary(forecast: &Value) -> Vec<String> {
    let rows = |field: &str| forecast[field].as_array().unwrap().iter();
    let paths = |row: &Value| -> String {
        row["paths"].as_array().unwrap().iter().map(|path| format!(" {}", path.as_str().unwrap())).collect()
    };
    rows("withBase")
        .map(|row| format!("{}:{}", folder(&row["dir"]), paths(row)))
        .chain(rows("pairs").map(|row| format!("{}:{}", names(&row["dirs"]).join("+"), paths(row))))
        .chain(rows("unknown").map(|row| format!("{}?", folder(&row["dir"]))))
        .collect()
}

fn merges(calls: &[String]) -> usize {
    calls.iter().filter(|call| call.contains("merge-tree")).count()
}

#[test]
fn the_same_lines_conflict_and_those_in_nobodys_way_land_first() {
    let w = World::new();
    w.scene(
        "work a a.txt 2; work b a.txt 2; work c a.txt 25; work a-stale b.txt 2
        base; edit b.txt 2 base; advance; work d b.txt 2",
    );
    let forecast = w.foresees(&["a-stale: b.txt", "a+b: a.txt"]);
    assert_eq!(names(&forecast["order"]), ["c", "d", "a", "b", "a-stale"]);
    has(
        &forecast["worktrees"][0],
        json!({ "branch": "a", "baseRef": "origin/main", "repoDir": w.path("repo") }),
    );
    assert_eq!(w.rpc("forecast-conflicts"), forecast);
}

#[test]
fn files_count_as_they_are_now() {
    let w = World::new();
    w.scene(
        "cut a; edit a.txt 2 a; put new.txt a; put .env a; put forced a; rm b.txt
        cut b; edit a.txt 2 b; git add a.txt; put new.txt b; put .env b; edit b.txt 9 b
        cut undone; edit a.txt 2 undone; git add a.txt; git show HEAD:a.txt > a.txt
        git worktree add -q ../a/nested; git init -q ../b/nested",
    );
    assert_eq!(names(&w.foresees(&["a+b: a.txt b.txt new.txt"])["order"]), ["a", "b"]);
    // Of the same length, and with the same time.
    w.sh("cd b; cp -p a.txt ../before; edit a.txt 2 a; touch -r ../before a.txt; git checkout -q b.txt");
    w.foresees(&["a+b: new.txt"]);
}

#[test]
fn nothing_is_written_or_touched_and_no_program_runs() {
    let w = World::new();
    w.scene(
        r#"printf '*.txt merge=mine\n*.dat filter=mine\n' > .gitattributes; head -c 1200000 /dev/urandom | base64 | fold > big; advance; git gc -q
        work a a.txt 2; edit big 2 a; commit; work b a.txt 2; edit big 2 a; edit big 9000 b; commit
        cut c; edit b.txt 2 c; commit; git reset -q HEAD~; put new.dat c
        for hook in post-index-change reference-transaction monitor; do
            put "$ROOT/repo/.git/hooks/$hook" "touch $ROOT/ran"; chmod +x "$ROOT/repo/.git/hooks/$hook"
        done
        git config --global merge.mine.driver "touch $ROOT/ran"; git config merge.default mine
        git config filter.mine.clean "touch $ROOT/ran; cat"; git config core.fsmonitor "$ROOT/repo/.git/hooks/monitor"
        base; git config merge.renormalize true; find .git -exec touch -t 200101010000 {} +; touch -t 200201010000 ../since
        find .git -name index -exec touch -t 203001010000 {} +"#,
    );
    let content = || w.sh("find repo/.git -type f -exec cksum {} +");
    let before = content();
    assert_eq!(summary(&w.forecast()), ["a+b: a.txt"]);
    assert!(content() == before && !w.exists("ran"));
    assert_eq!(w.sh("find repo/.git -newer since ! -name index"), "");
}

#[test]
fn an_edit_costs_only_its_own_pairs() {
    let w = World::new();
    w.scene("work a a.txt 2; work b a.txt 2; work c b.txt 2; cut d; edit b.txt 2 d; cut e; put own e");
    w.foresees(&["a+b: a.txt", "c+d: b.txt"]);
    let calls = w.git_calls(|| drop(w.forecast()));
    assert!(calls.iter().all(|call| !call.contains("komrad-merge")) && merges(&calls) == 0, "{calls:#?}");

    w.sh("cd d; edit b.txt 3 again");
    w.intercept(
        "git",
        r#"case "$*" in *merge-tree*) tee -a "$ROOT/merged" | PATH=${PATH#*:} git "$@"; exit;; esac"#,
    );
    w.foresees(&["a+b: a.txt", "c+d: b.txt"]);
    // Each of the two into the base, and each into the other.
    assert_eq!(w.sh("wc -l < merged").trim(), "4");
}

#[test]
fn renames_are_followed_on_either_side_and_on_the_base() {
    let w = World::new();
    w.scene(
        "cut mover; mv a.txt moved.txt; edit moved.txt 2 mover; work near a.txt 2; work far a.txt 25
        work before b.txt 2; cut same; edit b.txt 20 both; put other x; commit
        base; git mv b.txt c.txt; edit c.txt 20 both; advance; work after c.txt 2; work later c.txt 20",
    );
    w.foresees(&["after+before: c.txt", "later+same: c.txt", "mover+near: moved.txt"]);
}

#[test]
fn folders_conflict_with_files_and_with_what_is_added_to_them() {
    let w = World::new();
    w.scene(
        "cut file; put docs file; cut folder; put docs/index.md folder; commit
        cut mover; git mv src lib; commit; cut adder; put src/new.py new",
    );
    w.foresees(&["adder+mover: lib/new.py", "file+folder: docs"]);
    w.scene("git config merge.directoryRenames true").foresees(&["file+folder: docs"]);
}

#[test]
fn a_folder_that_is_split_in_two_conflicts_without_any_file_doing_so() {
    let w = World::new();
    w.scene(
        "git mv a.txt b.txt src; git rm -q src/lib.py; advance
        cut adder; put src/new new; cut splitter; mkdir one two; mv src/a.txt one; mv src/b.txt two",
    );
    w.foresees(&["adder+splitter: src"]);
}

#[test]
fn symlinks_modes_and_odd_names_are_merged_as_git_would() {
    let w = World::with_init_options("--object-format=sha256");
    w.scene(
        r#"cut a; ln -s one link; chmod +x a.txt; put "$(printf 'new\n"line')" a; put run same; chmod +x run
        rm -r src; ln -s ../repo/src src
        cut b; ln -s two link; edit a.txt 2 b; put "$(printf 'new\n"line')" b; put run same
        cut c; rm b.txt; put b.txt/inner c; work d b.txt 2"#,
    );
    w.foresees(&["a+b: link new\n\"line run", "c+d: b.txt"]);
    if cfg!(target_os = "linux") {
        w.sh(r#"put "c/$(printf '\377')" c; put "d/$(printf '\377')" d; put "a/$(printf '\376')" a; chmod -x a/run"#);
        w.foresees(&["a+b: link new\n\"line", "c+d: b.txt \u{fffd}"]);
    }
}

#[test]
fn line_endings_and_built_in_merge_attributes_apply() {
    let w = World::new();
    w.scene(
        r#"cp a.txt src/log; cp a.txt whole; cp a.txt own; put src/.gitattributes 'log merge=union'
        put .gitattributes 'whole binary'; advance; put .git/info/attributes 'own merge=union'
        cut a; edit src/log 2 a; edit own 2 a; edit whole 2 a; edit a.txt 2 a; commit
        cut b; edit src/log 2 b; edit own 2 b; edit whole 25 b; edit a.txt 25 b; sed 's/$/\r/' a.txt > crlf; mv crlf a.txt"#,
    );
    w.foresees(&["a+b: a.txt whole"]);
    w.scene("git config core.autocrlf true").foresees(&["a+b: whole"]);
}

#[test]
fn a_conflict_in_a_file_that_a_filter_would_rewrite_is_unknown() {
    let w = World::new();
    w.scene(
        "git config filter.upper.clean 'tr a-z A-Z'; put .gitattributes '*.up filter=upper'; advance
        cut a; put x.up same; commit; cut b; put x.up same; cut c; put y.up alone",
    );
    mentions(&w.foresees(&["b?"])["unknown"][0]["reason"], "x.up");
}

#[test]
fn what_a_sparse_checkout_leaves_out_is_not_deleted() {
    let w = World::new();
    w.scene(
        "work a src/lib.py 1; cut sparse; edit src/lib.py 1 a; commit; git sparse-checkout set --sparse-index docs
        git reset -q --soft HEAD~; edit a.txt 2 sparse; test ! -e src; work b a.txt 2; work c src/lib.py 1",
    );
    let before = w.files("repo/.git");
    w.foresees(&["a+c: src/lib.py", "b+sparse: a.txt", "c+sparse: src/lib.py"]);
    assert!(w.files("repo/.git") == before);
}

#[test]
fn moves_of_a_submodule_conflict_unless_one_continues_the_other() {
    let w = World::new();
    w.scene(
        r#"git init -q ../sub; cd ../sub; commit zero; git checkout -qb side; commit side
        git checkout -qb one main; commit one; git checkout -qb two; commit two; git checkout -q main
        base; git submodule -q add "$ROOT/sub"; advance
        for at in one two side; do cut $at; git submodule -q update --init; git -C sub checkout -q origin/$at; done
        commit; cut messy; git submodule -q update --init; put sub/new x"#,
    );
    assert_eq!(names(&w.foresees(&["one+side: sub", "side+two: sub"])["order"]), ["one", "two", "side"]);
}

#[test]
fn work_that_has_landed_is_not_blamed() {
    let w = World::new();
    w.scene(
        "work gone a.txt 2; work partly a.txt 10; work dirty a.txt 20; work pulled b.txt 10
        base; for name in gone partly dirty pulled; do squash $name; done
        for line in 2 10 20; do edit a.txt $line base; done; edit b.txt 10 base; advance
        cd ../partly; edit b.txt 2 partly; commit; cd ../dirty; edit b.txt 25 dirty
        cd ../pulled; git merge -q -X theirs main > /dev/null; edit b.txt 10 again; commit
        work fresh a.txt 10; edit a.txt 20 fresh; work rival b.txt 2",
    );
    let forecast = w.foresees(&["partly+rival: b.txt"]);
    assert_eq!(names(&forecast["order"]), ["dirty", "fresh", "pulled", "partly", "rival"]);
    w.sh("cd partly; edit a.txt 10 later");
    w.foresees(&["partly: a.txt", "partly+rival: b.txt"]);
}

#[test]
fn a_stack_lands_from_the_bottom_however_its_lower_branch_moves() {
    let w = World::new();
    w.scene("work lower a.txt 2; work higher a.txt 2 lower");
    let moves = [
        "true",
        "edit a.txt 10 uncommitted",
        "commit more",
        "git reset -q HEAD~; git commit -qa --amend -m reworded",
        "base; edit a.txt 20 base; advance; cd ../lower; git rebase -q main",
        "cd ../higher; edit b.txt 2 uncommitted",
    ];
    for change in moves {
        let forecast = w.scene(&format!("cd ../lower; {change}")).foresees(&[]);
        assert_eq!(names(&forecast["order"]), ["lower", "higher"], "{change}");
    }
    w.sh("cd lower; edit a.txt 2 reconsidered");
    w.foresees(&["higher+lower: a.txt"]);
}

#[test]
fn a_stack_survives_a_rebase_of_its_upper_branch_and_a_squash_of_its_lower() {
    let w = World::new();
    w.scene("work lower a.txt 2; work higher a.txt 2 lower; cut apart lower");
    w.scene("edit b.txt 2 base; advance; cd ../higher; git rebase -q main");
    assert_eq!(names(&w.foresees(&[])["order"]), ["lower", "apart", "higher"]);
    assert_eq!(names(&w.scene("squash lower").foresees(&[])["order"]), ["higher"]);
}

#[test]
fn two_versions_of_one_commit_are_rivals() {
    let w = World::new();
    w.scene("work one a.txt 2; cut two one; edit a.txt 2 two; git commit -qa --amend -m two");
    w.foresees(&["one+two: a.txt"]);
}

#[test]
fn only_worktrees_with_the_same_base_are_compared() {
    let w = World::new();
    w.scene(
        "git config extensions.worktreeConfig true; git branch release; edit b.txt 2 base; advance
        work lower a.txt 2; work fix a.txt 2 release; edit b.txt 2 fix; git config --worktree komrad.base release
        work higher a.txt 2 lower; git config --worktree komrad.base lower",
    );
    assert_eq!(names(&w.foresees(&[])["order"]), ["fix", "lower", "higher"]);
    let forecast = w.rpc("forecast-conflicts --repo repo --base main");
    assert_eq!(summary(&forecast), ["fix: b.txt", "fix+higher: a.txt", "fix+lower: a.txt"]);
}

#[test]
fn what_cannot_be_judged_spoils_only_itself() {
    let w = World::new();
    w.scene(
        "work a a.txt 2; work b a.txt 2; work paused a.txt 2; git merge -q a > /dev/null || true
        cut huge; dd if=/dev/null of=dump bs=1048576 seek=33 2> /dev/null
        cut unrelated; git checkout -q --orphan root; commit",
    );
    let forecast = w.foresees(&["a+b: a.txt", "huge?", "paused?", "unrelated?"]);
    for (row, words) in
        ["dump is uncommitted and larger than 32 MiB", "merge is part-way", "no history"].iter().enumerate()
    {
        mentions(&forecast["unknown"][row]["reason"], words);
    }
    assert_eq!(names(&forecast["order"]), ["a", "b"]);
}

#[test]
fn a_clone_that_lacks_a_blob_or_history_fetches_nothing_and_judges_the_rest() {
    let w = World::new();
    w.scene(
        r#"put far/.gitattributes '* text'; advance; work old a.txt 2; git push -q origin old; base; edit a.txt 25 base; advance; cd ..; mv repo full; rm -r old
        git -C origin.git config uploadpack.allowFilter true; git clone -q --filter=blob:none --sparse "file://$ROOT/origin.git" repo
        cut old origin/old; work p b.txt 2; work q b.txt 2"#,
    );
    let before = w.files("repo/.git/objects");
    w.foresees(&["p+q: b.txt", "old?"]);
    assert!(w.files("repo/.git/objects") == before);

    w.sh(r#"rm -rf repo old p q; git clone -q --depth 1 --no-single-branch "file://$ROOT/origin.git" repo"#);
    w.scene("cut old origin/old; work p b.txt 2; work q b.txt 2").foresees(&["p+q: b.txt", "old?"]);
    w.scene("git fetch -q --unshallow").foresees(&["p+q: b.txt"]);
}

#[test]
fn conflicts_draws_a_matrix_while_it_fits_and_a_list_beyond() {
    let mut w = World::new();
    assert_eq!(w.run_in("repo", "conflicts").stdout, "No worktree has unlanded or uncommitted work.\n");
    w.scene("work one a.txt 2; work two a.txt 2; work calm a.txt 25; work stale b.txt 2; base; edit b.txt 2 base; advance");
    let expected = "\
4 worktrees to land on origin/main: 1 pair in conflict, 1 in conflict with the base.

LAND  WORKTREE  BASE     A  B
   1  calm      ·        ·  ·
   2  one       ·     A     ✗
   3  two       ·     B  ✗
   4  stale     ✗        ·  ·

Conflicts
  one    with two: a.txt
  stale  with origin/main: b.txt
";
    assert_eq!(w.run_in("repo", "conflicts").stdout, expected);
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
