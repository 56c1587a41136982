//! Agents' panes, on a tmux server of komrad's own.
//!
//! tmux splits arguments at `;`, runs the `#(...)` in them, and gives every pane the environment of
//! whoever started the server. So a pane's directory, command and environment reach it as variables
//! in a private script, and tmux sees only text that komrad made.

use std::collections::HashMap;
use std::ffi::{OsStr, OsString};
use std::path::Path;
use std::time::Duration;

use bstr::ByteSlice;

use crate::error::{Code, Error, Result};
use crate::git::INHERITED;
use crate::model::DiskPath;
use crate::model::text::shell_word;
use crate::os::process::{self, Child, Isolation, Output};
use crate::os::{Deadline, files};
use crate::store::Pane;

const PATIENCE: Duration = Duration::from_secs(10);

/// The shell sets `$1` itself, because every user can read a process's arguments.
const START: &str = r#"rm -f -- "$0"; cd "$KOMRAD_WORKTREE" && exec /bin/sh -c 'set -- ${KOMRAD_PROMPT+"$KOMRAD_PROMPT"}; '"$KOMRAD_COMMAND""#;

/// All that tmux itself is given of the caller's environment.
const FOR_TMUX: [&str; 8] = ["HOME", "LANG", "LC_ALL", "LC_CTYPE", "PATH", "SHELL", "TMUX_TMPDIR", "USER"];

/// The server's options, which let an agent work as it does in the person's own terminal. With `-q`, an older
/// tmux skips one that it lacks.
const OPTIONS: [&str; 12] = [
    // What a command said last must outlive it.
    "-g remain-on-exit on",
    // Shift+Enter and the like. A program that asks for them in kitty's way gets them only with `always`.
    "-sq extended-keys always",
    "-sq extended-keys-format csi-u",
    "-s terminal-features[90] *:extkeys",
    // Esc interrupts an agent, and tmux would hold it back for half a second.
    "-s escape-time 10",
    "-s focus-events on",
    "-s set-clipboard on",
    "-gq allow-passthrough on",
    "-g mouse on",
    "-g history-limit 20000",
    // Some builds offer only eight colours.
    "-sF default-terminal #{?#{==:#{default-terminal},screen},screen-256color,#{default-terminal}}",
    "-g set-titles on",
];

const NO_SERVER: [&str; 3] = ["no server running", "No such file or directory", "server exited"];

pub enum Screen {
    /// With the escape sequences for styles.
    Running { pid: Option<i32>, text: String },
    /// The status is empty after a signal, and where tmux has missed it.
    Exited { status: String, text: String },
    /// tmux does not show it. It may yet run, behind a socket that is lost.
    Gone,
}

fn session(agent_id: &str) -> String {
    format!("agent-{agent_id}")
}

pub fn attach_command(agent_id: &str, pane: &Pane) -> String {
    format!("tmux -S {} attach -t {}", shell_word(&pane.socket), session(agent_id))
}

/// The same, as a program and its arguments.
pub fn attach_words(agent_id: &str, pane: &Pane) -> Vec<OsString> {
    let socket = pane.socket.path().into();
    let mut words =
        vec!["tmux".into(), "-S".into(), socket, "attach".into(), "-t".into(), session(agent_id).into()];
    // tmux would cut the colours down to 256 for a terminal that it does not know.
    if has_true_colour() {
        words.splice(1..1, ["-T".into(), "RGB".into()]);
    }
    words
}

fn has_true_colour() -> bool {
    std::env::var("COLORTERM").is_ok_and(|depth| depth == "truecolor" || depth == "24bit")
}

/// For a workflow with a command, before anything is made for it.
pub fn check_system() -> Result<()> {
    if cfg!(windows) {
        let message = "a workflow's command runs in tmux, which Windows lacks; use `komrad new`, and run it there yourself";
        return Err(Code::Unimplemented.with(message));
    }
    Ok(())
}

/// From `/`, so that a server which this starts holds no worktree open.
fn run(arguments: &[&OsStr], input: String, deadline: &Deadline) -> Result<Output> {
    check_system()?;
    let arguments = [&["-u".as_ref()], arguments].concat();
    let environment = std::env::vars_os().filter(|(name, _)| FOR_TMUX.iter().any(|wanted| name == wanted));
    let command =
        process::command(&process::find_program("tmux")?, &arguments).dir("/").full_env(environment);
    Child::start("tmux".into(), &command, input.into(), Isolation::Group, &deadline.at_most(PATIENCE))?
        .finish()
}

/// Each line stands alone: one that fails does not stop the rest. `None` if no server is running.
fn run_script(socket: &DiskPath, script: String, deadline: &Deadline) -> Result<Option<Output>> {
    let output =
        run(&["-S".as_ref(), socket.as_ref(), "source-file".as_ref(), "-".as_ref()], script, deadline)?;
    Ok((!NO_SERVER.iter().any(|words| output.stderr.contains(words))).then_some(output))
}

fn failure(output: &Output) -> Error {
    Code::Unavailable.with(format!("tmux failed ({}): {}", output.status, output.stderr))
}

/// The caller's environment, less what ties it to one repository or one terminal.
pub fn agent_environment(agent_id: &str, dir: &Path) -> Vec<(OsString, OsString)> {
    let dropped = |name: &OsString| {
        INHERITED
            .iter()
            .chain(&[
                "KOMRAD_PROMPT",
                "PWD",
                "TERM",
                "TERM_PROGRAM",
                "TERM_PROGRAM_VERSION",
                "TMUX",
                "TMUX_PANE",
            ])
            .any(|known| name == known)
    };
    let own = [("KOMRAD_AGENT".into(), agent_id.into()), ("KOMRAD_WORKTREE".into(), dir.into())];
    std::env::vars_os().filter(|(name, _)| !dropped(name)).chain(own).collect()
}

/// What a new pane runs.
pub struct PaneCommand<'a> {
    pub dir: &'a Path,
    pub command: &'a str,
    pub prompt: Option<&'a str>,
    pub environment: Vec<(OsString, OsString)>,
}

fn start_script(start: &PaneCommand) -> Vec<u8> {
    let prompt = start.prompt.map(|prompt| ("KOMRAD_PROMPT".into(), prompt.into()));
    // Without it, Claude Code uses only 256 colours under tmux.
    let colours = has_true_colour().then(|| ("CLAUDE_CODE_TMUX_TRUECOLOR".into(), "1".into()));
    let own = [("KOMRAD_COMMAND".into(), start.command.into())].into_iter().chain(prompt).chain(colours);
    let is_name = |name: &[u8]| name.iter().all(|byte| byte.is_ascii_alphanumeric() || *byte == b'_');
    let mut script = Vec::new();
    for (name, value) in start.environment.iter().cloned().chain(own) {
        let (name, quoted) = (name.as_encoded_bytes(), value.as_encoded_bytes().replace("'", r"'\''"));
        if is_name(name) {
            // `command` keeps a name that this shell holds read-only from ending the script.
            script.extend([b"command export ", name, b"='", &quoted, b"' 2> /dev/null\n"].concat());
        }
    }
    [&script, START.as_bytes()].concat()
}

/// Gives the pane and the pid of its command. `script` is a free path in a private folder. The pane
/// deletes the file as it starts.
pub fn open(agent_id: &str, start: &PaneCommand, script: &Path, deadline: &Deadline) -> Result<(Pane, i32)> {
    files::write_atomically(script, &start_script(start))?;
    new_session(&session(agent_id), start.dir, script, deadline)
        .inspect_err(|_| drop(std::fs::remove_file(script)))
}

fn new_session(session: &str, dir: &Path, script: &Path, deadline: &Deadline) -> Result<(Pane, i32)> {
    // Only where windows that a person opens will start; the script does the pane's own cd.
    let start_dir = if DiskPath::new(dir).bytes().contains(&b'#') { "/".into() } else { dir.join(".") };
    // The user's tmux.conf could restore old sessions or destroy unattached ones.
    let fixed = format!(
        "-L komrad -f /dev/null set {} ; new-session -d -x 160 -y 50 -P -F #{{pane_id}}:#{{pane_pid}}:#{{socket_path}} -s",
        OPTIONS.join(" ; set ")
    );
    let own =
        [session.as_ref(), "-c".as_ref(), start_dir.as_os_str(), "/bin/sh".as_ref(), script.as_os_str()];
    let arguments: Vec<&OsStr> = fixed.split(' ').map(OsStr::new).chain(own).collect();
    let mut attempts = 0;
    loop {
        let output = run(&arguments, String::new(), deadline)?;
        let fields: Vec<&[u8]> = output.stdout.trim_ascii_end().splitn_str(3, ":").collect();
        if let [id, pid, socket] = fields[..]
            && let Ok(pid) = pid.to_str_lossy().parse()
            && output.status.success()
        {
            return Ok((Pane { socket: DiskPath::from_bytes(socket), id: id.to_str_lossy().into() }, pid));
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
    let output = run(&[&server[..], &commands].concat(), String::new(), deadline)?;
    let was_absent = NO_SERVER
        .iter()
        .chain(&["can't find", "no current target"])
        .any(|words| output.stderr.contains(words));
    if !output.status.success() && !was_absent {
        return Err(failure(&output));
    }
    Ok(output.stdout.lines().filter_map(|pid| pid.to_str().ok()?.parse().ok()).collect())
}

/// Interrupts the program in the pane, and gives it a moment to act on that.
pub fn press_escape(agent_id: &str, pane: &Pane, deadline: &Deadline) -> Result<()> {
    run_script(
        &pane.socket,
        format!("copy-mode -q -t '={0}:'\nsend-keys -t '={0}:' Escape\n", session(agent_id)),
        deadline,
    )?;
    std::thread::sleep(Duration::from_secs(1));
    Ok(())
}

/// What each of these panes shows, in one call. They are (agent's id, pane's id), all on `socket`.
pub fn capture(socket: &DiskPath, panes: &[(&str, &str)], deadline: &Deadline) -> Result<Vec<Screen>> {
    // No pane can show this by chance or by design.
    let divider = files::random_hex(12)?;
    let mut script =
        "list-panes -a -F '#{pane_id} #{session_name} #{pane_dead} #{pane_pid} #{pane_dead_status}'\n"
            .to_owned();
    // One line of history too: it scrolls off as a pane dies, and may be all that the command said.
    for (_, pane) in panes {
        script += &format!("display-message -p {divider}\ncapture-pane -p -e -J -S -1 -t '{pane}'\n");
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
        Some([name, "0", pid, ..]) if *name == session(agent) => {
            Screen::Running { pid: pid.parse().ok(), text: (*text).to_owned() }
        }
        Some([name, _, _, status]) if *name == session(agent) => {
            Screen::Exited { status: (*status).to_owned(), text: (*text).to_owned() }
        }
        _ => Screen::Gone,
    };
    Ok(panes.iter().zip(&parts[1..]).map(screen).collect())
}
