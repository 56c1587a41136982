use clap::Args;

use crate::cli::arguments::OneWorktree;
use crate::cli::conflicts::{listed, name};
use crate::cli::draw::{BAD, BOLD, Column, DIM, GOOD, PLAIN, Page, Table, WARN, format, plain, styled};
use crate::cli::example;
use crate::cli::output::{self, Exit};
use crate::context::Context;
use crate::error::Result;
use crate::model::text::counted;
use crate::model::{Borrow, Conflicts, Detail, DiffStat, Oid, Reason, RefName, Standing, Worktree};
use crate::ops::Operation;
use crate::ops::worktree::WorktreeAnswer;

const ENTRIES_SHOWN: usize = 8;
const LINES_SHOWN: usize = 15;
const BAR_WIDTH: i64 = 24;

/// Show one worktree: whether it is finished, its work, its conflicts, its disk, and the risks of removing it
#[derive(Args)]
#[command(after_help = example("komrad show fix-login"))]
pub struct ShowArgs {
    #[command(flatten)]
    worktree: OneWorktree,
    /// Print the response of get-worktree, with conflicts
    #[arg(long)]
    json: bool,
}

impl ShowArgs {
    pub fn run(self, context: &Context) -> Result<Exit> {
        let answer = self.worktree.request(context, true)?.call(context)?;
        if self.json {
            return output::json(&answer).map(|()| Exit::Success);
        }
        page(&answer).print().map(|()| Exit::Success)
    }
}

pub fn page(answer: &WorktreeAnswer) -> Page {
    let mut page = Page::new();
    let worktree = &answer.worktree;
    page.line(&[styled(BOLD, format::worktree(worktree))]);
    page.line(&[styled(DIM, format::path(&worktree.dir))]);
    attendance(worktree, &mut page);
    verdict(answer, &mut page);
    pull_request(&answer.detail, &mut page);
    borrows(answer.borrows.as_deref().unwrap_or_default(), &mut page);
    work(&answer.detail, &mut page);
    commits(&answer.detail, &mut page);
    uncommitted(&answer.detail, &mut page);
    answer.conflicts.iter().for_each(|found| conflicts(found, &answer.detail.base_ref, &mut page));
    disk(answer, &mut page);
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
    page
}

fn conflicts(conflicts: &Conflicts, base: &RefName, page: &mut Page) {
    let with_base = Some((base.to_string(), &conflicts.with_base)).filter(|(_, paths)| !paths.is_empty());
    let others = conflicts.with_worktrees.iter().map(|other| (name(&other.branch, &other.dir), &other.paths));
    let lines: Vec<String> = with_base
        .into_iter()
        .chain(others)
        .map(|(other, paths)| format!("with {other}: {}", listed(paths)))
        .collect();
    let found = if lines.is_empty() { "none".to_owned() } else { lines.len().to_string() };
    let summary = match (&conflicts.unknown, conflicts.others_unknown) {
        (Some(reason), _) => format!("unknown: {reason}"),
        (None, 0) => found,
        (None, count) => format!("{found}; {} could not be judged", counted(count, "other worktree")),
    };
    heading(page, "Conflicts", summary);
    lines.iter().take(LINES_SHOWN).for_each(|line| page.sentence(plain("  "), styled(BAD, line)));
    more(page, lines.len(), LINES_SHOWN);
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

fn attendance(worktree: &Worktree, page: &mut Page) {
    let own = worktree.agent.iter().map(|agent| (agent, "Agent"));
    for (agent, role) in own.chain(worktree.occupants.iter().map(|agent| (agent, "Also here"))) {
        page.sentence(
            plain(format!("{role}: ")),
            plain(format!("{} ({}), {}", agent.name, agent.id, format::state(agent))),
        );
    }
    for session in worktree.sessions.iter().flatten() {
        let title = session.title.as_ref().map(|title| format!(" \"{title}\"")).unwrap_or_default();
        let resume = session.resume.as_ref().filter(|_| session.live != Some(true));
        let resume = resume.map(|command| format!("; resume it with `{command}`")).unwrap_or_default();
        let state = format::session_state(session);
        page.sentence(plain("Session: "), plain(format!("{}{title}, {state}{resume}", session.provider)));
        let subagents =
            session.subagents.iter().map(|subagent| format!("has the subagent {subagent} at work"));
        for line in format::last_message(session).into_iter().chain(subagents) {
            page.sentence(plain("  It "), plain(line));
        }
    }
    if let Some(cause) = &worktree.sessions_error {
        page.sentence(plain("Sessions: "), plain(format!("unknown: {cause}")));
    }
}

fn verdict(answer: &WorktreeAnswer, page: &mut Page) {
    let verdict = &answer.detail.verdict;
    let word = verdict.finished.map_or("unknown", |finished| if finished { "yes" } else { "no" });
    let used = answer.detail.used_at.map(|at| format!("; last used {} ago", format::age(at.age())));
    heading(page, "Finished", format!("{word}{}", used.unwrap_or_default()));
    let is_a_risk = |reason: &&Reason| answer.risks.iter().any(|risk| risk.message == reason.message);
    let (risks, others): (Vec<&Reason>, Vec<_>) = verdict.stays_because.iter().partition(is_a_risk);
    let mut kinds = Vec::from_iter(risks.iter().map(|reason| reason.kind.to_string()));
    kinds.dedup();
    if !kinds.is_empty() {
        page.sentence(styled(WARN, format!("  {}: ", kinds.join(", "))), plain("see the risks"));
    }
    for Reason { kind, message, .. } in others {
        page.sentence(styled(WARN, format!("  {kind}: ")), plain(message));
    }
}

fn pull_request(detail: &Detail, page: &mut Page) {
    if let Some(found) = &detail.pull_request {
        let (words, age) = (found.words().join(", "), format::age(found.checked_at.age()));
        heading(
            page,
            "Pull request",
            format!("#{} into {}: {words}, as of {age} ago", found.number, found.base),
        );
        page.sentence(plain("  "), plain(&found.title));
        page.line(&[plain("  "), styled(DIM, &found.url).linked_to(&found.url)]);
    }
    if let Some(cause) = &detail.forge_error {
        heading(page, "Pull requests were not fetched", cause.clone());
    }
}

fn borrows(borrows: &[Borrow], page: &mut Page) {
    if !borrows.is_empty() {
        heading(page, "Borrows", "a test that is run here can execute another worktree's code".into());
    }
    Borrow::sentences(borrows).iter().for_each(|sentence| page.sentence(plain("  "), styled(BAD, sentence)));
}

fn work(detail: &Detail, page: &mut Page) {
    if let Some(DiffStat { files: files @ 1.., added, deleted }) = detail.work {
        heading(page, "Work", format!("+{added} -{deleted} in {}", counted(files as usize, "file")));
    }
}

fn hashes(commits: &[Oid]) -> String {
    let first: Vec<String> = commits.iter().take(3).map(Oid::short).collect();
    format!("{}{}", first.join(", "), if commits.len() > 3 { " and others" } else { "" })
}

fn history(Standing { ahead, landed, landed_error, .. }: &Standing) -> String {
    let Some(landed) = landed else { return format!("; {}", landed_error.as_deref().unwrap_or_default()) };
    let within =
        |commits: &[Oid]| if commits.is_empty() { String::new() } else { format!(" in {}", hashes(commits)) };
    let part_of =
        landed.landed_as.map(|commit| format!(", as a part of {}", commit.short())).unwrap_or_default();
    let (place, former) = (within(&landed.landed_in) + &part_of, within(&landed.had_landed_in));
    match (landed.landed_commits, &landed.undone_by[..]) {
        (0, []) if *ahead == 0 => String::new(),
        (0, []) => "; none has landed".into(),
        (count, []) => format!("; {count}/{ahead} landed{place}"),
        (0, undone_by) => format!("; landed{former}, undone by {}", hashes(undone_by)),
        (count, undone_by) => {
            format!(
                "; {count}/{ahead} landed{place}; other work landed{former}, undone by {}",
                hashes(undone_by)
            )
        }
    }
}

fn disk(answer: &WorktreeAnswer, page: &mut Page) {
    let summary = match answer.size_bytes.zip(answer.reclaimable_bytes) {
        None => format!("unknown: {}", answer.worktree.size_error),
        Some((size, own)) if own == size => format::size(size),
        Some((size, own)) => format!(
            "{}, of which {} is shared with other files",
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
    let Some(standing @ Standing { ahead, behind, commits, .. }) = &detail.standing else { return };
    let mut summary = format!("{ahead} ahead of {}, {behind} behind{}", detail.base_ref, history(standing));
    if let Some(count @ 1..) = detail.unpushed {
        summary += &format!("; {count} unpushed");
    }
    if detail.upstream_gone == Some(true) {
        summary += "; its upstream is gone";
    }
    heading(page, "Commits", summary);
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
