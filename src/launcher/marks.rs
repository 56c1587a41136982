//! Reads an agent's state off the foot of its pane.
//!
//! The last input line anchors the reading. A dialog replaces the input, so dialog text above it is
//! history. A status line sits right above it or below it; anything higher is history too.

use std::sync::LazyLock;

use super::screen::{self, ScreenLine};
use crate::config::{Mark, MarkOverrides};
use crate::model::AgentState;

static BUILT_IN: LazyLock<MarkOverrides> =
    LazyLock::new(|| toml::from_str(include_str!("marks.toml")).expect("a test reads marks.toml"));

/// How many lines of footer may follow the input, and of tips and to-dos may precede it.
const REACH: usize = 12;
/// With no input line in sight, how many of the last lines count.
const FOOT: usize = 4;

/// Furniture around the input: rules, indented tips and footers, and Copilot's directory line.
fn is_furniture(line: &ScreenLine) -> bool {
    line.text.starts_with(|first: char| {
        first.is_whitespace() || ('\u{2500}'..='\u{259f}').contains(&first) || "⎿~/".contains(first)
    })
}

pub fn state_of(capture: &str, overrides: &MarkOverrides) -> AgentState {
    let matches = |list: fn(&MarkOverrides) -> &Option<Vec<Mark>>, text: &str| {
        let marks = list(overrides).as_ref().or_else(|| list(&BUILT_IN).as_ref());
        marks.into_iter().flatten().any(|mark| mark.0.is_match(text))
    };
    let lines = screen::lines(capture);
    let is_current = |input: &usize| {
        let below = &lines[input + 1..];
        below.len() <= REACH && below.iter().filter(|line| !is_furniture(line)).count() <= 2
    };
    let is_input = |line: &ScreenLine| {
        matches(|marks| &marks.prompt, &line.text)
            || overrides.idle.iter().flatten().any(|mark| mark.0.is_match(&line.bright))
    };
    let input = lines.iter().rposition(is_input).filter(is_current);
    let foot = input.unwrap_or(lines.len().saturating_sub(FOOT));
    let status = input.map_or(foot, |input| {
        let nearest_text = lines[..input].iter().rposition(|line| !is_furniture(line));
        nearest_text.unwrap_or(0).max(input.saturating_sub(REACH))
    });

    if lines[foot..].iter().any(|line| matches(|marks| &marks.waiting, &line.text)) {
        AgentState::Waiting
    } else if (status..lines.len())
        .any(|index| Some(index) != input && matches(|marks| &marks.thinking, &lines[index].text))
    {
        AgentState::Thinking
    } else if input.is_some_and(|input| matches(|marks| &marks.idle, &lines[input].bright)) {
        AgentState::Idle
    } else {
        AgentState::Uncertain
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    /// Each file in fixtures/panes is named STATE-description.txt, and spells the escape character `\e`.
    fn samples() -> Vec<(String, AgentState, String)> {
        let folder = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures/panes")).unwrap();
        let sample = |entry: std::io::Result<std::fs::DirEntry>| {
            let name = entry.unwrap().file_name().into_string().unwrap();
            let state = format!("AGENT_STATE_{}", name.split('-').next().unwrap().to_uppercase());
            let text = String::from_utf8(crate::testing::fixture(&format!("panes/{name}"))).unwrap();
            (name, serde_json::from_value(state.into()).unwrap(), text.replace(r"\e", "\x1b"))
        };
        folder.map(sample).collect()
    }

    #[test]
    fn every_sample_reads_as_its_name_says() {
        let samples = samples();
        assert!(samples.len() >= 15);
        for (name, state, text) in samples {
            assert_eq!(state_of(&text, &MarkOverrides::default()), state, "{name}");
        }
    }

    #[test]
    fn a_workflow_replaces_one_list_and_keeps_the_others() {
        let overrides = toml::from_str("idle = ['^ready>$']\nthinking = ['^busy']").unwrap();
        assert_eq!(state_of("done\nready>", &overrides), AgentState::Idle);
        assert_eq!(state_of("busy\nready>", &overrides), AgentState::Thinking);
        assert_eq!(state_of("Working (3s)\n❯", &overrides), AgentState::Uncertain);
        assert_eq!(state_of("❯ 1. Yes", &overrides), AgentState::Waiting);
    }

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn an_earlier_screen_higher_up_never_decides(old in prop::sample::select(samples()), new in prop::sample::select(samples())) {
            let scrolled = format!("{}\x1b[0m\n{}{}", old.2, "output of the last turn\n".repeat(FOOT), new.2);
            prop_assert_eq!(state_of(&scrolled, &MarkOverrides::default()), new.1, "{} above {}", old.0, new.0);
        }
    }
}
