//! An install that is not what its lock file asks for is not passed on. The files are as each tool writes them.

use crate::support::*;

const BUN: &str = r#"
    package() { put $1/node_modules/$2/package.json "{\"name\": \"$2\", \"version\": \"$3\"}"; }
    lock() {
        put $1/package.json '{"dependencies": {"tool": "*"}}'
        put $1/bun.lock "{
  \"workspaces\": {\"\": {\"dependencies\": {\"tool\": \"*\",},},},
  \"packages\": {
    \"tool\": [\"tool@1.0.0\", \"\", {}],
    \"inner\": [\"inner@$2\", {}],
  }
}"
    }
    cd repo
"#;

#[test]
fn buns_packages_are_held_against_each_lock_file() {
    let w = World::new();
    let sh = |script: &str| w.sh(&format!("{BUN}{script}"));
    sh("for it in . web; do lock $it 1.0.0; package $it tool 1.0.0; package $it inner 1.0.0; done; advance");
    assert_eq!(w.extras(&w.made("one").dir), "!! node_modules/\n!! web/node_modules/");
    sh("lock web 2.0.0; advance");
    let made = w.made("two");
    assert_eq!(w.extras(&made.dir), "!! node_modules/");
    mentions(made.notes, "(it was not installed from its bun.lock); run `cd web && bun install`");
}

#[test]
fn a_folder_that_bun_copied_is_not_passed_off_for_another_version_of_it() {
    let w = World::new();
    w.sh(&format!(
        "{BUN} lock . file:inner; put inner/index.js old; package . tool 1.0.0; advance
        cd ../tree; git merge -q main; put inner/index.js new; commit; git branch changed"
    ));
    mentions(w.made("changed").notes, "it holds a copy of a package that is different here");
    mentions(w.made("same").notes, "copied node_modules");
}

#[test]
fn of_two_lock_files_both_must_be_the_same() {
    let w = World::new();
    w.sh(r#"cd repo; put package.json '{"dependencies":{"tool":"1"}}'; put yarn.lock ''; installed . tool
        cp node_modules/.package-lock.json package-lock.json; advance
        cd ../tree; git merge -q main; put package-lock.json {}; commit; git branch changed"#);
    mentions(w.made("changed").notes, "its package-lock.json is different");
}

#[test]
fn a_python_environment_that_is_older_than_its_lists() {
    for (change, cause) in [
        (
            r#"put poetry.lock ''; put pyproject.toml 'project.dependencies = ["Six", "idna>=3"]'"#,
            "it lacks idna",
        ),
        (r#"put poetry.lock ''; put pyproject.toml 'tool.poetry.dependencies.idna = "^3"'"#, "it lacks idna"),
        (
            r#"put Pipfile.lock '{"default": {"six": {"version": "==2.0"}}}'"#,
            "it has six 1.0, and its lock file",
        ),
        (r#"put Pipfile.lock {}; put Pipfile 'packages.idna = "*"'"#, "it lacks idna"),
        (
            r"put requirements.txt '-r deps/a.txt'; put deps/a.txt $'-r ../requirements.txt\r\nsix==2'",
            "it lacks six 2",
        ),
        (r#"put requirements.txt $'six>=1\n./local\ngit+file:///x\nidna; os_name == "nt"'"#, "copied .venv"),
    ] {
        let Some(w) = World::with_python_project() else { return };
        w.sh(&format!(
            "cd repo; (cd .venv/lib/python*/site-packages; mkdir six-1.0.dist-info); {change}; advance"
        ));
        mentions(w.made("one").notes, cause);
    }
}

#[test]
fn a_list_that_requirements_takes_in_must_be_the_same() {
    let Some(w) = World::with_python_project() else { return };
    w.sh("cd repo; put requirements.txt '-r base.txt'; put base.txt ''; advance
        cd ../tree; git merge -q main; put base.txt six; commit; git branch changed");
    mentions(w.made("changed").notes, "its base.txt is different");
}
