//! The user's set-up command.

use crate::support::*;

#[test]
fn the_repositorys_command_comes_before_the_workflows_and_its_output_is_shown() {
    let w = World::new();
    w.configure("[workflows.default]\nsetup = 'echo of the workflow'");
    mentions(w.made("one").notes, "\nof the workflow\n");
    w.sh(r#"git -C repo config komrad.setup 'echo "in $KOMRAD_WORKTREE"'"#);
    let made = w.made("two");
    assert_eq!(made.notes, format!("$ echo \"in $KOMRAD_WORKTREE\"\nin {}\n", made.dir));
    assert_eq!(w.made("two").notes, "");
}

#[test]
fn a_failed_one_is_tried_again_with_another_workflow() {
    let w = World::new();
    w.configure(
        "[workflows.default]\nsetup = 'echo no network; exit 7'\n[workflows.offline]\nsetup = 'touch .env'",
    );
    for _ in 0..2 {
        let error = w.refuses_to_make("one");
        mentions(&error, "is not ready, and `komrad setup");
        mentions(&error, ": no network; its output is in");
    }
    assert_eq!(w.extras(&w.made("one --workflow offline").dir), "!! .env");

    assert_eq!(w.run_in("repo", "start two").code, Some(1));
    let agent = &w.run_in("repo", "start two --workflow offline").code;
    assert_eq!(*agent, Some(0));
    let agents = w.rpc("list-agents")["agents"].clone();
    assert_eq!(each(&agents, "workflow"), json!(["offline"]));
    assert_eq!(w.extras(agents[0]["dir"].as_str().unwrap()), "!! .env");
}

#[test]
fn it_never_runs_in_another_worktrees_virtual_environment() {
    let Some(w) = World::with_python_project() else { return };
    w.sh(r#"git -C repo config komrad.setup 'echo "[$VIRTUAL_ENV] $PYTHONPATH ${PATH%%:*}" > .env'"#);
    let new = |arguments| {
        let script =
            format!(r#". .venv/bin/activate; PYTHONPATH=$PWD/src "$KOMRAD" new {arguments} 2> ../said"#);
        let dir = w.sh_in("repo", &script);
        w.sh(&format!("cat {dir}/.env said")).replace(&dir, "OWN")
    };
    let said = new("one");
    mentions(&said, "[OWN/.venv] OWN/src OWN/.venv/bin\n");
    mentions(&said, "run `. OWN/.venv/bin/activate`");
    mentions(new("two --bare"), "[] OWN/src OWN/.venv/bin\n");
}

#[test]
fn an_agent_never_runs_in_another_worktrees_virtual_environment() {
    let Some(w) = World::with_python_project().filter(|_| !lacks_program("tmux")) else { return };
    w.configure(
        r#"workflows.default.command = 'echo "$VIRTUAL_ENV $PYTHONPATH" > $ROOT/out; mv $ROOT/out $ROOT/seen; sleep 60'"#,
    );
    let script = r#". .venv/bin/activate; PYTHONPATH=$PWD/src:/elsewhere "$KOMRAD" start one > /dev/null 2>&1
        "$KOMRAD" path one"#;
    let dir = w.sh_in("repo", script);
    eventually("the agent starts", || w.exists("seen"));
    assert_eq!(w.sh("cat seen"), format!("{dir}/.venv {dir}/src:/elsewhere"));
}
