//! A reused `git status` is never stale, whether a fingerprint or a watcher vouches for it.

use std::collections::BTreeSet;
use std::time::Duration;

use proptest::prelude::*;

use crate::support::*;

/// The worktree `tree`, as the command line and a server see it. Each has a state folder of its own.
struct Scene {
    server: Server,
    w: World,
}

impl Scene {
    fn new(setup: &str) -> Scene {
        Scene::in_world(World::new(), setup)
    }

    fn in_world(mut w: World, setup: &str) -> Scene {
        w.sh(&format!("cd tree; {setup}"));
        w.intercept("git", r#"case "$*" in */tree\ *ignored=matching*) echo status >> "$ROOT/asked";; esac"#);
        let server = Server::start(&w, &[]);
        w.set("XDG_STATE_HOME", w.path("state"));
        Scene { server, w }
    }

    fn paths_in(&self, listing: &Value) -> BTreeSet<String> {
        let rows = listing["worktrees"].as_array().unwrap();
        let detail = &rows.iter().find(|row| row["dir"] == self.w.path("tree")).unwrap()["detail"];
        let paths = ["modified", "untracked"].map(|key| detail[key].as_array().expect("a list of paths"));
        paths.into_iter().flatten().map(|path| path.as_str().unwrap().to_owned()).collect()
    }

    /// Both doors say what git says, which this gives.
    #[track_caller]
    fn agree(&self, about: &str) -> BTreeSet<String> {
        let request = json!({ "repo": self.w.path("repo"), "detail": true });
        let served = self.server.post(&format!("{WORKTREES}/ListWorktrees"), &request, &[]).1;
        let printed = self.w.request("list-worktrees", request);
        let status = "status --porcelain -z -uall --no-renames --ignore-submodules=none";
        let truth = self.w.sh(&format!("GIT_OPTIONAL_LOCKS=0 git -C tree {status}"));
        let truth = truth.split_terminator('\0').map(|record| record[3..].to_owned()).collect();
        assert_eq!(self.paths_in(&served), truth, "from the server, after {about}");
        assert_eq!(self.paths_in(&printed), truth, "from the command line, after {about}");
        truth
    }

    /// So does the prompt, which asks two gits of its own.
    #[track_caller]
    fn all_agree(&self, about: &str) -> BTreeSet<String> {
        let (truth, prompt) = (self.agree(about), self.w.run("prompt --json --limit 60s tree").json());
        assert_eq!(prompt["dirty"], truth.len(), "from the prompt, after {about}");
        self.w.wait_for_the_background();
        truth
    }

    /// A line for each `git status` that a listing by both doors runs.
    fn statuses(&self) -> Vec<String> {
        self.w.write("asked", "");
        self.agree("no change");
        std::fs::read_to_string(self.w.path("asked")).unwrap().lines().map(String::from).collect()
    }

    #[track_caller]
    fn settle(&self, about: &str) {
        eventually(&format!("reuse before {about}"), || self.statuses().is_empty());
    }

    #[track_caller]
    fn follows(&self, change: &str) {
        let before = self.agree("the setup");
        self.w.sh(&format!("cd tree; {change}"));
        assert_ne!(self.all_agree(change), before, "{change} changed nothing");
    }
}

/// Each change is made while both doors are reusing their answers.
#[track_caller]
fn follows_each(scene: &Scene, changes: &[&str]) {
    for change in changes {
        scene.settle(change);
        scene.follows(change);
    }
}

#[test]
fn every_kind_of_edit_is_seen() {
    let scene = Scene::new(
        "put scratch/kept 1; git add -f scratch/kept; put deep/er/file 1; commit; put conf/.env 1; mkdir -p empty/inner",
    );
    let changes = [
        "touch -r a.txt ../time; edit a.txt 2 'a LINE 2'; touch -r ../time a.txt; touch -t 200101010000 a.txt",
        "chmod +x src/lib.py",
        "put conf/app.toml 1",
        "put empty/inner/new 1",
        "put scratch/kept 22",
        "ln b.txt ../twin; echo more >> ../twin",
        "git show HEAD:b.txt > ../twin",
        "mv deep ../moved; ln -s ../moved deep",
        "rm deep; mv ../moved deep",
        "put deep/er/file 22",
        "git init -q empty/inner",
    ];
    follows_each(&scene, &changes);
    scene.follows("rm -rf empty/inner/.git");
}

#[test]
fn rules_and_settings_are_followed_wherever_they_are() {
    let scene = Scene::new(
        "for n in 1 2 3 4 5 6 7; do put note$n 1; done; put sub/x 1; put sub/.gitignore .gitignore; chmod +x a.txt
         git config --global include.path absent; mkdir -p ../home/.config/git ../repo/.git/info
         put ../linked ''; ln -s \"$ROOT/linked\" ../home/rules",
    );
    let changes = [
        "echo x >> sub/.gitignore",
        "put ../home/.config/git/ignore note1",
        "echo note2 >> ../repo/.git/info/exclude",
        "git config --global core.excludesFile '~/rules'",
        "put ../linked note3",
        "git config -f ../home/absent core.excludesFile ../relative",
        "put ../relative note4",
        "git config core.fileMode false",
        "git config extensions.worktreeConfig true; git config --worktree core.fileMode true",
        "put ../own note5; git config --worktree core.excludesFile \"$ROOT/own\"",
        "put ../own note6",
    ];
    follows_each(&scene, &changes);
}

#[test]
fn attributes_are_followed_wherever_they_are() {
    // A file from the future is one that git always rereads.
    let scene = Scene::new(
        r"printf 'x\r\n' > dos; commit; touch -t 209901010000 dos; git add dos; mkdir -p ../repo/.git/info",
    );
    let changes = [
        "put ../home/.config/git/attributes 'dos text'",
        "put ../home/.config/git/ignore .gitattributes; put .gitattributes 'dos -text'",
        "echo 'dos text' >> .gitattributes",
        "put ../repo/.git/info/attributes 'dos -text'",
    ];
    follows_each(&scene, &changes);
}

#[test]
fn the_index_and_head_are_followed_however_refs_are_stored() {
    for w in [Some(World::new()), World::with_reftable()].into_iter().flatten() {
        let changes = [
            "git rm -q --cached b.txt",
            "git -C ../repo update-ref refs/heads/feature main",
            "git symbolic-ref HEAD refs/heads/unborn",
        ];
        follows_each(&Scene::in_world(w, "put c 1; commit"), &changes);
    }
}

#[test]
fn git_is_always_asked_about_submodules_and_filters() {
    let scene = Scene::new("git submodule add -q \"$ROOT/origin.git\" module; commit");
    for change in ["put module/src/new 1", "rm module/src/new", "git -C module commit -q --allow-empty -m on"]
    {
        std::thread::sleep(Duration::from_millis(50));
        assert_eq!(scene.statuses().len(), 2);
        scene.follows(change);
    }
    let scene = Scene::new(
        "put ../clean cat; git config filter.own.clean \"sh '$ROOT/clean'\"; put .gitattributes 'a.txt filter=own'
         commit; touch -t 209901010000 a.txt",
    );
    std::thread::sleep(Duration::from_millis(50));
    scene.follows("put ../clean 'tr a b'");
}

#[test]
fn an_edit_is_seen_at_each_stage_of_reuse() {
    let w = World::new();
    w.sh("cd tree; put deep/er/file 1; commit; mkdir -p empty/inner");
    let changes = [
        (
            "touch -r deep/er/file ../time; put deep/er/file 2; touch -r ../time deep/er/file",
            "git checkout -q .",
        ),
        ("put empty/inner/new 1", "rm empty/inner/new"),
        ("git rm -q --cached a.txt", "git reset -q"),
    ];
    let is_clean = || {
        let detail = &w.rpc("list-worktrees --repo repo --detail")["worktrees"][1]["detail"];
        detail["modified"] == json!([]) && detail["untracked"] == json!([])
    };
    for (calls, (change, undo)) in (1..5).flat_map(|calls| changes.map(|change| (calls, change))) {
        // Only what is older than a tick of the clock is trusted.
        std::thread::sleep(Duration::from_millis(30));
        assert!((0..calls).all(|_| is_clean()), "before {change}");
        w.sh(&format!("cd tree; {change}"));
        std::thread::sleep(Duration::from_millis(30));
        assert!((0..calls).all(|_| !is_clean()), "after {change}");
        w.sh(&format!("cd tree; {undo}"));
    }
    w.intercept("git", r#"case "$*" in *porcelain=v2*) : > "$ROOT/asked";; esac"#);
    eventually("reuse", || w.sh("rm -f asked").is_empty() && is_clean() && !w.exists("asked"));
}

#[test]
fn a_file_that_is_added_between_the_two_gits_of_a_check_is_seen() {
    let w = World::new();
    w.sh("put tree/late 1");
    w.intercept(
        "git",
        r#"[ -n "$INSIDE" ] || case "$*" in
        *untracked-files=no*) INSIDE=1 git "$@"; : > "$ROOT/compared"; exit;;
        *--others*) until [ -e "$ROOT/compared" ]; do sleep 0.01; done; git -C "$ROOT/tree" add late;;
        esac"#,
    );
    assert_eq!(w.run("check --clean ./tree").code, Some(1));
    assert_eq!(w.sh("git -C tree diff --cached --name-only").trim(), "late");
}

#[test]
fn an_ordinary_index_is_not_listed_and_any_other_is() {
    for (format, version) in [("sha1", 2), ("sha1", 4), ("sha256", 2)] {
        let w = World::with_init_options(&format!("--object-format={format}"));
        let long = "long/".repeat(40);
        w.sh(&format!("cd tree; put {long}x 1; commit; git update-index --index-version {version}"));
        let calls = w.git_calls(|| assert_eq!(w.run("check --clean ./tree").code, Some(0)));
        assert!(
            !calls.iter().any(|call| call.contains("ls-files") && !call.contains("--others")),
            "{calls:#?}"
        );
        for hide in ["assume-unchanged", "skip-worktree", "skip-worktree --split-index"] {
            w.sh(&format!(
                "cd tree; git update-index --no-assume-unchanged src/lib.py
                git update-index --{hide} src/lib.py; put src/lib.py edited"
            ));
            mentions(w.rpc("list-worktrees --repo repo --detail"), "hidden-edits");
        }
    }
}

#[test]
fn a_removal_asks_git_even_when_an_answer_could_be_reused() {
    let scene = Scene::new("true");
    scene.settle("the removal");
    scene.w.remove("tree");
    assert!(!scene.w.exists("tree"));
    mentions(scene.w.sh("cat asked"), "status");
}

#[test]
fn a_repeated_plan_asks_git_about_no_file_and_yet_sees_every_new_one() {
    let w = World::new();
    w.sh("cd tree; put .gitignore '*.local'; commit; cd ../repo; squash");
    let plan = || w.rpc("plan-cleanup --repo repo --idle 0s");
    w.intercept("git", r#"case "$*" in *porcelain=v2*|*ls-files*|*ls-tree*) : > "$ROOT/asked";; esac"#);
    let is_reused = || {
        w.sh("rm -f asked");
        plan();
        !w.exists("asked")
    };
    let kept = || {
        let steps = plan()["steps"].as_array().unwrap().clone();
        steps.iter().find(|step| step["action"] == "remove-worktree").map(|step| step["keptInTrash"].clone())
    };
    for (change, expected) in [
        ("put one.local 1", Some(json!(["one.local"]))),
        ("mv one.local two.local", Some(json!(["two.local"]))),
        ("head -c 2000000 /dev/zero >> two.local", None),
        ("rm two.local", Some(json!([]))),
        ("git update-index --assume-unchanged a.txt; edit a.txt 2 hidden", None),
    ] {
        eventually("reuse", is_reused);
        w.sh(&format!("cd tree; {change}"));
        assert_eq!(kept(), expected, "after {change}");
    }
}

#[test]
fn check_measures_only_what_it_was_asked() {
    let w = World::new();
    w.sh("cd tree; put c 1; commit; put scratch/big 1");
    let calls = w.git_calls(|| assert_eq!(w.run("check --clean ./tree").code, Some(0)));
    assert!(
        !calls.iter().any(|call| call.contains("for-each-ref") || call.contains("rev-list")),
        "{calls:#?}"
    );
    assert_eq!(w.run("check --landed ./tree").code, Some(1));
    assert_eq!(w.rpc("list-worktrees --repo repo")["worktrees"][1].get("sizeBytes"), None);
    assert!(w.run("check --clean --json ./tree").json()["sizeBytes"].is_i64());
}

/// `$F` is a file's name and `$N` a number. A step that fails in that state is passed over.
const STEPS: [&str; 24] = [
    r#"put "$F" $N"#,
    r#"put "$F" same"#,
    r#"echo $N >> "$F""#,
    r#"touch -r "$F" ../time; tr a-m n-z < "$F" > ../text; cat ../text > "$F"; touch -r ../time "$F""#,
    r#"rm -r "$F""#,
    r#"rm -f "$F"; mkdir -p "$F/inner""#,
    r#"mv "$F" moved$N"#,
    r#"mv src ../src$N; cp -pR ../src$N src"#,
    r#"chmod +x "$F""#,
    r#"ln -sf elsewhere "$F""#,
    r#"ln -f "$F" ../twin"#,
    "echo $N >> ../twin",
    r#"git add -f "$F""#,
    r#"git rm -q --cached "$F""#,
    r#"git checkout -q -- "$F""#,
    r#"git update-index --skip-worktree "$F""#,
    r#"echo "$F" >> .gitignore"#,
    r#"put src/.gitignore "*$((N % 2))*""#,
    r#"put ../home/.config/git/ignore "$F""#,
    "git config core.fileMode $((N % 2))",
    "commit $N",
    "git -C ../repo update-ref refs/heads/feature feature~",
    "git stash -qu",
    "git status",
];
const FILES: [&str; 7] = ["a.txt", "src/lib.py", "src/new/deep", ".env", "scratch/notes", "é 漢", "src"];

proptest! {
    #![proptest_config(seeded(5))]

    #[test]
    fn no_random_edit_leaves_an_answer_that_differs_from_gits(
        steps in prop::collection::vec(
            (prop::sample::select(&STEPS[..]), prop::sample::select(&FILES[..]), prop::bool::weighted(0.7)),
            10,
        ),
    ) {
        let scene = Scene::new("true");
        for (number, (script, file, settles)) in steps.into_iter().enumerate() {
            let step = format!("N={number} F='{file}'; {{ {script}; }} > /dev/null 2>&1 || true");
            if settles {
                scene.settle(&step);
            }
            scene.w.sh(&format!("cd tree; {step}"));
            scene.all_agree(&step);
        }
    }
}

#[test]
fn a_plan_that_reuses_a_status_promises_what_the_first_did() {
    let w = World::new();
    w.sh(
        "cd tree; put .gitignore $'node_modules\n*.log'; put a/b/c/deep 1; put a/whole/x 2; put a/whole/y/z 3
        put app/package.json {}; ln a/whole/x a/whole/twin; commit; installed app left-pad; put a/b/run.log 4
        cd ../repo; squash",
    );
    w.intercept("git", r#"case "$*" in */tree\ *porcelain=v2*) echo status >> "$ROOT/asked";; esac"#);
    let plan = || w.rpc("plan-cleanup --repo repo --idle 0s");
    let first = plan();
    has(&first["steps"][0], json!({ "action": "remove-worktree" }));
    eventually("reuse", || {
        w.write("asked", "");
        plan();
        w.sh("cat asked").is_empty()
    });
    assert_eq!(plan()["steps"], first["steps"]);

    w.write("tree/a/b/c/more.log", vec![0; 2 << 20]);
    assert!(!each(&plan()["steps"], "action").as_array().unwrap().contains(&json!("remove-worktree")));
}
