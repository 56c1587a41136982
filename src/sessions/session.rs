//! One session: its record, and what is known of it while it runs.

use std::ffi::OsString;
use std::path::Path;
use std::sync::Arc;

use super::innermost::holds;
use crate::context::Context;
use crate::error::{Error, Result};
use crate::model::text::shell_word;
use crate::model::{DiskPath, SessionId, SessionSubagent, Timestamp, WorktreeSession};
use crate::providers::{Activity, Claim, Place, Provider, Record, Running, Source, Subagent};
use crate::worktree::LocatedWorktree;

pub struct Session {
    pub id: SessionId,
    pub provider: &'static Provider,
    source: Arc<Source>,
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
        source: &Arc<Source>,
        record: Result<Record>,
        running: Running,
    ) -> Session {
        Session {
            id,
            provider: source.provider,
            source: source.clone(),
            record,
            life: Life::Running(running.into()),
        }
    }

    pub(super) fn ended(
        id: SessionId,
        source: &Arc<Source>,
        record: Result<Record>,
        for_sure: bool,
    ) -> Session {
        Session {
            id,
            provider: source.provider,
            source: source.clone(),
            record,
            life: if for_sure { Life::Ended } else { Life::Unknown },
        }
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

    fn subagents(&self) -> &[Subagent] {
        self.as_running().map_or(&[], |running| &running.subagents)
    }

    /// Its own directory, and those of the subagents that are at work.
    pub(super) fn works_in(&self) -> impl Iterator<Item = &Path> {
        let at_work = self.subagents().iter().filter(|subagent| !subagent.has_ended);
        self.running_in().into_iter().chain(at_work.filter_map(|subagent| subagent.dir.as_deref()))
    }

    /// Whether a claim on the worktree is this session's, and still stands.
    pub(super) fn has(&self, claim: &Claim, located: &LocatedWorktree) -> bool {
        let has_left = |subagent: &Subagent| {
            subagent.has_ended && subagent.dir.as_ref().is_some_and(|dir| holds(located, dir))
        };
        match claim {
            Claim::Session(id) if *id == self.id => !self.subagents().iter().any(has_left),
            Claim::Session(id) => self.subagents().iter().any(|subagent| subagent.id == id.as_str()),
            Claim::Process(pid) => self.activity().is_some_and(|activity| activity.pid == Some(*pid)),
        }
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

    /// The command that resumes it.
    pub fn resume(&self) -> Option<Vec<OsString>> {
        self.record().filter(|record| record.resumable)?;
        Some(self.source.command(&(self.provider.resume)(&self.id)))
    }

    /// For one that runs in the background, the command that opens it in a terminal.
    pub fn attach(&self) -> Option<Vec<OsString>> {
        Some(self.source.command(self.activity()?.attach.as_ref()?))
    }

    /// What the commands that it and its subagents run have in their environment: a variable, and its values.
    pub fn marks(&self) -> impl Iterator<Item = (&'static str, &str)> {
        let ids = self.subagents().iter().map(|subagent| subagent.id.as_str()).chain([self.id.as_str()]);
        ids.filter_map(|id| Some((self.provider.id_variable?, id)))
    }

    /// Ends one that runs in the background. It can be resumed later.
    pub fn stop(&self, context: &Context) -> Result<()> {
        let stopped =
            self.as_running().map_or(Ok(()), |running| (self.provider.stop)(context, &self.source, running));
        stopped.map_err(|error| {
            error.prefixed(format!("the {} session {} may work on", self.provider.name, self.id))
        })
    }

    /// With only the subagents that work in this worktree.
    pub(super) fn summary_in(&self, located: &LocatedWorktree) -> WorktreeSession {
        let mut summary = self.summary();
        let own = self.running_in();
        summary.subagents.retain(|subagent| {
            subagent.directory.as_ref().map(DiskPath::path).or(own).is_some_and(|dir| holds(located, dir))
        });
        summary
    }

    pub fn summary(&self) -> WorktreeSession {
        let title = self.record().and_then(|record| record.title.clone());
        let shown = |Subagent { id, title, dir, .. }: &Subagent| SessionSubagent {
            id: id.clone(),
            title: title.clone(),
            directory: dir.as_ref().map(DiskPath::new),
        };
        WorktreeSession {
            id: self.id.clone(),
            provider: self.provider.name.to_owned(),
            live: self.live(),
            state: self.activity().map(|activity| activity.state),
            title: title.or_else(|| self.as_running()?.title.clone()),
            used_at: self.used_at(),
            resume: self.resume().map(|words| Vec::from_iter(words.iter().map(as_typed)).join(" ")),
            last_message: self.activity().and_then(|activity| activity.last_message.clone()),
            subagents: self.subagents().iter().filter(|subagent| !subagent.has_ended).map(shown).collect(),
        }
    }
}

/// The name in `NAME=VALUE` needs no quotes.
fn as_typed(word: &OsString) -> String {
    match word.to_str().and_then(|word| word.split_once('=')) {
        Some((name, value)) => format!("{name}={}", shell_word(value)),
        None => shell_word(word),
    }
}
