//! Each piece of advice is provoked, copied from the page and run in a shell, and then the obstacle is gone.

use crate::live_sessions::records::Process;
use crate::support::*;

const CLEAN: &str = "clean --idle 0s --yes";

/// The command in backticks that starts with `start`, on the page of `line`.
#[track_caller]
fn advice(w: &World, line: &str, start: &str) -> String {
    let mut command = w.komrad(&Vec::from_iter(line.split_whitespace()));
    let run = Run::from(command.current_dir(w.path("repo")).env("COLUMNS", "1000").output().unwrap());
    let page = run.stdout + &run.stderr;
    let found = page.split('`').skip(1).step_by(2).find(|words| words.starts_with(start));
    found.unwrap_or_else(|| panic!("no `{start}` in:\n{page}")).to_owned()
}

/// Runs that advice in `dir`, with `name` where it says NAME or the like. Gives what that prints.
#[track_caller]
fn follow(w: &World, line: &str, start: &str, (dir, name): (&str, &str)) -> String {
    let command = ["NAME", "FOLDER", "BRANCH", "ID"].iter().fold(advice(w, line, start), |command, blank| {
        Vec::from_iter(command.split(' ').map(|word| if word == *blank { name } else { word })).join(" ")
    });
    w.sh(&format!(r#"komrad() {{ "$KOMRAD" "$@"; }}; cd {dir}; {command}"#))
}

const FEATURE: (&str, &str) = ("repo", "feature");
const IN_IT: (&str, &str) = ("tree", "feature");

#[track_caller]
fn goes_after(w: &World, line: &str) {
    let page = w.page("repo", line).text;
    assert_eq!((w.exists("tree"), w.local_branches()), (false, "main".into()), "{page}");
}

fn after(scene: &str) -> World {
    let w = World::new();
    w.sh(&format!("cd tree; {scene}"));
    w
}

#[test]
fn what_clean_says_to_drop_goes() {
    for scene in [
        "put c 1; commit",
        "put c 1; CLOCK=$(date +%s); commit; cd ../repo; git worktree remove ../tree",
        "put PLAN.md 1",
        "git update-index --skip-worktree a.txt; put a.txt hidden",
        "mkdir scratch; head -c 2000000 /dev/urandom > scratch/data",
        "git init -q scratch/clone; cd scratch/clone; commit",
    ] {
        let w = after(scene);
        follow(&w, CLEAN, "komrad drop", FEATURE);
        assert_eq!((w.exists("tree"), w.local_branches()), (false, "main".into()), "{scene}");
    }
    let w = after("git checkout -qb staging");
    follow(&w, CLEAN, "komrad drop", ("repo", "staging"));
    assert_eq!((w.exists("tree"), w.local_branches()), (false, "main staging".into()));
}

#[test]
fn the_names_of_several_repositories_can_be_given_to_drop_from_anywhere() {
    let w = after(
        "put c 1; commit; git clone -q ../origin.git ../other; cd ../other; git checkout -qb feature; put d 1; commit; git checkout -q main",
    );
    w.run_in("other", "list");
    mentions(w.page("repo", "clean --all").text, "other:feature");
    follow(&w, "clean --all", "komrad drop", (".", "repo:feature other:feature"));
    assert_eq!((w.exists("tree"), w.sh("git -C other branch")), (false, "* main".into()));
}

#[test]
fn the_flags_that_clean_names_take_it() {
    let w = after("put c 1; commit; cd ../repo; squash");
    goes_after(&w, &format!("clean --yes {}", advice(&w, "clean", "--idle")));
    let w = after("put c 1; commit");
    w.backdate("tree repo/.git");
    w.sh("git -C repo reflog expire --expire=now --all");
    goes_after(&w, &format!("clean --yes {}", advice(&w, "clean", "--also")));
}

#[test]
fn the_git_commands_that_clean_and_show_name_let_it_go() {
    let conflict = "put c 1; commit; git tag mine; git reset -q --hard main; put c 2; commit; cd ../repo; squash; cd ../tree";
    for (scene, line, start) in [
        ("git worktree lock .", CLEAN, "git worktree unlock"),
        ("put a.txt 1; git stash -q", CLEAN, "git stash drop"),
        (
            "put a.txt 1; git stash -q; put a.txt 2; commit; cd ../repo; squash; cd ../tree; git stash pop || git stash drop",
            "show feature",
            "git reset",
        ),
        ("git bisect start", "show feature", "git bisect"),
        (&format!("{conflict}; git merge mine || true"), "show feature", "git merge"),
        (&format!("{conflict}; git cherry-pick mine || true"), "show feature", "git cherry-pick"),
        (&format!("{conflict}; git revert mine || true"), "show feature", "git revert"),
        (&format!("{conflict}; git rebase mine || true"), "show tree", "git rebase"),
        (
            &format!("{conflict}; git format-patch -1 --stdout mine | git am || true"),
            "show feature",
            "git am --",
        ),
    ] {
        let w = after(scene);
        w.run_in("repo", CLEAN);
        follow(&w, line, start, IN_IT);
        goes_after(&w, CLEAN);
    }
}

#[test]
fn a_branch_goes_once_what_is_stacked_on_it_has_been_moved_as_told() {
    let lower = "put c 1; commit; git worktree add -qb upper ../upper; cd ../upper; put d 1; commit; cd ../repo; squash";
    let w = after(lower);
    follow(&w, CLEAN, "git rebase", ("upper", ""));
    w.run_in("repo", CLEAN);
    assert_eq!(
        (w.local_branches(), w.sh("git -C upper log --format=%s main..")),
        ("main upper".into(), "work".into())
    );

    let w =
        after("git worktree add -qb upper ../upper; cd ../upper; put d 1; commit; git branch -qu feature");
    follow(&w, CLEAN, "git branch", FEATURE);
    w.run_in("repo", CLEAN);
    assert_eq!(w.local_branches(), "main upper");

    let w = after("put c 1; commit");
    w.sh(&format!("cd {}; put d 1; commit; cd $ROOT/repo; squash", w.started("upper --base feature")));
    follow(&w, CLEAN, "komrad drop upper", FEATURE);
    goes_after(&w, CLEAN);
}

#[test]
fn stop_frees_a_worktree_for_whichever_command_advised_it() {
    if lacks_program("tmux") {
        return;
    }
    for line in [CLEAN, "remove feature", "show feature"] {
        let w = World::new();
        w.configure("workflows.default.command = 'cat'");
        w.started("feature");
        follow(&w, line, "komrad stop", FEATURE);
        w.run_in("repo", if line.starts_with("show") { CLEAN } else { line });
        assert!(!w.exists("tree"), "{line}");
    }
    let w = World::new();
    w.configure("workflows.default.command = 'cat'");
    w.started("feature");
    follow(&w, CLEAN, "komrad drop", FEATURE);
    assert!(!w.exists("tree"));
}

#[test]
fn the_agent_verbs_that_a_refusal_names_take_the_worktree() {
    let w = World::new();
    w.started("feature");
    let line = "rpc remove-unowned-worktrees --dirs ../tree";
    follow(&w, line, "komrad stop", FEATURE);
    follow(&w, line, "komrad rpc delete-agents", FEATURE);
    assert!(!w.exists("tree"));
}

#[test]
fn a_directory_that_is_gone_is_let_go_or_found_again_as_told() {
    let w = after("cd ..; rm -r tree");
    for line in ["list", "show feature"] {
        assert_eq!(advice(&w, line, "komrad clean"), "komrad clean");
    }
    goes_after(&w, &format!("clean --yes {}", advice(&w, "clean", "--idle")));

    let w = after("git worktree lock .; cd ..; rm -r tree");
    follow(&w, CLEAN, "git worktree unlock", FEATURE);
    goes_after(&w, CLEAN);

    let w = after("cd ..; mv tree 'moved tree'");
    follow(&w, CLEAN, "git worktree repair", FEATURE);
    goes_after(&w, CLEAN);

    let w = after("cd ../repo; mkdir ../disk; git worktree move ../tree ../disk/tree; rm -r ../disk");
    follow(&w, CLEAN, "git worktree remove", FEATURE);
    goes_after(&w, CLEAN);
}

#[test]
fn a_name_that_is_no_worktree_here_leads_to_the_command_that_takes_it() {
    let w = after(
        "cd ../repo; git branch 'odd$(name)'; git clone -q ../origin.git ../other; git -C ../other worktree add -q '../their tree' -b theirs",
    );
    w.run_in("other", "list");
    follow(&w, "remove odd$(name)", "komrad drop", FEATURE);
    follow(&w, "drop theirs", "komrad drop", FEATURE);
    assert_eq!((w.local_branches(), w.exists("their tree")), ("feature main".into(), false));
}

#[test]
fn what_show_and_diff_are_said_to_show_is_there() {
    let w = after("put PLAN.md 'a plan'");
    mentions(follow(&w, CLEAN, "komrad diff", FEATURE), "+a plan");
    let server = Process::running(w.command("cat").current_dir(w.path("tree")));
    mentions(follow(&w, CLEAN, "komrad show", FEATURE), &server.pid().to_string());
}

#[test]
fn a_refusal_names_the_flag_or_the_command_that_gets_past_it() {
    let w = after("git checkout -q --detach; put c 1; commit; git branch -qD feature");
    follow(&w, "remove tree", "git branch", ("tree", "kept"));
    w.sh("put tree/new 1");
    mentions(w.page("repo", "remove tree").text, "--allow uncommitted overrides this");
    follow(&w, "remove tree --allow uncommitted", "komrad restore", FEATURE);
    assert!(w.exists("tree/new"));

    // As the server of a tmux that was started there would be.
    let said = w.sh(
        r#"set -m; cd tree; bash -c 'set -m; cd ../repo; COLUMNS=1000 "$KOMRAD" drop tree 2>&1; true'; true"#,
    );
    let command = said.split('`').nth(1).unwrap_or_else(|| panic!("{said}"));
    w.sh(&format!(r#"komrad() {{ "$KOMRAD" "$@"; }}; cd tree; {command}"#));
    assert!(!w.exists("tree"));
}

#[test]
fn a_clone_that_cannot_tell_what_has_landed_is_told_how_to() {
    let w = after("put c 1; commit; git push -q origin feature; cd ../repo; put d 1; advance; squash; cd ..; rm -rf repo tree
        git clone -q --depth 1 --no-single-branch file://$ROOT/origin.git repo; git -C repo worktree add -q ../tree feature");
    follow(&w, CLEAN, "git fetch", FEATURE);
    goes_after(&w, CLEAN);
}

#[test]
fn the_settings_that_clean_names_let_it_go() {
    let w =
        after("put hooks/pre-push 1; commit; cd ../repo; squash; git config core.hooksPath $ROOT/tree/hooks");
    follow(&w, "show feature", "git config", ("repo", "hooks"));
    goes_after(&w, CLEAN);

    let w = after("cd ../repo; git remote remove origin; git branch -m main line");
    follow(&w, CLEAN, "git config", ("repo", "line"));
    w.run_in("repo", CLEAN);
    assert_eq!((w.exists("tree"), w.local_branches()), (false, "line".into()));
}

#[test]
fn what_is_said_of_conflicts_finds_them_and_ends_them() {
    let w = after("edit a.txt 2 mine; put src/new 1; commit; cd ../repo; edit a.txt 2 theirs; advance");
    mentions(follow(&w, "list", "komrad conflicts", FEATURE), "a.txt");
    mentions(follow(&w, "conflicts --file src", "komrad list", FEATURE), "feature");

    for line in ["conflicts", "check feature --mergeable"] {
        let w =
            after("edit a.txt 2 first; commit; cd ../repo; squash; cd ../tree; edit a.txt 2 second; commit");
        follow(&w, line, "git rebase", IN_IT);
        w.sh("git -C repo merge -q --ff-only feature");
    }
}

#[test]
fn what_is_said_of_the_trash_brings_it_back_or_empties_it() {
    let w = after("put PLAN.md 1");
    follow(&w, "drop feature", "komrad undo", FEATURE);
    w.run_in("repo", "remove feature --force");
    w.sh("git -C repo worktree add -q ../tree -b later; rm -r tree");
    follow(&w, "undo", "git worktree remove", FEATURE);
    let id = w.rpc("list-trash")["items"][0]["id"].take();
    follow(&w, "trash", "komrad restore", ("repo", id.as_str().unwrap()));
    assert!(w.exists("tree/PLAN.md"));

    w.sh("rm -r tree");
    w.run_in("repo", CLEAN);
    follow(&w, "undo", "git restore", IN_IT);
    assert!(w.exists("tree/a.txt"));

    follow(&w, "remove feature", "komrad trash --empty", FEATURE);
    has(&w.rpc("list-trash"), json!({ "items": [] }));
}

#[test]
fn a_repository_that_has_moved_is_repaired_as_told() {
    let w = after("cd ..; mv repo moved; mkdir repo");
    follow(&w, "show ../tree", "git worktree repair", ("moved", ""));
    has(&w.get("tree"), json!({ "finished": true }));
}

#[test]
fn a_shell_that_is_left_behind_is_told_where_to_go_and_how_to_be_taken_there() {
    let w = World::new();
    let run = r#"PATH=${KOMRAD%/*}:$PATH; export COLUMNS=1000 SHELL=bash
        advised() { eval "$("$KOMRAD" "$@" 2>&1 > /dev/null | cut -d'`' -f2)"; }
        cd repo; advised cd feature; komrad cd feature; pwd; advised drop .; pwd"#;
    assert_eq!(w.sh(run), format!("{}\n{}", w.path("tree"), w.path("repo")));
}

#[test]
fn what_stands_in_the_way_of_a_new_worktree_goes_as_told() {
    let w = after("cd ../repo; git branch parked");
    let dir = follow(&w, "show parked", "komrad new", FEATURE);
    assert!(w.exists(format!("{dir}/a.txt")));

    w.sh("cd repo; git remote add fork ../origin.git; git push -q origin main:both; git fetch -q --all");
    follow(&w, "new both", "git branch", FEATURE);
    assert_eq!(w.run_in("repo", "new both").code, Some(0));

    w.sh("git -C repo config komrad.setup 'test -e $ROOT/mended && touch ready || ! touch $ROOT/mended'");
    follow(&w, "new flaky", "komrad setup", FEATURE);
    w.sh(r#"cd repo; test -e "$("$KOMRAD" path flaky)/ready"; rm ../mended"#);
    follow(&w, "start again", "komrad start", FEATURE);
    w.sh(r#"cd repo; test -e "$("$KOMRAD" path again)/ready""#);
    assert!(follow(&w, "start plain", "cd", ("repo", "")).is_empty());
}

#[test]
fn an_agent_whose_directory_is_gone_is_stopped_as_told() {
    if lacks_program("tmux") {
        return;
    }
    let w = World::new();
    w.configure("workflows.default.command = 'cat'");
    w.started("feature");
    w.sh("rm -r tree");
    follow(&w, CLEAN, "komrad stop", FEATURE);
    goes_after(&w, CLEAN);
}

#[test]
fn setup_says_how_to_fill_an_environment_that_has_no_packages() {
    let w =
        after("put pyproject.toml ''; put uv.lock ''; put .venv/pyvenv.cfg ''; put .venv/bin/activate ''");
    assert_eq!(advice(&w, "setup feature", "uv"), "uv sync");
    w.sh("put tree/.venv/lib/python3.13/site-packages/six-1.0.dist-info/RECORD ''");
    mentions(w.page("repo", "setup feature").text, "nothing to copy");

    let w = after("put package.json {}; put package-lock.json {}; put node_modules/@a/b/patched.js 1");
    assert_eq!(advice(&w, "setup feature", "npm"), "npm ci");
    w.sh("put tree/node_modules/@a/b/package.json {}");
    mentions(w.page("repo", "setup feature").text, "nothing to copy");
}
