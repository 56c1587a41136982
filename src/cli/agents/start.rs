use clap::{Args, ValueHint};

use crate::cli::create::{OriginArgs, ReadyArgs, showing_progress};
use crate::cli::draw::{BAD, BOLD, DIM, Page, format, plain, styled};
use crate::cli::example;
use crate::cli::output::{self, Exit};
use crate::context::Context;
use crate::error::Result;
use crate::model::text::shell_word;
use crate::model::{DiskPath, RefName};
use crate::ops::agent::{self, CreateAgent};

/// Make a worktree as `new` does, and start the workflow's command in it
#[derive(Args)]
#[command(after_help = example("komrad start fix-login -- 'the form forgets the email address'"))]
pub struct StartArgs {
    /// The branch to work on; it is made from the base if there is none of that name [default: agent/ID]
    branch: Option<RefName>,
    /// The first prompt for the command
    #[arg(last = true)]
    prompt: Vec<String>,
    #[command(flatten)]
    ready: ReadyArgs,
    #[command(flatten)]
    origin: OriginArgs,
    /// The agent's name [default: the branch]
    #[arg(long)]
    name: Option<String>,
    /// Any directory of the repository
    #[arg(long, value_name = "DIR", default_value = ".", value_hint = ValueHint::DirPath)]
    repo: DiskPath,
    /// Print the response of create-agent
    #[arg(long)]
    json: bool,
}

impl StartArgs {
    pub fn run(self, context: &Context) -> Result<Exit> {
        let StartArgs { branch, prompt, ready, origin, name, repo, json } = self;
        let (OriginArgs { pr, base, fetch }, ReadyArgs { workflow, bare }) = (origin, ready);
        let prompt = Some(prompt.join(" ")).filter(|prompt| !prompt.trim().is_empty());
        let request = CreateAgent {
            repo: Some(repo),
            branch,
            prompt,
            workflow,
            base,
            fetch,
            bare,
            name,
            ..CreateAgent::default()
        };
        let started = agent::start(&showing_progress(context, json), request, pr)?;
        let agent = &started.agent;
        let exit = Exit::success_if(agent.error.is_empty());
        if json {
            return output::json(&started).map(|()| exit);
        }
        let (mut page, word) = (Page::new(), shell_word(&agent.branch));
        if !agent.error.is_empty() {
            page.sentence(styled(BAD, format!("{} did not start: ", agent.branch)), plain(&agent.error));
            page.line(&[styled(DIM, format!("`komrad start {word}` tries again."))]);
            page.print_as_error();
            return Ok(exit);
        }
        let verb = if agent.attach.is_some() { "Started " } else { "Made " };
        page.line(&[
            plain(verb),
            styled(BOLD, &agent.branch),
            plain(format!(" in {}", format::path(&agent.dir))),
        ]);
        let next = match &agent.attach {
            Some(_) => format!("`komrad attach {word}` goes to its pane."),
            None => format!("The workflow has no command. `cd \"$(komrad path {word})\"` goes there."),
        };
        page.line(&[styled(DIM, next)]);
        page.print().map(|()| exit)
    }
}
