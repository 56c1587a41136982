//! The worktrees that a word is held against, and the ways in which it can fit one.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use crate::context::Context;
use crate::error::{Code, Result, contain};
use crate::model::text::{printable, shell_word};
use crate::model::{RawText, RefName};
use crate::os::files;
use crate::store::AgentRow;
use crate::worktree::discover::{DiscoveredWorktree, Discovery};
use crate::worktree::label::{REMARKS, endings};
use crate::worktree::{LocatedWorktree, Repository, sequence};

pub struct Known {
    discovery: Discovery,
    agents: Vec<AgentRow>,
}

impl Known {
    pub fn read(context: &Context, discovery: Result<Discovery>) -> Result<Known> {
        Ok(Known { discovery: contain(discovery)?.unwrap_or_default(), agents: context.store.agents()? })
    }

    fn dirs(&self, wanted: impl Fn(&DiscoveredWorktree) -> bool) -> BTreeSet<PathBuf> {
        self.discovery
            .found
            .iter()
            .filter(|found| wanted(found))
            .map(|found| found.located.dir.clone())
            .collect()
    }

    /// By branch, by the label of one that has no branch, or by agent.
    pub fn named(&self, word: &RawText) -> BTreeSet<PathBuf> {
        // An occupant that has been archived is printed nowhere.
        let shown = self.agents.iter().filter(|agent| agent.is_live() || !agent.occupant);
        let of_agents: BTreeSet<&Path> =
            shown.filter(|agent| is_named(agent, word)).map(|agent| agent.dir.path()).collect();
        self.dirs(|found| {
            let dir = found.located.dir.as_path();
            let word = match word.bytes().rsplit_once_str(":").zip(found.opened()) {
                Some(((folder, name), opened)) if is_called(&opened.repository, folder) => {
                    &RawText::from_bytes(name)
                }
                _ => word,
            };
            let text = word.to_string();
            let folder =
                REMARKS.iter().find_map(|it| text.strip_suffix(it)).map_or(word.clone(), RawText::new);
            of_agents.contains(dir)
                || match found.opened().and_then(|opened| opened.head.branch.as_ref()) {
                    Some(branch) => spells(word, branch),
                    None => {
                        ends_in(dir, &folder) || awaited(&found.located).iter().any(|it| spells(word, it))
                    }
                }
        })
    }

    /// By its branch or its agent; `or_folder` adds the folder's name, much of which its neighbours share.
    pub fn with_part(&self, word: &RawText, or_folder: bool) -> BTreeSet<PathBuf> {
        let part = word.to_string().to_lowercase();
        let has_it = |name: String| !part.is_empty() && name.to_lowercase().contains(&part);
        let of_agents = self.agents.iter().filter(|agent| agent.is_live() && has_it(agent.name.clone()));
        let of_agents: BTreeSet<&Path> = of_agents.map(|agent| agent.dir.path()).collect();
        self.dirs(|found| {
            let (dir, branch) =
                (&found.located.dir, found.opened().and_then(|opened| opened.head.branch.as_ref()));
            let folder = dir.file_name().filter(|_| or_folder || branch.is_none());
            of_agents.contains(dir.as_path())
                || branch.is_some_and(|branch| has_it(branch.to_string()))
                || (branch.is_none() && awaited(&found.located).iter().any(|it| has_it(it.to_string())))
                || folder.is_some_and(|folder| has_it(folder.display().to_string()))
        })
    }

    pub fn describe(&self, dir: &Path) -> String {
        let found = self.discovery.found.iter().find(|found| found.located.dir == dir);
        match found.and_then(|found| found.opened()?.head.branch.as_ref()) {
            Some(branch) => format!("{branch} ({})", dir.display()),
            None => dir.display().to_string(),
        }
    }

    /// By the end of the directory, or the whole of it as a narrow table cuts it.
    pub fn in_folder(&self, path: &Path) -> BTreeSet<PathBuf> {
        let word = &RawText::new(path);
        self.dirs(|found| ends_in(&found.located.dir, word) || spells(word, &found.located.dir))
    }

    pub fn refuse_if_deleted(&self, word: &RawText, path: &Path) -> Result<()> {
        let path = files::resolve(path);
        let mut deleted = self.discovery.deleted.iter();
        let Some(gone) = deleted.find(|gone| {
            gone.path == path || gone.head.branch.as_ref().map(RefName::bytes) == Some(word.bytes())
        }) else {
            return Ok(());
        };
        Err(Code::NotFound.with(format!(
            "the worktree {} is gone; `komrad clean` drops its registration once idle, or if it was \
             moved, run `git worktree repair` where it is now",
            shell_word(&gone.path)
        )))
    }
}

fn ends_in(dir: &Path, word: &RawText) -> bool {
    dir.ends_with(word) && !word.is_empty() || endings(dir).into_iter().any(|ending| spells(word, ending))
}

/// Whether `word` is `name`, as it is or as a table prints it: escaped, and perhaps with `…` for its middle.
fn spells(word: &RawText, name: impl AsRef<OsStr>) -> bool {
    let (typed, printed) = (word.to_string(), printable(name.as_ref().display()));
    let is_cut = typed.split_once('…').is_some_and(|(start, end)| {
        !start.is_empty() && printed.strip_prefix(start).is_some_and(|rest| rest.ends_with(end))
    });
    word.bytes() == name.as_ref().as_encoded_bytes() || typed == printed || is_cut
}

pub fn is_called(repository: &Repository, folder: &[u8]) -> bool {
    repository.dir().is_ok_and(|dir| dir.file_name().is_some_and(|name| name.as_encoded_bytes() == folder))
}

pub fn is_named(agent: &AgentRow, word: &RawText) -> bool {
    spells(word, &agent.name) || word.bytes() == agent.id.as_bytes()
}

pub fn awaited(located: &LocatedWorktree) -> Vec<RefName> {
    located.registration().and_then(|it| sequence::branches_awaited(&it.git_dir).ok()).unwrap_or_default()
}
