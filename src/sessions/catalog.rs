//! The sessions of all the programs, and those of one worktree.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use super::innermost::holds;
use super::places::Places;
use super::{Session, claims};
use crate::context::Context;
use crate::error::{Code, Error, Result};
use crate::model::{SessionId, Timestamp, WorktreeSession};
use crate::os::parallel;
use crate::providers::{self, Machine, PROVIDERS, Place, Record, Recorded, Running, Source};
use crate::worktree::LocatedWorktree;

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

    /// All the sessions of the worktree.
    pub fn newest_first(&self, located: &LocatedWorktree) -> Vec<&Session> {
        let (catalog, places) = self.placed();
        let mut here: Vec<&Session> = places.within(located).map(|index| &catalog.sessions[index]).collect();
        here.extend(catalog.claiming(located));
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
        let catalog = &self.placed().0;
        let elsewhere = catalog.may_run().filter(|session| running.iter().all(|own| own.id != session.id));
        let anywhere = elsewhere.filter_map(Session::unreadable_place);
        let nameless =
            catalog.nameless.iter().filter(|doubt| doubt.dir().is_none_or(|dir| holds(located, dir)));
        InWorktree {
            unknown: doubtful
                .chain(anywhere)
                .chain(nameless.filter_map(|doubt| doubt.activity.clone().err()))
                .next(),
            used_at: here.first().and_then(|session| session.used_at()),
            shown: running
                .iter()
                .copied()
                .chain(resumable)
                .map(|session| session.summary_in(located))
                .collect(),
        }
    }
}

/// What the providers know.
#[derive(Default)]
pub struct Catalog {
    /// Those that are or may be running come first. One that runs in two processes is here twice.
    pub sessions: Vec<Session>,
    /// What may be running sessions, and has lost even its id.
    nameless: Vec<Running>,
    /// Why some sessions that have ended may be missing.
    errors: Vec<Error>,
}

impl Catalog {
    pub fn read(context: &Context) -> Catalog {
        Catalog::gather(context, |source| (source.provider.recorded)(context, source, None))
    }

    /// Only those that are or may be running, with no titles from their records. It is quick however
    /// many have ended.
    pub fn running(context: &Context) -> Catalog {
        Catalog::gather(context, |_| Recorded::default())
    }

    pub fn find(context: &Context, id: &SessionId) -> Result<Session> {
        let Catalog { sessions, errors, .. } =
            Catalog::gather(context, |source| (source.provider.recorded)(context, source, Some(id)));
        let unknown = || {
            let names = Vec::from_iter(PROVIDERS.iter().map(|provider| provider.name)).join(", ");
            match id.is_guid() {
                true => Code::NotFound.with(format!("no session {id} is on record with any of {names}")),
                false => Code::InvalidArgument.with(format!(
                    "'{id}' is not a GUID of 8-4-4-4-12 hex digits, nor the id of a session of any of {names}"
                )),
            }
        };
        let found = sessions.into_iter().find(|session| session.id == *id);
        found.ok_or_else(|| errors.into_iter().find(|_| id.is_guid()).unwrap_or_else(unknown))
    }

    /// Why sessions may be missing.
    pub fn error(&self) -> Option<String> {
        let doubts = self.nameless.iter().filter_map(|doubt| doubt.activity.clone().err());
        let mut causes: Vec<String> =
            doubts.chain(self.errors.iter().map(|error| error.message.clone())).collect();
        causes.dedup();
        Some(causes.join("; ")).filter(|causes| !causes.is_empty())
    }

    fn may_run(&self) -> impl Iterator<Item = &Session> {
        self.sessions.iter().take_while(|session| session.as_running().is_some())
    }

    /// The running sessions that the worktree names as its users.
    fn claiming(&self, located: &LocatedWorktree) -> Vec<&Session> {
        let claims = self.may_run().next().map(|_| claims::on(located)).unwrap_or_default();
        self.may_run().filter(|session| claims.iter().any(|claim| session.has(claim, located))).collect()
    }

    /// The sessions that are known to be running in the worktree, or to have a subagent there.
    pub fn live_in(&self, located: &LocatedWorktree) -> impl Iterator<Item = &Session> {
        let claiming = self.claiming(located);
        let is_in = move |session: &Session| {
            claiming.iter().any(|other| other.id == session.id)
                || session.works_in().any(|dir| holds(located, dir))
        };
        self.may_run().filter(move |session| session.live() == Some(true) && is_in(session))
    }

    /// The live sessions that have the worktree as their own, and go on with no terminal.
    pub fn in_background(&self, located: &LocatedWorktree) -> impl Iterator<Item = &Session> {
        let is_in = |session: &&Session| session.running_in().is_some_and(|dir| holds(located, dir));
        self.may_run().filter(|session| session.attach().is_some()).filter(is_in)
    }

    fn gather(context: &Context, recorded: impl Fn(&Source) -> Recorded + Sync) -> Catalog {
        let (sources, machine) = (providers::sources(&context.home), Machine::default());
        let running = |source: &Source| (source.provider.running)(context, source, &machine);
        // The list of locks is slow to come and takes no processor, so the records are read meanwhile.
        let (running, recorded): (Vec<_>, Vec<_>) = parallel::both(
            || sources.iter().map(running).collect(),
            || sources.iter().map(&recorded).collect(),
        );
        let mut catalog = Catalog::default();
        for ((source, running), recorded) in sources.into_iter().zip(running).zip(recorded) {
            catalog.add(&source.into(), running, recorded);
        }
        catalog.sessions.sort_by_key(|session| session.as_running().is_none());
        catalog
    }

    fn add(&mut self, source: &Arc<Source>, running: Result<Vec<Running>>, recorded: Recorded) {
        self.errors.extend(recorded.errors);
        let mut records = HashMap::with_capacity(recorded.sessions.len());
        for (id, record) in recorded.sessions {
            // A transcript that was moved can leave an older copy behind.
            let age = |record: &Result<Record>| record.as_ref().ok().map(|record| record.used_at);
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
                    let record = records.remove(&id).unwrap_or_else(|| Ok(Record::default()));
                    self.sessions.push(Session::running(id, source, record, running));
                }
                None => self.nameless.push(running),
            }
        }
        let ended = records
            .into_iter()
            .map(|(id, record)| Session::ended(id, source, record, is_known_to_have_ended));
        self.sessions.extend(ended);
    }
}
