//! What one call works with: the user's files, the store and a deadline.

use std::sync::Arc;

use crate::config::Config;
use crate::error::Result;
use crate::home::Home;
use crate::os::Deadline;
use crate::store::{Cache, Store};

/// Opened anew for every call, so a server sees a changed config file as the command line does.
#[derive(Clone)]
pub struct Context {
    pub home: Arc<Home>,
    pub config: Arc<Config>,
    pub store: Arc<Store>,
    pub cache: Arc<Cache>,
    pub deadline: Deadline,
}

impl Context {
    pub fn open(deadline: Deadline) -> Result<Context> {
        let home = Home::from_environment();
        let config = Config::load(&home)?;
        let store = Store::open(&home.database(), &deadline)?;
        let cache = Cache::at(store.is_durable().then(|| home.cache()));
        Ok(Context {
            home: home.into(),
            config: config.into(),
            store: store.into(),
            cache: cache.into(),
            deadline,
        })
    }

    /// For the next item of a batch, which gets the whole time limit to itself.
    pub fn renewed(&self) -> Context {
        Context { deadline: self.deadline.renewed(), ..self.clone() }
    }

    /// For steps that must not stop half-way.
    pub fn uninterruptible(&self) -> Context {
        Context { deadline: Deadline::default(), ..self.clone() }
    }
}
