//! The ways in which a test in one worktree runs another's code. Each is shown to happen, found, and mended.

use crate::support::*;

impl World {
    /// Runs the command that `borrows` names, in another worktree. After that, nothing may be left of it.
    #[track_caller]
    fn finds_and_mends(&self, dir: &str, kind: &str) {
        let borrows = self.get(dir)["borrows"].clone();
        let found = borrows.as_array().unwrap().iter().find(|borrow| borrow["kind"] == kind);
        let borrow = found.unwrap_or_else(|| panic!("no {kind} in {borrows:#}"));
        has(borrow, json!({ "from": self.path("repo") }));
        assert_eq!(self.run(&format!("check --isolated {dir}")).code, Some(1));
        let fix = borrow["fix"].as_str().unwrap();
        let check = format!("cd '{}'; komrad check --isolated", self.path(dir));
        self.sh_in("repo", &format!("komrad() {{ \"$KOMRAD\" \"$@\"; }}\n{fix}\n{check}"));
    }
}

const WHERE_IS_CART: &str = r#"node -p 'require("cart")'"#;

#[test]
fn linked_and_inherited_node_modules() {
    let Some(w) = World::with_npm_project() else { return };
    has(&w.get("repo"), json!({ "borrows": [] }));
    let inner = "repo/.claude/worktrees/inner";
    for (dir, scene, kind) in [
        ("tree", "ln -s ../repo/node_modules .", "linked-folder"),
        ("tree", r#"rm node_modules/cart; ln -s "$ROOT/repo/cart" node_modules"#, "linked-package"),
        (inner, "", "inherited-packages"),
        (inner, "rm node_modules/cart", "inherited-packages"),
    ] {
        w.sh(&format!("test -e {dir} || git -C repo worktree add -q ../{dir}"));
        assert_eq!(w.sh_in(dir, &format!("{scene}\n{WHERE_IS_CART}")), w.path("repo/cart"));
        w.finds_and_mends(dir, kind);
        assert_eq!(w.sh_in(dir, WHERE_IS_CART), w.path(&format!("{dir}/cart")));
    }
}

#[test]
fn a_copied_environment_is_shown_and_told_to_a_starting_session() {
    let Some(w) = World::with_python_project() else { return };
    assert_eq!(w.sh("cp -RP repo/.venv tree; tree/.venv/bin/where"), w.path("repo/src/shop.py"));
    has(&w.get("repo"), json!({ "borrows": [] }));
    mentions(w.run("show tree").stdout, "Borrows");
    let starting = r#"echo '{"hook_event_name": "SessionStart", "cwd": "."}' | "$KOMRAD" hook"#;
    mentions(w.sh_in("tree", starting), "can execute another worktree's code");
    w.finds_and_mends("tree", "script");
    assert_eq!(w.sh("tree/.venv/bin/where"), w.path("tree/src/shop.py"));
    assert_eq!(w.sh_in("tree", starting), "");
}

#[test]
fn each_form_of_an_editable_install() {
    let Some(w) = World::with_python_project() else { return };
    w.sh_in("tree", r#""$KOMRAD" setup"#);
    for (file, content) in [
        ("_shop.pth", "$ROOT/repo/src"),
        ("easy-install.pth", "../../../../../repo/src"),
        ("shop.egg-link", "$ROOT/repo/src"),
        ("__editable___shop_1_0_finder.py", "MAPPING = {'shop': '$ROOT/repo/src/shop'}"),
        ("_editable_impl_shop.py", "F.map_module('shop', '$ROOT/repo/src/shop.py')"),
        ("_shop_editable.py", "install({'shop': '$ROOT/repo/src/shop.py'})"),
        ("_shop_editable_loader.py", "install('shop', '$ROOT/repo/src')"),
        (
            "shop-1.dist-info/direct_url.json",
            r#"{\"dir_info\": {\"editable\": true}, \"url\": \"file://$ROOT/repo\"}"#,
        ),
    ] {
        w.sh(&format!(r#"cd tree/.venv/lib/python*/site-packages; put {file} "{content}""#));
        w.finds_and_mends("tree", "editable-install");
    }
}

#[test]
fn the_callers_environment_counts_for_a_project_that_has_none() {
    let Some(mut w) = World::with_python_project() else { return };
    has(&w.get("tree"), json!({ "borrows": [] }));
    w.set("VIRTUAL_ENV", w.path("repo/.venv"));
    w.finds_and_mends("tree", "editable-install");
}

#[test]
fn a_shared_or_copied_cargo_target() {
    let mut w = World::with_cargo_project();
    has(&w.get("repo"), json!({ "borrows": [] }));
    w.sh("touch -t 202001010000 tree/src/main.rs; ln -s ../repo/target tree");
    assert_eq!(w.sh_in("tree", "cargo run -q"), w.path("repo"));
    w.finds_and_mends("tree", "cargo-target");

    w.sh("cp -Rp repo/target tree");
    w.finds_and_mends("tree", "cargo-target");

    w.write("home/.cargo/config.toml", "build.target-dir = 'builds'");
    w.sh_in("repo", "cargo build -q");
    w.finds_and_mends("tree", "cargo-target");
    mentions(w.made("one").notes, "lets cargo run a build of");
    w.set("CARGO_TARGET_DIR", "own");
    has(&w.get("tree"), json!({ "borrows": [] }));
}

#[test]
fn a_shared_store_and_another_project_are_no_borrowing() {
    let w = World::new();
    w.sh(r#"put store/tool/index.js 1; git init -q library; mkdir tree/node_modules
        ln -s "$ROOT/store/tool" "$ROOT/library" tree/node_modules"#);
    assert_eq!(w.run("check --isolated tree").code, Some(0));
}

#[test]
fn a_workspaces_packages_come_back_after_the_fix() {
    let Some(w) = World::with_npm_project() else { return };
    w.sh(r#"put repo/cart/node_modules/own/package.json {}; cd tree; "$KOMRAD" setup
        rm -r cart/node_modules; ln -s "$ROOT/repo/cart/node_modules" cart"#);
    w.finds_and_mends("tree", "linked-folder");
    assert!(w.exists("tree/cart/node_modules/own"));
}

#[test]
fn a_folder_above_that_holds_only_a_cache_is_no_borrowing() {
    let w = World::new();
    w.sh("cd repo; put package.json {}; advance; put node_modules/.cache/x 1; git worktree add -q inner");
    has(&w.get("repo/inner"), json!({ "borrows": [] }));
}

#[test]
fn environments_that_a_tool_keeps_or_chooses() {
    let Some(w) = World::with_python_project() else { return };
    w.sh("put repo/.git/info/exclude $'.direnv\n.pixi\n.tox\n.pdm-python'");
    for place in [".direnv/python-3", ".pixi/envs/default", ".tox/py3"] {
        w.sh(&format!("mkdir -p tree/{place}; cp -RP repo/.venv/. tree/{place}"));
        w.finds_and_mends("tree", "editable-install");
    }
    w.sh(r#"put repo/.pdm-python "$ROOT/repo/.venv/bin/python"; cp repo/.pdm-python tree"#);
    has(&w.get("repo"), json!({ "borrows": [] }));
    w.finds_and_mends("tree", "script");
    w.write("repo/.worktreeinclude", ".pdm-python");
    mentions(w.made("one").notes, ".pdm-python runs code of");
}

#[test]
fn an_active_environment_outside_counts_beside_the_worktrees_own() {
    let Some(mut w) = World::with_python_project() else { return };
    w.sh(r#"cp -RP repo/.venv outside; "$KOMRAD" setup tree"#);
    w.set("VIRTUAL_ENV", w.path("outside"));
    mentions(w.run_in("tree", "check --isolated").stdout, "tree/.venv/bin/activate");
}

#[test]
fn projects_one_folder_down() {
    let mut w = World::new();
    w.sh(r#"cd repo; put core/Cargo.toml ''; put api/pyproject.toml ''; advance; git -C ../tree merge -q main
        put ../outside/lib/python3/site-packages/api.pth "$PWD/api"; put ../home/.cargo/config.toml 'build.target-dir = "all"'"#);
    w.set("VIRTUAL_ENV", w.path("outside"));
    let mut kinds = each(&w.get("tree")["borrows"], "kind");
    kinds.as_array_mut().unwrap().sort_by_key(Value::to_string);
    assert_eq!(kinds, json!(["cargo-target", "editable-install"]));
}
