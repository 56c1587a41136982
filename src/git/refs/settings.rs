//! The part of git's configuration that bears on the base and on upstreams.

use std::collections::{BTreeMap, HashMap};

use bstr::ByteSlice;

use crate::error::Result;
use crate::git::{Git, records};
use crate::model::OsText;

const KEYS: &str = concat!(
    r"^(komrad\.base|core\.worktree|includeif\..*\.path",
    r"|remote\..*\.(url|fetch|gh-resolved|promisor)|branch\..*\.(remote|merge))$"
);

#[derive(Clone, Debug, Default)]
pub struct Settings {
    /// `komrad.base`
    pub base: Option<OsText>,
    /// `core.worktree`, which is how a submodule's git directory names its checkout.
    pub checkout: Option<OsText>,
    pub remotes: BTreeMap<OsText, Remote>,
    /// By branch.
    pub upstreams: HashMap<OsText, Upstream>,
    /// Whether one of these came from a `config.worktree`.
    pub has_private: bool,
    /// Of each `includeIf`, whether or not it was met.
    pub conditions: Vec<String>,
}

#[derive(Clone, Debug, Default)]
pub struct Remote {
    pub url: Option<OsText>,
    /// What `gh repo set-default` wrote: `base` for this remote, or else `OWNER/REPO`.
    pub gh_resolved: Option<OsText>,
    /// Whether a partial clone left files with it.
    pub promisor: bool,
    /// The source and destination of each fetch refspec.
    refspecs: Vec<(OsText, OsText)>,
}

#[derive(Clone, Debug, Default)]
pub struct Upstream {
    pub remote: Option<OsText>,
    /// The ref's full name on the remote.
    pub merge: Option<OsText>,
}

impl Remote {
    /// The refs in which `git fetch` stores the remote's ref `source`.
    pub fn destinations(&self, source: &OsText) -> impl Iterator<Item = OsText> {
        self.refspecs.iter().filter_map(|(from, to)| {
            Some(OsText::from_bytes(&to.bytes().replace("*", star_of(from, source)?)))
        })
    }

    /// Whether it is fetched as `git clone --mirror` sets it up.
    pub fn is_mirror(&self) -> bool {
        self.refspecs.iter().any(|(_, to)| to.bytes() == b"refs/*")
    }

    fn set(&mut self, key: &[u8], value: &[u8]) {
        match key {
            b"url" => self.url = OsText::trimmed(value),
            b"gh-resolved" => self.gh_resolved = OsText::trimmed(value),
            b"promisor" => self.promisor = value != b"false",
            _ => {
                let sides = value.strip_prefix(b"+").unwrap_or(value).split_once_str(":");
                self.refspecs.extend(sides.map(|(from, to)| (full_name(from), OsText::from_bytes(to))));
            }
        }
    }
}

fn full_name(name: &[u8]) -> OsText {
    let prefix = if name.starts_with(b"refs/") { "" } else { "refs/heads/" };
    OsText::from_bytes(name).with_prefix(prefix)
}

/// If one side of a refspec matches `name`, what its `*` stands for.
fn star_of<'a>(pattern: &OsText, name: &'a OsText) -> Option<&'a [u8]> {
    match pattern.bytes().split_once_str("*") {
        Some((start, end)) => name.bytes().strip_prefix(start)?.strip_suffix(end),
        None => (pattern == name).then_some(b""),
    }
}

impl Git {
    pub fn settings(&self) -> Result<Settings> {
        let output = self.call("config -z --show-scope --get-regexp").arg(KEYS).answer()?;
        Ok(parse(&output.unwrap_or_default()))
    }
}

fn parse(output: &[u8]) -> Settings {
    let mut settings = Settings::default();
    let mut records = records(output);
    while let (Some(scope), Some(record)) = (records.next(), records.next()) {
        let (key, value) = record.split_once_str("\n").unwrap_or((record, b""));
        let (section, rest) = key.split_once_str(".").unwrap_or_default();
        let (name, key) = rest.rsplit_once_str(".").unwrap_or((b"", rest));
        let name = OsText::from_bytes(name);
        settings.has_private |= scope == b"worktree";
        match (section, key) {
            (b"komrad", _) => settings.base = OsText::trimmed(value),
            (b"core", _) => settings.checkout = OsText::trimmed(value),
            (b"includeif", _) => settings.conditions.push(name.to_string()),
            (b"remote", _) => settings.remotes.entry(name).or_default().set(key, value),
            (_, b"remote") => settings.upstreams.entry(name).or_default().remote = OsText::trimmed(value),
            _ => settings.upstreams.entry(name).or_default().merge = Some(full_name(value)),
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
                "local\0remote.{remote}.url\nx\0local\0remote.{remote}.fetch\n+refs/heads/*:refs/remotes/{remote}/*\0\
                 local\0branch.{branch}.remote\n{remote}\0worktree\0branch.{branch}.merge\nrefs/heads/{branch}\0"
            );
            let settings = parse(output.as_bytes());
            let upstream = settings.upstreams[&OsText::new(&branch)].clone();
            let (source, fetched_from) = (upstream.merge.unwrap(), &settings.remotes[&upstream.remote.unwrap()]);
            let stored: Vec<OsText> = fetched_from.destinations(&source).collect();
            prop_assert_eq!(stored, [OsText::new(format!("refs/remotes/{remote}/{branch}"))]);
            prop_assert!(settings.has_private);
        }
    }
}
