//! Renames, folders, modes, attributes and submodules merge as they would in a checkout.

use super::names;
use crate::support::*;

#[test]
fn renames_are_followed_on_either_side_and_on_the_base() {
    let w = World::new();
    w.scene(
        "cut mover; mv a.txt moved.txt; edit moved.txt 2 mover; work near a.txt 2; work far a.txt 25
        work before b.txt 2; cut same; edit b.txt 20 both; put other x; commit
        base; git mv b.txt c.txt; edit c.txt 20 both; advance; work after c.txt 2; work later c.txt 20",
    );
    w.foresees(&["after+before: c.txt", "later+same: c.txt", "mover+near: moved.txt"]);
}

#[test]
fn the_diff_algorithm_counts_where_it_does_for_git() {
    let w = World::new();
    w.scene(
        r"printf '%s\n' 2 3 2 4 4 1 3 2 1 > digits; advance
        cut one; printf '%s\n' 2 3 5 4 2 4 5 1 3 2 1 > digits; commit
        cut two; printf '%s\n' 2 3 2 1 1 4 4 1 3 2 1 4 > digits; commit",
    );
    w.foresees(&[]);
    w.sh("git -C repo config diff.algorithm patience; git -C repo worktree add -q --detach ../trial one");
    let said = w.sh("git -C trial merge two 2>&1 || true; git -C repo worktree remove --force ../trial");
    w.foresees(if said.contains("CONFLICT") { &["one+two: digits"] } else { &[] });
}

#[test]
fn folders_conflict_with_files_and_with_what_is_added_to_them() {
    let w = World::new();
    w.scene(
        "cut file; put docs file; cut folder; put docs/index.md folder; commit
        cut mover; git mv src lib; commit; cut adder; put src/new.py new",
    );
    w.foresees(&["adder+mover: lib/new.py", "file+folder: docs"]);
    w.scene("git config merge.directoryRenames true").foresees(&["file+folder: docs"]);
}

#[test]
fn a_folder_that_is_split_in_two_conflicts_without_any_file_doing_so() {
    let w = World::new();
    w.scene(
        "git mv a.txt b.txt src; git rm -q src/lib.py; advance
        cut adder; put src/new new; cut splitter; mkdir one two; mv src/a.txt one; mv src/b.txt two",
    );
    w.foresees(&["adder+splitter: src"]);
}

#[test]
fn symlinks_modes_and_odd_names_are_merged_as_git_would() {
    let w = World::with_init_options("--object-format=sha256");
    w.scene(
        r#"cut a; ln -s one link; chmod +x a.txt; put "$(printf 'new\n"line')" a; put run same; chmod +x run
        rm -r src; ln -s ../repo/src src
        cut b; ln -s two link; edit a.txt 2 b; put "$(printf 'new\n"line')" b; put run same
        cut c; rm b.txt; put b.txt/inner c; work d b.txt 2"#,
    );
    w.foresees(&["a+b: link new\n\"line run", "c+d: b.txt"]);
    if cfg!(target_os = "linux") {
        w.sh(r#"put "c/$(printf '\377')" c; put "d/$(printf '\377')" d; put "a/$(printf '\376')" a; chmod -x a/run"#);
        w.foresees(&["a+b: link new\n\"line", "c+d: b.txt \u{fffd}"]);
    }
}

#[test]
fn line_endings_and_built_in_merge_attributes_apply() {
    let w = World::new();
    w.scene(
        r#"cp a.txt src/log; cp a.txt whole; cp a.txt own; put src/.gitattributes 'log merge=union'
        put .gitattributes 'whole binary'; advance; put .git/info/attributes 'own merge=union'
        cut a; edit src/log 2 a; edit own 2 a; edit whole 2 a; edit a.txt 2 a; commit
        cut b; edit src/log 2 b; edit own 2 b; edit whole 25 b; edit a.txt 25 b; sed 's/$/\r/' a.txt > crlf; mv crlf a.txt"#,
    );
    w.foresees(&["a+b: a.txt whole"]);
    w.scene("git config core.autocrlf true").foresees(&["a+b: whole"]);
}

#[test]
fn a_conflict_in_a_file_that_a_filter_would_rewrite_is_unknown() {
    let w = World::new();
    w.scene(
        "git config filter.upper.clean 'tr a-z A-Z'; put .gitattributes '*.up filter=upper'; advance
        cut a; put x.up same; commit; cut b; put x.up same; cut c; put y.up alone",
    );
    mentions(&w.foresees(&["b?"])["unknown"][0]["reason"], "x.up");
}

#[test]
fn what_a_sparse_checkout_leaves_out_is_not_deleted() {
    let w = World::new();
    w.scene(
        "work a src/lib.py 1; cut sparse; edit src/lib.py 1 a; commit; git sparse-checkout set --sparse-index docs
        git reset -q --soft HEAD~; edit a.txt 2 sparse; test ! -e src; work b a.txt 2; work c src/lib.py 1",
    );
    let before = w.files("repo/.git");
    w.foresees(&["a+c: src/lib.py", "b+sparse: a.txt", "c+sparse: src/lib.py"]);
    assert!(w.files("repo/.git") == before);
}

#[test]
fn moves_of_a_submodule_conflict_unless_one_continues_the_other() {
    let w = World::new();
    w.scene(
        r#"git init -q ../sub; cd ../sub; commit zero; git checkout -qb side; commit side
        git checkout -qb one main; commit one; git checkout -qb two; commit two; git checkout -q main
        base; git submodule -q add "$ROOT/sub"; advance
        for at in one two side; do cut $at; git submodule -q update --init; git -C sub checkout -q origin/$at; done
        commit; cut messy; git submodule -q update --init; put sub/new x"#,
    );
    assert_eq!(names(&w.foresees(&["one+side: sub", "side+two: sub"])["order"]), ["one", "two", "side"]);
}
