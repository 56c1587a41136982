//! What `komrad diff` shows.

use std::ffi::OsString;
use std::path::{Component, PathBuf};
use std::sync::Arc;

use crate::context::Context;
use crate::error::{Code, Error, Result};
use crate::model::text::shell_word;
use crate::model::{Oid, RawText, RefName};
use crate::report::{Report, ReportOptions};
use crate::work::{Diff, Side, Start};
use crate::worktree::base::{self, BaseOptions};
use crate::worktree::names::{self, Names, Target};
use crate::worktree::{self, Repository, detail};

pub struct DiffRequest {
    pub name: RawText,
    /// With this, the two are compared with each other.
    pub other: Option<RawText>,
    pub base: Option<RefName>,
    pub fetch: bool,
    pub for_git: Vec<OsString>,
}

enum Subject {
    Worktree(Report),
    Branch(Arc<Repository>, RefName, Oid),
}

impl DiffRequest {
    pub fn prepare(self, context: &Context) -> Result<Diff> {
        let options = ReportOptions::against(self.base.as_ref(), self.fetch);
        let names = Names::new(context);
        let read = |name: &RawText| -> Result<Subject> {
            Ok(match names.worktree_or_branch(name, |name| worktree_named(&names, name))? {
                Target::Branch(repository, name, tip) => Subject::Branch(repository, name, tip),
                Target::Worktree(dir) => Subject::Worktree(Report::of_one(
                    context,
                    worktree::locate(context, &dir)?,
                    options.clone(),
                )),
            })
        };
        let first = read(&self.name)?;
        if let Some(second) = self.other.as_ref().map(read).transpose()? {
            return Diff::between(&first.side()?, &second.side()?, &second.folder()?, self.for_git);
        }
        let side = first.side()?;
        let position = match &first {
            Subject::Worktree(report) => report.worktrees[0].position()?.clone(),
            Subject::Branch(repository, name, tip) => {
                let options = BaseOptions { requested: self.base.as_ref(), agents: None, fetch: self.fetch };
                let base = base::resolve_for(
                    context,
                    repository,
                    repository.settings()?,
                    options,
                    (Some(name), *tip),
                )?;
                detail::position_of(context, repository, Some(name), *tip, base)?
            }
        };
        let (base, comparison) = position.map_err(refusal)?;
        Diff::since(
            &Start::of(side.repository, side.head, base.commit, &comparison)?,
            &side,
            &first.folder()?,
            self.for_git,
        )
    }
}

/// To whoever knows `git diff`, `komrad diff fix src` asks for a part of the work, and for no second worktree.
fn worktree_named(names: &Names, name: &RawText) -> Result<PathBuf> {
    let is_below = name.path().components().all(|part| matches!(part, Component::Normal(_)));
    if is_below && name.path().exists() {
        let advice = format!("'{name}' is no worktree; a path goes last, as in `-- {}`", shell_word(name));
        return names.exactly(name).map_err(|_| Code::InvalidArgument.with(advice));
    }
    names.within(name)
}

fn refusal(cause: impl Into<String>) -> Error {
    Code::FailedPrecondition.with(cause)
}

impl Subject {
    fn side(&self) -> Result<Side<'_>> {
        let one = match self {
            Subject::Branch(repository, _, tip) => return Ok(Side { repository, head: *tip, files: None }),
            Subject::Worktree(report) => &report.worktrees[0],
        };
        let unfit = |cause: &str| refusal(format!("{}: {cause}", one.dir().display()));
        let files = one.checkout()?.zip(one.status()?);
        let (opened, status) = files.ok_or_else(|| unfit("git has no checkout there"))?;
        if let Some(gap) = &status.incomplete {
            return Err(unfit(gap));
        }
        let head = opened.head.commit.ok_or_else(|| unfit("HEAD names no commit"))?;
        Ok(Side { repository: &opened.repository, head, files })
    }

    /// Where git runs, so that a path means what it would to `git diff` here.
    fn folder(&self) -> Result<PathBuf> {
        match self {
            Subject::Worktree(report) => Ok(names::same_folder_in(report.worktrees[0].dir())),
            Subject::Branch(..) => worktree::canonical(".".as_ref()),
        }
    }
}
