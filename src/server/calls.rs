//! Runs calls off the async thread, a few at a time. A burst waits its turn.

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::{Semaphore, watch};

use crate::context::Context;
use crate::error::{Code, Result};
use crate::ops::{Effect, ParsedRequest, Response};
use crate::os::{Deadline, parallel};
use crate::status::Watching;

/// Changes have slots of their own, so that slow setups cannot starve reads.
const CHANGES_AT_ONCE: usize = 8;

fn reads_at_once() -> usize {
    (2 * parallel::cores()).max(4)
}

#[derive(Clone)]
pub struct Calls {
    timeout: Duration,
    watching: Option<Watching>,
    reads: Arc<Semaphore>,
    changes: Arc<Semaphore>,
    stopping: watch::Sender<bool>,
}

/// A request's future is dropped when its client hangs up. This passes that on to its gits.
pub struct AbandonOnDrop(pub Deadline);

impl Drop for AbandonOnDrop {
    fn drop(&mut self) {
        self.0.abandon();
    }
}

impl Calls {
    pub fn new(timeout: Duration, watching: Option<Watching>) -> Calls {
        let slots = |count| Arc::new(Semaphore::new(count));
        Calls {
            timeout,
            watching,
            reads: slots(reads_at_once()),
            changes: slots(CHANGES_AT_ONCE),
            stopping: watch::Sender::new(false),
        }
    }

    pub fn deadline(&self) -> Deadline {
        Deadline::after(self.timeout)
    }

    /// `encode` runs on the call's thread too, since a response can be large.
    pub async fn run<T: Send + 'static>(
        &self,
        call: ParsedRequest,
        effect: Effect,
        deadline: Deadline,
        encode: fn(&dyn Response) -> T,
    ) -> Result<T> {
        deadline.check()?;
        let _hang_up = AbandonOnDrop(deadline.clone());
        let is_read = effect == Effect::Reads;
        let queued = (if is_read { &self.reads } else { &self.changes }).clone().acquire_owned();
        let mut stopping = self.stopping.subscribe();
        let stopped = || Code::Unavailable.with("the server is stopping");
        let slot = tokio::select! {
            biased;
            _ = stopping.wait_for(|stopping| *stopping) => return Err(stopped()),
            slot = queued => slot.map_err(|_| stopped())?,
            () = tokio::time::sleep(deadline.remaining()) => {
                return Err(Code::DeadlineExceeded.with("the time limit passed while other calls ran"));
            }
        };
        let watching = self.watching.clone();
        let work = tokio::task::spawn_blocking(move || {
            let _slot = slot;
            let mut context = Context::open(deadline)?;
            if let Some(watching) = watching {
                context = watching.attach(context);
            }
            call.run_in(&context).map(|response| encode(&*response))
        });
        tokio::select! {
            done = work => done.unwrap_or_else(|panic| Err(Code::Internal.with(panic.to_string()))),
            _ = stopping.wait_for(|stopping| *stopping), if is_read => Err(stopped()),
        }
    }

    /// Abandons the reads, and waits for them to clear up and for the changes to end.
    pub async fn finish(&self) {
        self.stopping.send_replace(true);
        let _ = self.reads.acquire_many(reads_at_once() as u32).await;
        let _ = self.changes.acquire_many(CHANGES_AT_ONCE as u32).await;
    }
}
