//! The values that say what a branch is measured against, and where it leaves that.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};

use crate::model::{Oid, RefName};

#[derive(Clone, Debug)]
pub struct Base {
    /// As `baseRef` shows it.
    pub reference: RefName,
    pub commit: Oid,
    /// A name that will find this base again: a branch's, or else the hash.
    pub lasting_name: RefName,
    /// Its name without the remote's, if it is a branch.
    pub branch: Option<RefName>,
}

impl Base {
    /// One that is known by its hash alone.
    pub fn at(commit: Oid) -> Base {
        let name = RefName::new(commit.to_string());
        Base { reference: name.clone(), commit, lasting_name: name, branch: None }
    }
}

/// Why there is no base, or no measuring against it. This is an answer, and no failure of the call.
pub type Unmeasurable = String;

/// A commit, and the base that it is measured against.
pub type TipAndBase = (Oid, Oid);

/// Where a tip's line of first parents leaves the base.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct ForkPoint {
    /// The newest commit of that line which the base holds. `None` if they share no history.
    pub start: Option<Oid>,
    /// The commit after it. `None` if the base holds the tip.
    pub first_commit: Option<Oid>,
}

/// The long-lived branches beside one base. They are read once for a repository.
#[derive(Default)]
pub struct Targets {
    pub targets: Vec<Base>,
    /// The base, and the local branch of its name.
    pub trunk: Vec<Oid>,
    /// Of the targets and of all local branches.
    pub forks: HashMap<Oid, ForkPoint>,
}
