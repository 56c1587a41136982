//! Draws a clean-up, planned or done. Names run on in lines, so that thirty worktrees fit a screen.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::{names_of, receipts};
use crate::cleanup::Cleaned;
use crate::cli::draw::{BAD, BOLD, DIM, Page, WARN, format, plain, styled};
use crate::model::text::counted;
use crate::model::{
    Action, DiskPath, Over, RawText, Reason, ReasonKind, RepoPath, RiskKind, Staying, Step, Worktree,
};

const UNDO: &str = "`komrad undo` brings back all that no tool can.";

struct Names {
    of_dirs: HashMap<DiskPath, String>,
    /// Whether a name needs its repository in front.
    several_repositories: bool,
    /// Whether every step is named, however many there are.
    in_full: bool,
    only_landed: bool,
}

impl Names {
    fn within(cleaned: &Cleaned, in_full: bool) -> Names {
        let of_steps = cleaned.steps.iter().map(|step| &step.repo);
        let repos: BTreeSet<_> =
            of_steps.chain(cleaned.staying.iter().map(|staying| &staying.repo)).collect();
        Names {
            of_dirs: names_of(&cleaned.worktrees),
            several_repositories: repos.len() > 1,
            in_full,
            only_landed: cleaned.also.is_empty(),
        }
    }

    fn of(&self, action: Action, repo: &DiskPath, target: &RawText) -> String {
        let name = match self.of_dirs.get(&DiskPath::new(target)) {
            _ if action == Action::DeleteBranch => target.to_string(),
            Some(name) => name.clone(),
            None => return format::path(target),
        };
        let repository = repo.path().file_name().filter(|_| self.several_repositories);
        repository.map_or_else(|| name.clone(), |repository| format!("{}:{name}", repository.display()))
    }
}

/// For a screen that scrolls and has a key to go ahead: every step, and then what stays.
pub fn plan_in_full(plan: &Cleaned) -> Page {
    let (mut page, names) = (Page::new(), Names::within(plan, true));
    steps(&mut page, plan, &names, false);
    let total = if plan.steps.is_empty() {
        nothing(plan, false).to_owned()
    } else {
        format!("This frees {}{}.", freed(plan), waits(plan))
    };
    page.line(&[plain(total)]);
    page.line(&[]);
    staying(&mut page, plan, &names);
    page
}

fn steps(page: &mut Page, cleaned: &Cleaned, names: &Names, acted: bool) {
    for steps in cleaned.steps.chunk_by(|one, other| one.action == other.action) {
        taken(page, steps, names, acted);
    }
    receipts::for_good(page, cleaned.steps.iter().flat_map(|step| &step.deleted_for_good));
    kept(page, &cleaned.steps, names);
    let ended = Vec::from_iter(cleaned.steps.iter().flat_map(|step| step.ended.clone()));
    if !ended.is_empty() {
        page.sentence(styled(BOLD, if acted { "Ended " } else { "End " }), plain(receipts::run_on(ended)));
    }
}

/// All but its `refusals`.
pub fn of_a_drop(dropped: &Cleaned, acted: bool) -> Page {
    let (mut page, names) = (Page::new(), Names { only_landed: false, ..Names::within(dropped, true) });
    steps(&mut page, dropped, &names, acted);
    for one in dropped.staying.iter().filter(|one| dropped.refused.iter().all(|it| it.target != one.target)) {
        let reasons = one.stays_because.iter().map(|reason| reason.message.as_str());
        page.sentence(
            plain(format!("The branch {} stays: ", one.target)),
            plain(Vec::from_iter(reasons).join("; ")),
        );
    }
    if dropped.interrupted {
        page.line(&[styled(WARN, "Stopped before the end.")]);
    }
    if !dropped.steps.is_empty() {
        let (freed, waits) = (freed(dropped), waits(dropped));
        page.line(&[]);
        page.sentence(
            plain(""),
            plain(match acted {
                true => format!("Freed {freed}{waits}. {UNDO}"),
                false => format!("This frees {freed}{waits}. Nothing was changed."),
            }),
        );
    }
    page
}

pub fn refusals(dropped: &Cleaned) -> Page {
    receipts::refusals("drop", dropped.refused.iter().map(|row| (&row.target, &row.reason, row.failed)))
}

/// For a screen that has no standard error.
pub fn drop_in_full(dropped: &Cleaned, acted: bool) -> Page {
    let mut page = refusals(dropped);
    page.append(of_a_drop(dropped, acted));
    page
}

fn freed(cleaned: &Cleaned) -> String {
    format!("{}{}", if cleaned.up_to { "up to " } else { "" }, format::size(cleaned.frees_bytes()))
}

/// Every item takes a few kilobytes, which are not worth a word.
fn waits(cleaned: &Cleaned) -> String {
    let bytes = Some(cleaned.trash_bytes()).filter(|bytes| *bytes >= 1 << 20);
    bytes
        .map(|bytes| format!(", and {} more once the trash is emptied", format::size(bytes)))
        .unwrap_or_default()
}

fn nothing(cleaned: &Cleaned, acted: bool) -> &'static str {
    match (cleaned.has_failed(), acted) {
        (true, true) => "Nothing was cleaned, because of the failure above.",
        (true, false) => "No plan could be made, because of the failure above.",
        (false, _) if cleaned.interrupted => "Nothing was cleaned.",
        (false, _) => "Nothing to clean.",
    }
}

pub fn draw(cleaned: &Cleaned, acted: bool, wanted: Option<i64>) -> Page {
    let (mut page, names) = (Page::new(), Names::within(cleaned, false));
    staying(&mut page, cleaned, &names);
    steps(&mut page, cleaned, &names, acted);

    let freed = freed(cleaned);
    let short = wanted
        .filter(|wanted| cleaned.frees_bytes() < *wanted)
        .map(|wanted| format!(", short of {}", format::size(wanted)));
    let (short, waits) = (short.unwrap_or_default(), waits(cleaned));
    let closing = match (cleaned.steps.is_empty(), acted) {
        (true, _) => nothing(cleaned, acted).to_owned(),
        (false, true) => {
            format!("Freed {freed}{short}{waits}. {UNDO}")
        }
        (false, false) => {
            format!("This frees {freed}{short}{waits}. Nothing was changed; add --yes to go ahead.")
        }
    };
    if !cleaned.steps.is_empty() {
        page.line(&[]);
    }
    cleaned.forge_errors.iter().for_each(|cause| page.sentence(styled(WARN, "? "), plain(cause)));
    if cleaned.interrupted {
        page.line(&[styled(WARN, "Stopped before the end.")]);
    }
    page.sentence(plain(""), plain(closing));
    page
}

fn taken(page: &mut Page, steps: &[Step], names: &Names, acted: bool) {
    let (count, action) = (steps.len(), steps[0].action);
    let (finished, landed) = if names.only_landed { ("finished ", "landed ") } else { ("", "") };
    let (to_do, done, what) = match action {
        Action::RemoveWorktree => ("Remove", "Removed", counted(count, &format!("{finished}worktree"))),
        Action::DropRegistration => {
            ("Drop", "Dropped", format!("git's record of {}", counted(count, "deleted worktree")))
        }
        Action::DeleteBranch => {
            ("Delete", "Deleted", format!("{count} {landed}branch{}", if count == 1 { "" } else { "es" }))
        }
        Action::DeleteBuildOutput => {
            ("Delete", "Deleted", format!("the build output of {}", counted(count, "unused worktree")))
        }
    };
    let bytes: i64 = steps.iter().map(|step| step.frees_bytes).sum();
    let total = if bytes > 0 { format!(": {}", format::size(bytes)) } else { String::new() };
    page.line(&[styled(BOLD, format!("{} {what}{total}", if acted { done } else { to_do }))]);
    let name = |step: &Step| {
        let size =
            if bytes > 0 { format!("\u{a0}{}", format::size(step.frees_bytes)) } else { String::new() };
        names.of(action, &step.repo, &step.target) + &size
    };
    let all: Vec<String> = steps.iter().map(name).collect();
    page.sentence(plain("  "), plain(if names.in_full { all.join(", ") } else { receipts::run_on(all) }));
}

fn kept(page: &mut Page, steps: &[Step], names: &Names) {
    let describe = |step: &Step| {
        let (named, more) = match step.kept_in_trash.len() {
            0..=3 => (3, String::new()),
            count => (2, format!(" and {} more", count - 2)),
        };
        let first: Vec<String> = step.kept_in_trash.iter().take(named).map(RepoPath::to_string).collect();
        format!("{} ({}{more})", names.of(step.action, &step.repo, &step.target), first.join(", "))
    };
    let holders: Vec<String> =
        steps.iter().filter(|step| !step.kept_in_trash.is_empty()).map(describe).collect();
    if !holders.is_empty() {
        page.line(&[styled(BOLD, "The trash keeps the files that may exist nowhere else")]);
        page.sentence(plain("  "), plain(receipts::run_on(holders)));
    }
}

/// Grouped by the first reason of each. A reason that only its message explains is a group of its own.
fn staying(page: &mut Page, cleaned: &Cleaned, names: &Names) {
    let mut groups: BTreeMap<(bool, ReasonKind, String), Vec<String>> = BTreeMap::new();
    let mut over: BTreeMap<BTreeSet<Over>, Vec<String>> = BTreeMap::new();
    for one in cleaned.staying.iter().filter(|one| !stays_with_its_worktree(cleaned, one)) {
        let Some(reason) =
            one.stays_because.first().filter(|reason| reason.kind != ReasonKind::Risk(RiskKind::Primary))
        else {
            continue;
        };
        let name = names.of(one.action, &one.repo, &one.target);
        let name = match one.action {
            Action::DeleteBranch => format!("branch\u{a0}{name}"),
            Action::DeleteBuildOutput => format!("build output of {name}"),
            Action::RemoveWorktree | Action::DropRegistration => name,
        };
        let next_step = if one.failed { reason.message.clone() } else { next_step(one.action, reason) };
        match one.goes_with() {
            Some(kinds) => over.entry(kinds).or_default().push(name),
            None => groups.entry((one.failed, reason.kind, next_step)).or_default().push(name),
        }
    }
    if groups.is_empty() && over.is_empty() {
        return;
    }
    page.line(&[styled(BOLD, "Staying")]);
    let entries = groups.into_iter().map(|((failed, kind, next_step), names)| {
        let title = if failed { styled(BAD, "failed") } else { plain(kind) };
        (title, vec![plain(receipts::run_on(names)), styled(DIM, format!("→ {next_step}"))])
    });
    let over = over.into_iter().map(|(kinds, names)| {
        let kinds = Vec::from_iter(kinds.iter().map(Over::to_string)).join(",");
        let next_step = format!("→ {} over, but not landed: add `--also {kinds}`", names.len());
        (plain(kinds), vec![plain(receipts::run_on(names)), styled(DIM, next_step)])
    });
    page.definitions(entries.chain(over), 20);
    page.line(&[]);
}

/// A branch that was asked for by name has a row even then, which would say nothing new.
fn stays_with_its_worktree(cleaned: &Cleaned, one: &Staying) -> bool {
    let has_it = |row: &&Worktree| row.repo_dir == one.repo && row.branch.bytes() == one.target.bytes();
    let stays = |row: &Worktree| {
        cleaned
            .staying
            .iter()
            .any(|it| it.action == Action::RemoveWorktree && it.target.bytes() == row.dir.bytes())
    };
    one.action == Action::DeleteBranch && cleaned.worktrees.iter().filter(has_it).any(stays)
}

/// The reason's own message, where that says it best.
fn next_step(action: Action, Reason { kind, message, .. }: &Reason) -> String {
    use RiskKind::*;
    let advice = match kind {
        _ if action == Action::DeleteBuildOutput => message,
        ReasonKind::Unlanded => "land it, or give it up with `komrad drop NAME`",
        ReasonKind::PullRequest => "merge or close its pull request, and add `--fetch`",
        ReasonKind::Recent => "wait, or add `--idle 0s`",
        ReasonKind::LongLived if action == Action::DeleteBranch => {
            "neither clean nor drop takes such a branch"
        }
        _ if action != Action::RemoveWorktree => message,
        ReasonKind::LongLived => "`komrad drop NAME` takes the worktree, and keeps the branch",
        ReasonKind::Risk(Occupied) => {
            "end its agent with `komrad stop NAME`, or all of it with `komrad drop NAME`"
        }
        ReasonKind::Risk(Uncommitted) => "commit what `komrad diff NAME` shows, or `komrad drop NAME`",
        ReasonKind::Risk(HiddenEdits) => "commit what `komrad show NAME` lists, or `komrad drop NAME`",
        ReasonKind::Risk(Sequence) => "finish or abort what `komrad show NAME` names",
        ReasonKind::Risk(InUse) => "end what `komrad show NAME` names, or cd elsewhere",
        ReasonKind::Risk(IgnoredFiles | NestedRepository) => {
            &format!("{message}; or `komrad drop NAME` takes it all to the trash")
        }
        _ => message,
    };
    advice.to_owned()
}
