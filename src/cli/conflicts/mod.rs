mod sheet;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use clap::{Args, ValueHint};

use self::sheet::Sheet;
pub use self::sheet::{listed, name};
use super::arguments::{Against, current_repository};
use super::draw::{BOLD, Page, Progress, format, plain, styled};
use super::example;
use super::output::{self, Exit};
use crate::conflicts::{self, ForecastWorktree};
use crate::context::Context;
use crate::error::{Code, Result};
use crate::model::DiskPath;
use crate::model::text::shell_word;
use crate::ops::Operation;
use crate::ops::worktree::ForecastConflicts;
use crate::os::files;
use crate::worktree;

/// Show which worktrees will conflict, and what to land first
///
/// It covers the worktrees with unlanded or uncommitted work, in the current repository or, outside
/// one, in all that it knows. Their files count as they are now, committed or not. Nothing in the
/// repository is changed. Work that merges cleanly can still fail to build.
#[derive(Args)]
#[command(after_help = example("komrad conflicts --fetch"))]
pub struct ConflictsArgs {
    /// Cover every known repository
    #[arg(long)]
    all: bool,
    #[command(flatten)]
    against: Against,
    /// Only name the other worktrees that change this file, and their lines; print nothing if none does
    #[arg(long, value_name = "PATH", value_hint = ValueHint::FilePath, conflicts_with_all = ["all", "base", "fetch"])]
    file: Option<PathBuf>,
    /// With --file, leave out those that were named before under this id, such as a session's
    #[arg(long, value_name = "ID", requires = "file")]
    once: Option<String>,
    /// Print the response of forecast-conflicts, or with --file a list of `neighbours`
    #[arg(long)]
    json: bool,
}

impl ConflictsArgs {
    pub fn run(self, context: &Context) -> Result<Exit> {
        if let Some(file) = &self.file {
            return who_changes(context, file, self.once.as_deref(), self.json);
        }
        let repo = current_repository(context).filter(|_| !self.all);
        let covers_all = repo.is_none();
        let progress = Progress::start("trying the merges");
        let forecast =
            ForecastConflicts { repo, base: self.against.base, fetch: self.against.fetch }.call(context)?;
        drop(progress);
        if self.json {
            return output::json(&forecast).map(|()| Exit::Success);
        }
        let mut page = Page::new();
        let mut repositories: BTreeMap<Option<&DiskPath>, Vec<&ForecastWorktree>> = BTreeMap::new();
        let dirs = forecast.order.iter().chain(forecast.unknown.iter().map(|unjudged| &unjudged.dir));
        for worktree in dirs.filter_map(|dir| forecast.worktree(dir)) {
            let heading = Some(&worktree.repo_dir).filter(|dir| covers_all && !dir.is_empty());
            repositories.entry(heading).or_default().push(worktree);
        }
        if repositories.is_empty() {
            page.sentence(plain(""), plain("No worktree has unlanded or uncommitted work."));
        }
        for (number, (heading, worktrees)) in repositories.into_iter().enumerate() {
            if number > 0 {
                page.line(&[]);
            }
            if let Some(repository) = heading {
                page.line(&[styled(BOLD, format::path(repository))]);
            }
            Sheet::new(&forecast, worktrees).draw(&mut page);
        }
        page.print().map(|()| Exit::Success)
    }
}

fn who_changes(context: &Context, file: &Path, session: Option<&str>, json: bool) -> Result<Exit> {
    let file = files::resolve(file);
    if file.is_dir() {
        let advice = format!("is a folder; for that, run `komrad list --touching {}`", shell_word(&file));
        return Err(Code::InvalidArgument.with(format!("{} {advice}", file.display())));
    }
    if worktree::worktree_around(&file).is_none() {
        return Err(Code::NotFound.with(format!("{} is not in a worktree", file.display())));
    }
    let neighbours = conflicts::edits_to(context, session, &file)?;
    if json {
        return output::json(&serde_json::json!({ "neighbours": neighbours })).map(|()| Exit::Success);
    }
    let mut page = Page::new();
    neighbours.iter().for_each(|neighbour| page.sentence(plain(""), plain(neighbour)));
    page.print().map(|()| Exit::Success)
}
