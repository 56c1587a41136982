use std::cell::OnceCell;
use std::collections::HashMap;
use std::path::PathBuf;

use clap::{Args, ValueHint};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use crate::context::Context;
use crate::error::Result;
use crate::model::{Advisory, DiskPath, RefName, SessionId, WorktreeSession};
use crate::ops::{Effect, Operation, Service};
use crate::os::parallel;
use crate::sessions::advisories::{Launch, advise};
use crate::sessions::launch_dir::{self, LaunchDir, NoList};
use crate::sessions::overrides;
use crate::sessions::{Catalog, Session};
use crate::store::LaunchOverride;
use crate::worktree::Repository;

/// Naming every neighbour in every row would make the answer grow with the square of the sessions.
const MOST_NEIGHBOURS: usize = 20;

/// List the sessions of the coding agents on this machine, each with its worktree and state.
///
/// Call this to learn which sessions are live, which wait for a person, which would edit the same
/// files, and how to resume one. Git is asked once for each repository.
#[derive(Default, Args, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ListSessions {
    /// Only the sessions that launch in the repository around this directory.
    #[arg(long, value_hint = ValueHint::DirPath)]
    pub repo: Option<DiskPath>,
}

#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
pub struct SessionListing {
    /// Sorted by id.
    pub sessions: Vec<SessionRow>,
    /// Which records could not be read. The sessions that only they know are then missing.
    pub error: Option<String>,
}

#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SessionRow {
    #[serde(flatten)]
    pub summary: WorktreeSession,
    /// Where it runs, or would launch today.
    pub directory: Option<DiskPath>,
    /// The top of the working tree that the directory is in.
    pub worktree: Option<DiskPath>,
    /// The branch checked out there.
    pub branch: Option<RefName>,
    /// Its branch label.
    #[serde(rename = "override")]
    pub label: Option<RefName>,
    /// As get-session-worktrees gives them.
    pub advisories: Option<Vec<Advisory>>,
    /// Up to twenty of the other sessions in the same working tree.
    pub shares_with: Option<Vec<SessionId>>,
    /// How many other sessions are in the same working tree.
    pub shares_with_count: Option<i32>,
    /// For a live one, up to twenty of the other live ones in the same working tree.
    pub shares_with_live: Option<Vec<SessionId>>,
    /// Why the session's files, or its repository, could not be read.
    pub error: Option<String>,
    /// Whether it is live, and not what `/clear` may have left behind a moment ago.
    #[serde(skip)]
    can_collide: bool,
    #[serde(skip)]
    is_damaged: bool,
}

impl SessionRow {
    fn new(context: &Context, session: &Session, overridden: LaunchOverride) -> SessionRow {
        let directory = launch_dir::choose(context, &overridden, session);
        SessionRow {
            summary: session.summary(),
            is_damaged: directory.is_err(),
            error: directory.as_ref().err().map(|error| error.message.clone()).or(session.doubt()),
            directory: directory.ok().flatten(),
            label: overridden.branch,
            can_collide: session.activity().is_some_and(|activity| !activity.may_be_cleared),
            worktree: None,
            branch: None,
            advisories: None,
            shares_with: None,
            shares_with_count: None,
            shares_with_live: None,
        }
    }
}

impl Operation for ListSessions {
    const VERB: &str = "list-sessions";
    const SERVICE: Service = Service::Session;
    const EFFECT: Effect = Effect::Reads;
    const EXAMPLE: &str = "| jq '.sessions[] | select(.live)'";
    type Response = SessionListing;

    fn run(self, context: &Context) -> Result<SessionListing> {
        let repo = self.repo.filter(|repo| !repo.is_empty());
        let wanted = repo
            .map(|repo| Repository::around(context, repo.path()))
            .transpose()?
            .map(|repository| repository.common_dir);
        let (mut catalog, mut overrides) = (Catalog::read(context), overrides::load(context, None)?);
        catalog.sessions.sort_by(|one, other| one.id.cmp(&other.id));
        catalog.sessions.dedup_by(|one, other| one.id == other.id);
        let row = |session: &Session| {
            SessionRow::new(context, session, overrides.remove(&session.id).unwrap_or_default())
        };
        let mut sessions: Vec<SessionRow> = catalog.sessions.iter().map(row).collect();
        let mut places = HashMap::new();
        for session in &sessions {
            places
                .entry(session.directory.clone())
                .or_insert_with(|| LaunchDir::of(session.directory.as_ref()));
        }
        // A session whose file is damaged may be this repository's, so it stays in.
        let is_wanted = |place: &Result<LaunchDir, NoList>| {
            wanted.is_none() || place.as_ref().is_ok_and(|place| place.repository_key == wanted)
        };
        sessions.retain(|session| session.is_damaged || is_wanted(&places[&session.directory]));
        places.retain(|_, place| is_wanted(place));

        consult_git(context, &mut sessions, &places);
        context.deadline.check()?;
        find_neighbours(&mut sessions);
        Ok(SessionListing { sessions, error: catalog.error() })
    }
}

fn consult_git(
    context: &Context,
    sessions: &mut [SessionRow],
    places: &HashMap<Option<DiskPath>, Result<LaunchDir, NoList>>,
) {
    let one_each: HashMap<&Option<PathBuf>, &LaunchDir> =
        places.values().flatten().map(|place| (&place.repository_key, place)).collect();
    let asked = Vec::from_iter(one_each);
    let lists = parallel::map(&asked, |(_, place)| place.worktrees(context));
    let repositories: HashMap<_, _> =
        asked.iter().zip(lists).map(|((key, _), list)| (*key, (list, OnceCell::new()))).collect();

    for session in sessions.iter_mut().filter(|session| !session.is_damaged) {
        let place = places[&session.directory].as_ref();
        let worktrees = place.and_then(|place| repositories[&place.repository_key].0.as_deref());
        let own = place.ok().zip(worktrees.ok()).and_then(|(place, worktrees)| place.own(worktrees));
        let launch = Launch { dir: session.directory.as_ref(), own, worktrees };
        let advisory = advise(session.label.as_ref(), &launch, |branch| {
            let place = place.map_err(NoList::clone)?;
            let refs = repositories[&place.repository_key].1.get_or_init(|| place.git(context).refs());
            Ok(refs.as_ref().map_err(Clone::clone)?.branch(branch).is_some())
        });
        session.advisories = Some(advisory.into_iter().collect());
        session.branch = own.and_then(|own| own.branch.clone());
        session.worktree = place.ok().and_then(LaunchDir::working_tree).map(DiskPath::new);
        if let Err(NoList::Unavailable(cause)) = worktrees {
            session.error.get_or_insert_with(|| cause.clone());
        }
    }
}

fn find_neighbours(sessions: &mut [SessionRow]) {
    let (all, live) = (tenants(sessions, |_| true), tenants(sessions, |session| session.can_collide));
    for session in sessions.iter_mut().filter(|session| !session.is_damaged) {
        let [all, live] =
            [&all, &live].map(|tenants| tenants.get(&session.worktree).map_or(&[][..], Vec::as_slice));
        let others = |ids: &[SessionId]| -> Vec<SessionId> {
            ids.iter().filter(|id| **id != session.summary.id).take(MOST_NEIGHBOURS).cloned().collect()
        };
        session.shares_with = Some(others(all));
        session.shares_with_count = Some(all.len().saturating_sub(1) as i32);
        if session.summary.live == Some(true) {
            session.shares_with_live = Some(others(if session.can_collide { live } else { &[] }));
        }
    }
}

/// The sessions that count, by their working tree.
fn tenants(
    sessions: &[SessionRow],
    counts: fn(&SessionRow) -> bool,
) -> HashMap<Option<DiskPath>, Vec<SessionId>> {
    let mut tenants: HashMap<_, Vec<_>> = HashMap::new();
    for session in sessions.iter().filter(|session| session.worktree.is_some() && counts(session)) {
        tenants.entry(session.worktree.clone()).or_default().push(session.summary.id.clone());
    }
    tenants
}
