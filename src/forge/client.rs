//! Runs `gh` and `glab`, and only for a host to which they are logged in.

use std::io::Write;
use std::path::PathBuf;
use std::time::Instant;

use serde_json::{Value, json};
use tempfile::NamedTempFile;

use crate::error::{Code, Error, IoContext, Result, abridged};
use crate::model::text::printable;
use crate::os::Deadline;
use crate::os::process::{self, Child, Isolation, Output};

struct Tool {
    name: &'static str,
    /// With a host after them, these print its token and send nothing.
    token_of: [&'static str; 3],
    /// A token in one of these would be sent to any host that is named, so it counts as a login only for the
    /// host in one of `host_variables`, or else for `usual_host`.
    token_variables: &'static [&'static str],
    host_variables: &'static [&'static str],
    usual_host: &'static str,
}

const TOOLS: [Tool; 2] = [
    Tool {
        name: "gh",
        token_of: ["auth", "token", "--hostname"],
        token_variables: &["GH_TOKEN", "GITHUB_TOKEN", "GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN"],
        host_variables: &["GH_HOST"],
        usual_host: "github.com",
    },
    Tool {
        name: "glab",
        token_of: ["config", "get", "token"],
        token_variables: &["GITLAB_TOKEN", "GITLAB_ACCESS_TOKEN", "OAUTH_TOKEN"],
        host_variables: &["GITLAB_HOST", "GITLAB_URI", "GL_HOST"],
        usual_host: "gitlab.com",
    },
];

/// No question, and no request but the one that was asked for.
const QUIET: [(&str, &str); 6] = [
    ("NO_COLOR", "1"),
    ("GH_PROMPT_DISABLED", "1"),
    ("GH_NO_UPDATE_NOTIFIER", "1"),
    ("GH_TELEMETRY", "false"),
    ("GLAB_CHECK_UPDATE", "false"),
    ("GLAB_SEND_TELEMETRY", "false"),
];
/// Each would put something into the output that is not the answer.
const NOISY: [&str; 7] =
    ["CLICOLOR_FORCE", "GH_FORCE_TTY", "GH_DEBUG", "DEBUG", "GLAB_DEBUG", "GLAB_DEBUG_HTTP", "GH_REPO"];
const MOST_QUOTED: usize = 300;

#[derive(Clone)]
pub struct Client {
    tool: &'static Tool,
    program: PathBuf,
    host: String,
    deadline: Deadline,
}

impl Client {
    /// For no host yet.
    pub fn installed() -> Vec<Client> {
        let client = |tool: &'static Tool| {
            let program = process::find_program(tool.name).ok()?;
            Some(Client { tool, program, host: String::new(), deadline: Deadline::default() })
        };
        TOOLS.iter().filter_map(client).collect()
    }

    pub fn is_github(&self) -> bool {
        self.tool.name == "gh"
    }

    pub fn logged_in_to(&self, host: &str, deadline: &Deadline) -> Option<Client> {
        let client = Client { host: host.to_owned(), deadline: deadline.clone(), ..self.clone() };
        let of_host: &[&str] = if self.is_github() { &[host] } else { &["--host", host] };
        let output = client.run(&[&self.tool.token_of, of_host].concat()).ok()?;
        (output.status.success() && !output.stdout.trim_ascii().is_empty()).then_some(client)
    }

    /// The `data` of the answer, if it has `root`. Errors beside that are about single fields, which are null.
    pub fn graphql(&self, query: &str, variables: Value, root: &str) -> Result<Value> {
        // From standard input the body would go in chunks, which not every proxy takes.
        let mut body = NamedTempFile::new().cannot("write in", std::env::temp_dir())?;
        let request = json!({ "query": query, "variables": variables }).to_string();
        body.write_all(request.as_bytes()).cannot("write", body.path())?;
        let file = body.path().to_string_lossy();
        let (mut answer, output) =
            self.api(&["graphql", "--input", &file, "--header", "Content-Type: application/json"])?;
        match answer.pointer_mut(&format!("/data/{root}")).map(Value::take) {
            Some(found @ Value::Object(_)) => Ok(found),
            _ => Err(self.failure(&output)),
        }
    }

    pub fn rest_list(&self, path: &str) -> Result<Vec<Value>> {
        match self.api(&[path])? {
            (Value::Array(items), _) => Ok(items),
            (_, output) => Err(self.failure(&output)),
        }
    }

    fn api(&self, arguments: &[&str]) -> Result<(Value, Output)> {
        let output = self.run(&[&["api", "--hostname", &self.host], arguments].concat())?;
        Ok((serde_json::from_slice(&output.stdout).unwrap_or_default(), output))
    }

    fn failure(&self, output: &Output) -> Error {
        let said = output.stderr.split_whitespace().collect::<Vec<_>>().join(" ");
        let cause = if said.is_empty() { "it shows this login no such project" } else { &said };
        Code::FailedPrecondition.with(format!(
            "{} gave no answer: {}",
            self.host,
            abridged(cause, MOST_QUOTED)
        ))
    }

    fn run(&self, arguments: &[&str]) -> Result<Output> {
        let Tool { name, token_variables, host_variables, usual_host, .. } = self.tool;
        let named = host_variables
            .iter()
            .find_map(|variable| std::env::var(variable).ok().filter(|it| !it.is_empty()));
        let named =
            named.as_deref().map(|url| url.rsplit("://").next().unwrap_or(url).split(['/', ':']).next());
        // gh has other variables for its own host than for any other, so those are never sent astray.
        let is_meant = named.flatten().unwrap_or(usual_host).eq_ignore_ascii_case(&self.host)
            || (self.is_github() && self.host == *usual_host);
        let hidden = NOISY.iter().chain(token_variables.iter().filter(|_| !is_meant));
        // In a repository, glab would read settings from it.
        let command = process::command(&self.program, arguments).dir(std::path::MAIN_SEPARATOR_STR);
        let command = hidden.fold(command, |command, variable| command.env_remove(variable));
        let command = QUIET.iter().fold(command, |command, (variable, value)| command.env(variable, value));
        let (start, label) = (Instant::now(), format!("{name}, asking {}", self.host));
        let outcome = Child::start(label, &command, Vec::new(), Isolation::Session, &self.deadline)?.finish();
        let ending = outcome.as_ref().map_or_else(ToString::to_string, |output| output.status.to_string());
        tracing::debug!("# {name} {}: {:.1?}, {}", arguments.join(" "), start.elapsed(), printable(ending));
        outcome
    }
}
