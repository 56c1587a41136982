//! Coding agents' sessions, read from their own records. Whether one runs is decided first, and a
//! state is read only then: after a kill, every program's records still say that it works.

mod claude;
mod codex;
pub mod codex_daemon;
mod copilot;
mod copilot_workspace;
pub mod external_table;
mod log;
mod places;
mod provider;
mod session;
mod unchanged;

use std::cmp::Reverse;
use std::collections::HashMap;
use std::sync::OnceLock;

pub use self::codex::CODEX;
use self::places::{Places, holds};
pub use self::provider::{Activity, Provider};
use self::provider::{Place, Recorded, Running};
pub use self::session::Session;
use crate::context::Context;
use crate::error::{Code, Error, Result};
use crate::model::{SessionId, Timestamp, WorktreeSession};
use crate::os::liveness::Locks;
use crate::os::parallel;
use crate::worktree::LocatedWorktree;

pub static PROVIDERS: [&Provider; 3] = [&claude::CLAUDE, &codex::CODEX, &copilot::COPILOT];

/// Nothing is read until a worktree is asked about, and then only once.
pub struct Sessions {
    context: Context,
    read: OnceLock<(Catalog, Places)>,
}

#[derive(Default)]
pub struct InWorktree {
    /// The live ones, and the newest that can be resumed.
    pub shown: Vec<WorktreeSession>,
    pub used_at: Option<Timestamp>,
    /// Why a session that may be here could not be read.
    pub unknown: Option<String>,
}

impl Sessions {
    pub fn read(context: &Context) -> Sessions {
        Sessions { context: context.clone(), read: OnceLock::new() }
    }

    fn placed(&self) -> &(Catalog, Places) {
        self.read.get_or_init(|| {
            let catalog = Catalog::read(&self.context);
            let places = Places::of(&catalog.sessions);
            (catalog, places)
        })
    }

    /// The running sessions whose records name no directory.
    fn unplaced(&self) -> impl Iterator<Item = &Session> {
        let (catalog, places) = self.placed();
        places.unplaced().iter().map(|index| &catalog.sessions[*index])
    }

    /// All the sessions of the worktree.
    pub fn newest_first(&self, located: &LocatedWorktree) -> Vec<&Session> {
        let (catalog, places) = self.placed();
        let mut here: Vec<&Session> = places.within(located).map(|index| &catalog.sessions[index]).collect();
        here.extend(self.unplaced().filter(|session| session.owns(located)));
        here.sort_by_key(|session| (Reverse(session.used_at()), &session.id));
        here.dedup_by_key(|session| &session.id);
        here
    }

    pub fn in_worktree(&self, located: &LocatedWorktree) -> InWorktree {
        let here = self.newest_first(located);
        let (running, ended): (Vec<&Session>, Vec<_>) =
            here.iter().partition(|session| session.as_running().is_some());
        let resumable = ended.into_iter().find(|session| session.resume().is_some());

        let doubtful = running.iter().filter_map(|session| session.doubt());
        let anywhere =
            self.unplaced().filter(|session| !session.owns(located)).filter_map(Session::unreadable_place);
        let nameless =
            self.placed().0.nameless.iter().filter(|doubt| doubt.dir().is_none_or(|dir| holds(located, dir)));
        InWorktree {
            unknown: doubtful
                .chain(anywhere)
                .chain(nameless.filter_map(|doubt| doubt.activity.clone().err()))
                .next(),
            used_at: here.first().and_then(|session| session.used_at()),
            shown: running.iter().copied().chain(resumable).map(Session::summary).collect(),
        }
    }
}

/// What the providers know.
#[derive(Default)]
pub struct Catalog {
    /// In no order. One that runs in two processes is here twice.
    pub sessions: Vec<Session>,
    /// What may be running sessions, and has lost even its id.
    nameless: Vec<Running>,
    /// Why some sessions that have ended may be missing.
    errors: Vec<Error>,
}

impl Catalog {
    pub fn read(context: &Context) -> Catalog {
        Catalog::gather(context, |provider| (provider.recorded)(context, None))
    }

    /// Only those that are or may be running, with no titles from their records. It is quick however
    /// many have ended.
    pub fn running(context: &Context) -> Catalog {
        Catalog::gather(context, |_| Recorded::default())
    }

    pub fn find(context: &Context, id: &SessionId) -> Result<Session> {
        let Catalog { sessions, errors, .. } =
            Catalog::gather(context, |provider| (provider.recorded)(context, Some(id)));
        let unknown = || {
            let names = PROVIDERS.map(|provider| provider.name).join(", ");
            Code::NotFound.with(format!("no session {id} is on record with any of {names}"))
        };
        let found = sessions.into_iter().find(|session| session.id == *id);
        found.ok_or_else(|| errors.into_iter().next().unwrap_or_else(unknown))
    }

    /// Why sessions may be missing.
    pub fn error(&self) -> Option<String> {
        let doubts = self.nameless.iter().filter_map(|doubt| doubt.activity.clone().err());
        let mut causes: Vec<String> =
            doubts.chain(self.errors.iter().map(|error| error.message.clone())).collect();
        causes.dedup();
        Some(causes.join("; ")).filter(|causes| !causes.is_empty())
    }

    /// The sessions that are known to be running in the worktree.
    pub fn live_in(&self, located: &LocatedWorktree) -> impl Iterator<Item = &Session> {
        let is_in = |session: &Session| {
            session.owns(located) || session.running_in().is_some_and(|dir| holds(located, dir))
        };
        self.sessions.iter().filter(move |session| session.live() == Some(true) && is_in(session))
    }

    fn gather(context: &Context, recorded: impl Fn(&Provider) -> Recorded + Sync) -> Catalog {
        let locks = Locks::default();
        // The list of locks is slow to come and takes no processor, so the records are read meanwhile.
        let (running, recorded) = parallel::both(
            || PROVIDERS.map(|provider| (provider.running)(context, &locks)),
            || PROVIDERS.map(&recorded),
        );
        let mut catalog = Catalog::default();
        for ((provider, running), recorded) in PROVIDERS.into_iter().zip(running).zip(recorded) {
            catalog.add(provider, running, recorded);
        }
        catalog
    }

    fn add(&mut self, provider: &'static Provider, running: Result<Vec<Running>>, recorded: Recorded) {
        self.errors.extend(recorded.errors);
        let mut records = HashMap::with_capacity(recorded.sessions.len());
        for (id, record) in recorded.sessions {
            // A transcript that was moved can leave an older copy behind.
            let age = |record: &Result<provider::Record>| record.as_ref().ok().map(|record| record.used_at);
            if records.get(&id).is_none_or(|other| age(other) < age(&record)) {
                records.insert(id, record);
            }
        }
        let is_known_to_have_ended = running.is_ok();
        let running = running.unwrap_or_else(|Error { message, .. }| {
            vec![Running::doubtful(None, Place::Unreadable(message.clone()), message)]
        });
        for running in running {
            match running.id.clone() {
                Some(id) => {
                    let record = records.remove(&id).unwrap_or_else(|| Ok(provider::Record::default()));
                    self.sessions.push(Session::running(id, provider, record, running));
                }
                None => self.nameless.push(running),
            }
        }
        let ended = records
            .into_iter()
            .map(|(id, record)| Session::ended(id, provider, record, is_known_to_have_ended));
        self.sessions.extend(ended);
    }
}
