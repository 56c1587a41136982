//! Which worktrees will conflict, with the base and with each other.

mod commands;
mod cost;
mod histories;
mod merging;
mod stacks;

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
        work a a.txt 2; edit big 2 a; commit; work b a.txt 3; edit big 2 a; edit big 9000 b; commit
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
    assert_eq!(summary(&w.forecast()), ["a?", "b?"]);
    assert!(content() == before && !w.exists("ran"));
    assert_eq!(w.sh("find repo/.git -newer since ! -name index"), "");
}

#[test]
fn a_repeated_forecast_needs_no_scratch_repository() {
    let w = World::new();
    w.scene("work a a.txt 2; work b a.txt 3; work c b.txt 2; cut d; edit b.txt 2 d; cut e; put own e");
    w.foresees(&["a+b: a.txt", "c+d: b.txt"]);
    let calls = w.git_calls(|| drop(w.forecast()));
    assert!(
        calls.iter().all(|call| !call.contains("komrad-scratch") && !call.contains("merge-tree")),
        "{calls:#?}"
    );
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
