//! Repositories and worktrees that are laid out unusually, or have been moved, copied or lost.

use crate::support::*;

fn squash_is_recognised(w: &World) {
    w.sh("cd tree; edit a.txt 2 one; commit; edit a.txt 3 two; commit; cd ../repo; edit a.txt 20 base; advance; squash");
    has(
        &w.get("tree"),
        json!({ "ahead": 2, "behind": 2, "landedCommits": 2, "worktree": { "branch": "feature" } }),
    );
}

#[test]
fn sha256() {
    let w = World::with_init_options("--object-format=sha256");
    squash_is_recognised(&w);
    assert_eq!(w.get("tree")["commits"][0]["sha"].as_str().unwrap().len(), 64);
    w.sh("cd tree; put staged 1; git add staged");
    w.round_trip("--force");
}

#[test]
fn reftable() {
    let probe = World::empty();
    if probe.sh("git init -q --ref-format=reftable probe 2> /dev/null && echo yes || true").is_empty() {
        // A git from before reftables refuses such a repository, and that is passed on.
        probe.sh("git init -q new; cd new; git config core.repositoryFormatVersion 1; git config extensions.refStorage reftable");
        return mentions(probe.fails("failed_precondition", "get-worktree --dir new"), "refstorage");
    }
    let w = World::with_init_options("--ref-format=reftable");
    squash_is_recognised(&w);
    w.sh("cd tree; git checkout -q --detach; commit; ! git cherry-pick HEAD~ 2> /dev/null; git add -A");
    has(&w.get("tree"), json!({ "sequenceInProgress": true }));
    w.round_trip("--force");
}

#[test]
fn a_worktree_of_a_bare_repository() {
    let w = World::new();
    w.sh("git clone -q --bare origin.git hub/.bare; put hub/.git 'gitdir: ./.bare'; git -C hub worktree add -q -b side side; cd hub/side; commit");
    has(
        &w.get("hub/side"),
        json!({ "ahead": 1, "baseRef": "refs/heads/main", "worktree": { "repoDir": w.path("hub/.bare"), "primary": false } }),
    );
    has(&w.get("hub"), json!({ "baseRef": "", "modified": null, "worktree": { "primary": true } }));
    for repo in ["hub", "hub/.bare", "hub/side"] {
        assert_eq!(
            json!([w.get("hub/side")["worktree"]]),
            w.rpc(&format!("list-worktrees --repo {repo}"))["worktrees"]
        );
    }
    w.fails("not_found", "get-worktree --dir origin.git");
}

#[test]
fn a_submodule_and_a_separate_git_directory_are_primary_checkouts() {
    let w = World::new();
    w.sh("git clone -q --separate-git-dir apart.git origin.git apart; cd repo; git submodule -q add ../origin.git sub; git -C sub worktree add -q ../../of-sub");
    for dir in ["apart", "repo/sub"] {
        has(
            &w.get(dir),
            json!({ "ahead": 0, "worktree": { "repoDir": w.path(dir), "primary": true, "branch": "main" } }),
        );
    }
    has(&w.get("of-sub")["worktree"], json!({ "repoDir": w.path("repo/sub"), "primary": false }));
    assert_eq!(
        each(&w.rpc("list-worktrees")["worktrees"], "dir"),
        json!(["apart", "of-sub", "repo/sub"].map(|dir| w.path(dir)))
    );
}

#[test]
fn a_dirty_submodule_shows_whatever_the_settings_say() {
    let w = World::new();
    w.sh("cd tree; git submodule -q add ../origin.git sub; commit; put sub/new 1
          git config diff.ignoreSubmodules all; git config submodule.sub.ignore all; git -C sub config status.showUntrackedFiles no");
    has(&w.get("tree"), json!({ "modified": ["sub"] }));
}

#[test]
fn relative_links_and_a_link_saved_with_crlf() {
    let w = World::new();
    w.write("tree/.git", "gitdir: ../repo/.git/worktrees/tree\r\n");
    w.write("repo/.git/worktrees/tree/gitdir", "../../../../tree/.git\n");
    has(
        &w.get("tree"),
        json!({ "risks": [], "worktree": { "branch": "feature", "repoDir": w.path("repo") } }),
    );
    assert_eq!(each(&w.rpc("list-worktrees")["worktrees"], "branch"), json!(["main", "feature"]));
}

#[test]
fn a_lost_registration_answers_with_the_entries_alone() {
    let w = World::new();
    w.sh(
        "git -C repo worktree add -q .claude/worktrees/inner; rm -r repo/.git/worktrees/inner; mv repo moved",
    );
    for (dir, repo) in [("tree", "repo"), ("moved/.claude/worktrees/inner", "repo")] {
        let answer = w.get(dir);
        has(&answer["worktree"], json!({ "readable": false, "branch": "", "repoDir": w.path(repo) }));
        let keys: Vec<_> = answer.as_object().unwrap().keys().collect();
        assert_eq!(
            keys,
            [
                "worktree",
                "sizeBytes",
                "reclaimableBytes",
                "entries",
                "staysBecause",
                "usedAt",
                "baseRef",
                "risks"
            ]
        );
    }
    let rows = &w.rpc("list-worktrees --repo moved")["worktrees"];
    assert_eq!(each(rows, "readable"), json!([true, false, false]));
}

#[test]
fn a_moved_worktree_answers_and_a_copy_does_not() {
    let w = World::new();
    w.sh("cd tree; commit; cd ..; mv tree moved");
    has(&w.get("moved"), json!({ "ahead": 1, "risks": [], "worktree": { "branch": "feature" } }));
    w.sh("git -C moved worktree repair 2> /dev/null; cp -R moved copy");
    has(&w.get("copy"), json!({ "ahead": null, "modified": null, "worktree": { "branch": "" } }));
    assert_eq!(w.risks("copy"), json!(["unverifiable"]));
    has(&w.remove("copy --force"), json!({ "refused": [] }));
    has(&w.get("moved"), json!({ "ahead": 1 }));
}

#[test]
fn a_pruned_name_that_was_used_again_is_not_this_directorys() {
    let w = World::new();
    w.sh("rm -r repo/.git/worktrees/tree; git -C repo worktree add -q -b other ../elsewhere/tree");
    has(&w.get("tree"), json!({ "modified": null, "worktree": { "branch": "" } }));
}

#[test]
fn a_broken_dot_git_is_not_answered_for_by_the_repository_around_it() {
    let w = World::new();
    w.sh("mkdir -p repo/scratch/broken/.git");
    has(
        &w.get("repo/scratch/broken"),
        json!({ "modified": null, "worktree": { "readable": false, "branch": "" } }),
    );
}

#[test]
fn a_partial_clone_is_never_fetched_into_and_says_what_it_cannot_tell() {
    let w = World::new();
    w.sh(r#"cd tree; edit a.txt 2 mine; commit; git push -q origin feature
        cd ../repo; edit a.txt 20 one; advance; squash; edit a.txt 20 two; advance
        cd ..; git -C origin.git config uploadpack.allowFilter true; git clone -q --filter=blob:none -b feature "file://$ROOT/origin.git" partial"#);
    let before = w.files("partial/.git");
    let answer = w.get("partial");
    has(&answer, json!({ "ahead": 1, "behind": 3, "landedCommits": null, "landed": null }));
    mentions(&answer["landedError"], "cannot tell");
    assert_eq!(w.files("partial/.git"), before);
    assert_eq!(w.run("check partial --landed").code, Some(3));
    let remedy = answer["landedError"].as_str().unwrap().split('`').nth(1).unwrap();
    w.sh(&format!("cd partial; {remedy}"));
    has(&w.get("partial"), json!({ "landedCommits": 1 }));
}

#[test]
fn a_moved_repository_names_its_remedy_once() {
    let w = World::new();
    w.sh("git -C repo worktree add -q ../second; mv repo moved");
    mentions(w.run_in("tree", "list").stderr, "`git worktree repair`");
    assert_eq!(w.run_in("moved", "list").stdout.matches("`git worktree repair`").count(), 1);
    mentions(w.run("show tree").stdout, "`git worktree repair`");
    mentions(w.fails("not_found", "list-branches --repo tree"), "`git worktree repair`");
}

#[test]
fn a_registration_that_git_cannot_use_answers_with_the_entries_and_a_risk() {
    let w = World::new();
    for damage in ["echo garbage > HEAD", ": > HEAD", "rm HEAD", "mkfifo HEAD"] {
        w.sh(&format!("cd repo/.git/worktrees/tree; {damage}"));
        let answer = w.get("tree");
        has(&answer, json!({ "sizeBytes": w.du("tree"), "baseRef": "", "finished": null }));
        assert_eq!(each(&answer["risks"], "kind"), json!(["unverifiable"]), "{damage}");
        mentions(&answer["staysBecause"][0]["message"], "damaged");
    }
}
