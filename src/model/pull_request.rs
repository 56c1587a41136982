use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::{RefName, Timestamp};

/// A pull request, or on GitLab a merge request, as the forge last described it.
#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct PullRequest {
    pub number: u64,
    pub url: String,
    pub title: String,
    /// The branch that it is to be merged into.
    pub base: RefName,
    pub state: PullRequestState,
    /// Left out if it has none.
    pub checks: Option<Checks>,
    /// Left out if none was given, and none is required.
    pub review: Option<Review>,
    /// When the forge said so.
    pub checked_at: Timestamp,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum PullRequestState {
    Open,
    Draft,
    Merged,
    Closed,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Checks {
    Passing,
    Failing,
    Pending,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Review {
    Approved,
    ChangesRequested,
    Required,
}

/// How a pull request stands to a branch's tip, the closest last.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Relation {
    /// The branch has commits that were never pushed to it.
    Behind,
    /// It had the tip, until a forced push.
    Replaced,
    Contains,
}

impl PullRequestState {
    pub fn is_open(self) -> bool {
        matches!(self, PullRequestState::Open | PullRequestState::Draft)
    }
}

impl fmt::Display for PullRequestState {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.serialize(formatter)
    }
}

impl PullRequest {
    /// Its state and, while it is open, its checks and its review.
    pub fn words(&self) -> Vec<String> {
        let checks = self.checks.map(|checks| match checks {
            Checks::Passing => "passing",
            Checks::Failing => "failing",
            Checks::Pending => "pending",
        });
        let review = self.review.map(|review| match review {
            Review::Approved => "approved",
            Review::ChangesRequested => "changes-requested",
            Review::Required => "review-required",
        });
        let news = checks.into_iter().chain(review).filter(|_| self.state.is_open());
        [self.state.to_string()].into_iter().chain(news.map(String::from)).collect()
    }
}
