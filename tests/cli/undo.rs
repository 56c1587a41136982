//! Undo after the world has moved on, and what the trash leaves in a repository meanwhile.

use crate::support::*;

const SQUASHED: &str =
    "cd tree; put idea 1; commit idea; git reset -q --hard HEAD~; put c 1; commit one; put c 2; commit two
    git push -q origin feature; git config branch.feature.remote origin; cd ../repo; squash; put c 3; put a.txt later; advance; put ../tree/.env secret";

fn clean(w: &World) -> Value {
    let done = w.rpc("apply-cleanup --repo repo --idle 0s");
    assert!(!w.exists("tree"), "{done:#}");
    done
}

fn undo_in(w: &World, dir: &str) {
    has(&w.run_in(dir, "rpc undo-removal").json(), json!({ "refused": [], "notes": [] }));
    has(&w.rpc("list-trash"), json!({ "items": [], "problems": [] }));
}

fn last_copies(w: &World) -> Value {
    let listed = each(&w.rpc("list-trash")["items"], "onlyHere");
    assert_eq!(each(&w.rpc("empty-trash --older-than 0s --dry-run")["items"], "onlyHere"), listed);
    listed
}

/// What komrad's refs reach and the base does not.
fn exposed(w: &World) -> String {
    w.sh("git -C repo rev-list --objects --glob=refs/komrad --not origin/main")
}

fn has_reftable() -> bool {
    World::empty().sh("git version | cut -d. -f2").parse::<u32>().unwrap() >= 45
}

#[test]
fn no_ref_reaches_what_the_base_did_not_hold() {
    let formats =
        ["", "--object-format=sha256"].into_iter().chain(has_reftable().then_some("--ref-format=reftable"));
    for options in formats {
        let w = World::with_init_options(options);
        w.sh(SQUASHED);
        w.sh("cd repo; git worktree add -q --detach ../other; cd ../other; commit; put key 1; git add key; touch new; git add -N new");
        let before = (w.snapshot("tree"), w.snapshot("other"));
        clean(&w);
        w.remove("other --force");
        assert_eq!(exposed(&w), "");
        w.sh("git -C repo push -q origin :feature");
        w.collect_garbage();
        w.rpc("undo-removal");
        undo_in(&w, "repo");
        assert_eq!((w.snapshot("tree"), w.snapshot("other")), before, "{options}");
        mentions(w.sh("git -C repo reflog feature"), "commit: idea");
        w.assert_sound("other");
    }
}

#[test]
fn with_no_base_the_pack_has_everything() {
    let w = World::new();
    w.sh("cd repo; git remote remove origin; git branch -m main line; cd ../tree; commit; put key 1; git add key");
    let before = w.snapshot("tree");
    w.remove("tree --force");
    assert_eq!(w.sh("git -C repo for-each-ref refs/komrad; rm -rf repo; git init -q repo"), "");
    undo_in(&w, "repo");
    assert_eq!(w.snapshot("tree"), before);
}

#[test]
fn a_base_that_is_rewritten_takes_nothing_along() {
    let w = World::new();
    w.sh(SQUASHED);
    let before = w.snapshot("tree");
    clean(&w);
    w.sh("cd repo; git checkout -q --orphan new; git rm -qrf .; commit; git branch -M main; git push -qf origin main :feature");
    w.collect_garbage();
    mentions(&last_copies(&w)[0], "(two)");
    undo_in(&w, "repo");
    assert_eq!(w.snapshot("tree"), before);
}

#[test]
fn shallow_and_partial_clones_get_it_back_after_gc() {
    for options in ["--depth 1 --no-single-branch", "--filter=blob:none", "--filter=tree:0"] {
        let w = World::new();
        w.sh(&format!(
            "cd tree; put c 1; commit; put c 2; commit; git push -q origin feature; cd ../repo; put d 1; advance; cd ..; rm -rf repo tree
             git -C origin.git config uploadpack.allowFilter true; git clone -q {options} file://$ROOT/origin.git repo
             cd repo; git worktree add -q --no-track -b feature ../tree origin/feature; cd ../tree; put c 3; commit; put c 4; git add c"
        ));
        let before = w.snapshot("tree");
        has(&w.remove("tree --force"), json!({ "refused": [] }));
        w.sh("cd repo; git branch -qD feature; git update-ref -d refs/remotes/origin/feature");
        w.collect_garbage();
        undo_in(&w, "repo");
        assert_eq!(w.snapshot("tree"), before, "{options}");
        w.sh("git -C repo gc -q");
    }
}

#[test]
fn undo_follows_the_repository() {
    let changes = [
        ("mv repo renamed", "renamed"),
        ("cp -a repo renamed; rm -rf repo", "renamed"),
        ("rm -rf repo; git clone -q --no-local origin.git repo", "repo"),
        ("rm -rf repo; git clone -q --no-local origin.git elsewhere", "elsewhere"),
        (
            "rm -rf repo; git -C origin.git config uploadpack.allowFilter true; git clone -q --filter=blob:none file://$ROOT/origin.git repo",
            "repo",
        ),
    ];
    for (change, now) in changes {
        let w = World::new();
        w.sh(SQUASHED);
        w.sh("git -C repo worktree add -q .claude/worktrees/inner; git -C origin.git branch -qD feature");
        let state = || {
            w.sh("cd tree; cat .env c; git status --porcelain; git log --format=%H; git reflog; git config branch.feature.remote")
        };
        let before = state();
        clean(&w);
        w.sh(change);
        undo_in(&w, now);
        assert_eq!(state(), before, "{change}");
        assert_eq!(w.sh(&format!("git -C {now}/.claude/worktrees/inner branch --show-current")), "inner");
        assert_eq!(w.sh(&format!("git -C {now} for-each-ref refs/komrad")), "");
        assert_eq!(w.exists("repo"), now == "repo");
        w.assert_sound(now);
    }
}

#[test]
fn another_project_is_given_nothing() {
    let w = World::new();
    w.sh("cd repo; git branch spare; git init -q ../unrelated; git -C ../unrelated commit -q --allow-empty -m start");
    clean(&w);
    w.sh("mv repo moved");
    mentions(&w.run_in("unrelated", "rpc undo-removal").json()["refused"][0]["reason"], "restore from there");
    assert_eq!(w.sh("git -C unrelated branch --format='%(refname:short)'; ls unrelated/.git | grep -c worktrees || true"), "main\n0");
}

#[test]
fn a_directory_that_was_only_away_is_registered_again_untouched() {
    for meanwhile in ["", "git -C repo worktree add -q -b namesake ../other/tree"] {
        let w = World::new();
        w.sh("cd tree; git submodule -q add ../origin.git lib; put a.txt staged; git add a.txt; put a.txt edited; rm b.txt");
        let files = || w.sh("find tree -type f ! -name .git -printf '%p %i %C@\\n' | sort");
        let before = (files(), w.snapshot("tree"));
        w.sh("mkdir -p a/b/c/d/e; mv tree a/b/c/d/e");
        clean(&w);
        assert!(!w.exists("repo/.git/worktrees/tree"));
        w.sh(&format!("{meanwhile}\nmv a/b/c/d/e/tree ."));
        w.collect_garbage();
        undo_in(&w, "repo");
        assert_eq!(files(), before.0);
        assert_eq!(w.sh("git -C tree/lib rev-parse --show-toplevel"), w.path("tree/lib"));
        assert_eq!(w.sh("git -C tree show :a.txt; git -C tree branch --show-current"), "staged\nfeature");
        assert!(!meanwhile.is_empty() || w.snapshot("tree") == before.1);
    }
}

#[test]
fn owners_groups_and_extended_attributes_come_back() {
    for across_file_systems in [false, true] {
        let mut w = World::new();
        if lacks_program("setfattr")
            || lacks_program("setfacl")
            || (across_file_systems && lacks("/dev/shm", w.move_state_to_another_file_system()))
        {
            return;
        }
        w.sh("cd tree; put .env 1; setfacl -m u:77:r a.txt .env; setfacl -d -m g:78:rwx . src
              [ $(id -u) != 0 ] || { chown :79 b.txt src; chown 80:81 .env src/lib.py; }");
        if !across_file_systems {
            w.sh("cd tree; setfattr -n user.tag -v red b.txt src; chmod 444 b.txt");
        }
        let state = || {
            w.sh("cd tree; for f in . *.txt .env src src/*; do stat -c '%n %u:%g %a' $f; getfattr -dm- $f; done")
        };
        let before = state();
        clean(&w);
        assert_eq!(w.sh(&format!("find {} -name '?.txt'", w.state().display())), "");
        undo_in(&w, "repo");
        assert_eq!(state(), before);
    }
}

#[test]
fn a_branch_that_was_made_again_gets_its_reflog_and_settings() {
    for options in [""].into_iter().chain(has_reftable().then_some("--ref-format=reftable")) {
        let w = World::with_init_options(options);
        w.sh(SQUASHED);
        let reflog =
            w.sh("cd repo; git config branch.feature.description why; git reflog --format='%H %gs' feature");
        clean(&w);
        w.sh(
            "cd repo; git branch -q --no-track feature origin/feature; git config branch.feature.remote fork",
        );
        undo_in(&w, "repo");
        assert!(w.sh("cd repo; git reflog --format='%H %gs' feature").contains(&reflog), "{options}");
        assert_eq!(
            w.sh(
                "cd repo; git config branch.feature.description; git config --get-all branch.feature.remote"
            ),
            "why\nfork"
        );
        assert_eq!(w.sh("git -C repo branch --list 'komrad*'"), "");
        w.assert_sound("tree");
    }
}

#[test]
fn a_long_reflog_comes_back_whole() {
    let w = World::new();
    w.sh(SQUASHED);
    w.sh(r#"cd repo; tip=$(git rev-parse feature); before=$(git rev-parse feature~)
        for n in $(seq 400); do printf '%s %s T <t@t> %s +0000\treset\n' $tip $before 1700001$((n + 100)) $before $tip 1700001$((n + 100)); done >> .git/logs/refs/heads/feature"#);
    let reflog = w.sh("cat repo/.git/logs/refs/heads/feature");
    clean(&w);
    w.collect_garbage();
    undo_in(&w, "repo");
    assert!(w.sh("cat repo/.git/logs/refs/heads/feature").starts_with(&reflog));
}

#[test]
fn a_worktrees_branch_that_cannot_come_back_stays_in_the_trash() {
    for (namesake, rival) in [("feature/x", "main"), ("feature", "main")] {
        let w = World::new();
        let tip = w.sh("cd tree; put c 1; commit mine; git rev-parse HEAD");
        w.remove("tree");
        w.sh(&format!("cd repo; git branch -qD feature; git branch {namesake} {rival}"));
        mentions(&w.rpc("undo-removal")["notes"][0]["message"], "stays in the trash");
        assert_eq!(w.sh(&format!("git -C tree rev-parse HEAD; git -C repo worktree remove ../tree; git -C repo branch -qD {namesake}")), tip);
        w.collect_garbage();
        assert_eq!(last_copies(&w), json!([[format!("commit {tip} (mine)")]]));
        undo_in(&w, "repo");
        mentions(w.sh("git -C repo reflog feature"), "commit: mine");
    }
}

#[test]
fn submodules_give_their_disk_back_and_come_back_whole() {
    for meanwhile in ["", "rm -rf repo; git clone -q origin.git repo", "mv repo renamed; ln -s renamed repo"]
    {
        let w = World::new();
        w.sh("git init -q library; cd library; for n in $(seq 20); do head -c 200000 /dev/urandom > $n; done; commit
              cd ../repo; git submodule -q add file://$ROOT/library lib; advance; cd ../library; put 1 later; commit
              cd ../tree; git merge -q main; git submodule -q update --init");
        let state = || {
            (
                w.files("tree/lib")
                    .into_iter()
                    .filter(|(path, _)| !path.ends_with(".git"))
                    .collect::<Vec<_>>(),
                w.sh("cd tree; git status --porcelain; git -C lib log --all --format=%H"),
            )
        };
        let (before, size) = (state(), w.du("tree") + w.du("repo/.git/worktrees"));
        let promised = w.rpc("plan-cleanup --repo repo --idle 0s")["freesBytes"].as_i64().unwrap();
        let disk = w.du(".");
        clean(&w);
        let freed = disk - w.du(".");
        assert!(
            freed > size / 100 * 95 && (freed - promised).abs() < promised / 20,
            "{freed} of {size}, promised {promised}"
        );
        w.sh(&format!("git -C repo/lib gc -q --prune=now; {meanwhile}"));
        undo_in(&w, "repo");
        assert!(state() == before, "{meanwhile}");
        w.assert_sound("tree/lib");
        assert_eq!(w.sh("find -L repo/.git -path '*refs/komrad/trash/*'"), "");
    }
}

#[test]
fn the_promise_counts_the_pack() {
    let w = World::new();
    w.sh("cd tree; head -c 1000000 /dev/urandom > draft; commit; rm draft; head -c 3000000 /dev/urandom > final; commit; cd ../repo; squash");
    let (promised, disk) =
        (w.rpc("plan-cleanup --repo repo --idle 0s")["freesBytes"].as_i64().unwrap(), w.du("."));
    clean(&w);
    let freed = disk - w.du(".");
    assert!(promised > 1_900_000 && (freed - promised).abs() < promised / 20, "{freed}, promised {promised}");
}

#[test]
fn last_copies_name_the_commits_that_nothing_else_holds_by_now() {
    let w = World::new();
    let lost = w.sh("cd tree; git checkout -q --detach; put c 1; commit idea; git rev-parse HEAD; git reset -q --hard HEAD~");
    let tip = w.sh("cd tree; put d 1; commit work; put d 2; git commit -qa --amend --no-edit; put PLAN.md 1; git add PLAN.md; git rev-parse HEAD");
    w.sh("rm -r tree");
    clean(&w);
    let named = [format!("commit {tip} (work)"), format!("commit {lost} (idea)")];
    assert_eq!(
        last_copies(&w)[1],
        json!(["PLAN.md", named[0], named[1], "1 commit from before an amend or a rebase"])
    );
    w.collect_garbage();
    assert_eq!(exposed(&w), "");
    w.sh(&format!("git -C repo branch saved {tip}"));
    assert_eq!(last_copies(&w)[1].as_array().unwrap()[..2], [json!("PLAN.md"), json!(named[1])]);
    w.rpc("empty-trash --older-than 0s");
    w.collect_garbage();
    w.sh(&format!("! git -C repo cat-file -e {lost}"));
}

#[test]
fn landed_commits_are_no_last_copies_and_no_file_is_buried() {
    let w = World::new();
    w.sh("cd tree; put c 1; commit; cd ../repo; squash; git worktree add -q --detach ../other; cd ../other
          for n in $(seq 60); do put $n.log 1; put notes/$n 1; done; put PLAN.md 1");
    clean(&w);
    assert_eq!(last_copies(&w), json!([[], []]));
    w.remove("other --force");
    assert_eq!(last_copies(&w)[0].as_array().unwrap().len(), 62);
    mentions(w.run("trash --empty --dry-run").stdout, "PLAN.md");
}

#[test]
fn a_ref_of_an_earlier_format_is_replaced_by_the_next_change() {
    let w = World::new();
    w.sh("cd tree; put c 1; commit mine; put key secret; git add key");
    let before = w.snapshot("tree");
    let [head, keeper] = ["rev-parse HEAD", "commit-tree -p HEAD -m keeper $(git write-tree)"]
        .map(|words| w.sh(&format!("cd tree; git {words}")));
    let item = w.state().join("trash/0a1b2c3d");
    let sample =
        include_str!("../../fixtures/formats/trash-1.json").replace("/ROOT", w.root.to_str().unwrap());
    w.write(
        item.join("manifest.json"),
        sample.replacen("HEAD_COMMIT", &keeper, 1).replace("HEAD_COMMIT", &head),
    );
    let item = item.display();
    w.sh(&format!(
        "mv tree {item}/files; mv repo/.git/worktrees/tree {item}/registration; printf 0a1b2c3d > {item}/registration/komrad-trash-id
         cd repo; git update-ref refs/komrad/trash/0a1b2c3d {keeper}; git branch -qD feature"
    ));
    w.rpc("list-trash");
    mentions(exposed(&w), "key");
    w.rpc("empty-trash --older-than 100y");
    assert_eq!(exposed(&w), "");
    w.collect_garbage();
    undo_in(&w, "repo");
    assert_eq!(w.snapshot("tree"), before);
}

#[test]
fn a_submodule_that_nobody_has_any_more_holds_back_no_other_file() {
    let w = World::new();
    w.sh("git init -q library; cd library; put x 1; commit; cd ../repo; git submodule -q add file://$ROOT/library lib; advance
          cd ../tree; git merge -q main; git submodule -q update --init; put .env secret");
    clean(&w);
    w.sh("rm -rf library repo/.git/modules");
    mentions(&w.rpc("undo-removal")["notes"][0]["message"], "git submodule update --init");
    assert_eq!(w.sh("cat tree/.env; tail -1 tree/a.txt"), "secret\na line 30");
    assert_eq!(each(&w.rpc("list-trash")["items"], "kind"), json!(["worktree"]));
}

#[test]
fn the_third_format_of_the_trash_restores_whole() {
    let w = World::new();
    let [head, blob] = ["HEAD", "HEAD:a.txt"].map(|name| w.sh(&format!("git -C tree rev-parse {name}")));
    let owners = w.sh("chmod 755 tree; chmod 640 tree/a.txt; echo $(id -u) $(id -g)");
    let before = w.snapshot("tree");
    let filled = |sample: &str| {
        let sample = sample.replace("/ROOT", w.root.to_str().unwrap()).replace("OWNER GROUP", &owners);
        sample.replace("HEAD_COMMIT", &head).replace("A_BLOB", &blob)
    };
    let item = w.state().join("trash/3a000001");
    w.write(item.join("manifest.json"), filled(include_str!("../../fixtures/formats/trash-3/worktree.json")));
    w.write(item.join("tracked"), filled(include_str!("../../fixtures/formats/trash-3/tracked")));
    w.write(item.join("objects.pack"), include_bytes!("../../fixtures/formats/trash-3/objects.pack"));
    let item = item.display();
    w.sh(&format!(
        "rm tree/a.txt; mv tree {item}/files; mv repo/.git/worktrees/tree {item}/registration
         printf 3a000001 > {item}/registration/komrad-trash-id; git -C repo branch -qD feature"
    ));
    assert_eq!(last_copies(&w), json!([["commit 8f6af81b9b54eb73da0cb0eaea6aa72ddcbff0eb (an idea)"]]));
    undo_in(&w, "repo");
    assert_eq!(w.snapshot("tree"), before);
    assert_eq!(w.sh("git -C repo show feature@{2}:idea"), "only in the pack");
    if !lacks_program("getfattr") {
        assert_eq!(w.sh("getfattr --only-values -n user.tag tree/a.txt"), "red");
    }
}

#[test]
fn an_ignored_file_becomes_a_last_copy_once_its_twin_has_changed() {
    let w = World::new();
    w.sh("echo .env >> repo/.git/info/exclude; put tree/.env A=1; put repo/.env A=1");
    w.remove("tree");
    let named = || w.rpc("list-trash")["items"][0]["onlyHere"].take();
    assert_eq!(named(), json!([]));
    for change in ["put repo/.env A=2", "rm repo/.env"] {
        w.sh(change);
        assert_eq!(named(), json!([".env"]));
    }
}

#[test]
fn an_undo_that_is_refused_says_how_to_get_on() {
    let w = World::new();
    w.sh("cd tree; put c 1; commit; git branch spike");
    for name in ["spike", "feature"] {
        w.run_in("repo", &format!("drop --json {name}")).json();
    }
    w.sh("cd repo; git worktree add -q -b feature ../tree");
    let refusal = w.run_in("repo", "undo").stderr.split_whitespace().collect::<Vec<_>>().join(" ");
    let advice = Vec::from_iter(refusal.split('`').skip(1).step_by(2));
    let [rename, relocate, earlier] = advice[..] else { panic!("{refusal}") };
    mentions(earlier, w.run("rpc undo-removal").json()["earlier"].as_str().unwrap());
    assert_eq!(w.run_in("repo", earlier.trim_start_matches("komrad ")).code, Some(0));
    w.sh(&format!("cd repo; {rename}; {}", relocate.replace("ELSEWHERE", "../aside")));
    undo_in(&w, "repo");
    assert_eq!(w.local_branches(), "OTHER feature main spike");
}
