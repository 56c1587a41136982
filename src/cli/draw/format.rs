//! Sizes, ages, paths and names, as people read and type them.

use std::path::Path;
use std::time::Duration;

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

/// `2G`, `1.5 GiB`, `500mb` or a number of bytes.
pub fn parse_size(text: &str) -> Result<i64, String> {
    let upper = text.trim().to_ascii_uppercase();
    let (number, unit) =
        upper.split_at(upper.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(upper.len()));
    let spells =
        |letter: &&str| ["", "B", "IB"].iter().any(|suffix| unit.trim() == format!("{letter}{suffix}"));
    let power = if unit.is_empty() { Some(0) } else { SIZE_UNITS.iter().position(spells) };
    let bytes = number
        .parse::<f64>()
        .ok()
        .zip(power)
        .map(|(number, power)| (number * 1024f64.powi(power as i32)) as i64);
    bytes.ok_or_else(|| format!("'{text}' is not a size; write it like 500M or 2G"))
}

pub fn age(age: Duration) -> String {
    let units = [(365 * 86_400, "y"), (86_400, "d"), (3600, "h"), (60, "m")];
    let (length, unit) = units.into_iter().find(|(length, _)| age.as_secs() >= *length).unwrap_or((1, "s"));
    format!("{}{unit}", age.as_secs() / length)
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
    fn sizes_read_and_print_in_powers_of_1024() {
        assert_eq!(
            ["2G", " 1.5 kib", "3mb", "10"].map(parse_size),
            [Ok(2 << 30), Ok(1536), Ok(3 << 20), Ok(10)]
        );
        assert!(["", "G", "-1", "2X", "1,5G"].into_iter().all(|text| parse_size(text).is_err()));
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
