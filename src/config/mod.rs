//! The optional `config.toml`.

mod limits;
mod patterns;

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::{Path, PathBuf};

use regex::{Regex, RegexBuilder};
use serde::Deserialize;
use toml::de::{DeTable, Deserializer};

use self::patterns::{BranchPattern, Pattern};
use crate::error::{Code, Result};
use crate::home::Home;
use crate::model::RefName;
use crate::os::{Deadline, files};

pub const DEFAULT_WORKFLOW: &str = "default";

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    pub roots: Vec<Root>,
    pub rebuildable: Vec<Pattern>,
    keep: Vec<BranchPattern>,
    forge: Option<bool>,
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
            let top = if cfg!(windows) { r"a drive such as C:\" } else { "/" };
            Err(format!("the root '{text}' must start with {top} or ~/"))
        }
    }
}

fn not_blank(value: Option<&String>) -> Option<&str> {
    value.map(|text| text.trim()).filter(|text| !text.is_empty())
}

impl Workflow {
    pub fn base(&self) -> Option<RefName> {
        not_blank(self.base.as_ref()).map(RefName::new)
    }

    pub fn setup(&self) -> Option<&str> {
        not_blank(self.setup.as_ref())
    }

    pub fn command(&self) -> Option<&str> {
        not_blank(self.command.as_ref())
    }
}

/// A config that cannot be reached is not the same as none: its `keep` would protect nothing.
fn check_absent(config: &Path) -> Result<()> {
    let Some(nearest) = config.ancestors().find(|path| path.symlink_metadata().is_ok()) else {
        return Ok(());
    };
    let fault = match nearest.read_link() {
        Ok(target) if !nearest.exists() => format!("is a link to {}, which is not there", target.display()),
        _ if Some(nearest) == config.parent() && !nearest.is_dir() => "is not a folder".to_owned(),
        _ => return Ok(()),
    };
    let (config, nearest) = (config.display(), nearest.display());
    Err(Code::InvalidArgument.with(format!("cannot read {config}: {nearest} {fault}; mend or delete that")))
}

impl Config {
    pub fn load(home: &Home) -> Result<Config> {
        let path = home.config_file();
        let Some(text) = files::read_text(&path)? else {
            return check_absent(&path).map(|()| Config::default());
        };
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

    /// Whether `keep` covers the branch, in a repository that has these remotes.
    pub fn keeps<'a>(
        &self,
        branch: &RefName,
        remotes: impl Iterator<Item = &'a RefName> + Clone,
        deadline: &Deadline,
    ) -> Result<bool> {
        let branch = branch.to_string().to_lowercase();
        for pattern in &self.keep {
            deadline.check()?;
            if pattern.covers(&branch, remotes.clone()) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// The settings that bear on how a branch is judged, for the key of a cached answer.
    pub fn about_branches(&self) -> impl std::fmt::Debug {
        (&self.keep, self.forge)
    }

    pub fn asks_forge(&self) -> bool {
        self.forge != Some(false)
    }

    pub fn default_base(&self) -> Option<RefName> {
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
