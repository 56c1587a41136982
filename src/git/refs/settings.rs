//! The part of git's configuration that bears on the base and on upstreams.

use std::collections::{BTreeMap, HashMap};
use std::time::SystemTime;

use bstr::ByteSlice;

use super::status_settings::StatusSettings;
use crate::error::Result;
use crate::git::tree_merge::MergeSettings;
use crate::git::{Git, records};
use crate::model::{DiskPath, RawText, RefName};

#[derive(Clone, Debug, Default)]
pub struct Settings {
    /// `komrad.base`
    pub base: Option<RefName>,
    /// `core.worktree`, which is how a submodule's git directory names its checkout.
    pub checkout: Option<DiskPath>,
    /// `core.hooksPath`, as all the worktrees share it.
    pub hooks_path: Option<DiskPath>,
    pub remotes: BTreeMap<RefName, Remote>,
    /// By branch.
    pub upstreams: HashMap<RefName, Upstream>,
    /// Whether a `config.worktree` has more than a sparse checkout puts there.
    pub has_private: bool,
    /// Of each `includeIf`, whether or not it was met.
    pub conditions: Vec<String>,
    pub for_status: StatusSettings,
    pub for_merges: MergeSettings,
}

#[derive(Clone, Debug, Default)]
pub struct Remote {
    pub url: Option<RawText>,
    /// What `gh repo set-default` wrote: `base` for this remote, or else `OWNER/REPO`.
    pub gh_resolved: Option<RawText>,
    /// Whether a partial clone left files with it.
    pub promisor: bool,
    /// The source and destination of each fetch refspec.
    refspecs: Vec<(RefName, RefName)>,
}

#[derive(Clone, Debug, Default)]
pub struct Upstream {
    pub remote: Option<RefName>,
    /// The ref's full name on the remote.
    pub merge: Option<RefName>,
}

impl Remote {
    /// The refs in which `git fetch` stores the remote's ref `source`.
    pub fn destinations(&self, source: &RefName) -> impl Iterator<Item = RefName> {
        self.refspecs.iter().filter_map(|(from, to)| {
            Some(RefName::from_bytes(&to.bytes().replace("*", star_of(from, source)?)))
        })
    }

    /// Whether it is fetched as `git clone --mirror` sets it up.
    pub fn is_mirror(&self) -> bool {
        self.refspecs.iter().any(|(_, to)| to.bytes() == b"refs/*")
    }

    fn set(&mut self, key: &[u8], value: &[u8]) {
        match key {
            b"url" => self.url = RawText::trimmed(value),
            b"gh-resolved" => self.gh_resolved = RawText::trimmed(value),
            b"promisor" => self.promisor = value != b"false",
            _ => {
                let sides = value.strip_prefix(b"+").unwrap_or(value).split_once_str(":");
                self.refspecs.extend(sides.map(|(from, to)| (full_name(from), RefName::from_bytes(to))));
            }
        }
    }
}

fn full_name(name: &[u8]) -> RefName {
    let prefix = if name.starts_with(b"refs/") { "" } else { "refs/heads/" };
    RefName::from_bytes(name).with_prefix(prefix)
}

/// If one side of a refspec matches `name`, what its `*` stands for.
fn star_of<'a>(pattern: &RefName, name: &'a RefName) -> Option<&'a [u8]> {
    match pattern.bytes().split_once_str("*") {
        Some((start, end)) => name.bytes().strip_prefix(start)?.strip_suffix(end),
        None => (pattern == name).then_some(b""),
    }
}

impl Git {
    pub fn settings(&self) -> Result<Settings> {
        let read_at = SystemTime::now();
        let mut settings = parse(&self.call("config -z --show-scope --show-origin --list").stdout()?);
        settings.for_status.read_at = Some(read_at);
        Ok(settings)
    }

    /// `core.hooksPath`, if this worktree has its own. Git refuses to look where worktrees have no settings.
    pub fn own_hooks_path(&self) -> Option<DiskPath> {
        DiskPath::trimmed(&self.call("config --worktree --type=path core.hooksPath").stdout().ok()?)
    }
}

impl Settings {
    /// The ref that stands for the branch's upstream here. `None` if it has none, or no refspec fetches it.
    pub fn tracking_ref(&self, branch: &RefName) -> Option<RefName> {
        let upstream = self.upstreams.get(branch)?;
        let (remote, source) = upstream.remote.as_ref().zip(upstream.merge.as_ref())?;
        match self.remotes.get(remote) {
            Some(remote) => {
                remote.destinations(source).find(|name| name.bytes().starts_with(b"refs/remotes/"))
            }
            None => (remote.bytes() == b".").then(|| source.clone()),
        }
    }

    /// Those of the remotes, and those that a branch has in place of a remote's name.
    pub fn urls(&self) -> impl Iterator<Item = String> {
        let of_branches =
            self.upstreams.values().filter_map(|upstream| Some(upstream.remote.as_ref()?.to_string()));
        self.remotes.values().filter_map(|remote| Some(remote.url.as_ref()?.to_string())).chain(of_branches)
    }

    /// Whether this starts with the name of a setting that git itself writes to a `config.worktree`.
    pub fn is_routine(key: &[u8]) -> bool {
        ["sparse", "bare"].iter().any(|word| key.starts_with(word.as_bytes()))
    }
}

fn parse(output: &[u8]) -> Settings {
    let mut settings = Settings::default();
    let mut records = records(output);
    while let (Some(scope), Some(origin), Some(record)) = (records.next(), records.next(), records.next()) {
        let (key, value) = record.split_once_str("\n").unwrap_or((record, b""));
        let (section, rest) = key.split_once_str(".").unwrap_or_default();
        let (name, key) = rest.rsplit_once_str(".").unwrap_or((b"", rest));
        if scope == b"worktree" && Settings::is_routine(key) {
            continue;
        }
        settings.has_private |= scope == b"worktree";
        settings.for_status.note(origin, record);
        settings.for_merges.note(record);
        let name = RefName::from_bytes(name);
        match (section, name.is_empty(), key) {
            (b"komrad", true, b"base") => settings.base = RefName::trimmed(value),
            (b"core", true, b"worktree") => settings.checkout = DiskPath::trimmed(value),
            (b"core", true, b"hookspath") if scope != b"worktree" => {
                settings.hooks_path = DiskPath::trimmed(value)
            }
            (b"includeif", false, b"path") => settings.conditions.push(name.to_string()),
            (b"remote", false, b"url" | b"fetch" | b"gh-resolved" | b"promisor") => {
                settings.remotes.entry(name).or_default().set(key, value)
            }
            (b"branch", false, b"remote") => {
                settings.upstreams.entry(name).or_default().remote = RefName::trimmed(value)
            }
            (b"branch", false, b"merge") => {
                settings.upstreams.entry(name).or_default().merge = Some(full_name(value))
            }
            _ => {}
        }
    }
    settings.remotes.retain(|_, remote| remote.url.is_some());
    settings
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn names_with_dots_and_slashes_survive(remote in "[a-zA-Z./]{1,9}", branch in "[a-zA-Z./é]{1,9}") {
            let output = format!(
                "local\0file:f\0remote.{remote}.url\nx\0local\0file:f\0remote.{remote}.fetch\n+refs/heads/*:refs/remotes/{remote}/*\0\
                 local\0file:f\0branch.{branch}.remote\n{remote}\0worktree\0file:f\0branch.{branch}.merge\nrefs/heads/{branch}\0"
            );
            let settings = parse(output.as_bytes());
            let upstream = settings.upstreams[&RefName::new(&branch)].clone();
            let (source, fetched_from) = (upstream.merge.unwrap(), &settings.remotes[&upstream.remote.unwrap()]);
            let stored: Vec<RefName> = fetched_from.destinations(&source).collect();
            prop_assert_eq!(stored, [RefName::new(format!("refs/remotes/{remote}/{branch}"))]);
            prop_assert!(settings.has_private);
        }
    }
}
