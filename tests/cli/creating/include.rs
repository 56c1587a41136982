//! `.worktreeinclude`.

use crate::support::*;

fn with_local_files() -> World {
    let w = World::new();
    w.sh("cd repo; put .env 1; put scratch/dev.pem key; put scratch/notes.txt 1; put untracked.txt 1; chmod 600 scratch/dev.pem");
    w
}

#[test]
fn the_list_reads_the_same_however_it_was_saved() {
    let w = with_local_files();
    let utf16 = |text: &str| text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<u8>>();
    let lists = [
        b".env\nscratch/*.pem\nuntracked.txt\n".to_vec(),
        "\u{feff}.env\r\n\r\n# keys\r\nscratch/*.pem".into(),
        b"  ./.env \t\r/scratch/*\r!notes.txt\r".to_vec(),
        br".\.env".iter().chain(b"\r\nscratch\\dev.pem").copied().collect(),
        utf16("\u{feff}.env\r\n*.pem\r\n"),
    ];
    for (number, list) in lists.iter().enumerate() {
        w.write("repo/.worktreeinclude", list);
        let dir = w.made(&format!("b{number}")).dir;
        assert_eq!(
            w.sh_in(&dir, "git ls-files -o; find scratch -perm 600"),
            ".env\nscratch/dev.pem\nscratch/dev.pem"
        );
    }
}

#[test]
fn a_path_outside_the_repository_is_refused_by_name() {
    let w = with_local_files();
    for line in
        ["../tree/a.txt", "scratch/../../x", "~/.gitconfig", r"C:\keys\dev.pem", &w.path("home/.gitconfig")]
    {
        w.write("repo/.worktreeinclude", format!(".env\n{line}\n"));
        mentions(w.refuses_to_make("one"), &format!("line 2: '{line}' is outside the repository"));
    }
    assert_eq!(w.sh("git -C repo branch --list one"), "");
}

#[test]
fn a_branch_can_neither_ask_for_a_file_nor_redirect_or_expose_one() {
    let w = with_local_files();
    w.sh(r#"mkdir elsewhere; cd tree; put .worktreeinclude .env; commit; git branch asks
        put .gitignore ''; ln -s "$ROOT/elsewhere" scratch; commit; git branch redirects"#);
    assert_eq!(w.extras(&w.made("asks").dir), "");
    w.write("repo/.worktreeinclude", ".env\nscratch/\n");
    let made = w.made("redirects");
    assert_eq!((w.extras(&made.dir), w.sh("ls elsewhere")), (String::new(), String::new()));
    mentions(made.notes, "would not be an ignored file");
}

#[test]
fn a_link_still_leads_to_its_file() {
    let w = with_local_files();
    w.sh(r#"put shared outside; cd repo; put .worktreeinclude $'.env\nscratch/to-*'; cd scratch
        ln -s ../../shared to-outside; ln -s dev.pem to-left; ln -s ../.env to-copied; ln -s "$ROOT/repo/a.txt" to-tracked"#);
    let script = "echo own | tee .env > a.txt; cd scratch; cat to-outside to-left to-copied to-tracked";
    let dir = w.made("one").dir;
    has(&w.get(&dir), json!({ "risks": [] }));
    assert_eq!(w.sh_in(&dir, script), "outside\nkey\nown\nown");
}

#[test]
fn setup_adds_what_is_missing_and_overwrites_nothing() {
    let w = with_local_files();
    w.sh("put repo/.worktreeinclude $'.env\nscratch/'; put tree/.env mine; put tree/scratch/notes.txt mine");
    assert_eq!(w.run_in("repo", "setup feature").code, Some(0));
    assert_eq!(w.sh("cd tree; cat .env scratch/notes.txt scratch/dev.pem"), "mine\nmine\nkey");
}

#[test]
fn other_worktrees_and_dependencies_are_not_copied_as_plain_files() {
    let w = with_local_files();
    w.sh("cd repo; put .worktreeinclude '*'; installed . tool; git worktree add -q .claude/worktrees/inner");
    assert_eq!(w.extras(&w.made("one --bare").dir), "!! .env\n!! scratch/");
}

#[test]
fn a_key_beside_cargos_builds_is_copied_and_no_build_is() {
    let w = World::with_cargo_project();
    w.sh("cd repo; put target/deploy/key.json 1; put .worktreeinclude $'target/\ntarget/debug/\ntarget/deploy/*.json'");
    let dir = w.made("one").dir;
    assert_eq!(w.sh_in(&dir, "ls target/deploy; find target -name 'shop*'"), "key.json");
    mentions(w.sh_in(&dir, "ls target/debug/deps"), "fetched");
}
