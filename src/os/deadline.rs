use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use crate::error::{Code, Result};

/// When a call must give up: after its time limit, or once its caller has gone.
/// The default never does.
#[derive(Clone, Debug, Default)]
pub struct Deadline {
    limit: Option<(Instant, Duration)>,
    call: Arc<CallState>,
}

/// What the deadlines that stem from one call share.
#[derive(Debug, Default)]
struct CallState {
    abandoned: AtomicBool,
    renewals: AtomicUsize,
}

impl Deadline {
    pub fn after(limit: Duration) -> Deadline {
        Deadline { limit: Some((Instant::now(), limit)), call: Arc::default() }
    }

    /// The same allowance again, counted from now.
    pub fn renewed(&self) -> Deadline {
        self.call.renewals.fetch_add(1, Ordering::Relaxed);
        Deadline { limit: self.limit.map(|(_, limit)| (Instant::now(), limit)), ..self.clone() }
    }

    /// How often the call has been given its allowance again, which is a sign that it moves on.
    pub fn renewals(&self) -> usize {
        self.call.renewals.load(Ordering::Relaxed)
    }

    /// This deadline, or `limit` from now if that comes first.
    pub fn at_most(&self, limit: Duration) -> Deadline {
        if self.remaining() < limit {
            return self.clone();
        }
        Deadline { limit: Some((Instant::now(), limit)), ..self.clone() }
    }

    /// This deadline's allowance or `limit`, whichever is longer, counted from now.
    pub fn at_least(&self, limit: Duration) -> Deadline {
        Deadline { limit: self.limit.map(|(_, own)| (Instant::now(), own.max(limit))), ..self.clone() }
    }

    pub fn remaining(&self) -> Duration {
        self.limit.map_or(Duration::MAX, |(start, limit)| limit.saturating_sub(start.elapsed()))
    }

    pub fn abandon(&self) {
        self.call.abandoned.store(true, Ordering::Relaxed);
    }

    pub fn check(&self) -> Result<()> {
        if self.call.abandoned.load(Ordering::Relaxed) {
            return Err(Code::DeadlineExceeded.with("the call was abandoned"));
        }
        match self.limit {
            Some((start, limit)) if start.elapsed() >= limit => {
                Err(Code::DeadlineExceeded.with(format!("no answer within the time limit of {limit:?}")))
            }
            _ => Ok(()),
        }
    }
}
