//! An agent's first prompt. It reaches the command as the value of a variable, and never as shell text.

use std::path::Path;

use crate::context::Context;
use crate::error::{Code, Result};
use crate::os::files;
use crate::providers::{PROVIDERS, Provider};

/// Linux takes no argument or variable over 128 KiB.
const MAX_BYTES: usize = 100_000;
const ENDS_OF_BLOCKS: [&str; 4] = ["done", "fi", "esac", "}"];

/// The program of a shell command's last part, if that part could take one more argument.
fn last_program(command: &str) -> Option<&str> {
    let last = command.rsplit([';', '&', '|', '\n', ')']).next()?;
    let mut words = last.split_whitespace();
    if words.clone().any(|word| word.starts_with('#')) {
        return None;
    }
    let is_lead_in =
        |word: &&str| word.contains('=') || ["exec", "env", "command", "nohup", "eval"].contains(word);
    words.find(|word| !is_lead_in(word)).filter(|word| !ENDS_OF_BLOCKS.contains(word))
}

/// The coding agent that a workflow's command starts, where it names one that is known.
pub fn provider_of(command: &str) -> Option<&'static Provider> {
    let named = |word: &str| {
        let file = Path::new(word.trim_matches(['\'', '"', ';'])).file_name()?;
        PROVIDERS.iter().copied().find(|provider| file == provider.command)
    };
    named(last_program(command.trim_end_matches([';', ' ']))?)
}

/// The command, made to pass the prompt on. One that names the prompt itself is left as it is.
pub fn with_prompt(command: &str) -> Result<String> {
    if ["KOMRAD_PROMPT", "$@", "$1"].iter().any(|name| command.contains(name)) {
        return Ok(command.to_owned());
    }
    let command = command.trim_end_matches([';', ' ']);
    // After a `&`, say, the prompt would be run as a command.
    if last_program(command).is_none() {
        return Err(Code::FailedPrecondition.with(format!(
            "a prompt cannot be added to the command `{command}`; write \"$KOMRAD_PROMPT\" where it should go"
        )));
    }
    let words: Vec<&str> =
        command.rsplit([';', '&', '|', '\n']).take(1).flat_map(str::split_whitespace).collect();
    let lead = provider_of(command).map_or("", |provider| (provider.before_prompt)(&words));
    Ok(format!("{command} {lead}\"$KOMRAD_PROMPT\""))
}

/// Whether this prompt can be given to this command.
pub fn check(prompt: &str, command: Option<&str>) -> Result<()> {
    if prompt.len() > MAX_BYTES || prompt.contains('\0') {
        return Err(Code::InvalidArgument
            .with(format!("a prompt holds at most {MAX_BYTES} bytes, and no NUL character")));
    }
    let nobody = || {
        Code::FailedPrecondition
            .with("the workflow has no command to give the prompt to; set one in config.toml, such as command = \"claude\"")
    };
    with_prompt(command.ok_or_else(nobody)?).map(drop)
}

/// It is kept until a pane has started, so that a retry after a failed setup still has it.
pub fn keep(context: &Context, agent_id: &str, prompt: &str) -> Result<()> {
    let path = context.home.first_prompt(agent_id);
    files::create_private_dir(path.parent().unwrap_or(&path))?;
    files::write_atomically(&path, prompt.as_bytes())
}

pub fn kept(context: &Context, agent_id: &str) -> Result<Option<String>> {
    let bytes = files::read_small(&context.home.first_prompt(agent_id))?;
    Ok(bytes.map(|bytes| String::from_utf8_lossy(&bytes).into_owned()))
}

pub fn forget(context: &Context, agent_id: &str) {
    let _ = std::fs::remove_file(context.home.first_prompt(agent_id));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_prompt_goes_where_the_program_takes_one_and_never_where_a_command_would() {
        let table = [
            ("claude --model opus", Some(r#"claude --model opus -- "$KOMRAD_PROMPT""#)),
            ("make && A=1 exec /opt/codex;", Some(r#"make && A=1 exec /opt/codex -- "$KOMRAD_PROMPT""#)),
            ("copilot", Some(r#"copilot --interactive="$KOMRAD_PROMPT""#)),
            ("opencode", Some(r#"opencode --prompt="$KOMRAD_PROMPT""#)),
            ("opencode run", Some(r#"opencode run "$KOMRAD_PROMPT""#)),
            ("gemini", Some(r#"gemini --prompt-interactive="$KOMRAD_PROMPT""#)),
            ("gemini -i", Some(r#"gemini -i "$KOMRAD_PROMPT""#)),
            (r#"aider -m "$KOMRAD_PROMPT" --yes"#, Some(r#"aider -m "$KOMRAD_PROMPT" --yes"#)),
            ("claude &", None),
            ("claude # for now", None),
            ("while :; do claude; done", None),
            ("(claude)", None),
            ("A=1 exec", None),
        ];
        for (command, expected) in table {
            assert_eq!(with_prompt(command).ok().as_deref(), expected, "{command}");
        }
    }
}
