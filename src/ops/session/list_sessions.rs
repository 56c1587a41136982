use std::cell::OnceCell;
use std::collections::HashMap;
use std::path::PathBuf;

use clap::{Args, ValueHint};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use crate::context::Context;
use crate::error::Result;
use crate::model::{Advisory, OsText, SessionId};
use crate::ops::{Effect, Operation, Service};
use crate::os::parallel;
use crate::presence::sessions::copilot;
use crate::session::advisories::{Launch, advise};
use crate::session::launch_dir::{self, LaunchDir, NoList};
use crate::session::overrides;
use crate::worktree::Repository;

/// Naming every neighbour in every row would make the answer grow with the square of the sessions.
const MOST_NEIGHBOURS: usize = 20;

/// List Copilot CLI sessions, and which of them share one working tree.
///
/// Call this to find sessions that look separate by their branch labels but would edit the same
/// files. Git is asked once for each repository.
#[derive(Default, Args, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ListSessions {
    /// Only the sessions that launch in the repository around this directory.
    #[arg(long, value_hint = ValueHint::DirPath)]
    pub repo: Option<OsText>,
}

#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
pub struct SessionListing {
    /// Sorted by id.
    pub sessions: Vec<SessionRow>,
    /// Why Copilot's database could not be read. Sessions with no workspace.yaml are then missing.
    pub error: Option<String>,
}

#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SessionRow {
    pub id: SessionId,
    /// Where it would launch today.
    pub directory: Option<OsText>,
    /// The top of the working tree that the directory is in.
    pub worktree: Option<OsText>,
    /// The branch checked out there.
    pub branch: Option<OsText>,
    /// Its branch label.
    #[serde(rename = "override")]
    pub label: Option<OsText>,
    /// As get-session-worktrees gives them.
    pub advisories: Option<Vec<Advisory>>,
    /// Up to twenty of the other sessions in the same working tree.
    pub shares_with: Option<Vec<SessionId>>,
    /// How many other sessions are in the same working tree.
    pub shares_with_count: Option<i32>,
    /// Why the session's files, or its repository, could not be read.
    pub error: Option<String>,
}

impl Operation for ListSessions {
    const VERB: &str = "list-sessions";
    const SERVICE: Service = Service::Session;
    const EFFECT: Effect = Effect::Reads;
    const EXAMPLE: &str = "| jq '.sessions[] | select(.sharesWithCount > 0)'";
    type Response = SessionListing;

    fn run(self, context: &Context) -> Result<SessionListing> {
        let repo = self.repo.filter(|repo| !repo.is_empty());
        let wanted = repo
            .map(|repo| Repository::around(context, repo.path()))
            .transpose()?
            .map(|repository| repository.common_dir);
        let (found, overrides) = (copilot::all(context)?, overrides::load(context, None)?);

        let mut sessions = Vec::new();
        for (id, recorded) in found.by_id {
            let overridden = overrides.get(&id).cloned().unwrap_or_default();
            sessions.push(SessionRow {
                id,
                directory: recorded
                    .as_ref()
                    .ok()
                    .and_then(|recorded| launch_dir::choose(context, &overridden, recorded)),
                label: overridden.branch,
                error: recorded.err().map(|error| error.message),
                worktree: None,
                branch: None,
                advisories: None,
                shares_with: None,
                shares_with_count: None,
            });
        }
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
        sessions.retain(|session| session.error.is_some() || is_wanted(&places[&session.directory]));
        places.retain(|_, place| is_wanted(place));

        consult_git(context, &mut sessions, &places);
        context.deadline.check()?;
        find_neighbours(&mut sessions);
        Ok(SessionListing { sessions, error: found.database_error })
    }
}

fn consult_git(
    context: &Context,
    sessions: &mut [SessionRow],
    places: &HashMap<Option<OsText>, Result<LaunchDir, NoList>>,
) {
    let one_each: HashMap<&Option<PathBuf>, &LaunchDir> =
        places.values().flatten().map(|place| (&place.repository_key, place)).collect();
    let asked = Vec::from_iter(one_each);
    let lists = parallel::map(&asked, |(_, place)| place.worktrees(context));
    let repositories: HashMap<_, _> =
        asked.iter().zip(lists).map(|((key, _), list)| (*key, (list, OnceCell::new()))).collect();

    for session in sessions.iter_mut().filter(|session| session.error.is_none()) {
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
        session.worktree = place.ok().and_then(LaunchDir::working_tree).map(OsText::new);
        if let Err(NoList::Unavailable(cause)) = worktrees {
            session.error = Some(cause.clone());
        }
    }
}

fn find_neighbours(sessions: &mut [SessionRow]) {
    let mut tenants: HashMap<OsText, Vec<SessionId>> = HashMap::new();
    for session in sessions.iter() {
        session
            .worktree
            .iter()
            .for_each(|worktree| tenants.entry(worktree.clone()).or_default().push(session.id.clone()));
    }
    for session in sessions.iter_mut().filter(|session| session.advisories.is_some()) {
        let all = session.worktree.as_ref().map_or(&[][..], |worktree| &tenants[worktree]);
        session.shares_with =
            Some(all.iter().filter(|id| **id != session.id).take(MOST_NEIGHBOURS).cloned().collect());
        session.shares_with_count = Some(all.len().saturating_sub(1) as i32);
    }
}
