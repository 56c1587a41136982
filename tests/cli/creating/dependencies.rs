//! What is copied runs the new worktree's code, and what would not is left to its installer.

use crate::support::*;

#[test]
fn node_modules_works_at_once_and_is_the_worktrees_own() {
    let Some(w) = World::with_npm_project() else { return };
    w.sh("cd repo; touch -t 202001010000 node_modules/tool/cli.js; put node_modules/.cache/stale 1");
    let dir = w.made("one").dir;
    assert_eq!(
        w.sh_in(&dir, r#"node_modules/.bin/tool; node -p 'require("cart")'"#),
        format!("tool ran\n{dir}/cart")
    );
    let stat = |dir: &str| {
        let metadata = w.root.join(dir).join("node_modules/tool/cli.js").metadata().unwrap();
        (metadata.permissions(), metadata.modified().unwrap())
    };
    assert_eq!(stat(&dir), stat("repo"));
    assert!(!w.exists(format!("{dir}/node_modules/.cache")));
    has(&w.get(&dir), json!({ "borrows": [], "risks": [] }));
    w.sh_in(&dir, "echo 'console.log(1)' >> node_modules/tool/cli.js");
    assert_eq!(w.sh("repo/node_modules/.bin/tool"), "tool ran");
    assert_eq!(w.extras(&w.made("two --bare").dir), "");
}

#[test]
fn the_source_is_a_worktree_that_has_installed_the_same_lock_file() {
    let Some(w) = World::with_npm_project() else { return };
    w.sh("cd tree; sed -i.old s/1.0.0/2.0.0/ package-lock.json; rm *.old; commit; for n in 1 2 3; do git branch newer$n; done");
    let made = w.made("newer1");
    assert_eq!(w.extras(&made.dir), "");
    mentions(made.notes, "(its package-lock.json is different); run `npm ci`");

    // As after a pull, with no install since.
    w.sh("cp -RP repo/node_modules tree");
    assert_eq!(w.extras(&w.made("newer2").dir), "");

    w.sh("sed -i.old s/1.0.0/2.0.0/ tree/node_modules/.package-lock.json");
    mentions(w.made("newer3").notes, &format!("copied node_modules from {}", w.path("tree")));
}

#[test]
fn each_project_of_a_monorepo_gets_its_own() {
    let w = World::new();
    w.sh(r#"cd repo; for app in web apps/admin api; do put $app/package.json '{"dependencies":{"tool":"1"}}'; done; advance
        installed web tool; installed apps/admin tool"#);
    let made = w.made("one");
    assert_eq!(w.extras(&made.dir), "!! apps/admin/node_modules/\n!! web/node_modules/");
    mentions(made.notes, "run `cd api && npm install`");
}

#[test]
fn a_virtual_environment_runs_the_new_worktrees_code() {
    let Some(mut w) = World::with_python_project() else { return };
    for (branch, state) in [("one", "state"), ("two", "with space")] {
        w.set("XDG_STATE_HOME", w.path(state));
        let dir = w.made(branch).dir;
        let found = w.sh_in(&dir, ". .venv/bin/activate; where; command -v python");
        assert_eq!(found, format!("{dir}/src/shop.py\n{dir}/.venv/bin/python"));
        has(&w.request("get-worktree", json!({ "dir": dir })), json!({ "borrows": [] }));
    }
}

#[test]
fn an_environment_that_holds_a_copy_of_the_project_is_left_to_its_installer() {
    let Some(w) = World::with_python_project() else { return };
    w.sh(r#"cd repo/.venv/lib/python*/site-packages
        put shop-1.0.dist-info/direct_url.json "{\"dir_info\": {}, \"url\": \"file://$ROOT/repo\"}""#);
    let made = w.made("one");
    assert_eq!(w.extras(&made.dir), "");
    mentions(&made.notes, "holds a copy of the code");
    mentions(&made.notes, "pip install -e .");
}

#[test]
fn a_setting_counts_unless_it_is_the_users_own() {
    let Some(w) = World::with_python_project() else { return };
    w.sh("cd repo; put .python-version 3; git add .python-version");
    mentions(w.made("one").notes, "its .python-version is different");
    w.sh("cd repo; git reset -q; echo .python-version >> .gitignore");
    mentions(w.made("two").notes, "copied .venv");
}

#[test]
fn a_path_that_cannot_be_corrected_leaves_no_copy() {
    let Some(w) = World::with_python_project() else { return };
    w.sh(r#"ln -s repo alias; cd repo/.venv/lib/python*/site-packages; put shop.pth "$ROOT/alias/src""#);
    let made = w.made("one");
    assert_eq!(w.extras(&made.dir), "");
    mentions(made.notes, &format!("a copy would still run the code of {}", w.path("repo")));
}

#[test]
fn what_an_editable_install_generated_among_the_sources_is_named() {
    let Some(w) = World::with_python_project() else { return };
    w.sh("cd repo; echo _version.py >> .gitignore; advance; put src/_version.py ''");
    mentions(w.made("one").notes, "src/_version.py is built from the project's code; run `python3");
}

#[test]
fn cargo_keeps_the_fetched_crates_and_builds_the_projects_own() {
    let w = World::with_cargo_project();
    let dir = w.made("one").dir;
    has(&w.get(&dir), json!({ "borrows": [] }));
    // Sources that are older than the build would pass for built.
    let output = w.sh_in(&dir, "touch -t 202001010000 src/main.rs; cargo run -v 2>&1");
    mentions(&output, "Fresh fetched");
    assert_eq!(output.lines().last(), Some(dir.as_str()));

    w.sh("mkdir -p repo/vendor/fetched");
    assert_eq!(w.sh_in(&w.made("two").dir, "ls target/debug/deps"), "");
}

#[test]
fn clean_deletes_a_copy_as_it_does_an_install() {
    let w = World::new();
    w.sh(r#"cd repo; put package.json '{"dependencies":{"tool":"1"}}'; advance; installed . tool"#);
    let dir = w.made("done").dir;
    assert_eq!(w.extras(&dir), "!! node_modules/");
    w.sh(&format!("(cd {dir}; put c 1; commit); cd repo; squash done"));
    assert_eq!(w.run_in("repo", "clean --idle 0s --yes").code, Some(0));
    assert!(!w.exists(&dir));
    assert_eq!(
        w.sh("find home/.local/state/komrad/trash -name index.js; cat repo/node_modules/tool/index.js"),
        "1"
    );
}

#[test]
fn copies_that_share_blocks_count_once() {
    let w = World::empty();
    let mount = "mount -o loop image disk";
    let probe = format!(
        "truncate -s 320M image; mkdir disk; mkfs.xfs -q -m reflink=1 image && unshare -m {mount} && echo yes || true"
    );
    // Few machines let a test mount a disk.
    if w.sh(&format!("exec 2> /dev/null; {probe}")) != "yes" {
        return;
    }
    w.write("script", format!(r#"{mount}; cd disk; export XDG_STATE_HOME=$PWD; git init -q repo; cd repo
        echo '{{"dependencies":{{"tool":"1"}}}}' > package.json; echo node_modules > .gitignore; git add -A; git commit -qm start
        mkdir -p node_modules/tool; head -c 8000000 /dev/urandom > node_modules/tool/data
        "$KOMRAD" rpc get-worktree --dir "$("$KOMRAD" new one)""#));
    let answer: Value = serde_json::from_str(&w.sh("unshare -m sh -e script")).unwrap();
    let bytes = |key: &str| answer[key].as_i64().unwrap();
    assert!(bytes("sizeBytes") >= 8_000_000 && bytes("reclaimableBytes") < 100_000, "{answer:#}");
}

#[test]
fn poetrys_record_names_the_copys_files() {
    let Some(w) = World::with_python_project() else { return };
    w.sh(r#"cd repo/.venv/lib/python*/site-packages; put shop-1.dist-info/RECORD "$ROOT/repo/.venv/bin/where,sha256=old,1""#);
    let dir = w.made("one").dir;
    let row = w.sh_in(&dir, "cat .venv/lib/python*/site-packages/shop-1.dist-info/RECORD");
    let (script, fields) = (format!("{dir}/.venv/bin/where"), Vec::from_iter(row.split(',')));
    assert_eq!([fields[0], fields[2]], [&script, &std::fs::read(&script).unwrap().len().to_string()]);
}

#[test]
fn the_hooks_that_an_install_sets_up_check_a_commit() {
    let w = World::new();
    w.sh(r#"cd repo; put .husky/_/.gitignore '*'; put .husky/_/pre-commit $'#!/bin/sh\nexit 1'
        chmod +x .husky/_/pre-commit; git config core.hooksPath .husky/_"#);
    let dir = w.made("one").dir;
    assert_eq!(w.sh_in(&dir, "git commit -q --allow-empty -m unchecked || echo refused"), "refused");
    has(&w.get(&dir), json!({ "risks": [] }));
}
