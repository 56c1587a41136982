//! Copilot CLI's two records of a session. Either is enough, and both are only read.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::external_table::Table;
use crate::context::Context;
use crate::error::{Code, Result};
use crate::model::{OsText, SessionId};
use crate::os::{files, parallel};

/// The directories that Copilot recorded, in the order in which a launch tries them.
pub type Recorded = Vec<OsText>;

#[derive(Debug, Default, PartialEq, Deserialize)]
struct Workspace {
    cwd: Option<String>,
    git_root: Option<String>,
}

pub fn find(context: &Context, id: &SessionId) -> Result<Recorded> {
    let home = context.home.copilot();
    let stored = working_dirs(&home, Some(id))?.remove(id);
    let spellings =
        [id.to_string(), id.as_str().to_ascii_uppercase()].map(|name| home.join("session-state").join(name));
    let folder = match spellings.into_iter().find(|folder| folder.exists()) {
        None => folders(&home)?.remove(id),
        found => found,
    };
    let unknown = || Code::NotFound.with(format!("{} has no session {id}", home.display()));
    combine(stored, folder.as_deref())?.ok_or_else(unknown)
}

pub struct CopilotSessions {
    /// A damaged file spoils its own session alone.
    pub by_id: BTreeMap<SessionId, Result<Recorded>>,
    /// Why the database could not be read. The sessions that only it knows are then missing.
    pub database_error: Option<String>,
}

pub fn all(context: &Context) -> Result<CopilotSessions> {
    let home = context.home.copilot();
    let (stored, database_error) = working_dirs(&home, None)
        .map_or_else(|error| (HashMap::new(), Some(error.message)), |found| (found, None));
    let folders = folders(&home)?;
    let ids: Vec<&SessionId> =
        folders.keys().chain(stored.keys().filter(|id| !folders.contains_key(id))).collect();
    let read = parallel::map(&ids, |id| {
        combine(stored.get(id).cloned(), folders.get(id).map(PathBuf::as_path)).transpose()
    });
    let by_id =
        ids.into_iter().zip(read).filter_map(|(id, recorded)| Some((id.clone(), recorded?))).collect();
    Ok(CopilotSessions { by_id, database_error })
}

fn working_dirs(home: &Path, only: Option<&SessionId>) -> Result<HashMap<SessionId, [Option<OsText>; 1]>> {
    Table { database: &home.join("session-store.db"), name: "sessions", key: "id" }.read(only, ["cwd"])
}

fn folders(home: &Path) -> Result<HashMap<SessionId, PathBuf>> {
    let with_id = |folder: PathBuf| Some((SessionId::parse(folder.file_name()?.to_str()?).ok()?, folder));
    Ok(files::children(&home.join("session-state"))?.into_iter().filter_map(with_id).collect())
}

/// `None` if there is neither record.
fn combine(stored: Option<[Option<OsText>; 1]>, folder: Option<&Path>) -> Result<Option<Recorded>> {
    let workspace =
        folder.map(|folder| read_workspace(&folder.join("workspace.yaml"))).transpose()?.flatten();
    if stored.is_none() && workspace.is_none() {
        return Ok(None);
    }
    let Workspace { cwd, git_root } = workspace.unwrap_or_default();
    let written = [cwd, git_root].into_iter().filter_map(|path| OsText::trimmed(path?.as_bytes()));
    Ok(Some(stored.into_iter().flatten().flatten().chain(written).collect()))
}

fn read_workspace(path: &Path) -> Result<Option<Workspace>> {
    let damaged = |error| Code::FailedPrecondition.with(format!("{} is damaged: {error}", path.display()));
    files::read_text(path)?.map(|text| parse(&text).map_err(damaged)).transpose()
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
            assert_eq!(
                parse(&text).unwrap(),
                Workspace { cwd: Some(cwd.into()), git_root: git_root.map(Into::into) },
                "{name}"
            );
        }
        assert_eq!(parse("").unwrap(), Workspace::default());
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
