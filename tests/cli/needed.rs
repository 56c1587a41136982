//! What stays because something else still needs it.

use crate::support::*;

impl World {
    /// The branches that are left after a clean-up.
    fn branches_after_clean(&self) -> String {
        self.rpc("apply-cleanup --repo repo --idle 0s");
        self.sh("git -C repo branch --format='%(refname:short)' | xargs")
    }
}

#[test]
fn a_branch_stays_while_open_work_is_stacked_on_it() {
    let merge = "git merge -q --no-ff feature; git push -q origin main";
    let forward = "git merge -q feature; git push -q origin main";
    let upper = |start: &str| {
        format!("git worktree add -q -b upper ../upper {start}; (cd ../upper; put u 1; commit)")
    };
    let review = "(cd ../tree; put c 2; git commit -qa --amend --no-edit)";
    let table = [
        (format!("{}; squash", upper("feature")), true),
        (format!("{}; {merge}", upper("feature")), true),
        (format!("{}; {review}; squash", upper("$(git rev-parse feature)")), true),
        (format!("{}; git branch -qu feature upper; squash", upper("main")), true),
        ("git worktree add -q -b upper ../upper feature; put ../upper/u 1; squash".into(), true),
        (format!("{merge}; {}", upper("main")), false),
        (format!("{forward}; {}", upper("main")), false),
        (format!("{}; squash; git -C ../upper rebase -q --onto main feature", upper("feature")), false),
        (format!("git branch upper feature; {review}; squash"), false),
    ];
    for (script, stays) in table {
        let w = World::new();
        w.sh(&format!("cd tree; put c 1; commit; cd ../repo; {script}"));
        assert_eq!(
            w.branches_after_clean(),
            if stays { "feature main upper" } else { "main upper" },
            "{script}"
        );
        assert!(!w.exists("tree"), "{script}");
    }
}

#[test]
fn a_stack_that_has_landed_goes_in_one_clean() {
    for w in [Some(World::new()), World::with_reftable()].into_iter().flatten() {
        w.sh("cd tree; put c 1; commit; git worktree add -q --track -b upper ../upper feature
              cd ../upper; put u 1; commit; git branch staging; cd ../repo; squash");
        let branches = w.rpc("list-branches --repo repo")["branches"].clone();
        mentions(&branches[0]["staysBecause"], "upper is stacked on it");
        w.sh("cd repo; squash upper");
        assert_eq!(w.branches_after_clean(), "main staging");
    }
}

#[test]
fn a_config_behind_a_broken_link_is_an_error() {
    for link in [".config/komrad/config.toml", ".config/komrad", ".config"] {
        let w = World::new();
        w.sh(&format!("cd home; mkdir -p $(dirname {link}); ln -s moved {link}"));
        mentions(
            w.fails("invalid_argument", "apply-cleanup --repo repo"),
            &format!("{link} is a link to moved"),
        );
    }
}

#[test]
fn keep_takes_a_branch_with_the_name_of_its_remote() {
    let w = World::new();
    w.configure("keep = ['corp/feature', 'env/']");
    w.sh("cd repo; git remote rename origin corp; git branch env/eu; git branch other");
    assert_eq!(w.branches_after_clean(), "env/eu feature main");
}

/// The messages of the risks of `tree`, which are all `in-use`.
fn uses(w: &World) -> String {
    let risks = w.get("tree")["risks"].clone();
    assert!(each(&risks, "kind").as_array().unwrap().iter().all(|kind| kind == "in-use"), "{risks}");
    each(&risks, "message").as_array().unwrap().iter().map(|message| message.as_str().unwrap()).collect()
}

#[test]
fn what_leads_into_a_worktree_keeps_it() {
    let w = World::new();
    w.sh("put repo/packages/web/package.json {}; put repo/api/pyproject.toml 1; git clone -q repo other");
    w.get("other");
    let site = "lib/python3.12/site-packages";
    let link = |path: &str| (path.to_owned(), format!("ln -s $ROOT/tree/src {path}"));
    let through = |path: &str, end: &str| {
        let links = format!(
            "ln -sfn $ROOT/other tree/node_modules/elsewhere; ln -s $ROOT/tree/node_modules/{end} {path}"
        );
        (path.to_owned(), format!("mkdir -p tree/node_modules; {links}"))
    };
    let file = |path: &str, text: &str| (path.to_owned(), format!("put {path} \"{text}\""));
    let url = |editable| {
        format!(r#"{{\"url\": \"file://$ROOT/tr%65e\", \"dir_info\": {{\"editable\": {editable}}}}}"#)
    };
    let table = [
        (link("repo/.git/hooks/pre-push"), "git hook"),
        (file("repo/.git/hooks/pre-commit", "INSTALL_PYTHON=$ROOT/tree/a.txt"), "git hook"),
        (file("repo/.git/hooks/pre-commit", "exec ../tree/a.txt"), "git hook"),
        (file("repo/.git/hooks/pre-commit", r". \$(dirname \$0)/../../../tree/a.txt"), "git hook"),
        (file("repo/.git/hooks/pre-commit", "exec ./a.txt tree/a.txt"), ""),
        (link("repo/node_modules/@shop/ui"), "linked package"),
        (link("lib/node_modules/ui"), "linked package"),
        (link("repo/packages/web/node_modules/ui"), "linked package"),
        (link("repo/packages/web/shared"), "symlink"),
        (link("other/node_modules/ui"), "linked package"),
        (file(&format!("repo/api/.venv/{site}/shop.pth"), "$ROOT/tree/src"), "editable"),
        (file(&format!("home/.virtualenvs/a/{site}/shop.pth"), "$ROOT/tree/src"), "editable"),
        (link("home/.zshrc"), "symlink"),
        (link("home/.config/systemd/user/shop.service"), "symlink"),
        (link("home/.config/yarn/link/ui"), "linked package"),
        (link("home/.claude/skills/review"), "symlink"),
        (link("repo/.git/hooks/pre-commit.d/lint.sh"), "git hook"),
        (link("repo/node_modules/.bin/tool"), "command"),
        (file("home/.config/git/config", "[alias]\n z = !$ROOT/tree/a.txt"), "setting"),
        (file("home/.config/git/config", "[commit]\n template = ../../../tree/a.txt"), "setting"),
        (through("repo/.env", "elsewhere/a.txt"), "symlink"),
        (through("repo/node_modules/ui", "elsewhere"), "linked package"),
        (file("home/bin/tool", "#!/bin/sh\nexec \\$HOME/../tree/a.txt"), "command"),
        (file("home/.config/git/config", "[merge \\\"x\\\"]\n driver = $ROOT/tree/a.txt %A"), "setting"),
        (link("home/.local/bin/tool"), "command"),
        (file(&format!("repo/.venv/{site}/shop.pth"), "$ROOT/tree/src"), "editable"),
        (file(&format!("home/.local/{site}/shop.egg-link"), "$ROOT/tree"), "editable"),
        (
            file(
                &format!("home/.local/share/uv/tools/a/{site}/__editable___a_finder.py"),
                "M = {'a': '$ROOT/tree/src'}",
            ),
            "editable",
        ),
        (
            file(&format!("home/.local/pipx/venvs/a/{site}/a-1.dist-info/direct_url.json"), &url(true)),
            "editable",
        ),
        (file("repo/venv/pyvenv.cfg", "home = $ROOT/tree/src"), "interpreter"),
        (file(&format!("repo/.venv/{site}/b-1.dist-info/direct_url.json"), &url(false)), ""),
        (file("repo/.git/hooks/pre-commit", "# installed from $ROOT/tree"), ""),
        (file("repo/.git/hooks/pre-commit", "$ROOT/tree/gone $ROOT/tree2"), ""),
        (link("tree/node_modules/own"), ""),
    ];
    for ((path, script), words) in table {
        w.sh(&format!("mkdir -p tree2 $(dirname {path}); {script}"));
        let said = uses(&w);
        assert_eq!(
            (said.contains(words), said.contains(&path)),
            (true, !words.is_empty()),
            "{script}: {said}"
        );
        assert_eq!(said.is_empty(), words.is_empty(), "{script}: {said}");
        w.sh(&format!("rm {path}"));
    }
    for (hooks, counts) in [("$ROOT/tree/src", true), ("../tree/src", true), ("src", false)] {
        w.sh(&format!("git -C repo config core.hooksPath {hooks}"));
        assert_eq!(uses(&w).contains("core.hooksPath"), counts, "{hooks}");
    }
    w.sh("cd repo; git config extensions.worktreeConfig true; git -C ../tree config --worktree core.hooksPath src");
    assert_eq!(uses(&w), "");
    w.sh("git -C repo config --worktree core.hooksPath ../tree/src");
    assert!(uses(&w).contains("config --worktree"));
}

#[test]
fn finished_worktrees_that_lead_into_each_other_go_in_one_clean() {
    let w = World::new();
    w.sh("cd repo; git worktree add -q ../upper; git worktree add -q ../top; cd ..; mkdir {upper,top}/node_modules
          ln -s ../../tree upper/node_modules/a; ln -s ../../upper top/node_modules/b");
    let plan = w.rpc("plan-cleanup --repo repo --idle 0s");
    assert_eq!(each(&plan["steps"], "action").to_string().matches("remove-worktree").count(), 3);
    assert_eq!(w.branches_after_clean(), "main");
}

#[test]
fn a_program_or_a_script_that_runs_from_a_worktree_keeps_it() {
    let w = World::new();
    w.sh(
        "cd tree; cp $(command -v bash) server; put job.sh 'touch started; read'; commit; cd ../repo; squash",
    );
    let table = [
        ("tree/server -c 'touch started; read'", "server"),
        ("bash tree/job.sh", "job.sh"),
        ("bash -c 'touch started; read' tree/job.sh", ""),
    ];
    for (line, file) in table {
        w.sh("rm -f started");
        let mut child = w
            .command("sh")
            .args(["-c", &format!("exec {line}")])
            .stdin(std::process::Stdio::piped())
            .spawn()
            .unwrap();
        eventually("it runs", || w.exists("started"));
        let said = uses(&w);
        child.wait().unwrap();
        assert_eq!((said.contains(file), said.is_empty()), (true, file.is_empty()), "{line}: {said}");
    }
}

#[test]
fn a_sandbox_cannot_tell_who_is_in_a_worktree_that_it_shares() {
    let w = World::new();
    let Some(unshare) = w.sandbox() else { return };
    let code = |line: &str| w.sh(&format!("{unshare} sh -c '{line}' > /dev/null 2>&1 && echo 0 || echo $?"));
    assert_eq!([code("$KOMRAD check --finished tree"), code("$KOMRAD remove tree --force")], ["3", "1"]);
    w.sh("git -C repo worktree lock --reason 'claude agent a (pid 4000000)' ../tree");
    assert_eq!(code("$KOMRAD remove tree --allow in-use"), "1");
    w.sh("git -C repo worktree unlock ../tree; mkdir own");
    assert_eq!(code("$KOMRAD remove tree --allow in-use"), "0");
    let private =
        "mount -t tmpfs none own; git -C repo worktree add ../own/a; $KOMRAD check --finished own/a";
    assert_eq!(code(private), "0");
}

#[test]
fn a_registration_stays_until_it_is_idle_and_its_disk_is_there() {
    let w = World::new();
    let stays = || each(&w.rpc("plan-cleanup --repo repo")["staying"], "staysBecause").to_string();
    w.sh("rm -r tree");
    mentions(stays(), "finished, but used");
    w.backdate("repo/.git/worktrees");
    assert_eq!(w.branches_after_clean(), "main");

    w.sh("mkdir mnt");
    if lacks("mount namespaces", w.sh("unshare -rm true && echo yes || true") == "yes") {
        return;
    }
    w.sh("unshare -rm sh -ec 'mount -t tmpfs none mnt; git -C repo worktree add -q ../mnt/a'");
    w.backdate("repo/.git/worktrees");
    mentions(stays(), "shows no deletion");
    w.sh("rmdir mnt; mkdir mnt");
    mentions(stays(), "not the one that it was in");
    mentions(
        w.sh("unshare -rm sh -ec 'mount --bind repo repo; $KOMRAD rpc plan-cleanup --repo repo'"),
        "mounted here without",
    );
}
