//! Asks GitHub or GitLab about pull requests, through `gh` or `glab` and their logins.
//!
//! A forge only says which commits to look at. Nothing that it says makes work count as landed.

mod address;
mod client;
mod github;
mod gitlab;

use serde::{Deserialize, Serialize};

pub use self::address::Address;
use self::client::Client;
use crate::error::Result;
use crate::model::{Checks, Oid, PullRequest, PullRequestState, RefName, Review, Timestamp};
use crate::os::Deadline;

/// One way to find a branch's pull requests.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Lookup {
    Branch(RefName),
    Number(u64),
    Commit(Oid),
}

/// What a forge says of one pull request.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ForgeRecord {
    pub number: u64,
    pub url: String,
    pub title: String,
    pub base: RefName,
    pub state: PullRequestState,
    pub checks: Option<Checks>,
    pub review: Option<Review>,
    pub checked_at: Timestamp,
    /// The branch that it was opened from, and that branch's last commit.
    pub branch: RefName,
    pub head: Oid,
    /// The heads that a forced push replaced.
    pub former_heads: Vec<Oid>,
    pub merge_commit: Option<Oid>,
    /// Whether it comes from a fork that is none of this clone's remotes. Its branch's name then says nothing.
    pub is_strangers: bool,
}

impl ForgeRecord {
    pub fn shown(&self) -> PullRequest {
        let ForgeRecord { number, url, title, base, state, checks, review, checked_at, .. } = self.clone();
        PullRequest { number, url, title, base, state, checks, review, checked_at }
    }
}

/// Each pull request, with the lookup that found it.
pub type Found = Vec<(Lookup, ForgeRecord)>;

/// A project on a forge to which the user is logged in.
pub struct Forge {
    client: Client,
    project: Address,
    /// The users and groups whose repositories this clone has as remotes, in lower case.
    owners: Vec<String>,
}

impl Forge {
    /// `addresses` are the spellings of the project's remote. `None` unless a program has a login for one.
    pub fn of(addresses: &[Address], owners: Vec<String>, deadline: &Deadline) -> Option<Forge> {
        let programs = Client::installed();
        let logged_in = |project: Address| {
            let client = programs.iter().find_map(|program| program.logged_in_to(&project.host, deadline))?;
            Some((client, project))
        };
        let resolved =
            addresses.iter().filter(|_| !programs.is_empty()).filter_map(|it| it.resolved(deadline));
        let (client, project) = addresses.iter().cloned().chain(resolved).find_map(logged_in)?;
        Some(Forge { client, project, owners })
    }

    pub fn host(&self) -> &str {
        &self.project.host
    }

    /// Adds to `found`, which keeps what came before a failure.
    pub fn look_up(&self, lookups: &[Lookup], found: &mut Found) -> Result<()> {
        match self.client.is_github() {
            true => github::look_up(self, lookups, found),
            false => gitlab::look_up(self, lookups, found),
        }
    }

    /// Fills in `former_heads` where a lookup does not. It can cost a request.
    pub fn add_former_heads(&self, record: &mut ForgeRecord) -> Result<()> {
        if !self.client.is_github() {
            record.former_heads = gitlab::versions(self, record.number)?;
        }
        Ok(())
    }

    /// `fork_owner` is `None` for the project itself, and for a fork that has been deleted.
    fn is_stranger(&self, fork_owner: Option<&str>) -> bool {
        fork_owner.is_some_and(|owner| !self.owners.contains(&owner.to_lowercase()))
    }
}

fn text(value: &serde_json::Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}

fn oid(value: &serde_json::Value) -> Option<Oid> {
    Oid::from_hex(value.as_str()?.as_bytes())
}

fn nodes(connection: &serde_json::Value) -> &[serde_json::Value] {
    connection["nodes"].as_array().map_or(&[], Vec::as_slice)
}
