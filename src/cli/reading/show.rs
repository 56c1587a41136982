use clap::Args;

use super::NO_RECORD;
use crate::cli::arguments::OneWorktree;
use crate::cli::draw::{BAD, BOLD, Column, DIM, GOOD, PLAIN, Page, Table, WARN, format, plain, styled};
use crate::cli::example;
use crate::cli::output::{self, Exit};
use crate::context::Context;
use crate::error::Result;
use crate::model::text::counted;
use crate::model::{Detail, Standing};
use crate::ops::worktree::WorktreeAnswer;

const ENTRIES_SHOWN: usize = 8;
const LINES_SHOWN: usize = 15;
const BAR_WIDTH: i64 = 24;

/// Show one worktree: its disk, its commits, and the risks of removing it
#[derive(Args)]
#[command(after_help = example("komrad show ../fix-login"))]
pub struct Show {
    #[command(flatten)]
    worktree: OneWorktree,
    /// Print the response of get-worktree
    #[arg(long)]
    json: bool,
}

impl Show {
    pub fn run(self, context: &Context) -> Result<Exit> {
        let answer = self.worktree.read(context)?;
        if self.json {
            return output::json(&answer).map(|()| Exit::Success);
        }
        let mut page = Page::new();
        let worktree = &answer.worktree;
        page.line(&[styled(BOLD, format::worktree(worktree))]);
        page.line(&[styled(DIM, format::path(&worktree.dir))]);
        for (agent, role) in worktree
            .agent
            .iter()
            .map(|agent| (agent, "Agent"))
            .chain(worktree.occupants.iter().map(|agent| (agent, "Also here")))
        {
            page.sentence(
                plain(format!("{role}: ")),
                plain(format!("{} ({}), {}", agent.name, agent.id, format::state(agent))),
            );
        }
        disk(&answer, &mut page);
        commits(&answer.detail, &mut page);
        uncommitted(&answer.detail, &mut page);
        heading(
            &mut page,
            "Risks",
            if answer.risks.is_empty() {
                "none: removing it would lose nothing".into()
            } else {
                counted(answer.risks.len(), "thing") + " to know before removing it"
            },
        );
        for risk in &answer.risks {
            page.sentence(
                styled(if risk.kind.yields_to_allow() { WARN } else { BAD }, format!("  {}: ", risk.kind)),
                plain(&risk.message),
            );
        }
        page.print().map(|()| Exit::Success)
    }
}

fn heading(page: &mut Page, title: &str, summary: String) {
    page.line(&[]);
    page.sentence(styled(BOLD, format!("{title}: ")), plain(summary));
}

fn more(page: &mut Page, total: usize, shown: usize) {
    if total > shown {
        page.line(&[styled(DIM, format!("  and {} more", total - shown))]);
    }
}

fn disk(answer: &WorktreeAnswer, page: &mut Page) {
    let summary = match answer.size_bytes.zip(answer.reclaimable_bytes) {
        None => format!("unknown: {}", answer.worktree.size_error),
        Some((size, own)) if own == size => format::size(size),
        Some((size, own)) => format!(
            "{}, of which {} is hard-linked from elsewhere",
            format::size(size),
            format::size(size - own)
        ),
    };
    heading(page, "Disk", summary);
    let biggest = answer.entries.first().and_then(|entry| entry.size_bytes).unwrap_or(0).max(1);
    let mut table = Table::new(&[Column::Number(""), Column::Word(""), Column::Name("")]);
    for entry in answer.entries.iter().take(ENTRIES_SHOWN) {
        let cells = (entry.size_bytes.unwrap_or(0) * BAR_WIDTH + biggest / 2) / biggest;
        let bar = if cells == 0 { "▏".to_owned() } else { "█".repeat(cells as usize) };
        let size = format!("{:>6}", format::known_size(entry.size_bytes));
        table.row([
            plain(size),
            styled(DIM, bar),
            plain(format!("{}{}", entry.path, if entry.dir { "/" } else { "" })),
        ]);
    }
    page.table(&table);
    more(page, answer.entries.len(), ENTRIES_SHOWN);
}

fn commits(detail: &Detail, page: &mut Page) {
    let Some(Standing { ahead, behind, landed, landed_error, commits, .. }) = &detail.standing else {
        let cause = detail.base_error.as_deref().unwrap_or(NO_RECORD);
        return heading(page, "Commits", format!("unknown: {cause}"));
    };
    let outcome = match landed {
        _ if *ahead == 0 => String::new(),
        None => format!("; {}", landed_error.as_deref().unwrap_or_default()),
        Some(landed) if landed.landed_commits == 0 => "; none has landed".into(),
        Some(landed) => {
            let holders: Vec<String> = landed.landed_in.iter().take(3).map(|commit| commit.short()).collect();
            let others = if landed.landed_in.len() > 3 { " and others" } else { "" };
            format!("; {}/{ahead} landed in {}{others}", landed.landed_commits, holders.join(", "))
        }
    };
    heading(page, "Commits", format!("{ahead} ahead of {}, {behind} behind{outcome}", detail.base_ref));
    let mut table = Table::new(&[Column::Word(""), Column::Word(""), Column::Number(""), Column::Prose("")]);
    for commit in commits.iter().take(LINES_SHOWN) {
        let mark = match commit.landed {
            Some(true) => styled(GOOD, "  ✓"),
            Some(false) => plain("   "),
            None => styled(DIM, "  ?"),
        };
        table.row([
            mark,
            styled(DIM, commit.sha.short()),
            styled(DIM, format::age(commit.committed_at.age())),
            plain(&commit.subject),
        ]);
    }
    page.table(&table);
    more(page, *ahead as usize, LINES_SHOWN);
}

fn uncommitted(detail: &Detail, page: &mut Page) {
    if let Some(cause) = &detail.status_error {
        heading(page, "Uncommitted", format!("unknown: {cause}"));
    }
    let Some(paths) = detail.uncommitted.as_ref().filter(|paths| paths.count() > 0) else { return };
    heading(
        page,
        "Uncommitted",
        format!("{} modified, {} untracked", paths.modified.len(), paths.untracked.len()),
    );
    let mut table = Table::new(&[Column::Word(""), Column::Name("")]);
    let marked = paths
        .modified
        .iter()
        .map(|path| (styled(WARN, "  M"), path))
        .chain(paths.untracked.iter().map(|path| (styled(PLAIN, "  +"), path)));
    marked.take(LINES_SHOWN).for_each(|(mark, path)| table.row([mark, plain(path)]));
    page.table(&table);
    more(page, paths.count(), LINES_SHOWN);
}
