//! Stories with the real coding agents, offline. `.ci/agent-clis` installs and runs them.

mod elsewhere;
mod model;
mod stage;

use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;

use self::model::{ANSWER, Model, Tools};
use self::stage::Stage;
use crate::support::*;

struct Cli {
    name: &'static str,
    flags: &'static str,
    /// Its own flag for working in a new worktree.
    in_worktree: &'static str,
    install: &'static str,
    tools: Tools,
    /// Points it at the model, and answers the questions of a first run.
    set_up: fn(&mut World, &str),
}

#[test]
fn claude_code() {
    story(claude());
}

#[test]
fn codex_cli() {
    story(codex());
}

fn claude() -> Cli {
    let shell = json!({ "name": "Bash", "input": { "command": "touch made", "description": "Make a file" } });
    let list_sessions = json!({ "name": "mcp__plugin_komrad_komrad__list_sessions", "input": {} });
    Cli {
        name: "claude",
        flags: "--permission-mode manual",
        in_worktree: "--worktree own",
        install: "install",
        tools: Tools {
            shell,
            list_sessions,
            write: json!({ "name": "Write", "input": { "file_path": "FILE", "content": "mine" } }),
        },
        set_up: |w, url| {
            w.set("ANTHROPIC_BASE_URL", url);
            w.set("ANTHROPIC_AUTH_TOKEN", "none");
            w.set("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1");
            let trusted = json!({ w.path("repo"): { "hasTrustDialogAccepted": true } });
            w.write(
                "home/.claude.json",
                json!({ "hasCompletedOnboarding": true, "projects": trusted }).to_string(),
            );
        },
    }
}

fn codex() -> Cli {
    let input = json!({ "cmd": "touch made", "sandbox_permissions": "require_escalated", "justification": "Make a file" });
    let patch = "apply_patch <<'END'\n*** Begin Patch\n*** Add File: FILE\n+mine\n*** End Patch\nEND";
    let list_sessions = json!({ "name": "list_sessions", "namespace": "mcp__komrad", "input": {} });
    Cli {
        name: "codex",
        flags: "",
        in_worktree: "--worktree",
        install: "add",
        tools: Tools {
            shell: json!({ "name": "exec_command", "input": input }),
            list_sessions,
            write: json!({ "name": "exec_command", "input": { "cmd": patch } }),
        },
        set_up: |w, url| {
            let config = format!(
                "model = 'stand-in'\nmodel_provider = 'local'\ncheck_for_update_on_startup = false\nanalytics.enabled = false\n\
                 model_providers.local = {{ name = 'local', base_url = '{url}/v1', wire_api = 'responses' }}\n\
                 [projects.'{}']\ntrust_level = 'trusted'\n",
                w.path("repo")
            );
            w.write("home/.codex/config.toml", config);
        },
    }
}

#[test]
fn copilot_cli() {
    let shell = json!({ "name": "bash", "input": { "command": "touch made", "description": "Make a file" } });
    story(Cli {
        name: "copilot",
        flags: "",
        in_worktree: "--worktree own",
        install: "install",
        tools: Tools {
            shell,
            list_sessions: json!({ "name": "komrad-list_sessions", "input": {} }),
            write: json!({ "name": "create", "input": { "path": "FILE", "file_text": "mine" } }),
        },
        set_up: |w, url| {
            w.set("COPILOT_OFFLINE", "true");
            w.set("COPILOT_PROVIDER_TYPE", "anthropic");
            w.set("COPILOT_PROVIDER_BASE_URL", url);
            w.set("COPILOT_PROVIDER_API_KEY", "none");
            w.set("COPILOT_MODEL", "claude-sonnet-4.5");
            w.write("home/.copilot/config.json", json!({ "trustedFolders": [w.root] }).to_string());
        },
    });
}

fn world_with(tools: Tools, set_up: fn(&mut World, &str)) -> (World, Arc<Model>) {
    let (mut w, model) = (World::new(), Model::serve(tools));
    set_up(&mut w, &model.url);
    w.set("SHELL", "/bin/bash");
    w.set("TMPDIR", w.path("tmp"));
    let [programs, path] = ["KOMRAD_AGENT_CLIS", "PATH"].map(|name| std::env::var(name).unwrap());
    w.set("PATH", format!("{}:{programs}:{path}", w.path("bin")));
    w.sh(r#"mkdir bin tmp; ln -s "$KOMRAD" bin/komrad"#);
    (w, model)
}

fn story(Cli { name, flags, in_worktree, install, tools, set_up }: Cli) {
    if !stage::enter() {
        return;
    }
    let (w, model) = world_with(tools, set_up);
    w.configure(&format!("workflows.default.command = '{name} {flags}'"));
    w.sh(&format!(
        "{name} plugin marketplace add '{}'; {name} plugin {install} komrad@komrad",
        env!("CARGO_MANIFEST_DIR")
    ));
    let stage = Stage(w);
    let dir = in_its_own_worktree(&stage, &model, &format!("{name} {flags} {in_worktree}"));
    beside_it(&stage, &model, &dir);
    after_a_kill(&stage, &dir, name);
    as_an_agent(&stage, &model);
}

fn live(w: &World) -> Vec<Value> {
    let listing = w.rpc("list-sessions");
    listing["sessions"].as_array().unwrap().iter().filter(|row| row["live"] == true).cloned().collect()
}

/// komrad has only its records to go by. Gives the worktree.
fn in_its_own_worktree(stage: &Stage, model: &Model, command: &str) -> String {
    let (w, pane) = (&stage.0, "own:");
    stage.open("own", command);
    let becomes = |state: &str| {
        stage
            .until(pane, state, || each(&json!(live(w)), "state") == json!([format!("AGENT_STATE_{state}")]));
    };
    let is_ready =
        || ["? for shortcuts", "/ commands"].iter().any(|words| stage.screen(pane).contains(words));
    stage.until(pane, "it takes a prompt", is_ready);
    becomes("IDLE");
    let dir = live(w)[0]["worktree"].as_str().unwrap().to_owned();
    assert_ne!(dir, w.path("repo"));
    let is_kept = || mentions(&w.remove(&format!("{dir} --force"))["refused"][0]["reason"], "session");
    is_kept();

    stage.say(pane, "please-touch");
    becomes("WAITING");
    stage.until(pane, "it is known what it asks", || {
        live(w)[0]["lastMessage"].to_string().contains(": touch made")
    });
    stage.press(pane, "Enter");
    stage.until(pane, "it answers", || stage.screen(pane).contains(ANSWER));
    becomes("IDLE");
    stage.until(pane, "its answer is known", || live(w)[0]["lastMessage"] == ANSWER);

    w.write("tree/shared.txt", "theirs\n");
    *model.file.lock().unwrap() = format!("{dir}/shared.txt");
    let asks = [
        ("please-look", "the MCP server answers", "sharesWithLive"),
        ("please-edit", "the hook names the neighbour", "(branch feature) also changes"),
    ];
    for (prompt, what, words) in asks {
        stage.say(pane, prompt);
        stage.until(pane, what, || {
            if live(w)[0]["state"] == "AGENT_STATE_WAITING" {
                stage.press(pane, "Enter");
            }
            model.has_heard(words)
        });
        becomes("IDLE");
    }
    stage.say(pane, "please-wait");
    becomes("THINKING");
    is_kept();
    assert!(!model.has_heard("live in this worktree"), "it is alone");
    dir
}

/// A second session hears of the first from the hook, and stopping it leaves the first at work.
fn beside_it(stage: &Stage, model: &Model, dir: &str) {
    let (w, first) = (&stage.0, live(&stage.0)[0]["id"].clone());
    let agent = w.request("create-agent", json!({ "dir": dir, "prompt": "--hello" }))["agent"].clone();
    let (id, pane) = (agent["id"].as_str().unwrap(), format!("agent-{}:", agent["id"].as_str().unwrap()));
    stage.until(&pane, "the hook's note reaches the model", || {
        model.has_heard("another session is live in this worktree")
    });
    assert!(model.has_heard("--hello"));
    assert_eq!(w.run(&format!("stop {id}")).code, Some(0));
    let first = live(w).into_iter().find(|row| row["id"] == first).unwrap();
    has(&first, json!({ "state": "AGENT_STATE_THINKING" }));
}

fn after_a_kill(stage: &Stage, dir: &str, name: &str) {
    stage.kill_all();
    stage.until("own:", "all have ended", || live(&stage.0).is_empty());
    let answer = stage.0.get(dir);
    has(&answer["worktree"]["sessions"][0], json!({ "provider": name, "live": false }));
    mentions(&answer["worktree"]["sessions"][0]["resume"], name);
    assert!(!each(&answer["risks"], "kind").to_string().contains("in-use"), "{answer:#}");
}

/// Started by komrad, stopped in the middle of a turn, and resumed.
fn as_an_agent(stage: &Stage, model: &Model) {
    let w = &stage.0;
    model.is_waiting.store(false, SeqCst);
    std::thread::sleep(std::time::Duration::from_millis(300));
    let agent = w.run_in("repo", "start task --json -- please-wait").json()["agent"].clone();
    let (id, pane) = (agent["id"].as_str().unwrap(), format!("agent-{}:", agent["id"].as_str().unwrap()));
    stage.until(&pane, "it works", || {
        model.is_waiting.load(SeqCst)
            && w.rpc(&format!("get-agent --id {id}"))["agent"]["state"] == "AGENT_STATE_THINKING"
    });
    let session = live(w)[0]["id"].clone();
    assert_eq!(w.run_in("repo", "stop task").code, Some(0));
    assert_eq!(live(w), [] as [Value; 0]);

    stage.open("again", "komrad attach task");
    stage.until("again:", "it is resumed", || each(&json!(live(w)), "id") == json!([session]));
    has(&live(w)[0], json!({ "worktree": agent["dir"] }));
}
