//! What one call works with: the user's files, the store and a deadline.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use crate::cache::Cache;
use crate::config::Config;
use crate::error::{Error, Result};
use crate::home::Home;
use crate::os::Deadline;
use crate::os::watch::Watcher;
use crate::store::Store;

/// The least time that the checks before a change get.
pub const LEAST_FOR_CHECKS: Duration = Duration::from_secs(10);

/// Opened anew for every call, so a server sees a changed config file as the command line does.
#[derive(Clone)]
pub struct Context {
    pub home: Arc<Home>,
    pub config: Arc<Config>,
    pub store: Arc<Store>,
    pub cache: Arc<Cache>,
    pub deadline: Deadline,
    /// The forges that gave no answer in time, and so are not waited for again.
    pub silent_hosts: Arc<Mutex<HashMap<String, Error>>>,
    /// Only in a long-lived process.
    pub watcher: Option<Arc<Watcher>>,
    /// Only where a person waits for the call.
    pub on_progress: Option<Arc<ShowProgress>>,
}

type ShowProgress = dyn Fn(ProgressEvent) + Send + Sync;

/// What a long change has to say before it ends.
pub enum ProgressEvent<'a> {
    /// What it is doing now.
    Step(&'a str),
    Note(&'a str),
    /// More of what the user's own command has printed.
    Output(&'a [u8]),
}

impl Context {
    pub fn open(deadline: Deadline) -> Result<Context> {
        let home = Home::from_environment();
        let config = Config::load(&home)?;
        let store = Store::open(&home.database(), &deadline)?;
        Ok(Context::of(home, config, store, deadline))
    }

    /// For work that must go on although the config or the store cannot be read. It has neither, and `cause` is why.
    pub fn without_user_files(deadline: Deadline, cause: Error) -> Result<Context> {
        let home = Home::from_environment();
        let store = Store::in_memory(&home.database(), &deadline, cause)?;
        Ok(Context::of(home, Config::default(), store, deadline))
    }

    fn of(home: Home, config: Config, store: Store, deadline: Deadline) -> Context {
        let cache = Cache::at(store.is_durable().then(|| home.cache()));
        Context {
            home: home.into(),
            config: config.into(),
            store: store.into(),
            cache: cache.into(),
            deadline,
            silent_hosts: Arc::default(),
            watcher: None,
            on_progress: None,
        }
    }

    pub fn report(&self, event: ProgressEvent) {
        if let Some(show) = &self.on_progress {
            show(event);
        }
    }

    pub fn with_deadline(&self, deadline: Deadline) -> Context {
        Context { deadline, ..self.clone() }
    }

    /// For the next item of a batch, which gets the whole time limit to itself.
    pub fn renewed(&self) -> Context {
        self.with_deadline(self.deadline.renewed())
    }

    /// A time limit is meant for reads. Here it only keeps a hung git from stalling the checks before a change.
    pub fn for_a_change(&self) -> Context {
        self.with_deadline(self.deadline.at_least(LEAST_FOR_CHECKS))
    }

    /// A dry run is a read, and keeps to the limit as it was given.
    pub fn for_a_change_unless(&self, is_dry_run: bool) -> Context {
        if is_dry_run { self.clone() } else { self.for_a_change() }
    }

    /// For steps that must not stop half-way.
    pub fn uninterruptible(&self) -> Context {
        self.with_deadline(Deadline::default())
    }
}
