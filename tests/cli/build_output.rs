//! What is deleted for good, and on what proof. Where a tool is quick and needs no network, the real one runs.

use std::collections::BTreeMap;
use std::fs::File;
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use proptest::prelude::*;

use crate::support::*;

/// Shell functions that write what tools do. `later` waits out a tick of the file system's clock.
const TOOLS: &str = r#"
later() { sleep 0.02; }
package() { put $1/package.json '{}'; put $1/index.js 1; put $1/lib/main.js 1; }
npm_record() {
    later; local entries; for folder; do entries="$entries${entries:+,}\"$folder\":{}"; done
    put node_modules/.package-lock.json "{\"packages\":{$entries}}"; later
}
wheel() {
    local info=$1-1.0.dist-info; mkdir -p $SITE/$info; put $SITE/$1/__init__.py "$1"; put $SITE/$info/METADATA "$1"
    put $SITE/../../../bin/$1 "$1"; later
    (cd $SITE; for file in $1/__init__.py $info/METADATA ../../../bin/$1; do
        echo "$file,sha256=$(openssl sha256 -binary $file | base64 | tr '+/' '-_' | tr -d =),$(($(wc -c < $file)))"
    done > $info/RECORD; echo "$info/RECORD,," >> $info/RECORD); later
}
SITE=.venv/lib/python3.12/site-packages
venv() { put .venv/pyvenv.cfg 'home = /usr/bin'; put .venv/bin/activate 1; put .venv/bin/activate.fish 1; }
unit() {
    put target/debug/deps/lib$1-$2.rlib 1; put target/debug/build/$1-$2/out/generated.rs 1; later
    put target/debug/.fingerprint/$1-$2/lib-$1 1; put target/debug/.fingerprint/$1-$2/lib-$1.json {}; later
}
"#;

/// `tree` has these manifests committed, git ignores all else that `script` then makes, and the work has landed.
fn project(manifests: &str, script: &str) -> World {
    let w = World::new();
    w.sh(&format!(
        "{TOOLS} cd tree; for file in {manifests}; do put $file {{}}; done; commit; (cd ../repo; squash); {script}
         git status --porcelain | sed -n 's|^?? |/|p' >> ../repo/.git/info/exclude"
    ));
    w
}

fn ignored(w: &World) -> String {
    w.sh("cd tree; git ls-files --others | xargs")
}

/// What the trash names as last copies, and the ignored files that are there after a removal and an undo.
#[track_caller]
fn survivors(w: &World) -> (Value, String) {
    has(&w.remove("tree"), json!({ "refused": [] }));
    let mut named = w.rpc("list-trash")["items"][0]["onlyHere"].take();
    named.as_array_mut().unwrap().sort_by_key(Value::to_string);
    has(&w.rpc("undo-removal"), json!({ "refused": [] }));
    (named, ignored(w))
}

/// The ignored files that a clean-up leaves in place when the worktree stays.
#[track_caller]
fn left_in_place(w: &World) -> String {
    has(&w.rpc("apply-cleanup --repo repo --idle 999w --stale 0s"), json!({ "refused": [] }));
    ignored(w)
}

#[test]
fn an_output_folder_is_no_risk_goes_to_the_trash_whole_and_is_one_last_copy() {
    let outputs = [
        ("package.json", "dist"),
        ("py/pyproject.toml", "py/build"),
        ("rs/Cargo.toml", "rs/target"),
        ("go/go.mod", "go/bin"),
        ("app/build.gradle.kts", "app/build"),
        ("mvn/pom.xml", "mvn/target"),
        ("net/Shop.csproj", "net/bin"),
        ("tf/main.tf", "tf/.terraform"),
        ("web/package.json", "web/.next"),
    ];
    let w = project(&outputs.map(|(manifest, _)| manifest).join(" "), "put cmake-out/CMakeCache.txt 1");
    let mut folders = Vec::from_iter(outputs.map(|(_, folder)| folder).into_iter().chain(["cmake-out"]));
    folders.sort();
    w.write("repo/.git/info/exclude", folders.join("\n"));
    folders.iter().for_each(|folder| w.built(&format!("tree/{folder}"), 20));
    let before = ignored(&w);
    let step = &w.rpc("plan-cleanup --repo repo --idle 0s")["steps"][0];
    has(step, json!({ "deletedForGood": [], "keptInTrash": folders }));
    assert!((2_400_000..2_900_000).contains(&step["trashBytes"].as_i64().unwrap()), "{step}");
    assert_eq!(left_in_place(&w), before);
    assert_eq!(survivors(&w), (json!(folders), before));
}

#[test]
fn npm_loses_only_listed_packages_as_they_were_unpacked() {
    let script = "for name in ms @scope/cli ms/node_modules/inner patched renamed my-fork; do package node_modules/$name; done
        package web/node_modules/debug; mkdir node_modules/.bin; ln -s ../ms/index.js node_modules/.bin/ms
        list='node_modules/ms node_modules/@scope/cli node_modules/ms/node_modules/inner node_modules/patched node_modules/renamed web/node_modules/debug'
        npm_record $list
        put node_modules/patched/index.js 2; put node_modules/renamed/package.json '{ }'
        put node_modules/ms/lib/copied.js 1; touch -r node_modules/ms/index.js node_modules/ms/lib/copied.js
        ln -s /usr node_modules/linked
        npm_record $list";
    let w = project("package.json web/package.json", script);
    let named = ["linked", "ms/lib/copied.js", "my-fork", "patched/index.js", "renamed"];
    let (only_here, back) = survivors(&w);
    assert_eq!(only_here, json!(named.map(|path| format!("node_modules/{path}"))));
    // With its package.json kept, `renamed` would pass for installed, so all of it is.
    assert_eq!(
        back.replace("node_modules/", ""),
        "linked ms/lib/copied.js my-fork/index.js my-fork/lib/main.js my-fork/package.json patched/index.js \
         renamed/index.js renamed/lib/main.js renamed/package.json"
    );
}

#[test]
fn pnpm_and_both_yarns_are_read_by_their_own_records() {
    let records = [
        (
            r#"package node_modules/.pnpm/@a+b@1.0.0/node_modules/@a/b; mkdir node_modules/@a; ln -s ../.pnpm/@a+b@1.0.0/node_modules/@a/b node_modules/@a
               put node_modules/.bin/b '#!/bin/sh
basedir=$(dirname "$0")'; later; put node_modules/.modules.yaml 'layoutVersion: 5'
               put node_modules/.pnpm/lock.yaml "packages: { '@a/b@1.0.0': {}, 'local@file:local.tgz': {} }""#,
            ".pnpm/local@file+local.tgz/node_modules/local",
        ),
        (
            r#"package node_modules/@a/b; later
               put node_modules/.yarn-integrity '{"modulesFolders":["node_modules"],"lockfileEntries":{"@a/b@^1":""}}'"#,
            "local",
        ),
        (
            r#"package node_modules/@a/b; later
               put node_modules/.yarn-state.yml '{ __metadata: { version: 1 }, "@a/b@npm:1.0.0": { locations: [node_modules/@a/b] } }'"#,
            "local",
        ),
    ];
    for (install, stranger) in records {
        let w = project("package.json", &format!("put node_modules/{stranger}/mine.js 1; {install}"));
        assert_eq!(left_in_place(&w), "", "{install}");
        assert!(!w.exists("tree/node_modules"));
        w.rpc("undo-removal");
        assert_eq!(ignored(&w), format!("node_modules/{stranger}/mine.js"));
    }
}

#[test]
fn a_second_install_does_not_adopt_what_was_saved_among_links_into_a_store() {
    let script = r#"package ../store; later; p=node_modules/.pnpm/ms@1.0.0/node_modules/ms; mkdir -p $p/lib
        for file in package.json index.js lib/main.js; do ln ../store/$file $p/$file; done; later
        echo patched >> $p/index.js; later; put $p/notes.txt 1; later
        put node_modules/.pnpm/lock.yaml 'packages: { ms@1.0.0: {} }'"#;
    let back = survivors(&project("package.json", script)).1;
    assert_eq!(back.replace("node_modules/.pnpm/ms@1.0.0/node_modules/ms/", ""), "index.js notes.txt");
}

#[test]
fn a_pause_in_an_install_by_yarn_makes_no_strangers() {
    let script = r#"package node_modules/ms; sleep 0.3; put node_modules/ms/late.js 1; later
        put node_modules/.package-map.json {}; later; put node_modules/ms/notes.txt 1; later
        put node_modules/.yarn-state.yml '{ "ms@npm:1.0.0": { locations: [node_modules/ms] } }'"#;
    assert_eq!(survivors(&project("package.json", script)).1, "node_modules/ms/notes.txt");
}

#[test]
fn a_second_name_neither_proves_a_file_nor_makes_it_a_stranger() {
    let script = "p=node_modules/ms; package $p; later; echo 1 >> $p/index.js; ln $p/index.js $p/lib/program
        npm_record $p; put $p/old.csv 1; touch -t 202001010000 $p/old.csv; ln $p/old.csv $p/lib/old.csv";
    let back = survivors(&project("package.json", script)).1;
    assert_eq!(back, "node_modules/ms/lib/old.csv node_modules/ms/old.csv");
}

#[test]
fn a_copy_of_an_install_still_shows_its_strangers() {
    let table = [
        ("package.json", "node_modules", "npm_record node_modules/ms", "30"),
        ("go.mod", "vendor", "put vendor/modules.txt '# ms v1.0.0'", "-9000"),
    ];
    for (manifest, top, record, seconds) in table {
        let w = project(manifest, &format!("package {top}/ms; put {top}/ms/notes.txt 1; {record}"));
        let start = SystemTime::now() - Duration::from_secs(3600);
        for path in ignored(&w).split(' ') {
            let seconds: i64 = match path.rsplit('/').next().unwrap() {
                "notes.txt" => seconds.parse().unwrap(),
                ".package-lock.json" | "modules.txt" => 40,
                _ => 0,
            };
            let time =
                start - Duration::from_secs(9000) + Duration::from_secs((9000 + seconds).unsigned_abs());
            File::open(w.root.join("tree").join(path)).unwrap().set_modified(time).unwrap();
        }
        w.sh(&format!("cd tree; cp -a {top} copy; rm -r {top}; mv copy {top}"));
        assert_eq!(survivors(&w).1, format!("{top}/ms/notes.txt"));
    }
}

#[test]
fn in_a_copy_a_package_may_have_paused_while_others_were_unpacked() {
    let w = project(
        "package.json",
        "package node_modules/ms; package node_modules/qs; npm_record node_modules/{ms,qs}",
    );
    let start = SystemTime::now() - Duration::from_secs(3600);
    let halves = (1..10).map(|half| (format!("qs/{half}.js"), half));
    let others = [("ms/last.js", 10), ("ms/notes.txt", 14), (".package-lock.json", 80)];
    let times = Vec::from_iter(halves.chain(others.map(|(path, half)| (path.to_owned(), half))));
    times[..11].iter().for_each(|(path, _)| w.write(format!("tree/node_modules/{path}"), "1"));
    for path in ignored(&w).split(' ') {
        let half = times.iter().find(|(inner, _)| path.ends_with(inner)).map_or(0, |(_, half)| *half);
        let time = start + Duration::from_millis(500 * half);
        File::open(w.root.join("tree").join(path)).unwrap().set_modified(time).unwrap();
    }
    w.sh("cd tree; cp -a node_modules copy; rm -r node_modules; mv copy node_modules");
    assert_eq!(survivors(&w).1, "node_modules/ms/notes.txt");
}

#[test]
fn a_record_that_cannot_be_understood_proves_nothing() {
    for record in
        [r#"put $r '{"packages":'"#, "mkfifo $r", "dd if=/dev/null of=$r bs=1 seek=99999999999 2> /dev/null"]
    {
        let w = project(
            "package.json",
            &format!("mkdir node_modules; r=node_modules/.package-lock.json; {record}"),
        );
        w.write("repo/.git/info/exclude", "node_modules");
        w.built("tree/node_modules", 40);
        has(&w.remove("tree --dry-run"), json!({ "refused": [], "deletedForGood": [] }));
    }
}

#[test]
fn times_prove_nothing_for_go_or_python_and_nor_does_a_record_whose_source_is_gone() {
    let w = project(
        "go.mod b/go.mod",
        "package b/vendor/log; later; put b/vendor/modules.txt '# log v1.0.0 => ../gone'",
    );
    w.write("repo/.git/info/exclude", "vendor\n__pycache__");
    w.built("tree/vendor", 20);
    w.built("tree/__pycache__", 20);
    has(&w.remove("tree --dry-run"), json!({ "refused": [], "deletedForGood": [] }));
}

#[test]
fn a_stranger_in_a_read_only_folder_goes_to_a_trash_on_any_file_system() {
    for elsewhere in [false, true] {
        let script = "package node_modules/ms; npm_record node_modules/ms; put node_modules/mine/notes.txt 1";
        let mut w = project("package.json", &format!("{script}; chmod 555 node_modules/mine"));
        if lacks("setpriv", w.drop_privileges())
            || (elsewhere && lacks("/dev/shm", w.move_state_to_another_file_system()))
        {
            return;
        }
        assert_eq!(left_in_place(&w), "");
        has(&w.rpc("undo-removal"), json!({ "refused": [] }));
        assert_eq!(ignored(&w), "node_modules/mine/notes.txt");
    }
}

#[test]
fn a_file_that_is_older_than_the_last_run_of_a_build_script_is_a_stranger() {
    let script =
        "u=target/debug/build/log-0123456789abcdef; put $u/out/notes.txt 1; later; put $u/invoked.timestamp 1
        unit log 0123456789abcdef";
    let back = survivors(&project("Cargo.toml", script)).1;
    assert_eq!(back, "target/debug/build/log-0123456789abcdef/out/notes.txt");
}

#[test]
fn with_no_record_only_the_one_install_goes_and_its_strangers_never_pass_for_another() {
    let w = World::new();
    w.built("tree/node_modules", 60);
    w.sh("cd tree; for n in $(seq 12); do put node_modules/my-fork/$n.js 1; done; put node_modules/0/1.js patched");
    let (named, back) = survivors(&w);
    assert_eq!(named, json!(["node_modules/0/1.js", "node_modules/my-fork"]));
    assert_eq!(back.matches(".js").count(), 13);
    assert_eq!(survivors(&w).1, back);
}

#[test]
fn with_no_record_links_into_a_store_go_and_so_does_one_whose_other_name_has_gone() {
    let script = "mkdir -p ../store node_modules/ms; for n in $(seq 20); do put ../store/$n.js 1; done
        touch -t 202001010000 ../store/*; ln ../store/* node_modules/ms; rm ../store/1.js; put node_modules/notes.txt 1";
    assert_eq!(survivors(&project("package.json", script)).1, "node_modules/notes.txt");
}

#[test]
fn a_virtual_environment_is_read_by_hash_and_keeps_its_pip_while_it_stays() {
    if lacks_program("openssl") {
        return;
    }
    let script = r"venv; wheel pip; wheel flask; wheel edited; put $SITE/edited/__init__.py EDITED; put $SITE/mine.py 1
        mkdir $SITE/flask/__pycache__; printf 'xx\r\n' > $SITE/flask/__pycache__/__init__.cpython-312.pyc
        find .venv -exec touch -t 202001010000 {} +";
    let short = |paths: String| paths.replace(".venv/", "").replace("lib/python3.12/site-packages/", "");
    let w = project("pyproject.toml", script);
    assert_eq!(
        short(left_in_place(&w)),
        "bin/activate bin/activate.fish bin/pip pip-1.0.dist-info/METADATA pip-1.0.dist-info/RECORD pip/__init__.py pyvenv.cfg"
    );
    let (named, back) = survivors(&project("pyproject.toml", script));
    assert_eq!(short(named.to_string()), r#"["edited","mine.py"]"#);
    assert_eq!(short(back), "bin/activate bin/activate.fish edited/__init__.py mine.py pyvenv.cfg");
}

#[test]
fn cargo_loses_its_units_and_keeps_what_a_build_script_or_a_person_saved_beside_them() {
    let w = project("Cargo.toml", "");
    w.write("repo/.git/info/exclude", "target\nCargo.lock");
    w.write("repo/Cargo.lock", "");
    w.write("tree/Cargo.toml", "[package]\nname = 'shop'\nedition = '2021'\n");
    w.write("tree/src/main.rs", "fn main() {}");
    w.write("tree/build.rs", r#"fn main() { std::fs::write("target/deploy.key", "secret").unwrap() }"#);
    let mut cargo = std::process::Command::new(env!("CARGO"));
    cargo.args(["build", "--offline", "--quiet", "--target-dir", "target"]).current_dir(w.root.join("tree"));
    assert!(cargo.env("CARGO_INCREMENTAL", "1").status().unwrap().success());
    w.sh(&format!(
        "{TOOLS} cd tree; commit; rm Cargo.lock; later; put target/debug/deps/notes.txt 1
         for out in target/debug/build/*/out; do put $out/old.csv 1; touch -t 202001010000 $out/old.csv; done"
    ));
    let names = |paths: String| {
        Vec::from_iter(
            paths
                .split(' ')
                .filter_map(|path| path.rsplit('/').next())
                .filter(|name| !name.starts_with(['.', 'C'])),
        )
        .join(" ")
    };
    assert_eq!(names(left_in_place(&w)), "shop shop.d deploy.key");
    assert_eq!(w.sh("tree/target/debug/shop; echo ran"), "ran");
    w.rpc("undo-removal");
    assert_eq!(names(ignored(&w)), "old.csv notes.txt shop shop.d deploy.key");
}

#[test]
fn a_build_loses_only_what_its_record_names_and_only_when_the_worktree_goes() {
    let table = [
        (
            "pom.xml",
            "put target/classes/A.class 1; put target/classes/Mine.class 1; later
             put target/maven-status/maven-compiler-plugin/compile/default-compile/createdFiles.lst A.class",
            "target/classes/A.class",
        ),
        (
            "build.gradle",
            "put build/classes/java/main/A.class 1; put build/classes/java/main/notes.txt 1; later
             put build/tmp/compileJava/previous-compilation-data.bin 1; later; put build/classes/java/main/Mine.class 1",
            "build/classes/java/main/A.class",
        ),
        (
            "Shop.csproj",
            r#"put bin/Shop.dll MZ..; put bin/Mine.dll MZ..; put bin/shop.db rows; put obj/Shop.pdb 1; later
               printf "$PWD/%s\r\n" bin/Shop.dll bin/shop.db obj/Shop.pdb > obj/Shop.csproj.FileListAbsolute.txt"#,
            "bin/Shop.dll obj/Shop.pdb",
        ),
    ];
    for (manifest, script, made) in table {
        let w = project(manifest, script);
        let before = ignored(&w);
        assert_eq!(left_in_place(&w), before);
        let rest =
            Vec::from_iter(before.split(' ').filter(|path| !made.split(' ').any(|made| made == *path)));
        assert_eq!(survivors(&w).1, rest.join(" "));
        assert_ne!(rest.join(" "), before);
    }
}

#[test]
fn go_next_and_terraform_lose_their_own_folders_but_for_strangers() {
    let table = [
        (
            "go.mod",
            "put vendor/example.com/log/log.go 1; put vendor/example.com/mine/mine.go 1; later
             put vendor/modules.txt '# example.com/log v1.0.0'; later; put vendor/example.com/log/fix.go 1",
            "",
            "vendor/example.com/log/fix.go vendor/example.com/mine/mine.go",
        ),
        (
            "package.json",
            "put .next/cache/webpack/client-production/0.pack 1; put .next/cache/notes.txt 1; later; put .next/trace 1",
            ".next/trace",
            ".next/cache/notes.txt .next/trace",
        ),
        (
            "main.tf",
            r#"p=.terraform/providers/example.com/acme/cloud/1.0.0/linux_amd64; put $p/terraform-provider-cloud 1; put $p/LICENSE 1
               put .terraform.lock.hcl "\"h1:$(cd $p; for file in LICENSE terraform-provider-cloud; do
                   echo "$(openssl sha256 -r $file | cut -c-64)  $file"; done | openssl sha256 -binary | base64)\""
               git add .terraform.lock.hcl; git commit -qm lock; later; put $p/notes.txt 1; put .terraform/environment staging"#,
            ".terraform/environment",
            ".terraform/environment .terraform/providers/example.com/acme/cloud/1.0.0/linux_amd64/notes.txt",
        ),
    ];
    if lacks_program("openssl") {
        return;
    }
    for (manifest, script, left, back) in table {
        let w = project(manifest, script);
        assert_eq!(left_in_place(&w), left);
        w.rpc("undo-removal");
        assert_eq!(ignored(&w), back);
    }
}

#[test]
fn cmake_loses_its_objects_and_still_builds() {
    if lacks_program("cmake") || lacks_program("ninja") || lacks_program("make") {
        return;
    }
    for generator in ["Ninja", "Unix Makefiles"] {
        let w = project(
            "main.c",
            &format!(
                r#"put main.c 'int main() {{ return 0; }}'
                put CMakeLists.txt 'cmake_minimum_required(VERSION 3.20)
                    set(CMAKE_C_COMPILER_FORCED TRUE)
                    project(shop C)
                    add_custom_command(OUTPUT signing.key COMMAND touch signing.key)
                    add_executable(shop main.c signing.key)'
                commit; cmake -G '{generator}' -B build > /dev/null; cmake --build build > /dev/null"#
            ),
        );
        // A busy machine can pause between the steps for longer than proves them.
        let hurry = || {
            let files = "CMakeFiles/shop.dir/main.c.o.d CMakeFiles/shop.dir/main.c.o shop CMakeFiles";
            w.sh(&format!("cd tree/build; [ -e build.ninja ] || touch {files}"))
        };
        hurry();
        let before = ignored(&w);
        let object = "build/CMakeFiles/shop.dir/main.c.o";
        assert_eq!(
            left_in_place(&w),
            before.replace(&format!("{object} "), "").replace(&format!("{object}.d "), "")
        );
        assert_ne!(ignored(&w), before);
        w.sh("cd tree; cmake --build build; build/shop");
        hurry();
        let back = survivors(&w).1;
        assert!(
            back.contains("signing.key") && !back.contains("main.c.o ") && !back.contains("/shop "),
            "{back}"
        );
    }
}

#[test]
fn what_was_put_in_the_place_of_makes_output_outlives_the_next_build() {
    if lacks_program("cmake") || lacks_program("make") {
        return;
    }
    let w = project(
        "main.c",
        "put main.c 'int main() { return 0; }'
        put CMakeLists.txt $'cmake_minimum_required(VERSION 3.20)\nset(CMAKE_C_COMPILER_FORCED TRUE)\nproject(shop C)
            add_executable(shop main.c)\nadd_executable(till main.c)'
        commit; cmake -G 'Unix Makefiles' -B build > /dev/null; cmake --build build > /dev/null; sleep 1.2
        echo mine >> build/shop; echo mine >> build/CMakeFiles/till.dir/main.c.o; cmake --build build > /dev/null",
    );
    let back = survivors(&w).1;
    assert!(back.contains("build/shop") && back.contains("till.dir/main.c.o "), "{back}");
}

#[test]
fn a_compiled_program_of_a_go_module_is_no_risk_and_a_script_is() {
    let w = project(
        "go.mod",
        r"printf '\177ELF' > shop; mkdir -p cmd/tool; put cmd/tool/main.go 1; git add cmd; git commit -qm cmd; cp shop cmd/tool/tool; chmod +x shop cmd/tool/tool",
    );
    assert_eq!(survivors(&w), (json!([]), "cmd/tool/tool shop".into()));
    w.sh("put tree/shop '#!/bin/sh'");
    assert_eq!(w.risks("tree"), json!(["ignored-files"]));
}

#[test]
fn a_listed_folder_is_a_tools_own_and_a_listed_file_is_kept() {
    let w = project("Makefile", "put .env 1; put gen/notes.txt 1");
    w.configure("rebuildable = ['.env', 'gen']");
    w.built("tree/gen", 40);
    assert_eq!(survivors(&w), (json!([".env", "gen/notes.txt"]), ".env gen/notes.txt".into()));
}

#[test]
fn a_folder_within_output_is_listed_by_its_path_and_not_by_a_bare_name() {
    let w = project("package.json", "put dist/notes.txt 1");
    w.configure("rebuildable = ['dist/cache/**', 'photos']");
    w.write("repo/.git/info/exclude", "dist");
    w.built("tree/dist/photos", 20);
    let before = ignored(&w);
    w.built("tree/dist/cache", 20);
    assert_eq!(left_in_place(&w), before);
}

#[test]
fn a_worktree_that_is_locked_or_was_just_built_keeps_its_output() {
    let w = World::new();
    w.sh("cd tree; put c 1; commit");
    w.backdate("tree");
    w.built("tree/node_modules", 40);
    let steps = || each(&w.rpc("plan-cleanup --repo repo")["steps"], "action");
    assert_eq!(steps(), json!(["delete-build-output"]));
    w.sh("git -C repo worktree lock ../tree");
    assert_eq!(steps(), json!([]));
    w.sh("git -C repo worktree unlock ../tree; touch tree/node_modules/*/*");
    assert_eq!(steps(), json!([]));
    mentions(w.run_in("repo", "clean").stdout, "it was built");
    assert_eq!(
        each(&w.rpc("plan-cleanup --repo repo --free 1G")["steps"], "action"),
        json!(["delete-build-output"])
    );
}

#[test]
fn what_this_user_cannot_delete_is_not_promised() {
    let mut w = World::new();
    if lacks("root, to give files away", rustix::process::geteuid().is_root() && w.drop_privileges()) {
        return;
    }
    w.built("tree/node_modules", 120);
    w.sh("chown -R 65534 tree/node_modules");
    let step = &w.rpc("plan-cleanup --repo repo --idle 0s")["steps"][0];
    has(step, json!({ "action": "remove-worktree", "deletedForGood": [] }));
    assert!(step["freesBytes"].as_i64() < Some(100_000), "{step}");
}

const FOLDERS: [&str; 14] = [
    "node_modules",
    "node_modules/.bin",
    "node_modules/ms",
    "node_modules/ms/lib",
    "node_modules/new",
    ".venv/bin",
    ".venv/lib/python3.12/site-packages",
    ".venv/lib/python3.12/site-packages/flask",
    ".venv/lib/python3.12/site-packages/flask-1.0.dist-info",
    "src/__pycache__",
    "target/debug/deps",
    "target/debug/.fingerprint/log-0123456789abcdef",
    "target/debug/build/log-0123456789abcdef/out",
    "dist",
];

/// A name, a length, and seconds from the time of the install.
fn saved_file() -> impl Strategy<Value = (PathBuf, usize, i64)> {
    let known = [
        "index.js",
        "package.json",
        "__init__.py",
        "METADATA",
        "lib.cpython-312.pyc",
        "liblog-0123456789abcdef.rlib",
        "activate",
    ];
    let name = prop_oneof![
        prop::sample::select(known.to_vec()).prop_map(String::from),
        "[a-zA-Zé -]{1,6}(\\.(o|so|js|db-wal|JPG|pyc|json))?"
    ];
    let path = (prop::sample::select(FOLDERS.to_vec()), name)
        .prop_map(|(folder, name)| PathBuf::from(folder).join(name));
    (path, prop_oneof![0..9usize, Just(2 << 20)], prop_oneof![Just(0), -3..3i64, -999_999..999_999i64])
}

proptest! {
    #![proptest_config(seeded(6))]

    #[test]
    fn no_file_that_is_dropped_among_build_output_is_lost(files in prop::collection::vec(saved_file(), 1..40), stays: bool) {
        if lacks_program("openssl") {
            return Ok(());
        }
        let w = project(
            "package.json Cargo.toml",
            r"package node_modules/ms; package node_modules/other; npm_record node_modules/ms node_modules/other
              venv; wheel flask; unit log 0123456789abcdef; put dist/app.js 1; put src/__pycache__/lib.cpython-312.pyc $'xx\r'",
        );
        let installed_at = w.root.join("tree/node_modules/ms/index.js").metadata().unwrap().modified().unwrap();
        let mut saved = BTreeMap::new();
        for (path, length, seconds) in files {
            let (path, shift) = (w.root.join("tree").join(path), Duration::from_secs(seconds.unsigned_abs()));
            let time: SystemTime = if seconds < 0 { installed_at - shift } else { installed_at + shift };
            w.write(&path, vec![b'7'; length]);
            File::open(&path).unwrap().set_modified(time).unwrap();
            saved.insert(path, length);
        }
        w.rpc(&format!("apply-cleanup --repo repo --stale 0s --idle {}", if stays { "999w" } else { "0s" }));
        prop_assert!(!w.exists("tree/node_modules/other") && w.exists("tree") == stays);
        w.rpc("undo-removal");
        for (path, length) in saved {
            prop_assert!(std::fs::read(&path).is_ok_and(|bytes| bytes == vec![b'7'; length]), "{:?}", path);
        }
    }
}

#[test]
fn a_folder_that_was_moved_in_is_no_part_of_the_install() {
    let npm = "for p in ms qs; do package node_modules/$p; done; npm_record node_modules/{ms,qs}";
    let go = "package vendor/ms; package vendor/qs; put vendor/modules.txt '# ms v1.0.0\n# qs v1.0.0'";
    let bun = "for p in a b ms qs; do package node_modules/$p; done";
    let fork = "package ../fork; put ../notes/plan.md 1; sleep 0.3";
    for (manifest, top, install) in [
        ("package.json", "node_modules", npm),
        ("go.mod", "vendor", go),
        ("package.json", "node_modules", bun),
    ] {
        // They are older than the tool's folder, or as old as its files.
        for start in [
            format!("{fork}; {install}"),
            format!("mkdir {top}; package ../fork; put ../notes/plan.md 1; {install}"),
        ] {
            let moves = format!("sleep 0.6; rm -r {top}/ms; mv ../fork {top}/ms; mv ../notes {top}/qs/notes");
            let back = survivors(&project(manifest, &format!("{start}; {moves}"))).1;
            for file in ["ms/index.js", "ms/lib/main.js", "ms/package.json", "qs/notes/plan.md"] {
                mentions(&back, &format!("{top}/{file}"));
            }
        }
    }
}

#[test]
fn a_later_install_does_not_adopt_packages_that_were_replaced_by_hand() {
    let installers = [
        ("echo node_modules/$1", "npm_record node_modules/{ms,qs,on}"),
        (
            "echo node_modules/.pnpm/$1@1/node_modules/$1",
            "mkdir -p node_modules/.pnpm/node_modules; later; rm -f node_modules/.pnpm/lock.yaml
             put node_modules/.pnpm/lock.yaml 'packages: { ms@1: {}, qs@1: {}, on@1: {} }'",
        ),
        (
            "echo node_modules/$1",
            r#"later; put node_modules/.yarn-state.yml "{ a@npm:1: { locations: [$(echo node_modules/{ms,qs,on} | tr ' ' ,)] } }""#,
        ),
    ];
    for (folder, record) in installers {
        let script = format!(
            "at() {{ {folder}; }}; for p in ms qs on; do package $(at $p); done; {record}; sleep 0.3
             for p in ms qs; do rm -r $(at $p); package $(at $p); done; sleep 0.3; {record}"
        );
        let back = survivors(&project("package.json", &script)).1;
        assert_eq!(["/ms/", "/qs/", "/on/"].map(|name| back.matches(name).count()), [3, 3, 0], "{back}");
    }
}

#[test]
fn a_pause_in_a_later_install_by_npm_makes_no_strangers() {
    let script = "package node_modules/ms; npm_record node_modules/ms; sleep 0.3
        mkdir node_modules/{qs,on}; package node_modules/qs; sleep 0.3
        package node_modules/on; npm_record node_modules/{ms,qs,on}";
    assert_eq!(survivors(&project("package.json", script)).1, "");
}

#[test]
fn a_later_build_by_cargo_does_not_adopt_a_copy_that_has_the_hash_of_its_unit() {
    let script = "h=0123456789abcdef; for file in baseline-$h my_app-$h.old my_app-$h my_app-$h.a.rcgu.o; do
            put target/debug/deps/$file 1; done
        later; put target/debug/.fingerprint/my-app-$h/invoked.timestamp 1; unit my-app $h";
    let back = survivors(&project("Cargo.toml", script)).1;
    assert_eq!(
        back.replace("target/debug/deps/", "").replace("0123456789abcdef", "H"),
        "baseline-H my_app-H.old"
    );
}

#[test]
fn a_build_that_wrote_only_a_cache_or_a_single_file_counts_as_one() {
    for (file, is_a_build) in
        [("node_modules/.vite/deps/ms.js", true), ("app.tsbuildinfo", true), (".DS_Store", false)]
    {
        let script = "package node_modules/ms; npm_record node_modules/ms; sleep 0.3
            find node_modules -exec touch -t 202001010000 {} +";
        let w = project("package.json", &format!("{script}; put {file} 1"));
        let plan = w.rpc("plan-cleanup --repo repo --idle 999w --stale 0s");
        has(&plan["steps"][0], json!({ "deletedForGood": ["node_modules"], "keptInTrash": [] }));
        w.backdate("tree");
        w.write(format!("tree/{file}"), "2");
        let plan = w.rpc("plan-cleanup --repo repo --idle 999w --stale 1d");
        assert_eq!(plan["steps"] == json!([]), is_a_build, "{file}: {plan:#}");
    }
}

#[test]
fn a_later_build_by_cargo_does_not_adopt_what_was_saved_in_the_folder_of_a_unit() {
    let saved = ".fingerprint/a-0123456789abcdef/notes.txt build/a-0123456789abcdef/runs/1.csv";
    let script = format!("for file in {saved}; do put target/debug/$file 1; done; unit a 0123456789abcdef");
    assert_eq!(survivors(&project("Cargo.toml", &script)).1.replace("target/debug/", ""), saved);
}
