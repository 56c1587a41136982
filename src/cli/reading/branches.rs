use std::collections::BTreeSet;

use clap::Args;

use super::cells;
use super::notes::Notes;
use crate::cli::arguments::Against;
use crate::cli::draw::{Column, DIM, Page, Progress, Table, format, plain, styled};
use crate::cli::example;
use crate::cli::output::{self, Exit};
use crate::context::Context;
use crate::error::Result;
use crate::model::{Branch, ReasonKind, RiskKind};
use crate::ops::Operation;
use crate::ops::worktree::ListBranches;

/// List the local branches, and whether the work of each has landed
///
/// `✓` marks a branch that is finished. STAYS says in a word why another is not, or `recent` for a
/// finished one that moved within the last day. AGE is the time since it last moved.
#[derive(Args)]
#[command(after_help = example("komrad branches --fetch"))]
pub struct BranchesArgs {
    #[command(flatten)]
    against: Against,
    /// Print the response of list-branches
    #[arg(long)]
    json: bool,
}

impl BranchesArgs {
    pub fn run(self, context: &Context) -> Result<Exit> {
        let progress = Progress::start("asking git");
        let request = ListBranches { repo: None, base: self.against.base.clone(), fetch: self.against.fetch };
        let answer = request.call(context)?;
        drop(progress);
        if self.json {
            output::json(&answer)?;
        } else {
            draw(&answer.branches, &cells::clean_command(false, self.against.base.as_ref())).print()?;
        }
        Ok(Exit::Success)
    }
}

fn draw(branches: &[Branch], clean_command: &str) -> Page {
    use Column::*;
    let (mut page, mut notes) = (Page::new(), Notes::counting("branches"));
    if branches.is_empty() {
        page.line(&[plain("There are no branches yet.")]);
        return page;
    }
    let mut table = Table::new(&[
        Word(""),
        Name("BRANCH"),
        Extra("BEHIND"),
        Number("LANDED"),
        Number("UNPUSHED"),
        Word("UPSTREAM"),
        Word("PR"),
        Prose("STATE"),
        Number("AGE"),
        Word("STAYS"),
        Spare("WORKTREE"),
    ]);
    for branch in branches {
        let reasons = &branch.verdict.stays_because;
        let own = reasons.iter().find(|reason| !matches!(reason.kind, ReasonKind::Risk(_)));
        let stays = match own.or(reasons.first()) {
            Some(reason) if reason.kind == ReasonKind::Risk(RiskKind::InUse) => plain("worktree"),
            reason => cells::stays(reason, branch.landed.as_ref(), &branch.verdict),
        };
        let [number, state] = cells::pull_request(branch.pull_request.as_ref());
        table.row([
            cells::mark(&branch.verdict),
            plain(&branch.name),
            cells::count(branch.behind),
            cells::landed(branch.ahead, branch.landed.as_ref()),
            cells::count(branch.unpushed),
            cells::upstream(branch.upstream_gone),
            number,
            state,
            cells::age(branch.moved_at),
            stays,
            styled(DIM, branch.dir.as_ref().map(format::path).unwrap_or_default()),
        ]);
        let doubts = branch.verdict.stays_because.iter().filter(|reason| reason.kind.is_doubt());
        let causes = doubts.map(|reason| &reason.message).chain(&branch.forge_error);
        causes.for_each(|cause| notes.add(&branch.name.to_string(), cause));
    }
    page.table(&table);
    page.line(&[]);
    notes.draw(&mut page);
    cells::age_of_news(branches.iter().filter_map(|branch| branch.pull_request.as_ref()), &mut page);
    page.sentence(plain(""), plain(summary(branches, clean_command)));
    page
}

fn summary(branches: &[Branch], clean_command: &str) -> String {
    let bases: BTreeSet<String> = branches.iter().map(|branch| branch.base_ref.to_string()).collect();
    let finished = || branches.iter().filter(|branch| branch.verdict.is_finished());
    let idle = finished().filter(|branch| branch.verdict.recent == Some(false)).count();
    let outlook = match (idle, finished().count()) {
        (0, 0) => "None is finished.".to_owned(),
        (0, recent) => format!("{recent} finished, but moved within a day."),
        (idle, _) => format!("{idle} finished and idle: `{clean_command}` shows what can go."),
    };
    let noun = if branches.len() == 1 { "branch" } else { "branches" };
    format!("{} {noun}{}. {outlook}", branches.len(), cells::against(bases))
}
