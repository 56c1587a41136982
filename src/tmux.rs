//! Agents' panes, on a tmux server of komrad's own.
//!
//! tmux splits arguments at `;` and runs the `#(...)` in them, so a user's path or command reaches a
//! pane through the environment, and the arguments hold only text that komrad made.

use std::collections::HashMap;
use std::ffi::{OsStr, OsString};
use std::path::Path;
use std::time::Duration;

use bstr::ByteSlice;

use crate::error::{Code, Error, Result};
use crate::git::INHERITED;
use crate::model::Name;
use crate::model::text::shell_word;
use crate::os::process::{self, Child, Isolation, Output};
use crate::os::{Deadline, files};
use crate::store::Pane;

const PATIENCE: Duration = Duration::from_secs(10);

const START: &str = r#"cd "$KOMRAD_WORKTREE" && exec /bin/sh -c "$KOMRAD_COMMAND""#;

pub enum Screen {
    /// With the escape sequences for styles.
    Running(String),
    Exited {
        status: String,
        text: String,
    },
    Gone,
}

fn session(agent_id: &str) -> String {
    format!("agent-{agent_id}")
}

pub fn attach_command(agent_id: &str, pane: &Pane) -> String {
    format!("tmux -S {} attach -t {}", shell_word(&pane.socket), session(agent_id))
}

/// From `/`, so that a server which this starts holds no worktree open.
fn run(
    arguments: &[&OsStr],
    environment: Vec<(OsString, OsString)>,
    input: String,
    deadline: &Deadline,
) -> Result<Output> {
    let arguments = [&["-u".as_ref()], arguments].concat();
    let command =
        process::command(&process::find_program("tmux")?, &arguments).dir("/").full_env(environment);
    Child::start("tmux".into(), &command, input.into(), Isolation::Group, &deadline.at_most(PATIENCE))?
        .finish()
}

/// Each line stands alone: one that fails does not stop the rest. `None` if no server is running.
fn run_script(socket: &Name, script: String, deadline: &Deadline) -> Result<Option<Output>> {
    let arguments = ["-S".as_ref(), socket.as_ref(), "source-file".as_ref(), "-".as_ref()];
    let output = run(&arguments, Vec::new(), script, deadline)?;
    let absent = ["no server running", "No such file or directory", "server exited"];
    Ok((!absent.iter().any(|words| output.stderr.contains(words))).then_some(output))
}

fn failure(output: &Output) -> Error {
    Code::Unavailable.with(format!("tmux failed ({}): {}", output.status, output.stderr))
}

/// The caller's environment, less what ties it to one repository or one terminal.
pub fn agent_environment(agent_id: &str, dir: &Path) -> Vec<(OsString, OsString)> {
    let dropped =
        |name: &OsString| INHERITED.iter().chain(&["TMUX", "TMUX_PANE", "PWD"]).any(|known| name == known);
    let own = [("KOMRAD_AGENT".into(), agent_id.into()), ("KOMRAD_WORKTREE".into(), dir.into())];
    std::env::vars_os().filter(|(name, _)| !dropped(name)).chain(own).collect()
}

pub fn open(agent_id: &str, dir: &Path, command: &str, deadline: &Deadline) -> Result<Pane> {
    let mut environment = agent_environment(agent_id, dir);
    environment.push(("KOMRAD_COMMAND".into(), command.into()));
    // A pane would otherwise get the environment of whoever started the server.
    let is_plain = |name: &&str| name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
    let passed: Vec<&str> =
        environment.iter().filter_map(|(name, _)| name.to_str()).filter(is_plain).collect();
    let (passed, session) = (passed.join(" "), session(agent_id));
    // Only where windows that a person opens will start; `START` does the pane's own cd.
    let start_dir = if Name::new(dir).bytes().contains(&b'#') { "/".into() } else { dir.join(".") };

    let words = |text: &'static str| text.split(' ').map(OsStr::new);
    // The user's tmux.conf could restore old sessions or destroy unattached ones.
    let arguments: Vec<&OsStr> =
        words("-L komrad -f /dev/null set -g remain-on-exit on ; set -g update-environment")
            .chain([passed.as_ref()])
            .chain(words("; new-session -d -x 160 -y 50 -P -F #{pane_id}:#{socket_path} -s"))
            .chain([
                session.as_ref(),
                "-c".as_ref(),
                start_dir.as_os_str(),
                "/bin/sh".as_ref(),
                "-c".as_ref(),
                START.as_ref(),
            ])
            .collect();
    let mut attempts = 0;
    loop {
        let output = run(&arguments, environment.clone(), String::new(), deadline)?;
        if let Some((id, socket)) =
            output.stdout.trim_ascii_end().split_once_str(":").filter(|_| output.status.success())
        {
            return Ok(Pane { socket: Name::from_bytes(socket), id: id.to_str_lossy().into() });
        }
        // A server whose last session has just closed accepts a client, and then exits.
        attempts += 1;
        if attempts == 5 || !output.stderr.contains("server exited") {
            return Err(failure(&output));
        }
        std::thread::sleep(Duration::from_millis(50));
    }
}

/// Closes the agent's session, if it has one, and returns the process groups that were in it.
/// Without a `pane`, this covers a launch that was killed before it could record one.
pub fn close(agent_id: &str, pane: Option<&Pane>, deadline: &Deadline) -> Result<Vec<i32>> {
    let target = format!("={}:", session(agent_id));
    let server: [&OsStr; 2] =
        pane.map_or(["-L".as_ref(), "komrad".as_ref()], |pane| ["-S".as_ref(), pane.socket.as_ref()]);
    let commands =
        ["list-panes", "-s", "-F", "#{pane_pid}", "-t", &target, ";", "kill-session", "-t", &target]
            .map(OsStr::new);
    let output =
        run(&[&server[..], &commands].concat(), std::env::vars_os().collect(), String::new(), deadline)?;
    let absent = [
        "no server running",
        "No such file or directory",
        "server exited",
        "can't find",
        "no current target",
    ];
    if !output.status.success() && !absent.iter().any(|words| output.stderr.contains(words)) {
        return Err(failure(&output));
    }
    Ok(output.stdout.lines().filter_map(|pid| pid.to_str().ok()?.parse().ok()).collect())
}

/// What each of these panes shows, in one call. They are (agent's id, pane's id), all on `socket`.
pub fn capture(socket: &Name, panes: &[(&str, &str)], deadline: &Deadline) -> Result<Vec<Screen>> {
    // No pane can show this by chance or by design.
    let divider = files::random_hex(12)?;
    let mut script =
        "list-panes -a -F '#{pane_id} #{session_name} #{pane_dead} #{pane_dead_status}#{pane_dead_signal}'\n"
            .to_owned();
    for (_, pane) in panes {
        script += &format!("display-message -p {divider}\ncapture-pane -p -e -J -t '{pane}'\n");
    }
    let Some(output) = run_script(socket, script, deadline)? else {
        return Ok(panes.iter().map(|_| Screen::Gone).collect());
    };
    let text = String::from_utf8_lossy(&output.stdout);
    let parts: Vec<&str> = text.split(&divider).collect();
    if parts.len() != panes.len() + 1 {
        return Err(failure(&output));
    }
    let listed: HashMap<&str, Vec<&str>> = parts[0]
        .lines()
        .filter_map(|line| line.split_once(' '))
        .map(|(id, rest)| (id, rest.split(' ').collect()))
        .collect();
    // A new server numbers its panes from zero again, so the session's name must match too.
    let screen = |((agent, pane), text): (&(&str, &str), &&str)| match listed.get(pane).map(Vec::as_slice) {
        Some([name, "0", ..]) if *name == session(agent) => Screen::Running((*text).to_owned()),
        Some([name, _, status]) if *name == session(agent) => {
            Screen::Exited { status: (*status).to_owned(), text: (*text).to_owned() }
        }
        _ => Screen::Gone,
    };
    Ok(panes.iter().zip(&parts[1..]).map(screen).collect())
}
