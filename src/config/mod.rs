//! The optional `config.toml`.

mod limits;

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::PathBuf;

use globset::{Glob, GlobBuilder};
use regex::{Regex, RegexBuilder};
use serde::Deserialize;
use toml::de::{DeTable, Deserializer};

use crate::error::{Code, Result};
use crate::home::Home;
use crate::model::OsText;
use crate::os::files;

pub const DEFAULT_WORKFLOW: &str = "default";

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    pub roots: Vec<Root>,
    pub rebuildable: Vec<Pattern>,
    pub keep: Vec<BranchPattern>,
    workflows: BTreeMap<String, Workflow>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Workflow {
    base: Option<String>,
    setup: Option<String>,
    command: Option<String>,
    pub marks: MarkOverrides,
}

/// Each list that is given replaces the built-in one of the same name.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct MarkOverrides {
    pub waiting: Option<Vec<Mark>>,
    pub thinking: Option<Vec<Mark>>,
    pub idle: Option<Vec<Mark>>,
    pub prompt: Option<Vec<Mark>>,
}

/// A regular expression for one line of a pane.
#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "String")]
pub struct Mark(pub Regex);

impl TryFrom<String> for Mark {
    type Error = regex::Error;

    fn try_from(text: String) -> Result<Mark, regex::Error> {
        RegexBuilder::new(&text).size_limit(limits::LARGEST_MARK).build().map(Mark)
    }
}

/// A glob for ignored files that a build brings back. As in `.gitignore`, one with a slash before
/// its end is anchored at the top of the worktree; any other matches a name at any depth.
#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "String")]
pub struct Pattern(pub Glob);

impl TryFrom<String> for Pattern {
    type Error = String;

    fn try_from(text: String) -> Result<Pattern, String> {
        limits::check_glob(&text)?;
        let name = text.trim().trim_end_matches('/');
        if name.chars().all(|character| "*/.".contains(character)) {
            return Err(format!(
                "'{text}' names no file in particular, and what it matched would be deleted for good"
            ));
        }
        let anchored = name.trim_start_matches("./").trim_start_matches('/');
        let glob = if name.contains('/') { anchored.to_owned() } else { format!("**/{name}") };
        GlobBuilder::new(&glob)
            .literal_separator(true)
            .build()
            .map(Pattern)
            .map_err(|error| error.to_string())
    }
}

/// A glob for long-lived branches. Its `*` matches a slash too, as in `git branch --list`.
#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "String")]
pub struct BranchPattern(pub Glob);

impl TryFrom<String> for BranchPattern {
    type Error = String;

    fn try_from(text: String) -> Result<BranchPattern, String> {
        limits::check_glob(&text)?;
        Glob::new(text.trim()).map(BranchPattern).map_err(|error| error.to_string())
    }
}

#[derive(Debug, Deserialize)]
#[serde(try_from = "String")]
pub struct Root(pub PathBuf);

impl TryFrom<String> for Root {
    type Error = String;

    fn try_from(text: String) -> Result<Root, String> {
        let path = PathBuf::from(text.trim());
        if path.is_absolute() || path.starts_with("~") {
            Ok(Root(path))
        } else {
            Err(format!("the root '{text}' must start with / or ~/"))
        }
    }
}

fn not_blank(value: Option<&String>) -> Option<&str> {
    value.map(|text| text.trim()).filter(|text| !text.is_empty())
}

impl Workflow {
    pub fn base(&self) -> Option<OsText> {
        not_blank(self.base.as_ref()).map(OsText::new)
    }

    pub fn setup(&self) -> Option<&str> {
        not_blank(self.setup.as_ref())
    }

    pub fn command(&self) -> Option<&str> {
        not_blank(self.command.as_ref())
    }
}

impl Config {
    pub fn load(home: &Home) -> Result<Config> {
        let path = home.config_file();
        let Some(text) = files::read_text(&path)? else { return Ok(Config::default()) };
        Config::parse(&text)
            .map_err(|problem| Code::InvalidArgument.with(format!("{}, {problem}", path.display())))
    }

    fn parse(text: &str) -> Result<Config, String> {
        let located = |place: Range<usize>, problem: &str| {
            let line = 1 + text.bytes().take(place.start).filter(|byte| *byte == b'\n').count();
            format!("line {line}: {}", problem.split_whitespace().collect::<Vec<_>>().join(" "))
        };
        let explained = |error: toml::de::Error| located(error.span().unwrap_or_default(), error.message());
        let file = DeTable::parse(text).map_err(explained)?;
        limits::check_lists(file.get_ref()).map_err(|(place, problem)| located(place, &problem))?;
        Config::deserialize(Deserializer::from(file)).map_err(explained)
    }

    pub fn default_base(&self) -> Option<OsText> {
        self.workflows.get(DEFAULT_WORKFLOW)?.base()
    }

    /// The default workflow exists even where the file does not mention it.
    pub fn workflow(&self, name: &str) -> Result<Workflow> {
        match self.workflows.get(name) {
            Some(workflow) => Ok(workflow.clone()),
            None if name == DEFAULT_WORKFLOW => Ok(Workflow::default()),
            None => {
                let others =
                    self.workflows.keys().map(String::as_str).filter(|known| *known != DEFAULT_WORKFLOW);
                let known = [DEFAULT_WORKFLOW].into_iter().chain(others).collect::<Vec<_>>().join(", ");
                Err(Code::NotFound.with(format!("config.toml has no workflow '{name}'; it has: {known}")))
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn a_mistake_is_named_with_its_line() {
        let table = [
            ("\nrots = []", "line 2: unknown field `rots`"),
            ("[workflows.a]\n\ncomand = 'x'", "line 3: unknown field `comand`"),
            ("roots = ['code']", "line 1: the root 'code' must start with"),
            ("\nrebuildable = ['*']", "line 2: '*' names no file"),
            ("[workflows.a.marks]\nidle = ['(']", "line 2: regex parse error"),
            ("roots = '/a'", "line 1: invalid type"),
        ];
        for (text, start) in table {
            let problem = Config::parse(text).unwrap_err();
            assert!(problem.starts_with(start), "{problem}");
        }
    }

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn a_typo_is_found_on_its_line_whatever_precedes_it(comments in prop::collection::vec("[ -~é❯]*", 0..9)) {
            let text: String = comments.iter().map(|comment| format!("#{comment}\n")).collect();
            let problem = Config::parse(&format!("{text}typo = 1")).unwrap_err();
            let expected = format!("line {}:", comments.len() + 1);
            prop_assert!(problem.starts_with(&expected), "{}", problem);
        }
    }
}
