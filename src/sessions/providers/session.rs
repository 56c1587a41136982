//! One session: its record, and what is known of it while it runs.

use std::path::Path;

use super::provider::{Activity, Place, Provider, Record, Running};
use crate::error::{Error, Result};
use crate::model::{DiskPath, SessionId, Timestamp, WorktreeSession};
use crate::worktree::LocatedWorktree;

pub struct Session {
    pub id: SessionId,
    pub provider: &'static Provider,
    record: Result<Record>,
    life: Life,
}

enum Life {
    Running(Box<Running>),
    Ended,
    /// Its program's list of running sessions cannot be read.
    Unknown,
}

impl Session {
    pub(super) fn running(
        id: SessionId,
        provider: &'static Provider,
        record: Result<Record>,
        running: Running,
    ) -> Session {
        Session { id, provider, record, life: Life::Running(running.into()) }
    }

    pub(super) fn ended(
        id: SessionId,
        provider: &'static Provider,
        record: Result<Record>,
        for_sure: bool,
    ) -> Session {
        Session { id, provider, record, life: if for_sure { Life::Ended } else { Life::Unknown } }
    }

    pub(super) fn as_running(&self) -> Option<&Running> {
        match &self.life {
            Life::Running(running) => Some(running),
            _ => None,
        }
    }

    pub(super) fn record(&self) -> Option<&Record> {
        self.record.as_ref().ok()
    }

    pub fn live(&self) -> Option<bool> {
        match &self.life {
            Life::Running(running) => running.activity.is_ok().then_some(true),
            Life::Ended => Some(false),
            Life::Unknown => None,
        }
    }

    pub fn activity(&self) -> Option<&Activity> {
        self.as_running()?.activity.as_ref().ok()
    }

    /// Why it cannot be told whether it runs.
    pub fn doubt(&self) -> Option<String> {
        self.as_running()?.activity.clone().err()
    }

    /// Why it cannot be told where it runs.
    pub(super) fn unreadable_place(&self) -> Option<String> {
        let Place::Unreadable(cause) = &self.as_running()?.place else { return None };
        Some(format!("the {} session {} is live, and may be here: {cause}", self.provider.name, self.id))
    }

    pub fn running_in(&self) -> Option<&Path> {
        self.as_running()?.dir()
    }

    /// Whether the worktree names it, where its own records name no directory.
    pub(super) fn owns(&self, located: &LocatedWorktree) -> bool {
        self.as_running().is_some_and(|running| !matches!(running.place, Place::Known(_)))
            && located.registration().and_then(|own| (self.provider.owner)(&own.git_dir)).as_ref()
                == Some(&self.id)
    }

    /// The directories on record, in the order in which a launch tries them. The error says why there
    /// are none.
    pub fn dirs(&self) -> Result<&[DiskPath], Error> {
        match &self.record {
            Ok(record) => Ok(&record.dirs),
            Err(_) if self.running_in().is_some() => Ok(&[]),
            Err(error) => Err(error.clone()),
        }
    }

    pub fn used_at(&self) -> Option<Timestamp> {
        self.record()
            .and_then(|record| record.used_at)
            .max(self.as_running().and_then(|running| running.used_at))
    }

    /// The program and its arguments.
    pub fn resume(&self) -> Option<Vec<String>> {
        let program =
            self.record().filter(|record| record.resumable).map(|_| self.provider.name.to_owned())?;
        Some([program].into_iter().chain((self.provider.resume)(&self.id)).collect())
    }

    pub fn summary(&self) -> WorktreeSession {
        let title = self.record().and_then(|record| record.title.clone());
        WorktreeSession {
            id: self.id.clone(),
            provider: self.provider.name.to_owned(),
            live: self.live(),
            state: self.activity().map(|activity| activity.state),
            title: title.or_else(|| self.as_running()?.title.clone()),
            used_at: self.used_at(),
            // An id has no character that a shell would act on.
            resume: self.resume().map(|words| words.join(" ")),
        }
    }
}
