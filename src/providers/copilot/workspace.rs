//! The `workspace.yaml` of a Copilot CLI session.

use std::path::Path;

use serde::Deserialize;
use serde_json::Value;

use crate::error::{Code, Result};
use crate::model::{DiskPath, Timestamp};
use crate::os::files;
use crate::providers::log;
use crate::providers::provider::Record;
use crate::providers::text::start_of;

pub const WORKSPACE: &str = "workspace.yaml";
pub const EVENTS: &str = "events.jsonl";
/// YAML takes a time that grows with the square of the open brackets.
const MOST_BRACKETS: usize = 1000;

pub fn timestamp(text: String) -> Option<Timestamp> {
    Timestamp::deserialize(Value::String(text)).ok()
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
struct Workspace {
    cwd: Option<String>,
    git_root: Option<String>,
    // These can be left out, so a new form of them spoils nothing.
    name: yaml_serde::Value,
    summary: yaml_serde::Value,
    updated_at: yaml_serde::Value,
}

/// `None` if the session's folder has no `workspace.yaml`.
pub fn read_folder(folder: &Path) -> Result<Option<Record>> {
    let path = folder.join(WORKSPACE);
    let text = if log::is_file(&path)? { files::read_text(&path)? } else { None };
    let Some(text) = text else { return Ok(None) };
    if text.matches(['[', '{']).count() > MOST_BRACKETS {
        return Err(Code::ResourceExhausted
            .with(format!("{} opens more than {MOST_BRACKETS} brackets", path.display())));
    }
    let damaged = |error| Code::FailedPrecondition.with(format!("{} is damaged: {error}", path.display()));
    let Workspace { cwd, git_root, name, summary, updated_at } = parse(&text).map_err(damaged)?;
    let updated_at = updated_at.as_str().and_then(|time| timestamp(time.to_owned()));
    // A copy of the file is newer than the session.
    let updated_at = updated_at.into_iter().chain(files::modified_at(&path)).min();
    let prompted_at = files::modified_at(&folder.join(EVENTS));
    Ok(Some(Record {
        dirs: [cwd, git_root].into_iter().filter_map(|dir| DiskPath::trimmed(dir?.as_bytes())).collect(),
        left: None,
        title: name.as_str().or(summary.as_str()).and_then(start_of),
        used_at: updated_at.max(prompted_at),
        // Copilot refuses to resume one that never had a prompt.
        resumable: prompted_at.is_some(),
    }))
}

fn parse(text: &str) -> Result<Workspace, yaml_serde::Error> {
    Ok(yaml_serde::from_str::<Option<Workspace>>(text)?.unwrap_or_default())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::fixture;

    #[test]
    fn every_way_of_writing_a_workspace_reads_alike() {
        let table = [
            ("plain", "/code/shop/api", Some("/code/shop")),
            ("bom-crlf", "/code/shop/api", Some("/code/shop")),
            ("quoted", "/code/it's #1: api", Some("/code/é")),
            ("multi-line-summary", "/code/shop/api", None),
            ("windows", r"C:\dev\new\table", Some(r"C:\dev")),
        ];
        for (name, cwd, git_root) in table {
            let text = files::decode(&fixture(&format!("sessions/{name}.yaml")), name.as_ref()).unwrap();
            let workspace = parse(&text).unwrap();
            assert_eq!(
                (workspace.cwd.as_deref(), workspace.git_root.as_deref()),
                (Some(cwd), git_root),
                "{name}"
            );
        }
        assert_eq!(parse("").unwrap().cwd, None);
    }

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn no_summary_can_pass_for_the_directory(summary in prop::collection::vec("(cwd: /)?[!-~][ -~]{0,20}", 1..4), cwd in "/[ -~é]{0,20}") {
            let text = format!("summary: |-\n  {}\ncwd: '{}'\n", summary.join("\n  "), cwd.replace('\'', "''"));
            prop_assert_eq!(parse(&text).unwrap().cwd, Some(cwd));
        }
    }
}
