//! The signals that end komrad. Each takes komrad's children along.

use std::io;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

pub use super::system::signals::Ending;
use super::system::signals::handle;

/// How many `DeferredInterrupts` are alive.
static DEFERRALS: AtomicUsize = AtomicUsize::new(0);
static INTERRUPTED: AtomicBool = AtomicBool::new(false);
static KEYS_ARE_ANOTHERS: AtomicBool = AtomicBool::new(false);

/// From here on, Ctrl-C and Ctrl-\ are meant for a child that shares the terminal, such as a pager.
pub fn hand_over_keys() {
    KEYS_ARE_ANOTHERS.store(true, Ordering::SeqCst);
}

/// For a command: a signal ends it at once, except for a first Ctrl-C that is deferred.
pub fn take_children_along() {
    // Without a handler a signal still ends komrad, so the command can go on.
    let _ = handle(|signal| {
        if KEYS_ARE_ANOTHERS.load(Ordering::SeqCst) && signal.is_from_a_key() {
            return;
        }
        let is_deferred = signal.is_interrupt() && DEFERRALS.load(Ordering::SeqCst) > 0;
        if !is_deferred || INTERRUPTED.swap(true, Ordering::SeqCst) {
            signal.carry_out();
        }
    });
}

/// For a server: a signal calls `stop`, and the server winds down. Only SIGQUIT ends it at once.
pub fn on_request_to_stop(stop: impl Fn() + Send + 'static) -> io::Result<()> {
    handle(move |signal| if signal.is_quit() { signal.carry_out() } else { stop() })
}

/// For a full-screen command, which has the terminal to put right: a signal is only reported.
pub fn on_ending(report: impl Fn(Ending) + Send + 'static) -> io::Result<()> {
    handle(report)
}

/// While this lives, a first Ctrl-C is only noted, and children keep running. A second ends komrad.
#[must_use]
pub struct DeferredInterrupts(());

/// For long work that should stop between its steps.
pub fn defer_interrupts() -> DeferredInterrupts {
    DEFERRALS.fetch_add(1, Ordering::SeqCst);
    DeferredInterrupts(())
}

impl DeferredInterrupts {
    pub fn interrupted(&self) -> bool {
        INTERRUPTED.load(Ordering::SeqCst)
    }
}

impl Drop for DeferredInterrupts {
    fn drop(&mut self) {
        if DEFERRALS.fetch_sub(1, Ordering::SeqCst) == 1 {
            INTERRUPTED.store(false, Ordering::SeqCst);
        }
    }
}
