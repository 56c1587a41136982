//! Agents that work in a worktree where no process of theirs stands, and those that keep no list of live sessions.

use std::sync::atomic::Ordering::SeqCst;

use super::model::{ANSWER, Tools};
use super::stage::{self, Stage};
use super::{claude, codex, live, world_with};
use crate::support::*;

const PANE: &str = "own:";

impl Stage {
    #[track_caller]
    fn refuses(&self, dir: &str, words: &str) {
        self.until(PANE, words, || {
            self.0.remove(&format!("{dir} --force --dry-run"))["refused"].to_string().contains(words)
        });
        assert_eq!(self.0.remove(&format!("{dir} --force"))["removed"], json!([]));
    }

    #[track_caller]
    fn frees(&self, dir: &str) {
        self.until(PANE, "the worktree is free", || {
            self.0.remove(&format!("{dir} --force --dry-run"))["refused"] == json!([])
        });
    }

    #[track_caller]
    fn shows(&self, state: &str, last_message: Option<&str>) {
        let expected = [json!([format!("AGENT_STATE_{state}")]), json!([last_message])];
        self.until(PANE, &format!("{expected:?}"), || {
            let rows = json!(live(&self.0));
            ["state", "lastMessage"].map(|field| each(&rows, field)) == expected
        });
    }

    fn takes_prompts(&self) {
        self.until(PANE, "it takes a prompt", || self.screen(PANE).contains("? for shortcuts"));
    }

    /// The one worktree that has been made in this folder.
    fn made_in(&self, folder: &str) -> String {
        let find = || {
            self.0.sh(&format!(
                "git -C repo worktree list --porcelain | sed -n '\\|/{folder}/|s/^worktree //p'"
            ))
        };
        self.until(PANE, "the worktree is made", || !find().is_empty());
        find()
    }
}

#[test]
fn a_subagent_of_claude_code() {
    if !stage::enter() {
        return;
    }
    let cli = claude();
    let (w, model) = world_with(cli.tools, cli.set_up);
    let stage = Stage(w);
    stage.open("own", &format!("claude {}", cli.flags));
    stage.takes_prompts();
    let task = json!({ "description": "Side work", "prompt": "please-wait", "subagent_type": "general-purpose", "isolation": "worktree" });
    *model.call.lock().unwrap() = json!({ "name": "Agent", "input": task });
    stage.say(PANE, "please-call");
    let (w, dir) = (&stage.0, stage.made_in(".claude/worktrees"));
    stage.until(PANE, "the subagent works", || model.is_waiting.load(SeqCst));
    stage.refuses(&dir, "is working here, with its subagent agent-");
    let subagent = w.get(&dir)["worktree"]["sessions"][0]["subagents"][0].clone();
    has(&subagent, json!({ "title": "Side work", "directory": dir }));

    // Claude Code itself removes a worktree in which nothing has changed.
    w.write(format!("{dir}/made"), "");
    model.is_waiting.store(false, SeqCst);
    stage.frees(&dir);
    stage.shows("IDLE", Some(ANSWER));

    let to = subagent["id"].as_str().unwrap().strip_prefix("agent-").unwrap();
    let message = json!({ "to": to, "summary": "More", "message": "please-wait" });
    *model.call.lock().unwrap() = json!({ "name": "SendMessage", "input": message });
    stage.say(PANE, "please-call-again");
    stage.until(PANE, "the subagent works again", || model.is_waiting.load(SeqCst));
    stage.refuses(&dir, "with its subagent");

    let first = live(w)[0]["id"].clone();
    stage.say(PANE, "/background");
    stage.until(PANE, "a job has taken over", || matches!(&live(w)[..], [only] if only["id"] != first));
    stage.refuses(&dir, "with its subagent");
    stage.open("again", "komrad attach main");
    stage.until("again:", "it is on the screen", || stage.screen("again:").contains("please-call-again"));
    mentions(w.run_in("repo", "stop main").stdout, "Stopped the claude session");
    stage.frees(&dir);
}

#[test]
fn a_worktree_that_a_codex_turn_made_seen_from_its_sandbox() {
    if !stage::enter() {
        return;
    }
    let cli = codex();
    let (w, model) = world_with(cli.tools, cli.set_up);
    let stage = Stage(w);
    stage.open("own", "codex");
    stage.takes_prompts();
    *model.call.lock().unwrap() =
        json!({ "name": "create_worktree", "namespace": "mcp__codex_tui", "input": { "allowAsync": true } });
    stage.say(PANE, "please-call");
    let (w, dir) = (&stage.0, stage.made_in(".codex/worktrees"));
    stage.refuses(&dir, "the codex session");
    stage.shows("IDLE", Some(ANSWER));

    let komrad = w.path("bin/komrad");
    let script =
        format!("{komrad} check --removable {dir}; {komrad} check --removable ../tree; echo status=$?");
    *model.call.lock().unwrap() =
        json!({ "name": "exec_command", "input": { "cmd": script, "yield_time_ms": 30_000 } });
    stage.say(PANE, "please-call-again");
    stage.until(PANE, "the command ends", || model.has_heard("Process exited"));
    // Some systems let no sandbox start inside the test's namespaces.
    if !lacks("Codex's sandbox", !model.has_heard("bwrap:")) {
        for words in ["is working here", "komrad runs in a sandbox", "status=3"] {
            assert!(model.has_heard(words), "{words}");
        }
    }
    stage.shows("IDLE", Some(ANSWER));

    *model.call.lock().unwrap() = json!({ "name": "spawn_agent", "namespace": "multi_agent_v1", "input": { "message": "please-wait" } });
    stage.say(PANE, "please-call-once-more");
    stage.until(PANE, "the subagent works", || model.is_waiting.load(SeqCst));
    w.sh("tmux -L komrad kill-session -t own");
    stage.shows("THINKING", None);
    assert_eq!(live(w)[0]["subagents"].as_array().map(Vec::len), Some(1));
    stage.until(PANE, "it is stopped", || {
        w.run_in("repo", "stop main").stdout.contains("Stopped the codex session")
    });
    stage.frees(&dir);
}

#[test]
fn an_opencode_server() {
    if !stage::enter() {
        return;
    }
    let shell = json!({ "name": "bash", "input": { "command": "touch made", "description": "Make a file" } });
    let (w, model) = world_with(Tools { shell, ..Tools::default() }, |w, url| {
        let options = json!({ "baseURL": format!("{url}/v1"), "apiKey": "none" });
        let config = json!({
            "autoupdate": false, "share": "disabled", "model": "anthropic/claude-sonnet-4-5",
            "permission": { "bash": "ask" }, "provider": { "anthropic": { "options": options } },
        });
        w.write("home/.config/opencode/opencode.json", config.to_string());
        w.set("OPENCODE_DISABLE_MODELS_FETCH", "1");
        w.set("OPENCODE_DISABLE_DEFAULT_PLUGINS", "1");
        w.set("npm_config_offline", "true");
    });
    let stage = Stage(w);
    let w = &stage.0;
    stage.open("own", "opencode serve --port 4096");
    stage.until(PANE, "it listens", || stage.screen(PANE).contains("listening"));
    let post = |path: &str, dir: &str, body: Value| -> Value {
        let curl = "curl -sSf --max-time 90 -H content-type:application/json";
        serde_json::from_str(
            &w.sh(&format!("{curl} -d '{body}' 'http://127.0.0.1:4096/{path}?directory={dir}'")),
        )
        .unwrap_or_default()
    };
    post("experimental/worktree", &w.path("repo"), json!({}));
    let dir = stage.made_in("opencode/worktree");
    stage.until(PANE, "it is checked out", || w.exists(format!("{dir}/src/lib.py")));
    let id = post("session", &dir, json!({}))["id"].as_str().unwrap().to_owned();
    let say = |text| {
        post(
            &format!("session/{id}/prompt_async"),
            &dir,
            json!({ "parts": [{ "type": "text", "text": text }] }),
        )
    };

    say("please-wait");
    stage.until(PANE, "it works", || model.is_waiting.load(SeqCst));
    stage.refuses(&dir, &format!("the opencode session {id} is working here"));
    model.is_waiting.store(false, SeqCst);
    stage.frees(&dir);

    say("please-touch");
    stage.shows("WAITING", Some("bash: touch made"));
    stage.kill_all();
    stage.frees(&dir);
    has(
        &w.get(&dir)["worktree"]["sessions"][0],
        json!({ "live": false, "resume": format!("opencode --session {id}") }),
    );
}

#[test]
fn gemini_cli() {
    if !stage::enter() {
        return;
    }
    let shell = json!({ "name": "run_shell_command", "input": { "command": "touch made" } });
    let (w, model) = world_with(Tools { shell, ..Tools::default() }, |w, url| {
        let settings = json!({
            "general": { "enableAutoUpdate": false, "enableAutoUpdateNotification": false },
            "privacy": { "usageStatisticsEnabled": false }, "model": { "name": "gemini-2.5-flash" },
            "security": { "auth": { "selectedType": "gemini-api-key" }, "folderTrust": { "enabled": false } },
        });
        w.write("home/.gemini/settings.json", settings.to_string());
        w.set("GEMINI_API_KEY", "none");
        w.set("GOOGLE_GEMINI_BASE_URL", url);
        w.configure("workflows.default.command = 'gemini'");
    });
    let stage = Stage(w);
    let w = &stage.0;
    let agent = w.run_in("repo", "start task --json -- please-touch").json()["agent"].clone();
    let pane = format!("agent-{}:", agent["id"].as_str().unwrap());
    stage.shows("WAITING", Some("run_shell_command: touch made"));
    stage.until(&pane, "it asks", || stage.screen(&pane).contains("Allow once"));
    stage.press(&pane, "Enter");
    stage.shows("IDLE", Some(ANSWER));
    stage.say(&pane, "please-wait");
    stage.until(&pane, "it works", || model.is_waiting.load(SeqCst));
    stage.shows("THINKING", None);
    let id = live(w)[0]["id"].clone();
    assert_eq!(w.run_in("repo", "stop task").code, Some(0));
    assert_eq!(live(w), [] as [Value; 0]);

    stage.open("own", "komrad attach task");
    stage.until(PANE, "it is resumed", || {
        stage.screen(PANE).contains("please-touch") && each(&json!(live(w)), "id") == json!([id])
    });
}
