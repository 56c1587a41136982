//! `komrad prompt`. Whatever goes wrong, it ends soon, with 0, and says nothing of it.

use std::ffi::OsStr;
use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use clap::{Args, ValueHint};

use super::example;
use super::output::{self, Exit};
use crate::context::Context;
use crate::model::{PullRequestState, Span, short_age};
use crate::ops::prompt::{self, PromptFacts};
use crate::os::{Deadline, process};
use crate::os::{signals, terminal};
use crate::worktree::LocatedWorktree;

const NAMES_SHOWN: usize = 2;
const LONGEST_NAME: usize = 24;

/// Print one short line about a worktree, for a shell's prompt or a status line
///
/// Such as `dirty:3 ↑2 ↓5 conflicts:origin/main also:claude`. It prints nothing outside a worktree, on
/// any error, or when it runs out of time, and always exits with 0. What it had no time for is finished in
/// the background, for the next call.
#[derive(Args)]
#[command(after_help = example("PS1='$(komrad prompt) \\$ '"))]
pub struct PromptArgs {
    /// Any folder of the worktree [default: the current one]
    #[arg(value_hint = ValueHint::DirPath, value_parser = clap::builder::OsStringValueParser::new())]
    folder: Option<std::ffi::OsString>,
    /// Give up after this long
    #[arg(long, value_name = "TIME", default_value = "300ms")]
    limit: Span,
    /// Print the facts as JSON
    #[arg(long)]
    json: bool,
    /// Be the background process.
    #[arg(long, hide = true)]
    catch_up: bool,
}

enum PromptAnswer {
    SoFar(PromptFacts),
    Whole(Option<PromptFacts>),
}

impl PromptArgs {
    pub fn run(self, timeout: Duration, verbose: bool) -> Exit {
        let folder = self.folder.map_or_else(|| PathBuf::from("."), PathBuf::from);
        let Some(located) = prompt::worktree_at(&folder) else { return Exit::Success };
        // Never given back: a thread that has been given up on may yet have something to say.
        std::mem::forget((!verbose).then(terminal::mute_errors));
        signals::take_children_along();
        if self.catch_up {
            let deadline = Deadline::after(timeout);
            super::watchdog::start(&deadline, Exit::Success);
            let outcome = Context::open(deadline).and_then(|context| prompt::catch_up(&context, &located));
            outcome.inspect_err(output::report).ok();
            return Exit::Success;
        }

        let (facts, is_late) = within(self.limit.0.min(timeout), located.clone());
        let _ = match &facts {
            Some(facts) if self.json => output::json(facts),
            Some(facts) => output::written(writeln!(io::stdout(), "{}", line(facts))),
            None => Ok(()),
        };
        if (is_late || facts.is_some_and(|facts| facts.is_due)) && !prompt::is_catching_up(&located) {
            let limit = format!("--timeout={}ms", timeout.as_millis());
            let words = [OsStr::new("prompt"), "--catch-up".as_ref(), limit.as_ref(), located.dir.as_ref()];
            let _ = std::env::current_exe().and_then(|komrad| terminal::start_detached(&komrad, &words));
        }
        if is_late {
            process::kill_all();
        }
        Exit::Success
    }
}

/// What is known within the limit, and whether the limit cut the work short. The work has a thread of its own,
/// since a deadline cannot stop a system call on a mount that does not answer.
fn within(limit: Duration, located: LocatedWorktree) -> (Option<PromptFacts>, bool) {
    let ((sender, answers), deadline) = (mpsc::channel(), Deadline::after(limit));
    std::thread::spawn(move || {
        let so_far = |facts: &PromptFacts| drop(sender.send(PromptAnswer::SoFar(facts.clone())));
        let whole = Context::open(Deadline::default())
            .and_then(|context| prompt::take(&context, &located, limit, so_far));
        if let Ok(whole) = whole.inspect_err(output::report) {
            let _ = sender.send(PromptAnswer::Whole(whole));
        }
    });
    let mut known = None;
    loop {
        match answers.recv_timeout(deadline.remaining()) {
            Ok(PromptAnswer::Whole(facts)) => return (facts, false),
            Ok(PromptAnswer::SoFar(facts)) => known = Some(facts),
            Err(error) => return (known, error == RecvTimeoutError::Timeout),
        }
    }
}

fn line(facts: &PromptFacts) -> String {
    let mut words = vec![match facts.dirty {
        Some(0) => "clean".to_owned(),
        Some(count) => format!("dirty:{count}"),
        None => "dirty:unknown".to_owned(),
    }];
    if facts.sequence_in_progress {
        words.push("part-way".into());
    }
    for (arrow, count) in [('↑', facts.ahead), ('↓', facts.behind)] {
        words.extend(count.filter(|count| *count > 0).map(|count| format!("{arrow}{count}")));
    }
    match facts.landed.as_ref().zip(facts.ahead) {
        Some((landed, 1..)) if landed.landed => words.push("landed".into()),
        Some((landed, _)) if !landed.undone_by.is_empty() => words.push("undone".into()),
        Some((landed, ahead)) if landed.landed_commits > 0 => {
            words.push(format!("landed:{}/{ahead}", landed.landed_commits))
        }
        _ => {}
    }
    if let Some(found) = &facts.pull_request {
        let age = (found.state != PullRequestState::Merged).then(|| short_age(found.checked_at.age()));
        words.push(format!(
            "#{}:{}",
            found.number,
            Vec::from_iter(found.words().into_iter().chain(age)).join(",")
        ));
    }
    let base =
        facts.base_ref.iter().filter(|_| facts.base_conflicts.as_ref().is_some_and(|it| !it.is_empty()));
    let rivals = facts.known_conflicts.iter().map(|rival| match rival.branch.is_empty() {
        true => rival.dir.path().file_name().unwrap_or_default().display().to_string(),
        false => rival.branch.to_string(),
    });
    words.extend(named("conflicts", base.map(ToString::to_string).chain(rivals).collect()));
    let sessions = facts.other_sessions.iter().flatten();
    words.extend(named("also", sessions.map(|session| session.provider.clone()).collect()));
    words.join(" ")
}

/// `label:one,two+3`, or nothing if there are no names.
fn named(label: &str, names: Vec<String>) -> Option<String> {
    let first: Vec<String> = names.iter().take(NAMES_SHOWN).map(|name| inert(name)).collect();
    let more =
        if names.len() > first.len() { format!("+{}", names.len() - first.len()) } else { String::new() };
    (!names.is_empty()).then(|| format!("{label}:{}{more}", first.join(",")))
}

/// Shells and tmux expand a prompt, each by its own rules, so a name keeps only what none of them acts on.
fn inert(name: &str) -> String {
    let is_inert = |character: char| character.is_alphanumeric() || "-_./".contains(character);
    let kept =
        name.chars().take(LONGEST_NAME).map(|character| if is_inert(character) { character } else { '_' });
    kept.chain(name.chars().nth(LONGEST_NAME).map(|_| '…')).collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn no_name_keeps_a_character_that_is_acted_on(name in r"[\x00-\xa0é\u{202e}]{0,40}") {
            let shown = inert(&name);
            let is_acted_on = |it: char| it.is_control() || "$`\\%#!{}()[]<>'\";&|*?~ \u{202e}".contains(it);
            prop_assert!(!shown.contains(is_acted_on));
            prop_assert!(shown.chars().count() <= LONGEST_NAME + 1);
        }
    }
}
