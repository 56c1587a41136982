//! Sizes, ages, paths and names, as people read and type them.

use std::path::Path;

pub use crate::model::short_age as age;
pub use crate::model::text::parse_size;
use crate::model::{AgentState, Worktree, WorktreeAgent, WorktreeSession};

const SIZE_UNITS: [&str; 5] = ["B", "K", "M", "G", "T"];

/// In powers of 1,024, as `du -h` does.
pub fn size(bytes: i64) -> String {
    let (mut value, mut unit) = (bytes as f64, 0);
    while value >= 999.5 && unit + 1 < SIZE_UNITS.len() {
        (value, unit) = (value / 1024.0, unit + 1);
    }
    let decimals = usize::from(unit > 0 && value < 9.95);
    format!("{value:.decimals$}{}", SIZE_UNITS[unit])
}

pub fn known_size(bytes: Option<i64>) -> String {
    bytes.map_or_else(|| "?".to_owned(), size)
}

/// A sum is only a lower bound where one of its terms is unknown.
pub fn total_size(terms: impl IntoIterator<Item = Option<i64>>) -> String {
    let terms: Vec<_> = terms.into_iter().collect();
    format!(
        "{}{}",
        if terms.contains(&None) { "at least " } else { "" },
        size(terms.into_iter().flatten().sum())
    )
}

/// With `~` for the home folder.
pub fn path(path: impl AsRef<Path>) -> String {
    let home = std::env::home_dir().filter(|home| home.parent().is_some());
    match home.and_then(|home| Some(Path::new("~").join(path.as_ref().strip_prefix(home).ok()?))) {
        Some(short) => short.display().to_string(),
        None => path.as_ref().display().to_string(),
    }
}

pub fn worktree(worktree: &Worktree) -> String {
    crate::worktree::label(worktree)
}

pub fn state(agent: &WorktreeAgent) -> &'static str {
    let is_archived = agent.archived_at.is_some() && agent.state != AgentState::FailedToCleanup;
    if is_archived { "archived" } else { state_word(agent.state) }
}

pub fn session_state(session: &WorktreeSession) -> &'static str {
    match session.live {
        Some(true) => session.state.map_or("live", state_word),
        Some(false) => "ended",
        None => "unsure",
    }
}

pub fn last_message(session: &WorktreeSession) -> Option<String> {
    let verb = if session.state == Some(AgentState::Waiting) { "asks" } else { "said" };
    session.last_message.as_ref().map(|message| format!("{verb}: {message}"))
}

fn state_word(state: AgentState) -> &'static str {
    match state {
        AgentState::FailedToCleanup => "stuck",
        AgentState::Idle => "idle",
        AgentState::Thinking => "thinking",
        AgentState::Waiting => "waiting",
        AgentState::SettingUp => "starting",
        AgentState::FailedToCreate => "failed",
        AgentState::Uncertain => "unsure",
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn sizes_print_in_powers_of_1024() {
        assert_eq!([0, 4096, 1023 << 10, 15 << 30].map(size), ["0B", "4.0K", "1.0M", "15G"]);
        assert_eq!(total_size([Some(1024), None]), "at least 1.0K");
    }

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn a_printed_size_reads_back_to_within_its_rounding(mantissa in 1..1024i64, shift in 0..38u32) {
            let bytes = mantissa << shift;
            prop_assert!(parse_size(&size(bytes)).unwrap().abs_diff(bytes) <= bytes.unsigned_abs() / 19);
        }
    }
}
