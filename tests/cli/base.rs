//! Which base is chosen, when there is none, and fetching it.

use crate::support::*;

fn unmeasured() -> Value {
    json!({
        "baseRef": "", "ahead": null, "behind": null, "landedCommits": null, "landed": null,
        "sequenceInProgress": null, "keepsBranch": null, "commits": null,
    })
}

#[test]
fn each_source_of_a_base_outranks_the_one_before() {
    let w = World::new();
    let base = || w.get("tree")["baseRef"].clone();
    w.sh("cd repo; git remote set-head origin -d; git branch -m main master; git update-ref -d refs/remotes/origin/main");
    assert_eq!(base(), "refs/heads/master");
    w.sh("cd repo; git branch main");
    assert_eq!(base(), "refs/heads/main");
    w.sh("cd repo; git push -q origin main main:trunk main:release; git symbolic-ref refs/remotes/origin/HEAD refs/remotes/origin/renamed");
    assert_eq!(base(), "origin/main");
    w.sh("cd repo; git remote set-head origin trunk; git branch develop");
    assert_eq!(base(), "origin/trunk");
    w.configure("\u{feff}\r\n[workflows.default]\r\nbase = \"develop\"\r\n");
    assert_eq!(base(), "refs/heads/develop");
    w.sh("git -C repo config komrad.base release");
    assert_eq!(base(), "origin/release");
    w.sh("cd tree; git config extensions.worktreeConfig true; git config --worktree komrad.base trunk");
    assert_eq!(base(), "origin/trunk");
    w.rpc("create-agent --dir tree --base master");
    assert_eq!(base(), "refs/heads/master");
    assert_eq!(w.get("tree --base main")["baseRef"], "origin/main");
}

#[test]
fn a_request_may_name_any_revision() {
    let w = World::new();
    let hash = w.sh("cd tree; commit; git tag v1; commit; git update-ref refs/remotes/upstream/main HEAD~; git rev-parse HEAD~");
    for revision in ["v1", "upstream/main", "HEAD~1", &hash] {
        has(&w.get(&format!("tree --base {revision}")), json!({ "baseRef": revision, "ahead": 1 }));
    }
    has(&w.get(&format!("tree --fetch --base {}", &hash[..9])), json!({ "ahead": 1 }));
    has(&w.get("tree --fetch --base origin/HEAD"), json!({ "baseRef": "origin/main" }));
    has(
        &w.request("get-worktree", json!({ "dir": "tree", "base": " main " })),
        json!({ "baseRef": "origin/main" }),
    );
    has(&w.get("tree --base HEAD"), json!({ "ahead": 0 }));
}

#[test]
fn namesakes_and_replace_refs_do_not_change_the_counts() {
    let w = World::new();
    w.sh("cd tree; commit; commit; commit; git branch origin/main; git tag main; git tag feature HEAD~3; git replace --graft HEAD HEAD~3");
    for flags in ["", "--base main", "--base origin/main"] {
        has(
            &w.get(&format!("tree {flags}")),
            json!({ "ahead": 3, "baseRef": "origin/main", "worktree": { "branch": "feature" } }),
        );
    }
}

#[test]
fn a_named_base_that_is_not_held_never_falls_through() {
    let w = World::new();
    w.sh("put tree/a.txt edited; git -C repo branch rel/1; git -C repo tag tagged");
    for name in ["rel", "--all", "@{upstream}", "a b", "$(touch x)"] {
        let answer = w.request("get-worktree", json!({ "dir": "tree", "base": name }));
        has(&answer, unmeasured());
        has(&answer, json!({ "modified": ["a.txt"] }));
        mentions(&answer["baseError"], name);
    }
    w.sh("git -C repo config komrad.base tagged");
    has(&w.get("tree"), unmeasured());
}

#[test]
fn unborn_unrelated_and_deleted_branches_are_not_measured() {
    let w = World::new();
    let steps = [
        ("git checkout -q --orphan alone", "no commits"),
        ("commit", "no history in common"),
        ("git update-ref -d refs/heads/alone", "deleted"),
    ];
    for (script, cause) in steps {
        w.sh(&format!("cd tree; {script}"));
        let answer = w.get("tree");
        has(&answer, unmeasured());
        has(&answer["worktree"], json!({ "branch": "alone" }));
        mentions(&answer["baseError"], cause);
    }
}

#[test]
fn a_shallow_clone_is_measured_only_where_its_history_suffices() {
    let w = World::new();
    w.sh(r#"cd repo; advance; advance; cd ../tree; git merge -q main; put c 1; commit; put c 2; commit; git push -q origin feature
        cd ../repo; advance; cd ..; git clone -q --depth 1 --no-single-branch -b feature "file://$ROOT/origin.git" ci"#);
    let answer = w.get("ci");
    has(&answer, unmeasured());
    mentions(&answer["baseError"], "git fetch --unshallow");
    mentions(&answer["baseError"], "fetch-depth: 0");
    w.sh("cd ci; git fetch -q --depth 3; test -e .git/shallow");
    has(&w.get("ci"), json!({ "ahead": 2, "behind": 1, "landedCommits": 0 }));
}

#[test]
fn fetch_moves_one_ref_and_nothing_else() {
    let w = World::new();
    w.write("repo/.git/hooks/reference-transaction", "#!/bin/sh\ntouch \"$ROOT/hook-ran\"\n");
    w.sh("git clone -q origin.git other; cd other; git commit -q --amend -m rewritten --allow-empty; git merge -q origin/main --allow-unrelated-histories
          git tag theirs; git push -q origin main main:side theirs
          cd ../repo; commit unpushed; git tag mine; git config fetch.prune true; git config fetch.pruneTags true
          git config remote.origin.fetch '+refs/*:refs/*'; chmod +x .git/hooks/*");
    let refs = || w.sh("git -C repo for-each-ref | grep -v refs/remotes/origin/main | grep -v origin/HEAD");
    let before = refs();
    has(&w.get("tree"), json!({ "behind": 0 }));
    has(&w.get("tree --fetch"), json!({ "behind": 2 }));
    assert_eq!(refs(), before);
    assert!(!w.exists("hook-ran") && !w.exists("repo/.git/worktrees/tree/FETCH_HEAD"));

    w.sh("cd other; git push -qf origin main~:main; git -C ../origin.git update-ref refs/heads/main main");
    has(&w.get("tree --fetch"), json!({ "baseRef": "" }));
}

#[test]
fn fetch_brings_the_base_to_a_single_branch_clone() {
    let w = World::new();
    w.sh("cd tree; commit; git push -q origin feature; cd ..; git clone -q --single-branch -b feature origin.git one; cp -R one two
          git -C two remote add upstream ../origin.git; git -C one remote set-head origin -d");
    has(&w.get("one"), unmeasured());
    has(&w.get("one --fetch"), json!({ "baseRef": "origin/main", "ahead": 1 }));
    has(&w.get("two --fetch --base upstream/main"), json!({ "baseRef": "upstream/main", "ahead": 1 }));
}

#[test]
fn a_failed_fetch_is_no_stale_answer() {
    let w = World::new();
    w.sh("git -C origin.git update-ref -d refs/heads/main");
    mentions(w.fails("unavailable", "get-worktree --dir tree --fetch"), "refs/heads/main");
    w.fails("invalid_argument", "get-worktree --dir tree --fetch --base main:refs/heads/feature");
    w.sh("git -C repo remote remove origin");
    mentions(w.fails("unavailable", "get-worktree --dir tree --fetch"), "no remote called origin");
}

#[test]
fn fetch_cannot_prompt_and_its_transport_dies_at_the_timeout() {
    let w = World::new();
    w.write("transport", r#"echo "$GIT_TERMINAL_PROMPT,$GIT_ASKPASS,$(ps -o tty= -p $$)" > "$ROOT/seen"; echo $$ >> "$ROOT/hung"; exec sleep 120"#);
    w.sh(r#"cd repo; git config core.sshCommand "sh $ROOT/transport"; git config ssh.variant simple; git remote set-url origin localhost:repo"#);
    w.fails("deadline_exceeded", "get-worktree --dir tree --fetch --timeout 3s");
    assert!(w.sh("cat seen").starts_with("0,,?"));
    assert_eq!(w.hung_children(), 0);
}

#[test]
fn the_projects_own_remote_is_ghs_then_a_related_upstream_then_origin_then_the_only_one() {
    let w = World::new();
    w.sh("git clone -q --bare origin.git acme/shop.git; git init -q library; cd library; commit");
    let steps = [
        ("git remote add -f upstream ../library", "origin/main"),
        ("git remote set-url upstream ../acme/shop.git; git fetch upstream", "upstream/main"),
        ("git config remote.origin.gh-resolved base", "origin/main"),
        ("git remote rename upstream theirs; git config remote.origin.gh-resolved Acme/Shop", "theirs/main"),
        ("git remote remove origin", "theirs/main"),
        ("git remote add other ../origin.git", "refs/heads/main"),
    ];
    for (script, base) in steps {
        w.sh(&format!("cd repo; {script}"));
        has(&w.get("tree"), json!({ "baseRef": base }));
    }
}

#[test]
fn in_a_fork_fetch_asks_upstream_and_an_agent_keeps_that_base() {
    let w = World::new();
    w.sh(r#"git clone -q origin.git project; (cd project; commit); git -C repo remote add upstream "$ROOT/project""#);
    has(&w.get("tree"), json!({ "baseRef": "origin/main" }));
    has(&w.get("tree --fetch"), json!({ "baseRef": "upstream/main", "behind": 1 }));
    w.rpc("create-agent --dir tree");
    w.sh("cd project; commit");
    has(&w.get("tree --fetch"), json!({ "baseRef": "upstream/main", "behind": 2 }));
    has(&w.get("tree --base main"), json!({ "baseRef": "origin/main" }));
}

#[test]
fn a_renamed_default_branch_is_followed() {
    let w = World::new();
    w.sh("git -C origin.git branch -m main trunk");
    has(&w.get("tree --fetch"), json!({ "baseRef": "origin/trunk" }));
    w.sh("git -C repo fetch -q --prune");
    has(&w.get("tree"), json!({ "baseRef": "origin/trunk" }));
}

#[test]
fn a_bare_clone_measures_against_the_newer_of_its_branch_and_what_was_fetched() {
    let w = World::new();
    w.sh("cd repo; git push -q origin main:stable; git -C ../origin.git symbolic-ref HEAD refs/heads/stable
          cd ..; git clone -q --bare origin.git hub.git; git -C hub.git worktree add -q -b side ../side
          git config --global safe.bareRepository explicit; cd repo; commit; git push -q origin main:stable");
    w.get("side --fetch --base main");
    has(&w.get("side"), json!({ "baseRef": "refs/heads/stable", "behind": 0 }));
    has(&w.get("side --fetch"), json!({ "baseRef": "origin/stable", "behind": 1 }));
    w.sh("cd repo; commit; git push -q origin main:stable; git -C ../side fetch -q origin stable:stable");
    has(&w.get("side"), json!({ "baseRef": "refs/heads/stable", "behind": 2 }));
    has(&w.rpc("list-worktrees --detail --repo hub.git")["worktrees"][0]["detail"], json!({ "behind": 2 }));
}

#[test]
fn a_setting_for_one_worktree_is_its_own_from_wherever_the_listing_is_entered() {
    let scripts = [
        ("git config extensions.worktreeConfig true; git config --worktree include.path ~/base", 0),
        ("git config includeIf.onbranch:feature.path ~/base", 1),
        ("git config 'includeIf.gitdir:**/worktrees/tree.path' ~/base", 1),
    ];
    for (script, row) in scripts {
        let w = World::new();
        w.write("home/base", "[komrad]\nbase = develop\n");
        w.sh(&format!("cd repo; git branch develop; {script}"));
        let mut bases = ["origin/main"; 2];
        bases[row] = "refs/heads/develop";
        for entrance in ["repo", "tree"] {
            let rows = &w.rpc(&format!("list-worktrees --detail --repo {entrance}"))["worktrees"];
            assert_eq!(each(&each(rows, "detail"), "baseRef"), json!(bases), "{script}");
            assert_eq!(
                w.rpc(&format!("list-branches --repo {entrance}"))["branches"][1]["baseRef"],
                bases[1]
            );
        }
        assert_eq!(w.get("tree")["baseRef"], bases[1]);
    }
}

#[test]
fn an_agents_base_counts_until_it_has_landed_or_gone() {
    let endings = [
        "squash lower",
        "git merge -q --no-ff lower; advance",
        "git merge -q --ff-only lower; advance",
        "git -C ../tree checkout -q --detach; git branch -qD lower; git push -q origin :lower",
    ];
    for ending in endings {
        let w = World::new();
        w.sh("cd tree; git checkout -qb lower; git push -q origin lower");
        let upper =
            w.rpc("create-agent --repo repo --base lower")["agent"]["dir"].as_str().unwrap().to_owned();
        w.sh("cd repo; advance");
        has(&w.get(&upper), json!({ "baseRef": "origin/lower" }));
        w.sh("cd tree; git merge -q main; put c 1; commit; git push -q origin lower");
        has(&w.get(&format!("{upper} --fetch")), json!({ "baseRef": "origin/lower" }));
        w.sh(&format!("cd repo; {ending}"));
        has(&w.get(&upper), json!({ "baseRef": "origin/main" }));
        w.sh("git -C origin.git update-ref -d refs/heads/lower");
        has(&w.get(&format!("{upper} --fetch")), json!({ "baseRef": "origin/main" }));
    }
}
